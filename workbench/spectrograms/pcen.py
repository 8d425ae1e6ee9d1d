"""Per-channel energy normalisation (Wang et al. 2017), with librosa's parameters. Silence precedes the signal."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array

_FLOOR = 1e-6


@dataclass(frozen=True)
class Pcen:
    gain: float
    bias: float
    power: float
    time_constant_s: float

    def smooth(self, magnitude: Array, frame_s: float, level: Array | None) -> Array:
        """The running level of (planes, frames, bands), going on from `level` (planes, 1, bands)."""
        from scipy.signal import lfilter

        frames = self.time_constant_s / frame_s
        weight = (np.sqrt(1 + 4 * frames**2) - 1) / (2 * frames**2)
        state = np.zeros_like(magnitude[:, :1]) if level is None else (1 - weight) * level
        return lfilter([weight], [1, weight - 1], magnitude, axis=1, zi=state)[0]

    def compress(self, magnitude: Array, level: Array) -> Array:
        normalised = magnitude * (_FLOOR + level.astype(np.float32)) ** np.float32(-self.gain)
        return (normalised + np.float32(self.bias)) ** np.float32(self.power) - np.float32(self.bias**self.power)
