"""FIR filtering by overlap-save, from several inputs to several outputs.

`FirBank` is what most callers want. It is built on `convolve`, which takes filters that are already spectra, and that
on `Frames`, which lets several filters share one transform of the input. `DelayLine` filters a stream block by block.
The module uses NumPy alone, because the audio process must start quickly.
"""

import math
from functools import cache, lru_cache
from typing import Final

import numpy as np
from numpy.fft import irfft, rfft  # NumPy would load these on first use, in the audio callback.

from workbench.core.arrays import Array, Audio

# The next power of two above this many times the taps wastes little on overlap, and still fits the processor's cache.
_SIZE_PER_TAP = 4
_MIN_SIZE = 4096
# A batch of frames should stay in the processor's cache, but the FFT vectorises only over four rows or more.
_BATCH_SAMPLES, _MIN_BATCH_ROWS = 2**16, 4
# NumPy stays in single precision, which is five times faster, only when it has to scale. So every transform scales.
_NORM: Final = "ortho"


@cache
def fast_size(at_least: int) -> int:
    """The smallest even FFT size of at least this that is 1, 3, 5, 9 or 15 times a power of two."""
    return min(base << (math.ceil(at_least / base) - 1).bit_length() for base in (2, 6, 10, 18, 30))


@lru_cache(64)
def transform_size(taps: int, count: int) -> int:
    """The FFT size at which to compute `count` output samples, in frames that are all about equally full."""
    largest = max(_MIN_SIZE, 2 ** (_SIZE_PER_TAP * taps).bit_length())
    frames = math.ceil(count / (largest - taps + 1))
    return fast_size(taps - 1 + math.ceil(count / frames))


def spectrum(responses: Array, size: int) -> Array:
    """The unscaled DFT along the last axis, in single precision."""
    padded = np.zeros((*responses.shape[:-1], size), np.float32)
    np.multiply(responses, size, out=padded[..., : responses.shape[-1]])
    return rfft(padded, norm="forward")


class Frames:
    """Inputs that are transformed once, and can then pass through any number of filters of one length."""

    def __init__(self, audio: Array, taps: int, size: int | None = None) -> None:
        """`audio` is (inputs, ..., taps − 1 + count): it begins with the history that the first output depends on."""
        self._history = taps - 1
        self._count = audio.shape[-1] - self._history
        self.size = size or transform_size(taps, self._count)
        self._hop = hop = self.size - self._history
        frames = np.empty((*audio.shape[:-1], math.ceil(self._count / hop), self.size), np.float32)
        for index in range(frames.shape[-2]):
            piece = audio[..., index * hop : index * hop + self.size]
            frames[..., index, : piece.shape[-1]] = piece
        frames[..., -1, piece.shape[-1] :] = 0
        self._frames_shape = frames.shape[1:]
        self._spectra = rfft(frames.reshape(len(frames), 1, -1, self.size), norm=_NORM)

    def through(self, filters: Array, out: Array | None = None) -> Audio:
        """Filter by spectra (inputs, outputs, bins) of `size` and sum over the inputs, giving (outputs, ..., count)."""
        if out is None and self._frames_shape == (1, self.size):  # A block of the audio process takes this short cut.
            summed = (filters * self._spectra[:, 0]).sum(axis=0)
            block: Array = irfft(summed, self.size, norm=_NORM)
            return block[:, self._history : self._history + self._count]
        # Going input by input keeps the products of a long span in the processor's cache.
        summed = filters[0, :, None] * self._spectra[0]
        for row, frames in zip(filters[1:], self._spectra[1:], strict=True):
            summed += row[:, None] * frames
        pieces = irfft(summed, self.size, norm=_NORM).reshape(len(summed), *self._frames_shape)
        if out is None:
            out = np.empty((*pieces.shape[:-2], self._count), np.float32)
        for index, first in enumerate(range(0, self._count, self._hop)):
            out[..., first : first + self._hop] = pieces[..., index, self._history :][..., : self._count - first]
        return out


def convolve(audio: Array, filters: Array, taps: int, size: int) -> Audio:
    """Do what `Frames` does, but a few frames at a time, so that a long span takes little memory."""
    history = taps - 1
    filtered = np.empty((filters.shape[1], *audio.shape[1:-1], audio.shape[-1] - history), np.float32)
    rows = max(_MIN_BATCH_ROWS, _BATCH_SAMPLES // size)
    step = (size - history) * math.ceil(rows / math.prod(audio.shape[1:-1]))
    for first in range(0, filtered.shape[-1], step):
        frames = Frames(audio[..., first : first + history + step], taps, size)
        for output in range(len(filtered)):
            frames.through(filters[:, output, None], out=filtered[output, None, ..., first : first + step])
    return filtered


class FirBank:
    """Fixed impulse responses, shaped (inputs, outputs, taps). It keeps their spectra at each size that it has used."""

    def __init__(self, responses: Array) -> None:
        self._responses = responses
        self._spectra: dict[int, Array] = {}
        self.taps = responses.shape[-1]

    def apply(self, audio: Array) -> Audio:
        """Filter (inputs, ..., taps − 1 + count) to (outputs, ..., count), as a convolution in "valid" mode does."""
        size = transform_size(self.taps, audio.shape[-1] - self.taps + 1)
        if size not in self._spectra:
            self._spectra[size] = spectrum(self._responses, size)
        return convolve(audio, self._spectra[size], self.taps, size)


def partitioned(responses: Array, frames: int) -> Array:
    """Cut responses (inputs, outputs, taps) into blocks, and give their spectra (pieces, inputs, outputs, bins)."""
    padded = np.pad(responses, ((0, 0), (0, 0), (0, -responses.shape[-1] % frames)))
    return spectrum(np.moveaxis(padded.reshape(*responses.shape[:2], -1, frames), 2, 0), 2 * frames)


class DelayLine:
    """Uniformly partitioned convolution. It keeps the spectra of past blocks, so each is transformed only once."""

    def __init__(self, inputs: int, frames: int) -> None:
        self._previous = np.zeros((inputs, frames), np.float32)
        self._spectra = np.zeros((0, inputs, 1, frames + 1), np.complex64)

    def push(self, block: Audio, kept: int) -> None:
        """Add a block (inputs, frames), and keep the newest `kept` blocks."""
        newest = rfft(np.concatenate([self._previous, block], axis=1), norm=_NORM)
        self._spectra = np.concatenate([newest[None, :, None], self._spectra])[:kept]
        self._previous = block

    def through(self, filters: Array) -> Audio:
        """Filter by spectra from `partitioned`, and return the newest block (outputs, frames)."""
        pieces = min(len(filters), len(self._spectra))
        summed = (filters[:pieces] * self._spectra[:pieces]).sum(axis=(0, 1))
        newest: Array = irfft(summed, norm=_NORM)[:, self._previous.shape[1] :]
        return newest


def delay_phases(delays: Array, size: int) -> Array:
    """The factors (..., bins) that delay spectra of `size` by these numbers of samples, which may be fractional."""
    angles = delays.astype(np.float32)[..., None] * np.arange(size // 2 + 1, dtype=np.float32)
    angles *= np.float32(-2 * np.pi / size)
    phases = np.empty(angles.shape, np.complex64)
    phases.real, phases.imag = np.cos(angles), np.sin(angles)
    return phases


def rising_half_cosine(shares: Array) -> Array:
    """A fade from 0 to 1 with no corner at either end, so that it spreads little energy in frequency."""
    return (0.5 - 0.5 * np.cos(np.pi * np.clip(shares, 0, 1))).astype(np.float32)
