"""Some seconds of candidates: how they link into notes, how like the examples they are, and the best path through."""

from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.follow.candidates import KEPT, PARTIAL_NUMBERS, PARTIALS, Candidates
from workbench.methods.follow.perceptron import product, stacked
from workbench.methods.masking import probability

REST = KEPT
"""The state of a path in which the target is silent. The other states are the candidates."""

_LARGEST_STEP_OCTAVES = 0.06
_MEMORIES = (0.7, 0.94)
_ENVELOPE_OCTAVES = np.log2(np.geomspace(110, 5000, 10, dtype=np.float32))
_ENVELOPE_BAND_OCTAVES = 0.6
_COST_PER_OCTAVE = 30.0
_LEAP_COST = 4.0
_ENTRY_COST = 3.0
_LIKENESSES = 12

# The columns of a description.
PITCH, LEVEL, WIDTH, WOBBLE = range(4)
TIMBRE = slice(4, 4 + PARTIALS)
ENVELOPE = slice(TIMBRE.stop, TIMBRE.stop + len(_ENVELOPE_OCTAVES))
BALANCE = slice(ENVELOPE.stop, None)


class Examples(NamedTuple):
    """Rows of descriptions (examples, columns), against which candidates are held."""

    marked: Array
    found: Array
    """From the line that the round before found around the marks."""
    excluded: Array
    accompanying: Array
    """What sounds at the same time as the target, and so cannot be the target."""


