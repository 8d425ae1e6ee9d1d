"""`separate` on folders of songs, and on files of several tracks."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import workbench
from tests.cli.support import write
from tests.io.media import SAMPLES

SPLIT = ("--method", "hpss", "-o", "out")


def noise(seed, samples=4000):
    return np.random.default_rng(seed).normal(0, 0.1, (1, samples)).astype(np.float32)


def written():
    return sorted(folder.name for folder in Path("out").iterdir())


def sum_of_stems(song):
    return sum(workbench.load(path)[0] for path in Path("out", song).iterdir())


@pytest.mark.parametrize("inputs", [["set"], ["set/One/mixture.wav", "set/Takk.../mixture.wav"]])
def test_a_set_of_songs_gives_folders_that_score_accepts(command, inputs):
    for seed, song in enumerate(["One", "Takk..."]):
        write(f"set/{song}/harmonic.wav", noise(seed))
        write(f"set/{song}/percussive.wav", noise(seed + 10))
        write(f"set/{song}/mixture.wav", noise(seed) + noise(seed + 10))
    assert command("separate", *inputs, *SPLIT)[0] == 0
    assert written() == ["One", "Takk"]
    assert_allclose(sum_of_stems("Takk"), noise(1) + noise(11), atol=1e-5)
    code, output, errors = command("score", "--references", "set", "--estimates", "out", "--metrics=si_sdr", "--json")
    assert (code, errors) == (0, []) and "Takk" in json.dumps(json.loads(output))


def test_a_folder_is_searched_whole_and_a_second_run_does_not_take_the_stems_for_songs(command):
    for seed, name in enumerate(["first.wav", "song .wav", "album/third.wav", ".hidden/no.wav"]):
        write(name, noise(seed))
    Path("notes.txt").write_text("no audio")
    for _ in range(2):
        assert command("separate", ".", *SPLIT, "--overwrite")[0] == 0
        assert written() == ["first", "song", "third"]
    assert_allclose(sum_of_stems("third"), noise(2), atol=1e-5)


def test_stems_without_a_mixture_are_one_song(command):
    write("song/bass.wav", noise(0))
    write("song/drums.wav", noise(1))
    code, _, errors = command("separate", "song", *SPLIT)
    assert code == 0 and "their sum" in errors[0] and written() == ["song"]
    assert_allclose(sum_of_stems("song"), noise(0) + noise(1), atol=1e-5)


def test_a_bad_song_or_an_empty_folder_does_not_stop_the_others(command):
    write("songs/good.wav", noise(0))
    Path("songs/bad.stem.mp4").write_text("no audio")
    Path("empty").mkdir()
    code, _, errors = command("separate", "empty", "songs", *SPLIT)
    assert code == 1 and written() == ["good"]
    assert "no audio files in empty" in errors[0] and "bad.stem.mp4" in errors[1]


def test_the_default_track_is_read_and_named_unless_another_is_chosen(command):
    film = shutil.copy(SAMPLES / "two-tracks.mkv", "film.mkv")
    commentary, main = (workbench.load(film, track)[0] for track in (1, 2))
    assert np.abs(main - commentary).max() > 0.01
    with pytest.warns(UserWarning, match=r"track 2 \(Main\) is read, and not track 1 \(Commentary\)"):
        assert_allclose(workbench.load(film)[0], main)

    assert "track 2 (Main) is read" in command("separate", film, *SPLIT)[2][0]
    assert_allclose(sum_of_stems("film"), main, atol=1e-5)
    assert command("separate", film, *SPLIT, "--track", 1, "--overwrite")[::2] == (0, [])
    assert_allclose(sum_of_stems("film"), commentary, atol=1e-5)
    code, _, errors = command("separate", film, *SPLIT, "--track", 3)
    assert code == 1 and "no audio track 3, only track 1 (Commentary), track 2 (Main)" in errors[0]


def test_an_output_that_is_switched_on_is_written(command):
    write("song.wav", noise(0))
    assert command("separate", "song.wav", "--method", "tonal-transient", "--set", "noise=true", "-o", "out")[0] == 0
    assert {path.stem for path in Path("out/song").iterdir()} == {"tonal", "transient", "residual", "noise"}
