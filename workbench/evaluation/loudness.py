"""Loudness after ITU-R BS.1770, and the gains that make several sounds equally loud."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Audio
from workbench.dsp.excerpts import excerpt_spans, merged_spans

SILENCE_LUFS = -60.0
"""Matching others to anything quieter would make them inaudible too."""
_GATING_BLOCK_S = 0.4
_EXCERPTS, _EXCERPT_S = 6, 5.0


@dataclass(frozen=True)
class Level:
    lufs: float
    peak: float

    @property
    def silent(self) -> bool:
        return not self.lufs > SILENCE_LUFS


def measure(audio: Audio, rate: int) -> Level:
    """Measure stereo audio. What is shorter than one gating block is measured as it sounds when looped."""
    import pyloudnorm

    if not audio.any():
        return Level(-math.inf, 0.0)
    looped = np.tile(audio, math.ceil((_GATING_BLOCK_S * rate + 1) / audio.shape[1]))
    lufs = pyloudnorm.Meter(rate).integrated_loudness(looped.T.astype(np.float64))
    return Level(float(lufs), float(np.abs(audio).max()))


def measured_spans(start: int, stop: int, rate: int) -> list[tuple[int, int]]:
    """The span itself, or, to bound the work, excerpts that are spread evenly over it."""
    return merged_spans(excerpt_spans(start, stop, _EXCERPTS, round(_EXCERPT_S * rate)))


def matching_gains(levels: Mapping[str, Level], ceiling: float = 1.0) -> dict[str, float]:
    """Linear gains, none above 1, down to the quietest sound, and further if a peak would pass the ceiling.

    Silent sounds are left as they are, and do not pull the others down.
    """
    audible = {key: level for key, level in levels.items() if not level.silent}
    target = min(
        (level.lufs + min(0.0, 20 * math.log10(ceiling / level.peak)) for level in audible.values()), default=0.0
    )
    return {key: 10 ** ((target - audible[key].lufs) / 20) if key in audible else 1.0 for key in levels}
