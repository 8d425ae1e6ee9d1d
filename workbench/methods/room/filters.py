"""The fitted filters that turn microphones into source images (sources, microphones, samples), and the post-filter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.convolution import convolve
from workbench.dsp.stft import Stft
from workbench.methods.room.permutations import sum_nearby

_OVERESTIMATE = 5.0
_MAX_LEAKAGE = 0.3
_SMOOTHING_BINS = 1
_FRAMES_AT_ONCE = 64  # The spectra and masks are some ten times the size of the audio.
_TINY = np.float32(1e-14)


@dataclass(frozen=True, eq=False)
class BinFilters:
    """Demixes each bin and projects each output back onto every microphone: the image of source k is aₖ wₖ x.

    This fixes the scale that ICA leaves open. At microphone k it is the rule of K. Matsuoka and S. Nakashima,
    "Minimal distortion principle for blind source separation", Proc. ICA, 2001.
    """

    stft: Stft
    unmixing: Array
    """The rows of W, complex64 (sources, microphones, bins)."""
    mixing: Array
    """The columns of A, in the same shape."""

    def images(self, audio: Array, audio_start: int, start: int, stop: int) -> Array:
        """`audio` (microphones, samples) begins at sample `audio_start`, and reaches a window beyond the span."""
        spectra = self.stft.forward(audio, audio_start, self.stft.frames_touching(start, stop))
        images = np.empty((len(self.mixing), len(audio), stop - start), np.float32)
        for image, row, column in zip(images, self.unmixing, self.mixing, strict=True):
            image[:] = self.stft.inverse(_weighted_sum(row, spectra) * column[:, None], start, stop)
        return images


@dataclass(frozen=True, eq=False)
class LongFilters:
    """A bank of FIR filters, applied by overlap-save. Unlike matrices for different windows, these can be averaged."""

    responses: Array
    """Complex64 (sources, outputs, microphones, bins), on a transform of three times the reach."""
    reach: int
    """The taps are centred on sample `reach`, and go this far to either side of it."""

    @classmethod
    def of(cls, responses: Array, reach: int) -> "LongFilters":
        """Take responses whose taps are centred on zero, and delay them by a third of the transform."""
        delay = np.resize(np.exp(-2j * np.pi / 3 * np.arange(3)), responses.shape[-1])
        return cls(np.multiply(responses, delay, dtype=np.complex64), reach)

    def images(self, audio: Array, audio_start: int, start: int, stop: int) -> Array:
        """`audio` (microphones, samples) begins at sample `audio_start`, and goes `reach` beyond the span."""
        needed = audio[:, start - audio_start - self.reach : stop - audio_start + self.reach]
        filters = self.responses.reshape(-1, *self.responses.shape[2:]).swapaxes(0, 1)
        images = convolve(needed, filters, taps=2 * self.reach + 1, size=3 * self.reach)
        return images.reshape(*self.responses.shape[:2], -1)


def long_responses(matrices: Array, stft: Stft, reach: int) -> Array:
    """Make responses for `LongFilters.of` that do what gains (..., bins) do between a transform and its inverse.

    Averaged over the frames' positions, that is their periodic impulse response under the window's autocorrelation.
    Bins that `matrices` lacks at the top count as zero.
    """
    from scipy.fft import irfft, rfft

    length = stft.length
    taper = irfft(np.square(np.abs(rfft(stft.analysis_window, 2 * length))))
    periodic = irfft(matrices.astype(np.complex64), length) / taper[0]
    taps = np.zeros((*periodic.shape[:-1], 3 * reach), np.float32)
    taps[..., :length] = periodic * taper[:length]
    taps[..., -length:] = periodic * taper[length:]
    return rfft(taps, overwrite_x=True)


def _weighted_sum(gains: Array, spectra: Array | Sequence[Array]) -> Array:
    """Sum gains[i] × spectra[i] over i, with no array that holds all the products."""
    total = gains[0] * spectra[0]
    for gain, spectrum in zip(gains[1:], spectra[1:], strict=True):
        total += gain * spectrum
    return total


@dataclass(frozen=True, eq=False)
class PostFilter:
    """A Wiener filter that moves what the linear filters leave in the wrong stem to the source that sounds there.

    Stem j is taken to hold the share gₖⱼ(f) of source k's power, with gₖₖ = 1. With Sⱼ(f, t) the spectrum of stem j and
    Pⱼ its power summed over the channels, each stem is divided among the sources:

        Ŝₖ = Σⱼ Sⱼ gₖⱼ Pₖ / Σᵢ gᵢⱼ Pᵢ.

    The stems keep their sum. Where g is small the filter does nothing, and so does no harm.
    """

    stft: Stft
    leakage: Array
    """g, shaped (sources, stems, bins)."""
    level: float
    """The RMS of the recording, which keeps powers within float32's range."""

    @classmethod
    def fit(cls, powers: Array, stft: Stft, level: float) -> "PostFilter":
        """Estimate g from the stems' powers P (bins, stems, frames): gₖⱼ = min(0.3, 5 exp(mean of ln(Pⱼ / Pₖ))).

        The mean is weighted by Pₖ. It covers this bin and its neighbours, in the frames in which stem k is loudest.
        """
        logarithms = np.log(powers + _TINY)
        leading = np.where(powers >= powers.max(axis=1, keepdims=True), powers, 0)
        sums = np.vecdot(leading[:, :, None], logarithms[:, None]) - np.vecdot(leading, logarithms)[:, :, None]
        weights = leading.sum(axis=2, keepdims=True)
        sums = sum_nearby(sums.astype(float), _SMOOTHING_BINS)
        weights = sum_nearby(weights.astype(float), _SMOOTHING_BINS)
        log_ratios = np.minimum(0, sums / (np.abs(weights) + 1e-9))
        leakage = np.minimum(_MAX_LEAKAGE, _OVERESTIMATE * np.exp(log_ratios))
        leakage = np.maximum(leakage, np.eye(powers.shape[1]))
        return cls(stft, np.ascontiguousarray(leakage.transpose(1, 2, 0), np.float32), level)

    def apply(self, images: Sequence[Array], images_start: int, start: int, stop: int, count: int) -> list[Array]:
        """Compute the first `count` stems, from images (channels, samples) that reach a window beyond the span."""
        stems = np.empty((count, len(images[0]), stop - start), np.float32)
        step = _FRAMES_AT_ONCE * self.stft.hop
        for first in range(start, stop, step):
            last = min(first + step, stop)
            stems[..., first - start : last - start] = self._filtered(images, images_start, first, last, count)
        return list(stems)

    def _filtered(self, images: Sequence[Array], images_start: int, start: int, stop: int, count: int) -> list[Array]:
        frames = self.stft.frames_touching(start, stop)
        spectra = [self.stft.forward(image, images_start, frames) for image in images]
        powers = np.array([np.square(np.abs(part) / np.float32(self.level)).sum(axis=0) + _TINY for part in spectra])
        explained = np.einsum("kjf,ktf->jtf", self.leakage, powers)
        stems = []
        for power, leakage in zip(powers[:count], self.leakage, strict=False):
            masks = power * leakage[:, None] / explained
            stems.append(self.stft.inverse(_weighted_sum(masks, spectra), start, stop))
        return stems
