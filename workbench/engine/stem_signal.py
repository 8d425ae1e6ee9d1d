"""Reads one output of a node, so that nothing is rendered twice.

For playback, and in chains with little context, the node renders just the span that is asked for.
Otherwise it renders chunks on a fixed grid, which neighbouring reads and other threads share.
Either way it renders all its outputs at once, and they are cached together under the node's key.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.core.arrays import Audio
from workbench.engine.cancellation import check_cancelled
from workbench.engine.plan import SHORTEST_SPAN, Plan, Steps, StepUse, joined, needs_chunks, round_up
from workbench.engine.scan import spans
from workbench.engine.signals import Scope, Signal, content_key
from workbench.methods.contract import Block

if TYPE_CHECKING:
    from workbench.engine.node import Node

CACHE_BLOCK = 8192


class StemSignal(Signal):
    """One output of a node, at the method's working rate. `Node.output` makes these."""

    def __init__(self, node: "Node", output: int) -> None:
        layout = node.layout
        super().__init__(content_key(node.key, output), layout.rate, layout.channels, layout.length, node.sources)
        self.context += node.context
        self._node, self._output = node, output
        self._block = node.part or CACHE_BLOCK

    @cached_property
    def steps(self) -> Steps:
        node = self._node
        earlier = joined((signal.steps for signal in node.sources), node.context)
        return {**earlier, node.key: StepUse(node.context, node.chunk, segmented=node.segment > 0)}

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        first, last, outputs = scope.recent.get(self._node.key, (0, 0, ()))
        if not first <= start < stop <= last:
            check_cancelled()
            plan = scope.plan or Plan(start, stop, {})
            if self._renders_chunks(stop - start, scope, plan):
                return self._read_chunks(start, stop, scope, plan)
            first, last = (start, stop) if scope.keep else plan.widened(self._node.key, start, stop)
            first, last, outputs = self._gather(max(first, 0), min(last, self.length), scope)
            scope.recent[self._node.key] = (first, last, outputs)
        return outputs[self._output][:, start - first : stop - first]

    def _gather(self, start: int, stop: int, scope: Scope) -> tuple[int, int, Sequence[Audio]]:
        """Get all outputs over a span that includes this one. Adjacent misses are rendered as one, to share context."""
        if self._node.estimates:
            # Rounding the span up to cache blocks would wait for segments that `is_ready` has not vouched for.
            return start, stop, self._render(self._node.block(start, stop, scope), replace(scope, keep=False))
        size = self._block
        cached = self._cached_blocks(start, stop)
        if not scope.keep and not self._node.segment and not any(cached.values()):
            return start, stop, self._render(self._node.block(start, stop, scope), scope)
        pieces: list[Sequence[Audio]] = []
        for missing, run in groupby(cached, key=lambda index: cached[index] is None):
            indices = list(run)
            if not missing:
                pieces += [cached[index] for index in indices]
                continue
            first, last = indices[0] * size, (indices[-1] + 1) * size
            # Segments are rendered one at a time, since an analysis may be many times the size of its audio.
            for span in spans(first, last, self._node.segment or last):
                pieces.append(self._render(self._node.block(*span, scope), scope))
        return min(cached) * size, (max(cached) + 1) * size, _end_to_end(pieces)

    def _render(self, block: Block, scope: Scope) -> Sequence[Audio]:
        outputs = self._node.render(block, scope)
        if scope.keep:
            self._keep(block.start, outputs)
        return outputs

    def _keep(self, start: int, outputs: Sequence[Audio]) -> None:
        for offset in range(0, outputs[0].shape[1], self._block):
            parts = tuple(audio[:, offset : offset + self._block].copy() for audio in outputs)
            self._node.cache.put((self._node.key, (start + offset) // self._block), parts)

    def _cached_blocks(self, start: int, stop: int) -> dict[int, Any]:
        """Look up, by index, the outputs of each block that the span touches. Those that the cache lacks are None."""
        return {index: self._node.cache.get((self._node.key, index)) for index in _touching(start, stop, self._block)}

    def _renders_chunks(self, length: int, scope: Scope, plan: Plan) -> bool:
        if self._node.estimates:
            return False  # Threads share the estimates already.
        if self._node.part == self._node.chunk:
            return True  # The method cannot render less than that.
        if scope.passes == "several" and not scope.keep:
            return self._node.context > 0
        # Rounding a short read up to a chunk would delay playback's answer to a slider.
        is_long = length >= self._node.chunk or (plan.is_long and not scope.keep)
        return is_long and (needs_chunks(plan.steps) or not self._node.shared_chunks.spool.is_empty)

    def _read_chunks(self, start: int, stop: int, scope: Scope, plan: Plan) -> Audio:
        self._node.shared_chunks.hold(_touching(*plan.needed_soon(self._node.key, start, stop), self._node.chunk))
        waiting = {index: self._node.shared_chunks.task(index) for index in _touching(start, stop, self._node.chunk)}
        pieces: dict[int, Audio] = {}
        while waiting:
            # Chunks that another thread has begun come last, so that this one does not idle meanwhile.
            index = min(waiting, key=lambda index: waiting[index].begun)
            first = index * self._node.chunk
            audio = self._chunk_outputs(index, scope, plan)[self._output]
            pieces[index] = audio[:, max(0, start - first) : stop - first]
            del waiting[index]
        return _end_to_end([[pieces[index]] for index in sorted(pieces)])[0]

    def _chunk_outputs(self, index: int, scope: Scope, plan: Plan) -> Sequence[Audio]:
        start = index * self._node.chunk
        stop = min(start + self._node.chunk, round_up(self.length, self._block))

        def find() -> Sequence[Audio] | None:
            cached = list(self._cached_blocks(start, stop).values())
            return _end_to_end(cached) if all(cached) else self._node.shared_chunks.spool.get(index)

        def render(block: Block) -> Sequence[Audio]:
            outputs = self._render(block, scope)
            if self._is_worth_spooling(scope, plan):
                self._node.shared_chunks.spool.put(index, outputs)
            return outputs

        return self._node.shared_chunks.task(index).result(find, lambda: self._node.block(start, stop, scope), render)

    def _is_worth_spooling(self, scope: Scope, plan: Plan) -> bool:
        """Whether a chunk is likely to be needed again after its readers have moved on."""
        if scope.passes == "unknown":
            # Tiles are read in any order, and each needs this step far into its neighbours.
            return not scope.keep and plan.reach(self._node.key) >= SHORTEST_SPAN
        return scope.passes == "several"


def _touching(start: int, stop: int, size: int) -> range:
    """The indices of the pieces of this size that a span touches."""
    return range(start // size, (stop - 1) // size + 1)


def _end_to_end(pieces: Sequence[Sequence[Audio]]) -> Sequence[Audio]:
    """Join consecutive pieces, each of which holds the same outputs."""
    if len(pieces) == 1:
        return pieces[0]
    return [np.concatenate(parts, axis=1) for parts in zip(*pieces, strict=True)]
