"""Finds the few likeliest pitches in every frame, and measures how each sounds. Nothing here depends on the marks.

Levels are in bels, the logarithm of a power to base ten, and pitches are in octaves above 1 Hz.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.stft import Stft
from workbench.methods.follow.perceptron import Perceptron, stacked

RATE = 32_000
STFT = Stft("hann", 2048, 512)
BIN_HZ = RATE / STFT.length
FRAME_S = STFT.hop / RATE
LOWEST_HZ, HIGHEST_HZ = 48.0, 2200.0
PARTIALS = 12
PARTIAL_NUMBERS = np.arange(1, PARTIALS + 1, dtype=np.float32)
KEPT = 6
IMPOSSIBLE = -30.0
"""The log odds of a place that holds no pitch."""

_PROPOSED = 24
_PEAK_BINS = 400
_FLOOR_BINS = 31
_SILENCE = 1e-20
_DYNAMIC_RANGE = 1e-7


class Candidates(NamedTuple):
    """Each array is shaped (frames, KEPT, ...). Most are float16, so that an hour takes about 60 MB."""

    pitch: Array
    log_odds: Array
    """That it is the pitch of a voice or an instrument which plays a line."""
    level: Array
    """Of its partials together."""
    share: Array
    """That level, less the frame's."""
    partials: Array
    """(..., PARTIALS): the level of each, less that of all."""
    balance: Array
    """(..., channels): its amplitude in each channel, as a unit vector."""
    width: Array
    """The share of its power that panning one signal does not explain."""

    def cut(self, start: int, stop: int) -> "Candidates":
        return Candidates(*(array[start:stop] for array in self))


def joined(pieces: Sequence[Candidates]) -> Candidates:
    return Candidates(*map(np.concatenate, zip(*pieces, strict=True)))


def power_of(spectrum: Array) -> Array:
    return spectrum.real**2 + spectrum.imag**2


class Proposals:
    """More pitches than are worth keeping, for a spectrum (channels, frames, bins), with the evidence for each."""

    def __init__(self, spectrum: Array) -> None:
        from scipy.ndimage import uniform_filter1d

        from workbench.methods.follow.kernels import salient_pitches

        power = power_of(spectrum).sum(axis=0)
        power[:, :2] = 0  # A DC offset is no sound.
        total = power.sum(axis=1, keepdims=True) + np.float32(_SILENCE)
        self._spectrum, self._frame_level = spectrum, np.log10(total)
        self._shares = power / total + np.float32(_DYNAMIC_RANGE)
        low = self._shares[:, :_PEAK_BINS]
        floor = 0.8 * np.exp(uniform_filter1d(np.log(low), _FLOOR_BINS, axis=1) / 2)
        limits = LOWEST_HZ / BIN_HZ, HIGHEST_HZ / BIN_HZ
        self._bins, self._salience, self._misfits = salient_pitches(np.sqrt(low), floor, *limits, _PROPOSED, PARTIALS)
        self.pitch = np.log2(self._bins * np.float32(BIN_HZ))
        self._partials = self._shares_at(PARTIAL_NUMBERS)
        self.share = np.log10(self._partials.sum(axis=2))

    def features(self) -> Array:
        """What lies between the partials tells a pitch from its octave and its twelfth."""
        partials, gaps = np.log10(self._partials), np.log10(self._shares_at(PARTIAL_NUMBERS - 0.5))
        thirds = np.log10(self._shares_at(np.array([1, 2, 4, 5], np.float32) / 3))
        by_partial = np.concatenate([partials, partials - gaps, np.minimum(self._misfits, 1.5), thirds], axis=2)
        standing = self._salience / (self._salience[:, :1] + 1e-9)
        whole = [self.pitch, self.share, self._salience, standing, standing.mean(axis=1, keepdims=True)]
        return stacked([*whole, *np.moveaxis(by_partial, 2, 0)], self.pitch.shape)

    def best(self, network: Perceptron) -> Candidates:
        log_odds = np.where(self._salience > 0, network(self.features())[0], IMPOSSIBLE)
        frames = np.arange(len(log_odds))[:, None]
        kept = frames, np.argsort(-log_odds, axis=1, kind="stable")[:, :KEPT]
        share = self.share[kept]
        partials = np.log10(self._partials[kept]) - share[..., None]
        # These are the partials' coefficients, shaped (frames, KEPT, PARTIALS, channels).
        coefficients = np.moveaxis(self._spectrum, 0, 2)[frames[..., None], self._places(PARTIAL_NUMBERS)[kept]]
        powers = power_of(coefficients).sum(axis=2)
        total = powers.sum(axis=2) + _SILENCE
        balance = np.sqrt(powers / total[..., None])
        width = 1 - power_of((coefficients * balance[:, :, None]).sum(axis=3)).sum(axis=2) / total
        compact = (array.astype(np.float16) for array in (share, partials, balance, width))
        return Candidates(self.pitch[kept], log_odds[kept].astype(np.float16), share + self._frame_level, *compact)

    def _places(self, multiples: Array) -> Array:
        return np.minimum(np.rint(self._bins[..., None] * multiples).astype(np.intp), STFT.bins - 1)

    def _shares_at(self, multiples: Array) -> Array:
        return self._shares[np.arange(len(self._shares))[:, None, None], self._places(multiples)]
