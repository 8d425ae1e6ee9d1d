"""The lanes on their shared time axis: the mixture, then one for each stem, in one view or two side by side.

Like the window, the timeline puts parts together, and hands each what it needs of the workspace.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from workbench.app.workspace import Workspace
from workbench.engine.rendition import Rendition
from workbench.project.graph import Graph
from workbench.project.steps import MIXTURE
from workbench.spectrograms.tiles import Tile
from workbench.ui.following.layer import MarksLayer
from workbench.ui.following.menu import add_follow_entries
from workbench.ui.painting.bar import PaintBar
from workbench.ui.painting.cleaning import add_cleaning
from workbench.ui.painting.layer import PaintLayer
from workbench.ui.painting.menu_entries import add_moves, add_stroke_entries
from workbench.ui.practice.beat_ruler import BeatRuler, snap_picker
from workbench.ui.scores.over_time import ScoreStrip, score_caption
from workbench.ui.timeline import header
from workbench.ui.timeline.header import Header, StemHeader
from workbench.ui.timeline.lane import LaneStrip
from workbench.ui.timeline.lane_menu import AddEntries, add_export, add_loop, add_marker, show_lane_menu
from workbench.ui.timeline.lane_part import DIM_AFTER_S
from workbench.ui.timeline.lane_row import LaneRow
from workbench.ui.timeline.marker_bar import MarkerBar, MarkerList
from workbench.ui.timeline.mixture_header import MixtureHeader
from workbench.ui.timeline.mixture_lane import MixtureStrip
from workbench.ui.timeline.region_bars import RegionBars
from workbench.ui.timeline.strip import Strip
from workbench.ui.timeline.waveform import OverviewStrip, WaveformStrip
from workbench.ui.widgets.basics import column, discard, panel, row, scrolling, set_role
from workbench.ui.widgets.icons import IconButton
from workbench.ui.widgets.timing import once_a_frame, single_shot

_MIXTURE_STRETCH, _STEM_STRETCH = 5, 2
_MIXTURE_WAVEFORM = "#9fb0cf"


def _line(head: QWidget, strips: Sequence[QWidget]) -> QBoxLayout:
    head.setFixedWidth(header.WIDTH)
    head.setSizePolicy(QSizePolicy.Policy.Fixed, head.sizePolicy().verticalPolicy())
    layout = row(head, spacing=0)
    for strip in strips:
        layout.addWidget(strip, 1)
    return layout


class Timeline(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        set_role(self, "panel")
        self._workspace = workspace
        session, monitor, viewport, scoring = (
            workspace.session,
            workspace.monitor,
            workspace.viewport,
            workspace.scoring,
        )
        self.panes, self.toolbox = workspace.panes, workspace.toolbox
        self.rows: dict[str, LaneRow] = {}
        self._held_back: set[str] = set()
        """New lanes that stay hidden for now, since they would shrink the mixture while its notes are clicked."""
        self._graph: Graph | None = None
        self.rulers = [BeatRuler(session, monitor, viewport, workspace.beats) for _ in self.panes]
        self.region_bars = [RegionBars(session, monitor, viewport, workspace.regions) for _ in self.panes]
        self._region_row = QWidget()
        self._region_row.setLayout(_line(QWidget(), self.region_bars))
        self._region_row.hide()
        self.overview = OverviewStrip(monitor, viewport, workspace.waveforms)
        self.marker_bars = [MarkerBar(monitor, viewport, workspace.markers) for _ in self.panes]
        self.marker_list = MarkerList(workspace.markers)
        self._marker_row = QWidget()
        self._marker_row.setLayout(_line(self.marker_list, self.marker_bars))
        self._marker_row.hide()
        self._shown_markers: object = ()

        lanes, self._lanes = panel(), column(spacing=0)
        self._lanes.addStretch(0)
        lanes.setLayout(self._lanes)
        self._area = area = scrolling(lanes)
        self.snap = snap_picker(workspace.beats)
        help = "Add a marker at the playhead (M)."
        self.add_marker = IconButton("mdi6.flag-plus-outline", "Add a marker", workspace.markers.add, help)
        beside_ruler = QWidget()
        beside_ruler.setLayout(row(self.snap, self.add_marker, spacing=2))
        self._above = column(_line(beside_ruler, self.rulers), self._marker_row, self._region_row, spacing=0)
        self.scores = [ScoreStrip(session, monitor, viewport, scoring, workspace.colours) for _ in self.panes]
        self._score_row = QWidget()
        caption = score_caption(scoring)
        caption.setContentsMargins(9, 0, 0, 0)
        self._score_row.setLayout(_line(caption, self.scores))
        self._score_row.hide()
        scoring.changed.connect(lambda: self._score_row.setVisible(scoring.board is not None))
        self._below = column(self._score_row, _line(QWidget(), [self.overview]), spacing=3)
        self.paint_bar = PaintBar(self.toolbox, monitor, viewport)
        layout = column(self.paint_bar, self._above, area, self._below, spacing=3)
        layout.setContentsMargins(0, 4, 6, 4)
        layout.setStretchFactor(area, 1)
        self.setLayout(layout)
        bar = area.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, high: self._leave_room(bar.sizeHint().width() if high else 0))

        self._request_timer = single_shot(self, 0, self._request)
        self._dim_timer = single_shot(self, round(1000 * DIM_AFTER_S) + 30, self._repaint)
        self._refresh_soon = once_a_frame(self, self._refresh_controls)
        session.opened.connect(lambda _: self._request_waveforms())
        session.rendered.connect(self._arrange)
        session.edited.connect(self._refresh_soon)
        workspace.regions.changed.connect(self._refresh_soon)
        viewport.restyled.connect(self._arrange)
        viewport.moved.connect(self._follow_viewport)
        workspace.waveforms.scanned.connect(self._request_timer.start)
        workspace.inference.advanced.connect(self._request_timer.start)
        monitor.changed.connect(self._follow_selection)
        monitor.redirected.connect(self._refresh_soon)
        monitor.ticked.connect(self._tick)
        self._marked: object = None
        for index, pane in enumerate(self.panes):
            pane.arrived.connect(partial(self._show_tile, index))

    @property
    def complete(self) -> bool:
        """Whether every picture in view is final."""
        panes = self.panes[: len(self._workspace.viewport.views)]
        return not self._request_timer.isActive() and all(pane.complete for pane in panes)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._refresh_soon()

    def enter(self) -> None:
        self.activateWindow()
        self.clearFocus()
        self.setFocus(Qt.FocusReason.TabFocusReason)

    def _strips(self) -> Iterator[Strip]:
        lanes = (part for lane in self.rows.values() for part in lane.parts)
        strips = (*self.rulers, *self.marker_bars, *self.region_bars, *lanes, *self.scores, self.overview)
        return (strip for strip in strips if strip.isVisible())

    def _leave_room(self, scroll_bar_width: int) -> None:
        for layout in (self._above, self._below):
            layout.setContentsMargins(0, 0, scroll_bar_width, 0)

    def _request_waveforms(self) -> None:
        viewport = self._workspace.viewport
        stems = [address for address, lane in self.rows.items() if address != MIXTURE and lane.waveforms[0].isVisible()]
        self._workspace.waveforms.scan_stems(stems, viewport.start, viewport.stop)
        self.overview.request()
        for lane in self.rows.values():
            for waveform in lane.waveforms:
                waveform.request()

    def _new_row(self, address: str) -> LaneRow:
        workspace = self._workspace
        shared = workspace.session, workspace.monitor, workspace.viewport
        if address == MIXTURE:
            strips: list[LaneStrip] = [MixtureStrip(*shared, pane, workspace.regions) for pane in self.panes]
            head: Header = MixtureHeader(workspace.session, workspace.viewport)
        else:
            strips = [LaneStrip(*shared, pane, address) for pane in self.panes]
            head = StemHeader(*shared, workspace.colours, address, lambda: self._drag_out(head.address))
            head.dragged_to.connect(lambda place: self._move_lane(head.address, place))
        waveforms = [WaveformStrip(*shared, workspace.waveforms, address) for _ in self.panes]
        lane = LaneRow(workspace.viewport, head, strips, waveforms)
        lane.left_by_key.connect(partial(self._enter_neighbour, lane))
        lane.edge_dragged.connect(partial(self._resize_lane, lane))
        for part in lane.parts:
            part.resized.connect(self._request_timer.start)
            part.menu_wanted.connect(partial(show_lane_menu, self._menu_entries(part in strips), part))
        for strip in strips:
            PaintLayer(self.toolbox, strip)
            MarksLayer(workspace.following, self.toolbox, strip)
        return lane

    def _menu_entries(self, on_spectrogram: bool) -> list[AddEntries]:
        """In the order of the lanes' right-click menu. A waveform lacks those that need a frequency."""
        workspace = self._workspace
        return [
            partial(add_moves, self.toolbox, workspace.colours),
            partial(add_cleaning, workspace.cleaning),
            *([partial(add_follow_entries, workspace.following)] if on_spectrogram else []),
            partial(add_loop, workspace.monitor),
            partial(add_export, workspace.selection_export_wanted.emit),
            partial(add_marker, workspace.markers, workspace.viewport),
            *([partial(add_stroke_entries, self.toolbox.strokes)] if on_spectrogram else []),
        ]

    def _drag_out(self, address: str) -> None:
        self._workspace.exporting.for_dragging(address, partial(header.drag_file, self, self._workspace.session))

    def _enter_neighbour(self, lane: LaneRow, upwards: int) -> None:
        """While a lane is maximised, its neighbour takes its place."""
        viewport, side = self._workspace.viewport, lane.side_with_focus
        lanes = [other for other in self.rows.values() if other is lane or other.address not in viewport.collapsed]
        neighbour = lanes[min(max(lanes.index(lane) - upwards, 0), len(lanes) - 1)]
        if viewport.lanes.maximised:
            viewport.lanes.maximise(neighbour.address)
        neighbour.main_part(side).setFocus(Qt.FocusReason.TabFocusReason)
        self._area.ensureWidgetVisible(neighbour, 0, 0)

    def _resize_lane(self, lane: LaneRow, height: int) -> None:
        """The lanes above keep their heights, so that the edge stays under the pointer."""
        above = takewhile(lambda other: other is not lane, self.rows.values())
        heights = {other.address: other.inner_height for other in above if other.edge.isEnabled()}
        self._workspace.viewport.lanes.resize(heights | {lane.address: height})

    def _move_lane(self, address: str, place: QPoint) -> None:
        """A lane passes another when the pointer passes that one's middle."""
        layout = self._workspace.viewport.lanes
        if not layout.maximised:
            others = [self.rows[stem] for stem in layout.stems if stem != address]
            layout.move(address, sum(other.mapFromGlobal(place).y() > other.height() / 2 for other in others))

    def _hand_on_rows(self, rendition: Rendition) -> None:
        """A stem that a step hands on keeps its row, with the focus, the fold and any stroke that is under way."""
        viewport = self._workspace.viewport
        successors = {address: rendition.successor(address, self._graph) for address in self.rows}
        self._graph = rendition.graph
        if len(set(successors.values())) < len(successors):  # One stem has taken another's address.
            return
        viewport.collapsed = frozenset(successors.get(address, address) for address in viewport.collapsed)
        self.rows = {successors[address]: lane for address, lane in self.rows.items()}
        for address, lane in self.rows.items():
            lane.hand_on(address)

    def _arrange(self) -> None:
        session, viewport = self._workspace.session, self._workspace.viewport
        if not session.rendition:
            return
        self._hand_on_rows(session.rendition)
        addresses, layout = viewport.lanes.addresses, viewport.lanes
        new = self._held_back | (set(addresses) - set(self.rows))
        self._held_back = new if self._is_clicking_notes() else set()
        if list(self.rows) != addresses:
            self._place_rows(addresses)
        if new and not self._held_back and session.history.can_undo:  # What an edit has just made must not stay hidden.
            layout.maximise(None)
        shown = [layout.maximised] if layout.maximised else [a for a in addresses if a not in self._held_back]
        unfolded = [address for address in shown if not viewport.is_collapsed(address)]
        all_sized = all(layout.height(address) for address in unfolded)
        loses_focus = any(lane.has_focus for address, lane in self.rows.items() if address not in shown)
        for address, lane in self.rows.items():
            lane.arrange(fills=all_sized and address in unfolded[-1:])
            lane.setVisible(address in shown)
        if self.focusProxy() is not (entry := self.rows[shown[0]].main_part()):
            self.setFocusProxy(entry)
        if loses_focus:
            entry.setFocus()
        for second in (self.rulers[1], self.marker_bars[1], self.region_bars[1], self.scores[1]):
            second.setVisible(len(viewport.views) > 1)
        self._refresh_soon()
        self._request_timer.start()
        if not self._dim_timer.isActive():
            self._dim_timer.start()

    def _is_clicking_notes(self) -> bool:
        strips = self.rows[MIXTURE].strips if self.rows else ()
        return self._workspace.following.is_armed and any(strip.underMouse() for strip in strips)

    def _place_rows(self, addresses: Sequence[str]) -> None:
        for address, lane in self.rows.items():
            self._lanes.removeWidget(lane)
            if address not in addresses:
                discard(lane)
        self.rows = {address: self.rows.get(address) or self._new_row(address) for address in addresses}
        for index, lane in enumerate(self.rows.values()):
            self._lanes.insertWidget(index, lane, _STEM_STRETCH if index else _MIXTURE_STRETCH)
            self._refresh_lane(lane)

    def _refresh_controls(self) -> None:
        project = self._workspace.session.project
        for bars in self.region_bars:
            bars.refresh()
        self._region_row.setVisible(any(step.regions for step in project.steps))
        if project.markers != self._shown_markers:
            self._shown_markers = project.markers
            self.marker_list.refresh()
            self._marker_row.setVisible(bool(project.markers))
            self._repaint()
        for lane in self.rows.values():
            self._refresh_lane(lane)

    def _refresh_lane(self, lane: LaneRow) -> None:
        workspace, is_mixture = self._workspace, lane.address == MIXTURE
        lane.header.refresh()
        for waveform in lane.waveforms:
            waveform.colour = QColor(_MIXTURE_WAVEFORM if is_mixture else workspace.colours.of(lane.address))
        is_silenced = workspace.monitor.is_silenced(lane.address)
        for part in lane.parts:
            if is_mixture or part.is_silenced != is_silenced:  # The mixture shows the cutoffs of the steps.
                part.is_silenced = is_silenced
                part.update()

    def _follow_viewport(self) -> None:
        self._repaint()
        self._request_timer.start()

    def _follow_selection(self) -> None:
        monitor = self._workspace.monitor
        if (marked := (monitor.selection, monitor.player.controls.loop)) != self._marked:
            self._marked = marked
            self._repaint()

    def _repaint(self) -> None:
        for strip in self._strips():
            strip.update()

    def _request(self) -> None:
        rendition, ratio = self._workspace.session.rendition, self.devicePixelRatioF()
        if not rendition or not self.rows:
            return
        self._request_waveforms()
        for side, pane in enumerate(self.panes):
            if side >= len(self._workspace.viewport.views):
                pane.forget()
                continue
            strips = [lane.strips[side] for lane in self.rows.values()]
            shown = [strip for strip in strips if strip.isVisibleTo(self) and not strip.collapsed]
            heights = {strip.address: round(strip.height() * ratio) if strip in shown else 0 for strip in strips}
            width = (shown[0] if shown else self.rulers[side]).picture_rect.width()
            before = pane.renderer
            pane.request(rendition, max(1, width) * ratio, heights)
            if pane.renderer and not (before and before.key == pane.renderer.key):
                for strip in strips:
                    strip.follow_renderer(pane.renderer)
                if not self._dim_timer.isActive():
                    self._dim_timer.start()

    def _show_tile(self, index: int, tile: Tile) -> None:
        for lane in self.rows.values():
            strip = lane.strips[index]
            left, right = int(strip.visible_x(tile.start)), int(strip.visible_x(tile.stop))
            if strip.says_working or (tile.traces and strip.address == MIXTURE):
                strip.update()
            else:
                strip.update(left, 0, right - left + 2, strip.height())

    def _tick(self) -> None:
        if self._held_back and not self._is_clicking_notes():
            self._arrange()
        for strip in self._strips():
            strip.move_playhead()
        peaks = self._workspace.monitor.player.status.peaks
        for address, lane in self.rows.items():
            if isinstance(lane.header, StemHeader):
                lane.header.meter.show_peak(peaks.get(address, 0.0))
