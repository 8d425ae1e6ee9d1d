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
from workbench.methods.contract import Block, Layout, Mask, Separator
from workbench.methods.learned_hpss.features import FEATURE_REACH, drum_bands
from workbench.methods.learned_hpss.network import FRAME_MULTIPLE, NETWORK_REACH, drum_odds
from workbench.methods.masking import masks_of

_SEGMENT_FRAMES = 256
_PART_FRAMES = 16
# The last term covers the frames that are centred outside a segment but overlap it.
_MARGIN_FRAMES = NETWORK_REACH + FEATURE_REACH + FRAME_MULTIPLE


@dataclass(frozen=True)
class LearnedHpss(Separator):
    name = "learned-hpss"
    title = "Drums (learned)"
    summary = "Splits drums from everything else with a small built-in network. It works offline, and live."
    idle_stem = 0

    balance_db: Annotated[
        float,
        Number(
            "Balance",
            "Higher gives what is in doubt to the drums, for a cleaner rest. Lower gives cleaner but thinner drums.",
            -24,
            24,
            unit="dB",
            stage="render",
        ),
    ] = 0.0
    sharpness: Annotated[
        float,
        Number(
            "Sharpness", "Higher leaks less but can warble. Lower sounds smoother.", 0.25, 8, log=True, stage="render"
        ),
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
        """Infer the log odds (frames, bands) of the frames that touch the segment, and measure the DC offsets."""
        bands, offsets = drum_bands(block.layout.rate), block.dc_offsets()
        stft, audio = bands.stft, block.without_dc(offsets).inputs[0]
        seen = range(block.start // stft.hop - _MARGIN_FRAMES, block.stop // stft.hop + _MARGIN_FRAMES)
        odds = drum_odds(bands.features(stft.forward(audio, block.start - block.context, seen)))
        wanted = stft.frames_touching(block.start, block.stop)
        return odds[wanted.start - seen.start : wanted.stop - seen.start].copy(), offsets

    def render(self, block: Block) -> list[Audio]:
        stft, (_, offsets) = drum_bands(block.layout.rate).stft, block.analysis
        frames = stft.frames_touching(block.start, block.stop)
        spectrum = stft.forward(block.without_dc(offsets).inputs[0], block.start - block.context, frames)
        spectrum *= self._drum_gains(block)
        percussive = stft.inverse(spectrum, block.start, block.stop)
        return [block.core(block.inputs[0]) - percussive, percussive]

    def masks(self, block: Block) -> dict[str, Mask]:
        stft = drum_bands(block.layout.rate).stft
        return masks_of(block, stft, {"harmonic": None, "percussive": self._drum_gains(block)})

    def _drum_gains(self, block: Block) -> Array:
        bands, (segment_odds, _) = drum_bands(block.layout.rate), block.analysis
        first = block.start // bands.stft.hop % _SEGMENT_FRAMES
        count = len(bands.stft.frames_touching(block.start, block.stop))
        odds = self.sharpness * (segment_odds[first : first + count] + self.balance_db * math.log(10) / 10)
        # This form of the sigmoid cannot overflow.
        return bands.to_bins(0.5 + 0.5 * np.tanh(odds / 2))
