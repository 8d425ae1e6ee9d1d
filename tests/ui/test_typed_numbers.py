"""Fields show and read numbers in the desktop's spelling."""

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QToolTip

from tests.ui.gestures import type_into
from workbench.core.parameters import Matrix, Number
from workbench.ui.stage.sideways import SidewaysControl
from workbench.ui.widgets.matrix import MatrixControl
from workbench.ui.widgets.number import NumberEdit


@pytest.fixture
def use_locale():
    yield lambda name: QLocale.setDefault(QLocale(name))
    QLocale.setDefault(QLocale.system())


@pytest.mark.parametrize("name", ["en_US", "de_DE", "fr_FR", "de_CH", "ar_EG"])
def test_what_a_field_shows_can_be_typed_back(qtbot, use_locale, name):
    use_locale(name)
    rate = NumberEdit(Number("Rate", "", -1e7, 1e7, unit="kbit/s", zero="automatic"), print)
    side = SidewaysControl(Number("Azimuth", "", -180, 180, unit="°"), "Azimuth", "", print)
    qtbot.addWidget(rate)
    qtbot.addWidget(side)
    for field in (rate, side.field):
        for value in (0, 1.414, -22.125, 96):
            field.show_number(value)
            assert field.value_of(field.text()) == value


@pytest.mark.parametrize(("name", "taken", "refused"), [("en_US", "1.414", "1,414"), ("de_DE", "1,414", "1.414")])
def test_an_ambiguous_entry_in_a_matrix_changes_nothing_and_says_why(qtbot, use_locale, name, taken, refused):
    use_locale(name)
    edits = []
    matrix = MatrixControl(Matrix("Matrix", ""), lambda rows, gesture: edits.append(rows))
    qtbot.addWidget(matrix)
    matrix.show_value(((1.0,),))
    cell = matrix.findChildren(NumberEdit)[-1]
    type_into(cell, refused)
    qtbot.waitUntil(lambda: f"{refused} could be" in QToolTip.text())
    assert (edits, cell.text()) == ([], "1")
    type_into(cell, taken)
    assert edits == [((1.414,),)]
    QToolTip.hideText()
    qtbot.waitUntil(lambda: not QToolTip.isVisible())
