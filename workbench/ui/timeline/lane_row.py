"""A lane: its header, and for each view its waveform and its spectrogram. Also the keys that arrange lanes."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QEnterEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from workbench.app.events import Event
from workbench.app.lane_layout import MAX_HEIGHT
from workbench.app.viewport import Viewport
from workbench.project.steps import MIXTURE
from workbench.ui.theme import current_theme
from workbench.ui.timeline.header import Header
from workbench.ui.timeline.lane import LaneStrip
from workbench.ui.timeline.lane_part import LanePart
from workbench.ui.timeline.waveform import WaveformStrip
from workbench.ui.widgets.basics import ARROWS, column, describe, row

KEYS = {
    "Ctrl+↑ ↓": "Move the lane up, down",
    "Alt+↑ ↓": "Make it shorter, taller",
    "Shift+M": "Maximise it, and back",
    "Y": "Spectrogram, waveform, both",
}
_EDGE_HEIGHT = 5
_COLLAPSED_HEIGHT = 22
_MIN_HEIGHT = 66
_MIN_CHANNEL_HEIGHT = 40
_MIXTURE_HEIGHT = 120
"""The least that the mixture's lane gets, unless the user has set its height."""
_WAVEFORM_SHARE = 0.22
_WAVEFORM_HEIGHTS = (30, 140)
_HEIGHT_STEP = 24


class _Edge(QWidget):
    """The gap below a lane, which is dragged to resize it."""

    def __init__(self, dragged: Callable[[int], object], reset: Callable[[], object]) -> None:
        super().__init__()
        describe(self, "Lane height", "Drag to resize the lane. Double-click to fit all lanes to the window.")
        self.setFixedHeight(_EDGE_HEIGHT)
        self.setCursor(Qt.CursorShape.SplitVCursor)
        self._dragged, self._reset = dragged, reset
        self._pressed_y = 0.0

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_y = event.position().y()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._dragged(self.y() + round(event.position().y() - self._pressed_y))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._reset()

    def enterEvent(self, event: QEnterEvent) -> None:
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.underMouse() and self.isEnabled():
            with QPainter(self) as painter:
                painter.fillRect(self.rect().adjusted(0, 1, 0, -1), QColor(current_theme().accent))


class LaneRow(QWidget):
    def __init__(
        self, viewport: Viewport, head: Header, strips: Sequence[LaneStrip], waveforms: Sequence[WaveformStrip]
    ) -> None:
        super().__init__()
        self.header, self.strips, self.waveforms = head, strips, waveforms
        self.edge_dragged: Event[[int]] = Event()
        """With the height that the lane should have."""
        self.left_by_key: Event[[int]] = Event()
        """With 1 for the lane above, and −1 for the one below."""
        self._viewport = viewport
        self.edge = _Edge(lambda height: self.edge_dragged.emit(max(height, self._min_height)), viewport.lanes.fit)
        self._sides = [QWidget() for _ in strips]
        line = row(head, spacing=0)
        for side, waveform, strip in zip(self._sides, waveforms, strips, strict=True):
            side.setLayout(column(waveform, strip, spacing=1))
            line.addWidget(side, 1)
        self.setLayout(column(line, self.edge, spacing=0))
        head.height_stepped.connect(self._step_height)

    @property
    def address(self) -> str:
        return self.header.address

    @property
    def parts(self) -> list[LanePart]:
        return [*self.strips, *self.waveforms]

    @property
    def inner_height(self) -> int:
        return self.height() - _EDGE_HEIGHT

    @property
    def has_focus(self) -> bool:
        focused = self.window().focusWidget()
        return focused is not None and self.isAncestorOf(focused)

    @property
    def side_with_focus(self) -> int:
        return int(self.strips[1].hasFocus() or self.waveforms[1].hasFocus())

    def main_part(self, side: int = 0) -> LanePart:
        """The one that takes the keys when the lane is entered."""
        return self.waveforms[side] if self.strips[side].isHidden() else self.strips[side]

    def hand_on(self, address: str) -> None:
        self.header.address = address
        for strip, waveform in zip(self.strips, self.waveforms, strict=True):
            strip.hand_on(address)
            waveform.address = address

    def arrange(self, fills: bool) -> None:
        """Follow the layout. A lane that `fills` takes the room that is left, although it has a height of its own."""
        viewport, layout, address = self._viewport, self._viewport.lanes, self.address
        collapsed = viewport.is_collapsed(address)
        look = "spectrogram" if collapsed else layout.look(address)
        focused = next((part for part in self.parts if part.hasFocus()), None)
        side = self.side_with_focus
        self._sides[1].setVisible(len(viewport.views) > 1)
        for strip, waveform in zip(self.strips, self.waveforms, strict=True):
            strip.setVisible(look != "waveform")
            waveform.setVisible(look != "spectrogram")
        if focused and focused.isHidden():
            self.main_part(side).setFocus(Qt.FocusReason.TabFocusReason)
        own_height = None if layout.maximised else layout.height(address)
        low = max(own_height or (_MIXTURE_HEIGHT if address == MIXTURE else 0), self._min_height)
        high = low if own_height and not fills else MAX_HEIGHT
        if collapsed:
            low = high = _COLLAPSED_HEIGHT
        self.setMinimumHeight(low + _EDGE_HEIGHT)
        self.setMaximumHeight(high + _EDGE_HEIGHT)
        self.edge.setEnabled(not (collapsed or layout.maximised))
        self._share_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The lane gets the keys that its pictures and its controls have no use for."""
        layout, held, keys = self._viewport.lanes, event.modifiers(), Qt.KeyboardModifier
        held &= ~keys.KeypadModifier  # On a Mac, the arrows count as part of the keypad.
        _, upwards = ARROWS.get(Qt.Key(event.key()), (0, 0))
        if upwards and held == keys.ControlModifier:
            layout.shift(self.address, -upwards)
        elif upwards and held == keys.AltModifier:
            self._step_height(-upwards)
        elif upwards and held == keys.NoModifier:
            self.left_by_key.emit(upwards)
        elif event.key() == Qt.Key.Key_M and held == keys.ShiftModifier:
            layout.toggle_maximised(self.address)
        elif event.key() == Qt.Key.Key_Y and held == keys.NoModifier:
            layout.show_next_look(self.address)
        else:
            super().keyPressEvent(event)

    @property
    def _min_height(self) -> int:
        look = self._viewport.lanes.look(self.address)
        spectrogram = 0 if look == "waveform" else _MIN_CHANNEL_HEIGHT * max(strip.planes for strip in self.strips)
        return max(_MIN_HEIGHT, spectrogram + (_WAVEFORM_HEIGHTS[0] if look == "both" else 0))

    def _step_height(self, direction: int) -> None:
        if self.edge.isEnabled():
            height = max(self.inner_height + direction * _HEIGHT_STEP, self._min_height)
            self._viewport.lanes.resize({self.address: height})

    def _share_height(self) -> None:
        lowest, highest = _WAVEFORM_HEIGHTS
        beside_spectrogram = min(max(round(_WAVEFORM_SHARE * self.height()), lowest), highest)
        for strip, waveform in zip(self.strips, self.waveforms, strict=True):
            waveform.setMaximumHeight(MAX_HEIGHT if strip.isHidden() else beside_spectrogram)
