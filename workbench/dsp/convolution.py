"""FIR filtering from several inputs to several outputs, with NumPy alone: the audio process must start quickly."""

from functools import cache

import numpy as np
from numpy.fft import irfft, rfft  # NumPy would load these on first use, in the audio callback.

from workbench.core.arrays import Array, Audio

# Transforms this much longer than the filter waste little on overlap, and still fit the processor's cache.
_SIZE_PER_TAP = 8


@cache
def fast_size(at_least: int) -> int:
    return min(odd << (-(-at_least // odd) - 1).bit_length() for odd in (2, 6, 10, 18, 30))


def transform_size(taps: int, count: int) -> int:
    """The size at which to filter `count` samples."""
    return fast_size(min(taps - 1 + count, _SIZE_PER_TAP * taps))


def _scaled_spectrum(samples: Array) -> Array:
    """Divided by the size. NumPy stays in single precision, which is five times faster, only when it has to scale."""
    return rfft(samples, norm="forward")


def spectrum(responses: Array, size: int) -> Array:
    """The DFT along the last axis, in single precision."""
    padded = np.zeros((*responses.shape[:-1], size), np.float32)
    np.multiply(responses, size, out=padded[..., : responses.shape[-1]])
    return _scaled_spectrum(padded)


class Frames:
    """Inputs, transformed once for overlap-save filtering by any number of filters of one length."""

    def __init__(self, audio: Audio, taps: int) -> None:
        """`audio` is shaped (inputs, taps − 1 + count): it begins with the past that the first output depends on."""
        self._past, self._count = taps - 1, audio.shape[1] - taps + 1
        self.size = transform_size(taps, self._count)
        hop = self.size - self._past
        frames = np.empty((len(audio), -(-self._count // hop), self.size), np.float32)
        for index in range(frames.shape[1]):
            piece = audio[:, index * hop : index * hop + self.size]
            frames[:, index, : piece.shape[1]] = piece
        frames[:, -1, piece.shape[1] :] = 0
        self._spectra = _scaled_spectrum(frames)

    def through(self, filters: Array) -> Audio:
        """Shaped (outputs, count), from spectra of `size` shaped (inputs, outputs, bins)."""
        if self._spectra.shape[1] == 1:
            summed = (filters[:, :, None] * self._spectra[:, None]).sum(axis=0)
        else:  # Input by input, so that the products of a long span never leave the cache.
            summed = filters[0, :, None] * self._spectra[0]
            for row, frames in zip(filters[1:], self._spectra[1:], strict=True):
                summed += row[:, None] * frames
        kept: Array = irfft(summed, self.size)[..., self._past :] * np.float32(self.size)
        return kept.reshape(len(kept), -1)[:, : self._count]


def partitioned(responses: Array, frames: int) -> Array:
    """Responses (inputs, outputs, taps) for a `DelayLine`: spectra (pieces, inputs, outputs, bins) of their pieces."""
    padded = np.pad(responses, ((0, 0), (0, 0), (0, -responses.shape[-1] % frames)))
    return spectrum(np.moveaxis(padded.reshape(*responses.shape[:2], -1, frames), 2, 0), 2 * frames)


class DelayLine:
    """The spectra of a stream's recent blocks. Unlike `Frames`, it transforms no past again for a long filter."""

    def __init__(self, inputs: int, frames: int) -> None:
        self._previous = np.zeros((inputs, frames), np.float32)
        self._spectra = np.zeros((0, inputs, 1, frames + 1), np.complex64)

    def push(self, block: Audio, kept: int) -> None:
        """Remember `kept` blocks, this one first."""
        newest = _scaled_spectrum(np.concatenate([self._previous, block], axis=1))
        self._previous, self._spectra = block, np.concatenate([newest[None, :, None], self._spectra])[:kept]

    def through(self, filters: Array) -> Audio:
        """The newest block (outputs, frames), from what `partitioned` gives."""
        pieces, frames = min(len(filters), len(self._spectra)), self._previous.shape[1]
        summed = (filters[:pieces] * self._spectra[:pieces]).sum(axis=(0, 1))
        newest: Array = irfft(summed)[:, frames:]
        return newest * np.float32(2 * frames)


def delay_phases(delays: Array, size: int) -> Array:
    """What multiplies spectra of `size` to delay them by these samples, whole or not."""
    angles = delays.astype(np.float32)[..., None] * np.arange(size // 2 + 1, dtype=np.float32)
    angles *= np.float32(-2 * np.pi / size)
    phases = np.empty(angles.shape, np.complex64)
    phases.real, phases.imag = np.cos(angles), np.sin(angles)
    return phases


def rising_half_cosine(shares: Array) -> Array:
    """From 0 to 1 with no corner at either end, so that a crossfade spreads little energy in frequency."""
    return (0.5 - 0.5 * np.cos(np.pi * np.clip(shares, 0, 1))).astype(np.float32)
