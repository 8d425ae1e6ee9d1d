"""The orthonormal, periodised wavelet transform, arranged as trees.

A tree of depth J holds the 2^J coefficients of 2^J samples. Node 0 is the scaling coefficient, node 1 the coarsest
wavelet, and the parent of node i is node i // 2.
"""

import numpy as np

from workbench.core.arrays import Array

WAVELETS = {
    "haar": "Haar",
    "db4": "Daubechies 4",
    "sym4": "Symlet 4",
    "sym8": "Symlet 8",
    "coif2": "Coiflet 2",
}
_TAPS = {"haar": 2, "db4": 8, "sym4": 8, "sym8": 16, "coif2": 12}


def reach(wavelet: str, depth: int) -> int:
    """How many samples beyond its tree a coefficient sees, on each side."""
    return (_TAPS[wavelet] // 2 - 1) << depth


def scale_of_nodes(depth: int) -> Array:
    """For each node: 0 for the scaling coefficient, then 1 (coarsest) to `depth` (finest)."""
    return np.repeat(np.arange(depth + 1), [1, *(2 ** np.arange(depth))])


def nodes_of_scales(depth: int) -> list[slice]:
    return [slice(2**scale // 2, 2**scale) for scale in range(depth + 1)]


def to_trees(audio: Array, wavelet: str, depth: int) -> Array:
    """(channels, trees × 2^depth) to (channels, 2^depth, trees)."""
    from pywt import dwt

    channels, count = len(audio), audio.shape[1] >> depth
    trees = np.empty((channels, 2**depth, count), audio.dtype)
    for nodes in nodes_of_scales(depth)[:0:-1]:
        audio, detail = dwt(audio, wavelet, "periodization")
        trees[:, nodes] = detail.reshape(channels, count, -1).transpose(0, 2, 1)
    trees[:, 0] = audio
    return trees


def from_trees(trees: Array, wavelet: str) -> Array:
    from pywt import idwt

    audio = trees[:, 0]
    for nodes in nodes_of_scales(trees.shape[1].bit_length() - 1)[1:]:
        audio = idwt(audio, trees[:, nodes].transpose(0, 2, 1).reshape(len(trees), -1), wavelet, "periodization")
    return audio
