"""Compiled loops over chains and trees of coefficients. Import this on first use: numba takes a while to load.

Arrays are (nodes, lanes). Lanes are independent and share one shape: node 0 is the root, and every other node comes
after `parents[node]`. Inner loops run across lanes, so they vectorise.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.kernels import kernel

# Odds this high are certainty in float32, and the product of two still fits.
_CERTAIN = np.float32(1e15)


@kernel
def upward_downward(odds: Array, parents: Array, groups: Array, initial: Array, enter: Array, stay: Array) -> Array:
    """Posteriors of the loud state, from each node's likelihood ratio of loud to quiet, which is overwritten.

    The recursion of Crouse, Nowak and Baraniuk (1998) in odds; on a chain it equals forward–backward. `enter` and
    `stay` are (groups, lanes). On return `odds` holds the posterior that a node and its parent are both loud.
    """
    nodes, lanes = odds.shape
    one = np.float32(1)
    for node in range(nodes - 1, 0, -1):
        own, above, entering, staying = odds[node], odds[parents[node]], enter[groups[node]], stay[groups[node]]
        for lane in range(lanes):
            if_loud = staying[lane] * own[lane] + (one - staying[lane])
            if_quiet = entering[lane] * own[lane] + (one - entering[lane])
            above[lane] = min(above[lane] * (if_loud / if_quiet), _CERTAIN)
    loud = np.empty_like(odds)
    for lane in range(lanes):
        weight = initial[lane] * odds[0, lane]
        loud[0, lane], odds[0, lane] = weight / (weight + (one - initial[lane])), 0
    for node in range(1, nodes):
        own, above, entering, staying = odds[node], loud[parents[node]], enter[groups[node]], stay[groups[node]]
        posterior = loud[node]
        for lane in range(lanes):
            stayed, entered = staying[lane] * own[lane], entering[lane] * own[lane]
            both = above[lane] * (stayed / (stayed + (one - staying[lane])))
            posterior[lane] = both + (one - above[lane]) * (entered / (entered + (one - entering[lane])))
            own[lane] = both
    return loud


@kernel
def expected_counts(power: Array, loud: Array, both: Array, parents: Array, groups: Array) -> Array:
    """The sums that EM needs, shaped (7, groups, lanes).

    In order: loud nodes and their power, quiet nodes and theirs, loud parents, stays, and entries.
    """
    nodes, lanes = power.shape
    sums = np.zeros((7, groups[-1] + 1, lanes))
    for node in range(nodes):
        group, posterior, observed = groups[node], loud[node], power[node]
        count, energy, other_count, other_energy = sums[0, group], sums[1, group], sums[2, group], sums[3, group]
        for lane in range(lanes):
            count[lane] += posterior[lane]
            energy[lane] += posterior[lane] * observed[lane]
        for lane in range(lanes):
            other_count[lane] += 1.0 - posterior[lane]
            other_energy[lane] += (1.0 - posterior[lane]) * observed[lane]
        if node:
            above, stayed = loud[parents[node]], both[node]
            loud_parents, stays, entries = sums[4, group], sums[5, group], sums[6, group]
            for lane in range(lanes):
                loud_parents[lane] += above[lane]
                stays[lane] += stayed[lane]
                entries[lane] += posterior[lane] - stayed[lane]
    return sums


@kernel
def map_counts(worth: Array, least: float, parents: Array, groups: Array) -> Array:
    """(groups, 2, 2): how many nodes are worth more than `least`, by whether the parent is and the node is."""
    counts = np.zeros((groups[-1] + 1, 2, 2), np.int64)
    cut, lanes = np.float32(least), worth.shape[1]
    for node in range(len(worth)):
        own, above, has_parent = worth[node], worth[parents[node]], node > 0
        kept = parents_kept = both = 0
        for lane in range(lanes):
            mine, theirs = own[lane] > cut, has_parent & (above[lane] > cut)
            kept += mine
            parents_kept += theirs
            both += mine & theirs
        table = counts[groups[node]]
        table[1, 1] += both
        table[1, 0] += parents_kept - both
        table[0, 1] += kept - both
        table[0, 0] += lanes - kept - parents_kept + both
    return counts


@kernel
def size_counts(coefficients: Array, worth: Array, least: float, step: float) -> Array:
    """How many quantised magnitudes have each number of binary digits, among the nodes worth more than `least`.

    `coefficients` is (channels, nodes, lanes).
    """
    at_least = np.zeros(34, np.int64)
    cut = np.float32(least)
    for channel in range(len(coefficients)):
        for node in range(len(worth)):
            values, worths = coefficients[channel, node], worth[node]
            # A pass for each length has no branches, which beats one pass into a histogram.
            for digits in range(33):
                smallest, count = np.float32((2.0 ** (digits - 1) - 0.5) * step), np.int32(0)
                for lane in range(len(values)):
                    count = np.int32(count + ((worths[lane] > cut) & (abs(values[lane]) >= smallest)))
                if not count:
                    break
                at_least[digits] += count
    return at_least[:-1] - at_least[1:]
