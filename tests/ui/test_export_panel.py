"""The export panel says why it will not export."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.app.harness import write_noise
from tests.ui.gestures import click
from workbench.app.chain import apply_recipe
from workbench.project.recipes import find_recipe


def test_a_recipe_that_cannot_run_is_not_exported_until_it_is_undone(window, settle, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "demucs", None)
    session, panel = window.workspace.session, window.export
    apply_recipe(session, find_recipe("remove-vocals").chain)
    settle(window)
    panel.present()
    panel.folder.edit.setText(str(tmp_path / "out"))
    QTest.keyClick(panel.folder.edit, Qt.Key.Key_Return)
    settle(window)
    assert "demucs" in panel.refusal.text().lower()
    assert (panel.start.isEnabled(), (tmp_path / "out").exists()) == (False, False)

    session.undo()
    settle(window)
    click(panel.start)
    settle(window)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["mix.wav"]


def test_the_folder_of_the_true_stems_is_not_the_one_offered(window, settle, tmp_path):
    for seed, name in enumerate(["bass", "drums"]):
        write_noise(tmp_path / "rock" / f"{name}.flac", seed)
    window.workspace.documents.open([tmp_path / "rock"])
    settle(window)
    window.export.folder.remember(tmp_path / "an earlier export")
    window.export.present()
    assert window.export.folder.path == tmp_path / "rock separated"
