"""A permutation solver that needs no geometry: it clusters the outputs by where they come from and when they sound.

Source k is modelled by a pure delay at each of the M microphones, by the scatter R of its mixing vectors about those
delays, and by its activity, which is its share of the power over time. Let v be output n's column of A in bin f, at
unit length and with source k's delays taken off. The output's score as source k is

    score(f, n, k) = −qₙ Σ_R (ln vᴴR⁻¹v + ln det R / M) + 4 corr(activity of n in f, activity of k within 8 bins).

The bracket is, but for a factor and a constant, the negative log-likelihood of a complex angular central Gaussian. R
is estimated twice, from the bins within 80 Hz and within 1 kHz. qₙ is the root of the output's share of the bin's
power. Scores and orders are refined in turn from several starts, and the result with the best total is kept.

H. Sawada, S. Araki and S. Makino, "Measuring dependence of bin-wise separated signals for permutation alignment in
frequency-domain BSS", Proc. ISCAS, 2007, gives the activity.
N. Ito, S. Araki and T. Nakatani, "Complex angular central Gaussian mixture model for directional statistics in
mask-based microphone array signal processing", Proc. EUSIPCO, 2016, gives the distribution.

The kernels take complex values as float64 (..., 2, bins), with real and imaginary parts apart, so that every loop
runs along the bins. They hold only plain loops, which compile several times as fast as array expressions.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.methods.room.demixing import kernel
from workbench.methods.room.directions import peak_delays
from workbench.methods.room.permutations import activities, best_orders, reordered, total_scores, unit_length

_SCATTER_REACHES_HZ = (1000.0, 80.0)
_TILT_KNEE_HZ = 200
_OWN_BINS = 2
"""Bins this near share a bin's errors through the window's main lobe, so they are left out of its scatter R."""
_ACTIVITY_BINS = 8
_ACTIVITY_WEIGHT = 4.0
_ACTIVITY_ROUNDS, _TRIAL_ROUNDS, _FINAL_ROUNDS = 6, 2, 4

_SCATTER_FLOOR = 1e-3
_BINS_AT_ONCE = 512  # Their matrices stay in the processor's cache.


def source_scores(mixing: Array, powers: Array, bin_hz: float, tilt: float, progress: Progress) -> Array:
    """Find scores (bins, outputs, sources) from A (bins, microphones, outputs) and powers (bins, outputs, frames).

    `tilt` sets each bin's weight in the models: at 0 all bins count alike, and at 1 all octaves do.
    """
    progress(0)
    cues = _Cues(mixing, powers, bin_hz, tilt)
    rounds = count()

    def next_round() -> None:
        progress(next(rounds) / (mixing.shape[1] * (1 + _TRIAL_ROUNDS) + _FINAL_ROUNDS))

    progress(0)
    trials = []
    for orders in cues.starts():
        next_round()
        trials.append(cues.refined(best_orders(cues.rough_scores(orders)), _TRIAL_ROUNDS, next_round))
    likeliest = max(trials, key=lambda scores: total_scores(scores, best_orders(scores)) @ cues.bin_weights[:, 0])
    return cues.refined(best_orders(likeliest), _FINAL_ROUNDS, next_round)


def quick_orders(mixing: Array, powers: Array, bin_hz: float) -> Array:
    """Find orders (bins, sources) from one start only, for an algorithm that goes on to improve them."""
    cues = _Cues(mixing, powers, bin_hz, tilt=0)
    orders = next(cues.starts())
    for _ in range(_TRIAL_ROUNDS + 1):
        orders = best_orders(cues.rough_scores(orders))
    return best_orders(cues.refined(orders, _TRIAL_ROUNDS))


class _Cues:
    """What the outputs' mixing vectors and activities say about their order."""

    def __init__(self, mixing: Array, powers: Array, bin_hz: float, tilt: float) -> None:
        self.bin_hz = bin_hz
        self.vectors = unit_length(mixing.swapaxes(1, 2)).astype(np.complex64)
        self.phasors = np.exp(1j * np.angle(self.vectors * self.vectors[:, :, :1].conj()))
        self.activity, means = activities(powers, np.square(np.abs(mixing)).sum(axis=1).astype(np.float32))
        # A weak output is often only the reverberation of the strong one, and its direction means little.
        self.reliability = np.sqrt(means / means.sum(axis=1, keepdims=True))
        self.bin_weights = means.sum(axis=1, keepdims=True) ** 0.25
        self.bin_weights /= (np.arange(len(means))[:, None] * bin_hz + _TILT_KNEE_HZ) ** tilt
        self.bin_weights /= self.bin_weights.mean()

    def starts(self) -> Iterator[Array]:
        """Yield first guesses of the orders: from the commonest delays at each microphone, then from activity alone."""
        bins, sources, microphones = self.vectors.shape
        for microphone in range(1, microphones):
            phasors = self.phasors[:, :, microphone]
            unclaimed = self.reliability * self.bin_weights
            similarities = []
            for _ in range(sources):
                delayed = self._delayed((phasors * unclaimed).sum(axis=1, keepdims=True))
                similarities.append((phasors * delayed.conj()).real)
                nearest = np.where(unclaimed > 0, similarities[-1], -2).argmax(axis=1)
                unclaimed[np.arange(bins), nearest] = 0
            yield best_orders(np.stack(similarities, axis=2) * self.reliability[:, :, None])
        orders = np.tile(np.arange(sources), (bins, 1))
        for _ in range(_ACTIVITY_ROUNDS):
            orders = best_orders(self._activity_scores(orders))
        yield orders

    def rough_scores(self, orders: Array) -> Array:
        """Score by delays and activities that span all bins, which cannot leave a whole band in the wrong order."""
        similarity = np.abs(self.phasors @ self._direct_paths(orders).conj().swapaxes(1, 2)) / self.vectors.shape[2]
        return 2 * np.square(similarity) * self.reliability[:, :, None] + self._activity_scores(orders)

    def refined(self, orders: Array, rounds: int, before_round: Callable[[], None] = lambda: None) -> Array:
        """Compute the module's scores and reorder by them, `rounds` times. Return the last scores."""
        paths = self._direct_paths(orders)
        for _ in range(rounds):
            before_round()
            nearby_scores = _correlate_nearby(self.activity, np.ascontiguousarray(orders), _ACTIVITY_BINS)
            scores = self._scatter_scores(orders, paths) + _ACTIVITY_WEIGHT * nearby_scores
            orders = best_orders(scores)
        return scores

    def _delayed(self, phasors: Array) -> Array:
        """The phasors (bins, ...) of the pure delays that are nearest to these."""
        turns = np.multiply.outer(np.arange(len(phasors)) * self.bin_hz, peak_delays(phasors, self.bin_hz))
        angles = (-2 * np.pi * turns).astype(np.float32)
        return np.cos(angles) + 1j * np.sin(angles)

    def _direct_paths(self, orders: Array) -> Array:
        """The phasors of each source's delays, shaped (bins, sources, microphones)."""
        return self._delayed(reordered(self.phasors * (self.reliability * self.bin_weights)[:, :, None], orders))

    def _activity_scores(self, orders: Array) -> Array:
        """The correlation of each output's activity with each source's mean activity over all bins."""
        centroids = np.tensordot(self.bin_weights[:, 0], reordered(self.activity, orders), 1)
        scores = self.activity.reshape(-1, centroids.shape[1]) @ unit_length(centroids).T
        return scores.reshape(*orders.shape, -1)

    def _scatter_scores(self, orders: Array, paths: Array) -> Array:
        """The first term of the module's score."""
        members = (
            reordered(self.vectors * np.sqrt(self.reliability * self.bin_weights)[:, :, None], orders) * paths.conj()
        )
        reaches = [max(2 * _OWN_BINS, int(reach_hz / self.bin_hz)) for reach_hz in _SCATTER_REACHES_HZ]
        outputs = in_parts(self.vectors)
        costs = [
            scatter_costs(own_members, outputs, own_paths, reaches, _OWN_BINS)
            for own_members, own_paths in zip(in_parts(members), in_parts(paths), strict=True)
        ]
        return -np.transpose(costs) * self.reliability[:, :, None]


