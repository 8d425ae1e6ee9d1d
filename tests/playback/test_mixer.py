from dataclasses import replace

import numpy as np
import pytest

from tests.support import noise, tone
from workbench.playback.mixer import Limiter, Mixer
from workbench.playback.protocol import BLOCK, SEAM, Controls, Delivery

FRAMES = 512
LENGTH = 8 * BLOCK
LANES = ("a", "b")
SINE = np.repeat(tone(200, 2)[:, :LENGTH], 2, axis=0)
LARGEST_STEP_OF_THE_SINE = np.abs(np.diff(SINE)).max()


def deliver(mixer, generation, a, b, numbers=range(8)):
    blocks = {n: np.stack([a, b])[..., n * BLOCK : (n + 1) * BLOCK] for n in numbers}
    mixer.receive(Delivery(generation, LANES, blocks, frozenset(range(8))))


def playing(a, b, **controls):
    mixer = Mixer(FRAMES)
    mixer.controls = Controls(LENGTH, True, gains={LANES: (1.0, 0.0)}, **controls)
    deliver(mixer, 1, a, b)
    return mixer


def pull(mixer, count):
    return np.concatenate([mixer.pull() for _ in range(count)], axis=1)


@pytest.mark.parametrize(
    "change",
    [
        {"gains": {LANES: (0.0, 1.0)}},
        {"volume": 0.0},
        {"playing": False},
        {"seek_number": 1, "seek_to": 30_055},
        {"loop": (1000, 6155)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_no_control_clicks(change):
    mixer = playing(SINE, -SINE)
    before = pull(mixer, 11)
    mixer.controls = replace(mixer.controls, **change)
    heard = np.concatenate([before, pull(mixer, 20)], axis=1)
    assert not np.allclose(heard, SINE[:, : heard.shape[1]], atol=0.1)
    assert np.abs(np.diff(heard)).max() < 2.5 * LARGEST_STEP_OF_THE_SINE


def test_new_audio_fades_in_mid_block_and_the_old_covers_for_what_is_late():
    mixer = playing(SINE, SINE)
    before = pull(mixer, 3)
    deliver(mixer, 2, -SINE, SINE, numbers=[0])
    heard = np.concatenate([before, pull(mixer, 29)], axis=1)
    new, old_again = slice(4 * FRAMES, 15 * FRAMES), slice(16 * FRAMES, 32 * FRAMES)
    np.testing.assert_array_equal(heard[:, new], -SINE[:, new])
    np.testing.assert_array_equal(heard[:, old_again], SINE[:, old_again])
    assert np.abs(np.diff(heard)).max() < 1.5 * LARGEST_STEP_OF_THE_SINE
    assert mixer.starved == 0


def test_a_late_block_holds_the_position_and_is_counted():
    mixer = Mixer(FRAMES)
    mixer.controls = Controls(LENGTH, True, gains={LANES: (1.0, 0.0)})
    deliver(mixer, 1, SINE, SINE, numbers=range(3))
    pull(mixer, 60)
    assert (mixer.starved, mixer.position) == (1, 3 * BLOCK - FRAMES)


def test_sound_starts_only_with_a_lead_in_hand():
    mixer = Mixer(FRAMES)
    mixer.controls = Controls(LENGTH, True, gains={LANES: (1.0, 0.0)})
    deliver(mixer, 1, SINE, SINE, numbers=[0])
    assert not pull(mixer, 40).any()
    deliver(mixer, 1, SINE, SINE)
    np.testing.assert_array_equal(pull(mixer, 40), SINE[:, : 40 * FRAMES])


@pytest.mark.parametrize(
    ("old", "new", "held", "then"),
    [
        (None, (0, 5 * BLOCK), [4, 5, 6, 7], range(3 * BLOCK)),
        ((4 * BLOCK + 500, 5 * BLOCK - 500), None, [4], range(5 * BLOCK, LENGTH)),
    ],
    ids=["a loop that ends at the playhead", "leaving a short loop"],
)
def test_a_new_loop_waits_for_its_audio_without_a_gap(old, new, held, then):
    mixer = Mixer(FRAMES)
    mixer.controls = Controls(LENGTH, True, old, seek_to=5 * BLOCK - 2000, gains={LANES: (1.0, 0.0)})
    deliver(mixer, 1, SINE, SINE, numbers=held)
    pull(mixer, 1)
    mixer.controls = replace(mixer.controls, loop=new)
    mixer.receive(Delivery(1, LANES, {}, frozenset(mixer.controls.blocks(mixer.position, 3 * BLOCK))))
    assert np.abs(pull(mixer, 10)).reshape(2, 10, -1).max(axis=2).min() > 0.1
    deliver(mixer, 1, SINE, SINE)
    pull(mixer, 20)
    assert (mixer.starved, mixer.position in then) == (0, True)


@pytest.mark.parametrize("loop", [(0, LENGTH), (5000, 5300), (BLOCK - 7, 3 * BLOCK + 11)])
def test_a_loop_repeats_with_its_exact_period(loop):
    audio = noise(2, LENGTH)
    heard = pull(playing(audio, audio, loop=loop, seek_number=1, seek_to=loop[0]), 300)
    period = loop[1] - loop[0]
    phase = np.arange(heard.shape[1]) % period
    plain = (np.arange(heard.shape[1]) >= FRAMES) & (phase < period - (SEAM if loop[0] else 0))
    np.testing.assert_array_equal(heard[:, plain], audio[:, loop[0] + phase[plain]])


def test_the_limiter_is_idle_below_full_scale_and_recovers():
    limiter = Limiter(44_100)
    np.testing.assert_array_equal(limiter.apply(2 * SINE), 2 * SINE)
    assert limiter.overloads == 0
    limited = limiter.apply(8 * SINE)
    assert limiter.overloads == 1
    assert np.mean(np.abs(limited) > 0.999) < 0.1, "turned down, not clipped flat"
    assert np.abs(limited).max() <= 1
    limiter.apply(SINE)
    np.testing.assert_array_equal(limiter.apply(SINE), SINE)
