"""The state that every algorithm improves: a demixing matrix W for each bin, and the outputs y = Wx.

Spectra are float32 (bins, channels, 2, frames), with the real and imaginary parts apart. One bin then stays in the
processor's first cache, and every compiled loop runs along time. Import this on first use: numba is slow to load.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numba import njit

from workbench.core.arrays import Array, Progress, no_progress
from workbench.dsp.stft import Stft

_FRAMES_AT_ONCE = 32
_POWER_FLOOR = 1e-12

kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
"""Unlike the masking kernels these may reorder sums, without which sums along time do not vectorise."""


def spectra_of(pieces: Sequence[Array], stft: Stft, bins: int | None = None, progress: Progress = no_progress) -> Array:
    """Transform pieces (channels, samples) and join their frames, keeping only the lowest `bins`."""
    counts = [-(-piece.shape[1] // stft.hop) for piece in pieces]
    out = np.empty((min(bins or stft.bins, stft.bins), len(pieces[0]), 2, sum(counts)), np.float32)
    done = 0
    for piece, count in zip(pieces, counts, strict=True):
        padded = np.pad(piece, ((0, 0), (stft.length, stft.length)))
        for first in range(0, count, _FRAMES_AT_ONCE):
            progress((done + first) / out.shape[3])
            frames = range(first, min(count, first + _FRAMES_AT_ONCE))
            _split_parts(stft.forward(padded, -stft.length, frames), out, done + first)
        done += count
    return out


def powers_of(spectra: Array) -> Array:
    """The squared magnitudes of spectra, shaped (bins, channels, frames)."""
    return np.einsum("fcpt,fcpt->fct", spectra, spectra)


@dataclass(eq=False)
class Demixing:
    matrices: Array
    """W, complex128 (bins, outputs, microphones)."""
    outputs: Array
    """y, shaped (bins, outputs, 2, frames). Outputs beyond the sources are background, taken to be stationary."""
    sources: int
    changes: list[float] = field(default_factory=list)
    """How far each iteration so far has moved the outputs, as a share of their power."""

    @classmethod
    def start(cls, spectra: Array, sources: int, whiten: bool) -> "Demixing":
        """Start from the principal components, or else the microphones, at unit power. It overwrites `spectra`."""
        covariances = _covariances(spectra)
        if whiten:
            values, vectors = np.linalg.eigh(covariances)
            powers = values[:, ::-1]
            rows = vectors[:, :, ::-1].conj().swapaxes(1, 2)
        else:
            powers = np.einsum("fmm->fm", covariances).real
            rows = np.eye(spectra.shape[1], dtype=complex)
        floor = _POWER_FLOOR * powers.max(axis=1, keepdims=True) + 1e-20
        matrices = np.ascontiguousarray(rows / np.sqrt(np.maximum(powers, floor))[:, :, None])
        _multiply(matrices.astype(np.complex64), spectra, spectra)
        return cls(matrices, spectra, sources)

    def without_background(self) -> "Demixing":
        matrices, outputs = (np.ascontiguousarray(array[:, : self.sources]) for array in (self.matrices, self.outputs))
        return Demixing(matrices, outputs, self.sources)

    def record(self, change: float) -> None:
        """Note an iteration's change, given as a sum over all bins and outputs."""
        self.changes.append(change / (len(self.matrices) * self.matrices.shape[1]))

    def transform(self, matrices: Array) -> None:
        """Apply W ← UW and y ← Uy, for matrices U (bins, outputs, outputs)."""
        _multiply(np.ascontiguousarray(matrices, np.complex64), self.outputs, self.outputs)
        self.matrices = matrices @ self.matrices

    def permute(self, orders: Array) -> None:
        """In bin f, source k becomes the former output `orders[f, k]`."""
        changed = np.flatnonzero((orders != np.arange(orders.shape[1])).any(axis=1))
        for array in (self.matrices, self.outputs):
            array[changed, : orders.shape[1]] = array[changed[:, None], orders[changed]]

    def mixing(self) -> Array:
        """The mixing matrices A (bins, microphones, sources): how each source reaches each microphone."""
        if self.matrices.shape[1] < self.matrices.shape[2]:
            return np.linalg.pinv(self.matrices)
        return np.linalg.inv(self.matrices)[:, :, : self.sources]

    def powers(self) -> Array:
        """The sources' powers |y|², shaped (bins, sources, frames)."""
        return powers_of(self.outputs[:, : self.sources])

    def mean_powers(self) -> Array:
        """The sources' mean powers E[|y|²], shaped (bins, sources)."""
        sources = self.outputs[:, : self.sources]
        return np.vecdot(sources, sources).sum(axis=2) / sources.shape[3]


@kernel
def _multiply(matrices: Array, x: Array, y: Array) -> None:
    """Write complex64 matrices (bins, rows, channels) times x to y, which may be x itself."""
    bins, rows, channels = matrices.shape
    frames = x.shape[3]
    row = np.empty((rows, 2, frames), np.float32)
    for f in range(bins):
        row.fill(0)
        for k in range(rows):
            for m in range(channels):
                real, imaginary = matrices[f, k, m].real, matrices[f, k, m].imag
                for t in range(frames):
                    row[k, 0, t] += real * x[f, m, 0, t] - imaginary * x[f, m, 1, t]
                for t in range(frames):
                    row[k, 1, t] += real * x[f, m, 1, t] + imaginary * x[f, m, 0, t]
        for k in range(rows):
            for part in range(2):
                for t in range(frames):
                    y[f, k, part, t] = row[k, part, t]


@kernel
def _split_parts(spectra: Array, out: Array, first: int) -> None:
    """Copy complex64 (channels, frames, bins) into `out` from frame `first` on, as far as `out` has bins."""
    for m in range(len(spectra)):
        for f in range(len(out)):
            for t in range(spectra.shape[1]):
                out[f, m, 0, first + t] = spectra[m, t, f].real
                out[f, m, 1, first + t] = spectra[m, t, f].imag


@kernel
def _covariances(x: Array) -> Array:
    """E[xxᴴ] as complex128 (bins, channels, channels)."""
    bins, channels, _, frames = x.shape
    out = np.empty((bins, channels, channels), np.complex128)
    for f in range(bins):
        for m in range(channels):
            for n in range(m + 1):
                real = imaginary = 0.0
                for t in range(frames):
                    a, b = np.float64(x[f, m, 0, t]), np.float64(x[f, m, 1, t])
                    real += a * x[f, n, 0, t] + b * x[f, n, 1, t]
                    imaginary += b * x[f, n, 0, t] - a * x[f, n, 1, t]
                out[f, m, n] = complex(real, imaginary) / frames
                out[f, n, m] = complex(real, -imaginary) / frames
    return out