def in_parts(vectors: Array) -> Array:
    """Rearrange complex (bins, sources, microphones) as real (sources, microphones, 2, bins)."""
    return np.ascontiguousarray(np.stack([vectors.real, vectors.imag]).transpose(2, 3, 0, 1), np.float64)


def scatter_costs(members: Array, outputs: Array, paths: Array, reaches: Sequence[int], own_reach: int) -> Array:
    """Sum ln vᴴR⁻¹v + ln det R / M over the `reaches` for one source. The result is (outputs, bins).

    R is the scatter of the source's `members` (microphones, 2, bins) in the bins within a reach but beyond `own_reach`.
    v is a vector of `outputs` (outputs, microphones, 2, bins) with the phases of the source's `paths` taken off.
    """
    microphones, _, bins = members.shape
    sums = np.empty((microphones, microphones, 2, bins + 1))
    _running_products(members, sums)
    distances = np.zeros((len(reaches), len(outputs), bins))
    determinants = np.ones((len(reaches), bins))
    for first in range(0, bins, _BINS_AT_ONCE):
        matrices = np.empty((microphones, microphones, 2, min(_BINS_AT_ONCE, bins - first)))
        for index, reach in enumerate(reaches):
            _fill_scatter(sums, first, reach, own_reach, matrices)
            _factorise(matrices, determinants[index, first:])
            _add_distances(matrices, outputs, paths, first, distances[index])
    return np.log(distances.prod(axis=0)) + np.log(determinants.prod(axis=0)) / microphones


