"""Drums against everything else, by a mask that a small network infers from the spectrogram.

The network gives the log odds z that each mel band of each frame is drums. The percussive mask is
sigmoid(sharpness × (z + balance)), so both settings act on stored odds without running the network again.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.parameters import Number
from workbench.methods.contract import Block, Layout, Separator
from workbench.methods.learned_hpss.features import FEATURE_REACH, drum_bands
from workbench.methods.learned_hpss.network import FRAME_MULTIPLE, NETWORK_REACH, drum_odds

_SEGMENT_FRAMES = 256
_PART_FRAMES = 16
# The last term covers the frames that are centred outside a segment but overlap it.
_MARGIN_FRAMES = NETWORK_REACH + FEATURE_REACH + FRAME_MULTIPLE


@dataclass(frozen=True)
class LearnedHpss(Separator):
    name = "learned-hpss"
    title = "Drums (learned)"
    summary = "Splits drums from everything else with a small built-in network. It works offline, and live."

    balance_db: Annotated[
        float,
        Number(
            "Balance",
            "Higher gives what is in doubt to the drums, for a cleaner rest. Lower gives cleaner but thinner drums.",
            -24,
            24,
            unit="dB",
        ),
    ] = 0.0
    sharpness: Annotated[
        float,
        Number("Sharpness", "Higher leaks less but can warble. Lower sounds smoother.", 0.25, 8, log=True),
    ] = 1.0

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("harmonic", "percussive")

    def context(self, layout: Layout) -> int:
        stft = drum_bands(layout.rate).stft
        return _MARGIN_FRAMES * stft.hop + stft.length // 2

    def segment(self, layout: Layout) -> int:
        return _SEGMENT_FRAMES * drum_bands(layout.rate).stft.hop

    def part(self, layout: Layout) -> int:
        return _PART_FRAMES * drum_bands(layout.rate).stft.hop

    def analyse(self, block: Block) -> tuple[Array, Audio]:
        """The log odds (frames, bands) of the frames that touch the segment, and the DC offsets, which are no drums."""
        bands, offsets = drum_bands(block.layout.rate), block.offsets()
        stft, audio = bands.stft, block.less(offsets).inputs[0]
        seen = range(block.start // stft.hop - _MARGIN_FRAMES, block.stop // stft.hop + _MARGIN_FRAMES)
        odds = drum_odds(bands.features(stft.forward(audio, block.start - block.context, seen)))
        wanted = stft.frames_touching(block.start, block.stop)
        return odds[wanted.start - seen.start : wanted.stop - seen.start].copy(), offsets

    def render(self, block: Block) -> list[Audio]:
        bands, (all_odds, offsets) = drum_bands(block.layout.rate), block.analysis
        frames = bands.stft.frames_touching(block.start, block.stop)
        stored = all_odds[block.start // bands.stft.hop % _SEGMENT_FRAMES :][: len(frames)]
        odds = self.sharpness * (stored + self.balance_db * math.log(10) / 10)
        spectrum = bands.stft.forward(block.less(offsets).inputs[0], block.start - block.context, frames)
        # This form of the sigmoid cannot overflow.
        spectrum *= bands.to_bins(0.5 + 0.5 * np.tanh(odds / 2))
        percussive = bands.stft.inverse(spectrum, block.start, block.stop)
        return [block.core(block.inputs[0]) - percussive, percussive]
