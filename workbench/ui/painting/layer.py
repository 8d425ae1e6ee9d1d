"""The paint on one lane: it takes the pointer and Enter while a tool is in hand, and shows the strokes."""

import time
from functools import lru_cache, partial

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QCursor, QImage, QKeyEvent, QMouseEvent, QPainter, QPixmap
from shiboken6 import isValid

from workbench.app.overlay import Marks, Overlay
from workbench.app.toolbox import Toolbox
from workbench.core.arrays import Array
from workbench.methods.paint.strokes import TOOLS
from workbench.ui.painting.draft import Draft, around
from workbench.ui.painting.pen import Pen
from workbench.ui.painting.picker import StrokePicker
from workbench.ui.timeline.lane import LaneStrip
from workbench.ui.timeline.strip import GRAB_DISTANCE, GUTTER
from workbench.ui.widgets.basics import ARROWS, CONFIRM_KEYS
from workbench.ui.widgets.timing import listen

_LEFT = Qt.MouseButton.LeftButton
# During playback a brush is heard while it moves, at a pace that lets each version be rendered.
_LIVE_EVERY_S = 0.08


@lru_cache(maxsize=64)
def _ring(size: int) -> QPixmap:
    """Draw a light ring inside a dark one, so that it shows on any colour."""
    pixmap = QPixmap(size + 4, size + 4)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for colour, radius in (("black", size / 2 + 1), ("white", size / 2)):
            painter.setPen(QColor(colour))
            painter.drawEllipse(QPointF(size / 2 + 2, size / 2 + 2), radius, radius)
    return pixmap


def _draw_overlay(painter: QPainter, strip: LaneStrip, overlay: Overlay, pixels: Array) -> None:
    """If the view has moved on, the overlay is stretched into place until its successor arrives."""
    left, right = strip.visible_x(overlay.start), strip.visible_x(overlay.stop)
    if strip.pane.axis.warp != overlay.axis.warp or left >= right:
        return
    samples_per_column = (overlay.stop - overlay.start) / overlay.columns
    first, last = ((strip.sample_at(x) - overlay.start) / samples_per_column for x in (left, right))
    top, bottom = (1 - strip.pane.axis.position([overlay.axis.high_hz, overlay.axis.low_hz])).tolist()
    image = QImage(pixels.data, overlay.columns, overlay.rows, QImage.Format.Format_ARGB32_Premultiplied)
    height = strip.height() / strip.planes
    for plane in range(strip.planes):
        target = QRectF(left, (plane + top) * height, right - left, (bottom - top) * height)
        painter.drawImage(target, image, QRectF(first, 0, last - first, overlay.rows))


