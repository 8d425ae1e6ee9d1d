"""Harmonic/percussive separation by median filtering (Fitzgerald 2010; margins and two passes: Driedger et al. 2014).

With H the median of |X| along time and P along frequency, the harmonic mask is H^p / (H^p + (margin × P)^p), and the
percussive mask likewise. At margin 1 they sum to one; above it, what neither claims is the residual.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.parameters import Choice, Number, Switch
from workbench.dsp.median_pass import MedianPass
from workbench.dsp.stft import Stft
from workbench.methods.contract import Block, Layout, Separator
from workbench.methods.fields import Hop, WindowLength, WindowShape, frame_size, octaves_up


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
        ),
    ] = 670.0
    margin: Annotated[
        float,
        Number("Margin", "Above 1 both stems get purer, and what is in doubt goes to a residual.", 1, 10, log=True),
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
            "Mask power", "Higher sounds more like a hard mask.", 0.5, 8, log=True, more=True, when={"mask": ("soft",)}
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
            "Sizes follow the rate",
            "Windows and hop hold for 44.1 and 48 kHz, and double with each doubling of the rate. "
            "Setting one of them turns this off.",
            more=True,
        ),
    ] = True

    @classmethod
    def meant_by(cls, stated: Mapping[str, Any]) -> dict[str, Any]:
        """Whoever states a size means it at any rate."""
        return {"follow_rate": False} if stated.keys() & {"window_length", "hop", "second_window_length"} else {}

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """A second window would otherwise be ignored."""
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
        """All stems but the last, for one channel."""
        from workbench.dsp.kernels import masked

        power = self.power if self.mask == "soft" else math.inf
        first, *later = self._passes(block.layout.rate)
        reach, length = later[0].context if later else 0, block.stop - block.start
        start, stop = block.start - reach, block.stop + reach
        spectrum, steady, broad = first.medians(channel, block.start - block.context, start, stop)
        harmonic = first.stft.inverse(masked(spectrum, steady, broad, self.margin, power), start, stop)
        if not self._has_residual:
            return [harmonic]
        if later:
            remainder = channel[first.context : len(channel) - first.context] - harmonic
            spectrum, steady, broad = later[0].medians(remainder, start, block.start, block.stop)
        hits = masked(spectrum, broad, steady, self.margin, power)
        return [
            harmonic[reach : reach + length],
            (later[0] if later else first).stft.inverse(hits, block.start, block.stop),
        ]
