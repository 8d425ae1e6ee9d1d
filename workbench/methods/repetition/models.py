"""Models of what repeats in a magnitude spectrogram. Import this on first use: numba takes a while to load."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp import modulation
from workbench.dsp.kernels import kernel

_ENVELOPE_BINS = 15
_OWN_WEIGHT = 0.15
# Relative to the second-best match. A loop that comes round only three times must not be outvoted by lookalikes.
_WORST_MISMATCH = 1.3


def fine_structure(magnitude: Array) -> Array:
    """Compressed, and without the spectral envelope, so that a frame looks alike with and without a loud lead."""
    from scipy.ndimage import uniform_filter1d

    compressed = np.sqrt(np.sqrt(magnitude))
    return compressed / np.maximum(uniform_filter1d(compressed, _ENVELOPE_BINS), np.float32(1e-20))


def similar_frames(features: Array, wanted: range, reach: int, gap: int, count: int, run: int) -> Array:
    """For each wanted row of `features` (frames, bins), the rows most like it by cosine: (wanted, count).

    They lie within `reach` of it, and at least `gap` from it and from each other. Where too few are alike, −1 follows.
    Likeness is judged mostly over `run` frames before and after, since a loud lead can make any two frames look alike.
    """
    features = features / np.maximum(np.sqrt(np.einsum("tf,tf->t", features, features)), 1e-20)[:, None]
    first = max(0, wanted.start - run)
    similarity = features[first : wanted.stop + run] @ features.T
    along_runs = _diagonal_means(similarity, wanted.start - first, len(wanted), run)
    along_runs += _OWN_WEIGHT * (similarity[wanted.start - first :][: len(wanted)] - along_runs)
    return _best_apart(along_runs, wanted.start, reach, gap, count)


@kernel
def _diagonal_means(similarity: Array, first: int, count: int, run: int) -> Array:
    """For `count` rows from `first`, the mean over `run` steps both ways along each diagonal, as far as it exists."""
    rows, columns = similarity.shape
    out, terms = np.zeros((count, columns), np.float32), np.empty(columns, np.float32)
    for frame in range(count):
        terms[:] = 0
        for step in range(max(-run, -first - frame, 1 - columns), min(run + 1, rows - first - frame, columns)):
            low, high = max(0, -step), min(columns, columns - step)
            source, target, counted = similarity[first + frame + step, low + step :], out[frame, low:], terms[low:]
            for n in range(high - low):
                target[n] += source[n]
                counted[n] += 1
        out[frame] /= terms
    return out


@kernel
def _best_apart(similarity: Array, first: int, reach: int, gap: int, count: int) -> Array:
    chosen = np.full((len(similarity), count), -1, np.int64)
    for frame in range(len(similarity)):
        low = max(0, first + frame - reach)
        row, taken = similarity[frame, low : first + frame + reach + 1], first + frame - low
        least = 0.0
        for rank in range(count):
            row[max(0, taken - gap + 1) : taken + gap] = 0
            best = np.float32(0)
            for index in range(len(row)):
                if row[index] > best:
                    best, taken = row[index], index
            if best <= least:
                break
            if rank == 1:
                least = max(0.0, 1 - _WORST_MISMATCH * (1 - float(best)) - 1e-4)
            chosen[frame, rank] = low + taken
    return chosen


@kernel
def median_of_frames(magnitude: Array, chosen: Array) -> Array:
    """The median in each bin of the rows of `magnitude` that each row of `chosen` lists; zero if it lists none.

    Of an even number it is the lower middle value, since a foreground only ever adds.
    """
    bins = magnitude.shape[1]
    out = np.zeros((len(chosen), bins), np.float32)
    lowest, entering = np.empty((chosen.shape[1] // 2 + 1, bins), np.float32), np.empty(bins, np.float32)
    for frame in range(len(chosen)):
        count = int(np.count_nonzero(chosen[frame] >= 0))
        middle = (count - 1) // 2
        lowest[:] = 3e38
        for entry in range(count):
            source = magnitude[chosen[frame, entry]]
            for n in range(bins):
                entering[n] = source[n]
            # An insertion sort without branches, of all bins at once.
            for rank in range(min(entry, middle) + 1):
                kept = lowest[rank]
                for n in range(bins):
                    kept[n], entering[n] = min(kept[n], entering[n]), max(kept[n], entering[n])
        if count:
            source, target = lowest[middle], out[frame]
            for n in range(bins):
                target[n] = source[n]
    return out


@kernel
def pooled(magnitude: Array, bands: Array) -> Array:
    """(frames, bands) from (channels, frames, bins): the mean over all channels of the bins that share a band."""
    channels, frames, bins = magnitude.shape
    out = np.zeros((frames, bands[-1] + 1), np.float32)
    weights = (1 / (channels * np.bincount(bands))).astype(np.float32)
    for frame in range(frames):
        target = out[frame]
        for channel in range(channels):
            source = magnitude[channel, frame]
            for n in range(bins):
                target[np.uint64(bands[n])] += source[n]
        target *= weights
    return out


def periodic_part(magnitude: Array, neighbourhood: int) -> Array:
    """What the peaks along the rate axis of the 2-D Fourier transform hold of `magnitude` (frames, bins)."""
    from scipy.fft import next_fast_len

    frames, bins = magnitude.shape
    shape = (next_fast_len(frames), next_fast_len(bins, real=True))
    modulations = modulation.forward(magnitude, shape)
    strength = np.abs(modulations)
    _keep_peaks(modulations, strength, neighbourhood // 2)
    return np.abs(modulation.inverse(modulations, shape)[:frames, :bins])


@kernel
def _keep_peaks(modulations: Array, strength: Array, half: int) -> None:
    """Zero all but the largest within `half` rates on either side. Rates wrap around."""
    rates, scales = strength.shape
    largest = np.empty(scales, np.float32)
    for rate in range(rates):
        largest[:] = 0
        for offset in range(-half, half + 1):
            other = strength[(rate + offset) % rates]
            for n in range(scales):
                largest[n] = max(largest[n], other[n])
        own, target = strength[rate], modulations[rate]
        for n in range(scales):
            if own[n] < largest[n]:
                target[n] = 0
