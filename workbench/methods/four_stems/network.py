"""Runs the built-in network, and turns its odds into stems. packaging/training makes it; docs/learned.md has its card.

For each band of each frame the network gives every stem's log odds z, twice: for the mean of the channels ("mid"), and
for each channel's difference from that mean ("side"). The odds are cached, and the sliders only act on them.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.methods.contract import MID_AND_SIDE, Block, Layout, Mask, Separator
from workbench.methods.four_stems.grid import BINS, FRAME_MULTIPLE, REACH, band_of_each_bin, stft_at
from workbench.methods.masking import masks_of
from workbench.methods.networks import built_in_session

LOG_ODDS_PER_DB = math.log(10) / 10

_STEREO_SHARE = 1e-5
"""Two channels count as one signal if either explains all but this share of the other's power."""
_SEGMENT_FRAMES = 416
_PART_FRAMES = 8
# Two more frames are centred outside a segment but overlap it.
_MARGIN_FRAMES = math.ceil((REACH + 2) / FRAME_MULTIPLE) * FRAME_MULTIPLE


def log_odds(spectrum: Array) -> Array:
    """Turn a spectrum (1 or 2 channels, frames, bins) into log odds (mid and any side, stems, frames, bands)."""
    channels, frames, bins = spectrum.shape
    planes = np.zeros((2, channels, frames, BINS), np.float32)
    planes[0, ..., :bins], planes[1, ..., :bins] = spectrum[..., :BINS].real, spectrum[..., :BINS].imag
    # Scaling keeps the squares of very loud and very quiet audio within float32.
    planes *= np.float32(1 / max(float(np.abs(planes).max()), 1e-30))
    products = np.einsum("pcfb,pdfb->cd", planes, planes, dtype=np.float64)
    is_mono = products[0, -1] ** 2 >= (1 - _STEREO_SHARE) * products[0, 0] * products[-1, -1]
    if is_mono:
        # One signal may lie on one side, or be inverted there. That says nothing about its stems.
        planes = planes[:, [products.diagonal().argmax()]]
    (odds,) = built_in_session("four-stems.onnx").run(None, {"spectrum": planes})
    return odds[[0] * channels] if is_mono else odds


class NetworkSeparator(Separator):
    """A method that masks by the network's odds. The stem `idle_stem` gets what the others leave, and any DC offset."""

    @abstractmethod
    def shares(self, odds: Array) -> dict[str, Array]:
        """Turn log odds (2 or 1, stems, frames, bands) into the masks of all stems but the idle one, in their order."""

    def working_channels(self, layout: Layout) -> int:
        """Surround channels and microphone arrays have no common middle, so each channel is split on its own."""
        return layout.channels if layout.channels <= 2 else 1

    def context(self, layout: Layout) -> int:
        stft = stft_at(layout.rate)
        return _MARGIN_FRAMES * stft.hop + stft.length

    def segment(self, layout: Layout) -> int:
        return _SEGMENT_FRAMES * stft_at(layout.rate).hop

    def part(self, layout: Layout) -> int:
        return _PART_FRAMES * stft_at(layout.rate).hop

    def analyse(self, block: Block) -> tuple[Array, Audio]:
        """Infer the log odds of the frames that touch the segment, and measure the DC offsets."""
        stft, offsets = stft_at(block.layout.rate), block.dc_offsets()
        first = block.start // stft.hop - _MARGIN_FRAMES
        last = math.ceil(min(block.stop, block.layout.length) / stft.hop / FRAME_MULTIPLE) * FRAME_MULTIPLE
        seen = range(first, max(last, first) + _MARGIN_FRAMES)
        odds = log_odds(stft.forward(block.without_dc(offsets).inputs[0], block.start - block.context, seen))
        wanted = stft.frames_touching(block.start, block.stop)
        odds = odds[:, :, wanted.start - first : wanted.stop - first]
        # The network is not run on the silence after the signal's end.
        return np.pad(odds, ((0, 0), (0, 0), (0, len(wanted) - odds.shape[2]), (0, 0))), offsets

    def render(self, block: Block) -> list[Audio]:
        stft, (_, offsets) = stft_at(block.layout.rate), block.analysis
        frames = stft.frames_touching(block.start, block.stop)
        spectrum = stft.forward(block.without_dc(offsets).inputs[0], block.start - block.context, frames)
        mid = spectrum.mean(axis=0)
        sides = spectrum - mid
        stems = [
            stft.inverse(gains[0] * mid + gains[-1] * sides, block.start, block.stop) for _, gains in self._gains(block)
        ]
        stems.insert(self.idle_stem % (len(stems) + 1), block.core(block.inputs[0]) - sum(stems))
        return stems

    def masks(self, block: Block) -> dict[str, Mask]:
        gains = dict.fromkeys(self.stems(block.layout)) | dict(self._gains(block))
        applies_to = "input" if block.layout.channels == 1 else MID_AND_SIDE
        return masks_of(block, stft_at(block.layout.rate), gains, applies_to)

    def _gains(self, block: Block) -> Iterator[tuple[str, Array]]:
        stft, (odds, _) = stft_at(block.layout.rate), block.analysis
        first = block.start // stft.hop % _SEGMENT_FRAMES
        count = len(stft.frames_touching(block.start, block.stop))
        bands = band_of_each_bin(stft.bins)
        for stem, share in self.shares(odds[:, :, first : first + count]).items():
            yield stem, share.take(bands, axis=-1)
