"""Two-state hidden Markov models of zero-mean Gaussian coefficients, on chains and on trees, fitted by EM.

A coefficient is loud (large variance) or quiet, and its state depends on its parent's. A chain is the tree in which
every node has one child, so one recursion serves both. Observations are powers, float32 (nodes, lanes): each the mean
square of `degrees` coefficients in the same state.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.tonal_transient.wavelets import scale_of_nodes

# A likelihood ratio of e^30 decides the matter, and keeps the recursion within float32.
_DECISIVE = 30.0


@dataclass(frozen=True, eq=False)
class Shape:
    parents: Array
    groups: Array
    """For each node, ascending. The nodes of a group share their parameters."""

    @classmethod
    def chain(cls, length: int) -> "Shape":
        return cls(np.maximum(np.arange(length) - 1, 0), np.zeros(length, np.int64))

    @classmethod
    def tree(cls, depth: int) -> "Shape":
        return cls(np.arange(2**depth) // 2, scale_of_nodes(depth))


@dataclass(frozen=True)
class Limits:
    """What EM may not leave. Unchecked, it splits even plain noise into two states."""

    variance_ratio: float = 1.0
    quiet: tuple[float, float] = (1e-30, np.inf)
    initial: tuple[float, float] = (1e-6, 1 - 1e-6)
    enter: tuple[float, float] = (0.0, 1 - 1e-6)
    stay: tuple[float, float] = (1e-6, 1 - 1e-6)


@dataclass(frozen=True, eq=False)
class Model:
    """Each parameter is (groups, bands), but `initial` is (1, bands). A band is a run of lanes, all equally wide."""

    quiet: Array
    """The variance in that state."""
    loud: Array
    initial: Array
    """The probability that the root is loud."""
    enter: Array
    """The probability that the child of a quiet parent is loud."""
    stay: Array
    """The probability that the child of a loud parent is loud."""
    degrees: int = 1

    @classmethod
    def uniform(
        cls, size: tuple[int, int], *, loud: float, initial: float, enter: float, stay: float, degrees: int = 1
    ) -> "Model":
        """The same values for all (groups, bands), with a quiet variance of one."""
        roots = np.full((1, size[1]), initial)
        return cls(np.ones(size), np.full(size, loud), roots, np.full(size, enter), np.full(size, stay), degrees)

    def evidence(self, power: Array, shape: Shape) -> Array:
        """The logarithm of each node's likelihood ratio, loud to quiet."""
        slope = (self.degrees / 2 * (1 / self.quiet - 1 / self.loud)).astype(np.float32)
        offset = (self.degrees / 2 * np.log(self.quiet / self.loud)).astype(np.float32)
        evidence = power.reshape(len(power), slope.shape[1], -1) * slope[shape.groups, :, None]
        evidence += offset[shape.groups, :, None]
        return np.minimum(evidence, _DECISIVE, out=evidence).reshape(power.shape)

    def posteriors(self, evidence: Array, shape: Shape) -> tuple[Array, Array]:
        """Given all the evidence, the probability that each node is loud, and that its parent is too."""
        from workbench.methods.tonal_transient.markov_kernels import upward_downward

        width = evidence.shape[1] // self.stay.shape[1]
        initial, enter, stay = (p.astype(np.float32).repeat(width, 1) for p in (self.initial, self.enter, self.stay))
        both = np.exp(evidence)
        return upward_downward(both, shape.parents, shape.groups, initial[0], enter, stay), both

    def fitted(self, power: Array, shape: Shape, passes: int, limits: Limits) -> "Model":
        """The model after so many passes of EM."""
        model = self
        for _ in range(passes):
            model = model._improved(power, shape, limits)
        return model

    def _improved(self, power: Array, shape: Shape, limits: Limits) -> "Model":
        from workbench.methods.tonal_transient.markov_kernels import expected_counts

        posterior, both = self.posteriors(self.evidence(power, shape), shape)
        sums = expected_counts(power, posterior, both, shape.parents, shape.groups)
        groups, bands = self.stay.shape
        loud, loud_power, quiet, quiet_power, loud_parents, stays, entries = sums.reshape(7, groups, bands, -1).sum(3)
        children = np.bincount(shape.groups[1:], minlength=groups)[:, None] * (power.shape[1] // bands)
        quiet_variance = np.clip(_mean(quiet_power, quiet, self.quiet), *limits.quiet)
        return Model(
            quiet_variance,
            np.maximum(_mean(loud_power, loud, self.loud), limits.variance_ratio * quiet_variance),
            np.clip(posterior[0].reshape(1, bands, -1).mean(axis=2, dtype=np.float64), *limits.initial),
            np.clip(_mean(entries, children - loud_parents, self.enter), *limits.enter),
            np.clip(_mean(stays, loud_parents, self.stay), *limits.stay),
            self.degrees,
        )


def _mean(total: Array, count: Array, fallback: Array) -> Array:
    """A state that was never visited keeps its value."""
    return np.divide(total, count, out=fallback.astype(np.float64), where=count > 1e-3)
