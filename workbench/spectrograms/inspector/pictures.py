"""From arrays of power to images and outlines of a size that paints quickly."""

import numpy as np

from workbench.core.arrays import Array
from workbench.core.plots import Curve, Image

FLOOR_DB = -160.0
# The inspector's plots are a few hundred pixels wide and high. Any more cells would be dropped in painting, peaks too.
ROWS, COLUMNS = 200, 400

Edges = tuple[float, float]


def decibels(power: Array) -> Array:
    return (10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10)))).astype(np.float32)


def edges(centres: Array, step: float) -> Edges:
    return float(centres[0] - step / 2), float(centres[-1] + step / 2)


def log_edges(centres: Array, per_octave: float) -> Edges:
    return float(centres[0] * 2 ** (-0.5 / per_octave)), float(centres[-1] * 2 ** (0.5 / per_octave))


def peaks(values: Array, max_cells: int, axis: int = 0) -> Array:
    """Reduce an axis to at most `max_cells`, each the maximum of the cells that it replaces."""
    count = values.shape[axis]
    return (
        values if count <= max_cells else np.maximum.reduceat(values, np.arange(max_cells) * count // max_cells, axis)
    )


def levels_below_peak(power: Array, range_db: float) -> Edges:
    """Colour levels that end at the peak. Silence gets the lowest colour."""
    top = max(float(decibels(power.max())), FLOOR_DB + range_db)
    return top - range_db, top


def image(power: Array, x_edges: Edges, y_edges: Edges, levels: Edges, unit: str = "dB") -> Image:
    """Make an image in decibels from power shaped (y, x)."""
    return Image(decibels(peaks(peaks(power, COLUMNS, axis=1), ROWS)), x_edges, y_edges, levels, unit)


def outline(x_edges: Edges, y_edges: Edges) -> Curve:
    return Curve(np.array(x_edges)[[0, 1, 1, 0, 0]], np.array(y_edges)[[0, 0, 1, 1, 0]])
