"""One step at work: it feeds a separator with blocks, and caches what comes out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from workbench.arrays import Audio, Progress
from workbench.engine.cache import Cache, size_of
from workbench.engine.scan import spans
from workbench.engine.signals import Scope, Signal, common_channels, content_key, read_together
from workbench.parameters import Stage
from workbench.separators.base import Block, Layout, Report, Separator

CACHE_BLOCK = 8192
# Even whole-file scans keep an analysis this small: it evicts little, and spares the next scan the costly part.
_SMALL_ANALYSIS_BYTES = 2**17


def layout_of(inputs: Sequence[Signal], origin: Signal | None) -> Layout:
    channels = common_channels([*inputs, origin] if origin else inputs)
    return Layout(inputs[0].rate, channels, inputs[0].length, len(inputs))


class Node:
    def __init__(self, separator: Separator, inputs: Sequence[Signal], origin: Signal | None, cache: Cache) -> None:
        self.separator = separator
        self.sources = [*inputs, origin] if origin else list(inputs)
        self.layout = layout_of(inputs, origin)
        separator.check(self.layout)
        self.context = separator.context(self.layout)
        self.segment = separator.segment(self.layout)
        self._part = separator.part(self.layout)
        self.key = self._key("render")
        self.fitted: Any = None
        self._cache = cache

    def _key(self, stage: Stage) -> str:
        keys = [signal.key for signal in self.sources]
        return content_key(self.separator.name, stage, self.separator.values_up_to(stage), keys, self.layout)

    def fit(self, fits: Cache, progress: Progress) -> None:
        """Must come before any read."""
        if not self.separator.provides("fit"):
            return
        key = self._key("fit")
        known = fits.get(key)
        if known is None:
            progress(0.0)
            known = (self.separator.fit(lambda a, b: self._material(a, b, Scope()), self.layout, progress),)
            fits.put(key, known)
        self.fitted = known[0]

    def report(self) -> Report:
        """The same object for as long as the step is unchanged, which spares the window from drawing it again."""
        report = self._cache.get((self.key, "report"))
        if report is None:
            report = self.separator.report(self.layout, self.fitted)
            self._cache.put((self.key, "report"), report)
        return report

    def _material(self, start: int, stop: int, scope: Scope) -> tuple[tuple[Audio, ...], Audio | None]:
        shape = (self.layout.channels, stop - start)
        audio = [
            piece if piece.shape == shape else np.repeat(piece, shape[0], axis=0)
            for piece in read_together(self.sources, start, stop, scope)
        ]
        return tuple(audio[: self.layout.inputs]), audio[-1] if len(audio) > self.layout.inputs else None

    def blocks(self, start: int, stop: int, scope: Scope) -> list[Block]:
        """Consecutive blocks, ready to render, that cover the span: itself, or whole parts of segments."""
        if not self.segment:
            return [self.block(start, stop, scope)]
        key, blocks = self._key("analyse"), []
        for first in range(start - start % self.segment, stop, self.segment):
            whole = first, first + self.segment
            span = max(whole[0], start - start % self._part), min(whole[1], stop + -stop % self._part)
            block = self.block(*span, scope)
            analysis = self._cache.get((key, first, self.context))
            if analysis is None:
                analysis = self.separator.analyse(block if span == whole else self.block(*whole, scope))
                if scope.keep or size_of(analysis) <= _SMALL_ANALYSIS_BYTES:
                    self._cache.put((key, first, self.context), analysis)
            blocks.append(replace(block, analysis=analysis))
        return blocks

    def block(self, start: int, stop: int, scope: Scope) -> Block:
        """Any span, without its analysis."""
        inputs, origin = self._material(start - self.context, stop + self.context, scope)
        return Block(self.layout, start, stop, self.context, inputs, origin, self.fitted)

    def read(self, output: int, start: int, stop: int, scope: Scope) -> Audio:
        first, last, outputs = scope.recent.get(self.key, (0, 0, ()))
        if not first <= start < stop <= last:
            first, last, outputs = scope.recent[self.key] = self._gather(start, stop, scope)
        return outputs[output][:, start - first : stop - first]

    def _gather(self, start: int, stop: int, scope: Scope) -> tuple[int, int, Sequence[Audio]]:
        """All outputs over a span that includes this one. Adjacent misses are rendered as one, to share context."""
        size = self._part or CACHE_BLOCK
        cached = {index: self._cache.get((self.key, index)) for index in range(start // size, (stop - 1) // size + 1)}
        if not scope.keep and not self.segment and not any(cached.values()):
            return start, stop, self.separator.render(self.block(start, stop, scope))
        pieces: list[Sequence[Audio]] = []
        for missing, run in groupby(cached, key=lambda index: cached[index] is None):
            indices = list(run)
            if not missing:
                pieces += [cached[index] for index in indices]
                continue
            first, last = indices[0] * size, (indices[-1] + 1) * size
            # A segment at a time, since its analysis may be many times the size of its audio.
            for (block,) in (self.blocks(*span, scope) for span in spans(first, last, self.segment or last)):
                pieces.append(self.separator.render(block))
                for offset in range(0, block.stop - block.start, size) if scope.keep else ():
                    parts = tuple(audio[:, offset : offset + size].copy() for audio in pieces[-1])
                    self._cache.put((self.key, (block.start + offset) // size), parts)
        outputs = (
            pieces[0] if len(pieces) == 1 else [np.concatenate(parts, axis=1) for parts in zip(*pieces, strict=True)]
        )
        return min(cached) * size, (max(cached) + 1) * size, outputs


class StemSignal(Signal):
    def __init__(self, node: Node, output: int) -> None:
        layout = node.layout
        super().__init__(content_key(node.key, output), layout.rate, layout.channels, layout.length, node.sources)
        self.context += node.context
        self.segment = max(self.segment, node.segment)
        self._node, self._output = node, output

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        return self._node.read(self._output, start, stop, scope)
