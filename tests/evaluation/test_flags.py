"""What a score says about itself: undefined, clamped, or not to be trusted."""

import math
from dataclasses import replace

import numpy as np
import pytest

import workbench
from tests.support import noise
from workbench.core.arrays import no_progress
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal
from workbench.evaluation.flags import flags_of
from workbench.evaluation.measures import VARIANTS
from workbench.evaluation.renditions import against_references
from workbench.evaluation.score_text import decimals_to_tell_apart, score_text
from workbench.methods.filter_split import FilterSplit
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input, Source
from workbench.tasks.score import compare_named

RATE = 4000
TRUE = {name: noise(1, 2 * RATE, seed) for seed, name in enumerate(("bass", "drums", "vocals"))}
BASS, DRUMS, VOCALS = TRUE.values()
HISS = 0.1 * noise(1, 2 * RATE, 9)


def signals(arrays):
    return {name: ArraySignal(audio, RATE) for name, audio in arrays.items()}


def compared(estimates, references=TRUE):
    return compare_named(signals(references), signals(estimates), {}).paired(no_progress)


def kinds(comparison):
    return {stem: [flag.kind for flag in flags] for stem, flags in flags_of(comparison, no_progress).items()}


def test_swapped_stems_are_flagged_and_sound_ones_are_not():
    estimates = {"bass": VOCALS + 0.3 * BASS, "drums": DRUMS + 0.8 * BASS, "vocals": BASS + HISS}
    assert kinds(compared(estimates)) == {"bass": ["swapped"], "drums": [], "vocals": ["swapped"]}
    assert "against vocals" in flags_of(compared(estimates), no_progress)["bass"][0].text


def test_a_stem_can_be_swapped_with_a_sum():
    estimates = {"vocals": BASS + DRUMS + HISS, "accompaniment": VOCALS + HISS}
    flags = flags_of(compared(estimates), no_progress)
    assert [flag.kind for stem in estimates for flag in flags[stem]] == ["swapped", "swapped"]
    assert "against bass + drums" in flags["vocals"][0].text


def test_a_weak_estimate_of_a_quiet_source_is_not_called_swapped():
    references = {"bass": BASS, "vocals": 0.1 * VOCALS}
    assert kinds(compared({"vocals": 0.1 * VOCALS + 0.5 * BASS}, references)) == {"vocals": []}


def test_python_results_carry_their_flags_and_warn_of_a_swap():
    with pytest.warns(UserWarning, match="'bass': It looks swapped") as caught:
        scores = workbench.score(TRUE, {"bass": VOCALS + HISS, "drums": DRUMS + HISS}, RATE, ["snr"])
    assert [[flag.kind for flag in stem.flags] for stem in scores.values()] == [["swapped"], []]
    assert caught[0].filename == __file__


def test_plain_lists_in_the_wrong_order_give_a_warning():
    with pytest.warns(UserWarning, match="looks swapped"):
        scores = workbench.score([BASS, VOCALS], [VOCALS + HISS, BASS + HISS], RATE, ["si_sdr"])
    assert [[flag.kind for flag in stem.flags] for stem in scores.values()] == [["swapped"], ["swapped"]]
    scores = workbench.score([BASS, VOCALS], [VOCALS + HISS, BASS + HISS], RATE, ["si_sdr"], match="si_sdr")
    assert [stem.flags for stem in scores.values()] == [(), ()]


def test_a_copy_a_silent_stem_and_a_target_that_needs_no_separating():
    assert kinds(compared({"bass": 0.5 * BASS, "drums": 0 * DRUMS})) == {"bass": ["copy"], "drums": ["silent"]}
    instrumental = TRUE | {"vocals": 0 * VOCALS}
    assert kinds(compared({"backing": BASS + DRUMS + HISS}, instrumental)) == {"backing": ["whole-mixture"]}


@pytest.mark.parametrize(("start", "flagged"), [(MIXTURE, False), ("bass", True)])
def test_a_stem_that_descends_from_a_reference_is_flagged_through_later_steps(start, flagged):
    project = Project(tuple(Source(name, "reference", name, None) for name in TRUE))
    project = project.with_step(FilterSplit(), (Input(start),)).with_step(FilterSplit(), (Input("step-1/high"),))
    comparison = against_references(Engine().render(project, signals(TRUE))).paired(no_progress)
    assert "step-2/high" in comparison.scored
    for stem in comparison.scored:
        assert ("from-reference" in kinds(comparison)[stem]) == flagged


@pytest.mark.parametrize("silent", [{}, {"drums": 0 * DRUMS}])
def test_with_one_reference_nothing_can_interfere(silent):
    scores = workbench.score({"bass": BASS} | silent, {"bass": BASS + HISS}, RATE)["bass"]
    assert {key for key, value in scores.items() if math.isnan(value)} == {"si_sir", "sir", "v4_sir"}


@pytest.mark.parametrize("key", ["si", "v3", "v4", "snr"])
def test_a_frame_scores_as_that_second_alone_does_in_the_same_variant(key):
    variant = VARIANTS[key]
    # A filter, which the variants weigh differently, and noise that differs between the two seconds.
    estimate = BASS + 0.5 * np.roll(BASS, 1) + HISS * np.repeat(np.float32([1, 6]), RATE)
    comparison = compared({"bass": estimate})
    seconds = [replace(comparison, spans=((start, start + RATE),)) for start in (0, RATE)]
    alone = [variant.table(second, no_progress)["bass"][variant.lead] for second in seconds]
    assert variant.over_time(comparison, no_progress)["bass"].tolist() == pytest.approx(alone, abs=0.01)


def test_the_cepstrum_distance_over_time_finds_the_spoiled_part():
    true = noise(1, 6 * RATE)
    estimate = true + 0.9 * np.roll(true, 1) * (np.arange(6 * RATE) >= 3 * RATE)
    frames = VARIANTS["cepstrum"].over_time(compared({"a": estimate}, {"a": true}), no_progress)["a"]
    assert frames[:2].max() < 0.01 * frames[4:].min()


def test_figures_mark_what_is_clamped_and_show_what_differs():
    assert [score_text(value) for value in (140, -140, math.nan, -0.001)] == [">140", "<-140", "undefined", "0.00"]
    assert [decimals_to_tell_apart(3.14, other) for other in (3.2, 3.142, 3.14)] == [2, 3, 2]
