"""The tempo, key and chords that the parts of one clip share. In real music notes fall on the drum hits and fit each
other, which is what makes them hard to separate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from training.backing.styles import STYLES, Style
from training.effects import RATE, log_uniform, pick

CLIP_S = 6
CLIP_LENGTH = CLIP_S * RATE
_MAJOR, _MINOR, _MIXOLYDIAN = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 4, 5, 7, 9, 10)
_DORIAN, _PHRYGIAN = (0, 2, 3, 5, 7, 9, 10), (0, 1, 3, 5, 7, 8, 10)


class Note(NamedTuple):
    start_s: float
    duration_s: float
    key: int
    velocity: float
    muted: bool = False


def hertz(key: float | np.ndarray) -> np.ndarray:
    return 440 * np.exp2((np.asarray(key) - 69) / 12)


def pick_name(rng: Generator, weights: dict[str, float]) -> str:
    return pick(rng, list(weights), list(weights.values()))


def pattern(rng: Generator, rhythm: str) -> np.ndarray:
    """Decide which of a bar's sixteenths are played."""
    chances = np.resize([int(digit) / 9 for digit in rhythm.replace(".", "0")], 16)
    strokes = rng.random(16) < chances
    strokes[np.argmax(chances)] = True
    return strokes


@dataclass(frozen=True)
class Song:
    style: Style
    sixteenth_s: float
    # The delay of each sixteenth of a beat, in sixteenths.
    swing: tuple[float, ...]
    tonic: int
    scale: tuple[int, ...]
    # The scale degree of the chord in each half bar.
    degrees: tuple[int, ...]
    # The kick drum's bar, which the bass and the riffs often follow.
    accents: np.ndarray

    @classmethod
    def random(cls, rng: Generator) -> "Song":
        style = pick(rng, list(STYLES.values()), [style.share for style in STYLES.values()])
        tempo_bpm, lilt = log_uniform(rng, *style.tempo_bpm), rng.uniform(0.5, 1) * (rng.random() < style.swing_chance)
        swing = np.array((0, 1, 2, 1) if tempo_bpm > 105 else (0, 1, 0, 1)) * lilt / 3
        scale = pick(rng, (_MAJOR, _MINOR, _MIXOLYDIAN, _DORIAN, _PHRYGIAN), (8, 8, 2, 2, 1))
        degrees = np.repeat(rng.choice((0, 0, 0, 1, 2, 3, 3, 4, 4, 5, 5, 6), 12), pick(rng, (1, 2, 2, 2, 4)))
        accents = pattern(rng, pick(rng, style.kicks))
        return cls(style, 15 / tempo_bpm, tuple(swing), int(rng.integers(12)), scale, tuple(degrees), accents)

    @property
    def steps(self) -> range:
        return range(int(CLIP_S / self.sixteenth_s) + 1)

    def seconds(self, step: int) -> float:
        return (step + self.swing[step % 4]) * self.sixteenth_s

    def degree(self, step: int) -> int:
        return self.degrees[step // 8]

    def key(self, degree: int) -> int:
        """Return the MIDI key of a scale degree, counted from the lowest tonic."""
        return self.tonic + 12 * (degree // 7) + self.scale[degree % 7]

    def root(self, step: int, lowest: int) -> int:
        return lowest + (self.key(self.degree(step)) - lowest) % 12

    def interval(self, step: int, degrees: int) -> int:
        """Return the semitones from the chord's root to the note that lies some scale degrees above it."""
        return self.key(self.degree(step) + degrees) - self.key(self.degree(step))

    def strokes(self, rng: Generator, bar: np.ndarray, looseness_s: float) -> list[tuple[int, float, float]]:
        """Return the step, the start and the time to the next stroke, for a bar that repeats with small changes."""
        steps = [step for step in self.steps if bar[step % 16] != (rng.random() < (0.04, 0.015)[step % 2])] or [0]
        if rng.random() < 0.15:
            rest = rng.integers(len(self.steps))
            rests = range(rest, rest + len(self.steps) // 3)
        else:
            rests = range(0)
        lag_s = rng.normal(0, looseness_s)
        starts = np.sort([max(self.seconds(step) + rng.normal(lag_s, looseness_s), 0) for step in steps])
        gaps = np.maximum(np.diff(starts, append=CLIP_S), 0.04)
        return [stroke for stroke in zip(steps, starts, gaps, strict=True) if stroke[0] not in rests]
