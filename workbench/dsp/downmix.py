"""Folds any channel layout to the two channels that playback uses."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Array, Audio

_HALF_POWER = 0.5**0.5


def _speaker(name: str) -> tuple[float, float]:
    """ITU-R BS.775's weights, except that the LFE is kept: no channel of a stem may be inaudible."""
    if name in ("FL", "FR"):
        return (1, 0) if name == "FL" else (0, 1)
    if name.startswith("LFE"):
        return 0.5, 0.5
    if name.endswith(("L", "LC")):
        return _HALF_POWER, 0
    return (0, _HALF_POWER) if name.endswith(("R", "RC")) else (_HALF_POWER, _HALF_POWER)


def stereo_matrix(channels: int, names: Sequence[str]) -> Array:
    """The downmix gains (2, channels). Unnamed channels, such as a microphone array's, spread from left to right."""
    if channels <= 2:
        return np.eye(2, dtype=np.float32) if channels == 2 else np.ones((2, 1), np.float32)
    if len(names) == channels:
        matrix = np.array([_speaker(name) for name in names], float).T
    else:
        angles = np.linspace(0, np.pi / 2, channels)
        matrix = np.array([np.cos(angles), np.sin(angles)])
    return (matrix / np.linalg.norm(matrix, axis=1).max()).astype(np.float32)


def balance(pan: float) -> tuple[float, float]:
    """The gains of left and right. Panning only turns the far side down, so it cannot make a mix clip."""
    return min(1.0, 1 - pan), min(1.0, 1 + pan)


def to_stereo(audio: Audio, names: Sequence[str]) -> Audio:
    if len(audio) <= 2:
        return np.broadcast_to(audio, (2, audio.shape[1]))
    return np.einsum("ij,jn->in", stereo_matrix(len(audio), names), audio)
