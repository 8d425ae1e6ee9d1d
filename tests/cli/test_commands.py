import os
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

import workbench
from tests.cli.support import write
from tests.support import RATE, demo, noise, stems_of, tone
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.registry import METHODS
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input, Source
from workbench.project.storage import save_project
from workbench.spectrograms.settings import DEFAULT_VIEW


def test_separate_writes_what_python_returns(command, tmp_path):
    audio = demo(seconds=1)
    song = write(tmp_path / "a: wér.k.wav", audio)
    assert command("separate", song, "--method", "hpss", "--set", "margin=2", "-o", tmp_path)[0] == 0
    for name, stem in workbench.separate(audio, RATE, "hpss", margin=2.0).items():
        np.testing.assert_array_equal(workbench.load(tmp_path / "a_ wér.k" / f"{name}.wav")[0], stem)


def test_it_needs_no_display_qt_or_sound_library(tmp_path):
    script = (
        "import sys; sys.modules.update(PySide6=None, sounddevice=None); from workbench.__main__ import main; main()"
    )
    words = ["separate", write(tmp_path / "song.wav", noise()), "--method", "filter-split", "-o", tmp_path]
    environment = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "QT_QPA_PLATFORM")}
    subprocess.run([sys.executable, "-c", script, *words], check=True, env=environment)
    assert sorted(path.name for path in (tmp_path / "song").iterdir()) == ["high.wav", "low.wav"]


