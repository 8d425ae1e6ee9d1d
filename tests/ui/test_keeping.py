"""The window's part in losing no work: its questions, its keys and its notices."""

from PySide6.QtWidgets import QMessageBox

from tests.app.harness import gain_in, write_noise
from tests.ui.gestures import click_text, press
from workbench.app.monitor import Selection
from workbench.app.session import Notice
from workbench.project.steps import MIXTURE
from workbench.ui.shell.choice_dialog import ChoiceDialog


def test_an_edit_made_during_save_and_quit_is_saved_too(window, settle, tmp_path, monkeypatch, qtbot):
    session, project_file = window.workspace.session, tmp_path / "work.stemproject"
    window.workspace.documents.save(project_file, {})
    settle(window)
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Save)
    session.edit(session.project.changing_fader(MIXTURE, gain_db=-3))
    window.close()
    session.edit(session.project.changing_fader(MIXTURE, gain_db=-6))
    qtbot.waitUntil(window.isHidden)
    assert gain_in(project_file) == -6


def test_undo_takes_back_escape_before_any_edit(window):
    session, monitor = window.workspace.session, window.workspace.monitor
    session.edit(session.project.changing_fader(MIXTURE, gain_db=-3))
    monitor.select(selection := Selection(1000, 9000))
    press(window, "Esc")
    press(window, "Ctrl+Z")
    assert (monitor.selection, gain_in(session.project)) == (selection, -3)
    press(window, "Ctrl+Z")
    assert (monitor.selection, gain_in(session.project)) == (selection, 0)


def test_a_notice_that_newer_ones_have_covered_returns(window):
    for number in range(5):
        window.banners.tell(Notice(f"Notice {number}"))
    for number in (4, 3):
        window.banners.dismiss(f"Notice {number}")
    visible = [text for text, banner in window.banners.shown.items() if banner.isVisible()]
    assert visible == ["Notice 0", "Notice 1", "Notice 2"]


def test_one_of_several_songs_is_picked_from_a_list(window, settle, tmp_path):
    window.files.open_paths([write_noise(tmp_path / f"{title}.wav") for title in ("Dawn", "Dusk")])
    settle(window)
    dialog = window.findChild(ChoiceDialog)
    dialog.options.setCurrentRow(dialog.options.count() - 1)
    click_text(dialog, "Open")
    settle(window)
    assert window.workspace.session.name == "Dusk"
