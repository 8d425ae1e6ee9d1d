"""The audio files of an open project, as they are added and as they change on disk."""

import os

import mutagen.flac
import numpy as np
import pytest
import soundfile

from tests.app.harness import gain_in, write_noise
from workbench.project.steps import MIXTURE
from workbench.project.storage import load_project


def assert_sounds_like(app, address, path):
    signal = app.session.rendition.signals[address]
    np.testing.assert_array_equal(signal.read(0, signal.length), soundfile.read(path, dtype="float32")[0].T)


def add_reference(app, path):
    app.documents.add_stems([path], "reference")
    app.settle()
    return app.session.project.sources[-1].id


def tag(path):
    tags = mutagen.flac.FLAC(path)
    tags["title"] = "A new title"
    tags.save()


def test_stems_that_are_added_in_quick_succession_all_arrive_once(app, tmp_path):
    bass, drums = (write_noise(tmp_path / f"{name}.wav") for name in ("bass", "drums"))
    for stem in (bass, drums, bass):
        app.documents.add_stems([stem], "reference")
    app.settle()
    app.save(tmp_path / "work.stemproject")
    stems = load_project(tmp_path / "work.stemproject")[0].sources[1:]
    assert [(stem.id, stem.path) for stem in stems] == [("reference-1", bass), ("reference-2", drums)]


def test_a_stem_that_was_changed_removed_and_added_again_is_the_new_audio(app, tmp_path):
    stem = write_noise(tmp_path / "bass.wav", seed=1)
    address = add_reference(app, stem)
    write_noise(stem, seed=2)
    app.session.edit(app.session.project.without(address))
    assert_sounds_like(app, add_reference(app, stem), stem)


def test_reloading_keeps_the_edits_and_their_undo_history(app, song):
    for gain_db in (-1, -2, -3):
        app.set_gain(gain_db)
    app.session.undo()
    write_noise(song, seed=1, samples=30_000)
    app.watch_files()
    app.choose("Reload")
    assert_sounds_like(app, MIXTURE, song)

    gains = []
    for travel in (app.session.redo, app.session.undo, app.session.undo):
        travel()
        app.settle()
        gains.append(gain_in(app.session.project))
    assert gains == [-3, -2, -1]
    assert_sounds_like(app, MIXTURE, song)


def test_each_change_of_a_file_is_told_once(app, song):
    for seed in (1, 2):
        write_noise(song, seed)
        app.watch_files()
        app.watch_files()
        assert app.told.count("has changed") == seed
        app.choose("Reload")


def test_the_notice_about_a_file_goes_when_the_file_is_back(app, song):
    withdrawn = []
    app.session.withdrawn.connect(withdrawn.append)
    elsewhere = song.rename(song.with_stem("elsewhere"))
    app.watch_files()
    elsewhere.rename(song)
    app.watch_files()
    assert "moved or deleted" in app.told
    assert withdrawn == [app.told]


def test_a_reload_that_fails_leaves_the_old_audio_playing(app, song, tmp_path):
    song.write_text("no longer audio")
    app.watch_files()
    app.choose("Reload")
    assert app.notices[-1].is_problem
    app.set_gain(-3)
    app.settle()
    assert_sounds_like(app, MIXTURE, write_noise(tmp_path / "as it was.wav"))


@pytest.mark.parametrize("touch", [lambda path: path.chmod(0o600), lambda path: os.utime(path, (1, 1)), tag])
def test_permissions_dates_and_tags_are_no_change(app, new_app, tmp_path, touch):
    song = write_noise(tmp_path / "song.flac")
    app.open(song)
    app.save(tmp_path / "before.stemproject")
    touch(song)
    app.watch_files()
    app.save(tmp_path / "after.stemproject")
    again = new_app()
    for name in ("before", "after"):
        again.open(tmp_path / f"{name}.stemproject")
    assert (app.told, again.told, again.session.name) == ("", "", "after")


@pytest.mark.parametrize("reloaded", [False, True])
def test_a_project_is_saved_with_the_audio_that_was_heard(app, new_app, song, tmp_path, reloaded):
    write_noise(song, seed=1)
    app.watch_files()
    if reloaded:
        app.choose("Reload")
    app.save(tmp_path / "work.stemproject")
    again = new_app()
    again.open(tmp_path / "work.stemproject")
    assert ("has changed" in again.told) != reloaded
