"""What `repet-sim` and `2dft` share: given a model of the repeating magnitudes, the mask and the two stems."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.parameters import Number
from workbench.dsp.offsets import centre_frames
from workbench.dsp.stft import Stft
from workbench.methods.contract import Block, Layout, Mask, Separator
from workbench.methods.masking import MaskKind, WindowMs, masks_of, transform

# Longer segments share more of their context; shorter ones answer a slider sooner.
_FRAMES_PER_SEGMENT = 256
_SHORTEST_SEGMENT = 8192
_FRAMES_AT_ONCE = 16  # Few enough to stay in the processor's cache.
# Bounds a block's memory at high rates and with many channels. At 48 kHz it is nearly three minutes of stereo.
_MAX_CONTEXT_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Repeats:
    """One segment's frames, each array shaped (channels, frames, bins)."""

    spectrum: Array
    share: Array
    """The model's magnitude over the mixture's. It may exceed one, and lacks the first axis if channels share it."""


def share_of(model: Array, magnitude: Array) -> Array:
    """Divide the model by the magnitude, in a way that stays finite in silence."""
    return model / np.maximum(magnitude, 1e-6 * model + np.float32(1e-35))


@dataclass(frozen=True)
class Repeating(Separator):
    idle_stem = 0

    balance_db: Annotated[
        float,
        Number(
            "Background share",
            "Higher gives more to the background, for a purer foreground. Lower leaves a purer background.",
            -12,
            12,
            unit="dB",
            stage="render",
            ends=("purer background", "purer foreground"),
        ),
    ] = 1.5
    lowest_hz: Annotated[
        float,
        Number(
            "Foreground from",
            "Everything below this is background, which keeps bass and kick out of a voice.",
            0,
            2000,
            unit="Hz",
            log=True,
            on_spectrogram=True,
            stage="render",
            ends=("keeps low notes", "no bass or kick"),
        ),
    ] = 100.0
    mask: MaskKind = "soft"
    window_ms: WindowMs = 93.0

    def stft(self, layout: Layout) -> Stft:
        return transform(self.window_ms, layout.rate)

    @abstractmethod
    def analyse(self, block: Block) -> Repeats: ...

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("background", "foreground")

    def segment(self, layout: Layout) -> int:
        stft, whole_signal = self.stft(layout), 2 ** layout.length.bit_length()
        return max(min(_FRAMES_PER_SEGMENT * stft.hop, whole_signal), 2 * stft.length, _SHORTEST_SEGMENT)

    def frames_in(self, seconds: float, layout: Layout) -> int:
        """Count the frames in a span to search, which is limited by the signal's length and by memory."""
        stft = self.stft(layout)
        samples = min(seconds * layout.rate, layout.length + 2 * stft.length, _MAX_CONTEXT_VALUES / layout.channels)
        return math.ceil(samples / stft.hop)

    def spectra(self, block: Block, frames: range, own: range) -> tuple[Array, Array]:
        """Compute the spectrum of the segment's `own` frames, and the magnitudes of all `frames`.

        Both are (channels, frames, bins). They leave out any DC offset, so that it stays in the background.
        """
        stft = self.stft(block.layout)
        audio = block.with_dc_continued(block.inputs[0])
        first = block.start - block.context
        magnitude = np.empty((len(audio), len(frames), stft.bins), np.float32)
        spectrum = np.empty((len(audio), len(own), stft.bins), np.complex64)
        for part in (range(frames.start, own.start), own, range(own.stop, frames.stop)):
            for index in range(0, len(part), _FRAMES_AT_ONCE):
                batch = part[index : index + _FRAMES_AT_ONCE]
                piece = stft.forward(audio, first, batch)
                centre_frames(piece)
                np.abs(piece, out=magnitude[:, batch.start - frames.start : batch.stop - frames.start])
                if part is own:
                    spectrum[:, index : index + len(batch)] = piece
        return spectrum, magnitude

    def render(self, block: Block) -> list[Audio]:
        spectrum = block.analysis.spectrum * self._foreground_gains(block)
        foreground = self.stft(block.layout).inverse(spectrum, block.start, block.stop)
        return [block.core(block.inputs[0]) - foreground, foreground]

    def masks(self, block: Block) -> dict[str, Mask]:
        gains = {"background": None, "foreground": self._foreground_gains(block)}
        return masks_of(block, self.stft(block.layout), gains)

    def _foreground_gains(self, block: Block) -> Array:
        background = np.minimum(block.analysis.share * np.float32(10 ** (self.balance_db / 20)), 1)
        gains = 1 - background if self.mask == "soft" else (background < 0.5).astype(np.float32)
        gains[..., self.stft(block.layout).frequencies(block.layout.rate) < self.lowest_hz] = 0
        return gains
