"""The magic wand: the connected region of a spectrogram around a click, or the note that it is a partial of."""

from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.stft import Stft
from workbench.engine.signals import Signal
from workbench.methods.masking import transform
from workbench.methods.paint.edit import NOTE_WINDOW_MS, WINDOWS_MS, Edit
from workbench.methods.paint.strokes import MAX_HARMONICS

REACH_S = 5.0
"""How far the region may extend before and after the click."""
_MAX_BOXES = 500
_SILENCE = 10 ** (-80 / 20)
# Another window takes the usual one's place if it makes the clicked sound stand this much higher.
_CLEARLY_SHARPER = 10 ** (6 / 20)
# Above this, the usual window parts neighbouring notes, and a longer one would miss their vibrato.
_HIGHEST_HUM_HZ = 200.0
# A steady partial fills four bins of a Hann window, and vibrato widens that.
_WIDEST_PARTIAL_BINS = 8
_SHORTEST_NOTE_FRAMES = 4
_HIGHEST_CLICKED_PARTIAL = 8
# A partial counts as present if it stands this far above what lies halfway to a neighbour.
_PROMINENT = 10 ** (6 / 20)
_FAINTEST_PARTIAL = 10 ** (-60 / 20)
_FAINTEST_FUNDAMENTAL = 10 ** (-25 / 20)
_LONGEST_GAP = 3


class Click(NamedTuple):
    """The few pixels around the pointer."""

    span_s: tuple[float, float]
    band_hz: tuple[float, float]


class _Seed(NamedTuple):
    """The loudest bin within a click."""

    frame: int
    bin: int
    height: float
    """Scaled so that noise is equally high under any window."""


def wand_stroke(signal: Signal, click: Click, tolerance_db: float, overtones: bool = False) -> Edit | None:
    """Select all that touches the loudest bin of a click and is at most `tolerance_db` weaker, or None in silence.

    With `overtones`, a region that is one partial of a note gives the whole note. It reads the signal, so call it on
    a worker.
    """
    from scipy import ndimage

    window_ms, seed = _sharpest_view(signal, click)
    stft = transform(window_ms, signal.rate)
    step_s, bin_hz = stft.hop / signal.rate, signal.rate / stft.length
    reach = round(REACH_S / step_s)
    frames = range(seed.frame - reach, seed.frame + reach + 1)
    # Smoothing along time keeps one weak frame from cutting a note in two.
    magnitude = ndimage.convolve1d(_magnitude(signal, stft, frames), [0.25, 0.5, 0.25], axis=0)
    if magnitude[reach, seed.bin] <= _SILENCE * magnitude.max():  # All else would count as louder, and be taken.
        return None
    corners_touch = np.ones((3, 3), bool)
    labels, _ = ndimage.label(magnitude >= magnitude[reach, seed.bin] * 10 ** (-tolerance_db / 20), corners_touch)
    region, cell = labels == labels[reach, seed.bin], 1
    if overtones and window_ms >= NOTE_WINDOW_MS and (note := _note(magnitude, region)):
        line, harmonics = note
        points = _rounded(np.add(line, (frames.start, 0)) * (step_s, bin_hz))
        radius_s = round(2 * step_s, 4)
        return Edit("harmonic", points, radius_s, radius_octaves=0.01, harmonics=harmonics, window_ms=window_ms)
    while len(corners := _boxes(region)) > 2 * _MAX_BOXES:
        region, cell = _halved(region), 2 * cell
    points = _rounded((corners * cell + (frames.start - 0.5, -0.5)) * (step_s, bin_hz))
    return Edit("wand", points, round(4 * step_s, 4), round(4 * bin_hz, 2), window_ms=window_ms)


def _magnitude(signal: Signal, stft: Stft, frames: range) -> Array:
    start, stop = stft.samples_under(frames)
    return np.abs(stft.forward(signal.read(start, stop), start, frames)).mean(axis=0)


