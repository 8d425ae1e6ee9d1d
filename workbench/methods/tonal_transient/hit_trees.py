"""The transient model: wavelet trees in which a quiet parent has only quiet children (Molla and Torrésani 2005).

The trees observe a coefficient's power relative to the running median at its scale, so that a loud passage is not
taken for one long hit. All channels share one map.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.tonal_transient.hidden_markov import Limits, Model, Shape
from workbench.methods.tonal_transient.wavelets import nodes_of_scales

_EM_PASSES = 2
_CEILING = 100.0
_LIMITS = Limits(variance_ratio=12, quiet=(0.7, 1.5), initial=(0.02, 0.2), enter=(0, 0), stay=(0.8, 0.99))
_MEAN_OVER_MEDIAN = 1.5
_INAUDIBLE = np.float32(1e-14)


@dataclass(frozen=True, eq=False)
class Contrast:
    """How far wavelet coefficients stand out from their background."""

    shape: Shape
    power: Array
    """(nodes, trees), in units of the background."""
    background_share: Array
    """(scales, trees): the background's power over that of all around the tree."""
    shared: int
    """How many trees at each end the neighbouring segment sees too."""

    @classmethod
    def of(cls, trees: Array, reach: int, shared: int) -> "Contrast":
        """`trees` is (channels, nodes, trees), of audio that peaks near 1. The median spans `reach` trees each way."""
        from workbench.dsp.kernels import median_along_frequency as median_along_rows

        power = np.square(trees).mean(axis=0)
        depth = len(power).bit_length() - 1
        shape = Shape.tree(depth)
        level = np.stack([power[nodes].mean(axis=0) for nodes in nodes_of_scales(depth)])
        # A tree has too few coarse coefficients to measure their level alone.
        level = (np.roll(level, 1, axis=1) + level + np.roll(level, -1, axis=1)) / 3 + _INAUDIBLE
        background = median_along_rows(level, 2 * reach + 1) * _MEAN_OVER_MEDIAN
        return cls(shape, np.minimum(power / background[shape.groups], _CEILING), background / level, shared)

    def fit(self) -> Model:
        return self._unfitted().fitted(self.power, self.shape, _EM_PASSES, _LIMITS)

    def posterior(self, model: Model) -> Array:
        """That a coefficient is part of a hit. It never exceeds its parent's, so any threshold leaves whole trees."""
        posterior, unfitted = np.empty_like(self.power), self._unfitted()
        # Two segments that disagreed on a tree between them would click, so around seams both use the unfitted model.
        parts = np.s_[:, : self.shared], np.s_[:, self.shared : -self.shared], np.s_[:, -self.shared :]
        for part, used in zip(parts, (unfitted, model, unfitted), strict=True):
            if self.power[part].size:
                posterior[part] = used.posteriors(used.evidence(self.power[part], self.shape), self.shape)[0]
        return posterior

    def gains(self, model: Model, threshold: float) -> Array:
        """(nodes, trees): zero outside the trees that pass the threshold, and inside them the share of the hit.

        A tree pools hundreds of coefficients, so most posteriors are all but 0 or 1. For the threshold to be heard
        over its whole range, it also sets how much background is subtracted: twice its power, at 0.5.
        """
        subtracted = np.float32(2 * threshold / (1 - threshold))
        share = np.maximum(1 - subtracted * self.background_share, 0)
        return share[self.shape.groups] * (self.posterior(model) > threshold)

    def _unfitted(self) -> Model:
        return Model.uniform((self.shape.groups[-1] + 1, 1), loud=20, initial=0.05, enter=0, stay=0.95)
