"""Decides whether a recording has mains hum, and which partials it has.

A bass or an organ can hold a note near 50 or 60 Hz. Hum differs in that it never rests, keeps its level, and lies
within 20 cents of the mains, whereas the nearest notes of the scale are 35 cents and more away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.dehum.tracking import Hum, Mains

_MAX_DETUNING = 0.012
# The power of an amplitude over its variance, which noise alone brings to about 1.
_PRESENT, _CLEAR = 3.0, 15.0
# A steady partial's power stays above this share of its median for all but this part of the time.
_MIN_LEVEL, _LAPSES = 0.25, 0.1
_SHORTEST_S = 1.0
_FAINT, _NEARLY_ALL = 10 ** (-22 / 10), 0.9


@dataclass(frozen=True, eq=False)
class Profile:
    mains: Mains
    mean_hz: float
    powers: Array
    """Each partial's usual squared amplitude (channels, partials), which is zero for one that is absent."""
    evidence: float
    """It is above zero if the partials behave as hum does."""
    spares_fundamental: bool = False

    def sparing_a_faint_tone(self, sound_power: float) -> "Profile":
        """Leave the fundamental in if it is nearly all of the hum, and far below the sound.

        The ear is some 30 dB less sensitive at 60 Hz than at 1 kHz, and many recordings that pass for clean have one.
        """
        powers = self.powers.mean(axis=0) / 2
        if powers[0] > _FAINT * sound_power or powers[0] < _NEARLY_ALL * powers.sum():
            return self
        return replace(self, powers=self.powers * (np.arange(len(powers)) > 0), spares_fundamental=True)


def profile_of(excerpts: Sequence[Hum], mains: Mains) -> Profile | None:
    """Sum up what was followed in some excerpts. There is no profile if no partial is present."""
    inner = np.s_[:, 2:-2]
    powers = np.concatenate([np.abs(hum.amplitudes[inner]) ** 2 for hum in excerpts], axis=1)
    if powers.shape[1] < _SHORTEST_S * mains.knots_per_s:
        return None
    clearness = powers / np.concatenate([hum.variances[inner] for hum in excerpts], axis=1)
    usual = np.median(powers, axis=1) * (np.median(clearness, axis=1) > _PRESENT)
    if not usual.any():
        return None
    advances = np.concatenate([np.diff(hum.phases) for hum in excerpts])
    mean_hz = float(np.median(advances)) * mains.knots_per_s / (2 * np.pi)

    raw = np.concatenate([np.abs(hum.raw[inner]) ** 2 for hum in excerpts], axis=1)
    lowest = np.minimum(np.quantile(raw, _LAPSES, axis=1), np.quantile(powers, _LAPSES, axis=1))
    steadiness = np.quantile(clearness, 0.25, axis=1) * (lowest > _MIN_LEVEL * usual)
    steady = np.flatnonzero((steadiness > _CLEAR).any(axis=0)) + 1
    is_hum = abs(mean_hz / mains.hertz - 1) < _MAX_DETUNING and _implies_fundamental(steady)
    highest = np.flatnonzero(usual.any(axis=0))[-1]
    return Profile(mains, mean_hz, usual[:, : highest + 1], float(np.log1p(steadiness).sum()) * is_hum)


def _implies_fundamental(partials: Array) -> bool:
    """Any high note lies close to some partial, and its overtones close to that partial's multiples."""
    return len(partials) > 0 and np.gcd.reduce(partials) <= 3 and (partials[0] <= 3 or len(partials) >= 4)
