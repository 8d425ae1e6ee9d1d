"""The markers' flags under the ruler. They can be jumped to, dragged, renamed and deleted."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget

from workbench.app.markers import Markers
from workbench.app.monitor import Monitor, Selection
from workbench.app.viewport import Viewport
from workbench.core.messages import clock
from workbench.project.markers import LONGEST_NAME, Marker
from workbench.ui.theme import current_theme
from workbench.ui.timeline.strip import DRAG_THRESHOLD, GUTTER, Strip
from workbench.ui.widgets.basics import ARROWS, CONFIRM_KEYS, Picker, set_role, tip
from workbench.ui.widgets.number import RESET_KEYS, InlineEdit

KEYS = {"↑ ↓": "Previous, next marker", "← →": "Move it", "Enter, F2": "Rename it", "Delete": "Delete it"}
_HEIGHT = 19
_MIN_WIDTH = 6
_MAX_WIDTH = 180
_PADDING = 5
_KEY_STEPS_IN_VIEW = 100


class MarkerList(Picker):
    def __init__(self, markers: Markers) -> None:
        super().__init__("Go to a marker", {}, lambda index: self._jump(int(index)), "J goes to the next marker.")
        set_role(self, "slim")
        self.setPlaceholderText("Go to a marker")
        self._markers = markers

    def refresh(self) -> None:
        texts = (f"{clock(marker.time_s, 0)}  {marker.name}" for marker in self._markers.all)
        self.offer({str(index): text for index, text in enumerate(texts)})
        self.setCurrentIndex(-1)

    def _jump(self, index: int) -> None:
        self._markers.jump_to(self._markers.all[index])
        self.setCurrentIndex(-1)


class _NameEditor(InlineEdit):
    """It lies over a flag for as long as it has the focus."""

    def __init__(self, bar: QWidget, commit: Callable[[str], object]) -> None:
        super().__init__("Marker name", commit)
        self._bar = bar
        self.setParent(bar)
        self.setMaxLength(LONGEST_NAME)
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if not self.hasFocus():
            self._bar.setFocus()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason):
            self.hide()


class MarkerBar(Strip):
    def __init__(self, monitor: Monitor, viewport: Viewport, markers: Markers) -> None:
        super().__init__(monitor, viewport, "Markers")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedHeight(_HEIGHT)
        self._markers = markers
        self._picked: Marker | None = None
        self._grabbed: tuple[float, int] | None = None
        """The pointer's x and the marker's sample when a drag began."""
        self._has_moved = False
        self._gesture = object()
        self.editor = _NameEditor(self, self._rename)

    def flags(self) -> dict[Marker, QRectF]:
        """The boxes of those in view. Each ends before the next begins, so that names never collide."""
        markers, boxes = self._markers.all, {}
        xs = [self.visible_x(self._markers.sample_of(marker)) for marker in markers]
        for marker, x, next_x in zip(markers, xs, [*xs[1:], self.width()], strict=False):
            if GUTTER <= x <= self.width():
                wanted = self.fontMetrics().horizontalAdvance(marker.name) + 2 * _PADDING + 1
                width = max(min(wanted, _MAX_WIDTH, min(next_x, self.width()) - x - 1), _MIN_WIDTH)
                boxes[marker] = QRectF(min(int(x), self.width() - width), 2, width, _HEIGHT - 3)
        return boxes

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.panel))
            painter.setClipRect(event.rect() & self.picture_rect)
            if self.hasFocus():
                painter.fillRect(self.picture_rect, QColor(theme.card))
            for marker, box in self.flags().items():
                is_lit = self.hasFocus() and marker == self._current()
                painter.fillRect(box, QColor(theme.accent if is_lit else theme.control))
                painter.fillRect(QRectF(box.left(), box.top(), 2, _HEIGHT), QColor(theme.good))
                room = box.adjusted(_PADDING, 0, -_PADDING + 2, 0)
                text = self.fontMetrics().elidedText(marker.name, Qt.TextElideMode.ElideRight, int(room.width()))
                painter.setPen(QColor(theme.on_accent if is_lit else theme.text))
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
            self.paint_playhead(painter, theme.text)

    def hover(self, point: QPointF) -> None:
        if marker := self._marker_at(point):
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            usage = "Click to go there, drag to move it, double-click to rename it."
            self.setToolTip(tip(f"{marker.name}, at {clock(marker.time_s)}. {usage}"))
        else:
            self.setToolTip("")
            super().hover(point)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (marker := self._marker_at(event.position())):
            self._picked, self._gesture, self._has_moved = marker, object(), False
            self._grabbed = event.position().x(), self._markers.sample_of(marker)
            self.update()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (self._grabbed and self._picked):
            super().mouseMoveEvent(event)
            return
        pressed_x, sample = self._grabbed
        shift_x = event.position().x() - pressed_x
        if self._has_moved or abs(shift_x) >= DRAG_THRESHOLD:
            self._has_moved = True
            self._move(self._picked, self._whole_sample(self.x_of(sample) + shift_x))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._grabbed:
            super().mouseReleaseEvent(event)
        elif self._picked and not self._has_moved:
            self._markers.jump_to(self._picked)
        self._grabbed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if marker := self._marker_at(event.position()):
            self._edit_name(marker)
        elif event.position().x() >= GUTTER:
            self._markers.add(round(self.sample_at(event.position().x())))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        marker = self._current() if by_key else self._marker_at(QPointF(event.pos()))
        if not marker:
            return
        section = Selection(self._markers.sample_of(marker), self._markers.end_of_section(marker))
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Select up to the next marker", partial(self.monitor.select, section))
        menu.addAction("Rename", partial(self._edit_name, marker))
        menu.addAction("Delete the marker", partial(self._markers.delete, marker))
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        markers, viewport, marker, key = self._markers, self.viewport, self._current(), Qt.Key(event.key())
        rightwards, upwards = ARROWS.get(key, (0, 0))
        if not event.isAutoRepeat():
            self._gesture = object()
        if marker and upwards:
            self._picked = markers.all[(markers.all.index(marker) - upwards) % len(markers.all)]
            markers.jump_to(self._picked)
            self.update()
        elif marker and rightwards:
            step = rightwards * max(1, round(viewport.span / _KEY_STEPS_IN_VIEW))
            self._move(marker, viewport.snap.stepped(markers.sample_of(marker), step))
        elif marker and key in (*CONFIRM_KEYS, Qt.Key.Key_F2):
            self._edit_name(marker)
        elif marker and key in RESET_KEYS:
            markers.delete(marker)
        else:
            super().keyPressEvent(event)

    def _current(self) -> Marker | None:
        """The marker that the keys act on: the one picked last, or else the nearest to the playhead."""
        markers, position = self._markers, self.monitor.player.position
        if self._picked in markers.all:
            return self._picked
        return min(markers.all, key=lambda marker: abs(markers.sample_of(marker) - position), default=None)

    def _marker_at(self, point: QPointF) -> Marker | None:
        boxes = reversed(self.flags().items())
        return next((marker for marker, box in boxes if box.adjusted(-2, -2, 0, 2).contains(point)), None)

    def _move(self, marker: Marker, sample: int) -> None:
        self._picked = self._markers.move(marker, sample, self._gesture)

    def _edit_name(self, marker: Marker) -> None:
        self._picked = marker
        self.viewport.reveal(self._markers.sample_of(marker))
        left = min(int(self.visible_x(self._markers.sample_of(marker))), self.width() - _MAX_WIDTH)
        self.editor.setGeometry(QRect(max(left, 0), 0, _MAX_WIDTH, _HEIGHT))
        self.editor.show_value(marker.name)
        self.editor.show()
        self.editor.setFocus()
        self.editor.selectAll()

    def _rename(self, name: str) -> None:
        if self._picked:
            self._markers.rename(self._picked, name)
