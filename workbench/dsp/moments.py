"""Second-order statistics of mixtures, and the whitening that every ICA algorithm starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array

# Both are power ratios some 20 to 40 dB above what float32 rounding leaves after a chain of transforms.
_SILENT = 1e-12
_DEPENDENT = 1e-11
_CHUNK = 2**14


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean and covariance of some signals over `count` samples."""

    count: int
    mean: Array
    """Shaped (channels, signals): each channel has its own DC offset."""
    covariance: Array
    """Shaped (channels, signals, signals)."""

    @classmethod
    def of(cls, excerpt: Array) -> "Moments":
        """Measure an excerpt (signals, channels, samples), in float64."""
        signals, channels, count = excerpt.shape
        # Measured from the first sample, a constant has exactly no variance, however large it is.
        pivot = excerpt[..., :1].astype(np.float64).swapaxes(0, 1)
        sums, products = np.zeros((channels, signals)), np.zeros((channels, signals, signals))
        for start in range(0, count, _CHUNK):
            chunk = excerpt[..., start : start + _CHUNK].swapaxes(0, 1) - pivot
            sums += chunk.sum(axis=2)
            products += np.vecdot(chunk[:, :, None], chunk[:, None])
        offset = sums / count
        return cls(count, pivot[..., 0] + offset, products / count - offset[:, :, None] * offset[:, None])

    @classmethod
    def pooled(cls, parts: Sequence["Moments"]) -> "Moments":
        """The moments of all the parts together."""
        counts = np.array([part.count for part in parts])
        means = np.array([part.mean for part in parts])
        mean = np.average(means, axis=0, weights=counts)
        between = (means - mean)[..., None] * (means - mean)[..., None, :]
        within = np.array([part.covariance for part in parts])
        return cls(int(counts.sum()), mean, np.average(within + between, axis=0, weights=counts))

    def first(self, signals: int) -> "Moments":
        """The moments of only the first so many signals."""
        return Moments(self.count, self.mean[:, :signals], self.covariance[:, :signals, :signals])

    def whitening(self) -> Array:
        """The matrix (rank, signals) that gives uncorrelated signals of unit power, with all channels together.

        Silent signals and those that are combinations of others lower the rank, whatever the level of each.
        """
        covariance = self.covariance.mean(axis=0)
        power = np.diag(covariance)
        sounding = power > _SILENT * np.maximum(power.max(), np.mean(self.mean**2, axis=0))
        scale = np.divide(1, np.sqrt(np.abs(power)), out=np.zeros_like(power), where=sounding)
        values, vectors = np.linalg.eigh(covariance * np.outer(scale, scale))
        kept = values > _DEPENDENT
        return (vectors[:, kept] / np.sqrt(values[kept])).T * scale

    def rank(self) -> int:
        return len(self.whitening())


@dataclass(frozen=True, eq=False)
class Whiten:
    matrix: Array
    """Shaped (rank, mixtures)."""
    mean: Array
    """Shaped (channels, mixtures)."""

    @property
    def rank(self) -> int:
        return len(self.matrix)

    def __call__(self, audio: Array) -> Array:
        """Centre and whiten (mixtures, channels, ...) to float32 (rank, samples), with the channels end to end."""
        centred = audio - self.mean.T.reshape(*audio.shape[:2], *[1] * (audio.ndim - 2))
        return (self.matrix @ centred.reshape(len(audio), -1)).astype(np.float32)


def combine(weights: Sequence[float] | Array, signals: Sequence[Array] | Array) -> Array:
    """The weighted sum of float32 arrays. Unlike a matrix product's, its rounding does not depend on the block."""
    total = signals[0] * np.float32(weights[0])
    for weight, signal in zip(weights[1:], signals[1:], strict=True):
        if weight:
            total += signal * np.float32(weight)
    return total
