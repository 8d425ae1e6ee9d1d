"""Instantaneous ICA from excerpts to matrices, with the order, sign and level that the algorithms leave open fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.dsp.moments import Moments, Whiten
from workbench.methods.ica.fastica import Solution, fast_ica, kica
from workbench.methods.ica.sparse import Cells, sparse_ica

_MAX_VALUES = 2**20
_DOTS = 2000


@dataclass(frozen=True, eq=False)
class Unmixing:
    matrix: Array
    """Shaped (mixtures, mixtures). Each row in `found` extracts a source at unit power, lowest first.

    Other rows take up the directions in which the excerpts held nothing, so that the matrix has an inverse.
    """
    mixing: Array
    """The inverse: a column holds a source's level in each mixture."""
    found: list[int]
    solution: Solution
    dots: Array
    """Some samples of the centred mixtures, shaped (mixtures, dots)."""

    def like_the_mixtures(self) -> "Unmixing":
        """Reorder the sources, so that each takes the place of the mixture whose power it explains best."""
        from scipy.optimize import linear_sum_assignment

        powers = np.square(self.mixing[:, self.found])
        shares = powers / np.maximum(powers.sum(axis=1, keepdims=True), 1e-300)
        places, sources = linear_sum_assignment(shares, maximize=True)
        placed = dict(zip(places.tolist(), np.take(self.found, sources).tolist(), strict=True))
        empty = (row for row in range(len(shares)) if row not in self.found)
        order = [placed[place] if place in placed else next(empty) for place in range(len(shares))]
        return replace(self, matrix=self.matrix[order], mixing=self.mixing[:, order], found=list(placed))


def unmix(pieces: Sequence[Array], moments: Moments, algorithm: str, by_power: bool, progress: Progress) -> Unmixing:
    """Unmix excerpts (mixtures, channels, samples) of rank 2 or more. `sparse` falls back on `negentropy`.

    The sources are ordered by their spectral centroids, or `by_power`. Only the power tells how low a difference of
    filters is, such as a bass with the treble of another part.
    """
    whiten = Whiten(moments.whitening(), moments.mean)
    cells = Cells.of(pieces, whiten)
    solution = sparse_ica(cells, cells.first_guess(), progress) if algorithm == "sparse" else None
    if solution is None:
        white = whiten(_sample(pieces, _MAX_VALUES // whiten.rank))
        contrast = "kurtosis" if algorithm == "kurtosis" else "negentropy"
        solution = kica(white) if algorithm == "kica" else fast_ica(white, contrast, cells.first_guess(), progress)
    pitches = cells.registers if by_power else cells.centroids
    order = np.argsort(pitches(solution.unmixing), kind="stable")
    matrix = solution.unmixing[order] @ whiten.matrix
    mixing = moments.covariance.mean(axis=0) @ whiten.matrix.T @ np.linalg.inv(solution.unmixing[order])
    signs = np.copysign(1, mixing.sum(axis=0))
    matrix, mixing = _completed(matrix * signs[:, None], mixing * signs)
    dots = _sample(pieces, _DOTS) - moments.mean.T[..., None]
    return Unmixing(matrix, mixing, list(range(whiten.rank)), solution, dots.reshape(len(dots), -1))


def _sample(pieces: Sequence[Array], limit: int) -> Array:
    """Up to `limit` samples of all channels together, evenly spread, with a jitter that no tone can follow."""
    share = limit / sum(piece.shape[1] * piece.shape[2] for piece in pieces)
    if share >= 1:
        return np.concatenate(pieces, axis=2)
    picks = []
    for piece in pieces:
        steps = np.arange(int(share * piece.shape[2]))
        jitter = np.random.default_rng(0).random(len(steps))
        picks.append(piece.take(((steps + jitter) / share).astype(np.intp), axis=2, mode="clip"))
    return np.concatenate(picks, axis=2)


def _completed(matrix: Array, mixing: Array) -> tuple[Array, Array]:
    """Extend matrices (rank, mixtures) and (mixtures, rank) to square ones, each the other's inverse."""
    rank, mixtures = matrix.shape
    unused = np.linalg.svd(matrix)[2][rank:]
    leftover = unused @ (np.eye(mixtures) - mixing @ matrix)
    return np.vstack([matrix, leftover]), np.hstack([mixing, unused.T])
