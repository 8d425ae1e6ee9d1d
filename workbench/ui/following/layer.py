"""The marks on one lane. It shows them, and takes the pointer and Enter while the Follow tool is in hand."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from workbench.app.following import Following, MarkKind
from workbench.app.toolbox import Toolbox
from workbench.methods.follow.marks import Mark
from workbench.ui.painting.pen import Pen
from workbench.ui.timeline.lane import LaneStrip
from workbench.ui.timeline.strip import GUTTER
from workbench.ui.widgets.basics import ARROWS, CONFIRM_KEYS
from workbench.ui.widgets.timing import listen

_RADIUS = 5
_COLOURS = {"marks": "white", "not_marks": "#ff6b6b"}


class MarksLayer(QObject):
    def __init__(self, following: Following, toolbox: Toolbox, strip: LaneStrip) -> None:
        super().__init__(strip)
        self._following, self._strip = following, strip
        self._pen: Pen | None = None
        self._shown: list[tuple[MarkKind, Mark]] = []
        strip.layers.append(self._paint)
        listen(self, toolbox.changed, self._follow_toolbox)
        listen(self, strip.session.edited, self._refresh)
        listen(self, strip.session.rendered, self._refresh)
        self._follow_toolbox()
        self._refresh()

    def _follow_toolbox(self) -> None:
        if self._following.is_armed:
            self._strip.installEventFilter(self)
        else:
            self._strip.removeEventFilter(self)
            self._put_pen_away()

    def _refresh(self) -> None:
        if (marks := self._following.marks_on(self._strip.address)) != self._shown:
            self._shown = marks
            self._strip.update()

    def _put_pen_away(self) -> None:
        if self._pen:
            self._pen = None
            self._strip.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.MouseButtonPress):
            self._put_pen_away()
        if self._strip.collapsed:
            return False
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._take_key(event)
        return isinstance(event, QMouseEvent) and self._take_pointer(event)

    def _take_key(self, event: QKeyEvent) -> bool:
        """Until Enter has brought the pen, the arrows keep their usual jobs."""
        if self._pen and event.key() in ARROWS:
            self._pen.move(event)
        elif event.key() not in CONFIRM_KEYS or event.isAutoRepeat():
            return False
        elif self._pen:
            self._click(self._pen.point, event.modifiers())
        else:
            self._pen = Pen(self._strip)
        self._strip.update()
        return True

    def _take_pointer(self, event: QMouseEvent) -> bool:
        """The other buttons and the frequency axis keep their usual jobs. A double click counts as one."""
        point = event.position()
        if event.type() == QEvent.Type.MouseMove and not event.buttons() & Qt.MouseButton.MiddleButton:
            self._strip.hover(point)
            self._strip.setCursor(
                Qt.CursorShape.PointingHandCursor if self._mark_at(point) else Qt.CursorShape.CrossCursor
            )
        elif event.button() != Qt.MouseButton.LeftButton or point.x() < GUTTER:
            return False
        elif event.type() == QEvent.Type.MouseButtonPress:
            self._click(point, event.modifiers())
        return True

    def _click(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        strip = self._strip
        if hit := self._mark_at(point):
            kind, mark = hit
            self._following.remove(strip.address, mark, kind)
        else:
            mark = (
                strip.sample_at(point.x()) / strip.pane.rate,
                float(strip.pane.axis.hertz(strip.position_at(point.y()))),
            )
            is_shifted = modifiers & Qt.KeyboardModifier.ShiftModifier
            self._following.click(strip.address, mark, "not_marks" if is_shifted else "marks")

    def _points_of(self, mark: Mark) -> list[QPointF]:
        """There is one for each channel's strip, or none if the mark is out of view."""
        strip, (seconds, hertz) = self._strip, mark
        x, axis = strip.x_of(seconds * strip.pane.rate), strip.pane.axis
        is_in_view = GUTTER - _RADIUS <= x <= strip.width() + _RADIUS and axis.low_hz <= hertz <= axis.high_hz
        return [QPointF(x, y) for y in strip.ys_of(hertz)] if is_in_view else []

    def _mark_at(self, point: QPointF) -> tuple[MarkKind, Mark] | None:
        for kind, mark in reversed(self._shown):
            if any((point - centre).manhattanLength() <= _RADIUS + 1 for centre in self._points_of(mark)):
                return kind, mark
        return None

    def _paint(self, painter: QPainter) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for kind, mark in self._shown:
            for centre in self._points_of(mark):
                _draw_mark(painter, centre, kind)
        if self._pen:
            self._pen.paint(painter)
        painter.restore()


def _draw_mark(painter: QPainter, centre: QPointF, kind: MarkKind) -> None:
    """Draw a ring or a cross inside a dark one, so that it shows on any colour."""
    for colour, width in (("black", 4), (_COLOURS[kind], 2)):
        painter.setPen(QPen(QColor(colour), width))
        if kind == "marks":
            painter.drawEllipse(centre, _RADIUS, _RADIUS)
        else:
            for arm in (QPointF(_RADIUS, _RADIUS), QPointF(_RADIUS, -_RADIUS)):
                painter.drawLine(centre - arm, centre + arm)
