"""Finds and removes DC offsets, which would otherwise pass for very loud bass notes."""

import numpy as np

from workbench.core.arrays import Array, Audio

DC_IN_BINS = np.array([1, -0.5], np.float32)
"""How a Hann window spreads a constant over the first two bins."""
_PIECES = 8
_SHORTEST_PIECE_S = 0.02


def steady_offsets(audio: Audio, rate: int) -> Audio:
    """Each channel's offset, shaped (channels, 1): the median of the tapered means of some pieces, if all lean one way.

    A plain mean would also find one in every kick drum, and spread it over the silence around.
    """
    size = audio.shape[1] // _PIECES
    if size < max(2, _SHORTEST_PIECE_S * rate):
        return np.zeros((len(audio), 1), np.float32)
    taper = (1 - np.cos(np.arange(size, dtype=np.float32) * np.float32(2 * np.pi / size))) / np.float32(size)
    means = np.vecdot(audio[:, : size * _PIECES].reshape(len(audio), _PIECES, size), taper)
    is_steady = (means > 0).all(axis=1) | (means < 0).all(axis=1)
    return (np.median(means, axis=1) * is_steady)[:, None]


def centre_frames(spectrum: Array) -> None:
    """Take each frame's own mean out of a Hann spectrum (..., bins)."""
    spectrum[..., :2] -= spectrum[..., :1] * DC_IN_BINS
