"""Opening songs, stems and recipes."""

import av
import numpy as np
import pytest

from tests.app.harness import gain_in, write_noise
from tests.support import RATE, noise
from workbench.project.recipes import find_recipe


def opened_files(app):
    return [source.path for source in app.session.project.sources]


@pytest.fixture
def recipe_file():
    return find_recipe("drums-bass-rest").path


def test_a_file_that_cannot_be_opened_leaves_the_open_song_alone(app, tmp_path):
    (tmp_path / "letter.wav").write_text("Dear all")
    app.open(tmp_path / "letter.wav")
    assert "letter.wav" in app.told
    assert app.session.rendition.mixture.length == RATE // 2


def test_an_edit_made_while_a_file_opens_stays_with_its_recovery_file(app, new_app, song, tmp_path):
    app.documents.open([write_noise(tmp_path / "next.wav")])
    app.set_gain(-3)
    app.settle()
    assert (opened_files(app), gain_in(app.session.project)) == ([song], -3)

    app.documents.keep_for_recovery({})
    app.settle()
    app.die()
    later = new_app()
    later.restore_abandoned()
    assert gain_in(later.session.project) == -3


def test_the_file_that_an_edit_held_up_opens_once_the_edit_is_saved(app, tmp_path):
    project_file, next_song = tmp_path / "work.stemproject", write_noise(tmp_path / "next.wav")
    app.documents.ask_to_save.connect(lambda proceed: app.documents.save(project_file, {}, proceed))
    app.documents.open([next_song])
    app.set_gain(-3)
    app.settle()
    app.choose("Open it now…")
    assert (opened_files(app), gain_in(project_file)) == ([next_song], -3)


def test_unsaved_work_is_asked_about_only_when_something_would_replace_it(app, song, recipe_file, tmp_path):
    asked = []
    app.documents.ask_to_save.connect(asked.append)
    app.set_gain(-3)
    for path in (tmp_path / "missing.wav", recipe_file):
        app.documents.open([path], ask=True)
        app.settle()
    assert not asked
    app.documents.open([write_noise(tmp_path / "next.wav")], ask=True)
    app.settle()
    assert (len(asked), opened_files(app)) == (1, [song])


def test_a_recipe_file_is_offered_for_the_open_song(app, song, recipe_file):
    offered = []
    app.documents.recipe_opened.connect(offered.append)
    app.open(recipe_file)
    assert (offered, opened_files(app), app.told) == ([find_recipe("drums-bass-rest")], [song], "")


def test_a_recipe_opened_before_any_song_waits_for_one(new_app, song, recipe_file):
    app, offered = new_app(), []
    app.documents.recipe_opened.connect(offered.append)
    app.open(recipe_file)
    assert "is a recipe" in app.told
    assert not offered
    app.open(song)
    app.choose("Use the recipe")
    assert [recipe.path for recipe in offered] == [recipe_file]


def test_a_recipe_that_comes_along_with_a_song_is_not_dropped(new_app, song, recipe_file):
    app, offered = new_app(), []
    app.documents.recipe_opened.connect(offered.append)
    app.open(song, recipe_file)
    assert [source.role for source in app.session.project.sources] == ["mixture"]
    app.choose("Open it")
    assert [recipe.path for recipe in offered] == [recipe_file]


@pytest.mark.parametrize("as_folder", [False, True])
def test_different_songs_are_summed_only_if_the_user_says_that_they_are_stems(app, song, tmp_path, as_folder):
    titles = ("Dawn", "Dusk", "Noon")
    songs = [write_noise(tmp_path / "album" / f"{title}.wav", seed) for seed, title in enumerate(titles)]
    app.open(*([tmp_path / "album"] if as_folder else songs))
    assert "stems of one song, or separate songs" in app.questions[-1].question
    assert opened_files(app) == [song]
    app.answer("Dusk")
    assert opened_files(app) == [songs[1]]
    app.answer("stems of one song")
    assert opened_files(app) == songs


def test_files_that_are_plainly_stems_open_without_a_question(app, tmp_path):
    stems = [write_noise(tmp_path / f"{name}.wav") for name in ("bass", "drums")]
    app.open(*stems)
    assert (opened_files(app), app.questions) == (stems, [])


@pytest.mark.parametrize("chosen", [".", "*"])
def test_of_several_folders_of_stems_one_is_opened_whole(app, tmp_path, chosen):
    data = tmp_path / "data"
    files = [write_noise(data / title / f"{name}.wav") for title in ("Dawn", "Dusk") for name in ("mixture", "bass")]
    app.open(*([data] if chosen == "." else sorted(data.glob(chosen))))
    assert len(app.questions[-1].options) == 3  # The queue, and each song.
    app.answer("Dusk")
    assert opened_files(app) == files[2:]


def test_another_audio_track_can_be_chosen_and_is_saved(app, new_app, tmp_path):
    tracks = [noise(1, RATE // 2, seed) for seed in (1, 2)]
    with av.open(tmp_path / "film.mkv", "w") as container:
        streams = [container.add_stream("pcm_f32le", RATE, layout="mono") for _ in tracks]
        for stream, audio in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(audio, "flt", "mono")
            frame.rate, frame.pts = RATE, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])

    def heard(harness):
        return harness.session.rendition.mixture.read(0, RATE // 2)

    app.open(tmp_path / "film.mkv")
    assert app.told.count("2 audio tracks") == 1
    np.testing.assert_array_equal(heard(app), tracks[0])
    app.choose("Choose a track…")
    app.answer("rack 2")
    np.testing.assert_array_equal(heard(app), tracks[1])

    app.save(tmp_path / "work.stemproject")
    again = new_app()
    again.open(tmp_path / "work.stemproject")
    np.testing.assert_array_equal(heard(again), tracks[1])
    assert again.told == ""
    app.session.undo()
    app.settle()
    np.testing.assert_array_equal(heard(app), tracks[0])
