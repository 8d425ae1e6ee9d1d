"""Places a stereo signal as a point or a pair without cancelling any of it.

Adding left to right loses their difference. So the difference is turned by a quarter of a cycle, at which angle it can
neither cancel nor reinforce their sum, and added too. That turned difference travels as a third channel.

A wide pair loses its difference only in the bass, where both emitters reach an ear almost in phase. While the pair lies
across the listener, the turn would pull it to one side; there each emitter's bass leans to its own ear instead.
"""

import numpy as np

from workbench.core.arrays import Array

POINT_MIX = np.array([0.5, 0.5, 1.0], np.float32)
"""From (left, right, turned half difference) to one emitter."""

_QUARTER_TURN_S = 0.04
_FULL_WIDTH_DEG = 60
# Each of these two keeps half the amplitude of opposite channels in the deepest bass.
_SIDEWAYS_TURN_DEG = 30
_BASS_LEAN = 0.5
_BASS_HZ = 1200
# Between the ½ that keeps the level of what adds in phase and the √½ that keeps the level of what does not.
_PAIR_GAIN = 0.6


def quarter_turn(rate: int) -> Array:
    """A centred Hilbert transformer of odd length, flat from about 20 Hz."""
    reach = max(1, round(_QUARTER_TURN_S * rate))
    offsets = np.arange(-reach, reach + 1)
    return offsets % 2 * 2 / (np.pi * np.where(offsets, offsets, 1)) * np.kaiser(len(offsets), 4)


def pair_mixes(width_deg: Array, azimuth_deg: Array) -> Array:
    """Shaped (pairs, 3 channels, left and right emitter). As a pair narrows it becomes the point."""
    spread = _spread(width_deg)
    turn = np.radians((1 - spread) * 90 + spread * _SIDEWAYS_TURN_DEG * np.abs(np.sin(np.radians(azimuth_deg))))
    own, other, turned = (1 + np.cos(turn)) / 2, (1 - np.cos(turn)) / 2, np.sin(turn)
    mixes = np.array([[own, other], [other, own], [turned, turned]]) * (0.5 + spread * (_PAIR_GAIN - 0.5))
    return mixes.transpose(2, 0, 1).astype(np.float32)


def bass_leans(width_deg: Array, azimuth_deg: Array, hertz: Array) -> Array:
    """What multiplies the emitters' spectra, shaped (pairs, 2 emitters, 2 ears, bins)."""
    leans = _BASS_LEAN * _spread(width_deg) * np.cos(np.radians(azimuth_deg))
    towards_own_ear = (leans[:, None, None, None] * np.array([[[1], [-1]], [[-1], [1]]])).astype(np.float32)
    return 1 + towards_own_ear * (1 / (1 + 1j * hertz / _BASS_HZ)).astype(np.complex64)


def _spread(width_deg: Array) -> Array:
    return np.minimum(width_deg / _FULL_WIDTH_DEG, 1.0)
