"""Compiled loops that steer outputs apart. Import this on first use: numba takes a while to load.

Outputs `y` are float32 (bins, channels, 2, frames), real and imaginary parts apart, so that one bin stays in the
processor's first cache and every loop runs along time. `w` is complex128 (bins, channels, microphones). Kernels update
both in place, which keeps y = Wx. What they return is the summed size of their steps.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.room.kernels import kernel

_ZERO, _ONE = np.float32(0), np.float32(1)
_TINY = np.float32(1e-12)


@kernel
def _steer(y: Array, w: Array, f: int, weights: Array) -> float:
    """One sweep of iterative source steering (Scheibler and Ono 2020) in bin f, with weights (channels, frames)."""
    channels, frames = weights.shape
    moved = 0.0
    for k in range(channels):
        for turn in range(1, channels + 1):
            n = (k + turn) % channels  # Output k is rescaled last, because the others subtract it.
            power = real = imaginary = _ZERO
            for t in range(frames):
                a, b = weights[n, t] * y[f, k, 0, t], weights[n, t] * y[f, k, 1, t]
                power += a * y[f, k, 0, t] + b * y[f, k, 1, t]
                real += a * y[f, n, 0, t] + b * y[f, n, 1, t]
                imaginary += a * y[f, n, 1, t] - b * y[f, n, 0, t]
            power += _TINY
            if n == k:
                scale = np.float32(np.sqrt(frames / power))
                for t in range(frames):
                    y[f, k, 0, t] *= scale
                for t in range(frames):
                    y[f, k, 1, t] *= scale
                for m in range(w.shape[2]):
                    w[f, k, m] *= scale
                continue
            real, imaginary = real / power, imaginary / power
            for t in range(frames):
                y[f, n, 0, t] -= real * y[f, k, 0, t] - imaginary * y[f, k, 1, t]
            for t in range(frames):
                y[f, n, 1, t] -= real * y[f, k, 1, t] + imaginary * y[f, k, 0, t]
            for m in range(w.shape[2]):
                w[f, n, m] -= complex(real, imaginary) * w[f, k, m]
            moved += min(1.0, (real * real + imaginary * imaginary) * power / frames)
    return moved


@kernel
def steer_alike(y: Array, w: Array, weights: Array, energies: Array) -> float:
    """Steer every bin with the same weights, and add the new powers to `energies` (sources, frames)."""
    moved = 0.0
    for f in range(len(y)):
        moved += _steer(y, w, f, weights)
        for k in range(len(energies)):
            for t in range(y.shape[3]):
                energies[k, t] += y[f, k, 0, t] * y[f, k, 0, t] + y[f, k, 1, t] * y[f, k, 1, t]
    return moved


@kernel
def steer_towards(y: Array, w: Array, variances: Array, sweeps: int) -> None:
    """Steer each bin towards sources of known variances (bins, sources, frames). Further outputs are steady."""
    weights = np.ones((y.shape[1], y.shape[3]), np.float32)
    for f in range(len(y)):
        for k in range(variances.shape[1]):
            for t in range(y.shape[3]):
                weights[k, t] = _ONE / variances[f, k, t]
        for _ in range(sweeps):
            _steer(y, w, f, weights)


@kernel
def _inverse_model(bases: Array, gains: Array, f: int, k: int, floor: float, weights: Array) -> None:
    for t in range(gains.shape[2]):
        weights[k, t] = floor
    for j in range(gains.shape[1]):
        basis = bases[f, k, j]
        for t in range(gains.shape[2]):
            weights[k, t] += basis * gains[k, j, t]
    for t in range(gains.shape[2]):
        weights[k, t] = _ONE / weights[k, t]


@kernel
def steer_low_rank(y: Array, w: Array, bases: Array, gains: Array, floor: float, sums: Array) -> float:
    """One pass of ILRMA, with the variances bases (bins, sources, rank) × gains (sources, rank, frames) + floor.

    It updates the bases, and adds the numerator and denominator of the gains' update to `sums` (2, *gains.shape).
    """
    sources, rank, frames = gains.shape
    weights, excess = np.ones((y.shape[1], frames), np.float32), np.empty(frames, np.float32)
    moved = 0.0
    for f in range(len(y)):
        for k in range(sources):
            _inverse_model(bases, gains, f, k, floor, weights)
        moved += _steer(y, w, f, weights)
        for k in range(sources):
            for t in range(frames):
                power = y[f, k, 0, t] * y[f, k, 0, t] + y[f, k, 1, t] * y[f, k, 1, t]
                excess[t] = power * weights[k, t] * weights[k, t]
            for j in range(rank):
                above = below = _TINY
                for t in range(frames):
                    above += excess[t] * gains[k, j, t]
                    below += weights[k, t] * gains[k, j, t]
                basis = bases[f, k, j]
                for t in range(frames):
                    sums[0, k, j, t] += basis * excess[t]
                for t in range(frames):
                    sums[1, k, j, t] += basis * weights[k, t]
                bases[f, k, j] = max(basis * np.sqrt(above / below), _TINY)
    return moved


@kernel
def steer_apart(y: Array, w: Array, floor: float, moved: Array) -> None:
    """ICA in each bin alone: the variance is the output's own power, plus `floor` times its mean.

    It runs as many iterations as `moved` has entries, and adds each one's steps there.
    """
    bins, channels, _, frames = y.shape
    weights = np.empty((channels, frames), np.float32)
    for f in range(bins):
        for iteration in range(len(moved)):
            for k in range(channels):
                total = _TINY
                for t in range(frames):
                    weights[k, t] = y[f, k, 0, t] * y[f, k, 0, t] + y[f, k, 1, t] * y[f, k, 1, t]
                    total += weights[k, t]
                mean = total / np.float32(frames)
                least = np.float32(floor) * mean
                for t in range(frames):
                    weights[k, t] = mean / (weights[k, t] + least)
            moved[iteration] += _steer(y, w, f, weights)
