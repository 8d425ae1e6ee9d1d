"""The permutation solver of Sawada et al. (2004) in the order of Niwa et al.: direction, harmonics, neighbours."""

import heapq

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.methods.room.directions import SPEED_OF_SOUND
from workbench.methods.room.orders import best_orders, merit, reordered, standardised, sum_nearby, unit_length

_DEVIATIONS = 1.5
_HARMONIC_THRESHOLD = 0.1 * 6
_NEIGHBOURS = np.array([-3, -2, -1, 1, 2, 3])
_FEWEST_ANCHORS = 0.02
"""Directions must settle this share of the bins, or errors pile up as the rest is filled in from them."""
_CLARITY_BINS = 4
_SEEDS = 12
_CLUSTERING_ROUNDS = 6


def solve(magnitudes: Array, pair: Array, frequencies: Array, distance_m: float, progress: Progress) -> Array:
    """Orders (bins, sources) for the outputs' magnitudes (bins, outputs, frames).

    `pair` (bins, 2, outputs) is the mixing at two microphones `distance_m` apart. At 0, correlation alone decides.
    """
    envelopes = standardised(magnitudes)
    orders, fixed = by_direction(pair, frequencies, distance_m)
    if fixed.mean() < _FEWEST_ANCHORS:
        heard = magnitudes * np.linalg.norm(pair, axis=1)[:, :, None].astype(np.float32)
        orders, fixed = _by_common_envelope(heard, part_of(progress, 0, 0.1))
    _by_harmonics(envelopes, orders, fixed, part_of(progress, 0.1, 0.3))
    _by_neighbours(envelopes, orders, fixed, part_of(progress, 0.3, 1))
    return orders


def by_direction(pair: Array, frequencies: Array, distance_m: float) -> tuple[Array, Array]:
    """The orders that sort each bin by angle, and which bins can be trusted."""
    phases = np.angle(pair[:, 0] * pair[:, 1].conj())
    orders = np.argsort(phases, axis=1)
    endfire = 2 * np.pi * frequencies * distance_m / SPEED_OF_SOUND
    fixed = (endfire > np.abs(phases).max(axis=1)) & (endfire < np.pi)
    if fixed.any():
        angles = np.arcsin(reordered(phases, orders)[fixed] / endfire[fixed, None])
        centres = np.median(angles, axis=0)
        # Where the angles scatter widely, their deviation alone would admit those that lie between two sources.
        allowed = np.minimum(_DEVIATIONS * angles.std(axis=0), np.diff(centres).min(initial=np.pi) / 3)
        fixed[fixed] = (np.abs(angles - centres) <= allowed).all(axis=1)
    return orders, fixed


def _by_common_envelope(magnitudes: Array, progress: Progress) -> tuple[Array, Array]:
    """Clusters each output's share of the power over time (Sawada et al. 2007).

    It trusts the bins that are clearer than those around them, which leaves no band without an anchor.
    """
    progress(0)
    powers = np.square(magnitudes)
    dominance = powers / (powers.sum(axis=1, keepdims=True) + 1e-20)
    progress(0)
    activity = standardised(dominance)
    loudest = np.argsort(-powers.sum(axis=(1, 2)))[: max(_SEEDS, len(powers) // 4)]
    guesses = (activity @ activity[f].T for f in loudest[:: max(1, len(loudest) // _SEEDS)])

    def total_merit(scores: Array) -> float:
        progress(0)
        return float(merit(scores, best_orders(scores)).sum())

    orders = best_orders(max(guesses, key=total_merit))
    for number in range(_CLUSTERING_ROUNDS):
        progress(number / _CLUSTERING_ROUNDS)
        scores = activity @ unit_length(reordered(activity, orders).sum(axis=0)).T
        orders = best_orders(scores)
    clarity = merit(scores, orders)
    return orders, clarity >= sum_nearby(clarity, _CLARITY_BINS) / (2 * _CLARITY_BINS + 1) - 1e-6


def _match(envelopes: Array, orders: Array, fixed: Array, f: int, others: Array) -> tuple[float, Array]:
    """The best order for bin f against the fixed ones among `others`, and its summed correlation."""
    others = others[(others >= 0) & (others < len(fixed))]
    others = others[fixed[others]]
    scores = envelopes[f] @ envelopes[others[:, None], orders[others]].sum(axis=0).T
    order = best_orders(scores[None])[0]
    return float(scores[order].trace()), order


def _by_harmonics(envelopes: Array, orders: Array, fixed: Array, progress: Progress) -> None:
    """Downwards, so that a bin that has just been fixed can vouch for those below."""
    half = len(fixed) // 2
    for f in np.flatnonzero(~fixed[:half])[::-1]:
        progress(1 - f / half)
        total, order = _match(envelopes, orders, fixed, f, np.add.outer([2 * f, 3 * f], [-1, 0, 1]).ravel())
        if total > _HARMONIC_THRESHOLD * len(order):
            orders[f], fixed[f] = order, True


def _by_neighbours(envelopes: Array, orders: Array, fixed: Array, progress: Progress) -> None:
    """Fixes all remaining bins, always the most confident one next."""
    queue: list[tuple[float, int]] = []

    def reconsider(bins: Array) -> None:
        for f in bins[(bins >= 0) & (bins < len(fixed))]:
            if not fixed[f]:
                total, orders[f] = _match(envelopes, orders, fixed, f, f + _NEIGHBOURS)
                heapq.heappush(queue, (-total, f))

    reconsider(np.flatnonzero(np.convolve(fixed, np.ones(len(_NEIGHBOURS) + 1), "same")))
    while queue:
        _, f = heapq.heappop(queue)
        if not fixed[f]:
            progress(float(fixed.mean()))
            fixed[f] = True
            reconsider(f + _NEIGHBOURS)
