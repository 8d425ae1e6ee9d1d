"""Awkward audio, names and disks in the window."""

import errno
import os
import threading

import numpy as np
import pytest
import soundfile
from PySide6.QtWidgets import QFileDialog, QMessageBox

import workbench
from tests.methods.test_awkward_audio import CASES
from tests.support import RATE, noise
from tests.ui.gestures import banners, click, lane_names, press, type_into
from workbench.io.disk_cache import SampleFile
from workbench.methods.hpss import Hpss
from workbench.spectrograms.tiles import TileRenderer


def export_stems(window, settle, folder):
    window.export.present()
    window.export.folder.edit.setText(str(folder))
    click(window.export.start)
    settle(window)


def test_awkward_audio_is_drawn_inspected_and_exported_as_python_separates_it(window, settle, tmp_path):
    window.docks["Inspector"].bring_up()
    for case in ("silence", "one-sample", "8-channels", "384-kHz"):
        audio, rate = CASES[case]
        soundfile.write(tmp_path / f"{case}.wav", audio.T, rate, "FLOAT")
        window.workspace.documents.open([tmp_path / f"{case}.wav"])
        settle(window)
        window.separate.add_step(Hpss)
        export_stems(window, settle, tmp_path / case)
        assert banners(window) == f"Exported 2 files to {tmp_path / case}."
        for name, stem in workbench.separate(audio, rate, "hpss").items():
            np.testing.assert_allclose(workbench.load(tmp_path / case / f"{name}.wav")[0], stem, atol=1e-6)


@pytest.mark.parametrize("name", ["Ünï 歌 <b>&%1, 🎵", os.fsdecode(b"caf\xe9")])
def test_a_song_of_any_name_is_exported_saved_and_resumed(window, new_window, settle, song, monkeypatch, name):
    path = song.rename(song.with_name(f"{name}.wav"))
    window.settings.setValue("export_folder", str(song.parent))
    window.files.open_paths([path])
    settle(window)
    assert window.windowTitle().startswith(name[:3])
    window.separate.add_step(Hpss)
    settle(window)
    window.export.present()
    click(window.export.start)
    settle(window)
    assert len(list(song.parent.glob(f"{name[:3]}*/*.wav"))) == 2

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda parent, title, suggestion, kinds: (suggestion, ""))
    window.files.save()
    settle(window)
    window.settings.sync()
    again = new_window()
    assert again.files.recent[1] == path
    again.files.open_paths(again.files.recent[:1])
    settle(again)
    assert (lane_names(again), banners(again)) == (["harmonic", "percussive"], "")


def test_audio_that_fails_late_is_named_and_never_exported(new_window, qtbot, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "long.mp3", noise(1, 6 * RATE).T, RATE)
    monkeypatch.setattr(
        "workbench.io.decoding.decoder.MAX_HOURS", 5 / 3600
    )  # Only decoding tells an MP3's true length.
    # The decoder is held back until the window has taken the file on.
    window, opened, append = new_window(), threading.Event(), SampleFile.append
    monkeypatch.setattr(SampleFile, "append", lambda entry, block: opened.wait(20) and append(entry, block))
    window.workspace.session.rendered.connect(opened.set)
    window.workspace.documents.open([tmp_path / "long.mp3"])
    qtbot.waitUntil(lambda: "long.mp3: it is longer than the limit" in banners(window), timeout=30_000)
    window.export.present()
    type_into(window.export.folder.edit, str(tmp_path / "out"))
    qtbot.waitUntil(lambda: "longer than the limit" in window.export.message.text(), timeout=30_000)
    assert not list(tmp_path.glob("out/*"))


def test_a_full_disk_keeps_the_saved_project_and_the_window_open(window, settle, tmp_path, monkeypatch):
    path = tmp_path / "work.stemproject"
    window.workspace.documents.save(path, {})
    settle(window)
    saved = path.read_bytes()
    window.separate.add_step(Hpss)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Save)
    press(window, "Ctrl+Q")
    settle(window)
    assert window.isVisible()
    assert window.workspace.session.has_unsaved_work
    assert "work.stemproject" in banners(window)
    assert "no space left" in banners(window)
    assert path.read_bytes() == saved


def test_a_song_that_is_opened_again_while_it_is_being_drawn_is_drawn_whole(window, qtbot, song, monkeypatch):
    session, started, released, tile = window.workspace.session, threading.Event(), threading.Event(), TileRenderer.tile

    def held(scene, *arguments):
        started.set()
        released.wait(20)
        return tile(scene, *arguments)

    monkeypatch.setattr(TileRenderer, "tile", held)
    window.workspace.viewport.change_view(0, {"window_length": 1024})
    qtbot.waitUntil(started.is_set)
    closed, pane = session.library, window.timeline.panes[0]
    drawn = pane.renderer.key
    window.workspace.documents.open([song])
    qtbot.waitUntil(lambda: session.library is not closed and not session.exports.busy)
    qtbot.waitUntil(lambda: pane.renderer is not None and pane.renderer.key == drawn)
    qtbot.wait(300)  # For the requests that follow the new waveform.
    released.set()
    qtbot.waitUntil(lambda: window.timeline.complete, timeout=20_000)
