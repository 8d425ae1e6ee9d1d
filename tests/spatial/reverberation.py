"""Measures the reverberation times of impulse responses."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array


@dataclass(frozen=True)
class ReverberationTimes:
    early_s: float
    """The early decay time (EDT): six times the time for the first 10 dB of decay."""
    full_s: float
    """T30: twice the time from −5 to −35 dB."""


def reverberation_times(responses: Array, rate: int) -> ReverberationTimes:
    """The means over responses (..., taps), by Schroeder's backward integration from the direct sound."""
    times = []
    for response in responses.reshape(-1, responses.shape[-1]):
        onset = np.argmax(np.abs(response) >= 0.1 * np.abs(response).max())
        remaining = np.cumsum(np.square(response[onset:], dtype=float)[::-1])[::-1]
        at_5, at_10, at_35 = (np.count_nonzero(remaining > remaining[0] * 10 ** (-db / 10)) for db in (5, 10, 35))
        times.append((6 * at_10 / rate, 2 * (at_35 - at_5) / rate))
    return ReverberationTimes(*np.mean(times, axis=0).tolist())
