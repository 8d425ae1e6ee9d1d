"""A form generated from parameter declarations."""

from collections.abc import Callable, Collection, Hashable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.core.parameters import Choice, Drawn, Matrix, Number, Parameter, Parameters
from workbench.ui.widgets.basics import STRETCH, Check, Picker, column, labelled, row, toggle
from workbench.ui.widgets.matrix import MatrixControl
from workbench.ui.widgets.number import NumberControl


class ParameterForm(QWidget):
    """It holds no values: `edited` gets each change, and the owner answers with `show_values`."""

    def __init__(
        self,
        defaults: Parameters,
        edited: Callable[[Mapping[str, Any], Hashable], object],
        only: Collection[str] | None = None,
    ) -> None:
        super().__init__()
        self.controls: dict[str, QWidget] = {}
        """By parameter name."""
        self._edited = edited
        self._showers: dict[str, Callable[[Any], None]] = {}
        self._shown: tuple[Parameters, float | None] | None = None
        self._declared = {
            name: entry
            for name, entry in defaults.declared().items()
            if (only is None or name in only) and not isinstance(entry, Drawn)
        }
        self._more = toggle("▸ More", self.unfold, "Show or hide the rarely needed settings.", "flat", "More")
        self._folded = QWidget()
        self._folded.setVisible(False)
        main, self.more_layout = column(spacing=7), column(spacing=7)
        self._folded.setLayout(self.more_layout)
        for name, parameter in self._declared.items():
            self.controls[name] = self._control(name, parameter, getattr(defaults, name))
            (self.more_layout if parameter.more else main).addWidget(self.controls[name])
        self.footer = row(self._more, STRETCH)
        """Owners may add buttons here."""
        self.setLayout(column(main, self.footer, self._folded, spacing=5))
        self.show_values(defaults)

    def unfold(self, wanted: bool) -> None:
        self._more.setChecked(wanted)
        self._more.setText("▾ More" if wanted else "▸ More")
        self._folded.setVisible(wanted)

    def show_values(self, values: Parameters, highest_hz: float | None = None) -> None:
        """Sliders in hertz end at `highest_hz`."""
        if self._shown == (values, highest_hz):
            return
        new_limit = highest_hz if not self._shown or self._shown[1] != highest_hz else None
        self._shown = (values, highest_hz)
        for name, parameter in self._declared.items():
            control, value = self.controls[name], getattr(values, name)
            control.setVisible(parameter.applies_to(values))
            if isinstance(parameter, Number) and parameter.unit == "Hz" and highest_hz:
                value = min(value, highest_hz)
                if new_limit and isinstance(control, NumberControl):
                    control.slider.limit(new_limit)
            self._showers[name](value)
        folded = [entry.more for entry in self._declared.values() if entry.applies_to(values)]
        self._more.setVisible(any(folded))
        if folded and all(folded):  # The form would otherwise look empty.
            self.unfold(True)

    def _control(self, name: str, parameter: Parameter, default: Any) -> QWidget:
        edited = partial(self._change, name)
        if isinstance(parameter, Choice):
            picker = Picker(parameter.label, parameter.options, edited, parameter.help)
            self._showers[name] = picker.choose
            return labelled(parameter.label, picker)
        if isinstance(parameter, Number):
            number = NumberControl(parameter, default, edited)
            self._showers[name] = number.show_value
            return number
        if isinstance(parameter, Matrix):
            matrix = MatrixControl(parameter, edited)
            self._showers[name] = matrix.show_value
            return matrix
        check = Check(parameter.label, edited, parameter.help)
        self._showers[name] = check.setChecked
        return check

    def _change(self, name: str, value: Any, gesture: Hashable = None) -> None:
        self._edited({name: value}, gesture)
