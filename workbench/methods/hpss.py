"""Harmonic/percussive separation by median filtering (Fitzgerald 2010; margins and two passes: Driedger et al. 2014).

With H the median of |X| along time and P along frequency, the harmonic mask is H^p / (H^p + (margin × P)^p), and the
percussive mask likewise. At margin 1 they sum to one; above it, what neither claims is the residual.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array, Audio, trimmed
from workbench.core.parameters import Choice, Number, Switch
from workbench.dsp.median_pass import MedianPass
from workbench.dsp.stft import Stft
from workbench.methods.contract import Block, Layout, Mask, Separator
from workbench.methods.fields import Hop, WindowLength, WindowShape, frame_size, octaves_up
from workbench.methods.masking import masks_of


@dataclass(frozen=True)
class Hpss(Separator):
    name = "hpss"
    title = "Harmonic / percussive"
    summary = "Splits held notes from hits, by median filtering the spectrogram."

    harmonic_ms: Annotated[
        float,
        Number(
            "Harmonic length",
            "How long a sound must last to count as harmonic. Longer moves short notes to the percussive stem.",
            10,
            3000,
            unit="ms",
            log=True,
            ends=("more is harmonic", "only long notes"),
        ),
    ] = 360.0
    percussive_hz: Annotated[
        float,
        Number(
            "Percussive width",
            "How wide a sound must spread to count as percussive. Wider moves kicks and toms to the harmonic stem.",
            10,
            5000,
            unit="Hz",
            log=True,
            ends=("more is percussive", "only wide hits"),
        ),
    ] = 670.0
    margin: Annotated[
        float,
        Number(
            "Purity (margin)",
            "Above 1 both stems get purer, and what is in doubt goes to a residual.",
            1,
            10,
            log=True,
            ends=("nothing left over", "purer stems"),
        ),
    ] = 1.0
    mask: Annotated[
        str,
        Choice(
            "Mask",
            "Soft masks share each bin and sound smooth. Hard masks leak less but can warble.",
            {"soft": "Soft", "hard": "Hard"},
            more=True,
        ),
    ] = "soft"
    power: Annotated[
        float,
        Number(
            "Mask sharpness",
            "The power of the soft mask. Higher sounds more like a hard mask.",
            0.5,
            8,
            log=True,
            more=True,
            when={"mask": ("soft",)},
            ends=("smoother", "leaks less"),
        ),
    ] = 2.0
    window: WindowShape = "hann"
    window_length: WindowLength = 2048
    hop: Hop = 512
    two_pass: Annotated[
        bool,
        Switch(
            "Two passes",
            "Take the harmonic part first, then find the hits in the rest with a short window, for crisper attacks.",
            more=True,
        ),
    ] = False
    second_window_length: Annotated[
        int,
        frame_size(
            "Second window",
            "The window that finds the hits. Shorter keeps only the sharpest attacks.",
            unit="samples",
            more=True,
            when={"two_pass": (True,)},
        ),
    ] = 512
    follow_rate: Annotated[
        bool,
        Switch(
            "Scale windows with the sample rate",
            "Windows and hop hold for 44.1 and 48 kHz, and double with each doubling of the rate. "
            "Setting one of them turns this off.",
            more=True,
        ),
    ] = True

    @classmethod
    def dependent_defaults(cls, stated: Mapping[str, Any]) -> dict[str, Any]:
        """A size that is stated holds at any rate."""
        return {"follow_rate": False} if stated.keys() & {"window_length", "hop", "second_window_length"} else {}

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Setting the second window switches on the second pass, without which it would be ignored."""
        return super().implied_by(changes) | ({"two_pass": True} if "second_window_length" in changes else {})

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("harmonic", "percussive", "residual") if self._has_residual else ("harmonic", "percussive")

    def check(self, layout: Layout) -> None:
        for median_pass in self._passes(layout.rate):
            median_pass.check()

    def context(self, layout: Layout) -> int:
        return sum(median_pass.context for median_pass in self._passes(layout.rate))

    def render(self, block: Block) -> list[Audio]:
        stems = [np.empty_like(block.core(block.inputs[0])) for _ in self.stems(block.layout)]
        for index, channel in enumerate(block.inputs[0]):
            for stem, samples in zip(stems, self._split(channel, block), strict=False):
                stem[index] = samples
        # The last stem is the exact remainder, which also saves an inverse transform.
        np.subtract(block.core(block.inputs[0]), stems[0], out=stems[-1])
        if self._has_residual:
            stems[-1] -= stems[1]
        return stems

    def masks(self, block: Block) -> dict[str, Mask]:
        first, last = self._passes(block.layout.rate)[0], self._passes(block.layout.rate)[-1]
        harmonic, percussive = [], []
        for channel in block.inputs[0]:
            spectrum, steady, broad = first.medians(channel, block.start - block.context, block.start, block.stop)
            # Masking a spectrum of ones gives the mask itself.
            harmonic.append(self._masked(np.ones_like(spectrum), steady, broad).real)
            if self.two_pass:
                _, (spectrum, steady, broad) = self._first_pass(channel, block)
            percussive.append(self._masked(np.ones_like(spectrum), broad, steady).real)
        # The last stem is the remainder, so it also holds the bins in which hard masks find a tie.
        hits = {"percussive": np.stack(percussive), "residual": None} if self._has_residual else {"percussive": None}
        if not self.two_pass:
            return masks_of(block, first.stft, {"harmonic": np.stack(harmonic), **hits})
        second_masks = masks_of(block, last.stft, hits, "input less harmonic")
        return masks_of(block, first.stft, {"harmonic": np.stack(harmonic)}) | second_masks

    @property
    def _has_residual(self) -> bool:
        return self.margin > 1 or self.two_pass

    def _passes(self, rate: int) -> list[MedianPass]:
        scale = 2.0 ** octaves_up(rate) if self.follow_rate else 1
        lengths = [int(scale * length) for length in (self.window_length, self.second_window_length)]
        transforms = [
            Stft(self.window, length, max(1, self.hop * length // self.window_length))
            for length in lengths[: 1 + self.two_pass]
        ]
        return [MedianPass.of(stft, rate, self.harmonic_ms, self.percussive_hz) for stft in transforms]

    def _split(self, channel: Array, block: Block) -> list[Array]:
        """Compute all stems but the last, for one channel."""
        harmonic, (spectrum, steady, broad) = self._first_pass(channel, block)
        if not self._has_residual:
            return [harmonic]
        stft = self._passes(block.layout.rate)[-1].stft
        return [harmonic, stft.inverse(self._masked(spectrum, broad, steady), block.start, block.stop)]

    def _first_pass(self, channel: Array, block: Block) -> tuple[Array, tuple[Array, Array, Array]]:
        """Compute one channel's harmonic stem, and the spectrum and the two medians from which its hits are taken."""
        passes = self._passes(block.layout.rate)
        first = passes[0]
        # A second pass needs the harmonic part over its own context too.
        reach = block.context - first.context
        start, stop = block.start - reach, block.stop + reach
        medians = first.medians(channel, block.start - block.context, start, stop)
        harmonic = first.stft.inverse(self._masked(*medians), start, stop)
        if self.two_pass:
            remainder = trimmed(channel, first.context) - harmonic
            medians = passes[1].medians(remainder, start, block.start, block.stop)
        return trimmed(harmonic, reach), medians

    def _masked(self, spectrum: Array, wanted: Array, other: Array) -> Array:
        from workbench.dsp.kernels import masked

        return masked(spectrum, wanted, other, self.margin, self.power if self.mask == "soft" else math.inf)
