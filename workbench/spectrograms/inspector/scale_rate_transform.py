"""The multi-resolution Common Fate Transform (MCFT): a constant-Q transform through a bank of 2-D ripple filters.

After Pishdadian and Pardo, "Multi-resolution common fate transform" (2018), with two changes. The authors multiply
each kernel by the signal's phase; here that phase is taken off before filtering and put back after, so that scale and
rate are those of the visible pattern. And the rate filters have zero phase, so that slices line up with the audio.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp import modulation


def scale_gain(ratio: Array) -> Array:
    """Of the kernel S(1 − 2(πSω)²)exp(−(πSω)²), at `ratio` times its scale S. It peaks at 1."""
    return ratio**2 * np.exp(1 - ratio**2)


def rate_gain(ratio: Array) -> Array:
    """Of the kernel R(Rt)²exp(−Rt)sin(2πRt), at `ratio` times its rate R. It peaks at 1, and blocks the mean."""
    gain = np.abs((1 + 2j * np.pi * (ratio - 1)) ** -3 - (1 + 2j * np.pi * (ratio + 1)) ** -3)
    return np.where(ratio == 0, 0, gain)


@dataclass(frozen=True)
class ScaleRate:
    """Filters for arrays (..., frames, bands) of this `shape`, which they take as periodic.

    Scales are in cycles per octave. Rates are in Hz: positive for rising ripples, negative for falling ones.
    """

    shape: tuple[int, int]
    frame_rate: float
    bins_per_octave: int

    def energies(self, magnitudes: Array, scales: Array, rates: Array) -> Array:
        """The sum of squares of each band-pass filter's output, (..., scales, rates), without computing the outputs."""
        # Parseval's theorem. Each directed ripple also stands for its mirror image.
        power = np.abs(modulation.forward(magnitudes, self.shape)) ** 2 * (
            2 * self._has_direction / np.prod(self.shape)
        )
        by_scale = scale_gain(self._scales / scales[:, None]) ** 2
        by_rate = np.array([rate_gain(np.maximum(self._rates / rate, 0)) for rate in rates]) ** 2
        return by_scale @ power.mT @ by_rate.T

    def envelope(self, magnitudes: Array, scale: float, rate: float) -> Array:
        """The amplitude of the ripple that one band-pass filter passes, shaped like `magnitudes`."""
        from scipy.fft import ifft2

        gain = np.outer(rate_gain(np.maximum(self._rates / rate, 0)), scale_gain(self._scales / scale))
        # Without its mirror image, the output is analytic.
        analytic = ifft2(modulation.forward(magnitudes, self.shape) * (2 * gain).astype(np.float32), self.shape)
        return np.abs(analytic[..., : magnitudes.shape[-2], : magnitudes.shape[-1]])

    def forward(self, coefficients: Array, scales: Array, rates: Array) -> Iterator[Array]:
        """For each scale, for each rate, a falling and then a rising slice, each shaped like `coefficients`.

        Both lists are positive and ascending. Their ends become low-pass and high-pass filters, so that nothing is
        lost. The slices come one by one because each is as large as the whole constant-Q transform.
        """
        modulations, phasors = modulation.forward(np.abs(coefficients)), np.exp(1j * np.angle(coefficients))
        for gain in self._bank(scales, rates):
            yield modulation.inverse(modulations * gain, self.shape) * phasors

    def inverse(self, slices: Iterable[Array], phase: Array, scales: Array, rates: Array) -> Array:
        """The coefficients again, given their `phase` in radians: Σ F Z / Σ F² over the filters F and slices Z."""
        phasors = np.exp(1j * phase)
        total, weights = np.zeros((), np.complex64), np.zeros((), np.float32)
        for gain, values in zip(self._bank(scales, rates), slices, strict=True):
            total = total + gain * modulation.forward((values * phasors.conj()).real)
            weights = weights + gain**2
        return modulation.inverse(total / weights, self.shape) * phasors

    def _bank(self, scales: Array, rates: Array) -> Iterator[Array]:
        rising = np.outer(np.sign(self._rates), self._has_direction) / 2 + 0.5
        for by_scale in scale_gain(_open_ended(self._scales, scales)):
            for by_rate in rate_gain(_open_ended(np.abs(self._rates), rates)):
                for direction in (1 - rising, rising):
                    yield (np.outer(by_rate, by_scale) * direction).astype(np.float32)

    @property
    def _rates(self) -> Array:
        return modulation.rates(self.shape[0], self.frame_rate)

    @property
    def _scales(self) -> Array:
        return modulation.scales(self.shape[1], 1 / self.bins_per_octave)

    @property
    def _has_direction(self) -> Array:
        """Per scale. Zero and Nyquist are their own mirror images, so they neither rise nor fall."""
        return 2 * np.arange(len(self._scales)) % self.shape[1] != 0


def _open_ended(axis: Array, centres: Array) -> Array:
    """The axis over each centre, (centres, axis), held at 1 below the first centre and above the last."""
    ratios = axis / centres[:, None]
    ratios[0], ratios[-1] = np.maximum(ratios[0], 1), np.minimum(ratios[-1], 1)
    return ratios if len(centres) > 1 else np.ones_like(ratios)
