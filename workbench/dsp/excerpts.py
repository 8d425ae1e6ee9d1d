"""Chooses the stretches of a long signal that a fit learns from, so that no source is left out.

A fit starts from excerpts that are spread evenly. A scan of the whole signal then looks for sound that they do not
explain, and they give up some of their length to it. Where the scan finds nothing, they stay as they are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.arrays import Array, Progress, part_of
from workbench.dsp.novelty import NoveltyScan, ReadAudio, Span

# Few, because each read also computes the context of every earlier step.
_SPREAD_EXCERPTS = 8
_MAX_ROUNDS = 4
# The pauses within a phrase come along, since a fit learns most from where a source starts and stops.
_PHRASE_CELLS = 5
# A spread excerpt with this share of the power of what was found holds only noise, which would blur the fit.
_NOISE_FLOOR = 1e-4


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
        """The spread excerpts, or if they miss a source, spans of the same total length that include it.

        Each round scans the signal once, and gives up to half of the remaining budget to the most novel cells.
        """
        scan, spans = NoveltyScan.at(rate, self.highest_hz), list(self.spread)
        cell = scan.cell_length
        budget = sum(stop - start for start, stop in spans)
        if budget >= length or max(stop - start for start, stop in spans) < cell:
            return spans
        found = np.zeros(-(-length // cell), bool)
        for number in range(_MAX_ROUNDS):
            # Most signals need one round, so each round takes half of the progress that is left.
            novelty = scan.novelty(read, length, spans, part_of(progress, 1 - 0.5**number, 1 - 0.5 ** (number + 1)))
            free_cells = budget // cell - int(found.sum())
            novel = self._most_novel(np.where(found, 0, novelty), free_cells // 2)
            if not len(novel):
                break
            found[novel] = True
            kept_share = 1 - np.count_nonzero(found) * cell / budget
            added = [(index * cell, min((index + 1) * cell, length)) for index in np.flatnonzero(found).tolist()]
            faintest = _NOISE_FLOOR * min(_power(read, span) for span in _joined(added))
            sounding = [span for span in self.spread if _power(read, span) > faintest]
            shortened = [(start, start + int(kept_share * (stop - start))) for start, stop in sounding]
            spans = _joined(shortened + added)
        return spans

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


def _power(read: ReadAudio, span: Span) -> float:
    return float(read(*span).var(axis=1, dtype=np.float64).sum())


def _joined(spans: Sequence[Span]) -> list[Span]:
    """In order, with those that touch or overlap as one."""
    joined: list[Span] = []
    for start, stop in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], stop))
        else:
            joined.append((start, stop))
    return joined
