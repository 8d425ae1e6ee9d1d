"""Finds which output is which source in every bin, from where it comes from and when it sounds.

Each source is modelled by a delay at every microphone, by how its mixing vectors scatter about those delays in nearby
bins (a complex angular Gaussian), and by its share of the power over time (Sawada et al. 2007). Models and orders are
refined in turn from several starts, and the likeliest result is kept. No geometry is needed, and nothing aliases.
"""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.methods.room.directions import peak_delays
from workbench.methods.room.kernels import correlate_nearby
from workbench.methods.room.orders import activities, best_orders, merit, reordered, unit_length
from workbench.methods.room.scatter import in_parts, scatter_costs

_SCATTER_REACHES_HZ = (1000.0, 80.0)
_TILT_KNEE_HZ = 200
_OWN_BINS = 2
"""Bins this near share their errors through the window's main lobe, so they do not vouch for each other."""
_ACTIVITY_BINS = 8
_ACTIVITY_WEIGHT = 4.0
_ACTIVITY_ROUNDS, _TRIAL_ROUNDS, _FINAL_ROUNDS = 6, 2, 4


def source_scores(mixing: Array, powers: Array, bin_hz: float, tilt: float, progress: Progress) -> Array:
    """Scores (bins, outputs, sources) from mixing (bins, microphones, outputs) and powers (bins, outputs, frames).

    `tilt` sets a bin's say in the models: at 0 every bin counts alike, at 1 every octave.
    """
    progress(0)
    cues = _Cues(mixing, powers, bin_hz, tilt)
    trials, rounds = [], count()

    def next_round() -> None:
        progress(next(rounds) / (mixing.shape[1] * (1 + _TRIAL_ROUNDS) + _FINAL_ROUNDS))

    progress(0)
    for orders in cues.starts():
        next_round()
        trials.append(cues.refined(best_orders(cues.rough_scores(orders)), _TRIAL_ROUNDS, next_round))
    likeliest = max(trials, key=lambda scores: merit(scores, best_orders(scores)) @ cues.loudness[:, 0])
    return cues.refined(best_orders(likeliest), _FINAL_ROUNDS, next_round)


def quick_orders(mixing: Array, powers: Array, bin_hz: float) -> Array:
    """Orders (bins, sources) from one start, for an algorithm that goes on to improve them."""
    cues = _Cues(mixing, powers, bin_hz, tilt=0)
    orders = next(cues.starts())
    for _ in range(_TRIAL_ROUNDS + 1):
        orders = best_orders(cues.rough_scores(orders))
    return best_orders(cues.refined(orders, _TRIAL_ROUNDS))


class _Cues:
    def __init__(self, mixing: Array, powers: Array, bin_hz: float, tilt: float) -> None:
        self.bin_hz = bin_hz
        self.vectors = unit_length(mixing.swapaxes(1, 2)).astype(np.complex64)
        self.phasors = np.exp(1j * np.angle(self.vectors * self.vectors[:, :, :1].conj()))
        self.activity, means = activities(powers, np.square(np.abs(mixing)).sum(axis=1).astype(np.float32))
        # A weak output is often only the reverberation of the strong one, and its direction means little.
        self.trust = np.sqrt(means / means.sum(axis=1, keepdims=True))
        self.loudness = means.sum(axis=1, keepdims=True) ** 0.25
        self.loudness /= (np.arange(len(means))[:, None] * bin_hz + _TILT_KNEE_HZ) ** tilt
        self.loudness /= self.loudness.mean()

    def starts(self) -> Iterator[Array]:
        """First guesses: from the commonest delays at each microphone, then from activity alone."""
        bins, sources, microphones = self.vectors.shape
        for microphone in range(1, microphones):
            phasors, unclaimed, likenesses = self.phasors[:, :, microphone], self.trust * self.loudness, []
            for _ in range(sources):
                delayed = self._delayed((phasors * unclaimed).sum(axis=1, keepdims=True))
                likenesses.append((phasors * delayed.conj()).real)
                unclaimed[np.arange(bins), np.where(unclaimed > 0, likenesses[-1], -2).argmax(axis=1)] = 0
            yield best_orders(np.stack(likenesses, axis=2) * self.trust[:, :, None])
        orders = np.tile(np.arange(sources), (bins, 1))
        for _ in range(_ACTIVITY_ROUNDS):
            orders = best_orders(self._like_overall_activity(orders))
        yield orders

    def rough_scores(self, orders: Array) -> Array:
        """By models that span all bins, and so cannot settle for a whole band in the wrong order."""
        alike = np.abs(self.phasors @ self._direct_paths(orders).conj().swapaxes(1, 2)) / self.vectors.shape[2]
        return 2 * np.square(alike) * self.trust[:, :, None] + self._like_overall_activity(orders)

    def refined(self, orders: Array, rounds: int, before_round: Callable[[], None] = lambda: None) -> Array:
        paths = self._direct_paths(orders)
        for _ in range(rounds):
            before_round()
            like_nearby = correlate_nearby(self.activity, np.ascontiguousarray(orders), _ACTIVITY_BINS)
            scores = self._like_scatter(orders, paths) + _ACTIVITY_WEIGHT * like_nearby
            orders = best_orders(scores)
        return scores

    def _delayed(self, phasors: Array) -> Array:
        """The phasors (bins, ...) of the pure delays that are nearest to these."""
        turns = np.multiply.outer(np.arange(len(phasors)) * self.bin_hz, peak_delays(phasors, self.bin_hz))
        angles = (-2 * np.pi * turns).astype(np.float32)
        return np.cos(angles) + 1j * np.sin(angles)

    def _direct_paths(self, orders: Array) -> Array:
        """Shaped (bins, sources, microphones)."""
        return self._delayed(reordered(self.phasors * (self.trust * self.loudness)[:, :, None], orders))

    def _like_overall_activity(self, orders: Array) -> Array:
        centroids = np.tensordot(self.loudness[:, 0], reordered(self.activity, orders), 1)
        scores = self.activity.reshape(-1, centroids.shape[1]) @ unit_length(centroids).T
        return scores.reshape(*orders.shape, -1)

    def _like_scatter(self, orders: Array, paths: Array) -> Array:
        members = reordered(self.vectors * np.sqrt(self.trust * self.loudness)[:, :, None], orders) * paths.conj()
        reaches = [max(2 * _OWN_BINS, int(reach_hz / self.bin_hz)) for reach_hz in _SCATTER_REACHES_HZ]
        outputs = in_parts(self.vectors)
        costs = [
            scatter_costs(own_members, outputs, own_paths, reaches, _OWN_BINS)
            for own_members, own_paths in zip(in_parts(members), in_parts(paths), strict=True)
        ]
        return -np.transpose(costs) * self.trust[:, :, None]
