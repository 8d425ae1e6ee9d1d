"""The compiled mask of the fuzzy method. Import this on first use: numba takes a while to load."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.kernels import kernel


@kernel
def fuzzy_mask(wanted: Array, other: Array, lower: float, upper: float) -> Array:
    """Rises from 0 to 1 as sin² while wanted / (wanted + other) goes from `lower` to `upper`."""
    ours, theirs = wanted.reshape(-1), other.reshape(-1)
    low, slope, edge = np.float32(lower), np.float32(np.pi / 2 / (upper - lower)), np.float32(np.pi / 2)
    gain = np.empty(len(ours), np.float32)
    for n in range(len(ours)):
        share = ours[n] / (ours[n] + theirs[n] + np.float32(1e-37))
        angle = min(max((share - low) * slope, np.float32(0)), edge)
        # The sine's series vectorises where the library call does not, and is within 4e-6 over a quarter turn.
        square = angle * angle
        tail = np.float32(1 / 120) + square * (np.float32(-1 / 5040) + square * np.float32(1 / 362880))
        sine = angle * (np.float32(1) + square * (np.float32(-1 / 6) + square * tail))
        gain[n] = min(sine * sine, np.float32(1))
    return gain.reshape(wanted.shape)


@kernel
def scale_bins(spectrum: Array, mask: Array) -> Array:
    """`spectrum` times a real mask, in place. NumPy would first make the mask complex."""
    parts, gain = spectrum.reshape(-1).view(np.float32), mask.reshape(-1)
    for n in range(len(gain)):
        parts[2 * n] *= gain[n]
        parts[2 * n + 1] *= gain[n]
    return spectrum
