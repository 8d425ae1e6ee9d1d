"""A form generated from parameter declarations."""

import json
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import partial
from typing import Any

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from workbench.core.parameters import Choice, Drawn, Matrix, Number, Parameter, Parameters, Switch
from workbench.ui.theme import ICONS
from workbench.ui.widgets.basics import STRETCH, Check, Picker, column, labelled, row, set_role, tip, toggle
from workbench.ui.widgets.matrix import MatrixControl
from workbench.ui.widgets.number import InlineEdit, NumberControl


class _TextField(InlineEdit):
    """The control for a type of parameter that the form does not know, such as a plug-in's own."""

    def __init__(self, parameter: Parameter, edited: Callable[[Any], object]) -> None:
        super().__init__(parameter.label, self._typed, f"{parameter.help} Type {parameter.domain()}.")
        self._parameter, self._edited = parameter, edited

    def show_parameter(self, value: Any) -> None:
        stored = self._parameter.stored(value)
        self.show_value(stored if isinstance(stored, str) else json.dumps(stored))

    def _typed(self, text: str) -> None:
        try:
            value = self._parameter.parse(text)
        except (TypeError, ValueError):
            self.refuse(tip(f"Type {self._parameter.domain()}."))
        else:
            self._edited(value)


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
        self._setters: dict[str, Callable[[Any], None]] = {}
        self._shown: tuple[Parameters, float | None] | None = None
        self._declared = {
            name: entry
            for name, entry in defaults.declared().items()
            if (only is None or name in only) and not isinstance(entry, Drawn)
        }
        self._more = toggle("More", self.unfold, "Show or hide the rarely needed settings.", "flat")
        self._more_sign = ""
        self._captions: dict[str, tuple[QLabel | Check, str, str]] = {}
        """By parameter name, the widget that names it, with its plain text and tooltip."""
        self._folded = QWidget()
        self._folded.setVisible(False)
        main, self.more_layout = column(spacing=7), column(spacing=7)
        self._folded.setLayout(self.more_layout)
        for name, parameter in self._declared.items():
            control = self.controls[name] = self._control(name, parameter, getattr(defaults, name))
            caption = control if isinstance(control, Check) else control.findChildren(QLabel)[0]
            self._captions[name] = (caption, caption.text(), caption.toolTip())
            (self.more_layout if parameter.more else main).addWidget(self.controls[name])
        self.setLayout(column(main, row(self._more, STRETCH), self._folded, spacing=5))
        self.unfold(False)
        self.show_values(defaults)

    def unfold(self, wanted: bool) -> None:
        self._more.setChecked(wanted)
        self._more.setText("More" if wanted else f"More{self._more_sign}")
        self._more.setIcon(QIcon(str(ICONS / ("chevron-down.svg" if wanted else "chevron-right.svg"))))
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
            self._setters[name](value)
        folded = [entry.more for entry in self._declared.values() if entry.applies_to(values)]
        self._more.setVisible(any(folded))
        if folded and all(folded):  # The form would otherwise look empty.
            self.unfold(True)

    def mark(self, names: Collection[str], sign: str, meaning: str, resets_to: Parameters) -> None:
        """Put a sign after the labels of these settings. A double click on a slider gives the value in `resets_to`."""
        for name, (caption, text, help) in self._captions.items():
            is_marked = name in names
            caption.setText(f"{text}  {sign}" if is_marked else text)
            caption.setToolTip(tip(meaning) + help if is_marked else help)
            if isinstance(caption, QLabel):
                set_role(caption, "marked" if is_marked else "muted")
            if isinstance(control := self.controls[name], NumberControl):
                control.slider.reset_to(getattr(resets_to, name))
        self._more_sign = (
            f"  {sign}" if any(self._declared[name].more for name in self._declared if name in names) else ""
        )
        self.unfold(self._more.isChecked())

    def _control(self, name: str, parameter: Parameter, default: Any) -> QWidget:
        edited = partial(self._change, name)
        if isinstance(parameter, Choice):
            picker = Picker(parameter.label, parameter.options, edited, parameter.help)
            self._setters[name] = picker.choose
            return labelled(parameter.label, picker)
        if isinstance(parameter, Number):
            number = NumberControl(parameter, default, edited)
            self._setters[name] = number.show_value
            return number
        if isinstance(parameter, Matrix):
            matrix = MatrixControl(parameter, edited)
            self._setters[name] = matrix.show_value
            return matrix
        if isinstance(parameter, Switch):
            check = Check(parameter.label, edited, parameter.help)
            self._setters[name] = check.setChecked
            return check
        field = _TextField(parameter, edited)
        self._setters[name] = field.show_parameter
        return labelled(parameter.label, field)

    def _change(self, name: str, value: Any, gesture: Hashable = None) -> None:
        self._edited({name: value}, gesture)