@kernel
def _running_products(members: Array, sums: Array) -> None:
    """Write the lower triangle of Σ xxᴴ over the bins before each one."""
    for m in range(len(members)):
        for n in range(m + 1):
            real = imaginary = sums[m, n, 0, 0] = sums[m, n, 1, 0] = 0.0
            for f in range(members.shape[2]):
                real += members[m, 0, f] * members[n, 0, f] + members[m, 1, f] * members[n, 1, f]
                imaginary += members[m, 1, f] * members[n, 0, f] - members[m, 0, f] * members[n, 1, f]
                sums[m, n, 0, f + 1], sums[m, n, 1, f + 1] = real, imaginary


@kernel
def _fill_scatter(sums: Array, first: int, reach: int, own_reach: int, matrices: Array) -> None:
    """Write the lower triangles of R from bin `first` on, with a trace of one before the floor is added."""
    bins, count = sums.shape[3] - 1, matrices.shape[3]
    for m in range(len(matrices)):
        for n in range(m + 1):
            for part in range(2):
                total = sums[m, n, part]
                for f in range(count):
                    centre = first + f
                    above = total[min(centre + reach + 1, bins)] - total[min(centre + own_reach + 1, bins)]
                    below = total[max(centre - own_reach, 0)] - total[max(centre - reach, 0)]
                    matrices[m, n, part, f] = above + below
    scales = np.empty(count)
    for f in range(count):
        trace = 0.0
        for m in range(len(matrices)):
            trace += matrices[m, m, 0, f]
        scales[f] = 1 / (abs(trace) + 1e-20)
    for m in range(len(matrices)):
        for n in range(m + 1):
            for part in range(2):
                floor = _SCATTER_FLOOR if m == n and part == 0 else 0.0
                for f in range(count):
                    matrices[m, n, part, f] = matrices[m, n, part, f] * scales[f] + floor


@kernel
def _factorise(matrices: Array, determinants: Array) -> None:
    """Overwrite R with Cholesky's L, its diagonal inverted, and multiply `determinants` by those of R."""
    count = matrices.shape[3]
    for k in range(len(matrices)):
        for f in range(count):
            determinants[f] *= matrices[k, k, 0, f]
            matrices[k, k, 0, f] = 1 / np.sqrt(matrices[k, k, 0, f])
        for m in range(k + 1, len(matrices)):
            for part in range(2):
                for f in range(count):
                    matrices[m, k, part, f] *= matrices[k, k, 0, f]
            for n in range(k + 1, m + 1):
                left, right, entry = matrices[m, k], matrices[n, k], matrices[m, n]
                for f in range(count):
                    entry[0, f] -= left[0, f] * right[0, f] + left[1, f] * right[1, f]
                for f in range(count):
                    entry[1, f] -= left[1, f] * right[0, f] - left[0, f] * right[1, f]


@kernel
def _add_distances(factors: Array, outputs: Array, paths: Array, first: int, distances: Array) -> None:
    """Add |L⁻¹v|² of each output from bin `first` on, by forward substitution."""
    microphones, count = len(factors), factors.shape[3]
    vector = np.empty((microphones, 2, count))
    for n in range(len(outputs)):
        total = distances[n, first:]
        for m in range(microphones):
            a, b, c, d = outputs[n, m, 0, first:], outputs[n, m, 1, first:], paths[m, 0, first:], paths[m, 1, first:]
            real, imaginary = vector[m, 0], vector[m, 1]
            for f in range(count):
                real[f] = a[f] * c[f] + b[f] * d[f]
                imaginary[f] = b[f] * c[f] - a[f] * d[f]
            for k in range(m):
                factor, known = factors[m, k], vector[k]
                for f in range(count):
                    real[f] -= factor[0, f] * known[0, f] - factor[1, f] * known[1, f]
                for f in range(count):
                    imaginary[f] -= factor[0, f] * known[1, f] + factor[1, f] * known[0, f]
            for f in range(count):
                real[f] *= factors[m, m, 0, f]
                imaginary[f] *= factors[m, m, 0, f]
                total[f] += real[f] ** 2 + imaginary[f] ** 2


@kernel
def _correlate_nearby(envelopes: Array, orders: Array, reach: int) -> Array:
    """Correlate each output's envelope with each source's in the other bins nearby: (bins, outputs, sources).

    `envelopes` (bins, outputs, frames) have zero mean and unit length, and source k is output `orders[f, k]`.
    """
    bins, sources, frames = envelopes.shape
    out, nearby = np.empty((bins, sources, sources), np.float32), np.empty(frames, np.float32)
    for f in range(bins):
        for k in range(sources):
            nearby.fill(0)
            for other in range(max(0, f - reach), min(bins, f + reach + 1)):
                if other != f:
                    output = orders[other, k]
                    for t in range(frames):
                        nearby[t] += envelopes[other, output, t]
            for n in range(sources):
                product, energy = np.float32(0), np.float32(1e-20)
                for t in range(frames):
                    product += envelopes[f, n, t] * nearby[t]
                    energy += nearby[t] * nearby[t]
                out[f, n, k] = product / np.sqrt(energy)
    return out
