"""Turns floating-point samples into the integers of a 16-bit or 24-bit file."""

import numpy as np

from workbench.core.arrays import Array

# In steps of 16 bits. A 24-bit file could not tell a sample that is this close to a step from the step itself.
_ON_A_STEP = 2**-9


class Quantiser:
    """Rounds to the nearest step, where libsndfile would round down. 16 bits are dithered first.

    The dither is triangular and two steps wide, which makes the error's mean and power independent of the signal
    (Lipshitz, Wannamaker and Vanderkooy 1992). A sample that already lies on a step has no error to hide, and gets
    none. So digital silence stays silent, and 16-bit audio passes unchanged.
    """

    def __init__(self, bits: int, seed: int) -> None:
        self._bits = bits
        self._random = np.random.default_rng(seed)

    def integers(self, frames: Array) -> Array:
        full_scale = 2 ** (self._bits - 1)
        steps = np.clip(frames, -1, 1) * full_scale
        if self._bits == 16:
            steps += self._dither(steps)
        steps = np.clip(np.rint(steps), -full_scale, full_scale - 1)
        return steps.astype(np.int16) if self._bits == 16 else steps.astype(np.int32) << (32 - self._bits)

    def _dither(self, steps: Array) -> Array:
        uniform = self._random.random((*steps.shape, 2), np.float32)
        needs_dither = np.abs(steps - np.rint(steps)) > _ON_A_STEP
        return (uniform[..., 0] - uniform[..., 1]) * needs_dither
