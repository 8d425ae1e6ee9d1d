"""Speed, pitch and pan as the audio process plays them, against the export and against arithmetic."""

from dataclasses import replace

import numpy as np
import pytest

import workbench
from tests.support import noise, tone
from workbench.playback.mixer import Mixer
from workbench.playback.protocol import BLOCK, Controls, Delivery
from workbench.playback.varispeed import Varispeed

RATE = 44_100
FRAMES = 512
BLOCKS = 12
LENGTH = BLOCKS * BLOCK
SINE = np.repeat(tone(200, 3)[:, :LENGTH], 2, axis=0)


class Deck:
    def __init__(self, audio, **controls):
        self.mixer = Mixer(FRAMES)
        self.mixer.controls = Controls(LENGTH, True, gains={("a",): (1.0,)})
        self.set(**controls)
        blocks = dict(enumerate(np.split(audio[None], BLOCKS, axis=-1)))
        self.mixer.receive(Delivery(1, ("a",), blocks, frozenset(blocks)))
        self.varispeed = Varispeed(self.mixer, RATE)

    def set(self, **controls):
        self.mixer.controls = replace(self.mixer.controls, **controls)

    def pull(self, count):
        return np.concatenate([self.varispeed.pull() for _ in range(count)], axis=1)


def test_the_neutral_setting_changes_no_sample_even_after_another():
    audio = noise(2, LENGTH)
    deck = Deck(audio)
    np.testing.assert_array_equal(deck.pull(20), audio[:, : 20 * FRAMES])
    deck.set(speed=0.7, semitones=3)
    deck.pull(20)
    deck.set(speed=1.0, semitones=0)
    deck.pull(1)
    position = deck.varispeed.position
    np.testing.assert_array_equal(deck.pull(20), audio[:, position : position + 20 * FRAMES])
    assert deck.mixer.position == deck.varispeed.position, "no delay is left"


def test_playing_from_the_start_gives_the_samples_of_the_export():
    audio = noise(2, LENGTH)
    deck = Deck(audio, playing=False, speed=0.8, semitones=-2)
    assert not deck.pull(5).any()
    deck.set(playing=True)
    heard = deck.pull(160)
    start = np.flatnonzero(heard[0])[0]
    assert start < 0.1 * RATE
    np.testing.assert_array_equal(
        heard[:, start : start + 150 * FRAMES], workbench.stretch(audio, RATE, 0.8, -2)[:, : 150 * FRAMES]
    )


@pytest.mark.parametrize(
    "change",
    [
        {"speed": 0.5},
        {"semitones": 2},
        {"speed": 1.0, "semitones": 0},
        {"playing": False},
        {"seek_number": 1, "seek_to": 30_055},
        {"loop": (1000, 16_155)},
        {"pans": {"a": 1.0}},
    ],
    ids=lambda change: "-".join(change),
)
def test_nothing_clicks(change):
    deck = Deck(SINE)
    pieces = [deck.pull(8)]
    deck.set(speed=0.75, semitones=-1)
    pieces.append(deck.pull(12))
    deck.set(**change)
    heard = np.concatenate([*pieces, deck.pull(40)], axis=1)
    assert np.abs(np.diff(heard)).max() < 2.5 * np.abs(np.diff(SINE)).max()


def test_the_position_is_where_the_sound_comes_from_through_many_changes():
    hits = np.arange(9_000, LENGTH, 14_000)
    audio = np.zeros((2, LENGTH), np.float32)
    audio[:, hits] = 1
    deck, settings = Deck(audio), [(0.6, 0), (1.5, 3), (1.0, 0), (0.9, -5)]
    positions, energies = [], []
    while deck.varispeed.position < LENGTH:
        speed, semitones = settings[len(positions) // 13 % len(settings)]
        deck.set(speed=speed, semitones=semitones)
        energies.append(np.square(deck.pull(1)).sum())
        positions.append(deck.varispeed.position - FRAMES / 2)
    positions, energies = np.array(positions), np.array(energies)
    for hit in hits:
        near = np.abs(positions - hit) < 7_000
        assert np.average(positions[near], weights=energies[near]) == pytest.approx(hit, abs=0.02 * RATE)


def test_the_position_jumps_with_a_seek_and_never_shows_the_old_place():
    deck = Deck(SINE, speed=0.5)
    deck.pull(20)
    deck.set(seek_number=1, seek_to=60_000)
    for _ in range(20):
        deck.pull(1)
        assert deck.mixer.seek_number == 0 or 60_000 <= deck.varispeed.position < 66_000
    assert deck.mixer.seek_number == 1


def test_pan_turns_only_the_far_side_down():
    audio = noise(2, LENGTH)
    np.testing.assert_array_equal(Deck(audio, pans={"a": 0.75}).pull(4), audio[:, : 4 * FRAMES] * [[0.25], [1]])
