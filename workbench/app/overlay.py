"""A picture of the strokes for one lane, made on a worker by the code that makes the mask."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.methods.paint.method import Paint
from workbench.spectrograms.axes import FrequencyAxis

_STEPS = 16
_FILL = 0.25
_OUTLINE = 0.9


@dataclass(frozen=True)
class Overlay:
    paint: Paint
    colours: tuple[str, str]
    rate: int
    start: float
    stop: float
    axis: FrequencyAxis
    columns: int
    rows: int

    def pixels(self, progress: Progress) -> Array:
        """Return premultiplied ARGB (rows, columns), top row first: a tint with an outline at half strength."""
        step_s = (self.stop - self.start) / self.columns / self.rate
        times = self.start / self.rate + (np.arange(self.columns) + 0.5) * step_s
        hertz = self.axis.hertz((np.arange(self.rows) + 0.5) / self.rows)
        canvas = self.paint.canvas(times, step_s, hertz, self.rate).T[::-1]
        shades = np.ascontiguousarray(np.rint(canvas * _STEPS), np.int8)
        sides = np.pad(np.sign(shades) * (np.abs(shades) >= _STEPS // 2), 1, "edge")
        side = sides[1:-1, 1:-1]
        apart = (sides[:-2, 1:-1] != side) | (sides[2:, 1:-1] != side)
        apart |= (sides[1:-1, :-2] != side) | (sides[1:-1, 2:] != side)
        return self._palette()[np.where(apart & (side != 0), side * (_STEPS + 1), shades)]

    def _palette(self) -> Array:
        """Indexed by shade: the first stem's count up from zero, and the second's down from the end."""
        alphas = np.append(np.arange(1, _STEPS + 1) / _STEPS * _FILL, _OUTLINE)
        first, second = (
            np.outer(alphas, [255, *bytes.fromhex(colour[1:])]).astype(int) @ [2**24, 2**16, 2**8, 1]
            for colour in self.colours
        )
        return np.concatenate([[0], first, second[::-1]]).astype(np.uint32)
