"""AuxIVA, ILRMA and a sparse ICA, which differ only in how they weigh each source's frames.

Each iteration takes weights φₖ(f, t) from a model of source k, and then lowers, in every bin,

    Q(W) = Σₖ E[φₖ |yₖ|²] − 2 ln|det W|.

It does so by one sweep of iterative source steering (ISS), which needs no matrix inverse. For each k in turn,

    yₙ ← yₙ − yₖ E[φₙ yₙ yₖ*] / E[φₙ |yₖ|²]   for all n ≠ k,   and then   yₖ ← yₖ / √E[φₖ |yₖ|²].

The rows of W change alike, which keeps y = Wx. Background outputs have φ = 1. The kernels update `y` (bins, outputs,
2, frames) and `w` (bins, outputs, microphones) in place, and return the power that they moved between outputs.

R. Scheibler and N. Ono, "Fast and stable blind source separation with rank-1 updates", Proc. ICASSP, 2020.
"""

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.methods.room.demixing import Demixing, kernel

_BASES = 2
_MODEL_FLOOR = 1e-5
_GUIDE_FLOOR = np.float32(0.01)
_GUIDED_SWEEPS = 8
_SPARSE_FLOOR = 0.03
_BINS_AT_ONCE = 256

_ZERO, _ONE = np.float32(0), np.float32(1)
_TINY = np.float32(1e-12)


def auxiva(state: Demixing, iterations: int, progress: Progress) -> None:
    """Independent vector analysis with the Laplace model, in which all bins of a source rise and fall together.

    With rₖ(t) = √(mean over f of |yₖ(f, t)|²), shaped (sources, frames), the cost is

        J = Σₖ E[rₖ] − mean over f of ln|det W(f)|.

    The weights φₖ(t) = 1 / rₖ(t) make Q an auxiliary function of J, so a sweep cannot raise J. The first sweep alone
    takes r from `_recorded_energies`. The paper updates W by iterative projection, where this uses ISS.

    N. Ono, "Stable and fast update rules for independent vector analysis based on auxiliary function technique",
    Proc. WASPAA, 2011.
    """
    energies = _recorded_energies(state)
    weights = np.ones((state.outputs.shape[1], energies.shape[1]), np.float32)
    for iteration in range(iterations):
        progress(iteration / iterations)
        norms = np.sqrt(energies / len(state.outputs))
        weights[: state.sources] = 1 / np.maximum(norms, 1e-4 * norms.mean() + _TINY)
        energies.fill(0)
        state.record(_sweep_with_shared_weights(state.outputs, state.matrices, weights, energies))


def ilrma(state: Demixing, iterations: int, progress: Progress) -> None:
    """Independent low-rank matrix analysis, in which each source's variance is a nonnegative matrix of low rank.

    The variance is ρₖ(f, t) = Σⱼ bₖⱼ(f) hₖⱼ(t) + ε, with seeded random bases b (bins, sources, 2) and activations h
    (sources, 2, frames). With P = |y|², the cost is

        J = Σ_f (Σₖ E[Pₖ / ρₖ + ln ρₖ] − 2 ln|det W(f)|).

    An iteration sweeps with φ = 1 / ρ, and then updates both factors from the new P:

        b ← b √(Σₜ h P / ρ² ÷ Σₜ h / ρ),    h ← h √(Σ_f b P / ρ² ÷ Σ_f b / ρ).

    Unlike the paper, it does not recompute ρ between the two, so that one pass over the spectra serves for all three.

    D. Kitamura, N. Ono, H. Sawada, H. Kameoka and H. Saruwatari, "Determined blind source separation unifying
    independent vector analysis and nonnegative matrix factorization", IEEE/ACM Trans. ASLP 24(9), 2016.
    """
    random = np.random.default_rng(0)
    bins, _, _, frames = state.outputs.shape
    bases = random.uniform(0.1, 1, (bins, state.sources, _BASES)).astype(np.float32)
    activations = random.uniform(0.1, 1, (state.sources, _BASES, frames)).astype(np.float32)
    energies = _recorded_energies(state)
    activations *= np.sqrt(energies / energies.mean())[:, None] + 1e-3
    for iteration in range(iterations):
        progress(iteration / iterations)
        sums = np.full((2, *activations.shape), _TINY)
        state.record(_sweep_with_nmf(state.outputs, state.matrices, bases, activations, _MODEL_FLOOR, sums))
        activations *= np.sqrt(sums[0] / sums[1])
        # With the model's mean held at one in each bin, the floor keeps its meaning and nothing drifts out of range.
        means = activations.mean(axis=2)
        activations = np.maximum(activations / means[:, :, None], np.float32(1e-8))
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
    """Separate sources whose powers P (bins, sources, frames) are roughly known, with φₖ = 1 / (Pₖ / E[Pₖ] + 0.01)."""
    for first in range(0, len(powers), _BINS_AT_ONCE):
        progress(first / len(powers))
        band = slice(first, first + _BINS_AT_ONCE)
        variances = powers[band] / (powers[band].mean(axis=2, keepdims=True) + np.float32(1e-30)) + _GUIDE_FLOOR
        _sweep_with_known_variances(state.outputs[band], state.matrices[band], variances, _GUIDED_SWEEPS)


def sparse_ica(state: Demixing, iterations: int, progress: Progress) -> None:
    """ICA in each bin alone, with a heavy-tailed model that relies on the frames in which a source rests.

    With m = E[|yₖ|²], the weights are φₖ(f, t) = m / (|yₖ(f, t)|² + 0.03 m). For a fixed m, they are those of the cost

        J = Σₖ E[ln(|yₖ|² + 0.03 m)] − 2 ln|det W|,

    times m, which affects only the outputs' scale. The sources end up in a different order in every bin.
    """
    change = np.zeros(iterations)
    for first in range(0, len(state.outputs), _BINS_AT_ONCE):
        progress(first / len(state.outputs))
        band = slice(first, first + _BINS_AT_ONCE)
        _sweep_with_own_powers(state.outputs[band], state.matrices[band], _SPARSE_FLOOR, change)
    for amount in change:
        state.record(amount)


