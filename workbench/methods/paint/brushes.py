"""Lays strokes on a grid of times and frequencies. Import this on first use: numba takes a while to load.

A canvas is shaped (times, rows). Each kernel takes a `blend`, which is (target, opacity, inner, outer), and blends the
canvas towards the value `target` wherever its shape covers it. Distances are counted in brush radii. A shape has its
full `opacity` up to the distance `inner`, and fades out by `outer`.
`rows` holds each row's frequency, in ascending order and in the same unit as `ys` and `radius_y`.

The kernels work column by column. They first collect each row's squared distance from the shape in `squares`,
and then blend the column.
"""

import math

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.kernels import kernel

Blend = tuple[float, float, float, float]
PATH, POLYGON, BOXES = range(3)
_FAR = np.float32(1e30)
_PITCH_STEP = 0.002
_WIDEST_PITCH_SEARCH = 0.12
# Partials stray from exact multiples, and vibrato smears them, in proportion to their frequency.
_PARTIAL_SPREAD = 0.004
# This much of a Hann window's main lobe holds about 97% of a tone's energy.
_STRONG_PART_OF_LOBE = 0.6


@kernel
def _blend(column: Array, squares: Array, blend: Blend) -> None:
    """Blend a column towards `target` with a smoothstep edge, and reset `squares` for the next column."""
    target, opacity, inner, outer = blend
    strength = np.float32(opacity)
    edge, slope, goal = np.float32(outer), np.float32(1 / (outer - inner)), np.float32(target)
    for n in range(len(column)):
        ramp = min(max((edge - np.sqrt(squares[n])) * slope, np.float32(0)), np.float32(1))
        cover = ramp * ramp * (np.float32(3) - np.float32(2) * ramp)
        column[n] += strength * cover * (goal - column[n])
        squares[n] = _FAR


@kernel
def _near_segment(squares: Array, rows: Array, y: float, radii_per_y: float, x: float, dx: float, dy: float) -> None:
    """Lower `squares` to each row's squared distance from a line segment.

    The segment starts at height `y`, `x` radii before this column, and extends by (`dx`, `dy`) radii.
    """
    scale = 1 / max(dx * dx + dy * dy, 1e-12)
    for n in range(len(rows)):
        up = (rows[n] - y) * radii_per_y
        along = min(max((x * dx + up * dy) * scale, 0.0), 1.0)
        squares[n] = min(squares[n], np.float32((x - along * dx) ** 2 + (up - along * dy) ** 2))


@kernel
def _near_box(squares: Array, rows: Array, bottom: float, top: float, radii_per_y: float, x: float) -> None:
    """Lower `squares` to each row's squared distance from a box that lies `x` radii from this column."""
    for n in range(len(rows)):
        y = max(bottom - rows[n], rows[n] - top, 0.0) * radii_per_y
        squares[n] = min(squares[n], np.float32(x * x + y**2))


@kernel
def draw_shape(
    canvas: Array,
    times: Array,
    rows: Array,
    shape: int,
    xs: Array,
    ys: Array,
    radius_x: float,
    radius_y: float,
    blend: Blend,
) -> None:
    """Draw a path through the points, a filled polygon, or a filled box between each pair of points."""
    count, outer = len(xs), blend[3]
    starts = np.arange(0, max(1, count - 1) if shape == PATH else count, 2 if shape == BOXES else 1)
    squares, crossings = np.full(len(rows), _FAR, np.float32), np.empty(count)
    for time in range(len(times)):
        now = times[time]
        lowest, highest = len(rows), 0  # The rows that the shape reaches in this column.
        crossed = 0  # How many of the polygon's edges cross this column.
        for a in starts:
            b = (a + 1) % count
            away = max(min(xs[a], xs[b]) - now, now - max(xs[a], xs[b]), 0.0) / radius_x
            if away >= outer:
                continue
            bottom, top = min(ys[a], ys[b]), max(ys[a], ys[b])
            # A stroke that is thinner than the rows must not slip between them.
            above = min(max(np.searchsorted(rows, bottom), 1), len(rows) - 1)
            radius = max(radius_y, 0.75 * (rows[above] - rows[above - 1]))
            low, high = np.searchsorted(rows, bottom - outer * radius), np.searchsorted(rows, top + outer * radius)
            lowest, highest = min(lowest, low), max(highest, high)
            if shape == BOXES:
                _near_box(squares[low:high], rows[low:high], bottom, top, 1 / radius, away)
                continue
            x, dx, dy = (now - xs[a]) / radius_x, (xs[b] - xs[a]) / radius_x, (ys[b] - ys[a]) / radius
            _near_segment(squares[low:high], rows[low:high], ys[a], 1 / radius, x, dx, dy)
            if shape == POLYGON and (xs[a] <= now) != (xs[b] <= now):
                crossings[crossed] = ys[a] + (ys[b] - ys[a]) * x / dx
                crossed += 1
        bottom = -1e30
        # Fill the polygon by the even-odd rule: going upwards, the crossings lead into it and out of it in turn.
        while crossed:
            nearest = np.argmin(crossings[:crossed])
            top, crossed = crossings[nearest], crossed - 1
            crossings[nearest] = crossings[crossed]
            if crossed % 2 == 0:
                squares[np.searchsorted(rows, bottom) : np.searchsorted(rows, top)] = 0
            bottom = top
        _blend(canvas[time, lowest:highest], squares[lowest:highest], blend)


