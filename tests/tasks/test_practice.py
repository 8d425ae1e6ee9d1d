"""Speed and pitch in what is exported."""

import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

import workbench
from tests.support import noise
from workbench.core.errors import WorkbenchError
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal
from workbench.project.practice import Practice
from workbench.tasks.mixes import practised

RATE = 44_100
CHORD_HZ = np.array([82.41, 261.63, 329.63, 392.0])


def test_the_neutral_setting_changes_no_sample():
    audio = noise(2, 5000)
    np.testing.assert_array_equal(workbench.stretch(audio, RATE), audio)


@pytest.mark.parametrize(("speed", "semitones"), [(0.5, 0), (1.5, 0), (1, 12), (1, -12), (0.75, -2.5)])
def test_a_chord_has_the_wanted_pitch_length_and_level(speed, semitones):
    chord = 0.1 * np.sin(2 * np.pi * CHORD_HZ[:, None] * np.arange(RATE) / RATE).sum(axis=0)
    result = workbench.stretch(chord, RATE, speed, semitones)
    assert result.shape == (round(RATE / speed),)
    assert 20 * np.log10(result.std() / chord.std()) == pytest.approx(0, abs=1)
    spectrum, hertz = np.abs(np.fft.rfft(result * np.hanning(len(result)), 2**20)), np.fft.rfftfreq(2**20, 1 / RATE)
    for wanted in CHORD_HZ * 2 ** (semitones / 12):
        near = np.abs(hertz / wanted - 1) < 0.06
        assert 1200 * np.log2(hertz[near][spectrum[near].argmax()] / wanted) == pytest.approx(0, abs=3)


@pytest.mark.parametrize("rate", [4_000, 48_000, 384_000])
def test_a_hit_in_a_span_keeps_its_time_and_its_side(rate):
    audio = np.zeros((2, 60_000), np.float32)
    audio[0, 30_000] = 1
    signals, span = practised({"mix": ArraySignal(audio, rate)}, Practice(0.8, 1), (10_000, 50_000))
    (result,) = read_whole([signals["mix"]])
    assert (span, result.shape) == (None, (2, 50_000))
    assert np.average(np.arange(50_000), weights=result[0] ** 2) == pytest.approx(25_000, abs=0.01 * max(rate, 8000))
    assert np.abs(result[1]).max() < 1e-6


def test_any_order_of_reads_gives_the_same_samples_even_on_a_full_disk():
    audio = noise(1, 150_000)
    signal = practised({"mix": ArraySignal(audio, RATE)}, Practice(0.75))[0]["mix"]
    with mock.patch("workbench.engine.spool.MAX_BYTES", 0), mock.patch("workbench.engine.stretched._RECENT_CHUNKS", 1):
        late, early = signal.read(140_000, 200_000), signal.read(0, 140_000)
    np.testing.assert_array_equal(np.concatenate([early, late], axis=1), workbench.stretch(audio, RATE, 0.75))


@pytest.mark.parametrize("speed", [0.75, 75, "0.75", "75%", "75 %"])
def test_a_speed_is_a_factor_or_a_percentage(speed):
    assert Practice(semitones=2).overridden(speed) == Practice(0.75, 2)


@pytest.mark.parametrize("given", [{"speed": 2}, {"speed": "1%"}, {"speed": float("nan")}, {"semitones": 13}])
def test_a_value_out_of_range_is_refused_by_name(given):
    with pytest.raises(WorkbenchError, match=f"{next(iter(given))} must be"):
        Practice().overridden(**given)


def test_the_library_prints_nothing_at_exit_although_the_app_freezes_its_objects():
    program = "import gc, workbench.dsp.stretch; gc.freeze()"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr == ""
