"""Where the sources are, from how they reach the two outermost microphones of a line."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array

SPEED_OF_SOUND = 343.0
"""Metres per second."""
WIDEST_ASSUMED_DEG = 60.0

_LONGEST_DELAY_S = 0.03
_OVERSAMPLING = 8
_COINCIDENT_M = 0.005
_BANDS = 100
_LOWEST_HZ, _HIGHEST_HZ = 100.0, 12_000.0


def peak_delays(phasors: Array, bin_hz: float) -> Array:
    """Find the delays in seconds (...) that best match weighted phasors (bins, ...): the peaks of their inverse DFT."""
    from scipy.fft import irfft, next_fast_len

    size = next_fast_len(_OVERSAMPLING * len(phasors), real=True)
    reach = min(size // 2 - 1, int(_LONGEST_DELAY_S * size * bin_hz))
    # Zero comes first, so that it wins where there is nothing to go by.
    lags = np.roll(np.arange(-reach, reach + 1), -reach)
    correlation = irfft(np.moveaxis(phasors, 0, -1).astype(np.complex64), size)
    return lags[correlation[..., lags].argmax(axis=-1)] / (size * bin_hz)


@dataclass(frozen=True, eq=False)
class Directions:
    """Each source's delay and level difference between the microphones, overall and in bands."""

    frequencies: Array
    """The centres of some bands."""
    delays: Array
    """Shaped (1 + bands, sources): the seconds by which the next microphone hears later. Row 0 is for all bands."""
    balances: Array
    """In the same shape: the degrees to which the levels of the outermost microphones would pan the source."""

    @classmethod
    def of(cls, pair: Array, powers: Array, bin_hz: float, gaps: int) -> "Directions":
        """Measure A (bins, 2, sources) at two microphones `gaps` places apart, given the powers (bins, sources)."""
        count = min(len(pair), max(2, int(_HIGHEST_HZ / bin_hz)))
        pair = pair[1:count]
        hertz = np.arange(1, count)[:, None] * bin_hz
        levels = np.square(np.abs(pair)) * powers[1:count, None] + 1e-30
        heard = levels.sum(axis=1)
        weights = np.sqrt(heard / heard.sum(axis=1, keepdims=True)) * heard.sum(axis=1, keepdims=True) ** 0.25
        phasors = weights * np.exp(1j * np.angle(pair[:, 1] * pair[:, 0].conj()))
        delays = peak_delays(np.pad(phasors, ((1, 0), (0, 0))), bin_hz)
        edges = np.geomspace(min(_LOWEST_HZ, hertz[-1, 0] / 2), hertz[-1, 0], _BANDS, endpoint=False)
        starts = np.unique(np.searchsorted(hertz[:, 0], edges))
        centres = np.add.reduceat(hertz, starts) / np.diff(starts, append=len(hertz))[:, None]
        # Measured from the overall delay, the phase does not wrap however far apart the microphones are.
        excess = np.angle(np.add.reduceat(phasors * np.exp(2j * np.pi * hertz * delays), starts))
        first, last = np.sqrt([levels.sum(axis=0), *np.add.reduceat(levels, starts)]).swapaxes(0, 1)
        balances = np.degrees(np.arcsin((first - last) / (first + last)))
        return cls(centres[:, 0], np.vstack([delays, delays - excess / (2 * np.pi * centres)]) / gaps, balances)

    @property
    def coincident(self) -> bool:
        """Whether the sources arrive at all microphones at once, as in a panned mix."""
        return bool(np.abs(self.delays[0]).max() * SPEED_OF_SOUND < _COINCIDENT_M)

    def left_to_right(self) -> Array:
        """The order of the sources from left to right."""
        keys = (-self.balances[0],) if self.coincident else (-self.balances[0], -self.delays[0])
        return np.lexsort(keys)

    def in_order(self, order: Array) -> "Directions":
        return Directions(self.frequencies, self.delays[:, order], self.balances[:, order])

    def azimuths(self, spacing_m: float) -> Array:
        """Degrees (1 + bands, sources), positive towards the first microphone. A spacing of 0 is unknown."""
        if not spacing_m and self.coincident:
            return self.balances
        paths = self.delays * SPEED_OF_SOUND
        spacing_m = spacing_m or np.abs(paths[0]).max() / np.sin(np.radians(WIDEST_ASSUMED_DEG))
        return np.degrees(np.arcsin(np.clip(paths / spacing_m, -1, 1)))
