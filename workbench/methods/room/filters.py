"""The fitted filters that turn microphones into source images (sources, microphones, samples)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array
from workbench.dsp.stft import Stft

_FRAMES_AT_ONCE = 4  # The FFT vectorises over this many, and more only take memory.


@dataclass(frozen=True, eq=False)
class BinFilters:
    """Unmixes each bin and projects each output back onto every microphone (Matsuoka and Nakashima 2001)."""

    stft: Stft
    unmixing: Array
    """Complex64 (sources, microphones, bins)."""
    mixing: Array
    """Likewise."""

    def images(self, audio: Array, audio_start: int, start: int, stop: int) -> Array:
        """`audio` (microphones, samples) begins at sample `audio_start`, and reaches a window beyond the span."""
        spectra = self.stft.forward(audio, audio_start, self.stft.frames_touching(start, stop))
        images = np.empty((len(self.mixing), len(audio), stop - start), np.float32)
        for image, row, column in zip(images, self.unmixing, self.mixing, strict=True):
            image[:] = self.stft.inverse(_combined(row, spectra) * column[:, None], start, stop)
        return images


@dataclass(frozen=True, eq=False)
class LongFilters:
    """A bank of FIR filters, applied by overlap-save. Unlike matrices for different windows, these can be averaged."""

    responses: Array
    """Complex64 (sources, outputs, microphones, bins), on a transform of three times the reach."""
    reach: int
    """The taps lie within this many samples on either side of zero."""

    def images(self, audio: Array, audio_start: int, start: int, stop: int) -> Array:
        from scipy.fft import irfft, rfft

        reach, length = self.reach, stop - start
        needed = audio[:, start - audio_start - reach : stop - audio_start + reach]
        padded = np.pad(needed, ((0, 0), (0, -length % reach)))
        frames = sliding_window_view(padded, 3 * reach, axis=1)[:, ::reach]
        images = np.empty((*self.responses.shape[:2], frames.shape[1], reach), np.float32)
        for first in range(0, frames.shape[1], _FRAMES_AT_ONCE):
            batch = slice(first, first + _FRAMES_AT_ONCE)
            spectra = rfft(frames[:, batch])
            for index in np.ndindex(images.shape[:2]):
                pieces = irfft(_combined(self.responses[index], spectra), 3 * reach, overwrite_x=True)
                images[index][batch] = pieces[:, reach : 2 * reach]
        return images.reshape(*images.shape[:2], -1)[..., :length]


def long_responses(matrices: Array, stft: Stft, reach: int) -> Array:
    """Responses for `LongFilters` that do what gains (..., bins) do between a transform and its inverse.

    Averaged over the frames' positions, that is their periodic impulse response under the window's autocorrelation.
    Bins that `matrices` lacks at the top count as zero.
    """
    from scipy.fft import irfft, rfft

    length = stft.length
    taper = irfft(np.square(np.abs(rfft(stft.analysis_window, 2 * length))))
    periodic = irfft(matrices.astype(np.complex64), length) / taper[0]
    taps = np.zeros((*periodic.shape[:-1], 3 * reach), np.float32)
    taps[..., :length], taps[..., -length:] = periodic * taper[:length], periodic * taper[length:]
    return rfft(taps, overwrite_x=True)


def _combined(gains: Array, spectra: Array) -> Array:
    """The sum (frames, bins) of spectra (microphones, frames, bins) under gains (microphones, bins)."""
    total = gains[0] * spectra[0]
    for gain, spectrum in zip(gains[1:], spectra[1:], strict=True):
        total += gain * spectrum
    return total
