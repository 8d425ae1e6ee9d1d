"""Follows mains hum through some seconds of audio.

Hum is Σ Re aₖ(t) exp(ikφ(t)): all partials k share one drifting phase φ, and their amplitudes aₖ change slowly.

1. A rough frequency comes from the best path through a spectrogram's sums over the partials.
2. Each partial is demodulated along that path, which turns it into a nearly constant number.
3. The numbers are averaged over time. Moments in which other sound covers a partial count less, so a partial is
   measured in the pauses and carried through the notes. A notch would take the notes too.
4. What the partials still turn by in common corrects φ, and step 3 is repeated.
"""

from dataclasses import dataclass

import numpy as np
import soxr

from workbench.core.arrays import Array, Audio
from workbench.dsp.stft import Stft
from workbench.dsp.windows import window

RATE = 12_000
"""The rate of the analysis, at which both 50 and 60 Hz have a whole number of samples in a period."""
HIGHEST_HZ = 5400

_MAX_WANDERING_HZ, _MAX_GRID_DRIFT_HZ, _DRIFT_STEP_HZ = 1.2, 0.16, 0.02
_PATH_RATE, _PATH_PARTIALS = 2000, 14
_PATH_STFT = Stft("hann", 1600, 400, padding=5)
# What the path pays, in units of its score, per squared hertz of change between frames and of distance from the mains.
_CHANGE_COST, _DISTANCE_COST = 30.0, 0.3
# The lengths of the averages, in seconds.
_AMPLITUDE_S, _FREQUENCY_S, _COMMON_S, _DISTURBANCE_S = 3.0, 0.6, 1.0, 0.25
_USUAL_SWELL, _SWELL_ROUNDS = 0.1, 2
_QUIET_QUANTILE, _MAX_LIFT = 0.2, 4.0
_TINY = 1e-30


@dataclass(frozen=True)
class Mains:
    hertz: int
    wanders: bool
    """Whether it may drift far, as on a tape or from a generator. Hum that cannot is found under louder music."""

    @property
    def knots_per_s(self) -> float:
        """The knots lie two periods apart. A triangular window over four periods is deaf to the other partials."""
        return self.hertz / 2


@dataclass(frozen=True, eq=False)
class Hum:
    """The hum at evenly spaced knots, from the audio's first sample on."""

    phases: Array
    """The fundamental's, shaped (knots,)."""
    amplitudes: Array
    """Complex, shaped (channels, knots, partials)."""
    variances: Array
    """The expected squared error of each amplitude."""
    raw: Array
    """The amplitudes before any averaging, with all other sound in them."""


