"""Draws strokes on a grid of times and frequencies. The masks and the outlines on the screen both come from here."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.paint.strokes import Stroke

DEFAULT_SOFTNESS = 0.4
REACH_STEPS = 2
"""However thin a stroke is, it ends within this many steps of the grid beyond its own span."""
# The main lobe of a Hann window reaches two bins to each side.
_TOOTH_BINS = 2.0
_LOWEST_HZ = 1.0
_SHARPEST = 1e-3
_NO_MAGNITUDE = np.zeros((0, 0), np.float32)


class Ink(NamedTuple):
    """Where the stroke covers the canvas, it takes it the share `opacity` of the way to `target`."""

    stroke: Stroke
    target: float = 1.0
    opacity: float = 1.0


class Grid(NamedTuple):
    times: Array
    step_s: float
    hertz: Array
    bin_hz: float
    """The resolution of the transform, which sets how wide the bands of a harmonic stroke are."""


def is_near(stroke: Stroke, times: Array, step_s: float) -> bool:
    first, last = stroke.span_s
    return bool(first <= times[-1] + REACH_STEPS * step_s and last >= times[0] - REACH_STEPS * step_s)


def draw(inks: Iterable[Ink], grid: Grid, softness: float, magnitude: Array | None = None) -> Array:
    """Draw in order on an empty canvas (times, hertz). An eraser's target is always zero.

    Given the `magnitude` on an STFT's own grid, harmonic strokes follow the note under them.
    """
    from workbench.methods.paint import brushes

    times, step_s, hertz, bin_hz = grid
    canvas = np.zeros((len(times), len(hertz)), np.float32)
    octaves, fade = _in_octaves(hertz), max(softness, _SHARPEST)
    shapes = {"lasso": brushes.POLYGON, "rectangle": brushes.BOXES, "wand": brushes.BOXES}
    for stroke, target, opacity in inks:
        if not is_near(stroke, times, step_s):
            continue
        reach_s = REACH_STEPS * step_s
        part = slice(*times.searchsorted((stroke.span_s[0] - reach_s, stroke.span_s[1] + reach_s)))
        xs, ys = stroke.coordinates
        radius_s, radius_hz, radius_octaves = stroke.radii
        radius_s = max(radius_s, 0.75 * step_s)
        shape = shapes.get(stroke.tool, brushes.PATH)
        # A brush has half its strength at its rim. A shape keeps all that was enclosed, and fades outside.
        edge = (1 - fade, 1 + fade) if shape == brushes.PATH else (0.0, fade)
        blend = (0.0 if stroke.tool == "eraser" else float(target), float(opacity), *edge)
        if stroke.tool == "harmonic":
            order, now = xs.argsort(kind="stable"), times[part]
            pitches = np.exp2(np.interp(now, xs[order], _in_octaves(ys[order])))
            gaps = np.maximum(np.maximum(xs[order[0]] - now, now - xs[order[-1]]), 0) / radius_s
            reach = radius_hz / max(ys[0], _LOWEST_HZ) or 2**radius_octaves - 1
            heard = _NO_MAGNITUDE if magnitude is None else magnitude[part]
            comb = (pitches, gaps, stroke.harmonics, _TOOTH_BINS * bin_hz, heard, reach)
            brushes.draw_comb(canvas[part], hertz, *comb, blend)
        else:
            rows, ys = (hertz, ys) if radius_hz else (octaves, _in_octaves(ys))
            radii = (radius_s, radius_hz or radius_octaves)
            brushes.draw_shape(canvas[part], times[part], rows, shape, xs, ys, *radii, blend)
    return canvas


def _in_octaves(hertz: Array) -> Array:
    return np.log2(np.maximum(hertz, _LOWEST_HZ))
