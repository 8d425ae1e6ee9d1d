"""Frequency-domain ICA: each bin is separated alone, and a permutation solver then puts all bins in one order.

The stages are those of Niwa, Tehrani, Nishino and Takeda, "Signal separation of instrumental performance and
development of selectable listening position audio system with HRTFs". That paper gives no parameter values.
"""

import heapq

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.methods.room.demixing import Demixing, kernel
from workbench.methods.room.directions import SPEED_OF_SOUND
from workbench.methods.room.permutations import (
    best_orders,
    reordered,
    standardised,
    sum_nearby,
    total_scores,
    unit_length,
)

_MAX_FASTICA_ITERATIONS = 50
_LEARNING_RATE = 0.1

_DEVIATIONS = 1.5
_HARMONIC_THRESHOLD = 0.1 * 6
_NEIGHBOURS = np.array([-3, -2, -1, 1, 2, 3])
_MIN_FIXED_SHARE = 0.02
"""Directions must settle this share of the bins, or errors pile up as the rest is filled in from them."""
_CLARITY_BINS = 4
_SEEDS = 12
_CLUSTERING_ROUNDS = 6


def fastica_then_gradient(state: Demixing, iterations: int, progress: Progress) -> None:
    """Run up to 50 iterations of complex FastICA on white outputs, then `iterations` of the natural gradient.

    Each iteration is W ← UW. FastICA has the contrast E[ln(0.1 + uₖ)], with uₖ = |yₖ|² and gₖ = 1 / (0.1 + uₖ):

        Uₖₙ = E[gₖ yₖ yₙ*] − δₖₙ E[gₖ − uₖ gₖ²],    then U ← (UUᴴ)^(−1/2) U.

    The natural gradient lowers the Laplace model's cost J = Σₖ E[|yₖ|] − ln|det W|:

        G = I − E[(y / |y|) yᴴ],    U = I + 0.1 G / max(1, ‖G‖ / 3).

    E. Bingham and A. Hyvärinen, "A fast fixed-point algorithm for independent component analysis of complex valued
    signals", Int. J. Neural Systems 10(1), 2000.
    S. Amari, A. Cichocki and H. H. Yang, "A new learning algorithm for blind signal separation", Proc. NIPS, 1996.
    """
    identity = np.eye(state.sources)
    fastica_iterations = min(iterations, _MAX_FASTICA_ITERATIONS)
    for iteration in range(fastica_iterations + iterations):
        progress(iteration / (fastica_iterations + iterations))
        if iteration < fastica_iterations:
            left, _, right = np.linalg.svd(_weighted_moments(state.outputs, laplace=False))
            update = left @ right
        else:
            gradient = identity - _weighted_moments(state.outputs, laplace=True)
            # A bin with a few very loud frames can have a gradient large enough to overshoot.
            size = np.linalg.norm(gradient, axis=(1, 2), keepdims=True)
            update = identity + _LEARNING_RATE * gradient / np.maximum(1, size / 3)
        state.transform(update)
        state.record(float(np.square(np.abs(update * (1 - identity))).sum()))


@kernel
def _weighted_moments(y: Array, laplace: bool) -> Array:
    """FastICA's U before its decorrelation, or with `laplace`, E[(y / |y|) yᴴ]; shaped (bins, outputs, outputs)."""
    bins, channels, _, frames = y.shape
    out = np.empty((bins, channels, channels), np.complex128)
    g = np.empty(frames, np.float32)
    one, knee, tiny = np.float32(1), np.float32(0.1), np.float32(1e-8)
    for f in range(bins):
        for k in range(channels):
            slope = np.float32(0)
            for t in range(frames):
                u = y[f, k, 0, t] * y[f, k, 0, t] + y[f, k, 1, t] * y[f, k, 1, t]
                g[t] = one / (np.sqrt(u + tiny) if laplace else knee + u)
                slope += g[t] - u * g[t] * g[t]
            for n in range(channels):
                real = imaginary = np.float32(0)
                for t in range(frames):
                    real += g[t] * (y[f, k, 0, t] * y[f, n, 0, t] + y[f, k, 1, t] * y[f, n, 1, t])
                    imaginary += g[t] * (y[f, k, 1, t] * y[f, n, 0, t] - y[f, k, 0, t] * y[f, n, 1, t])
                out[f, k, n] = complex(real, imaginary) / frames
            if not laplace:
                out[f, k, k] -= slope / frames
    return out


