"""What one read asks of each step behind it, and so how the steps can avoid doing any work twice."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

SHORTEST_SPAN = 2**17
_MAX_SPAN = 2**20
_SPAN_PER_CONTEXT = 16


def efficient_span(context: int) -> int:
    """Choose a length that stays in the processor's cache, but of whose work the context is only a small part."""
    length = max(SHORTEST_SPAN, min(_SPAN_PER_CONTEXT * context, _MAX_SPAN), 2 * context)
    return round_up(length, SHORTEST_SPAN // 2)


def round_up(length: int, unit: int) -> int:
    return -(-length // unit) * unit


@dataclass(frozen=True)
class StepUse:
    """How a signal depends on one step. All lengths are in samples."""

    context: int
    chunk: int
    """The length in which the step renders efficiently."""
    segmented: bool
    reach: int = 0
    """How far beyond a span of the signal the step is read: the context of everything in between."""


Steps = Mapping[str, StepUse]
"""The steps behind a signal, by the keys of their nodes."""


def joined(chains: Iterable[Steps], context: int = 0) -> Steps:
    """Join the steps behind several signals, for a reader that takes this much context of each."""
    steps: dict[str, StepUse] = {}
    for chain in chains:
        for key, use in chain.items():
            if key not in steps or steps[key].reach < use.reach + context:
                steps[key] = replace(use, reach=use.reach + context) if context else use
    return steps


def needs_chunks(steps: Steps) -> bool:
    """Whether neighbouring spans have so much work in common that the steps must share it, in chunks.

    Otherwise each span is rendered by itself, which copies less and wastes at most an eighth on context.
    """
    return any(use.segmented or _SPAN_PER_CONTEXT * (use.reach + use.context) > _MAX_SPAN for use in steps.values())


@dataclass(frozen=True)
class Plan:
    """The outermost read that is under way."""

    start: int
    stop: int
    steps: Steps

    @property
    def is_long(self) -> bool:
        """Whether this looks like part of a pass over the signal, and not like a probe of a few frames."""
        return self.stop - self.start >= SHORTEST_SPAN // 2

    def reach(self, key: str) -> int:
        return self.steps[key].reach if key in self.steps else 0

    def widened(self, key: str, start: int, stop: int) -> tuple[int, int]:
        """Widen a span of a step to all that other branches will ask of that step during this read."""
        if needs_chunks(self.steps):
            return start, stop  # The other branches take chunks.
        first, last = self.start - self.reach(key), self.stop + self.reach(key)
        # A signal that shifts or splices time reads its steps elsewhere, and then nothing is known.
        return (first, last) if first <= start and stop <= last else (start, stop)

    def needed_soon(self, key: str, start: int, stop: int) -> tuple[int, int]:
        """Given a span that is being read from a step, predict what this read and the next few will take from it.

        Later steps make it render ahead by their context, and its own stems are read only when the pass gets there.
        """
        uses = self.steps.values()
        lookahead = 2 * (self.stop - self.start)
        # `lead` is how far the step can run ahead of the outermost read, and `lag` how far behind it is still read.
        lead = self.reach(key) + sum(use.chunk for use in uses) + lookahead
        lag = min(self.reach(key), max((use.context for use in uses), default=0))
        first = min(start, self.start) if start - self.start <= lead else start
        return first - lag - min(lookahead, _MAX_SPAN), stop + lead
