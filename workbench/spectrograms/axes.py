"""Where frequencies and times lie in a picture, and how they are labelled."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array
from workbench.core.messages import clock
from workbench.dsp.mel import hz_to_mel, mel_to_hz
from workbench.spectrograms.analyser import band_range
from workbench.spectrograms.settings import View

_NOTES = ("C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B")
_LOWEST_ON_LOG_AXIS_HZ = 25.0
_NARROWEST_HZ = 5.0


def note_name(hertz: float, with_cents: bool = False) -> str:
    pitch = 69 + 12 * math.log2(hertz / 440)
    note = round(pitch)
    name = f"{_NOTES[note % 12]}{note // 12 - 1}"
    return f"{name} {round(100 * (pitch - note)):+d}¢".replace("-", "−") if with_cents else name


def hertz_label(hertz: float) -> str:
    return f"{hertz / 1000:g}k" if hertz >= 1000 else f"{hertz:g}"


def time_ticks(start_s: float, stop_s: float, max_ticks: float) -> list[tuple[float, str]]:
    steps = [m * 10.0**e for e in range(-6, 1) for m in (1, 2, 5)] + [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600]
    step = next((step for step in steps if step * max_ticks >= stop_s - start_s), 4 * 3600)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    numbers = range(math.ceil(start_s / step), math.floor(stop_s / step) + 1)
    return [(number * step, clock(number * step, decimals)) for number in numbers]


@dataclass(frozen=True)
class FrequencyAxis:
    """Position 0 is the bottom of a picture and 1 the top."""

    warp: str
    """It is "linear", "log", or one of the mel formulas "slaney" and "htk"."""
    low_hz: float
    high_hz: float

    @classmethod
    def of(cls, view: View, rate: int, zoom: tuple[float, float] | None = None) -> "FrequencyAxis":
        """The whole range of this view, or the part of it inside `zoom`."""
        low, high = band_range(view, rate)
        warp = {"linear": "linear", "mel": view.mel_formula}.get(view.scale, "log")
        if view.scale == "log":
            low = min(_LOWEST_ON_LOG_AXIS_HZ, high / 4)
        if zoom and max(low, zoom[0]) < min(high, zoom[1]):
            low, high = max(low, zoom[0]), min(high, zoom[1])
        return cls(warp, low, high)

    def _warped(self, hertz: ArrayLike) -> Array:
        if self.warp == "log":
            return np.log(np.maximum(hertz, 1e-3))
        return np.asarray(hertz, float) if self.warp == "linear" else hz_to_mel(hertz, self.warp == "htk")

    def position(self, hertz: ArrayLike) -> Array:
        low, high = self._warped([self.low_hz, self.high_hz])
        return (self._warped(hertz) - low) / (high - low)

    def hertz(self, position: ArrayLike) -> Array:
        low, high = self._warped([self.low_hz, self.high_hz])
        warped = low + np.asarray(position) * (high - low)
        if self.warp == "log":
            return np.exp(warped)
        return warped if self.warp == "linear" else mel_to_hz(warped, self.warp == "htk")

    def moved(self, whole: "FrequencyAxis", factor: float, anchor: float, shift: float = 0.0) -> "FrequencyAxis":
        """Scale the span by `factor` around `anchor`, shift it by a share of itself, and keep it inside `whole`."""
        low, high = whole.position([self.low_hz, self.high_hz])
        span = min(1.0, (high - low) * factor)
        first = min(max(low + anchor * (high - low - span) + shift * span, 0.0), 1 - span)
        low_hz, high_hz = whole.hertz([first, first + span]).tolist()
        return replace(self, low_hz=low_hz, high_hz=high_hz) if high_hz - low_hz >= _NARROWEST_HZ else self

    def ticks(self, max_ticks: float, notes: bool) -> list[tuple[float, str]]:
        """Choose positions and labels at least 1 / `max_ticks` apart. The roundest values are placed first."""
        ticks: dict[float, str] = {}
        for candidates in self._note_tiers() if notes else self._round_tiers(max_ticks):
            for hertz, position in zip(candidates, self.position(candidates).tolist(), strict=True):
                if 0 <= position <= 1 and all(abs(position - taken) * max_ticks >= 1 for taken in ticks):
                    ticks[position] = note_name(hertz) if notes else hertz_label(hertz)
        return sorted(ticks.items())

    def _note_tiers(self) -> list[list[float]]:
        tiers = [range(24, 160, 24), range(12, 160, 12), range(19, 160, 12), range(16, 160, 12), range(12, 160)]
        return [[440 * 2 ** ((note - 69) / 12) for note in tier] for tier in tiers]

    def _round_tiers(self, max_ticks: float) -> list[list[float]]:
        if self.warp != "linear" and self.high_hz > 8 * self.low_hz:
            return [[m * 10.0**e for e in range(5, 0, -1)] for m in (1, 5, 2, 3)]
        tightest = float(self.hertz(1) - self.hertz(1 - 1 / max(max_ticks, 1.5)))
        step = next(m * 10.0**e for e in range(-2, 7) for m in (1, 2, 5) if m * 10.0**e >= tightest)
        return [[round(n * step, 2) for n in range(math.ceil(self.low_hz / step), int(self.high_hz / step) + 1)]]


def onto_rows(values: Array, frequencies: Array, axis: FrequencyAxis, rows: int, blend: bool) -> Array:
    """Resample (planes, columns, bands) to pixel rows: (planes, rows, columns), top row first.

    A row shows the peak of the bands inside it, so that no partial hides. Rows between bands are interpolated. Without
    `blend`, as for phase, each row takes its nearest band.
    """
    edges, centres = axis.hertz(np.arange(rows + 1) / rows), axis.hertz((np.arange(rows) + 0.5) / rows)
    place = np.interp(centres, frequencies, np.arange(len(frequencies)))
    if not blend:
        return np.ascontiguousarray(values[..., np.rint(place[::-1]).astype(int)].transpose(0, 2, 1))
    lower = place.astype(int)
    result = values[..., lower]
    result += (values[..., np.minimum(lower + 1, len(frequencies) - 1)] - result) * (place - lower).astype(np.float32)
    firsts = np.searchsorted(frequencies, edges)
    filled = np.flatnonzero(np.diff(firsts))
    if len(filled):
        result[..., filled] = np.maximum.reduceat(values[..., : firsts[-1]], firsts[filled], axis=-1)
    return np.ascontiguousarray(result.transpose(0, 2, 1)[:, ::-1])
