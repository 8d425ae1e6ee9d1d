"""What must not change a split: the level, a DC offset, spare channels and the rate."""

from functools import cache

import numpy as np
import pytest
import soxr

from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, snr_db, stems_of
from workbench.methods.registry import make_separator

SLOW = 11_025
METHODS = ("hpss", "four-stems", "learned-hpss", "bass-split", "repet-sim", "2dft")
SPLITS = {name: make_separator(name, {}) for name in METHODS} | {
    name: make_separator("tonal-transient", {"algorithm": name}) for name in ("fuzzy", "markov", "threshold")
}
"""The methods that are neither linear nor about channels."""


def resampled(audio, rate, new_rate):
    return np.ascontiguousarray(soxr.resample(audio.T, rate, new_rate).T)


@cache
def music():
    """Mono, at a rate that is quick to split. Its ends are not silent."""
    return resampled(demo(seconds=2.5)[:1], RATE, SLOW)


def split(name, audio, rate=SLOW):
    return np.array(list(stems_of(SPLITS[name], audio, rate).values()))


@cache
def usual(name):
    return split(name, music())


def agreement_db(expected, stems):
    return min(map(snr_db, expected, stems))


@pytest.mark.parametrize("name", SPLITS)
def test_the_level_scales_the_stems(name):
    for gain in np.float32([1e-4, 100]):
        assert agreement_db(usual(name), split(name, gain * music()) / gain) > 40


@pytest.mark.parametrize("name", SPLITS)
def test_a_twin_gets_the_mono_result_and_a_dead_channel_stays_dead(name):
    stems = split(name, music() * np.float32([[1], [0], [1]]))
    assert not stems[:, 1].any()
    assert agreement_db(usual(name).repeat(2, axis=1), stems[:, ::2]) > 40


@pytest.mark.parametrize("name", [name for name in SPLITS if name not in ("hpss", "bass-split")])
def test_a_dc_offset_goes_to_one_stem_and_changes_nothing_else_even_at_the_ends(name):
    stems = split(name, music() + np.float32(0.3))
    stems[-1 if name == "four-stems" else 0] -= 0.3
    # Plain thresholds flip with the least change.
    assert agreement_db(usual(name), stems) > (20 if name == "threshold" else 40)


FILTERS = {
    "filter-split": make_separator("filter-split", {}),
    "independent filters": make_separator("filter-split", {"independent": True, "highpass_design": "iir"}),
    "bass-split": SPLITS["bass-split"],
    "pan": make_separator("pan", {}),
    "paint": make_separator("paint", {"strokes": [{"tool": "rectangle", "points": [[0, 100], [3, 3000]]}]}),
}


@pytest.mark.parametrize("separator", FILTERS.values(), ids=FILTERS)
def test_a_dc_offset_makes_no_click_at_the_ends(separator):
    audio = music() * np.float32([[1], [0.9]])
    plain, lifted = (stems_of(separator, audio + np.float32(offset), SLOW) for offset in (0, 0.3))
    for name, stem in plain.items():
        at_the_ends = np.roll(lifted[name] - stem, SLOW // 2, axis=1)[:, :SLOW]
        assert np.ptp(at_the_ends, axis=1).max() < 0.003


def test_any_cut_continues_a_dc_offset_alike():
    assert_any_cut_gives_the_same_samples(FILTERS["filter-split"], music() + np.float32(0.3), SLOW)


def test_a_dc_offset_makes_no_hit_at_the_ends_in_hpss():
    assert np.abs(split("hpss", np.full((1, SLOW), 0.3, np.float32))[1]).max() < 1e-4


@pytest.mark.parametrize("name", ["hpss", "threshold"])
def test_the_rate_changes_little(name):
    fast = split(name, resampled(music(), SLOW, 16 * SLOW), 16 * SLOW)
    first = resampled(fast[0], 16 * SLOW, SLOW)
    assert snr_db(music(), first) == pytest.approx(snr_db(music(), usual(name)[0]), abs=1)
    assert snr_db(usual(name)[0], first) > 20
