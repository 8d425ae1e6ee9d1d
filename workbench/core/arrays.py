"""Names for the values that every layer passes around."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Audio: TypeAlias = NDArray[np.float32]
"""Shaped (channels, samples), with full scale at ±1."""

Progress: TypeAlias = Callable[[float], None]
"""It is called with the fraction done, from any thread. It may raise `Cancelled`."""


def no_progress(fraction: float) -> None:
    """The `Progress` of a caller that neither watches nor cancels."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """Give a piece of work its own progress, which runs from `start` to `stop` of the whole."""
    return lambda fraction: progress(start + fraction * (stop - start))


def trimmed(audio: Array, samples: int) -> Array:
    """Cut so many samples off each end."""
    return audio[..., samples : audio.shape[-1] - samples]


def padded(audio: Audio, before: int, after: int) -> Audio:
    """Add silence at the ends. Unlike `np.pad`, this copies nothing when there is nothing to add."""
    if not before and not after:
        return audio
    result = np.zeros((len(audio), before + audio.shape[1] + after), np.float32)
    result[:, before : before + audio.shape[1]] = audio
    return result
