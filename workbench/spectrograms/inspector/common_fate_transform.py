"""The Common Fate Transform: the 2-D Fourier transforms of overlapping patches of a complex STFT.

After Stöter, Liutkus, Badeau, Edler and Magron, "Common fate model for unison source separation" (2016).
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array


@dataclass(frozen=True)
class CommonFate:
    """Patches of so many frames and bins, which overlap by half."""

    frames: int
    bins: int

    def transform_patches(self, patches: Array, padding: int = 1) -> Array:
        """From (..., frames, bins), to axes that are `padding` times as long, in the order of `fftfreq`."""
        from scipy.fft import fft2

        return fft2(patches * self.taper, (self.frames * padding, self.bins * padding), overwrite_x=True)

    def forward(self, spectrum: Array) -> Array:
        """Complex (..., patches in time, patches in frequency, frames, bins) from an STFT (..., frames, bins)."""
        margins = [(step, size - 1) for step, size in zip(self._steps, self.taper.shape, strict=True)]
        padded = np.pad(spectrum, [(0, 0)] * (spectrum.ndim - 2) + margins)
        patches = sliding_window_view(padded, self.taper.shape, axis=(-2, -1))
        return self.transform_patches(patches[..., :: self._steps[0], :: self._steps[1], :, :])

    def inverse(self, transform: Array, shape: tuple[int, int]) -> Array:
        """The STFT (..., frames, bins) of this `shape`, by normalised overlap-add."""
        from scipy.fft import ifft2

        patches = ifft2(transform) * self.taper
        frame_step, bin_step = self._steps
        weights = np.zeros((shape[0] + frame_step + self.frames, shape[1] + bin_step + self.bins), np.float32)
        total = np.zeros((*transform.shape[:-4], *weights.shape), patches.dtype)
        for row, column in np.ndindex(transform.shape[-4:-2]):
            frame, first_bin = row * frame_step, column * bin_step
            place = np.s_[..., frame : frame + self.frames, first_bin : first_bin + self.bins]
            total[place] += patches[..., row, column, :, :]
            weights[place] += self.taper**2
        core = np.s_[..., frame_step : frame_step + shape[0], bin_step : bin_step + shape[1]]
        return total[core] / weights[core]

    @property
    def taper(self) -> Array:
        """A sine window on both axes. Bare edges would leak enough to bury the side lines of a vibrato."""
        in_time, in_frequency = (np.sin(np.pi * (np.arange(size) + 0.5) / size) for size in (self.frames, self.bins))
        return np.outer(in_time, in_frequency).astype(np.float32)

    @property
    def _steps(self) -> tuple[int, int]:
        return max(self.frames // 2, 1), max(self.bins // 2, 1)
