"""Places a stereo signal as a point or a pair without cancelling any of it.

Adding left to right loses their difference. So the difference is shifted in phase by 90° (a Hilbert transform), where
it can neither cancel nor reinforce their sum, and added too. That shifted difference travels as a third channel.

A wide pair loses its difference only in the bass, where both emitters reach an ear almost in phase. While the pair lies
across the listener, the shift would pull it to one side. There each emitter's bass is boosted at its own ear instead.
"""

import numpy as np

from workbench.core.arrays import Array

POINT_MIX = np.array([0.5, 0.5, 1.0], np.float32)
"""The gains from a feed (left, right, shifted half difference) to one emitter."""

_HILBERT_REACH_S = 0.04
_FULL_WIDTH_DEG = 60
# Each of these two keeps half the amplitude of opposite channels in the deepest bass.
_SIDEWAYS_SHIFT_DEG = 30
_BASS_LEAN = 0.5
_BASS_HZ = 1200
# Between the ½ that keeps the level of what adds in phase and the √½ that keeps the level of what does not.
_PAIR_GAIN = 0.6


def hilbert_taps(rate: int) -> Array:
    """A centred Hilbert transformer of odd length, flat from about 20 Hz."""
    reach = max(1, round(_HILBERT_REACH_S * rate))
    offsets = np.arange(-reach, reach + 1)
    return offsets % 2 * 2 / (np.pi * np.where(offsets, offsets, 1)) * np.kaiser(len(offsets), 4)


def pair_mixes(width_deg: Array, azimuth_deg: Array) -> Array:
    """The gains (pairs, 3 channels, 2 emitters) from a feed to a pair. As a pair narrows, it becomes the point."""
    spread = _spread(width_deg)
    shift = np.radians((1 - spread) * 90 + spread * _SIDEWAYS_SHIFT_DEG * np.abs(np.sin(np.radians(azimuth_deg))))
    own, other, shifted = (1 + np.cos(shift)) / 2, (1 - np.cos(shift)) / 2, np.sin(shift)
    mixes = np.array([[own, other], [other, own], [shifted, shifted]]) * (0.5 + spread * (_PAIR_GAIN - 0.5))
    return mixes.transpose(2, 0, 1).astype(np.float32)


def bass_leans(width_deg: Array, azimuth_deg: Array, hertz: Array) -> Array:
    """The shelving filters that boost each emitter's bass at its own ear, as spectra (pairs, emitters, ears, bins)."""
    leans = _BASS_LEAN * _spread(width_deg) * np.cos(np.radians(azimuth_deg))
    towards_own_ear = (leans[:, None, None, None] * np.array([[[1], [-1]], [[-1], [1]]])).astype(np.float32)
    return 1 + towards_own_ear * (1 / (1 + 1j * hertz / _BASS_HZ)).astype(np.complex64)


def _spread(width_deg: Array) -> Array:
    return np.minimum(width_deg / _FULL_WIDTH_DEG, 1.0)
