"""The lanes on their shared time axis: the mixture, then one for each stem, in one view or two side by side.

Like the window, the timeline puts parts together, and hands each what it needs of the workspace.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QBoxLayout, QWidget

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
from workbench.ui.timeline.header import Header, MixtureHeader, StemHeader
from workbench.ui.timeline.lane import DIM_AFTER_S, LaneStrip
from workbench.ui.timeline.lane_menu import AddEntries, add_export, add_loop, show_lane_menu
from workbench.ui.timeline.mixture_lane import MixtureStrip
from workbench.ui.timeline.region_bars import RegionBars
from workbench.ui.timeline.rulers import OverviewStrip, WaveformStrip
from workbench.ui.timeline.strip import GUTTER, Strip
from workbench.ui.widgets.basics import column, discard, label, panel, row, scrolling, set_role
from workbench.ui.widgets.timing import once_a_frame, single_shot

_COLLAPSED_HEIGHT = 22
_MIN_LANE_HEIGHT = 68
_MIN_CHANNEL_HEIGHT = 40
_MIN_MIXTURE_HEIGHT = 110
_WAVEFORM_HEIGHT = 52
_NO_LIMIT = 2**24 - 1


def _line(head: QWidget, strips: Sequence[QWidget]) -> QBoxLayout:
    head.setFixedWidth(header.WIDTH)
    layout = row(head, spacing=0)
    for strip in strips:
        layout.addWidget(strip, 1)
    return layout


class LaneRow(QWidget):
    def __init__(self, head: Header, strips: Sequence[LaneStrip]) -> None:
        super().__init__()
        self.header, self.strips = head, strips
        self.setLayout(_line(head, strips))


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
        self._graph: Graph | None = None
        self.waveforms = [WaveformStrip(monitor, viewport, workspace.waveforms) for _ in self.panes]
        self.rulers = [BeatRuler(session, monitor, viewport, workspace.beats) for _ in self.panes]
        self.region_bars = [RegionBars(session, monitor, viewport, workspace.regions) for _ in self.panes]
        self._region_row = QWidget()
        self._region_row.setLayout(_line(QWidget(), self.region_bars))
        self._region_row.hide()
        self.overview = OverviewStrip(monitor, viewport, workspace.waveforms)
        for strip in self.waveforms:
            strip.setFixedHeight(_WAVEFORM_HEIGHT)
        self._title = label("", "muted")
        self._title.setContentsMargins(9, 0, 0, 0)
        self._title.setMaximumHeight(_WAVEFORM_HEIGHT)

        lanes, self._lanes = panel(), column(spacing=5)
        self._lanes.addStretch(0)
        lanes.setLayout(self._lanes)
        self._area = area = scrolling(lanes)
        self.snap = snap_picker(workspace.beats)
        self._above = column(
            _line(self._title, self.waveforms), _line(self.snap, self.rulers), self._region_row, spacing=0
        )
        self.scores = [ScoreStrip(session, monitor, viewport, scoring, workspace.colours) for _ in self.panes]
        self._score_row = QWidget()
        caption = score_caption(scoring)
        caption.setContentsMargins(9, 0, 0, 0)
        self._score_row.setLayout(_line(caption, self.scores))
        self._score_row.hide()
        scoring.changed.connect(lambda: self._score_row.setVisible(scoring.board is not None))
        self._below = column(self._score_row, _line(QWidget(), [self.overview]), spacing=3)
        self.paint_bar = PaintBar(self.toolbox, monitor)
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
        lanes = (strip for lane in self.rows.values() for strip in lane.strips)
        return (
            strip
            for strip in (*self.waveforms, *self.rulers, *self.region_bars, *lanes, *self.scores, self.overview)
            if strip.isVisible()
        )

    def _leave_room(self, scroll_bar_width: int) -> None:
        for layout in (self._above, self._below):
            layout.setContentsMargins(0, 0, scroll_bar_width, 0)

    def _request_waveforms(self) -> None:
        for strip in (*self.waveforms, self.overview):
            strip.request()

    def _new_row(self, address: str) -> LaneRow:
        workspace = self._workspace
        shared = workspace.session, workspace.monitor, workspace.viewport
        if address == MIXTURE:
            strips: list[LaneStrip] = [MixtureStrip(*shared, pane, workspace.regions) for pane in self.panes]
            head: Header = MixtureHeader(workspace.session, workspace.viewport)
        else:
            strips = [LaneStrip(*shared, pane, address) for pane in self.panes]
            head = StemHeader(*shared, workspace.colours, address, lambda: self._drag_out(head.address))
        lane = LaneRow(head, strips)
        for strip in lane.strips:
            strip.resized.connect(self._request_timer.start)
            strip.left_by_key.connect(partial(self._enter_neighbour, strip))
            strip.menu_wanted.connect(partial(show_lane_menu, self._menu_entries(), strip))
            PaintLayer(self.toolbox, strip)
            MarksLayer(workspace.following, self.toolbox, strip)
        return lane

    def _menu_entries(self) -> list[AddEntries]:
        """In the order of the lanes' right-click menu."""
        workspace = self._workspace
        return [
            partial(add_moves, self.toolbox, workspace.colours),
            partial(add_cleaning, workspace.cleaning),
            partial(add_follow_entries, workspace.following),
            partial(add_loop, workspace.monitor),
            partial(add_export, workspace.selection_export_wanted.emit),
            partial(add_stroke_entries, self.toolbox.strokes),
        ]

    def _drag_out(self, address: str) -> None:
        self._workspace.exporting.for_dragging(address, partial(header.drag_file, self, self._workspace.session))

    def _enter_neighbour(self, strip: LaneStrip, upwards: int) -> None:
        side = self.panes.index(strip.pane)
        strips = [lane.strips[side] for lane in self.rows.values()]
        strips = [other for other in strips if other is strip or not other.collapsed]
        neighbour = strips[min(max(strips.index(strip) - upwards, 0), len(strips) - 1)]
        neighbour.setFocus(Qt.FocusReason.TabFocusReason)
        self._area.ensureWidgetVisible(neighbour, 0, 0)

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
            lane.header.address = address
            for strip in lane.strips:
                strip.hand_on(address)

    def _arrange(self) -> None:
        rendition, viewport = self._workspace.session.rendition, self._workspace.viewport
        if not rendition:
            return
        self._hand_on_rows(rendition)
        addresses = (MIXTURE, *rendition.lanes)
        if tuple(self.rows) != addresses:
            for address, lane in self.rows.items():
                self._lanes.removeWidget(lane)
                if address not in addresses:
                    discard(lane)
            self.rows = {address: self.rows.get(address) or self._new_row(address) for address in addresses}
            for index, lane in enumerate(self.rows.values()):
                self._lanes.insertWidget(index, lane, 1 if index else 2)
                lane.header.refresh()
                lane.show()
            self.setFocusProxy(self.rows[MIXTURE].strips[0])
        for address, lane in self.rows.items():
            collapsed = address in viewport.collapsed
            min_height = _MIN_MIXTURE_HEIGHT if address == MIXTURE else _MIN_LANE_HEIGHT
            min_height = max(min_height, _MIN_CHANNEL_HEIGHT * max(strip.planes for strip in lane.strips))
            lane.setMinimumHeight(_COLLAPSED_HEIGHT if collapsed else min_height)
            lane.setMaximumHeight(_COLLAPSED_HEIGHT if collapsed else _NO_LIMIT)
        for second in (
            self.waveforms[1],
            self.rulers[1],
            self.region_bars[1],
            self.scores[1],
            *(lane.strips[1] for lane in self.rows.values()),
        ):
            second.setVisible(len(viewport.views) > 1)
        name = self._workspace.session.name
        self._title.setText(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, header.WIDTH - 12))
        self._refresh_soon()
        self._request_timer.start()

    def _refresh_controls(self) -> None:
        for bars in self.region_bars:
            bars.refresh()
        self._region_row.setVisible(any(step.regions for step in self._workspace.session.project.steps))
        for lane in self.rows.values():
            lane.header.refresh()
            if lane.header.address == MIXTURE:  # It shows the cutoffs of the steps.
                for strip in lane.strips:
                    strip.update()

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
            heights = {strip.address: 0 if strip.collapsed else round(strip.height() * ratio) for strip in strips}
            before = pane.renderer
            pane.request(rendition, max(1, strips[0].width() - GUTTER) * ratio, heights)
            if pane.renderer and not (before and before.key == pane.renderer.key):
                for strip in strips:
                    strip.follow_renderer(pane.renderer)
                if not self._dim_timer.isActive():
                    self._dim_timer.start()

    def _show_tile(self, index: int, tile: Tile) -> None:
        for lane in self.rows.values():
            strip = lane.strips[index]
            left, right = int(strip.visible_x(tile.start)), int(strip.visible_x(tile.stop))
            if tile.traces and strip.address == MIXTURE:
                strip.update()
            else:
                strip.update(left, 0, right - left + 2, strip.height())

    def _tick(self) -> None:
        for strip in self._strips():
            strip.move_playhead()
        peaks = self._workspace.monitor.player.status.peaks
        for address, lane in self.rows.items():
            if isinstance(lane.header, StemHeader):
                lane.header.meter.show_peak(peaks.get(address, 0.0))
