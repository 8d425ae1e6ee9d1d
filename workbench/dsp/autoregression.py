"""Autoregressive models, which predict each sample from those before it, and so can fill in samples that are lost.

A model is the polynomial a, with a[0] = 1. The error of prediction is e[n] = Σ a[k] x[n − k]. All arrays are float64.
Import this on first use: numba takes a while to load.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.kernels import summing_kernel

# As if white noise lay 100 dB down, which keeps the equations solvable for pure tones and silence.
_WHITE_FLOOR = 1e-10


@summing_kernel
def dot(first: Array, second: Array) -> float:
    """Multiply and add over the length of `first`."""
    total = 0.0
    for n in range(len(first)):
        total += first[n] * second[n]
    return total


@summing_kernel
def burg(samples: Array, is_known: Array, order: int) -> Array:
    """Fit a model to the runs of known samples, by Burg's method. The model is always stable."""
    run_lengths, run = np.empty(len(samples)), 0
    for n in range(len(samples)):
        run = run + 1 if is_known[n] else 0
        run_lengths[n] = run
    forward, backward = samples.copy(), samples.copy()
    floor = _WHITE_FLOOR * dot(samples, samples) + 1e-300
    model = np.zeros(order + 1)
    model[0] = 1
    for stage in range(1, order + 1):
        ahead, runs = forward[stage:], run_lengths[stage:]
        cross, energy = 0.0, floor
        for n in range(len(ahead)):
            weight = 1.0 if runs[n] > stage else 0.0
            cross += weight * ahead[n] * backward[n]
            energy += weight * (ahead[n] * ahead[n] + backward[n] * backward[n])
        reflection = -2 * cross / energy
        for n in range(len(ahead)):
            ahead[n], backward[n] = ahead[n] + reflection * backward[n], backward[n] + reflection * ahead[n]
        for k in range(stage // 2 + 1):
            low, high = model[k], model[stage - k]
            model[k], model[stage - k] = low + reflection * high, high + reflection * low
    return model


@summing_kernel
def prediction_errors(samples: Array, model: Array) -> Array:
    """Give the error at each sample but the first `order`, which have too little before them."""
    order = len(model) - 1
    errors = np.zeros(len(samples) - order)
    for k in range(order + 1):
        earlier, weight = samples[order - k :], model[k]
        for n in range(len(errors)):
            errors[n] += weight * earlier[n]
    return errors


@summing_kernel
def error_slopes(samples: Array, model: Array) -> Array:
    """Half the derivative of Σe² by each sample, but for the `order` samples at each end."""
    return prediction_errors(prediction_errors(samples, model), model[::-1].copy())


@summing_kernel
def least_squares_excess(slopes: Array, model: Array) -> tuple[Array, Array, float]:
    """Find what to subtract from a run of samples to minimise Σe² (Janssen et al. 1986), given its `error_slopes`.

    The equations are Toeplitz, and Levinson's recursion solves them for ever longer runs from the first sample. So the
    second result comes free: how far Σe² falls if only the first 1, 2, 3… samples are replaced. The third is
    the expected squared error of the whole repair, for a prediction error of variance 1.
    """
    size = len(slopes)
    lags = np.zeros(size)
    for lag in range(min(size, len(model))):
        lags[lag] = dot(model[lag:], model)
    excess, savings, predictor = np.zeros(size), np.zeros(size), np.zeros(size)
    predictor[0], pivot, saved, variance = 1.0, lags[0] * (1 + _WHITE_FLOOR), 0.0, 0.0
    reversed_lags = lags[::-1].copy()
    for n in range(size):
        row = reversed_lags[size - 1 - n :]
        if n:
            reflection = -dot(predictor[:n], row) / pivot
            predictor[: n + 1] = predictor[: n + 1] + reflection * predictor[: n + 1][::-1]
            pivot *= 1 - reflection**2
        missed = slopes[n] - dot(excess[:n], row)
        for k in range(n + 1):
            excess[k] += missed / pivot * predictor[n - k]
        saved += missed**2 / pivot
        savings[n] = saved
        variance += dot(predictor[: n + 1], predictor) / pivot
    return excess, savings, variance


@summing_kernel
def continuation(samples: Array, model: Array, length: int) -> Array:
    """Predict what follows the samples."""
    order = len(model) - 1
    weights = -model[:0:-1]
    extended = np.concatenate((samples[len(samples) - order :], np.zeros(length)))
    for n in range(length):
        extended[order + n] = dot(weights, extended[n:])
    return extended[order:]
