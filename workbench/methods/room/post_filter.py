"""Moves what the linear filters leave in the wrong stem to the source that is sounding there.

Stem j is taken to hold the share g[k, j] of source k's power, with g[k, k] = 1. A Wiener filter then divides each
stem among the sources, so the stems keep their sum. Where g is small it does nothing, and so does no harm.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.stft import Stft
from workbench.methods.room.orders import sum_nearby

_OVERESTIMATE = 5.0
_MAX_LEAKAGE = 0.3
_SMOOTHING_BINS = 1
_FRAMES_AT_ONCE = 64  # The spectra and masks are some ten times the size of the audio.
_TINY = np.float32(1e-14)


@dataclass(frozen=True, eq=False)
class PostFilter:
    stft: Stft
    leakage: Array
    """g, shaped (sources, stems, bins)."""
    level: float
    """The RMS of the recording, which keeps powers within float32's range."""

    @classmethod
    def learnt(cls, powers: Array, stft: Stft, level: float) -> "PostFilter":
        """From the stems' powers (bins, stems, frames): how far the others lie below a stem while it leads."""
        logarithms = np.log(powers + _TINY)
        leading = np.where(powers >= powers.max(axis=1, keepdims=True), powers, 0)
        sums = np.vecdot(leading[:, :, None], logarithms[:, None]) - np.vecdot(leading, logarithms)[:, :, None]
        weights = leading.sum(axis=2, keepdims=True)
        sums, weights = (sum_nearby(values.astype(float), _SMOOTHING_BINS) for values in (sums, weights))
        leakage = np.minimum(_MAX_LEAKAGE, _OVERESTIMATE * np.exp(np.minimum(0, sums / (np.abs(weights) + 1e-9))))
        leakage = np.maximum(leakage, np.eye(powers.shape[1]))
        return cls(stft, np.ascontiguousarray(leakage.transpose(1, 2, 0), np.float32), level)

    def apply(self, images: Sequence[Array], images_start: int, start: int, stop: int, count: int) -> list[Array]:
        """The first `count` stems, from images (channels, samples) that reach a window beyond the span."""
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
            total = masks[0] * spectra[0]
            for mask, spectrum in zip(masks[1:], spectra[1:], strict=True):
                total += mask * spectrum
            stems.append(self.stft.inverse(total, start, stop))
        return stems
