"""Compiled loops for the complex angular Gaussian of `clustering`. Import this on first use.

Complex values are float64 (..., 2, bins), real and imaginary parts apart, so that every loop runs along the bins.
The kernels hold only plain loops, which compile several times as fast as array expressions.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.room.kernels import kernel

_LEAST_SCATTER = 1e-3
_BINS_AT_ONCE = 512  # Their matrices stay in the processor's cache.


def in_parts(vectors: Array) -> Array:
    """Complex (bins, sources, microphones) as (sources, microphones, 2, bins)."""
    return np.ascontiguousarray(np.stack([vectors.real, vectors.imag]).transpose(2, 3, 0, 1), np.float64)


def scatter_costs(members: Array, outputs: Array, paths: Array, reaches: Sequence[int], own_reach: int) -> Array:
    """(outputs, bins): ln vᴴR⁻¹v + ln det R / microphones for one source, summed over the `reaches`.

    R is the scatter of the source's `members` (microphones, 2, bins) in the bins within a reach but beyond `own_reach`.
    v is a vector of `outputs` (outputs, microphones, 2, bins) with the phases of the source's `paths` taken off.
    """
    microphones, _, bins = members.shape
    sums = np.empty((microphones, microphones, 2, bins + 1))
    _running_products(members, sums)
    distances, determinants = np.zeros((len(reaches), len(outputs), bins)), np.ones((len(reaches), bins))
    for first in range(0, bins, _BINS_AT_ONCE):
        matrices = np.empty((microphones, microphones, 2, min(_BINS_AT_ONCE, bins - first)))
        for index, reach in enumerate(reaches):
            _fill_scatter(sums, first, reach, own_reach, matrices)
            _factorise(matrices, determinants[index, first:])
            _add_distances(matrices, outputs, paths, first, distances[index])
    return np.log(distances.prod(axis=0)) + np.log(determinants.prod(axis=0)) / microphones


@kernel
def _running_products(members: Array, sums: Array) -> None:
    """Write the lower triangle of Σ xxᴴ over the bins before each one."""
    for m in range(len(members)):
        for n in range(m + 1):
            real = imaginary = sums[m, n, 0, 0] = sums[m, n, 1, 0] = 0.0
            for f in range(members.shape[2]):
                real += members[m, 0, f] * members[n, 0, f] + members[m, 1, f] * members[n, 1, f]
                imaginary += members[m, 1, f] * members[n, 0, f] - members[m, 0, f] * members[n, 1, f]
                sums[m, n, 0, f + 1], sums[m, n, 1, f + 1] = real, imaginary


@kernel
def _fill_scatter(sums: Array, first: int, reach: int, own_reach: int, matrices: Array) -> None:
    """Write the lower triangles of R from bin `first` on, with a trace of one before the floor is added."""
    bins, count = sums.shape[3] - 1, matrices.shape[3]
    for m in range(len(matrices)):
        for n in range(m + 1):
            for part in range(2):
                total = sums[m, n, part]
                for f in range(count):
                    centre = first + f
                    above = total[min(centre + reach + 1, bins)] - total[min(centre + own_reach + 1, bins)]
                    below = total[max(centre - own_reach, 0)] - total[max(centre - reach, 0)]
                    matrices[m, n, part, f] = above + below
    scales = np.empty(count)
    for f in range(count):
        trace = 0.0
        for m in range(len(matrices)):
            trace += matrices[m, m, 0, f]
        scales[f] = 1 / (abs(trace) + 1e-20)
    for m in range(len(matrices)):
        for n in range(m + 1):
            for part in range(2):
                floor = _LEAST_SCATTER if m == n and part == 0 else 0.0
                for f in range(count):
                    matrices[m, n, part, f] = matrices[m, n, part, f] * scales[f] + floor


@kernel
def _factorise(matrices: Array, determinants: Array) -> None:
    """Overwrite R with Cholesky's L, its diagonal inverted, and multiply `determinants` by those of R."""
    count = matrices.shape[3]
    for k in range(len(matrices)):
        for f in range(count):
            determinants[f] *= matrices[k, k, 0, f]
            matrices[k, k, 0, f] = 1 / np.sqrt(matrices[k, k, 0, f])
        for m in range(k + 1, len(matrices)):
            for part in range(2):
                for f in range(count):
                    matrices[m, k, part, f] *= matrices[k, k, 0, f]
            for n in range(k + 1, m + 1):
                left, right, entry = matrices[m, k], matrices[n, k], matrices[m, n]
                for f in range(count):
                    entry[0, f] -= left[0, f] * right[0, f] + left[1, f] * right[1, f]
                for f in range(count):
                    entry[1, f] -= left[1, f] * right[0, f] - left[0, f] * right[1, f]


@kernel
def _add_distances(factors: Array, outputs: Array, paths: Array, first: int, distances: Array) -> None:
    """Add |L⁻¹v|² of each output from bin `first` on, by forward substitution."""
    microphones, count = len(factors), factors.shape[3]
    vector = np.empty((microphones, 2, count))
    for n in range(len(outputs)):
        total = distances[n, first:]
        for m in range(microphones):
            a, b, c, d = outputs[n, m, 0, first:], outputs[n, m, 1, first:], paths[m, 0, first:], paths[m, 1, first:]
            real, imaginary = vector[m, 0], vector[m, 1]
            for f in range(count):
                real[f] = a[f] * c[f] + b[f] * d[f]
                imaginary[f] = b[f] * c[f] - a[f] * d[f]
            for k in range(m):
                factor, known = factors[m, k], vector[k]
                for f in range(count):
                    real[f] -= factor[0, f] * known[0, f] - factor[1, f] * known[1, f]
                for f in range(count):
                    imaginary[f] -= factor[0, f] * known[1, f] + factor[1, f] * known[0, f]
            for f in range(count):
                real[f] *= factors[m, m, 0, f]
                imaginary[f] *= factors[m, m, 0, f]
                total[f] += real[f] ** 2 + imaginary[f] ** 2