def test_a_job_imports_no_method_or_feature_that_it_does_not_use():
    script = (
        "import sys, numpy, workbench.cli.separate;"
        "workbench.separate(numpy.zeros(100), 8000, 'filter-split'); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "workbench.methods.filter_split" in loaded
    unused = ("methods.hpss", "methods.ica", "methods.room", "evaluation", "spatial", "spectrograms")
    assert not loaded & {f"workbench.{name}" for name in unused}


def test_a_batch_goes_on_past_bad_files_and_equal_names_do_not_collide(command, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.mp3").write_text("not audio")
    songs = [
        write(tmp_path / name, noise(seed=seed)) for seed, name in enumerate(("x/song.wav", "y/Song.wav", "song-2.wav"))
    ]
    inputs = [tmp_path / "empty.wav", songs[0], tmp_path / "notes.mp3", *songs[1:]]
    code, _, errors = command("separate", *inputs, "--method", "filter-split", "-o", tmp_path / "out")
    assert code == 1
    assert [("empty.wav" in errors[0]), ("notes.mp3" in errors[1]), len(errors)] == [True, True, 2]
    for seed, folder in enumerate(("song", "Song-3", "song-2")):
        total = sum(workbench.load(path)[0] for path in (tmp_path / "out" / folder).iterdir())
        np.testing.assert_allclose(total, noise(seed=seed), atol=1e-6)


def test_microphone_files_make_one_recording_in_the_order_of_their_numbers(command):
    audio = noise(3, 2000)
    files = [write(f"mic{number}.wav", channel[None]) for number, channel in zip((1, 2, 10), audio, strict=True)]
    code, output, _ = command("separate", "--microphones", *sorted(files), "--method", "filter-split", "-o", "out")
    assert (code, len(output.splitlines())) == (0, 2)
    expected = workbench.separate(audio, RATE, "filter-split")["low"]
    np.testing.assert_array_equal(workbench.load("out/mic1/low.wav")[0], expected)


def test_nothing_is_replaced_unless_asked_and_inputs_never(command, tmp_path):
    song, low = write(tmp_path / "song.wav", noise()), write(tmp_path / "song" / "low.wav", tone(100))
    words = ("separate", song, "--method", "filter-split", "-o", tmp_path)
    for extra, cause in (((), "--overwrite"), ((low, "--overwrite"), "is an input")):
        code, _, errors = command(*words, *extra)
        assert (code, cause in errors[0]) == (1, True)
        np.testing.assert_array_equal(workbench.load(low)[0], tone(100))
    assert command(*words, "--overwrite")[0] == 0
    assert workbench.load(low)[0].shape == noise().shape


def test_a_truncated_file_is_separated_with_a_notice(command, tmp_path):
    song = write(tmp_path / "song.wav", noise())
    song.write_bytes(song.read_bytes()[:100_000])
    code, _, errors = command("separate", song, "--method", "filter-split", "-o", tmp_path)
    assert (code, len(errors), "song.wav" in errors[0]) == (0, 1, True)
    with pytest.warns(UserWarning, match="song.wav"):
        assert workbench.load(song)[0].shape == workbench.load(tmp_path / "song" / "low.wav")[0].shape


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--method", "magic"), "no method 'magic'"),
        (("--method", "hpss", "--set", "margin=nan"), "margin must be a number from 1 to 10"),
        (("--method", "hpss", "--set", "hop=2.5"), "whole number"),
        (("--method", "hpss", "--set", "colour=red"), "no parameter 'colour'"),
        (("--method", "hpss", "--set", "hop=2048"), "song.wav: hpss: a Hann window"),
        (("--recipe", "soup"), "no recipe 'soup'"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(command, tmp_path, words, cause):
    code, _, errors = command("separate", write(tmp_path / "song.wav", noise()), *words, "-o", tmp_path / "out")
    assert (code, len(errors)) == (1, 1)
    assert cause in errors[0]
    assert not (tmp_path / "out").exists()


def test_a_project_is_replayed_on_another_song(command, tmp_path):
    chain = (
        Project.of(Hpss())
        .with_step(FilterSplit(cutoff_hz=333), (Input("step-1/harmonic"),))
        .renaming("step-2/low", "bass")
    )
    project = Project((Source(MIXTURE, "mixture", "gone.wav", tmp_path / "gone.wav"),)).with_recipe(chain)
    save_project(tmp_path / "work.stemproject", project, {})
    audio = demo(seconds=1)
    command("separate", write(tmp_path / "new.wav", audio), "--recipe", tmp_path / "work.stemproject", "-o", tmp_path)
    np.testing.assert_array_equal(workbench.load(tmp_path / "new" / "bass.wav")[0], stems_of(chain, audio)["bass"])


def test_methods_lists_every_parameter_and_the_recipes(command):
    listing = command("methods")[1]
    assert all(f"\n{name}: " in listing for name in (*METHODS, "drums-bass-rest"))
    assert all(f"  {field}=" in listing for method in METHODS.values() for field in method.declared())


def test_a_picture_shows_a_tone_where_it_is(command, tmp_path):
    audio = np.concatenate([np.zeros((1, RATE), np.float32), tone(RATE / 8)], axis=1)
    settings = ("--set", "scale=linear", "--set", "colour_map=viridis")
    assert command("picture", write(tmp_path / "$x^.wav", audio), *settings, "-o", tmp_path / "p.png")[0] == 0
    pixels = imread(tmp_path / "p.png")[:, :1700, :3]
    background, yellow = (
        np.argwhere(np.abs(pixels - rgb).max(axis=2) < 0.02) for rgb in ((0.267, 0.005, 0.329), (0.993, 0.906, 0.144))
    )
    (top, left), (bottom, _) = background.min(axis=0), background.max(axis=0)
    assert (bottom - np.median(yellow[:, 0])) / (bottom - top) == pytest.approx(0.25, abs=0.01)
    assert (yellow[:, 1].min() - left) / 1620 == pytest.approx(0.5, abs=0.02)


def test_exported_numbers_are_pythons(command, tmp_path):
    audio = demo(seconds=1)
    command("picture", write(tmp_path / "song.wav", audio), "--set", "scale=mel", "-o", tmp_path / "p.npz")
    with np.load(tmp_path / "p.npz") as saved:
        expected = workbench.spectrogram(audio, RATE, **DEFAULT_VIEW.changed({"scale": "mel"}).measured.values())
        np.testing.assert_array_equal(saved["values"], expected)
        assert saved["values"].shape[1:] == (len(saved["frequencies_hz"]), len(saved["times_s"]))


def test_every_format_in_the_corpus_separates(command, corpus, tmp_path):
    songs = sorted((corpus / "formats").iterdir())
    status, _, messages = command("separate", *songs, "--method", "hpss", "-o", tmp_path)
    assert status == 0
    too_loud = []
    for song in songs:
        stems = [workbench.load(tmp_path / song.stem / f"{stem}.wav")[0] for stem in ("harmonic", "percussive")]
        np.testing.assert_allclose(sum(stems), workbench.load(song)[0], atol=1e-5)
        if np.abs(stems).max() > 1:
            too_loud.append(f"stem-workbench: {song}")
    assert [message.partition(": The peak is ")[0] for message in messages] == too_loud


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (np.zeros((5000, 2)), RATE, "shaped"),
        (np.zeros(100, np.int16), RATE, "floating point"),
        (np.array([0, np.nan, 0]), RATE, "NaN"),
        (np.zeros(100), 0, "rate"),
    ],
)
def test_python_names_what_is_wrong_with_its_arguments(audio, rate, cause):
    with pytest.raises(workbench.WorkbenchError, match=cause):
        workbench.separate(audio, rate, "hpss")
