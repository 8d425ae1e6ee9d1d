"""Python's `stft`, `istft`, `save`, `picture` and `show`."""

import os
import subprocess
from contextlib import closing

import librosa
import numpy as np
import pytest
import soundfile

import workbench
from tests.app.harness import Harness
from tests.support import RATE, noise
from workbench import WorkbenchError
from workbench.project.storage import load_project


@pytest.mark.parametrize(("length", "window_length", "hop"), [(9000, 2048, 512), (4096, 512, 256), (5001, 301, 77)])
def test_the_transform_and_its_inverse_are_librosas(length, window_length, hop):
    audio, settings = noise(2, length), {"window_length": window_length, "hop": hop}
    spectrum = workbench.stft(audio, **settings)
    np.testing.assert_allclose(spectrum, librosa.stft(audio, n_fft=window_length, hop_length=hop), atol=1e-4)
    np.testing.assert_allclose(workbench.istft(spectrum, length, **settings), audio, atol=1e-5)
    masked = spectrum * (np.random.default_rng(0).random(spectrum.shape) > 0.5)
    expected = librosa.istft(masked, n_fft=window_length, hop_length=hop, length=length)
    np.testing.assert_allclose(workbench.istft(masked, length, **settings), expected, atol=1e-5)


@pytest.mark.parametrize("length", [1, 100])
def test_flat_and_short_audio_comes_back(length):
    audio = noise(1, length)[0]
    np.testing.assert_allclose(workbench.istft(workbench.stft(audio, padding=2), length, padding=2), audio, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"window_length": 1024}, "bins and frames"), ({"hop": 2048}, "overlaps too little"), ({"n_fft": 1}, "window_l")],
)
def test_an_inverse_with_unfit_settings_is_refused(settings, message):
    with pytest.raises(WorkbenchError, match=message):
        workbench.istft(workbench.stft(noise()), RATE, **settings)


def test_saving_keeps_floats_and_never_clips(tmp_path):
    loud = noise(2, 5000, level=1.0)
    workbench.save(tmp_path / "a.wav", loud, RATE)
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav", dtype="float32")[0].T, loud)
    with pytest.warns(UserWarning, match="turned down"):
        workbench.save(tmp_path / "a.flac", loud, RATE)
    stored = soundfile.read(tmp_path / "a.flac")[0].T
    np.testing.assert_allclose(stored / np.abs(stored).max(), loud / np.abs(loud).max(), atol=1e-4)
    with pytest.raises(WorkbenchError, match="NaN"):
        workbench.save(tmp_path / "a.wav", loud * np.nan, RATE)
    np.testing.assert_array_equal(workbench.load(tmp_path / "a.wav")[0], loud)


def test_a_picture_has_its_title(tmp_path):
    workbench.picture(tmp_path / "a.svg", noise(1, 5000), RATE, "Hiss", scale="mel")
    assert "Hiss" in (tmp_path / "a.svg").read_text("utf-8")


@pytest.fixture
def started(monkeypatch, tmp_path):
    """The commands that `show` starts. A process that does nothing takes the window's place."""
    commands, start = [], subprocess.Popen

    def stand_in(command, **options):
        commands.append(command)
        return start([command[0], "-S", "-c", ""], **options)

    monkeypatch.setenv("STEM_WORKBENCH_CACHE", str(tmp_path))
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr(subprocess, "Popen", stand_in)
    return commands


def test_show_opens_a_project_whose_lanes_are_the_stems(started):
    stems = {"a/b": noise(2, 500, 1), "mixture?": noise(2, 500, 2)}
    path = workbench.show(sum(stems.values()), RATE, stems=stems, references={"a/b": noise(2, 500, 3)})
    assert [command[-3:] for command in started] == [["-m", "workbench", path]]
    assert [source.role for source in load_project(path)[0].sources] == ["mixture", "reference", "imported", "imported"]
    lanes, _ = workbench.render(path)
    assert list(lanes) == list(stems)
    np.testing.assert_array_equal(list(lanes.values()), list(stems.values()))


def test_show_clears_away_old_arrays_but_none_that_a_saved_project_uses(started, tmp_path):
    old, worked_on, recent = (workbench.show(noise(1, 10), RATE) for _ in range(3))
    with closing(Harness()) as app:
        app.open(worked_on)
        app.save(tmp_path / "elsewhere.stemproject")
    for path in (old, worked_on):
        os.utime(path.parent, (0, 0))
    workbench.show(noise(1, 10), RATE)
    assert [path.parent.exists() for path in (old, worked_on, recent)] == [False, True, True]
