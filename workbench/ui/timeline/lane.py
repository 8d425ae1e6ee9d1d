"""One signal's spectrogram, with its frequency axis."""

import time
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
)

from workbench.app.monitor import Monitor, Selection
from workbench.app.pane import Pane
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.core.messages import clock
from workbench.spectrograms.axes import FrequencyAxis, note_name
from workbench.spectrograms.tiles import Picture, Tile, TileRenderer
from workbench.ui.theme import current_theme
from workbench.ui.timeline.lane_part import DIM_AFTER_S, LanePart
from workbench.ui.timeline.strip import GUTTER
from workbench.ui.widgets.number import number_text

_TICK_SPACING = 21
_MIN_BAND_DRAG = 8
_BAND_PER_KEY = 0.025
_WAITING_COLOUR = QColor(255, 255, 255, 150)


class LaneStrip(LanePart):
    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport, pane: Pane, address: str) -> None:
        super().__init__(session, monitor, viewport, "Spectrogram", address)
        self.pane = pane
        self._former_address = address
        self.layers: list[Callable[[QPainter], object]] = []
        """What others paint over the picture."""
        self._content: object = None
        self._content_since = 0.0
        self.says_working = False
        """Whether those words are on the screen. The first picture must then repaint the whole lane."""
        self._axis_look: object = None
        self._axis = QPixmap()

    @property
    def planes(self) -> int:
        rendition = self.session.rendition
        return rendition.mixture.channels if rendition and self.pane.view.channel == "each" else 1

    def ys_of(self, hertz: float) -> list[float]:
        """Return the height of this frequency in each channel's strip."""
        share, height = 1 - float(self.pane.axis.position(hertz)), self.height() / self.planes
        return [(plane + min(max(share, 0), 1)) * height for plane in range(self.planes)]

    def position_at(self, y: float, reference_y: float | None = None) -> float:
        """Return the position, from 0 to 1, on the frequency axis of the channel's strip that holds `reference_y`."""
        height = self.height() / self.planes
        plane = min(max((y if reference_y is None else reference_y) // height, 0), self.planes - 1)
        return min(max(1 + plane - y / height, 0.0), 1.0)

    def hand_on(self, address: str) -> None:
        """Show the same stem under another address. Its old picture stands in until the new one arrives."""
        if address != self.address:
            self._former_address, self.address = self.address, address

    def follow_renderer(self, renderer: TileRenderer) -> None:
        content = next((renderer.content(lane) for lane in renderer.lanes if lane.address == self.address), None)
        if content != self._content:
            self._content, self._content_since = content, time.monotonic()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.collapsed:
                painter.fillRect(event.rect(), QColor(current_theme().panel))
            else:
                self._paint_content(painter, event.rect())
            self.paint_focus(painter)

    def _paint_content(self, painter: QPainter, dirty: QRect) -> None:
        if dirty.left() < GUTTER:
            painter.drawPixmap(0, 0, self._axis_picture())
        area = dirty & self.picture_rect
        painter.setClipRect(area)
        self._paint_tiles(painter, area.left(), area.right() + 1)
        self.paint_silence(painter)
        self._paint_waiting(painter)
        self.paint_markers(painter)
        self._paint_channel_labels(painter)
        for layer in (*self.layers, self.paint_overlays):
            layer(painter)
        self._paint_selection(painter)
        self.paint_playhead(painter, "white")

    def paint_overlays(self, painter: QPainter) -> None:
        """Subclasses paint here, over the picture and under the selection."""

    def _paint_waiting(self, painter: QPainter) -> None:
        """A lane that has no picture yet would pass for a silent stem."""
        addresses = {self.address, self._former_address}
        is_blank = all(addresses.isdisjoint(tile.pictures) for tile in self.pane.tiles())
        self.says_working = is_blank and not self.pane.complete
        if self.says_working:
            painter.setPen(_WAITING_COLOUR)
            painter.drawText(self.picture_rect, Qt.AlignmentFlag.AlignCenter, "Working…")

    def _paint_channel_labels(self, painter: QPainter) -> None:
        rendition = self.session.rendition
        if not rendition or self.planes == 1:
            return
        painter.setPen(QColor("white"))
        for plane, text in enumerate(rendition.mixture.channel_labels):
            top = plane * self.height() // self.planes
            painter.fillRect(0, top, self.width(), 1 if plane else 0, QColor("#687080"))
            painter.drawText(GUTTER + 5, top + 13, text)

    def _axis_picture(self) -> QPixmap:
        """Text is slow to draw, and the axis rarely changes."""
        ratio, theme = self.devicePixelRatioF(), current_theme()
        look = (self.pane.axis, self.height(), self.planes, self.pane.view.ticks, theme, ratio)
        if look != self._axis_look:
            self._axis_look, self._axis = look, QPixmap(round(GUTTER * ratio), round(self.height() * ratio))
            self._axis.setDevicePixelRatio(ratio)
            self._axis.fill(QColor(theme.panel))
            with QPainter(self._axis) as painter:
                painter.setFont(self.font())
                self._paint_axis(painter)
        return self._axis

    def _paint_axis(self, painter: QPainter) -> None:
        height = self.height() / self.planes
        painter.setPen(QColor(current_theme().muted))
        for position, text in self.pane.axis.ticks(height / _TICK_SPACING, self.pane.view.ticks == "notes"):
            y = (1 - position) * height
            for top in (plane * height for plane in range(self.planes) if 4 <= y <= height - 4):
                self.paint_tick(painter, top + y, text, top + y)

    def _paint_tiles(self, painter: QPainter, left: int, right: int) -> None:
        """Each column of pixels is painted once, from the best tile that covers it."""
        axis, gaps = self.pane.axis, [(left, right)]
        origin, scale = self.x_of(0), (self.width() - GUTTER) / self.viewport.span
        dims = time.monotonic() - self._content_since >= DIM_AFTER_S
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.pane.view.quantity != "phase")
        for tile in self.pane.tiles():
            first, last = round(origin + tile.start * scale), round(origin + tile.stop * scale)
            parts = [(max(a, first), min(b, last)) for a, b in gaps if a < last and b > first and first < last]
            picture = tile.pictures.get(self.address) or tile.pictures.get(self._former_address)
            if not parts or not picture:
                continue
            for a, b in parts:
                if tile.axis != axis:  # It may not reach from top to bottom.
                    painter.fillRect(a, 0, b - a, self.height(), Qt.GlobalColor.black)
                self._paint_picture(painter, tile, picture, axis, a, b)
                if dims and not tile.shows(self.address, self._content):
                    painter.fillRect(a, 0, b - a, self.height(), QColor(0, 0, 0, 120))
            gaps = [gap for a, b in gaps for gap in ((a, min(b, first)), (max(a, last), b)) if gap[0] < gap[1]]
            if not gaps:
                break
        for a, b in gaps:
            painter.fillRect(a, 0, b - a, self.height(), Qt.GlobalColor.black)

    def _paint_picture(
        self, painter: QPainter, tile: Tile, picture: Picture, axis: FrequencyAxis, left: int, right: int
    ) -> None:
        planes, rows, columns = picture.pixels.shape
        first, last = ((self.sample_at(x) - tile.start) / (tile.stop - tile.start) * columns for x in (left, right))
        # Tiles begin at whole pixels. Asked for what lies beyond an image, Qt may draw stray colours.
        first, last = max(first, 0.0), min(last, columns)
        top, bottom, source_top, source_bottom = 0.0, 1.0, 0.0, 1.0
        if tile.axis != axis and tile.axis.warp == axis.warp:  # It stands in while the frequency range changes.
            shared = [min(axis.high_hz, tile.axis.high_hz), max(axis.low_hz, tile.axis.low_hz)]
            if shared[0] <= shared[1]:
                return
            (top, bottom), (source_top, source_bottom) = 1 - axis.position(shared), 1 - tile.axis.position(shared)
        height = self.height() / planes
        for plane, pixels in enumerate(picture.pixels):
            painter.drawImage(
                QRectF(left, (plane + top) * height, right - left, (bottom - top) * height),
                QImage(pixels.data, columns, rows, QImage.Format.Format_RGB32),
                QRectF(first, source_top * rows, last - first, (source_bottom - source_top) * rows),
            )

    def _paint_selection(self, painter: QPainter) -> None:
        if not (selection := self.selection):
            return
        left, right = self.visible_x(selection.start), self.visible_x(selection.stop)
        boxed = selection.band and selection.address == self.address
        painter.setPen(QPen(QColor(255, 255, 255, 90), 1))
        if not boxed:
            painter.setBrush(QColor(255, 255, 255, 22))
            painter.drawRect(QRectF(left, -1, right - left, self.height() + 2))
        elif selection.band:
            painter.setPen(QPen(QColor("white"), 1))
            painter.setBrush(QColor(255, 255, 255, 34))
            for bottom, top in zip(*map(self.ys_of, selection.band), strict=True):
                painter.drawRect(QRectF(left, top, right - left, bottom - top))

    def selected(self, start: int, stop: int, corner: QPointF, other_corner: QPointF) -> Selection:
        """A flat drag selects all frequencies."""
        if abs(corner.y() - other_corner.y()) < _MIN_BAND_DRAG or self.collapsed:
            return Selection(start, stop, None, self.address)
        positions = sorted(self.position_at(point.y(), corner.y()) for point in (corner, other_corner))
        low, high = self.pane.axis.hertz(positions).tolist()
        return Selection(start, stop, (low, high) if low < high else None, self.address)

    def _move_axis(self, factor: float, anchor: float, shift: float) -> None:
        whole = self.pane.whole_axis
        axis = self.pane.axis.moved(whole, factor, anchor, shift)
        fitted = axis.high_hz - axis.low_hz >= 0.9999 * (whole.high_hz - whole.low_hz)
        self.viewport.show_band(None if fitted else (axis.low_hz, axis.high_hz))

    def pan(self, shift: QPointF) -> None:
        super().pan(shift)
        if self.viewport.band:
            self._move_axis(1, 0, shift.y() * self.planes / self.height())

    @property
    def pans_vertically(self) -> bool:
        return self.viewport.band is not None

    def zoom(self, factor: float, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        if modifiers & Qt.KeyboardModifier.AltModifier or point.x() < GUTTER:
            self._move_axis(factor, self.position_at(point.y()), 0)
        else:
            super().zoom(factor, point, modifiers)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.position().x() < GUTTER:
            self.viewport.show_band(None)

    def hertz_at(self, y: float) -> float:
        return float(self.pane.axis.hertz(self.position_at(y)))

    def middle_y(self) -> float:
        selection = self.monitor.selection
        band = selection.band if selection and selection.band else (self.pane.axis.low_hz, self.pane.axis.high_hz)
        return sum(self.ys_of(hertz)[0] for hertz in band) / 2

    def keyPressEvent(self, event: QKeyEvent) -> None:
        upwards, held = (event.key() == Qt.Key.Key_Up) - (event.key() == Qt.Key.Key_Down), event.modifiers()
        if upwards and held & Qt.KeyboardModifier.ShiftModifier:
            self._move_band_edge(0 if held & Qt.KeyboardModifier.ControlModifier else 1, upwards * _BAND_PER_KEY)
        else:
            super().keyPressEvent(event)

    def _move_band_edge(self, edge: int, shift: float) -> None:
        """The bottom is 0 and the top 1. Without a selection, it starts from all that is in view."""
        monitor, axis = self.monitor, self.pane.axis
        selection = monitor.selection or Selection(round(self.viewport.start), round(self.viewport.stop))
        band = list(selection.band or (axis.low_hz, axis.high_hz))
        band[edge] = float(axis.hertz(min(max(float(axis.position(band[edge])) + shift, 0), 1)))
        if band[0] < 0.999 * band[1]:
            monitor.select(replace(selection, band=(band[0], band[1]), address=self.address))

    def hover(self, point: QPointF) -> None:
        super().hover(point)
        self.viewport.pointed.emit(self.readout(point) if self.picture_rect.contains(point.toPoint()) else "")

    def readout(self, point: QPointF) -> str:
        """Return the time, frequency, note and level at this point."""
        sample, hertz = self.sample_at(point.x()), self.hertz_at(point.y())
        parts = [clock(sample / self.pane.rate), f"{hertz:,.0f} Hz" if hertz >= 100 else f"{hertz:.1f} Hz"]
        if hertz >= 8:
            parts.append(note_name(hertz, with_cents=True))
        for tile in self.pane.tiles():
            if tile.start <= sample < tile.stop and tile.shows(self.address, self._content):
                values = tile.pictures[self.address].values
                planes, rows, columns = values.shape
                plane = min(int(point.y() * planes / self.height()), planes - 1)
                row = min(max(int((1 - tile.axis.position(hertz)) * rows), 0), rows - 1)
                value = values[plane, row, int((sample - tile.start) / (tile.stop - tile.start) * columns)]
                parts.append(f"{number_text(float(f'{value:.3g}'))} {self.pane.view.unit}")
                break
        return "     ".join(parts)
