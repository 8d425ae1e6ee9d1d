"""Scans a signal for sound that some excerpts of it do not explain.

Let R(f) be the covariance of the M channels over the excerpts. A frame x(f) has the leverage u = xᴴR⁻¹x / M, whose
mean within the excerpts is 1, and the relative power p = |x|² / trace R. Two averages over frequency tell a new source:

    ln(1 + u)    is large where the frame fills frequencies or directions that were empty;
    ln(u / p)    is large where it comes from a new direction, even among louder sources in a reverberant room.

The novelty is the larger of the two, each divided by the most that sources which the excerpts do hold usually reach.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array, Audio, Progress
from workbench.dsp.windows import window

Span = tuple[int, int]
ReadAudio = Callable[[int, int], Audio]

_FRAME_S = 0.093
_FRAMES_PER_CELL = 3
_CELLS_PER_READ = 16
# Above this frequency every octave has the same say, so that a bass counts as much as a cymbal.
_KNEE_HZ = 200
# As a share of the mean power. Anything fainter is rounding noise or inaudible, and is not novel.
_FLOOR = 1e-7
_TINY = 1e-100
# Noise comes from all directions. In a frame with less than this share of the usual power, directions count less.
_QUIET = 0.1
_USUAL_LEVERAGE, _USUAL_TURN = 1.5, 0.7
# A leverage stands out at once. A direction shows only in the mean over a second or two.
_LEVERAGE_CELLS, _TURN_CELLS = 3, 5


@dataclass(frozen=True, eq=False)
class NoveltyScan:
    """Divides a signal into cells of about 0.3 s, and transforms the first third of each."""

    frame_length: int
    bins: slice
    weights: Array
    """Each bin's share of the mean leverage."""

    @classmethod
    def at(cls, rate: int, highest_hz: float) -> "NoveltyScan":
        length = 2 ** max(4, round(math.log2(_FRAME_S * rate)))
        # The first two bins hold any DC offset.
        bins = np.arange(2, min(length // 2, int(highest_hz * length / rate)))
        weights = 1 / (bins * rate / length + _KNEE_HZ)
        return cls(length, slice(bins[0], bins[-1] + 1), weights / weights.sum())

    @property
    def cell_length(self) -> int:
        return _FRAMES_PER_CELL * self.frame_length

    def survey(self, read: ReadAudio, length: int, excerpts: Sequence[Span], progress: Progress) -> tuple[Array, Array]:
        """Each cell's novelty, of which above 1 is unusual, and its power. It holds only seconds of audio at a time."""
        from scipy.ndimage import uniform_filter1d

        covariance = self._covariance(read, excerpts)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance.shape[1] * covariance))
        usual_power = np.trace(covariance, axis1=1, axis2=2).real[:, None]
        leverages, turns, powers = np.zeros((3, -(-length // self.cell_length)))
        step = _CELLS_PER_READ * self.cell_length
        for start in range(0, length - self.frame_length + 1, step):
            progress(start / length)
            audio = read(start, min(start + step, length))
            spectra = self._spectra(audio, self.cell_length)
            leverage, power = _energy(whitening @ spectra), _energy(spectra) / usual_power
            votes = np.minimum(power, 1)
            turn = np.log((leverage + _TINY) / (power + _TINY))
            first = start // self.cell_length
            cells = slice(first, first + spectra.shape[2])
            leverages[cells] = self.weights @ np.log1p(leverage)
            turns[cells] = (votes * turn).mean(axis=0) / np.maximum(votes.mean(axis=0), _QUIET)
            powers[cells] = self._frames(audio, self.cell_length).var(axis=2).sum(axis=0)
        novelty = np.maximum(
            uniform_filter1d(leverages, _LEVERAGE_CELLS) / _USUAL_LEVERAGE,
            uniform_filter1d(turns, _TURN_CELLS) / _USUAL_TURN,
        )
        return novelty, powers

    def _covariance(self, read: ReadAudio, excerpts: Sequence[Span]) -> Array:
        """R, shaped (bins, channels, channels), with a floor that keeps it invertible."""
        total: Array = np.zeros(1)
        frames = 0
        for start, stop in excerpts:
            if stop - start >= self.frame_length:
                spectra = self._spectra(read(start, stop), self.frame_length)
                total = total + spectra @ spectra.conj().swapaxes(1, 2)
                frames += spectra.shape[2]
        covariance = total / frames
        powers = np.trace(covariance, axis1=1, axis2=2).real
        floor = _FLOOR * (powers + powers @ self.weights) + _TINY
        return covariance + floor[:, None, None] * np.eye(covariance.shape[1])

    def _spectra(self, audio: Audio, hop: int) -> Array:
        """Complex128 (bins, channels, frames), of the frames that lie wholly in `audio`."""
        from scipy.fft import rfft

        taper = window("hann", self.frame_length).astype(np.float32)
        spectra = rfft(self._frames(audio, hop) * taper, overwrite_x=True)
        return np.ascontiguousarray(spectra[..., self.bins].transpose(2, 0, 1), np.complex128)

    def _frames(self, audio: Audio, hop: int) -> Array:
        return sliding_window_view(audio, self.frame_length, axis=1)[:, ::hop]


def _energy(spectra: Array) -> Array:
    """Summed over the channels: (bins, frames) from (bins, channels, frames)."""
    return (np.square(spectra.real) + np.square(spectra.imag)).sum(axis=1)
