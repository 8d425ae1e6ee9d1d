"""What everything on the time axis shares: zoom, pan, seek, selection and the playhead."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QInputDevice, QKeyEvent, QMouseEvent, QNativeGestureEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.app.monitor import Monitor, Selection
from workbench.app.viewport import Viewport
from workbench.core.arrays import Array
from workbench.project.steps import MIXTURE
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import describe, set_role

GUTTER = 38
"""Pixels left of the picture, for the frequency axis."""
ZOOM_PER_NOTCH = 0.78
DRAG_THRESHOLD = 4
GRAB_DISTANCE = 5
_PAN_PER_NOTCH = 0.1
_PIXELS_PER_NOTCH = 40
_SIDEWAYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_PAGES = {Qt.Key.Key_PageUp: -0.8, Qt.Key.Key_PageDown: 0.8}


def notches(event: QWheelEvent) -> float:
    """Some systems report the wheel as horizontal while Alt or Shift is held."""
    return (event.angleDelta().y() or event.angleDelta().x()) / 120


def _finger_shift(event: QWheelEvent) -> QPointF | None:
    """Return how far two fingers have moved on a touchpad, or None if this is a mouse's wheel."""
    is_touchpad = event.deviceType() == QInputDevice.DeviceType.TouchPad
    if not is_touchpad and event.phase() == Qt.ScrollPhase.NoScrollPhase:
        return None
    if event.pixelDelta().isNull():
        return QPointF(event.angleDelta()) * (_PIXELS_PER_NOTCH / 120)
    return QPointF(event.pixelDelta())


def finite_runs(values: Array) -> list[slice]:
    """Return the stretches of a curve between its gaps."""
    return np.ma.clump_unmasked(np.ma.masked_invalid(values)) if len(values) else []


