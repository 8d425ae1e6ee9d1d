"""Periodic analysis windows, and whether a window and hop can be inverted."""

from functools import lru_cache
from typing import Literal

import numpy as np

from workbench.core.arrays import Array

WINDOWS = {
    "hann": "Hann",
    "sqrt-hann": "Square-root Hann",
    "hamming": "Hamming",
    "blackman": "Blackman",
    "blackman-harris": "Blackman-Harris",
    "triangular": "Triangular",
    "rectangular": "Rectangular",
}
SHORTEST_WINDOW = 32
LONGEST_WINDOW = 32_768

# scipy.signal has all of these, but importing it would delay the first picture by more than half a second.
_COSINE_TERMS = {
    "hann": (0.5, -0.5),
    "hamming": (0.54, -0.46),
    "blackman": (0.42, -0.5, 0.08),
    "blackman-harris": (0.35875, -0.48829, 0.14128, -0.01168),
    "rectangular": (1.0,),
}


@lru_cache(maxsize=32)
def window(name: str, length: int) -> Array:
    """The window in float64, read-only."""
    turns = np.arange(length) / length
    if name == "triangular":
        shape = 1 - np.abs(2 * turns - 1)
    elif name == "sqrt-hann":
        shape = np.sin(np.pi * turns)
    else:
        shape = np.sum([term * np.cos(2 * np.pi * k * turns) for k, term in enumerate(_COSINE_TERMS[name])], axis=0)
    shape.flags.writeable = False
    return shape


def overlap_sum(shape: Array, hop: int) -> Array:
    """One period of the sum of all copies of `shape` shifted by multiples of `hop`."""
    return np.pad(shape, (0, -len(shape) % hop)).reshape(-1, hop).sum(axis=0)


def invertibility(name: str, length: int, hop: int) -> Literal["cola", "invertible", "neither"]:
    """COLA: the shifted windows sum to a constant. Invertible (NOLA): their squares leave no gap."""
    shape = window(name, length)
    if overlap_sum(shape**2, hop).min() <= 1e-10:
        return "neither"
    return "cola" if np.ptp(overlap_sum(shape, hop)) < 1e-10 else "invertible"
