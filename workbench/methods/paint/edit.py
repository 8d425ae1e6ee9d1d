"""An edit: a stroke that says where its sound comes from and goes to, and the resolution that suits its shape."""

import json
import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from workbench.core.parameters import Choice, Drawn, Number, Parameter
from workbench.methods.paint.strokes import Stroke

REMOVED = "removed"
"""The stem that gets what is turned down, so that the stems still add up."""
EDITED = "edited"
MAX_INPUTS = 128
PARTS = {"all": "All of it", "percussive": "Hits only", "harmonic": "Notes only"}
WINDOWS_MS = (2.9, 11.6, 46.4, 186.0, 743.0)
"""They lie a factor of four apart, so that strokes of similar shape share a transform."""
NOTE_WINDOW_MS = 92.9
"""It parts the partials of most notes, and still follows vibrato."""

StemKey = int | str
"""An input's number, counted from 1, or the name of a new stem."""

_NEW_NAME = re.compile(rf"(?!{EDITED}(-\d+)?$)[a-z][a-z0-9_-]{{0,39}}")
# Below this, the ear's bands stop getting narrower.
_KNEE_HZ = 100.0
_PERIODS_PER_WINDOW = 16


@dataclass(frozen=True)
class _OneStem(Drawn):
    def parse(self, value: Any) -> StemKey:
        if isinstance(value, str) and _NEW_NAME.fullmatch(value):
            return value
        return int(Number("", "", 1, MAX_INPUTS, integer=True).parse(value))

    def domain(self) -> str:
        return "an input's number, or a name in small letters and digits"


@dataclass(frozen=True)
class StemKeys(Drawn):
    def parse(self, value: Any) -> tuple[StemKey, ...]:
        if isinstance(value, str) and value.startswith("["):
            value = json.loads(value)
        keys = [value] if isinstance(value, int | str) else value
        return tuple(dict.fromkeys(map(_OneStem("", "").parse, keys)))

    def domain(self) -> str:
        return 'a list of numbers, or of names in small letters and digits, such as ["cough"]'


@dataclass(frozen=True, repr=False)
class Edit(Stroke):
    into: StemKey = REMOVED
    source: tuple[StemKey, ...] = ()
    """The stems that give up their sound. Empty is all inputs. An eraser cancels the strokes that touch these."""
    strength: float = 1.0
    part: str = "all"
    window_ms: float = 0.0
    """Zero has it chosen to suit the stroke's shape."""

    checks: ClassVar[dict[str, Parameter]] = Stroke.checks | {
        "into": _OneStem("", ""),
        "source": StemKeys("", ""),
        "strength": Number("", "", 0, 1),
        "part": Choice("", "", PARTS),
        "window_ms": Number("", "", 0, 1000),
    }

    def plain(self, into: int) -> Stroke:
        """Make a stroke of the same shape for a Paint step."""
        return Stroke(self.tool, self.points, self.radius_s, self.radius_hz, self.radius_octaves, into, self.harmonics)

    def touches(self, stems: tuple[StemKey, ...]) -> bool:
        """Whether sound goes from or to one of these stems. As in `source`, none stands for all."""
        if not stems or not self.source:
            return True
        return not set(stems).isdisjoint(self.source) or (self.tool != "eraser" and self.into in stems)

    @cached_property
    def radii(self) -> tuple[float, float, float]:
        """The soft edge of a box or a lasso is at most a quarter of its size, so that a small one stays small."""
        radii = self.radius_s, self.radius_hz, self.radius_octaves
        if self.tool not in ("rectangle", "lasso"):
            return radii
        seconds, hertz = self.coordinates
        sizes = np.ptp(seconds), np.ptp(hertz), np.ptp(np.log2(np.maximum(hertz, 1)))
        radius_s, radius_hz, radius_octaves = np.minimum(radii, np.divide(sizes, 4)).tolist()
        return radius_s, radius_hz, radius_octaves

    @cached_property
    def band_hz(self) -> tuple[float, float]:
        """The lowest and highest frequency that the stroke covers."""
        hertz, (_, radius_hz, radius_octaves) = self.coordinates[1], self.radii
        low, high = float(hertz.min()), float(hertz.max())
        if radius_hz:
            low, high = max(low - radius_hz, 0), high + radius_hz
        else:
            low, high = low / 2**radius_octaves, high * 2**radius_octaves
        return low, high * (self.harmonics if self.tool == "harmonic" else 1)

    @cached_property
    def suited_window_ms(self) -> float:
        """Choose the window that blurs the stroke least: short for a click, and long for a hum.

        A window of length L widens a patch of duration T and bandwidth B to about (T + L/2) × (B + 2/L), which is
        least at L = 2 √(T/B). B is counted in the ear's bands, at their width at the patch's lower edge, since a
        blurred edge matters most there. The window is never much longer than the stroke.
        """
        if self.window_ms:
            return self.window_ms
        seconds, hertz = self.coordinates
        rim_s = 2 * self.radius_s if self.tool in ("brush", "harmonic") else 0.0
        duration_s = float(np.ptp(seconds)) + rim_s
        if self.tool == "harmonic":
            wanted_ms = 1000 * min(duration_s / 2, _PERIODS_PER_WINDOW / max(float(hertz.min()), 1))
            return max(NOTE_WINDOW_MS, _nearest_window_ms(wanted_ms))
        low, high = self.band_hz
        bandwidth_hz = (low + _KNEE_HZ) * math.log((high + _KNEE_HZ) / (low + _KNEE_HZ))
        return _nearest_window_ms(1000 * min(duration_s, 2 * math.sqrt(duration_s / max(bandwidth_hz, 1))))


def _nearest_window_ms(wanted_ms: float) -> float:
    return min(WINDOWS_MS, key=lambda window_ms: abs(math.log(window_ms / max(wanted_ms, 1))))
