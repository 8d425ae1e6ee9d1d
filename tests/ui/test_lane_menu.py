from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from tests.support import RATE
from workbench.app.monitor import Selection
from workbench.project.steps import MIXTURE


def right_click(window, seconds, hertz, address=MIXTURE):
    """Return the entries of the menu that opens, by their text."""
    strip = window.timeline.rows[address].strips[0]
    point = QPoint(round(strip.x_of(seconds * RATE)), round(strip.ys_of(hertz)[0]))
    QApplication.sendEvent(strip, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, strip.mapToGlobal(point)))
    return open_entries()


def open_entries():
    menu = QApplication.activePopupWidget()
    if not menu:
        return {}
    menu.close()
    return {action.text(): action for action in menu.actions()}


def test_the_selection_is_looped_and_exported_from_its_menu(qtbot, window):
    monitor = window.workspace.monitor
    monitor.select(Selection(RATE, 2 * RATE))
    assert not {"Loop", "Export selection…"} & set(right_click(window, 3, 1000))
    right_click(window, 1.5, 1000)["Loop"].trigger()
    assert monitor.player.controls.loop == (RATE, 2 * RATE)
    qtbot.keyClick(window.timeline.rows[MIXTURE].strips[0], Qt.Key.Key_F10, Qt.KeyboardModifier.ShiftModifier)
    open_entries()["Export selection…"].trigger()
    assert window.export.isVisible() and window.export.range.passage.isChecked()
