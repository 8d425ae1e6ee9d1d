"""Compose a sung line: when each syllable of a recording is sung, and how the pitch moves meanwhile."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from training.effects import RATE, log_uniform, pick
from training.voices.recordings import FRAME, Recording

FRAME_RATE = RATE // FRAME


@dataclass(frozen=True)
class Scale:
    """The notes that fit a backing. Real voices share harmonics with their band, so ours must too."""

    weights: np.ndarray
    """How strong each pitch class is."""
    tuning: float
    """The offset from concert pitch, in semitones."""

    @classmethod
    def of(cls, amplitudes: np.ndarray, hertz: np.ndarray) -> "Scale":
        """Find the scale in the peaks of a mean spectrum."""
        within = (hertz > 240) & (hertz < 2000)
        peaks = np.maximum(amplitudes - gaussian_filter1d(amplitudes, 3), 0)[within]
        keys = 69 + 12 * np.log2(hertz[within] / 440)
        tuning = float(np.angle(peaks @ np.exp(2j * np.pi * keys))) / (2 * np.pi)
        weights = np.bincount(np.round(keys - tuning).astype(int) % 12, peaks, 12) + 1e-9
        return cls((weights / weights.max()) ** 1.5 + 0.02, tuning)

    def fit(self, keys: np.ndarray) -> np.ndarray:
        return self.weights[np.round(keys - self.tuning).astype(int) % 12]


@dataclass(frozen=True)
class Phrasing:
    """Each array has one value for each frame of the sung line."""

    source: np.ndarray
    """The frame of the recording that is sung, with a fraction."""
    sounding: np.ndarray
    """False in the rests."""
    notes: np.ndarray
    """The number of the note."""


def phrased(rng: Generator, recording: Recording, frames: int, pace_s: float) -> Phrasing:
    """Give each syllable a note or a few. Only its vowel is drawn out, since singers do not slow their consonants."""
    syllable = rng.integers(len(recording.syllables) - 1)
    beat, rest_chance, melisma_chance = pace_s * FRAME_RATE, rng.uniform(0.02, 0.2), rng.uniform(0.1, 0.7)
    source: list[np.ndarray] = []
    sounding: list[np.ndarray] = []
    notes: list[np.ndarray] = []
    note = 0
    # The line begins up to a second early, so that an example can start in the middle of a note.
    skipped = rng.integers(FRAME_RATE)
    while sum(map(len, source)) < skipped + frames:
        first, last = recording.syllables[syllable : syllable + 2]
        syllable = (syllable + 1) % (len(recording.syllables) - 1)
        last = min(last, first + FRAME_RATE)
        vowel = (recording.loudness[first:last] * recording.voiced[first:last]) ** 3 + 1e-9
        ends_phrase = rng.random() < rest_chance
        beats = pick(rng, (1, 2, 3, 4, 7), (2, 3, 3, 3, 2) if ends_phrase else (10, 6, 2, 1.3, 0.7))
        added = max(beats * beat - len(vowel), 0) if vowel.max() > 0.01 else 0
        reached = np.concatenate([[0], np.cumsum(1 + added * vowel / vowel.sum())])
        sung = np.interp(np.arange(reached[-1]), reached, np.arange(first, last + 1))
        turns = np.sort(rng.uniform(0.2, 0.9, rng.binomial(min(len(sung) // 45, 3), melisma_chance))) * len(sung)
        rest = round(log_uniform(rng, 0.15, 1.5) * FRAME_RATE) if ends_phrase else 0
        source.append(np.pad(sung, (0, rest), "edge"))
        sounding.append(np.arange(len(sung) + rest) < len(sung))
        notes.append(note + np.searchsorted(turns, np.arange(len(sung) + rest)))
        note += len(turns) + 1
    return Phrasing(*(np.concatenate(part)[skipped : skipped + frames] for part in (source, sounding, notes)))


def tune(rng: Generator, count: int, centre: float, scale: Scale) -> np.ndarray:
    """Choose the MIDI key of each note. Notes of the scale and small steps are likelier."""
    keys, restlessness = round(centre) + np.arange(-8, 9) + scale.tuning, rng.uniform(1.5, 4)
    chosen = [centre]
    for _ in range(count):
        odds = scale.fit(keys) * np.exp(-np.abs(keys - chosen[-1]) / restlessness - np.square((keys - centre) / 6))
        chosen.append(rng.choice(keys, p=odds / odds.sum()))
    return np.array(chosen[1:], float)


def intoned(rng: Generator, recording: Recording, phrasing: Phrasing, keys: np.ndarray) -> np.ndarray:
    """Give the pitch of each frame as a singer would: with scoops, falls, overshoot, vibrato, drift and flutter."""
    notes, frames = phrasing.notes, np.arange(len(phrasing.notes))
    since_s = (frames - np.searchsorted(notes, notes)) / FRAME_RATE
    until_rest_s = (np.minimum.accumulate(np.where(phrasing.sounding, 10**6, frames)[::-1])[::-1] - frames) / FRAME_RATE
    looseness = 0.15 if rng.random() < 0.12 else log_uniform(rng, 0.3, 1.5)

    def per_note(values: np.ndarray) -> np.ndarray:
        return values[notes]

    count = len(keys)
    scoops = -rng.exponential(1.6, count) * (rng.random(count) < rng.uniform(0.2, 0.8))
    falls = -rng.exponential(2, count) * (rng.random(count) < 0.5)
    ornaments = per_note(rng.normal(0, 0.15, count))
    ornaments += per_note(scoops) * np.exp(-since_s / per_note(rng.uniform(0.04, 0.15, count)))
    ornaments += per_note(falls) * np.exp(-until_rest_s / rng.uniform(0.05, 0.2))
    pitch = _glided(per_note(keys) + looseness * ornaments.clip(-5, 1), rng.uniform(4, 9), rng.uniform(0.5, 1))

    depth = log_uniform(rng, 0.1, 0.9) * (rng.random() < 0.55) * per_note(rng.uniform(0.3, 1.2, count))
    swell = gaussian_filter1d(depth * np.clip((since_s - rng.uniform(0, 0.35)) / 0.3, 0, 1), 6)
    vibrato_hz = rng.uniform(4.6, 6.8) * (1 + 0.07 * wander(rng, len(frames), 30))
    pitch += swell * np.sin(2 * np.pi * np.cumsum(vibrato_hz) / FRAME_RATE)

    spoken = np.interp(phrasing.source, *nearby(recording.keys, phrasing.source))
    pitch += looseness * rng.uniform(0.2, 0.9) * (spoken - gaussian_filter1d(spoken, 14)).clip(-2, 2)
    for smoothing, spread in ((35, 0.13), (8, 0.08), (2, 0.05)):
        pitch += looseness * spread * wander(rng, len(frames), smoothing)
    return pitch


def wander(rng: Generator, frames: int, smoothing: float) -> np.ndarray:
    """Smooth noise with a deviation of one. `smoothing` is in frames."""
    return gaussian_filter1d(rng.standard_normal(frames), smoothing, mode="wrap") * np.sqrt(3.5 * smoothing)


def nearby(values: np.ndarray, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and values of the recording's frames that a line uses."""
    frames = np.arange(int(source.min()), min(int(source.max()) + 2, len(values)))
    return frames, values[frames]


def _glided(steps: np.ndarray, natural_hz: float, damping: float) -> np.ndarray:
    """The larynx follows a new note like a damped spring (Saitou, Unoki and Akagi 2005)."""
    angle = 2 * np.pi * natural_hz / FRAME_RATE
    radius = np.exp(-damping * angle)
    poles = np.array([1, -2 * radius * np.cos(angle * np.sqrt(1 - damping**2)), radius**2])
    return steps[0] + lfilter([poles.sum()], poles, steps - steps[0])