@kernel
def _strongest_pitch(magnitude: Array, bin_hz: float, drawn_hz: float, reach: float, harmonics: int) -> float:
    """Find the pitch whose harmonics have the largest sum of magnitudes, favouring those near the drawn one.

    `reach` is how far to search on each side, as a fraction of the drawn pitch.
    """
    steps = int(min(reach, _WIDEST_PITCH_SEARCH) / _PITCH_STEP)
    best, found = 0.0, drawn_hz
    for step in range(-steps, steps + 1):
        pitch, total = drawn_hz * (1 + step * _PITCH_STEP), 0.0
        for harmonic in range(1, harmonics + 1):
            place = harmonic * pitch / bin_hz
            below = int(place)
            if below + 1 < len(magnitude):
                total += magnitude[below] + (place - below) * (magnitude[below + 1] - magnitude[below])
        total *= 1 - 0.5 * (step / (steps + 1)) ** 2
        if total > best:
            best, found = total, pitch
    return found


@kernel
def _tooth_radius(centre_hz: float, pitch_hz: float, lobe_hz: float) -> float:
    """Half the width of the band around one partial. `lobe_hz` is half the width of the window's main lobe.

    The bands of a low note would merge at their full width, and take everything between the partials too.
    They narrow to keep clear of a tone halfway between two partials, until bands and overshoots are equally wide.
    """
    full = math.hypot(lobe_hz, _PARTIAL_SPREAD * centre_hz)
    clear_of_halfway = pitch_hz / 2 - _STRONG_PART_OF_LOBE * lobe_hz
    return min(full, max(clear_of_halfway, pitch_hz / 4))


@kernel
def draw_comb(
    canvas: Array,
    rows: Array,
    pitches: Array,
    overshoots: Array,
    harmonics: int,
    lobe_hz: float,
    magnitude: Array,
    reach: float,
    blend: Blend,
) -> None:
    """Draw a band around each harmonic of each column's pitch.

    `overshoots` tells by how many radii each column lies beyond the ends of the stroke.
    If `magnitude` (times, rows) is not empty, the rows are its bins, and each pitch snaps to the strongest one nearby.
    """
    squares, outer = np.full(len(rows), _FAR, np.float32), blend[3]
    for time in range(len(canvas)):
        pitch, highest = pitches[time], 0
        if len(magnitude):
            pitch = _strongest_pitch(magnitude[time], rows[1], pitch, reach, harmonics)
        for harmonic in range(1, harmonics + 1):
            centre = harmonic * pitch
            above = min(max(np.searchsorted(rows, centre), 1), len(rows) - 1)
            radius = max(_tooth_radius(centre, pitch, lobe_hz), 0.5 * (rows[above] - rows[above - 1]))
            low = np.searchsorted(rows, centre - outer * radius)
            highest = max(highest, np.searchsorted(rows, centre + outer * radius))
            _near_box(squares[low:highest], rows[low:highest], centre, centre, 1 / radius, overshoots[time])
        _blend(canvas[time, :highest], squares[:highest], blend)
