"""Finds, frame by frame, the cutoff that best parts a bass line from what lies above it.

Little but the bass sounds at the very bottom, so the spectrum there tells which note it plays and how loudly. A bass
repeats its notes with much the same overtones while the other parts move on. What is always there when the bottom looks
alike is therefore the bass's own spectrum, B. With P the frame's power, the odds that a bin is bass are

    B(f) / V(f) × (230 Hz / f)^5,    V(f) = P(2f) × √(P(f) / (P(2f) + P(1.5f))) + P(f) / 100.

V is large where f looks like another part's fundamental: it has a partial an octave up and none halfway there. The
cutoff is the one that puts the least expected power on the wrong side.

Every choice is a weighted mean, never a winner, so that rounding errors in the input cannot make the cutoff jump.
Power is float64 (frames, bins), summed over channels, with bins `spacing_hz` apart up to `HIGHEST_HZ`.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array

CUTOFF_RANGE_HZ = (60.0, 500.0)
HIGHEST_HZ = 2 * CUTOFF_RANGE_HZ[1]
NEIGHBOUR_FRAMES = 2

# The bottom fades out above its edge instead of ending, so that a note with a faint fundamental is still recognised.
_BOTTOM_RANGE_HZ = (30.0, 400.0)
_BOTTOM_EDGE_HZ = 125.0
_BOTTOM_SLOPE = 12
_EVEN_ODDS_HZ = 230.0
_ODDS_SLOPE = 5
# A nearly pure tone, such as a flute's, has no octave and still need not be the bass.
_WITHOUT_OCTAVE = 0.01
# Frames whose bottom is weaker than this share of the mean are rests, and teach nothing about the bass.
_MIN_PLAYING_LEVEL = 0.05
# An example's weight falls by e for every 1/40 that its cosine similarity is below the best.
_SELECTIVITY = 40.0
# A partial that dwarfs the bottom is not its overtone. Without this, a song with no bass would give up its voice.
_MAX_OVERTONE = 10.0
# Cutoffs whose errors differ by less than this share of the power are equally good.
_INDIFFERENCE = 1e-3
_FLOOR = 1e-9
_TINY = 1e-100


@dataclass(frozen=True, eq=False)
class BassNotes:
    """Example frames in which the bass plays."""

    bottoms: Array
    """Unit-length magnitudes at the bottom, (examples, bins)."""
    weakness: Array
    """√(bottom power / power) at each possible cutoff, (examples, bins)."""


def learn_notes(power: Array, spacing_hz: float) -> BassNotes:
    power = _floored(power)
    bottoms, levels = _bottoms(power, spacing_hz)
    playing = levels[:, 0] >= _MIN_PLAYING_LEVEL * levels.mean()
    weakness = np.sqrt(levels / _peaks(power, _bins(CUTOFF_RANGE_HZ, spacing_hz)))
    return BassNotes(bottoms[playing], weakness[playing])


def follow_cutoff(power: Array, spacing_hz: float, notes: BassNotes, favour: float) -> Array:
    """Find the cutoff in hertz for all frames but `NEIGHBOUR_FRAMES` at each end. `favour` scales the odds of bass."""
    power = _floored(power)
    bins = _bins(CUTOFF_RANGE_HZ, spacing_hz)
    hertz = bins * spacing_hz
    octave, fifth = _peaks(power, 2 * bins), _peaks(power, np.round(1.5 * bins).astype(int))
    partial = _peaks(power, bins)
    voice = np.sqrt(partial * octave * (octave / (octave + fifth))) + _WITHOUT_OCTAVE * partial
    odds = _bass_power(power, spacing_hz, notes) / voice * (favour * (_EVEN_ODDS_HZ / hertz) ** _ODDS_SLOPE)
    # Raising the cutoff past a bin gains its power if it is bass and loses it if not.
    gain = _with_neighbours(np.cumsum(power[:, bins] * (odds - 1) / (odds + 1), axis=1))
    total = _with_neighbours(power[:, bins].sum(axis=1, keepdims=True))
    weights = np.exp((gain - gain.max(axis=1, keepdims=True)) / (_INDIFFERENCE * total)) / hertz
    return np.exp(weights @ np.log(hertz + spacing_hz / 2) / weights.sum(axis=1))


def _bass_power(power: Array, spacing_hz: float, notes: BassNotes) -> Array:
    """Estimate B by a harmonic mean over similar examples. Other parts only add power, so the weakest are truest."""
    bottoms, levels = _bottoms(power, spacing_hz)
    similarity = bottoms @ notes.bottoms.T
    weights = np.exp(_SELECTIVITY * (similarity - similarity.max(axis=1, keepdims=True)))
    overtones = (weights.sum(axis=1, keepdims=True) / (weights @ notes.weakness)) ** 2
    return levels * np.minimum(overtones, _MAX_OVERTONE)


def _floored(power: Array) -> Array:
    return power + (_FLOOR * power.max(axis=1, keepdims=True) + _TINY)


def _bins(range_hz: tuple[float, float], spacing_hz: float) -> Array:
    return np.arange(int(range_hz[0] / spacing_hz) + 1, int(range_hz[1] / spacing_hz))


def _bottoms(power: Array, spacing_hz: float) -> tuple[Array, Array]:
    """Each frame's shape at the bottom, and its power there as a column."""
    bins = _bins(_BOTTOM_RANGE_HZ, spacing_hz)
    bottom = power[:, bins] / (1 + (bins * spacing_hz / _BOTTOM_EDGE_HZ) ** _BOTTOM_SLOPE)
    levels = bottom.sum(axis=1, keepdims=True)
    return np.sqrt(bottom / levels), levels


def _peaks(power: Array, bins: Array) -> Array:
    """The largest power within one bin of each of `bins`, which allows for partials that are a bin off."""
    return np.maximum.reduce([power[:, bins - 1], power[:, bins], power[:, bins + 1]])


def _with_neighbours(values: Array) -> Array:
    return np.lib.stride_tricks.sliding_window_view(values, 2 * NEIGHBOUR_FRAMES + 1, axis=0).sum(axis=-1)
