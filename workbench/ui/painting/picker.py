"""Selects and deletes single strokes on a lane, by a click or by keys."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from workbench.app.toolbox import SELECT, Toolbox
from workbench.ui.painting.draft import around, place_of
from workbench.ui.timeline.lane import LaneStrip
from workbench.ui.timeline.strip import DRAG_THRESHOLD, GUTTER

_STEPS = {Qt.Key.Key_BracketLeft: -1, Qt.Key.Key_BracketRight: 1}
_DELETE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
_REACH = 3


class StrokePicker(QObject):
    def __init__(self, toolbox: Toolbox, strip: LaneStrip) -> None:
        super().__init__(strip)
        self._toolbox, self._strip = toolbox, strip
        self._pressed = QPointF()
        strip.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._take_key(Qt.Key(event.key()))
        if isinstance(event, QMouseEvent) and event.button() == Qt.MouseButton.LeftButton:
            self._watch_pointer(event)
        return False

    def _take_key(self, key: Qt.Key) -> bool:
        strokes, strip = self._toolbox.strokes, self._strip
        if key in _DELETE_KEYS and strokes.picked:
            strokes.delete_picked()
        elif key in _STEPS:
            strokes.pick_next(strip.address, _STEPS[key])
            if stroke := strokes.picked_stroke:
                strip.viewport.reveal(round(stroke.coordinates[0].min() * strip.pane.rate))
        else:
            return False
        return True

    def _watch_pointer(self, event: QMouseEvent) -> None:
        """A click still moves the playhead, and a drag still selects time."""
        point, strip, strokes = event.position(), self._strip, self._toolbox.strokes
        if event.type() != QEvent.Type.MouseButtonRelease:
            self._pressed = point
        elif self._toolbox.tool == SELECT and point.x() >= GUTTER and not strip.collapsed:
            if (point - self._pressed).manhattanLength() < DRAG_THRESHOLD:
                strokes.pick_at(strip.address, around(strip, place_of(strip, point, point), _REACH), strip.pane.axis)
            else:
                strokes.pick(None)
