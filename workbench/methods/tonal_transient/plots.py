"""Pictures and figures of an excerpt that `tonal-transient` has split.

Both transforms are orthonormal, so transforming a layer gives back the coefficients that were kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.plots import Axis, Curve, Image, Plot
from workbench.methods.tonal_transient.hybrid import Layers
from workbench.methods.tonal_transient.lpc import Lpc
from workbench.methods.tonal_transient.transforms import mdct, nodes_of_scales, to_trees

_RANGE_DB = 70.0
_ROWS = 400
_COLUMNS = 1500
_LOWEST_LINE = 4
_TIME = Axis("Time", "s")


def _decibels(power: Array) -> Array:
    return 10 * np.log10(power + 1e-80)


def _power(coefficients: Array) -> Array:
    return np.square(coefficients, dtype=np.float64).mean(axis=0)


def _strongest(power: Array, edges: Array) -> Array:
    """The maximum along the last axis in each cell, so that thin ridges and single clicks survive."""
    return np.maximum.reduceat(power, edges[:-1].astype(np.int64), axis=-1)


def _picture(title: str, power: Array, seconds: tuple[float, float], hertz: tuple[float, float], caption: str) -> Plot:
    top = float(_decibels(power.max())) if power.any() else 0.0
    values = np.maximum(_decibels(power), top - _RANGE_DB).astype(np.float32)
    image = Image(values, seconds, hertz, (top - _RANGE_DB, top), "dB")
    return Plot(title, _TIME, Axis("Frequency", "Hz", log=True, limits=hertz), image=image, caption=caption)


@dataclass(frozen=True, eq=False)
class SplitExcerpt:
    rate: int
    start: int
    mixture: Audio
    tonal: Audio
    transient: Audio

    @property
    def residual(self) -> Audio:
        return self.mixture - self.tonal - self.transient

    def mdct_map(self, hop: int) -> Plot:
        audio, first = self._aligned(self.tonal, hop, min_units=2)
        power = _strongest(_power(mdct(audio, hop)), np.geomspace(_LOWEST_LINE, hop, _ROWS + 1)).T
        seconds = (first + hop / 2) / self.rate, (first + audio.shape[1] - hop / 2) / self.rate
        hertz = _LOWEST_LINE * self.rate / 2 / hop, self.rate / 2
        caption = "The tonal stem's MDCT. Horizontal ridges are partials; a vertical chain is a hit that leaked in."
        return _picture("Significance map", power, seconds, hertz, caption)

    def trees(self, wavelet: str, depth: int) -> Plot:
        audio, first = self._aligned(self.transient, 2**depth, min_units=1)
        power = _power(to_trees(audio, wavelet, depth))
        scales = [power[nodes].T.ravel() for nodes in nodes_of_scales(depth)]
        rows = np.stack([_strongest(scale, np.linspace(0, len(scale), _COLUMNS + 1)) for scale in scales])
        seconds = first / self.rate, (first + audio.shape[1]) / self.rate
        caption = "The transient stem's wavelets, an octave a row. Each hit is a tree that grows up from the lowest."
        return _picture("Wavelet trees", rows, seconds, (self.rate / 2 ** (depth + 2), self.rate / 2), caption)

    def envelope(self, lpc: Lpc) -> Plot:
        audio = self._aligned(self.residual, lpc.hop, min_units=2)[0]
        spectra = lpc.spectra(audio, 0, range(1, audio.shape[1] // lpc.hop))
        hertz = lpc.stft.frequencies(self.rate)[1:]
        power, envelope = (_decibels(2 / self.rate * spectrum.mean(axis=(0, 1))[1:]) for spectrum in spectra)
        curves = Curve(hertz, power, "Residual", stem="residual"), Curve(hertz, envelope, "LPC", style="dashes")
        level = Axis("Power density", "dB/Hz", limits=(float(power.max()) - _RANGE_DB, float(power.max()) + 6))
        caption = "Averaged over the excerpt. The noise model keeps only the dashed envelope."
        return Plot("Residual", Axis("Frequency", "Hz", log=True), level, curves, caption=caption)

    def energy_remark(self) -> str:
        whole = _power(self.mixture).sum()
        if not whole:
            return "This excerpt is silent."
        tonal, transient, rest = (_power(part).sum() / whole for part in (self.tonal, self.transient, self.residual))
        return f"Of the mixture's energy: tonal {tonal:.0%}, transient {transient:.0%}, residual {rest:.0%}."

    def count_remark(self, layers: Sequence[Layers]) -> str:
        lines, wavelets = np.sum([part.kept for part in layers], axis=0)
        return f"{lines:,} MDCT and {wavelets:,} wavelet coefficients for {self.mixture.size:,} samples."

    def rate_remark(self, layers: Sequence[Layers], noise_bit_rate: float) -> str:
        tonal, transient = np.sum([part.bits for part in layers], axis=0) * self.rate / self.mixture.shape[1] / 1000
        noise = noise_bit_rate / 1000
        shares = f"tonal {tonal:.1f}, transient {transient:.1f}" + (f", noise {noise:.1f}" if noise else "")
        snr = _decibels(_power(self.mixture).sum()) - _decibels(_power(self.residual).sum())
        where = " before the noise is added" if noise else ""
        return f"About {tonal + transient + noise:.1f} kbit/s ({shares}); SNR {snr:.1f} dB{where}."

    def _aligned(self, audio: Audio, unit: int, min_units: int) -> tuple[Audio, int]:
        """Pad to whole units, counted from sample zero. Return the audio and the number of its first sample."""
        before = self.start % unit
        length = max(-(-(before + audio.shape[1]) // unit), min_units) * unit
        return np.pad(audio, ((0, 0), (before, length - before - audio.shape[1]))), self.start - before
