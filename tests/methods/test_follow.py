"""`follow` on two made-up players with known notes, who share a range and differ in timbre."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import workbench
from tests.methods.made_for import panned
from tests.support import assert_any_cut_gives_the_same_samples, noise, rendered, si_sdr, snr_db, stems_of, tone
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal, Scope
from workbench.methods.follow.method import Follow
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

RATE = 32_000
NOTE_S = 0.5
BRASS_HZ = [392, 440, 523, 466, 0, 0, 415, 494]
REED_HZ = [277, 311, 294, 262, 330, 349, 294, 277]
BRASS_MARKS = [[0.25, 392], [1.25, 523], [3.25, 415]]
REED_MARKS = [[0.25, 277], [1.25, 294], [2.75, 349]]


def played(notes_hz, amplitudes):
    times = np.arange(round(NOTE_S * RATE)) / RATE
    envelope = np.minimum(np.minimum(times, NOTE_S - times) / 0.03, 1)
    notes = []
    for hertz in notes_hz:
        phase = 2 * np.pi * np.cumsum(hertz * (1 + 0.006 * np.sin(2 * np.pi * 5.5 * times))) / RATE
        notes.append(envelope * sum(amplitude * np.sin(k * phase) for k, amplitude in enumerate(amplitudes, 1)))
    return (0.1 * np.concatenate(notes) / np.linalg.norm(amplitudes)).astype(np.float32)[None]


BRASS = played(BRASS_HZ, [0.6, 1, 0.9, 0.7, 0.5, 0.3, 0.2, 0.1])
REED = played(REED_HZ, [1, 0.05, 0.5, 0.04, 0.25, 0.03, 0.1])
DUET = BRASS + REED + noise(1, BRASS.shape[1], level=0.005)


def target(audio=DUET, **settings):
    return stems_of(Follow(**settings), audio, RATE)["target"]


@cache
def usual():
    return target(marks=BRASS_MARKS)


def during(audio, start_s, stop_s):
    return audio[:, round(start_s * RATE) : round(stop_s * RATE)]


def test_the_marks_choose_the_player():
    assert si_sdr(BRASS, usual()) > 15
    assert si_sdr(REED, target(marks=REED_MARKS)) > 12


def test_the_target_is_silent_while_only_the_other_plays():
    assert not during(usual(), 2.2, 2.8).any()


@pytest.mark.parametrize(("late_s", "factor"), [(0.05, 1.04), (-0.05, 0.96), (0, 2), (0, 3)])
def test_a_click_may_be_a_little_off_or_on_an_overtone(late_s, factor):
    assert snr_db(usual(), target(marks=[[seconds + late_s, hertz * factor] for seconds, hertz in BRASS_MARKS])) > 20


def test_further_clicks_take_a_note_in_and_leave_one_out():
    corrected = target(marks=[*BRASS_MARKS, [2.25, 330]], not_marks=[[1.75, 466]])
    assert si_sdr(during(REED, 2.1, 2.4), during(corrected, 2.1, 2.4)) > 15
    left_out = during(BRASS, 1.6, 1.9)[0]
    assert abs(left_out @ during(corrected, 1.6, 1.9)[0]) < 0.1 * (left_out @ left_out)
    assert si_sdr(during(BRASS, 1.1, 1.4), during(corrected, 1.1, 1.4)) > 15


def test_none_of_a_loud_bass_gets_into_the_target():
    spectrum = np.abs(np.fft.rfft(target(DUET + tone(55, 4, rate=RATE), marks=BRASS_MARKS)[0]))
    assert spectrum[55 * 4] < 1e-4 * np.abs(np.fft.rfft(tone(55, 4, rate=RATE)[0])).max()


def test_twins_are_told_apart_by_their_place():
    left, right = panned(played(REED_HZ[::-1], [1, 0.5, 0.3]), -0.7), panned(played(BRASS_HZ, [1, 0.5, 0.3]), 0.7)
    assert si_sdr(right, target(left + right, marks=BRASS_MARKS)) > 15


def test_the_line_has_the_played_pitches_and_a_gap_in_the_rest():
    node = rendered(Follow(BRASS_MARKS), DUET, RATE).steps["step-1"].node
    pieces = [node.trace(*span, Scope()) for span in pairwise([0, 50_001, DUET.shape[1]])]
    seconds, hertz = (np.concatenate([getattr(piece, name) for piece in pieces]) for name in ("seconds", "values"))
    assert np.ptp(np.diff(seconds)) < 1e-9
    middles = seconds.searchsorted((np.arange(len(BRASS_HZ)) + 0.5) * NOTE_S)
    np.testing.assert_allclose(np.nan_to_num(hertz[middles]), BRASS_HZ, rtol=0.015)


def test_it_follows_far_from_the_marks_and_any_cut_gives_the_same_samples():
    audio = np.tile(DUET, 4)
    assert si_sdr(BRASS, during(target(audio, marks=BRASS_MARKS), 12, 16)) > 15
    assert_any_cut_gives_the_same_samples(Follow(BRASS_MARKS), audio, RATE)


def test_the_level_and_spare_channels_change_nothing():
    for gain in np.float32([1e-4, 100]):
        assert snr_db(usual(), target(gain * DUET, marks=BRASS_MARKS) / gain) > 30
    spread = target(DUET * np.float32([[1], [0], [1]]), marks=BRASS_MARKS)
    assert not spread[1].any()
    assert snr_db(usual().repeat(2, axis=0), spread[::2]) > 30


def test_a_further_click_keeps_the_analysis():
    engine, sources = Engine(), {MIXTURE: ArraySignal(DUET, RATE)}
    first, second = (engine.render(Project.of(Follow(BRASS_MARKS[:count])), sources) for count in (1, 2))
    assert first.steps["step-1"].node.fitted is second.steps["step-1"].node.fitted


@pytest.mark.parametrize(("marks", "remark"), [([], "until"), ([[0.5, 440]], "No note was found at 0:00.500")])
def test_without_a_note_to_follow_the_target_is_silent_and_the_card_says_why(marks, remark):
    audio = np.hstack([np.zeros((1, RATE), np.float32), DUET[:, :RATE]])
    assert not target(audio, marks=marks).any()
    assert remark in rendered(Follow(marks), audio, RATE).steps["step-1"].node.report().remarks[0]


@pytest.mark.parametrize(
    "marks", [[1, 440], [[1, 0]], [[-1, 440]], [[1, np.nan]], [[1, 2, 3]], "loud", [[1, 440]] * 501]
)
def test_malformed_marks_are_refused(marks):
    with pytest.raises(workbench.WorkbenchError, match="pairs of seconds and hertz"):
        Follow(marks)


def test_python_warns_of_a_mark_that_is_on_no_note():
    with pytest.warns(UserWarning, match=r"No note was found at 0:00.250 \(30000 Hz\)"):
        stems = workbench.separate(DUET[:, :RATE], RATE, "follow", marks=[[0.25, 30_000]])
    np.testing.assert_array_equal(stems["rest"], DUET[:, :RATE])


def test_swapped_seconds_and_hertz_are_refused():
    with pytest.raises(workbench.WorkbenchError, match="after the end"):
        workbench.separate(DUET, RATE, "follow", marks=[[392, 0.25]])
