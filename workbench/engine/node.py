"""One step at work: it feeds a separator with blocks, and caches what comes out."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from workbench.core.arrays import Audio, Progress, trimmed
from workbench.core.parameters import MethodStage
from workbench.engine.cache import Cache, size_of
from workbench.engine.cancellation import cancellable, check_cancelled
from workbench.engine.file_scan import ScanningReader
from workbench.engine.fit_reader import FitReader
from workbench.engine.plan import SHORTEST_SPAN, Plan, Steps, StepUse, efficient_span, joined, needs_chunks, round_up
from workbench.engine.scan import spans
from workbench.engine.signals import Aligned, Scope, Signal, common_channels, content_key, files_behind, read_together
from workbench.methods.contract import Block, Layout, Report, Separator

CACHE_BLOCK = 8192
# Even whole-file scans keep an analysis this small: it evicts little, and spares the next scan the costly part.
_SMALL_ANALYSIS_BYTES = 2**17
# How much of each end of a signal is needed to tell a DC offset from a bass note.
_OFFSET_S = 0.4


def layout_of(inputs: Sequence[Signal], origin: Signal | None, guides: Sequence[Signal] = ()) -> Layout:
    channels = common_channels([*inputs, origin] if origin else inputs)
    return Layout(inputs[0].rate, channels, inputs[0].length, len(inputs), len(guides))


class Node:
    """A step renders in one of two ways.

    For playback, and in chains with little context, it renders just the span that is asked for.
    Otherwise it renders chunks on a fixed grid, which neighbouring reads and other threads share.
    """

    def __init__(
        self,
        separator: Separator,
        inputs: Sequence[Signal],
        origin: Signal | None,
        cache: Cache,
        guides: Sequence[Signal] = (),
    ) -> None:
        self.separator = separator
        self.layout = layout_of(inputs, origin, guides)
        self._material = [*inputs, origin] if origin else list(inputs)
        self.sources = [*self._material, *(Aligned(guide, self.layout.rate, self.layout.length) for guide in guides)]
        separator.check(self.layout)
        self.context = separator.context(self.layout)
        self.segment = separator.segment(self.layout)
        self._part = separator.part(self.layout)
        self._block = self._part or CACHE_BLOCK
        self.chunk = self.segment or efficient_span(self.context)
        self.key = self._key("render")
        self.fitted: Any = None
        self._cache = cache
        self._analysis_key = self._key("analyse")
        self._chunks = cache.shared_work(self.key)
        self._analyses = cache.shared_work(self._analysis_key)

    def _key(self, stage: MethodStage) -> str:
        keys = [signal.key for signal in self.sources]
        method = self.separator.name, self.separator.version
        return content_key(method, stage, self.separator.values_up_to(stage), keys, self.layout)

    def fit(self, fits: Cache, progress: Progress) -> None:
        """Must come before any read."""
        if not self.separator.provides("fit"):
            return
        key = self._key("fit")
        known = fits.get(key)
        if known is None:
            known = (self._run_fit(progress),)
            fits.put(key, known)
        self.fitted = known[0]

    def _run_fit(self, progress: Progress) -> Any:
        latest = 0.0

        def report(fraction: float) -> None:
            nonlocal latest
            latest = fraction
            progress(fraction)

        report(0.0)
        with closing(FitReader(self.sources)) as reader, cancellable(lambda: progress(latest)):
            files = files_behind(self.sources[: self.layout.inputs])
            read = ScanningReader(
                lambda start, stop: self._as_block(start, stop, 0, reader.read(start, stop)), files, self._cache
            )
            return self.separator.fit(read, self.layout, report)

    def report(self) -> Report:
        """The same object for as long as the step is unchanged, which spares the window from drawing it again."""
        report = self._cache.get((self.key, "report"))
        if report is None:
            report = self.separator.report(self.layout, self.fitted)
            self._cache.put((self.key, "report"), report)
        return report

    def _as_block(self, start: int, stop: int, context: int, pieces: Sequence[Audio]) -> Block:
        """Make a block from a piece of each source. Mono material is spread over the step's channels."""
        channels, count = self.layout.channels, len(self._material)
        audio = [piece if len(piece) == channels else np.repeat(piece, channels, axis=0) for piece in pieces[:count]]
        inputs = tuple(audio[: self.layout.inputs])
        origin = audio[-1] if count > self.layout.inputs else None
        return Block(self.layout, start, stop, context, inputs, origin, self.fitted, guides=tuple(pieces[count:]))

    def block(self, start: int, stop: int, scope: Scope) -> Block:
        """Any span, without its analysis."""
        passes_an_end = start < self.context or stop + self.context > self.layout.length
        # A method with segments takes the offset out of each one by itself.
        if self.segment or not self.context or not passes_an_end:
            return self._block_with(self.context, start, stop, scope)
        # Otherwise a DC offset would end in a step, which filters and masks turn into a click.
        wide = self._block_with(max(self.context, round(_OFFSET_S * self.layout.rate)), start, stop, scope)
        spare = wide.context - self.context
        inputs = tuple(trimmed(replace(wide, inputs=(audio,)).continued().inputs[0], spare) for audio in wide.inputs)
        origin = None if wide.origin is None else trimmed(wide.origin, spare)
        guides = tuple(trimmed(guide, spare) for guide in wide.guides)
        return replace(wide, context=self.context, inputs=inputs, origin=origin, guides=guides)

    def _block_with(self, context: int, start: int, stop: int, scope: Scope) -> Block:
        pieces = read_together(self.sources, start - context, stop + context, scope)
        return self._as_block(start, stop, context, pieces)

    def blocks(self, start: int, stop: int, scope: Scope) -> list[Block]:
        """Consecutive blocks, ready to render, that cover the span: itself, or whole parts of segments."""
        if not self.segment:
            return [self.block(start, stop, scope)]
        pieces = spans(start - start % self._part, round_up(stop, self._part), self.segment)
        return [self._analysed(self.block(*piece, scope), scope) for piece in pieces]

    def _analysed(self, block: Block, scope: Scope) -> Block:
        """The block with the analysis of the segment that it lies in."""
        if not self.segment:
            return block
        first = block.start - block.start % self.segment
        key = (self._analysis_key, first, self.context)

        def whole_segment() -> Block:
            is_whole = block.stop - block.start == self.segment
            return block if is_whole else self.block(first, first + self.segment, scope)

        def analyse(segment: Block) -> Any:
            analysis = self.separator.analyse(segment)
            if scope.keep or size_of(analysis) <= _SMALL_ANALYSIS_BYTES:
                self._cache.put(key, analysis)
            return analysis

        analysis = self._analyses.task(key).result(lambda: self._cache.get(key), whole_segment, analyse)
        return replace(block, analysis=analysis)

    def read(self, output: int, start: int, stop: int, scope: Scope) -> Audio:
        first, last, outputs = scope.recent.get(self.key, (0, 0, ()))
        if not first <= start < stop <= last:
            check_cancelled()
            plan = scope.plan or Plan(start, stop, {})
            if self._renders_chunks(stop - start, scope, plan):
                return self._read_chunks(output, start, stop, scope, plan)
            first, last = (start, stop) if scope.keep else plan.widened(self.key, start, stop)
            first, last, outputs = self._gather(max(first, 0), min(last, self.layout.length), scope)
            scope.recent[self.key] = (first, last, outputs)
        return outputs[output][:, start - first : stop - first]

    def _gather(self, start: int, stop: int, scope: Scope) -> tuple[int, int, Sequence[Audio]]:
        """All outputs over a span that includes this one. Adjacent misses are rendered as one, to share context."""
        size = self._block
        cached = self._cached_blocks(start, stop)
        if not scope.keep and not self.segment and not any(cached.values()):
            return start, stop, self._render(self.block(start, stop, scope), scope)
        pieces: list[Sequence[Audio]] = []
        for missing, run in groupby(cached, key=lambda index: cached[index] is None):
            indices = list(run)
            if not missing:
                pieces += [cached[index] for index in indices]
                continue
            first, last = indices[0] * size, (indices[-1] + 1) * size
            # A segment at a time, since its analysis may be many times the size of its audio.
            for span in spans(first, last, self.segment or last):
                pieces.append(self._render(self.block(*span, scope), scope))
        return min(cached) * size, (max(cached) + 1) * size, _end_to_end(pieces)

    def _render(self, block: Block, scope: Scope) -> Sequence[Audio]:
        """All outputs of a block, which also enter the cache if the scope says so."""
        check_cancelled()
        outputs = self.separator.render(self._analysed(block, scope))
        if scope.keep:
            self._keep(block.start, outputs)
        return outputs

    def _keep(self, start: int, outputs: Sequence[Audio]) -> None:
        for offset in range(0, outputs[0].shape[1], self._block):
            parts = tuple(audio[:, offset : offset + self._block].copy() for audio in outputs)
            self._cache.put((self.key, (start + offset) // self._block), parts)

    def _cached_blocks(self, start: int, stop: int) -> dict[int, Any]:
        """By index, the outputs of each block that the span touches, or None where the cache lacks them."""
        return {index: self._cache.get((self.key, index)) for index in _touching(start, stop, self._block)}

    def _renders_chunks(self, length: int, scope: Scope, plan: Plan) -> bool:
        if self._part == self.chunk:
            return True  # The method cannot render less than that.
        if scope.passes == "several" and not scope.keep:
            return self.context > 0
        # Rounding a short read up to a chunk would delay playback's answer to a slider.
        is_long = length >= self.chunk or (plan.is_long and not scope.keep)
        return is_long and (needs_chunks(plan.steps) or not self._chunks.spool.is_empty)

    def _read_chunks(self, output: int, start: int, stop: int, scope: Scope, plan: Plan) -> Audio:
        self._chunks.hold(_touching(*plan.needed_soon(self.key, start, stop), self.chunk))
        waiting = {index: self._chunks.task(index) for index in _touching(start, stop, self.chunk)}
        pieces: dict[int, Audio] = {}
        while waiting:
            # Chunks that another thread has begun come last, so that this one does not idle meanwhile.
            index = min(waiting, key=lambda index: waiting[index].begun)
            first = index * self.chunk
            audio = self._chunk_outputs(index, scope, plan)[output]
            pieces[index] = audio[:, max(0, start - first) : stop - first]
            del waiting[index]
        return _end_to_end([[pieces[index]] for index in sorted(pieces)])[0]

    def _chunk_outputs(self, index: int, scope: Scope, plan: Plan) -> Sequence[Audio]:
        start = index * self.chunk
        stop = min(start + self.chunk, round_up(self.layout.length, self._block))

        def find() -> Sequence[Audio] | None:
            cached = list(self._cached_blocks(start, stop).values())
            return _end_to_end(cached) if all(cached) else self._chunks.spool.get(index)

        def render(block: Block) -> Sequence[Audio]:
            outputs = self._render(block, scope)
            if self._is_worth_spooling(scope, plan):
                self._chunks.spool.put(index, outputs)
            return outputs

        return self._chunks.task(index).result(find, lambda: self.block(start, stop, scope), render)

    def _is_worth_spooling(self, scope: Scope, plan: Plan) -> bool:
        """Whether a chunk is likely to be needed again after its readers have moved on."""
        if scope.passes == "unknown":
            # Tiles are read in any order, and each needs this step far into its neighbours.
            return not scope.keep and plan.reach(self.key) >= SHORTEST_SPAN
        return scope.passes == "several"


def _touching(start: int, stop: int, size: int) -> range:
    """The indices of the pieces of this size that a span touches."""
    return range(start // size, (stop - 1) // size + 1)


def _end_to_end(pieces: Sequence[Sequence[Audio]]) -> Sequence[Audio]:
    """Join consecutive pieces, each of which holds the same outputs."""
    if len(pieces) == 1:
        return pieces[0]
    return [np.concatenate(parts, axis=1) for parts in zip(*pieces, strict=True)]


class StemSignal(Signal):
    def __init__(self, node: Node, output: int) -> None:
        layout = node.layout
        super().__init__(content_key(node.key, output), layout.rate, layout.channels, layout.length, node.sources)
        self.context += node.context
        self._node, self._output = node, output

    @cached_property
    def steps(self) -> Steps:
        node = self._node
        earlier = joined((signal.steps for signal in node.sources), node.context)
        return {**earlier, node.key: StepUse(node.context, node.chunk, segmented=node.segment > 0)}

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        return self._node.read(self._output, start, stop, scope)
