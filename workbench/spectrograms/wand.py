"""The magic wand: the connected region of a spectrogram around a click, as a stroke."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.stft import Stft
from workbench.engine.signals import Signal
from workbench.methods.paint.strokes import Stroke

REACH_S = 5.0
"""How far the region may extend before and after the click."""
_MAX_BOXES = 500


def wand_stroke(
    signal: Signal, stft: Stft, seconds: float, band_hz: tuple[float, float], tolerance_db: float, into: int = 1
) -> Stroke | None:
    """Select all that touches the loudest bin in `band_hz` and is at most `tolerance_db` weaker, or None in silence.

    It reads the signal, so call it on a worker.
    """
    from scipy import ndimage

    step_s, bin_hz = stft.hop / signal.rate, signal.rate / stft.length
    clicked, reach = round(seconds / step_s), round(REACH_S / step_s)
    frames = range(clicked - reach, clicked + reach + 1)
    start, stop = stft.samples_under(frames)
    magnitude = np.abs(stft.forward(signal.read(start, stop), start, frames)).mean(axis=0)
    # Smoothing along time keeps one weak frame from cutting a note in two.
    magnitude = ndimage.convolve1d(magnitude, [0.25, 0.5, 0.25], axis=0)
    low, high = (min(round(hertz / bin_hz), stft.bins - 1) for hertz in band_hz)
    seed = reach, low + int(magnitude[reach, low : high + 1].argmax())
    if not magnitude[seed]:
        return None
    corners_touch = np.ones((3, 3), bool)
    labels, _ = ndimage.label(magnitude >= magnitude[seed] * 10 ** (-tolerance_db / 20), corners_touch)
    region, cell = labels == labels[seed], 1
    while len(corners := _boxes(region)) > 2 * _MAX_BOXES:
        region, cell = _halved(region), 2 * cell
    points = (corners * cell + (frames.start - 0.5, -0.5)) * (step_s, bin_hz)
    rounded = tuple(map(tuple, np.maximum(points, 0).round(4).tolist()))
    return Stroke("wand", rounded, radius_s=round(4 * step_s, 4), radius_hz=round(4 * bin_hz, 2), into=into)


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
