"""ICA from local time–frequency covariances.

Each source is Gaussian with its own power in every small cell of the spectrogram. The likelihood then weights a cell
by one over the source's power there, so the cells in which a source rests fix its row almost exactly.

D.-T. Pham and J.-F. Cardoso, "Blind separation of instantaneous mixtures of nonstationary sources", IEEE Trans. Signal
Processing 49(9), 2001, gives the model. The update is the iterative projection of N. Ono, "Stable and fast update rules
for independent vector analysis based on auxiliary function technique", Proc. WASPAA, 2011.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array, Progress
from workbench.dsp.moments import Whiten
from workbench.methods.ica.fastica import TOLERANCE, Solution, largest_turn

_WINDOW = 2048
_BINS_PER_CELL = 8
_MAX_FRAMES = 192
_MAX_ITERATIONS = 300
_FLOOR = 1e-9
# In the plain likelihood a quiet cell counts as much as a loud one, so noise, which fills most cells, outweighs the
# music. Only the loudest cells count, each by its amplitude. After whitening, every source has its share of them.
_LOUDEST_SHARE = 0.25
_MIN_CELLS = 256
_MIN_CONTRAST = 1.0
"""The deviation of the log ratio of two outputs' powers over the cells. Chance alone gives about 0.7."""


@dataclass(frozen=True, eq=False)
class Cells:
    covariances: Array
    """Shaped (mixtures, mixtures, cells)."""
    bins: Array
    """The middle of each cell on the frequency axis."""
    long_term: Array
    """The covariances of each single bin over all frames, shaped (mixtures, mixtures, bins)."""

    @classmethod
    def of(cls, pieces: Sequence[Array], whiten: Whiten) -> "Cells":
        """Measure excerpts (mixtures, channels, samples). Every channel has cells of its own."""
        from scipy.fft import rfft

        size = min(_WINDOW, *(piece.shape[2] for piece in pieces))
        total = sum(piece.shape[1] * piece.shape[2] for piece in pieces)
        hop = max(size // 2, total // _MAX_FRAMES, 1)
        framed = [whiten(sliding_window_view(piece, size, axis=2)[:, :, ::hop]) for piece in pieces]
        frames = np.concatenate(framed, axis=1).reshape(whiten.rank, -1, size)
        frames *= np.sin(np.pi * (np.arange(size) + 0.5) / size).astype(np.float32) ** 2
        spectrum = rfft(frames, _WINDOW)[..., :-1]
        parts = spectrum.view(np.float32).reshape(len(frames), -1, 2 * _BINS_PER_CELL).astype(np.float64)
        covariances = np.empty((len(parts), len(parts), parts.shape[1]))
        for row, column in zip(*np.triu_indices(len(parts)), strict=True):
            covariances[row, column] = covariances[column, row] = np.einsum("cb,cb->c", parts[row], parts[column])
        bins = np.arange(_BINS_PER_CELL / 2, _WINDOW / 2, _BINS_PER_CELL)
        by_bin = spectrum.transpose(2, 0, 1).astype(np.complex128)
        long_term = (by_bin @ by_bin.conj().swapaxes(1, 2)).real.transpose(1, 2, 0)
        return cls(covariances, np.tile(bins, frames.shape[1]), long_term)

    def centroids(self, unmixing: Array) -> Array:
        """Each source's spectral centroid, in bins, of what stands clear of its background noise."""
        levels = np.sqrt(np.abs(_powers(unmixing, self.covariances)))
        clear = np.maximum(levels - 2 * np.median(levels, axis=1, keepdims=True), 1e-6 * levels)
        return clear @ self.bins / np.maximum(clear.sum(axis=1), 1e-300)

    def registers(self, unmixing: Array) -> Array:
        """Where each source's power lies on average, in octaves. Unlike the centroid, it ignores a faint treble."""
        powers = np.abs(_powers(unmixing, self.long_term))
        return powers @ np.log2(np.arange(powers.shape[1]) + 1) / np.maximum(powers.sum(axis=1), 1e-300)

    def first_guess(self) -> Array:
        """The rotation whose outputs differ most in pitch. No earlier remix can change it."""
        return np.linalg.eigh(self.covariances @ np.log(self.bins))[1].T


def sparse_ica(cells: Cells, start: Array, progress: Progress) -> Solution | None:
    """Update each row by wₖ ← (WVₖ)⁻¹eₖ at unit length, with Vₖ = Σ a C / (wₖᵀCwₖ) over the loudest cells.

    C is a cell's covariance and a its amplitude. The result is None if all outputs fill the spectrogram alike, as
    steady noises of one colour do, since the cells then tell nothing.
    """
    count, identity = len(start), np.eye(len(start))
    total = np.trace(cells.covariances)
    loudest = np.argsort(total)[-max(round(_LOUDEST_SHARE * len(total)), _MIN_CELLS) :]
    covariances = cells.covariances.reshape(count * count, -1)[:, loudest] / (total[loudest].mean() or 1)
    weights = np.sqrt(total[loudest] / (total[loudest].mean() or 1)) / len(loudest)
    unmixing, turns = start.copy(), []
    for iteration in range(_MAX_ITERATIONS):
        progress(iteration / _MAX_ITERATIONS)
        old = unmixing.copy()
        powers = _powers(old, covariances) + _FLOOR
        weighted = ((weights / powers) @ covariances.T).reshape(count, count, count)
        for source, covariance in enumerate(weighted):
            row = np.linalg.solve(unmixing @ (covariance + _FLOOR * identity), identity[source])
            unmixing[source] = row / np.linalg.norm(row)
        turns.append(largest_turn(unmixing, old))
        if turns[-1] <= TOLERANCE:
            break
    contrast = np.std(np.log(powers[:, None] / powers), axis=2).max()
    return Solution("sparse", unmixing, tuple(turns)) if contrast >= _MIN_CONTRAST else None


def _powers(unmixing: Array, covariances: Array) -> Array:
    """wᵀCw, shaped (sources, cells)."""
    outer_products = (unmixing[:, :, None] * unmixing[:, None]).reshape(len(unmixing), -1)
    return outer_products @ covariances.reshape(unmixing.size, -1)
