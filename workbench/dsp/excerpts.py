"""Chooses the stretches of a long signal that a fit learns from, so that no source is left out.

A fit starts from excerpts that are spread evenly. A scan of the whole signal then looks for sound that they do not
explain, and they give up some of their length to it. Those that hold only a noise floor give up all of it. In a signal
that is alike throughout, they stay as they are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.dsp.novelty import NoveltyScan, ReadAudio, Span

# Few, because each read also computes the context of every earlier step.
_SPREAD_EXCERPTS = 8
_MAX_ROUNDS = 4
# The pauses within a phrase come along, since a fit learns most from where a source starts and stops.
_PHRASE_CELLS = 5
# A cell is idle if its power is within this factor of the quietest tenth's, and under this share of the loudest cell's.
_NEAR_THE_FLOOR, _FAR_BELOW_THE_PEAK = 2.0, 0.01


@dataclass(frozen=True)
class ExcerptPlan:
    """What a fit wants to see of a signal."""

    spread: tuple[Span, ...]
    """The excerpts to start from. Their total length is the budget."""
    min_novelty: float = 1.0
    """How novel a passage must be to join them. See `dsp.novelty`."""
    highest_hz: float = 12_000
    """The top of the band in which it looks for novelty."""

    def spans(self, read: ReadAudio, length: int, rate: int, progress: Progress) -> list[Span]:
        """The spread excerpts, or if they miss a source, spans of no greater total length that include it.

        Each round scans the signal once, and gives up to half of the remaining budget to the most novel cells.
        """
        scan, spans = NoveltyScan.at(rate, self.highest_hz), list(self.spread)
        cell = scan.cell_length
        budget = _total(spans)
        if budget >= length or max(stop - start for start, stop in spans) < cell:
            return spans
        found = np.zeros(-(-length // cell), bool)
        for number in range(_MAX_ROUNDS):
            # Most signals need one round, so each round takes half of the progress that is left.
            turn = part_of(progress, 1 - 0.5**number, 1 - 0.5 ** (number + 1))
            novelty, powers = scan.survey(read, length, spans, turn)
            free_cells = budget // cell - int(found.sum())
            novel = self._most_novel(np.where(found, 0, novelty), free_cells // 2)
            if not len(novel):
                break
            found[novel] = True
            kept_share = 1 - np.count_nonzero(found) * cell / budget
            shortened = [(start, start + int(kept_share * (stop - start))) for start, stop in self.spread]
            spans = _joined(shortened + _spans_of(found, cell, length))
        sounding = _sounding(powers) | found
        busy = [(start, stop) for start, stop in spans if sounding[start // cell : -(-stop // cell)].any()]
        # A few pauses do no harm.
        if not busy or len(busy) == len(spans) or (not found.any() and _total(busy) > budget / 2):
            return spans
        return _grown(busy, sounding, budget, cell, length)

    def _most_novel(self, novelty: Array, count: int) -> Array:
        """The indices of up to `count` cells, in runs around the peaks of novelty."""
        from scipy.ndimage import maximum_filter1d

        if novelty.max() <= self.min_novelty:
            return np.empty(0, int)
        nearby = maximum_filter1d(novelty, _PHRASE_CELLS)
        best = np.argsort(-nearby, kind="stable")[:count]
        # Once a source is found, its weaker passages are worth having too.
        return best[nearby[best] > max(0.75 * self.min_novelty, novelty.max() / 3)]


def spread_spans(length: int, budget: int) -> tuple[Span, ...]:
    """Disjoint spans of `budget` samples in all, one in each equal share of the signal."""
    if length <= budget:
        return ((0, length),)
    size, share = budget // _SPREAD_EXCERPTS, length // _SPREAD_EXCERPTS
    # Uneven steps, or music that repeats could show the same bar every time.
    golden = (math.sqrt(5) - 1) / 2
    starts = [index * share + int((0.5 + index * golden) % 1 * (share - size)) for index in range(_SPREAD_EXCERPTS)]
    return tuple((start, start + size) for start in starts)


def _sounding(powers: Array) -> Array:
    """Which cells hold more than the noise floor, or lie in a short pause between such."""
    from scipy.ndimage import maximum_filter1d

    idle = min(_NEAR_THE_FLOOR * np.quantile(powers, 0.1), _FAR_BELOW_THE_PEAK * powers.max())
    return maximum_filter1d(powers, _PHRASE_CELLS) > idle


def _grown(spans: Sequence[Span], sounding: Array, budget: int, cell: int, length: int) -> list[Span]:
    """The sounding cells in and nearest to these spans, up to the budget. Noise alone would only blur a fit."""
    from scipy.ndimage import distance_transform_edt

    outside = np.ones(len(sounding), bool)
    for start, stop in spans:
        outside[start // cell : -(-stop // cell)] = False
    candidates, chosen = np.flatnonzero(sounding), np.zeros(len(sounding), bool)
    chosen[candidates[np.argsort(distance_transform_edt(outside)[candidates], kind="stable")[: budget // cell]]] = True
    return _joined(_spans_of(chosen, cell, length))


def _spans_of(chosen: Array, cell: int, length: int) -> list[Span]:
    return [(index * cell, min((index + 1) * cell, length)) for index in np.flatnonzero(chosen).tolist()]


def _total(spans: Sequence[Span]) -> int:
    return sum(stop - start for start, stop in spans)


def _joined(spans: Sequence[Span]) -> list[Span]:
    """In order, with those that touch or overlap as one."""
    joined: list[Span] = []
    for start, stop in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], stop))
        else:
            joined.append((start, stop))
    return joined
