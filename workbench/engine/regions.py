"""Joins what a step gives with its own settings and with those of its regions into one signal, mask or trace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.core.plots import Trace
from workbench.engine.node import Node
from workbench.engine.signals import Scope, Signal, Sum, content_key
from workbench.methods.contract import Layout, Mask, Separator
from workbench.project.heirs import repairs_stems
from workbench.project.regions import pieces
from workbench.project.steps import Region, Step

FADE_S = 0.02
"""The length of a crossfade, which is centred on the region's edge."""


def idle_outputs(
    step: Step, stems: Sequence[str], inputs: Sequence[Signal], origin: Signal | None
) -> dict[str, Signal]:
    """What the stems hold where a step is off. Those that are left out are silent there."""
    if repairs_stems(step):  # Any further stems are new ones.
        return dict(zip(stems, inputs, strict=False))
    if not step.separator.adds_up:
        return {stem: inputs[min(index, len(inputs) - 1)] for index, stem in enumerate(stems)}
    return {stems[step.separator.idle_stem]: origin or Sum(inputs)}


def masks_with_regions(step: Step, nodes: Mapping[Separator, Node]) -> dict[str, Mask]:
    """Each frame takes the masks of the settings that hold at its centre."""
    masks = {separator: node.masks(0, node.input_layout.length) for separator, node in nodes.items()}
    own = masks[step.separator]
    if any(_grids(other) != _grids(own) for other in masks.values()):
        raise WorkbenchError(
            f"the masks of {step.separator.name} cannot be joined, because a region changes its transform or its stems"
        )
    node = nodes[step.separator]
    audible_while_off = idle_outputs(step, step.separator.stems(node.layout), node.inputs, None)
    joined = {}
    for stem, mask in own.items():
        gains = mask.gains
        for region in step.regions:
            is_inside = (region.start_s <= mask.seconds) & (mask.seconds < region.stop_s)
            regional = float(stem in audible_while_off) if region.off else masks[step.separator_in(region)][stem].gains
            gains = np.where(is_inside[:, None], regional, gains).astype(np.float32, copy=False)
        joined[stem] = replace(mask, gains=gains)
    return joined


def _grids(masks: Mapping[str, Mask]) -> dict[str, object]:
    return {stem: (mask.stft, mask.rate, mask.applies_to) for stem, mask in masks.items()}


class Tracer:
    """The curve that a step draws over the mixture. It follows the regions, and has a gap where the step is off."""

    def __init__(self, step: Step, nodes: Mapping[Separator, Node]) -> None:
        self._step, self._nodes = step, nodes
        own = nodes[step.separator]
        self.input_layout, self.sources = own.input_layout, own.sources
        self.key = content_key([node.key for node in nodes.values()], step.regions)

    def trace(self, start: int, stop: int, scope: Scope) -> Trace | None:
        rate, parts = self.input_layout.rate, []
        for piece in pieces(self._step, (start / rate, stop / rate)):
            node = self._nodes[self._step.separator if piece.off else self._step.separator_in(piece)]
            # Tracing the whole span keeps the frames where they would be without the regions.
            if trace := node.trace(start, stop, scope):
                first_s = piece.start_s if piece.start_s > start / rate else -np.inf
                last_s = piece.stop_s if piece.stop_s < stop / rate else np.inf
                is_inside = (first_s <= trace.seconds) & (trace.seconds < last_s)
                values = np.where(piece.off, np.nan, trace.values[is_inside])
                parts.append(replace(trace, seconds=trace.seconds[is_inside], values=values))
        if not parts:
            return None
        seconds, values = np.concatenate([p.seconds for p in parts]), np.concatenate([p.values for p in parts])
        return replace(parts[0], seconds=seconds, values=values)


@dataclass(frozen=True)
class _Span:
    start: int
    stop: int
    signal: Signal | None


class Crossfaded(Signal):
    """One signal, with others in its place over spans of time. None stands for silence.

    All stems of a step fade alike, with weights that sum to one, so they still add up during a fade.
    """

    def __init__(
        self, layout: Layout, base: Signal | None, regions: Sequence[Region], signals: Sequence[Signal | None]
    ) -> None:
        self._base, self._half_fade = base, max(1, round(FADE_S * layout.rate / 2))
        self._spans = []
        for region, signal in zip(regions, signals, strict=True):
            start, stop = round(region.start_s * layout.rate), round(region.stop_s * layout.rate)
            # There is nothing to fade from or to beyond the ends.
            start = start if start > 0 else -self._half_fade
            stop = stop if stop < layout.length else max(start, layout.length) + self._half_fade
            self._spans.append(_Span(start, stop, signal))
        parts = [(span.start, span.stop, span.signal and span.signal.key) for span in self._spans]
        key = content_key("regions", base and base.key, parts, layout)
        inputs = [signal for signal in (base, *signals) if signal]
        super().__init__(key, layout.rate, layout.channels, layout.length, inputs)

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        total = np.zeros((self.channels, stop - start), np.float32)
        base_weight = np.ones(stop - start, np.float32)
        for span in self._spans:
            first, last = max(start, span.start - self._half_fade), min(stop, span.stop + self._half_fade)
            if first >= last:
                continue
            samples, part = np.arange(first, last), slice(first - start, last - start)
            weight = self._fade_in(samples - span.start) - self._fade_in(samples - span.stop)
            base_weight[part] -= weight
            if span.signal:
                total[:, part] += weight * span.signal.read(first, last, scope)
        if self._base and base_weight.any():
            total += base_weight * self._base.read(start, stop, scope)
        return total

    def _fade_in(self, samples_after_edge: Array) -> Array:
        """A raised cosine from 0 to 1."""
        position = np.clip(samples_after_edge / self._half_fade, -1, 1)
        return (0.5 + 0.5 * np.sin(np.pi / 2 * position)).astype(np.float32)
