"""The state that every algorithm improves: a matrix for each bin, and the outputs that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.core.arrays import Array, Progress, no_progress
from workbench.dsp.stft import Stft
from workbench.methods.room import kernels

_FRAMES_AT_ONCE = 32
_WEAKEST_COMPONENT = 1e-12


def spectra_of(pieces: Sequence[Array], stft: Stft, bins: int | None = None, progress: Progress = no_progress) -> Array:
    """Float32 (bins, channels, 2, frames) of the frames centred in each piece (channels, samples), end to end."""
    counts = [-(-piece.shape[1] // stft.hop) for piece in pieces]
    out = np.empty((min(bins or stft.bins, stft.bins), len(pieces[0]), 2, sum(counts)), np.float32)
    done = 0
    for piece, count in zip(pieces, counts, strict=True):
        padded = np.pad(piece, ((0, 0), (stft.length, stft.length)))
        for first in range(0, count, _FRAMES_AT_ONCE):
            progress((done + first) / out.shape[3])
            frames = range(first, min(count, first + _FRAMES_AT_ONCE))
            kernels.split_parts(stft.forward(padded, -stft.length, frames), out, done + first)
        done += count
    return out


def powers_of(spectra: Array) -> Array:
    """Squared magnitudes (bins, channels, frames)."""
    return np.einsum("fcpt,fcpt->fct", spectra, spectra)


@dataclass(eq=False)
class Demixing:
    matrices: Array
    """Complex128 (bins, outputs, microphones)."""
    outputs: Array
    """Float32 (bins, outputs, 2, frames). Those after the sources are background, taken to be steady."""
    sources: int
    steps: list[float] = field(default_factory=list)
    """How far each iteration so far has moved the outputs, as a share of their power."""

    @classmethod
    def start(cls, spectra: Array, sources: int, whiten: bool) -> "Demixing":
        """Outputs of unit power that overwrite `spectra`: the principal components, or else the microphones."""
        covariances = kernels.covariances(spectra)
        if whiten:
            values, vectors = np.linalg.eigh(covariances)
            powers, rows = values[:, ::-1], vectors[:, :, ::-1].conj().swapaxes(1, 2)
        else:
            powers, rows = np.einsum("fmm->fm", covariances).real, np.eye(spectra.shape[1], dtype=complex)
        floor = _WEAKEST_COMPONENT * powers.max(axis=1, keepdims=True) + 1e-20
        matrices = np.ascontiguousarray(rows / np.sqrt(np.maximum(powers, floor))[:, :, None])
        kernels.multiply(matrices.astype(np.complex64), spectra, spectra)
        return cls(matrices, spectra, sources)

    def without_background(self) -> "Demixing":
        matrices, outputs = (np.ascontiguousarray(array[:, : self.sources]) for array in (self.matrices, self.outputs))
        return Demixing(matrices, outputs, self.sources)

    def record(self, moved: float) -> None:
        self.steps.append(moved / (len(self.matrices) * self.matrices.shape[1]))

    def transform(self, matrices: Array) -> None:
        """Pass the outputs through further matrices (bins, outputs, outputs)."""
        kernels.multiply(np.ascontiguousarray(matrices, np.complex64), self.outputs, self.outputs)
        self.matrices = matrices @ self.matrices

    def permute(self, orders: Array) -> None:
        """In bin f, source k becomes the former output `orders[f, k]`."""
        changed = np.flatnonzero((orders != np.arange(orders.shape[1])).any(axis=1))
        for array in (self.matrices, self.outputs):
            array[changed, : orders.shape[1]] = array[changed[:, None], orders[changed]]

    def mixing(self) -> Array:
        """(bins, microphones, sources): how each source reaches each microphone."""
        if self.matrices.shape[1] < self.matrices.shape[2]:
            return np.linalg.pinv(self.matrices)
        return np.linalg.inv(self.matrices)[:, :, : self.sources]

    def powers(self) -> Array:
        """Shaped (bins, sources, frames)."""
        return powers_of(self.outputs[:, : self.sources])

    def mean_powers(self) -> Array:
        """Shaped (bins, sources)."""
        sources = self.outputs[:, : self.sources]
        return np.vecdot(sources, sources).sum(axis=2) / sources.shape[3]
