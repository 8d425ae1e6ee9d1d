"""The short-time Fourier transform, with frame t centred on sample t × hop of the whole signal.

Anchoring frames to sample zero is what lets any block be computed alone.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided

from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError
from workbench.dsp.windows import WINDOWS, overlap_sum, window

# Below this, dividing by the overlapped windows would amplify masking errors into loud clicks.
_MIN_OVERLAP = 1e-3


@dataclass(frozen=True)
class Stft:
    window_name: str
    length: int
    hop: int
    padding: int = 1
    """The transform is this many times as long as the window."""

    @property
    def bins(self) -> int:
        return self.length * self.padding // 2 + 1

    def frequencies(self, rate: int) -> Array:
        return np.arange(self.bins) * (rate / (self.length * self.padding))

    @cached_property
    def analysis_window(self) -> Array:
        return window(self.window_name, self.length).astype(np.float32)

    @cached_property
    def synthesis_window(self) -> Array:
        shape = window(self.window_name, self.length)
        return (shape / np.resize(overlap_sum(shape**2, self.hop), self.length)).astype(np.float32)

    def require_inverse(self) -> None:
        overlap = overlap_sum(window(self.window_name, self.length) ** 2, self.hop)
        if overlap.min() < _MIN_OVERLAP * overlap.max():
            raise WorkbenchError(
                f"a {WINDOWS[self.window_name]} window of {self.length} samples overlaps too little at a hop of "
                f"{self.hop} to be inverted; use a hop of {self.length // 2} or less"
            )

    def frames_touching(self, start: int, stop: int) -> range:
        """The frames that contribute to these samples."""
        lead = self.length // 2
        return range((start + lead - self.length) // self.hop + 1, (stop - 1 + lead) // self.hop + 1)

    def samples_under(self, frames: range) -> tuple[int, int]:
        """The start and stop of the samples that these frames cover."""
        first = frames.start * self.hop - self.length // 2
        return first, first + (len(frames) - 1) * self.hop + self.length

    def forward(self, audio: Array, audio_start: int, frames: range) -> Array:
        """Transform `audio` (..., samples), which begins at sample `audio_start`, to complex64 (..., frames, bins)."""
        from scipy.fft import rfft  # Imported on first use, which keeps it off the way to the window.

        first, last = (sample - audio_start for sample in self.samples_under(frames))
        if first < 0 or last > audio.shape[-1]:
            raise ValueError("the audio does not cover these frames")
        step = audio.strides[-1]
        shape = (*audio.shape[:-1], len(frames), self.length)
        strides = (*audio.strides[:-1], step * self.hop, step)
        windowed = as_strided(audio[..., first:], shape, strides, writeable=False) * self.analysis_window
        return rfft(windowed, self.length * self.padding, overwrite_x=True)

    def inverse(self, spectrum: Array, start: int, stop: int) -> Array:
        """Turn a spectrum (..., frames, bins) of `frames_touching(start, stop)` into samples (..., stop - start)."""
        from scipy.fft import irfft

        from workbench.dsp.kernels import overlap_add

        pieces = irfft(spectrum, self.length * self.padding)
        audio = np.zeros((*spectrum.shape[:-2], stop - start), np.float32)
        offset = self.samples_under(self.frames_touching(start, stop))[0] - start
        for index in np.ndindex(spectrum.shape[:-2]):
            overlap_add(pieces[index], self.synthesis_window, self.hop, offset, audio[index])
        return audio
