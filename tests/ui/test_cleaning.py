from PySide6.QtCore import Qt

from tests.support import RATE
from tests.ui.test_lane_menu import right_click
from workbench.app.monitor import Selection
from workbench.project.storage import load_project
from workbench.ui.painting.cleaning import SpansEditor


def test_a_noise_is_learnt_from_the_menu_and_forgotten_on_the_card(window, settle):
    session, monitor = window.workspace.session, window.workspace.monitor
    assert "Learn as noise" not in right_click(window, 1.5, 1000)
    monitor.select(Selection(RATE, 2 * RATE))
    right_click(window, 1.5, 1000)["Learn as noise"].trigger()
    settle(window)
    assert session.project.steps[0].separator.learn_from == ((1, 2),) and not monitor.selection
    assert monitor.gains == {"step-1/clean": 1, "step-1/noise": 0}
    window.findChild(SpansEditor).remove.click()
    assert session.project.steps[0].separator.learn_from == ()


def test_a_gap_is_filled_from_the_keyboard_saved_and_undone(qtbot, window, settle, tmp_path):
    workspace = window.workspace
    workspace.monitor.select(Selection(RATE, RATE + 441))
    qtbot.keyClick(window, Qt.Key.Key_F, Qt.KeyboardModifier.ShiftModifier)
    workspace.documents.save(tmp_path / "song.stemproject", {})
    settle(window)
    assert load_project(tmp_path / "song.stemproject")[0].steps[0].separator.spans == ((1, 1.01),)
    workspace.session.undo()
    assert not workspace.session.project.steps
