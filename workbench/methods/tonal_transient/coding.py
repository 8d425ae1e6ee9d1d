"""Quantising a layer to a number of bits. No bitstream is written: the bits are what an ideal entropy coder needs."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.tonal_transient.hidden_markov import Shape

# A coefficient that barely rounds away from zero costs more bits than it is worth.
_DEAD_ZONE = 0.6
# Outside every ridge and tree, a coefficient is still worth its bits at twice the size.
_LEAST_POSTERIOR = np.float32(0.25)
_STEP_OCTAVES = (-20.0, 12.0)
_BISECTIONS = 10
_CURVE_OCTAVES = np.linspace(_STEP_OCTAVES[1], _STEP_OCTAVES[0], 17).tolist()


@dataclass(frozen=True, eq=False)
class Coded:
    coefficients: Array
    bits: float


def quantise(
    coefficients: Array, posterior: Array | None, own: tuple[slice, slice], shape: Shape, bits: float
) -> Coded:
    """The finest uniform quantisation of (channels, nodes, lanes) whose `own` nodes and lanes fit in `bits`.

    A coefficient is kept if its power times its posterior is large against the step, so a finer step lowers the
    threshold on posteriors too. `shape` is that of the own nodes; the others belong to neighbouring segments.
    """
    worth = _worth(coefficients, posterior)
    counted = _counted(coefficients, worth, own)
    (fine, coarse), spent = _STEP_OCTAVES, 0.0
    for _ in range(_BISECTIONS):
        middle = (fine + coarse) / 2
        needed = bits_needed(*counted, shape, 2**middle)
        if needed <= bits:
            coarse, spent = middle, needed
        else:
            fine = middle
    step = np.float32(2**coarse)
    return Coded(np.rint(coefficients / step) * (step * (worth > (_DEAD_ZONE * step) ** 2)), spent)


def rate_curve(coefficients: Array, posterior: Array | None, own: tuple[slice, slice], shape: Shape) -> Array:
    """The bits that `quantise` would spend at a fixed series of steps, from coarse to fine."""
    counted = _counted(coefficients, _worth(coefficients, posterior), own)
    return np.array([bits_needed(*counted, shape, 2**octave) for octave in _CURVE_OCTAVES])


def bits_needed(coefficients: Array, worth: Array, shape: Shape, step: float) -> float:
    """The entropy of the map, given each node's parent, and of the magnitudes' lengths; plus their digits and signs."""
    from workbench.methods.tonal_transient.markov_kernels import map_counts, size_counts

    least = (_DEAD_ZONE * step) ** 2
    sizes = size_counts(coefficients, worth, least, step)
    # The leading digit is known from the length, which leaves room for the sign.
    digits = float(sizes @ np.arange(len(sizes)))
    return _entropy(map_counts(worth, least, shape.parents, shape.groups)) + _entropy(sizes) + digits


def _worth(coefficients: Array, posterior: Array | None) -> Array:
    worth = np.square(coefficients).mean(axis=0)
    if posterior is not None:
        worth *= np.maximum(posterior, _LEAST_POSTERIOR)
    return worth


def _counted(coefficients: Array, worth: Array, own: tuple[slice, slice]) -> tuple[Array, Array]:
    return np.ascontiguousarray(coefficients[:, own[0], own[1]]), np.ascontiguousarray(worth[own])


def _entropy(counts: Array) -> float:
    """In bits, for all the symbols counted. The last axis is the alphabet."""
    totals = np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return float(np.sum(counts * np.log2(totals / np.maximum(counts, 1))))
