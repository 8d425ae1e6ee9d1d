"""The separators' awkward audio through views, scores and the stage."""

import numpy as np
import pytest

import workbench
from tests.methods.test_awkward_audio import CASES
from workbench.core.arrays import no_progress
from workbench.dsp.downmix import to_stereo
from workbench.dsp.stft import Stft
from workbench.engine.cache import Cache
from workbench.engine.signals import ArraySignal
from workbench.evaluation.loudness import matching_gains, measure
from workbench.spectrograms.axes import FrequencyAxis
from workbench.spectrograms.colours import colour_range
from workbench.spectrograms.inspector import INSPECTIONS, SelectedAudio
from workbench.spectrograms.settings import DEFAULT_VIEW
from workbench.spectrograms.tiles import Lane, TileGrid, TileRenderer

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning"),
    pytest.mark.parametrize(("audio", "rate"), CASES.values(), ids=CASES),
]

VIEWS = [
    {"scale": "log", "quantity": "log-power", "channel": "each"},
    {"scale": "linear", "quantity": "phase", "channel": "side"},
    {"scale": "mel", "quantity": "log", "channel": "mid"},
    {"low_hz": 500, "scale": "constant-q", "quantity": "pcen", "channel": "sum"},
]


def test_every_scale_draws_finite_values(audio, rate):
    signal = ArraySignal(audio, rate)
    for view in map(DEFAULT_VIEW.changed, VIEWS):
        levels, grid = colour_range(view, float(np.abs(audio).max())), TileGrid.fitting(view, signal.length / 100)
        scene = TileRenderer([Lane("a", signal, 16, "gray")], view, FrequencyAxis.of(view, rate), grid, levels, False)
        assert np.isfinite(scene.tile(0, Cache(0), no_progress).pictures["a"].values).all()


def test_inspections_are_finite_or_ask_for_a_longer_selection(audio, rate):
    length = rate // 2 if audio.shape[1] > 100 else audio.shape[1]
    excerpt = SelectedAudio(ArraySignal(audio, rate), 0, length, 500, 2000, Stft("hann", 512, 256))
    for inspection in INSPECTIONS:
        if length < 100:
            with pytest.raises(workbench.WorkbenchError, match="must be at least"):
                inspection().show(excerpt, no_progress)
            continue
        for plot in inspection().show(excerpt, no_progress).plots:
            assert all(np.isfinite(values).all() for values in ([plot.image.values] if plot.image else []))
            assert all(np.isfinite(curve.y).all() for curve in plot.curves)


def test_half_the_level_scores_as_such_and_silence_is_undefined(audio, rate):
    # BSS Eval v4 fits a filter for each channel, which takes seconds for eight that are too short to tell apart.
    metrics = ["snr", "si_sdr", "sdr", "cepstrum_distance", *["v4_sdr"] * (len(audio) <= 2)]
    scores = workbench.score({"a": audio}, {"a": audio / 2}, rate, metrics)["a"]
    if not audio.any():
        assert np.isnan(list(scores.values())).all()
        return
    assert min(scores.pop("si_sdr"), scores.pop("sdr")) > 100
    assert scores.pop("cepstrum_distance") < 1e-5
    assert scores == pytest.approx(dict.fromkeys(scores, 6.02), abs=0.01)


def test_loudness_matching_undoes_a_gain_unless_the_sound_is_silent(audio, rate):
    quiet, loud = (measure(to_stereo(gain * audio, ()), rate) for gain in (1, 2))
    gains = matching_gains({"quiet": quiet, "loud": loud})
    assert gains["quiet"] / gains["loud"] == pytest.approx(2 if np.abs(audio).max() > 1e-6 else 1)


def test_a_sound_on_the_left_is_no_quieter_there(audio, rate):
    left, right = np.square(workbench.spatialize([(audio, 90)], rate, equalise=False, room=0), dtype=float).sum(axis=1)
    assert 0 < right < left < np.inf if audio.any() else left == right == 0
