"""Names for the values that every layer passes around."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Audio: TypeAlias = NDArray[np.float32]
"""Shaped (channels, samples), with full scale at ±1."""

Progress: TypeAlias = Callable[[float], None]
"""Told the fraction done, from any thread. It may raise `Cancelled`."""


def no_progress(fraction: float) -> None:
    """The `Progress` of a caller that neither watches nor cancels."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    return lambda fraction: progress(start + fraction * (stop - start))


def trimmed(audio: Array, samples: int) -> Array:
    """Without so many samples at each end."""
    return audio[..., samples : audio.shape[-1] - samples]
