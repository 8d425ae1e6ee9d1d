"""What the drum network sees of a spectrogram. Training and separation both compute it here.

Frames and bands are fixed in seconds and hertz, and every feature is a ratio, so that neither the sample rate nor the
level matters. Channels are pooled, and share one mask.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.mel import MelBank, mel_bank
from workbench.dsp.stft import Stft

BANDS = 96
FEATURES = 9
FEATURE_REACH = 24
"""How many frames on each side a feature depends on."""

_TOP_HZ = 16_000.0
_HOP_S = 512 / 44_100
_FLOOR = np.float32(1e-8)
"""Bands this far below the surrounding total power count as empty."""
_TINY = np.float32(1e-18)
_FAST_FFT_SIZES = sorted(2**a * 3**b * 5**c * 7**d for a, b, c, d in product(range(15), range(4), range(3), range(2)))


@dataclass(frozen=True)
class DrumBands:
    """The network's time-frequency grid at one sample rate."""

    rate: int

    @cached_property
    def stft(self) -> Stft:
        hop = min(_FAST_FFT_SIZES, key=lambda size: abs(size - _HOP_S * self.rate))
        return Stft("hann", 4 * hop, hop)

    @cached_property
    def used_bins(self) -> int:
        return min(self.stft.bins, int(_TOP_HZ * self.stft.length / self.rate) + 1)

    @cached_property
    def bank(self) -> MelBank:
        return mel_bank(BANDS, 0.0, _TOP_HZ, True, self.used_bins, self.rate / self.stft.length, True)

    @cached_property
    def _band_of_bin(self) -> tuple[Array, Array]:
        position = np.interp(self.stft.frequencies(self.rate), self.bank.frequencies, np.arange(BANDS))
        below = np.minimum(position.astype(int), BANDS - 2)
        return below, (position - below).astype(np.float32)

    def to_bins(self, mask: Array) -> Array:
        """Interpolate a mask (frames, bands) linearly between the bands' centres, to (frames, bins)."""
        below, beyond = self._band_of_bin
        return mask.take(below, axis=1) + np.diff(mask).take(below, axis=1) * beyond

    def features(self, spectrum: Array) -> Array:
        """Compute the features, float32 (FEATURES, frames, BANDS), of a spectrum (channels, frames, bins)."""
        spectrum = spectrum[..., : self.used_bins]
        magnitude = np.abs(spectrum)
        # Scaling first keeps the squares of very loud and very quiet audio within float32.
        scale = np.float32(1 / max(float(magnitude.max()), 1e-30))
        spectrum, magnitude = spectrum * scale, magnitude * scale
        squared = magnitude * magnitude

        def pooled(values: Array) -> Array:
            return self.bank.apply(values.sum(axis=0))

        # Between neighbouring bins, phase tells where in the frame the energy lies, and how compact it is.
        timing = np.zeros_like(spectrum)
        np.multiply(spectrum[..., 1:], spectrum[..., :-1].conj(), out=timing[..., 1:])
        # Between frames, it tells the exact frequency. A held note keeps that, and a kick drum's falls.
        phase = spectrum * (1 / (magnitude + _TINY))
        advance, glide = np.zeros_like(spectrum), np.zeros_like(spectrum)
        np.multiply(phase[:, 1:], phase[:, :-1].conj(), out=advance[:, 1:])
        np.multiply(advance[:, 2:], advance[:, 1:-1].conj(), out=glide[:, 1:-1])
        detuning = (advance * np.resize(np.array([1, -1j, -1, 1j], np.complex64), self.used_bins)).imag

        together = squared.sum(axis=0)
        power = self.bank.apply(together)
        surroundings = _local_mean(power.sum(axis=1, keepdims=True)) + _TINY
        power += _FLOOR * surroundings
        level = np.log10(power / surroundings)
        widths = self.bank.apply(np.ones(self.used_bins, np.float32)) + _TINY
        shares = (timing.real, timing.imag, glide.real * squared, glide.imag * squared, detuning * squared)
        return np.stack(
            [
                0.6 * level + 2,
                np.log10(power / _local_mean(power)),
                2 * np.diff(np.log10(power), axis=0, prepend=np.log10(power[:1])).clip(-2, 2),
                4 * self.bank.apply(np.sqrt(together)) ** 2 / widths / power - 3,
                *(2 * pooled(values) / power for values in shares),
            ]
        )


def _local_mean(values: Array) -> Array:
    """Average over nearby frames. A running sum would be quicker, but lose quiet frames that follow loud ones."""
    reach = FEATURE_REACH // 2
    padded = np.pad(values, ((reach, reach), (0, 0)), "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0).mean(axis=-1)


@lru_cache(maxsize=8)
def drum_bands(rate: int) -> DrumBands:
    return DrumBands(rate)
