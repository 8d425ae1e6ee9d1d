"""What the permutation solvers share.

In `orders` (bins, sources), entry [f, k] is the output that holds source k in bin f. In `scores` (bins, outputs,
sources), entry [f, n, k] says how much output n looks like source k.
"""

from functools import cache
from itertools import permutations

import numpy as np

from workbench.core.arrays import Array

_MAX_TO_ENUMERATE = 5
_BINS_AT_ONCE = 16  # Their envelopes stay in the processor's cache.


@cache
def _all_orders(sources: int) -> Array:
    return np.array(list(permutations(range(sources))))


def _totals(scores: Array) -> Array:
    """The summed score of every possible order, shaped (bins, orders)."""
    return scores[:, _all_orders(scores.shape[1]), np.arange(scores.shape[1])].sum(axis=2)


def best_orders(scores: Array) -> Array:
    """The order with the highest total score in each bin."""
    if scores.shape[1] <= _MAX_TO_ENUMERATE:
        return _all_orders(scores.shape[1])[_totals(scores).argmax(axis=1)]
    from scipy.optimize import linear_sum_assignment

    return np.array([linear_sum_assignment(table.T, maximize=True)[1] for table in scores])


def total_scores(scores: Array, orders: Array) -> Array:
    """Each bin's total score in this order."""
    return np.take_along_axis(scores, orders[:, None], axis=1).sum(axis=(1, 2))


def order_probabilities(scores: Array) -> Array:
    """The probability (bins, sources, outputs) that an output is a source, by a softmax over all orders' totals.

    With too many sources to list their orders, the best order has probability one.
    """
    identity = np.eye(scores.shape[1])
    if len(identity) > _MAX_TO_ENUMERATE:
        return identity[best_orders(scores)]
    totals = _totals(scores)
    odds = np.exp(totals - totals.max(axis=1, keepdims=True))
    return np.tensordot(odds / odds.sum(axis=1, keepdims=True), identity[_all_orders(len(identity))], 1)


def reordered(values: Array, orders: Array) -> Array:
    """Rearrange values (bins, outputs, ...) as (bins, sources, ...)."""
    return values[np.arange(len(orders))[:, None], orders]


def unit_length(values: Array) -> Array:
    return values / (np.sqrt(np.vecdot(values, values).real)[..., None] + 1e-20)


def standardised(envelopes: Array) -> Array:
    """Centre and normalise envelopes (..., frames), so that their inner products are correlations."""
    return unit_length(envelopes - envelopes.mean(axis=-1, keepdims=True))


def activities(powers: Array, gains: Array) -> tuple[Array, Array]:
    """Each output's standardised share of the power over time, and its mean power (bins, outputs).

    `powers` (bins, outputs, frames) are heard with `gains` (bins, outputs).
    """
    activity, means = np.empty_like(powers), np.empty_like(gains)
    for first in range(0, len(powers), _BINS_AT_ONCE):
        band = slice(first, first + _BINS_AT_ONCE)
        heard = powers[band] * gains[band, :, None] + np.float32(1e-20)
        activity[band] = standardised(heard / heard.sum(axis=1, keepdims=True))
        means[band] = heard.mean(axis=2)
    return activity, means


def sum_nearby(values: Array, reach: int) -> Array:
    """Each bin's sum with the bins within `reach`, in the precision of `values`."""
    from scipy.ndimage import uniform_filter1d

    return uniform_filter1d(values, 2 * reach + 1, axis=0, mode="constant") * (2 * reach + 1)
