"""Compiled loops. Spectra `x` and `y` are float32 (bins, channels, 2, frames). Import this on first use."""

import numpy as np
from numba import njit

from workbench.core.arrays import Array

kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
"""Unlike the masking kernels these may reorder sums, without which sums along time do not vectorise."""


@kernel
def multiply(matrices: Array, x: Array, y: Array) -> None:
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
def split_parts(spectra: Array, out: Array, first: int) -> None:
    """Copy complex64 (channels, frames, bins) into `out` from frame `first` on, as far as `out` has bins."""
    for m in range(len(spectra)):
        for f in range(len(out)):
            for t in range(spectra.shape[1]):
                out[f, m, 0, first + t] = spectra[m, t, f].real
                out[f, m, 1, first + t] = spectra[m, t, f].imag


@kernel
def covariances(x: Array) -> Array:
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


@kernel
def score_moments(y: Array, polar: bool) -> Array:
    """The matrices (bins, channels, channels) of one ICA update, with u = |y|².

    FastICA's is E[g·yyᴴ] − diag E[g − u·g²] with g = 1/(0.1 + u). With `polar` it is E[g·yyᴴ] with g = 1/|y|.
    """
    bins, channels, _, frames = y.shape
    out, g = np.empty((bins, channels, channels), np.complex128), np.empty(frames, np.float32)
    one, knee, tiny = np.float32(1), np.float32(0.1), np.float32(1e-8)
    for f in range(bins):
        for k in range(channels):
            slope = np.float32(0)
            for t in range(frames):
                u = y[f, k, 0, t] * y[f, k, 0, t] + y[f, k, 1, t] * y[f, k, 1, t]
                g[t] = one / (np.sqrt(u + tiny) if polar else knee + u)
                slope += g[t] - u * g[t] * g[t]
            for n in range(channels):
                real = imaginary = np.float32(0)
                for t in range(frames):
                    real += g[t] * (y[f, k, 0, t] * y[f, n, 0, t] + y[f, k, 1, t] * y[f, n, 1, t])
                    imaginary += g[t] * (y[f, k, 1, t] * y[f, n, 0, t] - y[f, k, 0, t] * y[f, n, 1, t])
                out[f, k, n] = complex(real, imaginary) / frames
            if not polar:
                out[f, k, k] -= slope / frames
    return out


@kernel
def correlate_nearby(envelopes: Array, orders: Array, reach: int) -> Array:
    """(bins, outputs, sources): how each output's envelope correlates with each source's in the other bins nearby.

    `envelopes` (bins, outputs, frames) have zero mean and unit length, and source k is output `orders[f, k]`.
    """
    bins, sources, frames = envelopes.shape
    out, nearby = np.empty((bins, sources, sources), np.float32), np.empty(frames, np.float32)
    for f in range(bins):
        for k in range(sources):
            nearby.fill(0)
            for other in range(max(0, f - reach), min(bins, f + reach + 1)):
                if other != f:
                    output = orders[other, k]
                    for t in range(frames):
                        nearby[t] += envelopes[other, output, t]
            for n in range(sources):
                product, energy = np.float32(0), np.float32(1e-20)
                for t in range(frames):
                    product += envelopes[f, n, t] * nearby[t]
                    energy += nearby[t] * nearby[t]
                out[f, n, k] = product / np.sqrt(energy)
    return out