class PaintLayer(QObject):
    def __init__(self, toolbox: Toolbox, strip: LaneStrip) -> None:
        super().__init__(strip)
        self._toolbox, self._strip = toolbox, strip
        self._draft: Draft | None = None
        self._pen: Pen | None = None
        self._finished: list[Draft] = []
        """They stay on the screen until the overlay has them."""
        self._sent_at = 0.0
        self._marks: tuple[Marks, ...] = ()
        self._tool = toolbox.tool
        self._wanted: Overlay | None = None
        self._shown: tuple[Overlay, Array] | None = None
        StrokePicker(toolbox, strip)
        strip.layers.append(self._paint)
        listen(self, toolbox.changed, self._follow_toolbox)
        self._follow_toolbox()

    def _follow_toolbox(self) -> None:
        """A stroke under way ends when its tool is put down, or when any other edit or an undo comes between."""
        toolbox, strip = self._toolbox, self._strip
        if draft := self._draft:
            is_interrupted = draft.sent and not toolbox.is_drawing(draft)
            if is_interrupted or toolbox.tool != draft.tool:
                self._draft = None
                strip.update()
        if toolbox.tool not in TOOLS:
            self._pen = None
            strip.removeEventFilter(self)
        else:
            strip.installEventFilter(self)
            self._show_cursor()
        # Most changes, such as a fader's, leave the strokes as they are, and the lane need not be painted for them.
        marks = toolbox.strokes.marks_on(strip.address)
        if marks != self._marks or toolbox.tool != self._tool:
            self._marks, self._tool = marks, toolbox.tool
            strip.update()

    def _show_cursor(self) -> None:
        round_brush = self._toolbox.tool in ("brush", "eraser")
        self._strip.setCursor(
            QCursor(_ring(self._toolbox.settings.size)) if round_brush else Qt.CursorShape.CrossCursor
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self._pen and event.type() in (QEvent.Type.FocusOut, QEvent.Type.MouseButtonPress):
            self._pen = self._draft = None
            self._strip.update()
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return not self._strip.collapsed and self._take_key(event)
        return isinstance(event, QMouseEvent) and not self._strip.collapsed and self._take_pointer(event)

    def _take_key(self, event: QKeyEvent) -> bool:
        """Until Enter has brought the pen, the arrows keep their usual jobs."""
        if self._pen and event.key() in ARROWS:
            self._move_pen(self._pen, event)
        elif event.key() not in CONFIRM_KEYS or event.isAutoRepeat():
            return False
        elif self._draft:
            self._finish(self._draft)
        elif not self._pen:
            self._pen = Pen(self._strip)
        else:
            self._draft = Draft(self._toolbox, self._strip, self._pen.point)
            if self._draft.tool == "wand":
                self._finish(self._draft)
        # Saving or undoing may come between any two keys, so the project always has the whole stroke.
        if self._draft and not self._draft.is_empty:
            self._send(self._draft)
        self._strip.update()
        return True

    def _move_pen(self, pen: Pen, event: QKeyEvent) -> None:
        if not pen.is_in_view:
            self._draft = None
        pen.move(event)
        if self._draft:
            self._draft.extend(pen.point, spacing=0.5)

    def _take_pointer(self, event: QMouseEvent) -> bool:
        """The wheel, the middle button and the frequency axis keep their usual jobs."""
        point, kind = event.position(), event.type()
        if kind == QEvent.Type.MouseMove and not event.buttons() & Qt.MouseButton.MiddleButton:
            self._strip.hover(point)
            self._show_cursor()
            if self._draft and not self._pen:
                self._move(self._draft, point)
        elif event.button() != _LEFT:
            return False
        elif kind == QEvent.Type.MouseButtonRelease and self._draft:
            self._finish(self._draft)
        elif kind != QEvent.Type.MouseButtonRelease and point.x() >= GUTTER:
            self._draft = Draft(self._toolbox, self._strip, point)
            self._strip.update()
        else:
            return False
        return True

    def _move(self, draft: Draft, point: QPointF) -> None:
        if draft.tool != "wand":
            draft.extend(point)
        playing = self._strip.monitor.playing
        # A new lane would move this one away from under the pointer.
        is_heard = playing and draft.is_brushed and (draft.sent or not self._toolbox.adds_lane)
        if is_heard and time.monotonic() - self._sent_at >= _LIVE_EVERY_S:
            self._send(draft)
        self._strip.update()

    def _send(self, draft: Draft) -> None:
        stroke = draft.stroke()
        if stroke != draft.sent:
            draft.sent, self._sent_at = stroke, time.monotonic()
            self._toolbox.add(stroke, self._strip.address, gesture=draft)

    def _finish(self, draft: Draft) -> None:
        self._draft = None
        if draft.tool == "wand":
            self._toolbox.wave_wand(self._strip.address, around(self._strip, draft.points[0], GRAB_DISTANCE))
        elif not draft.is_empty:
            self._finished, self._wanted = [*self._finished, draft], None
            self._send(draft)
        self._strip.update()

    def _paint(self, painter: QPainter) -> None:
        toolbox, strip = self._toolbox, self._strip
        if not self._marks:
            self._wanted, self._shown, self._finished = None, None, []
        else:
            size = (strip.picture_rect.width(), max(2, strip.height() // strip.planes))
            wanted = Overlay(self._marks, strip.pane.rate, *strip.extent(), strip.pane.axis, *size)
            if wanted != self._wanted:
                self._wanted = wanted
                toolbox.strokes.request_overlay(wanted, id(self), partial(self._receive, wanted))
        painter.save()
        if self._shown:
            _draw_overlay(painter, strip, *self._shown)
        for mark in filter(None, (*self._finished, self._draft, self._pen)):
            mark.paint(painter)
        painter.restore()

    def _receive(self, overlay: Overlay, pixels: Array) -> None:
        if isValid(self):
            self._shown = overlay, pixels
            self._finished = [] if overlay is self._wanted else self._finished
            self._strip.update()
