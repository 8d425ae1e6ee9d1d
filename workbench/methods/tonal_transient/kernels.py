"""The compiled loops of `markov`, `coding` and `fuzzy`. Import this on first use: numba takes a while to load.

For the first two, arrays are (nodes, columns). Columns are independent and share one topology: node 0 is the root, and
every other node comes after `parents[node]`. Inner loops run across the columns, so they vectorise.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.kernels import kernel

# Odds this high are certainty in float32, and the product of two still fits.
_CERTAIN = np.float32(1e15)


@kernel
def upward_downward(odds: Array, parents: Array, groups: Array, initial: Array, enter: Array, stay: Array) -> Array:
    """Return γ by the recursion that `markov` gives. `enter` and `stay` are (groups, columns).

    `odds` holds L on entry, β after the upward pass, and ξ on return.
    """
    nodes, columns = odds.shape
    one = np.float32(1)
    for node in range(nodes - 1, 0, -1):
        own, above, entering, staying = odds[node], odds[parents[node]], enter[groups[node]], stay[groups[node]]
        for column in range(columns):
            if_loud = staying[column] * own[column] + (one - staying[column])
            if_quiet = entering[column] * own[column] + (one - entering[column])
            above[column] = min(above[column] * (if_loud / if_quiet), _CERTAIN)
    loud = np.empty_like(odds)
    for column in range(columns):
        weight = initial[column] * odds[0, column]
        loud[0, column] = weight / (weight + (one - initial[column]))
        odds[0, column] = 0
    for node in range(1, nodes):
        own, above, entering, staying = odds[node], loud[parents[node]], enter[groups[node]], stay[groups[node]]
        posterior = loud[node]
        for column in range(columns):
            stayed, entered = staying[column] * own[column], entering[column] * own[column]
            both = above[column] * (stayed / (stayed + (one - staying[column])))
            posterior[column] = both + (one - above[column]) * (entered / (entered + (one - entering[column])))
            own[column] = both
    return loud


@kernel
def expected_counts(power: Array, loud: Array, both: Array, parents: Array, groups: Array) -> Array:
    """Compute the sums (7, groups, columns) of the M step: of γ, γp, 1 − γ, (1 − γ)p, γ_π, ξ and γ − ξ."""
    nodes, columns = power.shape
    sums = np.zeros((7, groups[-1] + 1, columns))
    for node in range(nodes):
        group, posterior, observed = groups[node], loud[node], power[node]
        count, energy, other_count, other_energy = sums[0, group], sums[1, group], sums[2, group], sums[3, group]
        for column in range(columns):
            count[column] += posterior[column]
            energy[column] += posterior[column] * observed[column]
        for column in range(columns):
            other_count[column] += 1.0 - posterior[column]
            other_energy[column] += (1.0 - posterior[column]) * observed[column]
        if node:
            above, stayed = loud[parents[node]], both[node]
            loud_parents, stays, entries = sums[4, group], sums[5, group], sums[6, group]
            for column in range(columns):
                loud_parents[column] += above[column]
                stays[column] += stayed[column]
                entries[column] += posterior[column] - stayed[column]
    return sums


@kernel
def map_counts(significance: Array, threshold: float, parents: Array, groups: Array) -> Array:
    """Count the nodes (groups, 2, 2) by whether the parent, and the node itself, is above `threshold`."""
    counts = np.zeros((groups[-1] + 1, 2, 2), np.int64)
    cut, columns = np.float32(threshold), significance.shape[1]
    for node in range(len(significance)):
        own, above, has_parent = significance[node], significance[parents[node]], node > 0
        kept = parents_kept = both = 0
        for column in range(columns):
            mine, theirs = own[column] > cut, has_parent & (above[column] > cut)
            kept += mine
            parents_kept += theirs
            both += mine & theirs
        table = counts[groups[node]]
        table[1, 1] += both
        table[1, 0] += parents_kept - both
        table[0, 1] += kept - both
        table[0, 0] += columns - kept - parents_kept + both
    return counts


@kernel
def size_counts(coefficients: Array, significance: Array, threshold: float, step: float) -> Array:
    """How many quantised magnitudes have each number of binary digits, among the nodes above `threshold`.

    `coefficients` is (channels, nodes, columns).
    """
    at_least = np.zeros(34, np.int64)
    cut = np.float32(threshold)
    for channel in range(len(coefficients)):
        for node in range(len(significance)):
            values, significances = coefficients[channel, node], significance[node]
            # A pass for each length has no branches, which beats one pass into a histogram.
            for digits in range(33):
                smallest, count = np.float32((2.0 ** (digits - 1) - 0.5) * step), np.int32(0)
                for column in range(len(values)):
                    count = np.int32(count + ((significances[column] > cut) & (abs(values[column]) >= smallest)))
                if not count:
                    break
                at_least[digits] += count
    return at_least[:-1] - at_least[1:]


@kernel
def fuzzy_mask(wanted: Array, other: Array, lower: float, upper: float) -> Array:
    """Make a mask that rises from 0 to 1 as sin² while wanted / (wanted + other) goes from `lower` to `upper`."""
    ours, theirs = wanted.reshape(-1), other.reshape(-1)
    low, slope, edge = np.float32(lower), np.float32(np.pi / 2 / (upper - lower)), np.float32(np.pi / 2)
    gain = np.empty(len(ours), np.float32)
    for n in range(len(ours)):
        share = ours[n] / (ours[n] + theirs[n] + np.float32(1e-37))
        angle = min(max((share - low) * slope, np.float32(0)), edge)
        # The sine's series vectorises where the library call does not, and is within 4e-6 over a quarter turn.
        square = angle * angle
        tail = np.float32(1 / 120) + square * (np.float32(-1 / 5040) + square * np.float32(1 / 362880))
        sine = angle * (np.float32(1) + square * (np.float32(-1 / 6) + square * tail))
        gain[n] = min(sine * sine, np.float32(1))
    return gain.reshape(wanted.shape)


@kernel
def scale_bins(spectrum: Array, mask: Array) -> Array:
    """Multiply `spectrum` by a real mask, in place. NumPy would first make the mask complex."""
    parts, gain = spectrum.reshape(-1).view(np.float32), mask.reshape(-1)
    for n in range(len(gain)):
        parts[2 * n] *= gain[n]
        parts[2 * n + 1] *= gain[n]
    return spectrum
