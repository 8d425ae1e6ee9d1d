"""Energy from left to right, with ranges that can be dragged."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from workbench.core.arrays import Array
from workbench.core.parameters import Intervals
from workbench.ui.theme import current_theme
from workbench.ui.timeline.strip import GRAB_DISTANCE
from workbench.ui.widgets.basics import describe

_HEIGHT = 124
_LABELS = 16
_MARGIN = 5
_MIN_WIDTH = 0.02
_KEY_STEP = 0.02
_LOW, _HIGH, _BOTH = (True, False), (False, True), (True, True)


def position_text(position: float) -> str:
    """Write a position as on a mixing desk: 30 L, C, 100 R."""
    if abs(position) < 0.005:
        return "C"
    return f"{abs(position) * 100:.0f} {'R' if position > 0 else 'L'}"


def _shifted(edges: tuple[float, float], moving: tuple[bool, bool], shift: float) -> tuple[float, float]:
    low, high = edges
    least = -1 - low if moving[0] else low + _MIN_WIDTH - high
    most = 1 - high if moving[1] else high - _MIN_WIDTH - low
    shift = min(max(shift, least), most)
    low, high = round(low + shift * moving[0], 2), round(high + shift * moving[1], 2)
    return (low, high) if -1 <= low < high <= 1 else edges


class PanPlot(QWidget):
    def __init__(self, edited: Callable[[Intervals, Hashable], object]) -> None:
        super().__init__()
        help = (
            "Peaks are sounds at that position. Drag a range or its edges. "
            "Keys: Up and Down choose a range, Left and Right move it, and with Shift they resize it."
        )
        describe(self, "Energy by pan position", help)
        self.setFixedHeight(_HEIGHT)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._edited = edited
        self.ranges: Intervals = ()
        self.chosen = 0
        self.profile: Array | None = None
        self._colours: Sequence[str] = ()
        self._grabbed: tuple[tuple[bool, bool], tuple[float, float], float, object] | None = None

    def show_ranges(self, ranges: Intervals, colours: Sequence[str]) -> None:
        self.ranges, self._colours, self.chosen = ranges, colours, min(self.chosen, len(ranges) - 1)
        self.update()

    def show_profile(self, profile: Array) -> None:
        self.profile = profile
        self.update()

    def x_of(self, position: float) -> float:
        return _MARGIN + (position + 1) / 2 * (self.width() - 2 * _MARGIN)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, floor = current_theme(), self.height() - _LABELS
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSizeF(7.5)
            painter.setFont(font)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.accent if self.hasFocus() else theme.field))
            painter.setBrush(QColor(theme.field))
            painter.drawRoundedRect(QRectF(0.5, 0.5, self.width() - 1, floor), 4, 4)
            if self.profile is not None:
                places = zip(np.linspace(-1, 1, len(self.profile)).tolist(), self.profile.tolist(), strict=True)
                outline = [QPointF(self.x_of(place), floor - height * (floor - _LABELS)) for place, height in places]
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.waveform))
                painter.drawPolygon([QPointF(self.x_of(-1), floor), *outline, QPointF(self.x_of(1), floor)])
            for index, (low, high) in enumerate(self.ranges):
                ink, box = theme.ink(self._colours[index]), QRectF(self.x_of(low), 1, 0, floor - 1)
                box.setRight(self.x_of(high))
                painter.fillRect(box, QColor(ink.red(), ink.green(), ink.blue(), 90 if index == self.chosen else 55))
                painter.setPen(QPen(ink, 2 if index == self.chosen else 1))
                painter.drawLine(box.topLeft(), box.bottomLeft())
                painter.drawLine(box.topRight(), box.bottomRight())
                painter.setPen(QColor(theme.text))
                painter.drawText(box.adjusted(-8, 1, 8, 0), Qt.AlignmentFlag.AlignHCenter, str(index + 1))
            painter.setPen(QColor(theme.muted))
            labels, flags = QRectF(2, floor + 2, self.width() - 4, _LABELS), Qt.AlignmentFlag
            for flag, text in ((flags.AlignLeft, "Left"), (flags.AlignHCenter, "Centre"), (flags.AlignRight, "Right")):
                painter.drawText(labels, flag, text)

    def _handle_at(self, x: float) -> tuple[int, tuple[bool, bool]] | None:
        """The range under the pointer and the edges that a drag moves. Where two meet, the one that holds it wins."""
        spans = [(self.x_of(low), self.x_of(high)) for low, high in self.ranges]
        gaps = [max(left - x, x - right, 0) for left, right in spans]
        index = min(range(len(spans)), key=lambda n: (gaps[n], spans[n][1] - spans[n][0]), default=None)
        if index is None or gaps[index] > GRAB_DISTANCE:
            return None
        left, right = spans[index]
        reach = min(GRAB_DISTANCE, (right - left) / 4)
        return index, _LOW if x <= left + reach else _HIGH if x >= right - reach else _BOTH

    def _change(self, edges: tuple[float, float], gesture: Hashable = None) -> None:
        self.ranges = (*self.ranges[: self.chosen], edges, *self.ranges[self.chosen + 1 :])
        self._edited(self.ranges, gesture)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (handle := self._handle_at(event.position().x())):
            self.chosen, moving = handle
            self._grabbed = moving, self.ranges[self.chosen], event.position().x(), object()
            self._change(self.ranges[self.chosen])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, shapes = event.position().x(), Qt.CursorShape
        if self._grabbed:
            moving, edges, pressed_x, gesture = self._grabbed
            self._change(_shifted(edges, moving, (x - pressed_x) / (self.x_of(1) - self.x_of(0))), gesture)
        elif handle := self._handle_at(x):
            self.setCursor(shapes.OpenHandCursor if handle[1] == _BOTH else shapes.SizeHorCursor)
        else:
            self.unsetCursor()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grabbed = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, edges = Qt.Key(event.key()), self.ranges[self.chosen]
        step = _KEY_STEP * {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(key, 0)
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.chosen = (self.chosen + (1 if key == Qt.Key.Key_Down else -1)) % len(self.ranges)
            self._change(self.ranges[self.chosen])
        elif step and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._change(_shifted(_shifted(edges, _HIGH, step), _LOW, -step))
        elif step:
            self._change(_shifted(edges, _BOTH, step))
        else:
            super().keyPressEvent(event)