def follow_hum(audio: Audio, rate: int, mains: Mains, partials: int, within: slice = slice(None)) -> Hum:
    """Follow so many partials. Only the samples `within` are part of the recording."""
    from workbench.methods.dehum.kernels import demodulated

    samples = np.ascontiguousarray(soxr.resample(audio.T, rate, RATE).T)
    hop = round(RATE / mains.knots_per_s)
    seconds = np.arange(samples.shape[1] // hop + 1) * hop / RATE
    start_s, stop_s, _ = np.divide(within.indices(audio.shape[1]), rate)
    is_inside = (seconds - hop / RATE >= start_s) & (seconds + hop / RATE <= min(stop_s, seconds[-1]))
    phases = 2 * np.pi * np.cumsum(_rough_hertz(samples, mains, seconds, is_inside)) * hop / RATE
    raw = np.array([demodulated(channel, phases, hop, partials) for channel in samples])
    refinement = _Refinement(raw, phases, is_inside, mains.knots_per_s)
    if mains.wanders:
        refinement.correct_frequency()
        refinement.correct_frequency()
    refinement.correct_phase()
    refinement.correct_phase()
    return refinement.result()


def _rough_hertz(samples: Audio, mains: Mains, seconds: Array, is_inside: Array) -> Array:
    """Give the mean frequency over the hop before each of these times."""
    stft, low = _PATH_STFT, soxr.resample(samples.T, RATE, _PATH_RATE, "LQ").T
    frames = range(low.shape[1] // stft.hop + 1)
    spectrum = stft.forward(np.pad(low, ((0, 0), (stft.length, stft.length))), -stft.length, frames)
    power = np.sum(np.abs(spectrum.astype(complex)) ** 2, axis=0)
    centres_s = np.array(frames) * stft.hop / _PATH_RATE
    is_heard = np.interp(centres_s, seconds, is_inside) > 0
    bins_per_hz = stft.length * stft.padding / _PATH_RATE
    widest = _MAX_WANDERING_HZ if mains.wanders else _MAX_GRID_DRIFT_HZ
    drifts = np.arange(-widest, widest + _DRIFT_STEP_HZ / 2, _DRIFT_STEP_HZ)
    scores = np.zeros((len(frames), len(drifts))) - _DISTANCE_COST * drifts**2
    for partial in range(1, _PATH_PARTIALS + 1):
        first, last = (round((partial + side) * mains.hertz * bins_per_hz) for side in (-0.5, 0.5))
        around = np.median(power[:, first : last : stft.padding], axis=1, keepdims=True) + _TINY
        below, fraction = np.divmod(partial * (mains.hertz + drifts) * bins_per_hz, 1)
        on_path = power[:, below.astype(int)] * (1 - fraction) + power[:, below.astype(int) + 1] * fraction
        scores += np.log1p(on_path / around) * _steadiness(on_path.max(axis=1, keepdims=True), is_heard)
    path = drifts[_best_path(scores, _CHANGE_COST * np.subtract.outer(drifts, drifts) ** 2)]
    return mains.hertz + np.interp(seconds - 1 / mains.hertz, centres_s, path)


def _best_path(scores: Array, change_costs: Array) -> Array:
    """Viterbi's algorithm over `scores` (frames, states)."""
    totals, choices = scores[0], []
    for score in scores[1:]:
        options = totals - change_costs
        choices.append(options.argmax(axis=1))
        totals = options.max(axis=1) + score
    path = [totals.argmax()]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return np.array(path[::-1])


class _Refinement:
    """Steps 3 and 4. Its arrays are (channels, knots, partials)."""

    def __init__(self, raw: Array, phases: Array, is_inside: Array, knots_per_s: float) -> None:
        self._raw, self._phases, self._knots_per_s = raw, phases, knots_per_s
        self._is_inside, self._inside = is_inside, is_inside[:, None].astype(float)
        self._numbers = np.arange(1, raw.shape[2] + 1)
        self._floor = 1e-9 * np.mean(np.abs(raw) ** 2) + _TINY
        self._weigh(raw)

    def correct_frequency(self) -> None:
        """Stop the amplitudes from turning. This works even while they turn too fast for a long average."""
        amplitudes, variances = self._average(_FREQUENCY_S)
        turns = np.gradient(amplitudes, axis=1)
        weights = self._credit(amplitudes, variances) / variances
        self._turn(np.cumsum(self._regression(turns, 1j * self._numbers * amplitudes, weights, _FREQUENCY_S)))

    def correct_phase(self) -> None:
        amplitudes, variances = self._average(_AMPLITUDE_S)
        weights = self._credit(amplitudes, variances) * self._weights
        self._turn(self._regression(self._raw, 1j * self._numbers * amplitudes, weights, _COMMON_S))

    def result(self) -> Hum:
        """All partials together also show swells that are too quick for the average of any one."""
        amplitudes, variances = self._average(_AMPLITUDE_S)
        credit = self._credit(amplitudes, variances)
        for _ in range(_SWELL_ROUNDS):
            # Without this limit, all weight would go to the moments at which the swell passes through its mean.
            weights = credit / (1 / (self._weights + _TINY) + np.abs(_USUAL_SWELL * amplitudes) ** 2)
            swell = self._regression(self._raw - amplitudes, amplitudes, weights, _COMMON_S, _USUAL_SWELL)
            amplitudes = amplitudes * (1 + swell[:, None])
            self._weigh(self._raw - amplitudes)
        return Hum(self._phases, amplitudes, variances, self._raw)

    def _average(self, length_s: float) -> tuple[Array, Array]:
        """Give the amplitudes and their variances, and weigh the moments anew by what these leave unexplained."""
        variances = 1 / (self._sum(self._weights, length_s) + _TINY)
        amplitudes = self._sum(self._weights * self._raw, length_s) * variances
        self._weigh(self._raw - amplitudes)
        return amplitudes, variances

    def _credit(self, amplitudes: Array, variances: Array) -> Array:
        """How far each amplitude is believed to be hum: it must be steady, and stand clear of its own error."""
        powers = np.abs(amplitudes) ** 2
        return np.clip(1 - 4 * variances / (powers + _TINY), 0, 1) * _steadiness(powers, self._is_inside)

    def _weigh(self, disturbance: Array) -> None:
        energy = self._sum(self._inside * np.abs(disturbance) ** 2, _DISTURBANCE_S)
        self._weights = self._inside / (energy / (self._sum(self._inside, _DISTURBANCE_S) + _TINY) + self._floor)

    def _regression(self, values: Array, shape: Array, weights: Array, length_s: float, usual: float = 1.0) -> Array:
        """Find the real multiple of `shape` that fits `values` around each knot. Weak evidence keeps it near zero."""
        pull = np.sum(weights * (values * shape.conj()).real, axis=(0, 2))[:, None]
        stiffness = np.sum(weights * np.abs(shape) ** 2, axis=(0, 2))[:, None]
        return (self._sum(pull, length_s) / (self._sum(stiffness, length_s) + usual**-2))[:, 0]

    def _turn(self, angles: Array) -> None:
        self._phases = self._phases + angles
        self._raw = self._raw * np.exp(-1j * np.outer(angles, self._numbers))

    def _sum(self, values: Array, length_s: float) -> Array:
        """A running sum along the knots, under a Hann window."""
        from scipy.ndimage import convolve1d

        taper = window("hann", 2 * round(length_s * self._knots_per_s / 2) + 2)[1:]
        return convolve1d(values, taper, axis=-2, mode="constant")


def _steadiness(powers: Array, is_inside: Array) -> Array:
    """Near 1 while a partial keeps to its quieter level, and near 0 while a note lifts it. Time is the axis −2."""
    if not is_inside.any():
        return np.zeros_like(powers)
    quiet = np.quantile(powers[..., is_inside, :], _QUIET_QUANTILE, axis=-2, keepdims=True)
    return np.minimum(_MAX_LIFT * quiet / (powers + _TINY), 1) ** 2
