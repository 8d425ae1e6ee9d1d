"""Models of what repeats in a magnitude spectrogram. Import this on first use: numba takes a while to load."""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp import modulation
from workbench.dsp.kernels import kernel

_ENVELOPE_BINS = 15
# How much the similarity of two frames themselves counts, beside that of the runs of frames around them.
_OWN_WEIGHT = 0.15
# A match may have this many times the cosine distance of the second-best one. Without a limit, frames that merely look
# alike would outvote a loop that comes round only three times.
_WORST_MISMATCH = 1.3


def fine_structure(magnitude: Array) -> Array:
    """Compress the magnitudes and divide out their envelope, so that a loud lead changes a frame's look little."""
    from scipy.ndimage import uniform_filter1d

    compressed = np.sqrt(np.sqrt(magnitude))
    return compressed / np.maximum(uniform_filter1d(compressed, _ENVELOPE_BINS), np.float32(1e-20))


def similar_frames(features: Array, wanted: range, reach: int, gap: int, count: int, run: int) -> Array:
    """Find the indices (wanted, count) of the frames of `features` (frames, bins) most similar to each wanted one.

    They lie within `reach` frames of it, and at least `gap` from it and from each other. Short lists end in −1.
    The cosine similarity is averaged over `run` frames each way, since a loud lead can make any two frames look alike.
    """
    features = features / np.maximum(np.sqrt(np.einsum("tf,tf->t", features, features)), 1e-20)[:, None]
    first = max(0, wanted.start - run)
    similarity = features[first : wanted.stop + run] @ features.T
    along_runs = _diagonal_means(similarity, wanted.start - first, len(wanted), run)
    along_runs += _OWN_WEIGHT * (similarity[wanted.start - first :][: len(wanted)] - along_runs)
    return _best_apart(along_runs, wanted.start, reach, gap, count)


@kernel
def _diagonal_means(similarity: Array, first: int, count: int, run: int) -> Array:
    """Average along the diagonals, `run` steps each way or up to the matrix's edge, for `count` rows from `first`."""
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
    """Pick each row's best columns greedily, zeroing those within `gap` of each pick. Row 0 is frame `first`."""
    chosen = np.full((len(similarity), count), -1, np.int64)
    for frame in range(len(similarity)):
        low = max(0, first + frame - reach)
        row = similarity[frame, low : first + frame + reach + 1]
        taken = first + frame - low  # The frame itself is ruled out first.
        min_similarity = 0.0
        for rank in range(count):
            row[max(0, taken - gap + 1) : taken + gap] = 0
            best = np.float32(0)
            for index in range(len(row)):
                if row[index] > best:
                    best, taken = row[index], index
            if best <= min_similarity:
                break
            if rank == 1:
                min_similarity = max(0.0, 1 - _WORST_MISMATCH * (1 - float(best)) - 1e-4)
            chosen[frame, rank] = low + taken
    return chosen


@kernel
def median_of_frames(magnitude: Array, chosen: Array) -> Array:
    """Take each bin's median over the frames that each row of `chosen` lists. It is zero if the row lists none.

    For an even number of frames it is the lower middle value, since a foreground only ever adds.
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
    """Average (channels, frames, bins) to (frames, bands). `bands` gives the band of each bin."""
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
    """Keep what repeats in `magnitude` (frames, bins): the peaks along the rate axis of its 2-D Fourier transform."""
    from scipy.fft import next_fast_len

    frames, bins = magnitude.shape
    shape = (next_fast_len(frames), next_fast_len(bins, real=True))
    modulations = modulation.forward(magnitude, shape)
    strength = np.abs(modulations)
    _keep_peaks(modulations, strength, neighbourhood // 2)
    return np.abs(modulation.inverse(modulations, shape)[:frames, :bins])


@kernel
def _keep_peaks(modulations: Array, strength: Array, half: int) -> None:
    """Zero each coefficient that has a stronger one within `half` rows of it. The rows, or rates, wrap around."""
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
