"""The 2-D Fourier transform of a magnitude spectrogram, in which whatever repeats gathers into peaks.

After Seetharaman, Pishdadian and Pardo, "Music/voice separation using the 2D Fourier transform" (2017).
"""

import numpy as np

from workbench.core.arrays import Array


def forward(magnitudes: Array, shape: tuple[int, int] | None = None) -> Array:
    """Complex (..., rates, scales) from real (..., frames, bins), which are first padded with zeros to `shape`.

    Negative scales mirror the positive ones and are left out.
    """
    from scipy.fft import rfft2

    return rfft2(magnitudes, shape)


def inverse(modulations: Array, shape: tuple[int, int]) -> Array:
    """Real (..., frames, bins) of the `shape` that was transformed."""
    from scipy.fft import irfft2

    return irfft2(modulations, shape)


def rates(frames: int, frame_rate: float) -> Array:
    """Hz, in the transform's order. Positive for ripples that rise in frequency, negative for those that fall."""
    return -np.fft.fftfreq(frames, 1 / frame_rate)


def scales(bins: int, bin_width: float) -> Array:
    """Cycles per unit of `bin_width`, from zero up."""
    return np.fft.rfftfreq(bins, bin_width)