def solve_permutations(
    magnitudes: Array, pair: Array, frequencies: Array, distance_m: float, progress: Progress
) -> Array:
    """Find the orders (bins, sources) from the outputs' magnitudes (bins, outputs, frames).

    `pair` (bins, 2, outputs) is A at two microphones `distance_m` apart, where 0 means unknown. Some bins are fixed by
    their directions. Each other bin f then takes the order Π that maximises

        Σ_g Σₖ corr(|y_Π(k)(f)|, |yₖ(g)|)

    over the fixed bins g: first its harmonics 2f ± 1 and 3f ± 1, if the sum exceeds 0.6 for each source, and last its
    neighbours within three bins.

    H. Sawada, R. Mukai, S. Araki and S. Makino, "A robust and precise method for solving the permutation problem of
    frequency-domain blind source separation", IEEE Trans. Speech and Audio Processing 12(5), 2004.
    """
    envelopes = standardised(magnitudes)
    orders, fixed = _by_direction(pair, frequencies, distance_m)
    if fixed.mean() < _MIN_FIXED_SHARE:
        heard = magnitudes * np.linalg.norm(pair, axis=1)[:, :, None].astype(np.float32)
        orders, fixed = _by_common_envelope(heard, part_of(progress, 0, 0.1))
    _by_harmonics(envelopes, orders, fixed, part_of(progress, 0.1, 0.3))
    _by_neighbours(envelopes, orders, fixed, part_of(progress, 0.3, 1))
    return orders


def _by_direction(pair: Array, frequencies: Array, distance_m: float) -> tuple[Array, Array]:
    """Sort each bin by θₖ = arcsin(c arg(A₁ₖ A₂ₖ*) / 2πfd), and tell which bins are reliable.

    A bin is reliable if it does not alias, and each of its angles is near that source's median over the bins.
    """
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
    """Order the bins without directions, by clustering each output's share of the power over time.

    It fixes the bins that match better than those around them, so that every band has some.
    The idea is that of Sawada et al. (2007), whom `clustering` cites.
    """
    progress(0)
    powers = np.square(magnitudes)
    dominance = powers / (powers.sum(axis=1, keepdims=True) + 1e-20)
    progress(0)
    activity = standardised(dominance)
    loudest = np.argsort(-powers.sum(axis=(1, 2)))[: max(_SEEDS, len(powers) // 4)]
    guesses = (activity @ activity[f].T for f in loudest[:: max(1, len(loudest) // _SEEDS)])

    def overall_score(scores: Array) -> float:
        progress(0)
        return float(total_scores(scores, best_orders(scores)).sum())

    orders = best_orders(max(guesses, key=overall_score))
    for number in range(_CLUSTERING_ROUNDS):
        progress(number / _CLUSTERING_ROUNDS)
        scores = activity @ unit_length(reordered(activity, orders).sum(axis=0)).T
        orders = best_orders(scores)
    clarity = total_scores(scores, orders)
    return orders, clarity >= sum_nearby(clarity, _CLARITY_BINS) / (2 * _CLARITY_BINS + 1) - 1e-6


def _match(envelopes: Array, orders: Array, fixed: Array, f: int, others: Array) -> tuple[float, Array]:
    """The best order for bin f against the fixed ones among `others`, and its summed correlation."""
    others = others[(others >= 0) & (others < len(fixed))]
    others = others[fixed[others]]
    scores = envelopes[f] @ envelopes[others[:, None], orders[others]].sum(axis=0).T
    order = best_orders(scores[None])[0]
    return float(scores[order].trace()), order


def _by_harmonics(envelopes: Array, orders: Array, fixed: Array, progress: Progress) -> None:
    """Fix bins by their harmonics. It works downwards, so that a newly fixed bin can help those below it."""
    half = len(fixed) // 2
    for f in np.flatnonzero(~fixed[:half])[::-1]:
        progress(1 - f / half)
        total, order = _match(envelopes, orders, fixed, f, np.add.outer([2 * f, 3 * f], [-1, 0, 1]).ravel())
        if total > _HARMONIC_THRESHOLD * len(order):
            orders[f] = order
            fixed[f] = True


def _by_neighbours(envelopes: Array, orders: Array, fixed: Array, progress: Progress) -> None:
    """Fix all remaining bins by their neighbours, the most confident one first."""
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
