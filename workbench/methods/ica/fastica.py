"""ICA from the distribution of samples: FastICA, and kICA, which is FOBI.

Both take whitened samples z (mixtures, samples) and find a rotation W whose rows extract the sources. They follow Brian
Moore's MATLAB package, less its two defects: it rescales FastICA's rows before decorrelating them, which often
prevents convergence, and it transposes kICA's rotation.

A. Hyvärinen, "Fast and robust fixed-point algorithms for independent component analysis", IEEE Trans. Neural Networks
10(3), 1999.
J.-F. Cardoso, "Source separation using higher order moments", Proc. ICASSP, 1989.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Progress

TOLERANCE = 1e-9
_MAX_ITERATIONS = 100
_PLAIN_ITERATIONS = 25


@dataclass(frozen=True, eq=False)
class Solution:
    algorithm: str
    unmixing: Array
    """Shaped (sources, whitened mixtures), with rows of unit length."""
    turns: tuple[float, ...] = ()
    """For each iteration, 1 − |cos| of the largest angle through which a row turned."""
    kurtoses: tuple[float, ...] = ()
    """kICA's eigenvalues, as the sources' excess kurtoses, largest first."""

    @property
    def converged(self) -> bool:
        return not self.turns or self.turns[-1] <= TOLERANCE


def largest_turn(new: Array, old: Array) -> float:
    """The measure of convergence: 1 − |cos| of the largest angle between a new row and its old one."""
    return float(np.max(1 - np.abs(np.vecdot(new, old))))


def _negentropy(outputs: Array) -> tuple[Array, Array]:
    """g(y) = y·exp(−y²/2) for outputs (sources, samples), and the mean of g′(y) for each source."""
    bell = np.exp(np.square(outputs) * np.float32(-0.5))
    slope = bell.mean(axis=1, dtype=np.float64)
    bell *= outputs
    return bell, slope - np.vecdot(bell, outputs) / outputs.shape[1]


def _kurtosis(outputs: Array) -> tuple[Array, Array]:
    """Do what `_negentropy` does, for g(y) = y³."""
    squares = np.square(outputs)
    return squares * outputs, 3 * squares.mean(axis=1, dtype=np.float64)


def fast_ica(white: Array, algorithm: str, start: Array, progress: Progress) -> Solution:
    """Symmetric fixed-point iteration: W ← E[g(Wz)zᵀ] − diag(E[g′(Wz)])W, then W ← (WWᵀ)^(−1/2)W."""
    contrast = {"negentropy": _negentropy, "kurtosis": _kurtosis}[algorithm]
    rotation, turns = start, []
    for iteration in range(_MAX_ITERATIONS):
        progress(iteration / _MAX_ITERATIONS)
        shaped, slope = contrast(rotation.astype(np.float32) @ white)
        new = _nearest_rotation(np.vecdot(shaped[:, None], white) / white.shape[1] - slope[:, None] * rotation)
        turns.append(largest_turn(new, rotation))
        if iteration >= _PLAIN_ITERATIONS and turns[-1] > 0.9 * turns[-2]:
            # Full steps can swing to and fro for ever. Half steps have the same fixed points.
            new = _nearest_rotation(rotation + np.copysign(1, np.vecdot(new, rotation))[:, None] * new)
        rotation = new
        if turns[-1] <= TOLERANCE:
            break
    return Solution(algorithm, rotation, tuple(turns))


def kica(white: Array) -> Solution:
    """The eigenvectors of E[‖z‖²zzᵀ]. Each eigenvalue is a source's excess kurtosis plus the mixtures plus 2."""
    samples = white.astype(np.float64)
    weighted = samples * np.square(samples).sum(axis=0)
    values, vectors = np.linalg.eigh(np.vecdot(weighted[:, None], samples) / samples.shape[1])
    return Solution("kica", vectors.T[::-1], kurtoses=tuple(values[::-1] - len(white) - 2))


def _nearest_rotation(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
