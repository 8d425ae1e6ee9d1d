"""The keyboard's stand-in for the pointer on a lane."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen

from workbench.ui.timeline.lane import LaneStrip
from workbench.ui.widgets.basics import ARROWS

_STEP = 8
_FINE_STEP = 1
_ARM = 9


class Pen:
    def __init__(self, strip: LaneStrip) -> None:
        """It starts at the playhead, half way up."""
        self._strip = strip
        self._go_to(QPointF(strip.x_of(strip.workspace.listening.player.position), strip.height() / strip.planes / 2))

    def move(self, event: QKeyEvent) -> None:
        right, up = ARROWS[Qt.Key(event.key())]
        step = _FINE_STEP if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else _STEP
        self._go_to(self.point + QPointF(right, -up) * step)

    def _go_to(self, point: QPointF) -> None:
        area = self._strip.picture_rect
        self.point = QPointF(min(max(point.x(), area.left()), area.right()), min(max(point.y(), 0), area.bottom()))
        self._strip.hover(self.point)

    def paint(self, painter: QPainter) -> None:
        """Light inside dark, so that it shows on any colour."""
        for colour, width in (("black", 3), ("white", 1)):
            painter.setPen(QPen(QColor(colour), width))
            for arm in (QPointF(_ARM, 0), QPointF(0, _ARM)):
                painter.drawLine(self.point - arm, self.point + arm)
