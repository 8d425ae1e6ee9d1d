"""Separation by the 2-D Fourier transform (Seetharaman, Pishdadian and Pardo 2017).

What repeats regularly gathers in peaks along the rate axis. The paper transforms the whole song. Here a patch of some
seconds is centred on each boundary between segments, and a segment fades from one patch's model to the next.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.parameters import Number
from workbench.methods.contract import Block, Layout
from workbench.methods.repetition.splitting import Repeating, Repeats, share_of

# Most bins lie above this and hold little detail. Pooling them more than halves the transforms.
_FINE_BELOW_HZ = 5500
_BINS_PER_COARSE_BAND = 4


@dataclass(frozen=True)
class TwoDft(Repeating):
    name = "2dft"
    title = "Repetition (2DFT)"
    summary = "Splits a backing with a steady beat or loop from a voice or lead, by its peaks in the 2-D spectrum."

    spacing_hz: Annotated[
        float,
        Number(
            "Peak spacing",
            "Within this width one rate of repetition is kept. Narrower gives the background more, as long loops need.",
            0.1,
            8,
            unit="Hz",
            log=True,
            stage="analyse",
            ends=("more background", "more foreground"),
        ),
    ] = 1.0
    patch_s: Annotated[
        float,
        Number(
            "Patch length",
            "How much is transformed at once, and at least 128 windows. Longer suits long loops at a strict tempo.",
            6,
            60,
            unit="s",
            log=True,
            stage="analyse",
            more=True,
            ends=("loose tempo", "long loops"),
        ),
    ] = 12.0

    def context(self, layout: Layout) -> int:
        stft = self.stft(layout)
        return stft.length + self._patch_frames(layout) * stft.hop

    def analyse(self, block: Block) -> Repeats:
        from workbench.methods.repetition.models import periodic_part, pooled

        layout, stft = block.layout, self.stft(block.layout)
        own = stft.frames_touching(block.start, block.stop)
        left, right = (self._patch_around(sample, layout) for sample in (block.start, block.stop))
        frames = range(min(own.start, left.start), max(own.stop, right.stop))
        spectrum, magnitudes = self.spectra(block, frames, own)
        bins = np.arange(stft.bins)
        fine = round(_FINE_BELOW_HZ * stft.length / layout.rate)
        bands = np.where(bins < fine, bins, fine + (bins - fine) // _BINS_PER_COARSE_BAND)
        magnitude = pooled(magnitudes, bands)
        models = {}
        for patch in {left, right}:
            inside = slice(patch.start - frames.start, patch.stop - frames.start)
            neighbourhood = max(3, round(self.spacing_hz * len(patch) * stft.hop / layout.rate))
            models[patch] = np.zeros_like(magnitude)
            models[patch][inside] = periodic_part(magnitude[inside], neighbourhood)
        # Frames that reach across a boundary take its patch alone, so both segments mask them alike and nothing clicks.
        lead = stft.length / 2
        core = slice(own.start - frames.start, own.stop - frames.start)
        fade = np.interp(np.array(own) * stft.hop, [block.start + lead, block.stop - lead], [0, 1])
        weight = fade.astype(np.float32)[:, None]
        model = (1 - weight) * models[left][core] + weight * models[right][core]
        return Repeats(spectrum, share_of(model, magnitude[core]).take(bands, axis=1))

    def _patch_frames(self, layout: Layout) -> int:
        """A patch is at least long enough to cover the segments on both sides of its boundary."""
        stft = self.stft(layout)
        return max(self.frames_in(self.patch_s, layout), 2 * self.segment(layout) // stft.hop)

    def _patch_around(self, sample: int, layout: Layout) -> range:
        """Centre a patch on a sample, but keep it inside the signal, since silence would blur the peaks."""
        stft, size = self.stft(layout), self._patch_frames(layout)
        sounding = stft.frames_touching(0, layout.length)
        first = max(min(sample // stft.hop - size // 2, sounding.stop - size), sounding.start)
        return range(first, min(first + size, sounding.stop))
