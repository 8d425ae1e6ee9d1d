"""Quantising a layer to a number of bits. No bitstream is written: the bits are what an ideal entropy coder needs."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.tonal_transient.markov import Topology

# A coefficient that barely rounds away from zero costs more bits than it is worth.
_DEAD_ZONE = 0.6
# Outside every ridge and tree, a coefficient is still worth its bits at twice the size.
_MIN_POSTERIOR = np.float32(0.25)
_STEP_OCTAVES = (-20.0, 12.0)
_BISECTIONS = 10
_ROUGH_BISECTIONS = 6
_CURVE_OCTAVES = np.linspace(_STEP_OCTAVES[1], _STEP_OCTAVES[0], 17).tolist()


@dataclass(frozen=True, eq=False)
class Coded:
    coefficients: Array
    bits: float


def quantise(
    coefficients: Array, posterior: Array | None, own: tuple[slice, slice], topology: Topology, bits: float
) -> Coded:
    """Quantise (channels, nodes, columns) with the finest uniform step at which the `own` part fits in `bits`.

    A coefficient is kept if its power times max(posterior, ¼) exceeds (0.6 step)², so a finer step lowers the threshold
    on posteriors too. `topology` is that of the own nodes. The others belong to neighbouring segments.
    """
    significance = _significance(coefficients, posterior)
    step, spent = _finest_step(*_counted(coefficients, significance, own), topology, bits, _BISECTIONS)
    return Coded(_rounded(coefficients, significance, step), spent)


def quantise_at(coefficients: Array, posterior: Array | None, topology: Topology, step: float) -> Coded:
    """Quantise all of (channels, nodes, columns) with this step, whatever it costs."""
    significance = _significance(coefficients, posterior)
    bits = bits_needed(np.ascontiguousarray(coefficients), significance, topology, step)
    return Coded(_rounded(coefficients, significance, step), bits)


def rough_step(cosine: Array, bits: float) -> float:
    """Find the finest step, in half octaves, at which an MDCT (channels, frames, lines) fits in `bits`."""
    return _finest_step(cosine, _significance(cosine, None), Topology.chain(cosine.shape[1]), bits, _ROUGH_BISECTIONS)[
        0
    ]


def rate_curve(coefficients: Array, posterior: Array | None, own: tuple[slice, slice], topology: Topology) -> Array:
    """The bits that `quantise` would spend at a fixed series of steps, from coarse to fine."""
    counted = _counted(coefficients, _significance(coefficients, posterior), own)
    return np.array([bits_needed(*counted, topology, 2**octave) for octave in _CURVE_OCTAVES])


def bits_needed(coefficients: Array, significance: Array, topology: Topology, step: float) -> float:
    """Add the map's entropy given each node's parent, that of the magnitudes' lengths, and their digits and signs."""
    from workbench.methods.tonal_transient.kernels import map_counts, size_counts

    threshold = (_DEAD_ZONE * step) ** 2
    sizes = size_counts(coefficients, significance, threshold, step)
    # The leading digit is known from the length, which leaves room for the sign.
    digits = float(sizes @ np.arange(len(sizes)))
    return _entropy(map_counts(significance, threshold, topology.parents, topology.groups)) + _entropy(sizes) + digits


def _finest_step(
    coefficients: Array, significance: Array, topology: Topology, bits: float, bisections: int
) -> tuple[float, float]:
    """Search for the finest step that fits in `bits`, and return it with the bits that it needs."""
    fine, coarse = _STEP_OCTAVES
    spent = 0.0
    for _ in range(bisections):
        middle = (fine + coarse) / 2
        needed = bits_needed(coefficients, significance, topology, 2**middle)
        if needed <= bits:
            coarse, spent = middle, needed
        else:
            fine = middle
    return 2**coarse, spent


def _rounded(coefficients: Array, significance: Array, step: float) -> Array:
    kept = significance > (_DEAD_ZONE * step) ** 2
    return np.rint(coefficients / np.float32(step)) * (np.float32(step) * kept)


def _significance(coefficients: Array, posterior: Array | None) -> Array:
    significance = np.square(coefficients).mean(axis=0)
    if posterior is not None:
        significance *= np.maximum(posterior, _MIN_POSTERIOR)
    return significance


def _counted(coefficients: Array, significance: Array, own: tuple[slice, slice]) -> tuple[Array, Array]:
    return np.ascontiguousarray(coefficients[:, own[0], own[1]]), np.ascontiguousarray(significance[own])


def _entropy(counts: Array) -> float:
    """The entropy in bits of all the symbols counted. The last axis is the alphabet."""
    totals = np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return float(np.sum(counts * np.log2(totals / np.maximum(counts, 1))))
