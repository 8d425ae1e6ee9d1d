import math

import numpy as np
import pytest

import workbench
from tests.support import noise, stems_of
from workbench.core.arrays import no_progress
from workbench.core.errors import WorkbenchError
from workbench.dsp.filters import kaiser_lowpass
from workbench.engine.signals import ArraySignal
from workbench.evaluation.tuning.search import main_parameters, search
from workbench.evaluation.tuning.tuner import Tuner, TuningSong, excerpts
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.room.method import Room
from workbench.methods.tonal_transient.method import TonalTransient
from workbench.project.model import Project
from workbench.project.steps import Source

RATE = 8000


def bands(edge_hz):
    """Noises that share the 200 Hz around an edge."""
    lower, upper = (kaiser_lowpass(RATE, edge_hz + shift, 50, 60) for shift in (100, -100))
    first, second = (noise(1, RATE + 2 * lower.context, seed) for seed in range(2))
    return {"low": lower.apply(first), "high": second[:, lower.context : -lower.context] - upper.apply(second)}


def song(stems, span=None):
    sources = tuple(Source(name, "reference", name, None) for name in stems)
    signals = {name: ArraySignal(audio, RATE) for name, audio in stems.items()}
    return TuningSong(Project(sources).with_recipe(Project.of(FilterSplit())), signals, span)


def mean_score(stems, separator):
    scores = workbench.score(stems, stems_of(separator, sum(stems.values()), RATE), RATE, ["si_sdr"])
    return np.mean([stem["si_sdr"] for stem in scores.values()])


def test_tuning_does_as_well_as_a_grid_and_reports_the_true_score():
    stems = bands(1300)
    best = Tuner([song(stems)], "step-1", no_progress).tune()
    assert best.score_db == pytest.approx(mean_score(stems, best.separator))
    grid = [FilterSplit(cutoff, width) for cutoff in range(1200, 1401, 25) for width in (20, 200, 400, 600, 1000)]
    assert best.score_db > max(mean_score(stems, separator) for separator in grid) - 0.2


def test_what_states_the_task_is_not_tuned():
    assert main_parameters(Room()) == ["algorithm", "post_filter"]
    assert main_parameters(TonalTransient()) == ["algorithm", "tonal_threshold", "transient_threshold"]
    assert main_parameters(TonalTransient().changed({"kbps": 32})) == ["persistence_ms"]


def test_only_the_selection_counts():
    stems = {name: np.hstack([bands(400)[name], bands(2000)[name]]) for name in ("low", "high")}
    for span, edge_hz in (((0, RATE), 400), ((RATE, 2 * RATE), 2000)):
        found = Tuner([song(stems, span)], "step-1", no_progress).tune(["cutoff_hz"]).separator
        assert found == FilterSplit(cutoff_hz=found.cutoff_hz)
        assert found.cutoff_hz == pytest.approx(edge_hz, abs=100)


def test_a_sweep_over_songs_gives_their_mean():
    songs = [bands(500), bands(900)]
    values, scores = Tuner(list(map(song, songs)), "step-1", no_progress).sweep("cutoff_hz")
    assert (values[0], values[-1]) == (10, RATE / 2)
    assert scores[15] == pytest.approx(np.mean([mean_score(stems, FilterSplit(values[15])) for stems in songs]))
    assert scores[-1] == scores.min(), "a stem that falls silent must not escape its score"


def test_songs_are_tuned_for_one_pairing():
    usual = dict(zip(("bass", "vocals"), bands(900).values(), strict=True))
    upside_down = dict(zip(("vocals", "bass"), bands(900).values(), strict=True))
    tuner = Tuner([song(stems) for stems in (upside_down, usual, usual)], "step-1", no_progress)
    assert tuner.aims == ["low = bass, high = vocals"] * 3


def test_the_search_finds_a_far_peak_and_a_choice_past_settings_that_cannot_run():
    tried = {}

    def score(changes):
        values = Hpss().changed(changes)
        near, far = (math.log(values.harmonic_ms / peak_ms) ** 2 for peak_ms in (360, 31))
        tried[values] = math.nan if values.harmonic_ms > 1000 else max(-near, 2 - 4 * far) + (values.mask == "hard")
        return tried[values]

    search(Hpss(), ["harmonic_ms", "mask"], score, 4000, no_progress)
    best = max(tried, key=lambda values: np.nan_to_num(tried[values], nan=-99))
    assert (best.harmonic_ms, best.mask) == (pytest.approx(31, rel=0.05), "hard")


def test_long_spans_are_judged_by_spread_excerpts():
    assert excerpts(5, 240, 10, 24) == ((5, 240),)
    assert excerpts(1000, 5000, 10, 24) == ((1470, 1530), (2470, 2530), (3470, 3530), (4470, 4530))


def test_silence_cannot_be_tuned_for():
    with pytest.raises(WorkbenchError, match="nothing to tune for"):
        Tuner([song({name: 0 * audio for name, audio in bands(500).items()})], "step-1", no_progress)
