"""The keyboard's stand-in for the pointer on a lane."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen

from workbench.ui.timeline.lane import LaneStrip
from workbench.ui.widgets.basics import ARROWS

_STEP = 8
_FINE_STEP = 1
_ARM = 9


class Pen:
    """It keeps its time and frequency while the view moves. Where channels are drawn apart, it stays on the first."""

    def __init__(self, strip: LaneStrip) -> None:
        self._strip = strip
        self._go_to(QPointF(strip.x_of(strip.monitor.player.position), self._area.height() / 2))

    @property
    def point(self) -> QPointF:
        """The pen's pixel, or the nearest edge if the view has left it."""
        return self._within(self._true_point)

    @property
    def is_in_view(self) -> bool:
        return (self.point - self._true_point).manhattanLength() < _FINE_STEP

    def move(self, event: QKeyEvent) -> None:
        right, up = ARROWS[Qt.Key(event.key())]
        step = _FINE_STEP if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else _STEP
        self._go_to(self.point + QPointF(right, -up) * step)

    def paint(self, painter: QPainter) -> None:
        """Draw a light cross inside a dark one, so that it shows on any colour."""
        point = self.point
        for colour, width in (("black", 3), ("white", 1)):
            painter.setPen(QPen(QColor(colour), width))
            for arm in (QPointF(_ARM, 0), QPointF(0, _ARM)):
                painter.drawLine(point - arm, point + arm)

    @property
    def _area(self) -> QRectF:
        area = QRectF(self._strip.picture_rect)
        area.setHeight(area.height() / self._strip.planes)
        return area

    @property
    def _true_point(self) -> QPointF:
        share = 1 - float(self._strip.pane.axis.position(self._hertz))
        return QPointF(self._strip.x_of(self._sample), share * self._area.height())

    def _within(self, point: QPointF) -> QPointF:
        area = self._area
        return QPointF(min(max(point.x(), area.left()), area.right() - 1), min(max(point.y(), 0), area.bottom() - 1))

    def _go_to(self, point: QPointF) -> None:
        strip, point = self._strip, self._within(point)
        self._sample = strip.sample_at(point.x())
        self._hertz = float(strip.pane.axis.hertz(strip.position_at(point.y())))
        strip.hover(point)
