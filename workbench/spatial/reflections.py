"""A synthetic room: reflections from all round, heard through the same head as the direct sound."""

import math

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.convolution import fast_size, spectrum
from workbench.spatial.head import Head
from workbench.spatial.sphere import even_directions

_DIRECTIONS = 24
_REFLECTIONS = 6000
_FIRST_REFLECTION_SHARE = 0.025
_TREBLE_HZ = 3000
_TREBLE_EXTRA_DECAY_DB = 40


def room_responses(head: Head, decay_s: float) -> Array:
    """From a left and a right input to the ears, shaped (2, 2, taps); the same on every run.

    It falls by 60 dB in `decay_s`, the treble sooner. A signal in both inputs comes out about as strong as through
    one of the head's own responses. The inputs share no reflection, so that opposite ones cannot cancel.
    """
    random, length = np.random.default_rng(1), math.ceil(decay_s * head.rate)
    taps = length + head.taps
    size = fast_size(taps)
    # Reflections thicken with the square of time, as in a real room, and their strengths make up for it.
    shares = (_FIRST_REFLECTION_SHARE**3 + (1 - _FIRST_REFLECTION_SHARE**3) * random.random((2, _REFLECTIONS))) ** (
        1 / 3
    )
    shares[:, :_DIRECTIONS] = _FIRST_REFLECTION_SHARE * (1 + 4 * random.random((2, _DIRECTIONS)))
    strengths = random.choice([-1, 1], shares.shape) * 10 ** (-3 * shares) / np.maximum(shares, 0.125)
    strengths /= np.linalg.norm(strengths)
    rows, total = np.arange(2)[:, None], np.zeros((2, 2, size // 2 + 1), np.complex64)
    for index, ears in enumerate(head.responses(even_directions(_DIRECTIONS))):
        arrivals, own = np.zeros((2, length), np.float32), np.s_[:, index::_DIRECTIONS]
        np.add.at(arrivals, (rows, (shares[own] * length).astype(int)), strengths[own])
        total += spectrum(arrivals, size)[:, None] * spectrum(ears, size)
    treble_share = 1 - 1 / (1 + (np.fft.rfftfreq(size, 1 / head.rate) / _TREBLE_HZ) ** 2)
    whole, treble = np.fft.irfft(total, size)[..., :taps], np.fft.irfft(total * treble_share, size)[..., :taps]
    absorbed = 1 - 10 ** (-_TREBLE_EXTRA_DECAY_DB / 20 * np.arange(taps) / length)
    return (whole - absorbed * treble).astype(np.float32)
