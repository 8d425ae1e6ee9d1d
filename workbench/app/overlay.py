"""A picture of the strokes for one lane, made on a worker by the code that makes the mask."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.methods.paint.canvas import DEFAULT_SOFTNESS, Grid, Ink, draw
from workbench.methods.paint.edit import NOTE_WINDOW_MS
from workbench.methods.paint.strokes import Stroke
from workbench.spectrograms.axes import FrequencyAxis

_STEPS = 16
_FILL = 0.25
_OUTLINE = 0.9


class Marks(NamedTuple):
    """Strokes that are drawn in one colour, with the erasers among them."""

    strokes: tuple[Stroke, ...]
    colour: str
    softness: float = DEFAULT_SOFTNESS


@dataclass(frozen=True)
class Overlay:
    marks: tuple[Marks, ...]
    """Later ones cover earlier ones."""
    rate: int
    start: float
    stop: float
    axis: FrequencyAxis
    columns: int
    rows: int

    def pixels(self, progress: Progress) -> Array:
        """Return premultiplied ARGB (rows, columns), top row first: a tint with an outline at half strength."""
        pixels = np.zeros((self.rows, self.columns), np.uint32)
        for strokes, colour, softness in self.marks:
            shades = np.rint(self._canvas(strokes, softness).T[::-1] * _STEPS).astype(np.int8)
            inside = np.pad(shades >= _STEPS // 2, 1, "edge")
            surrounded = inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:]
            shades[inside[1:-1, 1:-1] & ~surrounded] = _STEPS + 1
            np.copyto(pixels, _palette(colour)[shades], where=shades > 0)
        return pixels

    def shows(self, stroke: Stroke) -> bool:
        """Whether a stroke would cover any of these pixels."""
        return bool(self._canvas([stroke], DEFAULT_SOFTNESS).max() >= 0.5)

    def _canvas(self, strokes: Iterable[Stroke], softness: float) -> Array:
        return draw(map(Ink, strokes), self._grid, softness)

    @cached_property
    def _grid(self) -> Grid:
        step_s = (self.stop - self.start) / self.columns / self.rate
        times = self.start / self.rate + (np.arange(self.columns) + 0.5) * step_s
        return Grid(times, step_s, self.axis.hertz((np.arange(self.rows) + 0.5) / self.rows), 1000 / NOTE_WINDOW_MS)


def _palette(colour: str) -> Array:
    """Indexed by shade. The last entry is the outline's."""
    alphas = np.append(np.arange(_STEPS + 1) / _STEPS * _FILL, _OUTLINE)
    channels = np.outer(alphas, [255, *bytes.fromhex(colour[1:])]).astype(int)
    return (channels @ [2**24, 2**16, 2**8, 1]).astype(np.uint32)
