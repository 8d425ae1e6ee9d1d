"""The export panel opens ready, remembers its choices, and says why it will not export."""

import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import workbench
from tests.app.harness import write_noise
from tests.support import RATE
from tests.ui.gestures import click, click_text, pick, type_into
from workbench.app.chain import apply_recipe
from workbench.app.monitor import Selection
from workbench.io.encoding.choice import Encoding
from workbench.methods.filter_split import FilterSplit
from workbench.methods.registry import make_separator
from workbench.project.model import Project
from workbench.project.practice import Practice
from workbench.project.recipes import find_recipe
from workbench.tasks.export import Destination, export_to_folder
from workbench.ui.shell.choice_dialog import ChoiceDialog


def test_a_recipe_that_cannot_run_is_not_exported_until_it_is_undone(window, settle, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "demucs", None)
    session, panel = window.workspace.session, window.export
    apply_recipe(session, Project.of(make_separator("demucs", {})))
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


@pytest.fixture
def sung(window, settle, tmp_path):
    """A window as it is first found, with the stems "low" and "vocals"."""
    window.settings.remove("export/names")
    window.export.files.restore_names()
    window.settings.setValue("export_folder", str(tmp_path))
    window.separate.add_step(FilterSplit)
    session = window.workspace.session
    session.edit(session.project.renaming("step-1/high", "vocals"))
    settle(window)
    return window


def test_with_the_vocals_muted_it_opens_ready_for_one_karaoke_file_at_the_speed_heard(sung, settle, song, tmp_path):
    session = sung.workspace.session
    session.edit(session.project.changing_fader("step-1/high", muted=True))
    sung.export.present()
    click(sung.export.start)
    settle(sung)
    (path,) = (tmp_path / "song").iterdir()
    low = workbench.separate(*workbench.load(song), "filter-split")["low"]
    assert path.name == "song - karaoke.wav"
    np.testing.assert_allclose(soundfile.read(path)[0].T, low, atol=1e-6)

    session.edit(replace(session.project, practice=Practice(speed=0.5)))
    sung.export.present()
    assert "50 %" in sung.export.makeup.text()
    click(sung.export.start)
    settle(sung)
    click_text(sung.export, "Keep both")
    settle(sung)
    lengths = [soundfile.info(path.with_stem(f"{path.stem}{number}")).frames for number in ("", " (2)")]
    assert lengths == [low.shape[1], 2 * low.shape[1]]


def test_the_choices_are_remembered_by_the_next_window(sung, new_window, settle, song, tmp_path):
    sung.export.present()
    files = sung.export.files
    for picker, value in ((files.format, "mp3"), (files.bit_rate, "128"), (files.rate, "48000")):
        pick(picker, value)
    files.folder.edit.setText(str(tmp_path / "all"))
    type_into(files.names, "{stem} of {song}")
    settle(sung)
    assert soundfile.info(tmp_path / "all" / "vocals of song.mp3").samplerate == 48_000
    again = new_window()
    again.workspace.documents.open([song])
    settle(again)
    again.export.present()
    assert again.export.files.destination() == Destination(
        tmp_path / "all", Encoding("mp3", 48_000, 128), "{stem} of {song}"
    )


def test_dropped_songs_become_karaoke_tracks_in_the_queue(sung, settle, tmp_path):
    songs = [write_noise(tmp_path / f"{title}.wav", seed) for seed, title in enumerate(["Dawn", "Dusk"])]
    sung.files.open_paths(songs)
    settle(sung)
    click_text(sung.findChild(ChoiceDialog), "Open")
    settle(sung)
    pick(sung.song_queue.what, "karaoke")
    click_text(sung.song_queue, "Start 2 songs")
    settle(sung)
    assert [sung.song_queue.songs.topLevelItem(row).text(1) for row in range(2)] == ["Done: 1 file."] * 2
    written = sorted(path.name for path in (tmp_path / "Separated songs").rglob("*.wav"))
    assert written == ["Dawn - karaoke.wav", "Dusk - karaoke.wav"]
    assert sung.song_queue.reveal.isEnabled()


def test_the_queue_offers_four_stems_and_finds_a_chain_for_karaoke(window, settle):
    window.show_song_queue()
    settle(window)
    queue = window.song_queue
    assert queue.files.example.text().endswith("song - vocals.wav")
    window.separate.add_step(FilterSplit)
    settle(window)
    assert queue.files.example.text().endswith("song - low.wav")
    pick(queue.what, "karaoke")
    assert queue.chain.currentText() == "Recipe: Karaoke"


def test_the_panel_goes_on_naming_what_it_writes_when_the_stems_arrive(window, settle, qtbot, tmp_path, monkeypatch):
    session, panel, may_write = window.workspace.session, window.export, threading.Event()

    def write_later(*arguments):
        may_write.wait(60)
        return export_to_folder(*arguments)

    monkeypatch.setattr("workbench.app.exporting.export_to_folder", write_later)
    apply_recipe(session, find_recipe("remove-noise").chain)
    panel.present()
    assert "not ready yet" in panel.makeup.text()
    panel.folder.edit.setText(str(tmp_path / "out"))
    panel.start.click()
    qtbot.waitUntil(lambda: bool(panel.checks), timeout=60_000)
    named = panel.what.currentData()
    may_write.set()
    settle(window)
    assert (named, len(list((tmp_path / "out").iterdir()))) == ("stems", 4)


def test_a_loop_is_offered_in_plain_sight_but_exported_only_when_chosen(window, settle, tmp_path):
    def exported_seconds(folder):
        panel.folder.edit.setText(str(folder))
        click(panel.start)
        settle(window)
        return soundfile.info(next(folder.iterdir())).duration

    panel, monitor = window.export, window.workspace.monitor
    monitor.select(Selection(RATE, 2 * RATE))
    monitor.set_looping(True)
    panel.present()
    settle(window)
    assert panel.range.passage.isVisible() and "loop" in panel.range.passage.text()
    click(panel.range.passage)
    assert exported_seconds(tmp_path / "loop") == 1
    panel.present()
    assert exported_seconds(tmp_path / "whole") == 4