class Strip(QWidget):
    def __init__(self, monitor: Monitor, viewport: Viewport, name: str, address: str = MIXTURE) -> None:
        super().__init__()
        self.address = address
        describe(self, name)
        self.setToolTip("")
        set_role(self, "strip")
        self.monitor, self.viewport = monitor, viewport
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMouseTracking(True)
        self.setMinimumWidth(GUTTER + 60)
        self._playhead_x = -1
        self._pressed: QPointF | None = None
        self._panning: QPointF | None = None
        self._resized: Selection | None = None
        self._anchor = 0

    @property
    def picture_rect(self) -> QRect:
        return QRect(GUTTER, 0, self.width() - GUTTER, self.height())

    def extent(self) -> tuple[float, float]:
        """The samples at the picture's two edges."""
        return self.viewport.start, self.viewport.stop

    def x_of(self, sample: float) -> float:
        start, stop = self.extent()
        return GUTTER + (sample - start) / (stop - start) * (self.width() - GUTTER)

    def visible_x(self, sample: float) -> float:
        """Like `x_of`, but clamped to just outside the picture, since far coordinates overflow the painter."""
        return min(max(self.x_of(sample), GUTTER - 10.0), self.width() + 10.0)

    def sample_at(self, x: float) -> float:
        start, stop = self.extent()
        return start + (x - GUTTER) / (self.width() - GUTTER) * (stop - start)

    def _whole_sample(self, x: float) -> int:
        """Where an edge that is dragged to `x` comes to lie. Whatever the grid, it can reach the file's ends."""
        sample = round(self.sample_at(x))
        if 0 < sample < self.viewport.length:
            sample = self.viewport.snap.nearest(sample)
        return min(max(sample, 0), self.viewport.length)

    @property
    def selection(self) -> Selection | None:
        return self.viewport.draft or self.monitor.selection

    def move_playhead(self) -> None:
        x = int(self.visible_x(self.monitor.player.position))
        if x != self._playhead_x:
            self.update(self._playhead_x - 1, 0, 3, self.height())
            self.update(x - 1, 0, 3, self.height())
            self._playhead_x = x

    def paint_playhead(self, painter: QPainter, colour: str) -> None:
        x = int(self.visible_x(self.monitor.player.position))
        if x != self._playhead_x:
            self.move_playhead()
        painter.fillRect(x, 0, 1, self.height(), QColor(colour))

    def paint_time_selection(self, painter: QPainter, alpha: int) -> None:
        if selection := self.selection:
            colour, left = QColor(current_theme().accent), self.visible_x(selection.start)
            colour.setAlpha(alpha)
            painter.fillRect(QRectF(left, 0, max(1.0, self.visible_x(selection.stop) - left), self.height()), colour)

    def paint_tick(self, painter: QPainter, y: float, text: str, label_y: float) -> None:
        """Draw a tick of the axis that lies left of the picture."""
        box = QRectF(-4, label_y - 8, GUTTER - 1, 16)
        painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
        painter.drawLine(GUTTER - 3, int(y), GUTTER - 1, int(y))

    def selected(self, start: int, stop: int, corner: QPointF, other_corner: QPointF) -> Selection:
        return Selection(start, stop)

    def pan(self, shift: QPointF) -> None:
        self.viewport.show(self.sample_at(GUTTER - shift.x()), self.viewport.span)

    @property
    def pans_vertically(self) -> bool:
        return False

    def zoom(self, factor: float, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        self.viewport.zoom(factor, self.sample_at(max(GUTTER, point.x())))

    def _fixed_edge(self, x: float) -> int | None:
        """If `x` is at an edge of the selection, the sample at its other edge."""
        if selection := self.selection:
            for near, far in ((selection.stop, selection.start), (selection.start, selection.stop)):
                if abs(self.x_of(near) - x) <= GRAB_DISTANCE:
                    return far
        return None

    def hover(self, point: QPointF) -> None:
        at_edge = self._fixed_edge(point.x()) is not None
        self.setCursor(Qt.CursorShape.SizeHorCursor if at_edge else Qt.CursorShape.CrossCursor)

    def event(self, event: QEvent) -> bool:
        """A pinch zooms. Windows reports it as Ctrl+wheel instead."""
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(math.exp(-event.value()), event.position(), event.modifiers())
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms, but two fingers pan, unless Ctrl or Alt is held."""
        held, keys, fingers = event.modifiers(), Qt.KeyboardModifier, _finger_shift(event)
        sideways = abs(event.angleDelta().x()) > abs(event.angleDelta().y())
        is_shifted = bool(held & keys.ShiftModifier)
        if held & (keys.ControlModifier | keys.AltModifier) or not (fingers is not None or sideways or is_shifted):
            self.zoom(ZOOM_PER_NOTCH ** notches(event), event.position(), held)
        elif fingers is None or is_shifted:
            turn = event.angleDelta().x() / 120 if sideways else notches(event)
            self.viewport.show(self.viewport.start - turn * _PAN_PER_NOTCH * self.viewport.span, self.viewport.span)
        else:
            self.pan(fingers)
            # What is left over goes to the scroll area around the lanes.
            event.setAccepted(self.pans_vertically or abs(fingers.x()) > abs(fingers.y()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.button() == Qt.MouseButton.MiddleButton:
            self._panning = point
        elif event.button() == Qt.MouseButton.LeftButton and point.x() >= GUTTER:
            fixed = self._fixed_edge(point.x())
            self._pressed, self._resized = point, None if fixed is None else self.selection
            self._anchor = self._whole_sample(point.x()) if fixed is None else fixed

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._panning:
            self.pan(point - self._panning)
            self._panning = point
        elif self._pressed and (self.viewport.draft or abs(point.x() - self._pressed.x()) >= DRAG_THRESHOLD):
            start, stop = sorted((self._anchor, self._whole_sample(point.x())))
            resized = self._resized and replace(self._resized, start=start, stop=stop)
            self.viewport.draft = resized or self.selected(start, stop, self._pressed, point)
            self.viewport.moved.emit()
        self.hover(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        draft, self.viewport.draft = self.viewport.draft, None
        if draft:
            self.monitor.select(draft if draft.start < draft.stop else None)
        elif self._pressed:
            self.monitor.player.seek(round(self.sample_at(self._pressed.x())))
        self._pressed = self._panning = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows move the playhead, and with Shift select from it. The page keys pan."""
        monitor, viewport, key = self.monitor, self.viewport, Qt.Key(event.key())
        step = _SIDEWAYS.get(key, 0) * max(1, round(viewport.span / 50))
        position = monitor.player.position
        if step and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            edge = max(0, viewport.snap.nearest(position))
            selection = monitor.selection or Selection(edge, edge, None, self.address)
            # The edge at which the keys began stays, although a loop or playback takes the playhead from it.
            fixed, moved = selection.start, selection.stop
            self._anchor, moved = (moved, fixed) if self._anchor == moved else (fixed, moved)
            start, stop = sorted((self._anchor, max(0, viewport.snap.stepped(moved, step))))
            monitor.select(replace(selection, start=start, stop=stop))
        elif step:
            monitor.player.seek(viewport.snap.stepped(position, step))
            viewport.reveal(monitor.player.position)
        elif key in _PAGES:
            viewport.show(viewport.start + _PAGES[key] * viewport.span, viewport.span)
        else:
            super().keyPressEvent(event)
