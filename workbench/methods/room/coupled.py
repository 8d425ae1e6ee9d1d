"""Algorithms that couple the bins through a model of each source's variance.

AuxIVA (Ono 2011) gives a source one variance per frame; ILRMA (Kitamura et al. 2016) a low-rank spectrogram.
Both are updated by iterative source steering, which minimises the same costs as the original iterative projection.
"""

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.methods.room import steering
from workbench.methods.room.demixing import Demixing

_TINY = np.float32(1e-12)
_RANK = 2
_MODEL_FLOOR = 1e-5
_GUIDE_FLOOR = np.float32(0.01)
_GUIDED_SWEEPS = 8
_BINS_AT_ONCE = 256


def auxiva(state: Demixing, iterations: int, progress: Progress) -> None:
    """With the Laplace model."""
    energies = _recorded_energies(state)
    weights = np.ones((state.outputs.shape[1], energies.shape[1]), np.float32)
    for iteration in range(iterations):
        progress(iteration / iterations)
        norms = np.sqrt(energies / len(state.outputs))
        weights[: state.sources] = 1 / np.maximum(norms, 1e-4 * norms.mean() + _TINY)
        energies.fill(0)
        state.record(steering.steer_alike(state.outputs, state.matrices, weights, energies))


def ilrma(state: Demixing, iterations: int, progress: Progress) -> None:
    """With two bases for each source, which start from the same random numbers every time."""
    random, (bins, _, _, frames) = np.random.default_rng(0), state.outputs.shape
    bases = random.uniform(0.1, 1, (bins, state.sources, _RANK)).astype(np.float32)
    gains = random.uniform(0.1, 1, (state.sources, _RANK, frames)).astype(np.float32)
    energies = _recorded_energies(state)
    gains *= np.sqrt(energies / energies.mean())[:, None] + 1e-3
    for iteration in range(iterations):
        progress(iteration / iterations)
        sums = np.full((2, *gains.shape), _TINY)
        state.record(steering.steer_low_rank(state.outputs, state.matrices, bases, gains, _MODEL_FLOOR, sums))
        gains *= np.sqrt(sums[0] / sums[1])
        # With the model's mean held at one in each bin, the floor keeps its meaning and nothing drifts out of range.
        means = gains.mean(axis=2)
        gains = np.maximum(gains / means[:, :, None], np.float32(1e-8))
        bases *= means
        bases /= np.einsum("fkj->fk", bases)[:, :, None]


def _recorded_energies(state: Demixing) -> Array:
    """Each source's energy (sources, frames), with the bins at the levels at which they were recorded.

    A first model from these follows the loudest bins, which the others then join. From bins of equal power, whole
    bands tend to settle in the wrong order.
    """
    levels = 1 / np.square(np.abs(state.matrices[:, : state.sources])).sum(axis=2)
    sources = state.outputs[:, : state.sources]
    return np.einsum("fk,fkpt,fkpt->kt", (levels / levels.mean(axis=0)).astype(np.float32), sources, sources)


def guided(state: Demixing, powers: Array, progress: Progress) -> None:
    """Steer towards sources that are believed to have these powers (bins, sources, frames)."""
    for first in range(0, len(powers), _BINS_AT_ONCE):
        progress(first / len(powers))
        band = slice(first, first + _BINS_AT_ONCE)
        variances = powers[band] / (powers[band].mean(axis=2, keepdims=True) + np.float32(1e-30)) + _GUIDE_FLOOR
        steering.steer_towards(state.outputs[band], state.matrices[band], variances, _GUIDED_SWEEPS)