@kernel
def _sweep(y: Array, w: Array, f: int, weights: Array) -> float:
    """Run one sweep of ISS in bin f, with the weights φ (outputs, frames)."""
    channels, frames = weights.shape
    change = 0.0
    for k in range(channels):
        for offset in range(1, channels + 1):
            n = (k + offset) % channels  # Output k is rescaled last, because the others subtract it.
            power = real = imaginary = _ZERO
            for t in range(frames):
                a, b = weights[n, t] * y[f, k, 0, t], weights[n, t] * y[f, k, 1, t]
                power += a * y[f, k, 0, t] + b * y[f, k, 1, t]
                real += a * y[f, n, 0, t] + b * y[f, n, 1, t]
                imaginary += a * y[f, n, 1, t] - b * y[f, n, 0, t]
            power += _TINY
            if n == k:
                scale = np.float32(np.sqrt(frames / power))
                for t in range(frames):
                    y[f, k, 0, t] *= scale
                for t in range(frames):
                    y[f, k, 1, t] *= scale
                for m in range(w.shape[2]):
                    w[f, k, m] *= scale
                continue
            real, imaginary = real / power, imaginary / power
            for t in range(frames):
                y[f, n, 0, t] -= real * y[f, k, 0, t] - imaginary * y[f, k, 1, t]
            for t in range(frames):
                y[f, n, 1, t] -= real * y[f, k, 1, t] + imaginary * y[f, k, 0, t]
            for m in range(w.shape[2]):
                w[f, n, m] -= complex(real, imaginary) * w[f, k, m]
            change += min(1.0, (real * real + imaginary * imaginary) * power / frames)
    return change


@kernel
def _sweep_with_shared_weights(y: Array, w: Array, weights: Array, energies: Array) -> float:
    """Sweep every bin with the same weights, and add the new powers to `energies` (sources, frames)."""
    change = 0.0
    for f in range(len(y)):
        change += _sweep(y, w, f, weights)
        for k in range(len(energies)):
            for t in range(y.shape[3]):
                energies[k, t] += y[f, k, 0, t] * y[f, k, 0, t] + y[f, k, 1, t] * y[f, k, 1, t]
    return change


@kernel
def _sweep_with_known_variances(y: Array, w: Array, variances: Array, sweeps: int) -> None:
    """Sweep each bin several times, with φ = 1 / `variances` (bins, sources, frames)."""
    weights = np.ones((y.shape[1], y.shape[3]), np.float32)
    for f in range(len(y)):
        for k in range(variances.shape[1]):
            for t in range(y.shape[3]):
                weights[k, t] = _ONE / variances[f, k, t]
        for _ in range(sweeps):
            _sweep(y, w, f, weights)


@kernel
def _inverse_model(bases: Array, activations: Array, f: int, k: int, floor: float, weights: Array) -> None:
    """Write ILRMA's φ = 1 / ρ for source k in bin f to `weights`."""
    for t in range(activations.shape[2]):
        weights[k, t] = floor
    for j in range(activations.shape[1]):
        basis = bases[f, k, j]
        for t in range(activations.shape[2]):
            weights[k, t] += basis * activations[k, j, t]
    for t in range(activations.shape[2]):
        weights[k, t] = _ONE / weights[k, t]


@kernel
def _sweep_with_nmf(y: Array, w: Array, bases: Array, activations: Array, floor: float, sums: Array) -> float:
    """Sweep for ILRMA and update the bases. Add the two sums of h's update to `sums` (2, sources, bases, frames)."""
    sources, rank, frames = activations.shape
    weights = np.ones((y.shape[1], frames), np.float32)
    excess = np.empty(frames, np.float32)  # P / ρ²
    change = 0.0
    for f in range(len(y)):
        for k in range(sources):
            _inverse_model(bases, activations, f, k, floor, weights)
        change += _sweep(y, w, f, weights)
        for k in range(sources):
            for t in range(frames):
                power = y[f, k, 0, t] * y[f, k, 0, t] + y[f, k, 1, t] * y[f, k, 1, t]
                excess[t] = power * weights[k, t] * weights[k, t]
            for j in range(rank):
                numerator = denominator = _TINY
                for t in range(frames):
                    numerator += excess[t] * activations[k, j, t]
                    denominator += weights[k, t] * activations[k, j, t]
                basis = bases[f, k, j]
                for t in range(frames):
                    sums[0, k, j, t] += basis * excess[t]
                for t in range(frames):
                    sums[1, k, j, t] += basis * weights[k, t]
                bases[f, k, j] = max(basis * np.sqrt(numerator / denominator), _TINY)
    return change


@kernel
def _sweep_with_own_powers(y: Array, w: Array, floor: float, change: Array) -> None:
    """Run `sparse_ica` for as many iterations as `change` has entries, and add each one's change there."""
    bins, channels, _, frames = y.shape
    weights = np.empty((channels, frames), np.float32)
    for f in range(bins):
        for iteration in range(len(change)):
            for k in range(channels):
                total = _TINY
                for t in range(frames):
                    weights[k, t] = y[f, k, 0, t] * y[f, k, 0, t] + y[f, k, 1, t] * y[f, k, 1, t]
                    total += weights[k, t]
                mean = total / np.float32(frames)
                least = np.float32(floor) * mean
                for t in range(frames):
                    weights[k, t] = mean / (weights[k, t] + least)
            change[iteration] += _sweep(y, w, f, weights)
