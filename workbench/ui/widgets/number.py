"""A slider with a typed value and its unit."""

import math
from collections.abc import Callable, Hashable

from PySide6.QtCore import QEvent, QLocale, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QSlider, QToolTip, QWidget

from workbench.core.parameters import Number
from workbench.core.slider_scale import SliderScale
from workbench.core.typed_text import AmbiguousNumber, Spelling
from workbench.ui.widgets.basics import CONFIRM_KEYS, STRETCH, column, describe, label, row, set_role, tip
from workbench.ui.widgets.focus import free_keys

Edited = Callable[[float, Hashable], object]
"""Gets the new value, and a gesture that is the same throughout one drag."""

RESET_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
_STEPS = 1000
_HANDLE = 12
_REFUSAL_DELAY_MS = 250


def number_text(value: float) -> str:
    """For labels. A field shows its number in `field_spelling`, so that it can be typed back."""
    return Spelling().format(value)


def field_spelling() -> Spelling:
    """That of the desktop, which Qt knows even where no environment variable names it."""
    locale = QLocale()
    return Spelling(locale.decimalPoint() == ",", locale.groupSeparator())


class InlineEdit(QLineEdit):
    """Looks like a label until pointed at. Enter or leaving commits, Escape reverts, and both free the keys again."""

    def __init__(self, name: str, commit: Callable[[str], object], help: str = "") -> None:
        super().__init__()
        describe(self, name, help)
        set_role(self, "inline")
        self._shown, self._commit = "", commit
        self.editingFinished.connect(self._finish)

    def show_value(self, text: str) -> None:
        self._shown = text
        if not (self.hasFocus() and self.isModified()) and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def refuse(self, message: str) -> None:
        """The message waits a moment, because the change of focus or the click that ends an entry hides any tooltip."""
        QTimer.singleShot(
            _REFUSAL_DELAY_MS,
            self,
            lambda: QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), message, self),
        )

    def _finish(self) -> None:
        typed, modified = self.text(), self.isModified()
        self.setText(self._shown)
        if modified and typed != self._shown:
            self._commit(typed)

    def event(self, event: QEvent) -> bool:
        """Escape is ours while we have the focus, and not the window's shortcut."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.key() == Qt.Key.Key_Escape
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setText(self._shown)
        if event.key() in (Qt.Key.Key_Escape, *CONFIRM_KEYS):
            self._finish()
            free_keys(self)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        first_click = self.cursorPosition() == 0 and not self.hasSelectedText() and not self.isModified()
        super().mousePressEvent(event)
        if first_click:
            self.selectAll()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.setCursorPosition(0)


def finish_typing() -> None:
    """Commit a value that is still being typed, as before saving."""
    if isinstance(field := QApplication.focusWidget(), InlineEdit):
        field.clearFocus()


class Slider(QSlider):
    """Jumps to the pointer, and resets on a double click."""

    def __init__(self, number: Number, default: float, edited: Edited) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        describe(self, number.label, f"{number.help} Double-click to reset.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._number, self._default, self._edited = number, default, edited
        self._gesture = object()
        self._value = default
        self.limit(number.maximum)
        self.valueChanged.connect(self._moved)

    def limit(self, maximum: float) -> None:
        """End the track early, as at half the sample rate."""
        number = self._number
        self._scale = SliderScale(number, maximum)
        low, high = self._scale.low, self._scale.high
        if number.snap_to_powers_of_two:
            steps = round(math.log2(high / low))
        else:
            steps = min(_STEPS, round(high - low)) if number.integer and not number.log else _STEPS
        self.blockSignals(True)
        self.setRange(0, steps)
        self.setSingleStep(max(1, steps // 100))
        self.setPageStep(max(1, steps // 10))
        self.blockSignals(False)
        self.show_value(self._value)

    def reset_to(self, value: float) -> None:
        """Choose what a double click goes back to."""
        self._default = value

    def show_value(self, value: float) -> None:
        self._value = value
        # Rounding must not pull the handle back, or the arrow keys could never leave a coarse value.
        if self._value_at(self.value()) != value:
            self.blockSignals(True)
            self.setValue(round(self._scale.position_of(value) * self.maximum()))
            self.blockSignals(False)

    def _value_at(self, position: int) -> float:
        return self._scale.value_at(position / (self.maximum() or 1))

    def _moved(self, position: int) -> None:
        self._edited(self._value_at(position), self._gesture)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.setValue(round((event.position().x() - _HANDLE / 2) / max(1, self.width() - _HANDLE) * self.maximum()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._edited(self._default, self._gesture)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._gesture = object()
        if event.key() in RESET_KEYS:
            self._edited(self._default, self._gesture)
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberEdit(InlineEdit):
    def __init__(self, number: Number, edited: Edited) -> None:
        super().__init__(f"{number.label} value", self._typed, f"Type {number.domain()}.")
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._number, self._edited = number, edited

    def show_number(self, value: float) -> None:
        amount = f"{field_spelling().format(value)} {self._number.unit}".rstrip().replace(" °", "°")
        self.show_value(amount if value else self._number.zero or amount)

    def value_of(self, text: str) -> float:
        """Raises ValueError."""
        return self._number.parse(self._number.read(text, field_spelling()))

    def _typed(self, text: str) -> None:
        try:
            value = self.value_of(text)
        except AmbiguousNumber as error:
            self.refuse(tip(f"{error}."))
        except ValueError:
            self.refuse(self._instruction())
        else:
            self._edited(value, None)

    def _instruction(self) -> str:
        """What to say of text that is no permitted value."""
        return tip(f"Type {self._number.domain()}.")


class NumberControl(QWidget):
    def __init__(
        self, number: Number, default: float, edited: Edited, field: NumberEdit | None = None, is_low: bool = False
    ) -> None:
        """A low control has the words for its ends beside the slider, and not below it."""
        super().__init__()
        self.field, self.slider = field or NumberEdit(number, edited), Slider(number, default, edited)
        name = label(number.label, "muted")
        name.setToolTip(self.slider.toolTip())
        self.field.setMinimumWidth(50)
        track = row(self.slider, spacing=3)
        self.setLayout(layout := column(row(name, self.field), track, spacing=1))
        if number.ends:
            left, right = number.ends
            if is_low:
                track.insertWidget(0, label(left, "end"))
                track.addWidget(label(right, "end"))
            else:
                layout.addLayout(row(label(left, "end"), STRETCH, label(right, "end")))
            self.slider.setAccessibleDescription(f"From {left} to {right}")

    def show_value(self, value: float) -> None:
        self.field.show_number(value)
        self.slider.show_value(value)
