"""Compiled loops that several methods use. Import this on first use: numba takes a while to load."""

import numpy as np
from numba import njit

from workbench.core.arrays import Array

kernel = njit(nogil=True, cache=True, fastmath={"nnan", "nsz"}, error_model="numpy")
"""Compiles a loop that runs without the GIL. It allows vector min and max, but no reordering of sums."""
summing_kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
"""Compiles a loop whose sums may be reordered, which lets the compiler use SIMD on them."""

# The running medians work on this many independent series, or lanes, side by side, so that the compiler can use SIMD.
_LANES = 64
_HUGE = np.float32(3e38)


@kernel
def overlap_add(pieces: Array, window: Array, hop: int, offset: int, out: Array) -> None:
    """Add each windowed row of `pieces` to `out`, the first at `offset`, dropping what falls outside."""
    for frame in range(len(pieces)):
        position = offset + frame * hop
        first, last = max(0, -position), min(len(window), len(out) - position)
        target, piece, weights = out[position + first : position + last], pieces[frame, first:], window[first:]
        for n in range(last - first):
            target[n] += piece[n] * weights[n]


@kernel
def _replace_sorted(ranks: Array, spare: Array, size: int, leaving: Array, entering: Array) -> None:
    """Remove `leaving` from each lane's sorted window and insert `entering`. The sorted result goes to `spare`.

    `ranks` is a flattened (size + 2, lanes) array. Its first row is hugely negative and its last hugely positive, so
    that every value has two neighbours and the loop needs no branches.
    """
    for rank in range(size):
        base = np.uint64(rank * _LANES)
        for lane in range(_LANES):
            at = base + np.uint64(lane)
            below, here, above = ranks[at], ranks[at + np.uint64(_LANES)], ranks[at + np.uint64(2 * _LANES)]
            # These are the values just below and at this rank, once `leaving` is gone.
            lower = below if below < leaving[lane] else here
            upper = here if here < leaving[lane] else above
            spare[at + np.uint64(_LANES)] = max(lower, min(upper, entering[lane]))


@kernel
def _median_of_lanes(rows: Array, size: int, out: Array) -> None:
    """Write the running median down `rows` (steps + size - 1, lanes) into `out` (steps, lanes)."""
    ranks = np.full((size + 2) * _LANES, _HUGE, np.float32)
    ranks[:_LANES] = -_HUGE
    spare = ranks.copy()
    placeholder = np.full(_LANES, _HUGE, np.float32)  # It leaves the window while that is still filling.
    middle = (size // 2 + 1) * _LANES
    for step in range(len(rows)):
        leaving = rows[step - size] if step >= size else placeholder
        _replace_sorted(ranks, spare, min(size, step + 1), leaving, rows[step])
        ranks, spare = spare, ranks
        if step >= size - 1:
            median, target = ranks[middle:], out[step - size + 1]
            for lane in range(_LANES):
                target[lane] = median[lane]


@kernel
def median_along_time(magnitude: Array, size: int) -> Array:
    """Take the median of `size` consecutive frames, which turns (frames, bins) into (frames - size + 1, bins)."""
    frames, bins = magnitude.shape
    out = np.empty((frames - size + 1, bins), np.float32)
    rows, medians = np.zeros((frames, _LANES), np.float32), np.empty((len(out), _LANES), np.float32)
    for first in range(0, bins, _LANES):
        width = min(_LANES, bins - first)
        for frame in range(frames):
            source, target = magnitude[frame, first:], rows[frame]
            for lane in range(width):
                target[lane] = source[lane]
        _median_of_lanes(rows, size, medians)
        for frame in range(len(out)):
            source, target = medians[frame], out[frame, first:]
            for lane in range(width):
                target[lane] = source[lane]
    return out


@kernel
def median_along_frequency(magnitude: Array, size: int) -> Array:
    """Take the median of the `size` bins centred on each bin of (frames, bins). The bins are mirrored at both ends."""
    frames, bins = magnitude.shape
    half = size // 2
    out = np.empty((frames, bins), np.float32)
    rows, medians = np.zeros((bins + 2 * half, _LANES), np.float32), np.empty((bins, _LANES), np.float32)
    for first in range(0, frames, _LANES):
        width = min(_LANES, frames - first)
        source, target = magnitude[first:], out[first:]
        for row in range(len(rows)):
            index = (row - half) % (2 * bins)
            mirrored = np.uint64(index if index < bins else 2 * bins - 1 - index)
            for lane in range(width):
                rows[row, lane] = source[lane, mirrored]
        _median_of_lanes(rows, size, medians)
        for lane in range(width):
            for index in range(bins):
                target[lane, index] = medians[index, lane]
    return out


@kernel
def masked(spectrum: Array, wanted: Array, other: Array, margin: float, power: float) -> Array:
    """Multiply `spectrum` by wanted^p / (wanted^p + (margin × other)^p). An infinite power gives a binary mask."""
    out = np.empty_like(spectrum)
    source, target = spectrum.reshape(-1).view(np.float32), out.reshape(-1).view(np.float32)
    ours, theirs = wanted.reshape(-1), other.reshape(-1)
    one, scale, tiny = np.float32(1), np.float32(margin), np.float32(1e-30)
    # The gain is computed as 1 / (1 + ratio^p), which keeps very loud and very quiet audio within float32.
    # Adding `tiny` to both makes two zeros count as equal.
    gain = np.empty(len(ours), np.float32)
    for n in range(len(ours)):
        gain[n] = scale * (theirs[n] + tiny) / (ours[n] + tiny)
    if power == 2:
        for n in range(len(gain)):
            gain[n] = one / (one + gain[n] * gain[n])
    elif power > 1e30:
        for n in range(len(gain)):
            gain[n] = np.float32(gain[n] < one)
    else:
        for n in range(len(gain)):
            gain[n] = one / (one + gain[n] ** np.float32(power))
    for n in range(len(gain)):
        target[2 * n] = source[2 * n] * gain[n]
        target[2 * n + 1] = source[2 * n + 1] * gain[n]
    return out
