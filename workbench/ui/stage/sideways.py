"""A control for values that are positive to the left, as SOFA's azimuth is."""

from dataclasses import replace

from workbench.app.cast import side_text
from workbench.core.parameters import Number
from workbench.core.typed_text import parse_sideways
from workbench.project.stage import wrapped_deg
from workbench.ui.widgets.basics import tip
from workbench.ui.widgets.number import Edited, NumberControl, NumberEdit, field_spelling


class _SideEdit(NumberEdit):
    def show_number(self, value: float) -> None:
        self.show_value(side_text(value, self._number.unit, field_spelling()))

    def value_of(self, text: str) -> float:
        """30 L, 30° r or −30; a direction may be any angle."""
        value = parse_sideways(text, self._number.unit, field_spelling())
        return self._number.parse(wrapped_deg(value) if self._number.unit == "°" else value)

    def _instruction(self) -> str:
        return self.toolTip()


class SidewaysControl(NumberControl):
    """It reads "30° L", and its slider runs from left to right."""

    def __init__(self, number: Number, name: str, help: str, edited: Edited) -> None:
        number = replace(number, label=name, help=help, ends=("left", "right"))
        super().__init__(number, 0, lambda value, gesture: edited(0 - value, gesture), _SideEdit(number, edited))
        example = side_text(30 if number.maximum > 30 else 1, number.unit, field_spelling())
        self.field.setToolTip(tip(f"Type a number with L or R, such as {example}."))

    def show_value(self, value: float) -> None:
        self.field.show_number(value)
        self.slider.show_value(-value)
