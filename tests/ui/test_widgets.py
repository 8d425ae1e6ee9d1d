"""General widgets, which work without a project."""

from dataclasses import dataclass
from typing import Annotated

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget
from shiboken6 import delete

from workbench.app.events import Event
from workbench.core.parameters import Number, Parameter, Parameters
from workbench.ui.widgets.form import ParameterForm
from workbench.ui.widgets.timing import listen


@dataclass(frozen=True)
class Word(Parameter):
    def parse(self, value):
        if not value.isalpha():
            raise ValueError
        return value.lower()

    def domain(self):
        return "a word"


@dataclass(frozen=True)
class Settings(Parameters):
    note: Annotated[str, Word("Note", "The note to keep.")] = "do"


def test_an_unknown_type_of_parameter_is_typed_as_text(qtbot):
    edits = []
    form = ParameterForm(Settings(), lambda changes, gesture: edits.append(changes))
    qtbot.addWidget(form)
    field = form.controls["note"].findChild(QLineEdit)
    assert field.text() == "do"
    for text in ("4", "Fa"):
        field.selectAll()
        qtbot.keyClicks(field, text)
        qtbot.keyClick(field, Qt.Key.Key_Return)
    assert edits == [{"note": "fa"}]


@dataclass(frozen=True)
class Amount(Parameters):
    amount: Annotated[float, Number("Amount", "How much is taken.", 0, 1, ends=("cleaner", "fuller"))] = 0.5


def test_a_slider_says_what_its_ends_do(qtbot):
    form = ParameterForm(Amount(), lambda changes, gesture: None)
    qtbot.addWidget(form)
    form.show()
    places = {label.text(): label.geometry() for label in form.findChildren(QLabel)}
    assert places["cleaner"].right() < places["fuller"].left()


def test_a_listener_ends_with_its_widget(qapp):
    event, widget, heard = Event(), QWidget(), []
    listen(widget, event, heard.append)
    event.emit(1)
    delete(widget)
    event.emit(2)
    assert heard == [1]
