"""Fills in a gap or a blemish that the user has selected, from the sound on both sides of it.

An autoregressive model is fitted to the sides, and the span gets the samples that it predicts best (Janssen et al.
1986). That is too slow for a long span, into which each side is continued instead, with a crossfade (Kauppinen and Roth
2002). Notes carry on through the span. What cannot be predicted, such as noise, fades towards its middle.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.parameters import Intervals, Spans
from workbench.methods.contract import Block, Layout, Separator

SPANS = Spans("Spans", "The spans of time that are filled in.", longest_s=0.5, most=500, of_one_song=True)

# A model must reach back about as far as it is to predict. Its cost grows with the square of its order.
_SHORTEST_ORDER_S, _MAX_ORDER = 0.015, 3000
_SIDE_PER_ORDER = 3
_MAX_SOLVED_SAMPLES = 4000
# The model is fitted with white noise this far down. An empty band, as in MP3 or Ogg, would else leave the span silent.
_DITHER = 1e-3


@dataclass(frozen=True)
class Fill(Separator):
    name = "fill"
    title = "Fill in"
    summary = "Replaces a selected gap or blemish with what its surroundings predict."
    idle_stem = 0
    repairs = repairs_one_input = by_hand = True

    spans: Annotated[Intervals, SPANS] = ()

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("clean", "blemishes")

    def check(self, layout: Layout) -> None:
        SPANS.require_within(self.spans, layout.length / layout.rate)

    def context(self, layout: Layout) -> int:
        longest = max((stop - start for start, stop in self._in_samples(layout)), default=0)
        return longest + _side_length(longest, layout.rate)

    def render(self, block: Block) -> list[Audio]:
        audio, offset = block.inputs[0], block.start - block.context
        clean = audio.copy()
        spans = self._in_samples(block.layout)
        edges = [0, *np.ravel(spans).tolist(), block.layout.length]
        for index, (start, stop) in enumerate(spans):
            if start < block.stop and stop > block.start:
                # A side ends at the next span, whose samples are no more to be trusted than this one's.
                side = _side_length(stop - start, block.layout.rate)
                first, last = max(start - side, edges[2 * index]), min(stop + side, edges[2 * index + 3])
                for channel, filled in zip(audio, clean, strict=True):
                    before, after = channel[first - offset : start - offset], channel[stop - offset : last - offset]
                    filled[start - offset : stop - offset] = _bridge(before, after, stop - start)
        return [block.core(clean), block.core(audio - clean)]

    def _in_samples(self, layout: Layout) -> list[tuple[int, int]]:
        spans = np.minimum(np.round(np.multiply(self.spans, layout.rate)), layout.length).astype(int).tolist()
        return [(start, stop) for start, stop in spans if start < stop]


def _side_length(missing: int, rate: int) -> int:
    return _SIDE_PER_ORDER * round(min(max(missing, _SHORTEST_ORDER_S * rate), _MAX_ORDER))


def _bridge(before: Audio, after: Audio, length: int) -> Array:
    shorter, longer = sorted([len(before), len(after)])
    if length <= _MAX_SOLVED_SAMPLES and shorter >= longer // _SIDE_PER_ORDER > 0:
        return _solved(before, after, length, longer // _SIDE_PER_ORDER)
    fade = np.sin(np.pi / 2 * (np.arange(length) + 0.5) / length) ** 2
    # A side that is cut short, as at an end of the signal, counts less.
    forward, backward = (1 - fade) * len(before), fade * len(after)
    mixed = forward * _continued(before, length) + backward * _continued(after[::-1], length)[::-1]
    return mixed / (forward + backward) if longer else mixed


def _solved(before: Audio, after: Audio, length: int, order: int) -> Array:
    from workbench.dsp.autoregression import burg, error_slopes, least_squares_excess

    samples = np.concatenate([before, np.zeros(length), after])
    dither = _DITHER * samples.std() * np.random.default_rng(0).standard_normal(len(samples))
    model = burg(samples + dither, np.repeat([True, False, True], [len(before), length, len(after)]), order)
    slopes = error_slopes(samples[len(before) - order : len(before) + length + order], model)
    return -least_squares_excess(slopes, model)[0]


def _continued(side: Audio, length: int) -> Array:
    from workbench.dsp.autoregression import burg, continuation

    samples = side.astype(float, order="C")
    model = burg(samples, np.ones(len(samples), bool), len(samples) // _SIDE_PER_ORDER)
    return continuation(samples, model, length)
