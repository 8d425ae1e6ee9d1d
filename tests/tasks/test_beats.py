import numpy as np
import psutil
import pytest

import workbench
from tests.support import RATE, noise
from workbench.core.errors import Cancelled


def drummed(beats_s):
    audio = np.zeros(round((beats_s[-1] + 0.4) * RATE), np.float32)
    for beat_s in beats_s:
        audio[round(beat_s * RATE) :][:2000] = noise(1, 2000)[0] * np.exp(-np.arange(2000) / 300)
    return audio


def test_the_beats_follow_a_player_who_slows_down():
    played = 0.3 + np.cumsum(np.linspace(0.5, 0.56, 30))
    found = workbench.beats(drummed(played), RATE)
    assert len(found) >= 28
    assert np.abs(found[:, None] - played).min(axis=1).max() < 0.015


@pytest.mark.parametrize("audio", [np.zeros(3 * RATE), noise(2, 100)], ids=["silence", "a moment"])
def test_some_audio_has_no_beats(audio):
    assert len(workbench.beats(audio, RATE)) == 0


def test_cancelling_ends_the_tracker():
    trackers = []

    def cancel_once_it_runs(phase, fraction):
        trackers.extend(child for child in psutil.Process().children() if "beats.tracker" in " ".join(child.cmdline()))
        if trackers:
            raise Cancelled

    with pytest.raises(Cancelled):
        workbench.beats(drummed(np.arange(6) / 2), RATE, progress=cancel_once_it_runs)
    assert not trackers[0].is_running()
