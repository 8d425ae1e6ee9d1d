"""Gives a fit its excerpts of a long input. `dsp.excerpts` decides where they lie."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.dsp.excerpts import ExcerptPlan, Span
from workbench.dsp.moments import Moments
from workbench.methods.contract import Layout, Reader

_SEARCH_LIMITS = (math.inf, 2**24, 2**20)
"""How many samples to examine while none, one, or some but not all of the mixtures are independent.

The first two end in a refusal, which is worth a long look: six minutes at 44.1 kHz, and for silence everything.
"""
_SEARCH_PIECE = 2**17


@dataclass(frozen=True, eq=False)
class Excerpts:
    pieces: list[Array]
    """Each shaped (signals, channels, samples): the mixtures, then any signals that only come along."""
    moments: Moments
    examined: int
    """How many samples were looked at."""


@runtime_checkable
class FileScanner(Protocol):
    """A `Reader` that can scan the files from which its inputs descend, as the engine's does.

    A source is in the files as much as in the inputs. Scanning them runs no earlier step, and outlasts edits to those.
    """

    def scan_files(self, plan: ExcerptPlan, rate: int, progress: Progress) -> list[Span]:
        """Choose the spans. They and the plan count samples at this rate, which may differ from the files'."""


def choose_spans(read: Reader, layout: Layout, plan: ExcerptPlan, progress: Progress) -> list[Span]:
    """Choose where a fit should look, from a scan of the whole signal."""
    if isinstance(read, FileScanner):
        return read.scan_files(plan, layout.rate, progress)
    return plan.spans(
        lambda start, stop: np.concatenate(read(start, stop).inputs), layout.length, layout.rate, progress
    )


def gather(
    read: Callable[[int, int], Array], length: int, spans: Sequence[Span], mixtures: int, progress: Progress
) -> Excerpts:
    """Read the spans. If the mixtures are not all independent in them, search the rest for more.

    The scan of the files cannot know where an earlier step, such as a painted mask, lets sound through.
    `read(start, stop)` gives (signals, channels, samples). The first `mixtures` signals are the mixtures.
    """
    pieces, parts = [], []
    for index, span in enumerate(spans):
        progress(0.5 * index / len(spans))
        pieces.append(read(*span))
        parts.append(Moments.of(pieces[-1]))
    rank = Moments.pooled(parts).first(mixtures).rank()
    examined = sum(stop - start for start, stop in spans)
    remaining = _search_order(spans, length) if rank < mixtures else []
    for index, (start, stop) in enumerate(remaining):
        if rank == mixtures or examined >= _SEARCH_LIMITS[min(rank, 2)]:
            break
        progress(0.5 + 0.5 * index / len(remaining))
        examined += stop - start
        if Moments.pooled([*parts, Moments.of(read(start, stop))]).first(mixtures).rank() > rank:
            # The sound may only just reach into this piece, so its neighbours come along.
            pieces.append(read(max(0, start - _SEARCH_PIECE), min(length, stop + _SEARCH_PIECE)))
            parts.append(Moments.of(pieces[-1]))
            rank = Moments.pooled(parts).first(mixtures).rank()
    return Excerpts(pieces, Moments.pooled(parts), examined)


def _search_order(seen: Sequence[Span], length: int) -> list[Span]:
    """Cut the rest of the signal into pieces. They come in bit-reversed order, so every part is visited early."""
    gaps = np.array([0, *np.ravel(seen), length]).reshape(-1, 2).tolist()
    pieces = []
    for start, stop in gaps:
        pieces += [(first, min(first + _SEARCH_PIECE, stop)) for first in range(start, stop, _SEARCH_PIECE)]
    return [pieces[index] for index in sorted(range(len(pieces)), key=lambda index: f"{index:032b}"[::-1])]
