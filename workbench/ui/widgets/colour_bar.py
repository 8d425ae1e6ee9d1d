"""The colour bar. Drag an end to move that limit, or the middle to move both."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.spectrograms.colours import Levels, pixel_table
from workbench.ui.widgets.basics import describe
from workbench.ui.widgets.number import RESET_KEYS

_MARGIN = 5
_GRIP = 10


class ColourBar(QWidget):
    def __init__(self, dragged: Callable[[Levels], object], reset: Callable[[], object]) -> None:
        super().__init__()
        describe(self, "Colour range", "Drag an end, or the middle to move both. Double-click for the automatic range.")
        self.setFixedHeight(22)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self._dragged, self._reset = dragged, reset
        self._levels = self._track = self._pressed_levels = (0.0, 1.0)
        self._colour, self._pressed_x = "", 0.0
        self._moving: tuple[bool, bool] | None = None

    def show_range(self, levels: Levels, automatic: Levels, colour: str) -> None:
        self._levels, self._colour = levels, colour
        if not self._moving:
            # The track leaves room on both sides of the automatic range, but not below a natural zero.
            span = automatic[1] - automatic[0]
            low, high = automatic[0] - (0.5 * span if automatic[0] else 0), automatic[1] + 0.35 * span
            self._track = (min(low, *levels), max(high, *levels))
        self.update()

    def _x(self, value: float) -> float:
        return _MARGIN + (value - self._track[0]) / (self._track[1] - self._track[0]) * (self.width() - 2 * _MARGIN)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._colour:
            return
        table, (left, right) = pixel_table(self._colour), map(self._x, self._levels)
        with QPainter(self) as painter:
            painter.fillRect(QRectF(_MARGIN, 4, left - _MARGIN, 14), QColor(int(table[0])))
            painter.fillRect(QRectF(right, 4, self.width() - _MARGIN - right, 14), QColor(int(table[-1])))
            painter.drawImage(QRectF(left, 4, right - left, 14), QImage(table.data, 256, 1, QImage.Format.Format_RGB32))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self.palette().window().color())
            painter.setBrush(self.palette().accent() if self.hasFocus() else self.palette().text())
            for x in (left, right):
                painter.drawRoundedRect(QRectF(x - 3, 0.5, 6, 21), 3, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, (left, right) = event.position().x(), map(self._x, self._levels)
        grip = min(_GRIP, (right - left) / 3)
        self._moving = (x < right - grip, x > left + grip)
        self._pressed_x, self._pressed_levels = x, self._levels

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._moving:
            return
        (low, high), span = self._pressed_levels, self._track[1] - self._track[0]
        shift, gap = (event.position().x() - self._pressed_x) / (self.width() - 2 * _MARGIN) * span, span / 50
        least = self._track[0] - low if self._moving[0] else low + gap - high
        most = self._track[1] - high if self._moving[1] else high - gap - low
        shift = min(max(shift, least), most)
        self._move_to(low + shift * self._moving[0], high + shift * self._moving[1])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._moving = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._reset()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        (low, high), direction = self._levels, (event.key() == Qt.Key.Key_Right) - (event.key() == Qt.Key.Key_Left)
        shift = min(max(direction * (high - low) / 25, self._track[0] - low), self._track[1] - high)
        if direction:
            self._move_to(low + shift, high + shift)
        elif event.key() in RESET_KEYS:
            self._reset()
        else:
            super().keyPressEvent(event)

    def _move_to(self, low: float, high: float) -> None:
        self._dragged((float(f"{low:.3g}"), float(f"{high:.3g}")))
