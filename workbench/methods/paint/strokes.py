"""The strokes that a user paints on a spectrogram, in seconds and hertz, and the parameter that holds them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from workbench.core.arrays import Array
from workbench.core.parameters import Choice, Drawn, Number, Parameter

TOOLS = {
    "brush": "Brush",
    "harmonic": "Harmonic",
    "eraser": "Eraser",
    "rectangle": "Rectangle",
    "lasso": "Lasso",
    "wand": "Wand",
}
MAX_STROKES = 2000
MAX_POINTS = 40_000
"""The limit for all of a step's strokes together. A project file must be able to hold as many in every snapshot."""
MAX_HARMONICS = 64
LARGEST_COORDINATE = 1e6


@dataclass(frozen=True, repr=False)
class Stroke:
    """One use of a painting tool. Making a malformed one raises ValueError or TypeError."""

    tool: str
    points: tuple[tuple[float, float], ...]
    """(seconds, hertz): a path, a lasso's corners, or for a rectangle and the wand pairs of opposite corners."""
    radius_s: float = 0.03
    """The radii give half the size of a brush, or the width of the soft edge around a shape."""
    radius_hz: float = 0.0
    """If given, the stroke lies on a linear frequency axis. Otherwise it lies on a logarithmic one."""
    radius_octaves: float = 0.08
    into: int | str = 1
    """The stem that gets the material."""
    harmonics: int = 20

    checks: ClassVar[dict[str, Parameter]] = {
        "tool": Choice("", "", TOOLS),
        "radius_s": Number("", "", 0, LARGEST_COORDINATE),
        "radius_hz": Number("", "", 0, LARGEST_COORDINATE),
        "radius_octaves": Number("", "", 0, 20),
        "into": Number("", "", 1, 2, integer=True),
        "harmonics": Number("", "", 1, MAX_HARMONICS, integer=True),
    }

    def __post_init__(self) -> None:
        for name, check in self.checks.items():
            try:
                object.__setattr__(self, name, check.parse(getattr(self, name)))
            except (TypeError, ValueError):
                raise ValueError(f"{name} must be {check.domain()}") from None
        points = np.array(self.points, float)
        if points.ndim != 2 or points.shape[1] != 2 or not (np.abs(points) <= LARGEST_COORDINATE).all():
            raise ValueError
        if points[:, 1].min() < 0 or (self.tool in ("rectangle", "wand") and len(points) % 2):
            raise ValueError
        object.__setattr__(self, "points", tuple(map(tuple, points.tolist())))

    def __repr__(self) -> str:
        """Cache keys are built from this after every edit, so it is a short hash that is computed once."""
        return self._summary

    @cached_property
    def _summary(self) -> str:
        return f"<{self.tool} {hashlib.blake2b(repr(self.stored()).encode(), digest_size=12).hexdigest()}>"

    def touches(self, stems: tuple[int | str, ...]) -> bool:
        """Whether sound goes from or to one of these stems. In a Paint step, it does between both that there are."""
        return True

    def as_brush(self) -> "Stroke":
        """An eraser leaves no mark, so it is shown as the brush of its shape."""
        return replace(self, tool="brush") if self.tool == "eraser" else self

    def stored(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    @cached_property
    def coordinates(self) -> Array:
        """The points as an array (2, points), with a row of seconds and a row of hertz."""
        return np.array(self.points).T.copy()

    @cached_property
    def radii(self) -> tuple[float, float, float]:
        """The radii that it is drawn with: in seconds, in hertz, and in octaves."""
        return self.radius_s, self.radius_hz, self.radius_octaves

    @cached_property
    def span_s(self) -> tuple[float, float]:
        """The first and last time that the stroke can affect, even with the softest edge."""
        seconds, radius_s = self.coordinates[0], self.radii[0]
        return float(seconds.min()) - 2 * radius_s, float(seconds.max()) + 2 * radius_s


@dataclass(frozen=True)
class Strokes(Drawn):
    """A parameter whose value is a tuple of strokes. It also accepts them as dictionaries, or as JSON text."""

    _: KW_ONLY
    kind: type[Stroke] = Stroke

    def parse(self, value: Any) -> tuple[Stroke, ...]:
        entries = json.loads(value) if isinstance(value, str) else value
        if isinstance(entries, Mapping) or len(entries) > MAX_STROKES:
            raise ValueError
        strokes = tuple(entry if type(entry) is self.kind else self.kind(**entry) for entry in entries)
        if sum(len(stroke.points) for stroke in strokes) > MAX_POINTS:
            raise ValueError
        return strokes

    def stored(self, value: tuple[Stroke, ...]) -> tuple[dict[str, Any], ...]:
        return tuple(stroke.stored() for stroke in value)

    def domain(self) -> str:
        return (
            f"up to {MAX_STROKES} strokes with {MAX_POINTS} points (seconds, hertz) in all, "
            'such as [{"tool":"brush","points":[[1,440],[2,440]]}]'
        )
