"""A number in the transport bar, which can be typed or stepped."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from workbench.core.parameters import Number
from workbench.ui.widgets.basics import Button, describe, label, row, set_role
from workbench.ui.widgets.number import Edited, NumberEdit, field_spelling

_STEP_KEYS = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}
_WIDEST = "−12.5 st"


class Stepper(NumberEdit):
    """The field itself. `line` has it with its title and its two buttons."""

    def __init__(
        self, number: Number, neutral: float, edited: Edited, step: Callable[[int], object], ends: tuple[str, str]
    ) -> None:
        """`ends` name the buttons, such as "Slower" and "Faster"."""
        super().__init__(number, edited)
        self._neutral, self._step = neutral, step
        describe(self, number.label, f"{number.help} Type {number.domain()}, or press ↑ and ↓.")
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(_WIDEST) + 4)
        self.buttons = [
            Button(sign, partial(step, direction), name, "flat", name)
            for sign, direction, name in zip("−+", (-1, 1), ends, strict=True)
        ]
        self.line = row(label(number.label, "muted"), self.buttons[0], self, self.buttons[1], spacing=2)

    def show_number(self, value: float) -> None:
        """A value that changes the sound is lit."""
        sign = "+" if value > 0 == self._neutral else ""
        self.show_value(f"{sign}{field_spelling().format(value)} {self._number.unit}")
        set_role(self, "stepper" if value == self._neutral else "lit-stepper")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if direction := _STEP_KEYS.get(Qt.Key(event.key())):
            self.setModified(False)
            self._step(direction)
        else:
            super().keyPressEvent(event)