class Passage:
    """The candidates of some frames. Its arrays count frames from the passage's start."""

    def __init__(self, song: Candidates, start: int, stop: int) -> None:
        self.start = max(start, 0)
        self.candidates = Candidates(*(array.astype(np.float32) for array in song.cut(self.start, stop)))
        pitch = self.candidates.pitch
        self.frames = range(self.start, self.start + len(pitch))
        steps = np.abs(pitch[:-1, :, None] - pitch[1:, None, :])
        self.before, steps_before = _links(steps.transpose(0, 2, 1), (1, 0))
        """For each candidate, the one that it continues in the frame before, or −1."""
        self.after, _ = _links(steps, (0, 1))
        self._costs = np.full((len(steps), KEPT + 1, KEPT + 1), _ENTRY_COST, np.float32)
        self._costs[:, :KEPT, :KEPT] = np.minimum(steps * _COST_PER_OCTAVE, _LEAP_COST)
        self._costs[:, REST, REST] = 0
        self.descriptions = self._described(steps_before)
        """(frames, KEPT, columns): all by which one sound is told from another."""

    def margins(self, log_odds: Array) -> Array:
        """By how much the best path through each of (frames, states) beats the best that avoids it.

        It is positive along the Viterbi path, and says how sure that is.
        """
        from workbench.methods.follow.kernels import best_arrivals

        scores = np.pad(log_odds.astype(np.float32), ((0, 0), (0, 1)))
        backwards = best_arrivals(scores[::-1].copy(), self._costs[::-1].transpose(0, 2, 1).copy())[::-1]
        totals = best_arrivals(scores, self._costs) + scores + backwards
        return _lead_over_others(totals).astype(np.float32)

    def features(self, log_odds: Array, examples: Examples) -> Array:
        """The evidence (kinds, frames, KEPT) that each candidate is the target, given the last round's log odds."""
        own, chance = self.candidates, probability(log_odds)
        level = own.level - examples.marked[:, LEVEL].mean()
        margins = np.tanh(self.margins(log_odds) / 12)
        features = [own.pitch, own.share, np.maximum(own.log_odds, -8), np.clip(log_odds, -8, 8), margins[:, :KEPT]]
        features += [margins[:, REST:], _lead_over_others(chance), self.descriptions[..., WOBBLE]]
        features += list(np.moveaxis(self.descriptions[..., TIMBRE][..., :4], 2, 0))
        marked, found, excluded, accompanying = map(self._likeness, examples)
        smoothed = np.stack([chance, np.maximum(level, -4), marked[0], found[0], accompanying[0]], axis=2)
        for memory in _MEMORIES:
            for age, means in self.along_notes(smoothed, memory):
                features += [age, *np.moveaxis(means, 2, 0)]
        features.append(_lead_over_others(chance * marked[0]))
        return stacked([*features, *marked, *found, *excluded, *accompanying], own.pitch.shape)

    def along_notes(self, values: Array, memory: float) -> list[tuple[Array, Array]]:
        """Average values (frames, KEPT, kinds) over each note's past, and over its future.

        With each average comes how much of the note there is on that side, from 0 to 1.
        """
        from workbench.methods.follow.kernels import decaying_sums

        values = np.concatenate([np.ones_like(values[..., :1]), values], axis=2, dtype=np.float32)
        past = decaying_sums(values, self.before, memory)
        future = decaying_sums(values[::-1].copy(), self.after[::-1].copy(), memory)[::-1]
        return [(sums[..., 0], sums[..., 1:] / sums[..., :1]) for sums in (past, future)]

    def _described(self, steps: Array) -> Array:
        """An instrument keeps the shape of its partials from note to note, and a voice rather keeps its envelope."""
        own = self.candidates
        powers = 10**own.partials
        places = own.pitch[..., None] + np.log2(PARTIAL_NUMBERS)
        nearness = (np.maximum(1 - np.abs(places - band) / _ENVELOPE_BAND_OCTAVES, 0) for band in _ENVELOPE_OCTAVES)
        envelope = np.stack([np.vecdot(weights, powers) for weights in nearness], axis=2)
        (_, past), (_, future) = self.along_notes(steps[..., None], _MEMORIES[1])
        wobble = np.log(0.001 + (past + future)[..., 0] / 2)
        scalars = np.stack([own.pitch, own.level, np.sqrt(np.maximum(own.width, 0)), wobble], axis=2)
        return np.concatenate([scalars, _unit(powers**0.25), _unit(envelope**0.25), _unit(own.balance)], axis=2)

    def _likeness(self, examples: Array) -> list[Array]:
        """Compare every candidate with some examples: first in all respects at once, and then in each."""
        shape = self.candidates.pitch.shape
        if not len(examples):
            return [np.zeros(shape, np.float32)] * _LIKENESSES
        rows = self.descriptions.reshape(-1, examples.shape[1])
        # These are shaped (examples, candidates). For unit vectors, one less the product is half the squared distance.
        timbre, envelope, balance = (
            1 - product(examples[:, part], rows[:, part].T) for part in (TIMBRE, ENVELOPE, BALANCE)
        )
        pitch, level = (np.abs(examples[:, column, None] - rows[:, column].copy()) for column in (PITCH, LEVEL))
        distance = np.minimum(12 * timbre + 12 * envelope + 40 * balance + 1.5 * pitch + level, 20)
        offsets = rows[:, : TIMBRE.start] - examples[:, : TIMBRE.start].mean(axis=0)
        features = [np.exp(-distance).mean(axis=0) ** 0.25, *np.clip(offsets, -4, 4).T, pitch.min(axis=0)]
        for distances in (timbre, envelope, balance):
            features += [np.sqrt(np.abs(distances.min(axis=0))), np.sqrt(np.abs(distances.mean(axis=0)))]
        return [feature.reshape(shape) for feature in features]


def _links(steps: Array, missing_frames: tuple[int, int]) -> tuple[Array, Array]:
    """Link each candidate to the nearest in a neighbouring frame, and also give the size of that step."""
    smallest, padding = steps.min(axis=2), (missing_frames, (0, 0))
    is_linked = smallest < _LARGEST_STEP_OCTAVES
    links = np.where(is_linked, steps.argmin(axis=2), -1)
    return np.pad(links, padding, constant_values=-1), np.pad(smallest * is_linked, padding)


def _lead_over_others(values: Array) -> Array:
    """Each value of (frames, states), less the greatest of the others in its frame."""
    second, first = np.sort(values, axis=1)[:, -2:].T[..., None]
    return values - np.where(values == first, second, first)


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
