"""The compiled loops. Import this on first use: numba takes a while to load."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.kernels import kernel

_STEPS_PER_OCTAVE = 60
_SUMMED_PARTIALS = 16
_WEIGHT_PER_PARTIAL = 0.86
_SPREAD_STEPS = 2.5


@kernel
def _find_peaks(amplitude: Array, floor: Array, places: Array, strengths: Array) -> int:
    """Write each peak's place in bins, by parabolic interpolation, and how far it stands out. Return their count."""
    count = 0
    for k in range(2, len(amplitude) - 1):
        if amplitude[k - 1] < amplitude[k] >= amplitude[k + 1] and amplitude[k] > floor[k]:
            below, above = (
                np.log(amplitude[k - 1] / amplitude[k] + 1e-9),
                np.log(amplitude[k + 1] / amplitude[k] + 1e-9),
            )
            places[count] = k + 0.5 * (below - above) / min(below + above, -1e-6)
            strengths[count] = (amplitude[k] - floor[k]) ** 0.6
            count += 1
    return count


@kernel
def _sum_harmonics(places: Array, strengths: Array, lowest: float, salience: Array) -> None:
    """Let each peak vote for every pitch of which it may be a partial (Salamon and Gómez 2012)."""
    salience[:] = 0
    intervals = _STEPS_PER_OCTAVE * np.log2(np.arange(1, _SUMMED_PARTIALS + 1))
    for peak in range(len(places)):
        height, vote = _STEPS_PER_OCTAVE * np.log2(places[peak] / lowest), strengths[peak]
        for interval in intervals:
            centre = height - interval
            for step in range(
                max(0, int(centre - _SPREAD_STEPS) + 1), min(len(salience), int(centre + _SPREAD_STEPS) + 1)
            ):
                salience[step] += vote * max(0.0, 1 - ((step - centre) / _SPREAD_STEPS) ** 2)
            vote *= _WEIGHT_PER_PARTIAL


@kernel
def _refined(pitch: float, places: Array, strengths: Array, misfits: Array) -> float:
    """Fit the pitch to the peaks near its partials, and write how far in bins each partial's nearest peak lies."""
    for _ in range(2):
        total, weights, peak = 1e-20 * pitch, 1e-20, 0
        for number in range(1, len(misfits) + 1):
            wanted = number * pitch
            while peak + 1 < len(places) and abs(places[peak + 1] - wanted) <= abs(places[peak] - wanted):
                peak += 1
            misfits[number - 1] = abs(places[peak] - wanted)
            closeness = max(0.0, 1 - (misfits[number - 1] / (0.4 + 0.012 * wanted)) ** 2)
            weight = closeness * number * strengths[peak] ** 2
            total += weight * places[peak] / number
            weights += weight
        pitch = total / weights
    return pitch


@kernel
def salient_pitches(
    amplitude: Array, floor: Array, lowest: float, highest: float, count: int, partials: int
) -> tuple[Array, Array, Array]:
    """Find the most salient pitches in each frame of (frames, bins). All frequencies are in bins.

    Return the pitches and their saliences (frames, count), and their partials' misfits (frames, count, partials).
    Where a frame has fewer pitches, the saliences left over are zero.
    """
    frames, bins = amplitude.shape
    pitches, saliences = np.full((frames, count), lowest, np.float32), np.zeros((frames, count), np.float32)
    misfits = np.zeros((frames, count, partials), np.float32)
    places, strengths = np.empty(bins), np.empty(bins)
    salience = np.empty(int(_STEPS_PER_OCTAVE * np.log2(highest / lowest)))
    for frame in range(frames):
        peaks = _find_peaks(amplitude[frame], floor[frame], places, strengths)
        _sum_harmonics(places[:peaks], strengths[:peaks], lowest, salience)
        tops = 1 + np.flatnonzero((salience[1:-1] > salience[:-2]) & (salience[1:-1] >= salience[2:]))
        for rank, step in enumerate(tops[np.argsort(-salience[tops])[:count]]):
            rough = lowest * 2 ** (step / _STEPS_PER_OCTAVE)
            pitches[frame, rank] = _refined(rough, places[:peaks], strengths[:peaks], misfits[frame, rank])
            saliences[frame, rank] = salience[step]
    return pitches, saliences, misfits


@kernel
def decaying_sums(values: Array, links: Array, keep: float) -> Array:
    """Smooth values (frames, candidates, kinds) along the links to the frame before. A link of −1 starts afresh."""
    sums = values * np.float32(1 - keep)
    for frame in range(1, len(values)):
        for index, link in enumerate(links[frame]):
            if link >= 0:
                for kind in range(values.shape[2]):
                    sums[frame, index, kind] += keep * sums[frame - 1, link, kind]
    return sums


@kernel
def best_arrivals(scores: Array, costs: Array) -> Array:
    """Viterbi's recursion: the best total with which each of (frames, states) is reached, without its own score.

    `costs` (frames − 1, earlier state, later state) are those of the steps between frames.
    """
    frames, states = scores.shape
    totals = np.zeros((frames, states))
    for frame in range(1, frames):
        for later in range(states):
            best = -1e30
            for earlier in range(states):
                total = totals[frame - 1, earlier] + scores[frame - 1, earlier] - costs[frame - 1, earlier, later]
                best = max(best, total)
            totals[frame, later] = best
    return totals


@kernel
def nearest_values(array: Array, frames: Array, places: Array) -> Array:
    """Look up (frames, columns) in each of these frames, at the column that is nearest to the place."""
    values, last = np.empty(len(frames), array.dtype), np.float32(array.shape[1] - 1)
    for index in range(len(frames)):
        column = min(max(places[index] + np.float32(0.5), np.float32(0)), last)
        values[index] = array[np.uint64(frames[index]), np.uint32(column)]
    return values


@kernel
def activate(values: Array, biases: Array, lowest: float) -> None:
    """Add its bias to each row of a layer's outputs, and raise what lies below `lowest` to that."""
    for unit in range(len(values)):
        row, bias = values[unit], biases[unit]
        for index in range(len(row)):
            row[index] = max(row[index] + bias, np.float32(lowest))
