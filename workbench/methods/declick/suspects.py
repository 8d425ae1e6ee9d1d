"""A quick first look for clicks: the samples that their neighbours predict far worse than usual."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.autoregression import burg, prediction_errors
from workbench.dsp.kernels import summing_kernel

MIN_SURPRISE = 5.0
"""In standard deviations of the prediction error."""
_ORDER = 16
_MAX_FITS = 3
_MEDIAN_DEVIATION = 0.6745


@summing_kernel
def surprises(samples: Array, frame: int, reach: int) -> Array:
    """Measure each sample's prediction error against its frame's usual one. The first and last frames get zeros.

    A loud click bends the model towards itself, so the model is fitted without `reach` samples around the largest
    sample, and again without those around each large error that remains.
    """
    result = np.zeros(len(samples))
    for start in range(frame, len(samples) - frame, frame):
        piece = samples[start - _ORDER : start + frame + _ORDER]
        piece = piece - piece.mean()
        is_known = np.ones(len(piece), np.bool_)
        worst, surprise = np.argmax(np.abs(piece)), result[start : start + frame]
        for _ in range(_MAX_FITS):
            is_known[max(worst - reach, 0) : worst + reach] = False
            model = burg(piece, is_known, _ORDER)
            forward = prediction_errors(piece, model)
            # Predicting from both sides shows sharp clicks best, and predicting from the past shows dull ones.
            both_ways = prediction_errors(forward, model[::-1].copy())
            surprise[:] = np.maximum(_in_deviations(forward[:frame]), _in_deviations(both_ways))
            worst = _ORDER + np.argmax(surprise * is_known[_ORDER:-_ORDER])
            if surprise[worst - _ORDER] < MIN_SURPRISE:
                break
    return result


@summing_kernel
def peaks_of(values: Array, lowest: float, reach: int) -> Array:
    """Find the values above `lowest` that are the highest within `reach` on each side."""
    is_peak = values > lowest
    for index in np.flatnonzero(is_peak):
        for other in values[max(index - reach, 0) : index + reach]:
            if other > values[index]:
                is_peak[index] = False
                break
    return np.flatnonzero(is_peak)


@summing_kernel
def _in_deviations(errors: Array) -> Array:
    """The median ignores the clicks themselves. In digital silence it is zero, and the largest error sets the scale."""
    sizes = np.abs(errors)
    return sizes / (np.median(sizes[:: 1 + len(sizes) // 128]) / _MEDIAN_DEVIATION + 1e-6 * sizes.max() + 1e-300)