def _sharpest_view(signal: Signal, click: Click) -> tuple[float, _Seed]:
    """Choose the window that matches the clicked sound: a click peaks under a short one, and a hum under a long one."""
    usual = _seed(signal, NOTE_WINDOW_MS, click)
    windows_ms = [WINDOWS_MS[0], WINDOWS_MS[-1]] if click.band_hz[0] < _HIGHEST_HUM_HZ else [WINDOWS_MS[0]]
    others = {window_ms: _seed(signal, window_ms, click) for window_ms in windows_ms}
    best_ms = max(others, key=lambda window_ms: others[window_ms].height)
    if others[best_ms].height > _CLEARLY_SHARPER * usual.height:
        return best_ms, others[best_ms]
    return NOTE_WINDOW_MS, usual


def _seed(signal: Signal, window_ms: float, click: Click) -> _Seed:
    stft, middle_s = transform(window_ms, signal.rate), sum(click.span_s) / 2
    span_s = np.clip(click.span_s, middle_s - REACH_S, middle_s + REACH_S)
    first, last = (round(seconds * signal.rate / stft.hop) for seconds in span_s)
    low, high = (min(round(hertz * stft.length / signal.rate), stft.bins - 1) for hertz in click.band_hz)
    magnitude = _magnitude(signal, stft, range(first, last + 1))[:, low : high + 1]
    frame, row = np.unravel_index(magnitude.argmax(), magnitude.shape)
    return _Seed(first + int(frame), low + int(row), float(magnitude.max() / np.sqrt(stft.length)))


def _note(magnitude: Array, region: Array) -> tuple[Array, int] | None:
    """If the region is one of several partials, return their fundamental as points (frame, bin), and their number."""
    frames = np.flatnonzero(region.any(axis=1))
    if len(frames) < _SHORTEST_NOTE_FRAMES or np.median(region[frames].sum(axis=1)) > _WIDEST_PARTIAL_BINS:
        return None
    weights = (magnitude[frames] * region[frames]) ** 2
    line = weights @ np.arange(region.shape[1]) / weights.sum(axis=1)

    def level(multiple: float) -> float:
        """The mean magnitude along a multiple of the line."""
        rows = np.rint(multiple * line).astype(int)
        return float(magnitude[frames, np.minimum(rows, magnitude.shape[1] - 1)].mean())

    def is_present(partial: int, clicked: int, faintest: float) -> bool:
        # Another sound may lie on one side.
        around = min(level((partial - 0.5) / clicked), level((partial + 0.5) / clicked))
        return level(partial / clicked) > max(_PROMINENT * around, faintest * level(1))

    # The click was on the n-th partial if all those below it are there too.
    candidates = range(_HIGHEST_CLICKED_PARTIAL, 0, -1)
    clicked = next(n for n in candidates if all(is_present(lower, n, _FAINTEST_FUNDAMENTAL) for lower in range(1, n)))
    highest = clicked
    for partial in range(clicked + 1, MAX_HARMONICS + 1):
        if partial - highest <= _LONGEST_GAP and is_present(partial, clicked, _FAINTEST_PARTIAL):
            highest = partial
    return (np.column_stack([frames, line / clicked]), highest) if highest > 1 else None


def _rounded(points: Array) -> tuple[tuple[float, float], ...]:
    return tuple(map(tuple, np.maximum(points, 0).round(4).tolist()))


def _boxes(region: Array) -> Array:
    """Opposite corners (2 × boxes, 2) of boxes that tile a region (frames, bins). Equal runs in a row make one box."""
    frames, edges = np.nonzero(np.diff(region, axis=1, prepend=False, append=False))
    frames, bottoms, tops = frames[::2], edges[::2], edges[1::2]
    order = np.lexsort((frames, tops, bottoms))
    frames, bottoms, tops = frames[order], bottoms[order], tops[order]
    ends = (np.diff(frames) != 1) | (np.diff(bottoms) != 0) | (np.diff(tops) != 0)
    first, last = np.append(True, ends), np.append(ends, True)
    return np.column_stack([frames[first], bottoms[first], frames[last] + 1, tops[last]]).reshape(-1, 2)


def _halved(region: Array) -> Array:
    even = np.pad(region, [(0, size % 2) for size in region.shape])
    return even[::2, ::2] | even[1::2, ::2] | even[::2, 1::2] | even[1::2, 1::2]
