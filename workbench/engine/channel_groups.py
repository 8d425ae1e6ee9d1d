"""Runs a method that takes a fixed number of channels on audio that has another number."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, part_of
from workbench.core.plots import Trace
from workbench.engine.file_scan import ScanningReader
from workbench.methods.contract import Block, Layout, Mask, Reader, Report, Separator


class ChannelGroups:
    """Stands in for the separator. Its fits and analyses hold one entry for each group of channels.

    A short group is filled with copies of its channels, whose stems are averaged. So the stems still add up.
    Reports, traces and directions are those of the first group.
    """

    def __init__(self, separator: Separator, layout: Layout, size: int) -> None:
        self._separator = separator
        self._layout = replace(layout, channels=size)
        firsts = range(0, layout.channels, size)
        self._groups = [range(first, min(first + size, layout.channels)) for first in firsts]
        self._indices = range(len(self._groups))

    def fit(self, read: ScanningReader, layout: Layout, progress: Progress) -> list[Any]:
        readers = [replace(read, read=partial(self._read_group, read, index)) for index in self._indices]
        return [self._separator.fit(readers[i], self._layout, self._share(progress, i)) for i in self._indices]

    def analyse(self, block: Block) -> list[Any]:
        return [self._separator.analyse(self._group(block, index)) for index in self._indices]

    def estimate(self, block: Block, progress: Progress) -> Array:
        estimate = self._separator.estimate
        return np.stack([estimate(self._group(block, index), self._share(progress, index)) for index in self._indices])

    def render(self, block: Block) -> list[Audio]:
        by_group = [self._separator.render(self._group(block, index)) for index in self._indices]
        return [self._joined(parts) for parts in zip(*by_group, strict=True)]

    def masks(self, block: Block) -> dict[str, Mask]:
        by_group = [self._separator.masks(self._group(block, index)) for index in self._indices]
        joined = {}
        for stem, mask in by_group[0].items():
            shape = (self._layout.channels, *mask.gains.shape[1:])
            gains = self._joined([np.broadcast_to(masks[stem].gains, shape) for masks in by_group])
            joined[stem] = replace(mask, gains=gains)
        return joined

    def report(self, layout: Layout, fitted: list[Any] | None) -> Report:
        return self._separator.report(self._layout, fitted and fitted[0])

    def directions(self, layout: Layout, fitted: list[Any] | None) -> dict[str, float]:
        return self._separator.directions(self._layout, fitted and fitted[0])

    def inspect(self, blocks: Sequence[Block]) -> Report:
        return self._separator.inspect([self._group(block, 0) for block in blocks])

    def trace(self, block: Block) -> Trace | None:
        return self._separator.trace(self._group(block, 0))

    def _read_group(self, read: Reader, index: int, start: int, stop: int) -> Block:
        return self._group(read(start, stop), index)

    def _group(self, block: Block, index: int) -> Block:
        channels = np.resize(self._groups[index], self._layout.channels)
        return replace(
            block,
            layout=self._layout,
            inputs=tuple(audio[channels] for audio in block.inputs),
            origin=None if block.origin is None else block.origin[channels],
            fitted=None if block.fitted is None else block.fitted[index],
            analysis=None if block.analysis is None else block.analysis[index],
        )

    def _joined(self, parts: Sequence[Array]) -> Array:
        """Join one array from each group along the first axis, which holds channels. Copies are averaged."""
        channels = []
        for group, part in zip(self._groups, parts, strict=True):
            channels += [part[offset :: len(group)].mean(axis=0) for offset in range(len(group))]
        return np.stack(channels)

    def _share(self, progress: Progress, index: int) -> Progress:
        return part_of(progress, index / len(self._groups), (index + 1) / len(self._groups))
