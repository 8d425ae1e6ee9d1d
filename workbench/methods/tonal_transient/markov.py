"""Hidden Markov models of coefficients: chains that find the MDCT's ridges, and trees that find hits among wavelets.

A coefficient is a zero-mean Gaussian in one of two states, loud (variance σ₁²) or quiet (σ₀²). The root is loud with
probability ν. Any other node is loud with probability s (`stay`) if its parent is, and e (`enter`) if not. A chain is
a tree in which every node has one child, so one recursion serves both.

Observations are float32 (nodes, columns), where each column is a chain or a tree of its own. An observation p is the
mean square of d (`degrees`) coefficients in one state, so its likelihood ratio L, of loud to quiet, has

    ln L = d/2 · (p (1/σ₀² − 1/σ₁²) + ln(σ₀² / σ₁²)).

EM raises the likelihood of all observations. The E step is the upward–downward recursion, written in odds. It gives
the posteriors γᵢ, that node i is loud, and ξᵢ, that both it and its parent π are:

    up      βᵢ = Lᵢ ∏ over children c of (sβ_c + 1 − s) / (eβ_c + 1 − e)
    root    γ₀ = νβ₀ / (νβ₀ + 1 − ν)
    down    ξᵢ = γ_π sβᵢ / (sβᵢ + 1 − s),    γᵢ = ξᵢ + (1 − γ_π) eβᵢ / (eβᵢ + 1 − e)

The M step sums over the nodes and columns that share parameters, and then clips each to its `Limits`:

    σ₁² = Σγp / Σγ,    σ₀² = Σ(1 − γ)p / Σ(1 − γ),    s = Σξ / Σγ_π,    e = Σ(γ − ξ) / Σ(1 − γ_π),    ν = mean of γ₀.

M. S. Crouse, R. D. Nowak and R. G. Baraniuk, "Wavelet-based statistical signal processing using hidden Markov models",
IEEE Trans. Signal Processing 46(4), 1998, gives the recursion. The chains and trees are those of Molla and Torrésani,
whom `hybrid` cites. The updates here are the standard ones, and were not checked against theirs.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.tonal_transient.transforms import mdct, mdst, nodes_of_scales, scale_of_nodes

# A likelihood ratio of e^30 decides the matter, and keeps the recursion within float32.
_MAX_EVIDENCE = 30.0

_NEIGHBOURS = 31
_LINES_PER_BAND = 64
_CHAIN_EM_PASSES = 3
# Partials span 80 dB. Uncapped, the strongest would set the loud variance and the weak ones would count as quiet.
_CHAIN_CEILING = 30.0

_TREE_EM_PASSES = 2
_TREE_CEILING = 100.0
_MEAN_OVER_MEDIAN = 1.5
_INAUDIBLE = np.float32(1e-14)


@dataclass(frozen=True, eq=False)
class Topology:
    """Each node's parent, and the group whose parameters it shares. Node 0 is the root."""

    parents: Array
    groups: Array
    """They ascend with the nodes."""

    @classmethod
    def chain(cls, length: int) -> "Topology":
        return cls(np.maximum(np.arange(length) - 1, 0), np.zeros(length, np.int64))

    @classmethod
    def tree(cls, depth: int) -> "Topology":
        return cls(np.arange(2**depth) // 2, scale_of_nodes(depth))


@dataclass(frozen=True)
class Limits:
    """The ranges in which EM must keep the parameters. Without them, it splits even plain noise into two states."""

    variance_ratio: float = 1.0
    quiet: tuple[float, float] = (1e-30, np.inf)
    initial: tuple[float, float] = (1e-6, 1 - 1e-6)
    enter: tuple[float, float] = (0.0, 1 - 1e-6)
    stay: tuple[float, float] = (1e-6, 1 - 1e-6)


_CHAIN_LIMITS = Limits(variance_ratio=8, quiet=(0.5, 1.5), initial=(0.02, 0.5), enter=(0.005, 0.05), stay=(0.8, 0.98))
_TREE_LIMITS = Limits(variance_ratio=12, quiet=(0.7, 1.5), initial=(0.02, 0.2), enter=(0, 0), stay=(0.8, 0.99))


@dataclass(frozen=True, eq=False)
class HiddenMarkov:
    """The parameters, each (groups, bands), except `initial`, which is (1, bands). A band is a run of columns."""

    quiet: Array
    """σ₀², the variance of the quiet state. `loud` is σ₁²."""
    loud: Array
    initial: Array
    """ν, the probability that the root is loud."""
    enter: Array
    """e, the probability that the child of a quiet parent is loud."""
    stay: Array
    """s, the probability that the child of a loud parent is loud."""
    degrees: int = 1

    @classmethod
    def uniform(
        cls, size: tuple[int, int], *, loud: float, initial: float, enter: float, stay: float, degrees: int = 1
    ) -> "HiddenMarkov":
        """Make a model with the same values in all (groups, bands), and a quiet variance of one."""
        roots = np.full((1, size[1]), initial)
        return cls(np.ones(size), np.full(size, loud), roots, np.full(size, enter), np.full(size, stay), degrees)

    def evidence(self, power: Array, topology: Topology) -> Array:
        """Compute ln L for each node."""
        slope = (self.degrees / 2 * (1 / self.quiet - 1 / self.loud)).astype(np.float32)
        offset = (self.degrees / 2 * np.log(self.quiet / self.loud)).astype(np.float32)
        evidence = power.reshape(len(power), slope.shape[1], -1) * slope[topology.groups, :, None]
        evidence += offset[topology.groups, :, None]
        return np.minimum(evidence, _MAX_EVIDENCE, out=evidence).reshape(power.shape)

    def posteriors(self, evidence: Array, topology: Topology) -> tuple[Array, Array]:
        """The E step: compute γ and ξ from ln L."""
        from workbench.methods.tonal_transient.kernels import upward_downward

        width = evidence.shape[1] // self.stay.shape[1]
        initial, enter, stay = (p.astype(np.float32).repeat(width, 1) for p in (self.initial, self.enter, self.stay))
        both = np.exp(evidence)  # The recursion overwrites L with ξ.
        loud = upward_downward(both, topology.parents, topology.groups, initial[0], enter, stay)
        return loud, both

    def fitted(self, power: Array, topology: Topology, passes: int, limits: Limits) -> "HiddenMarkov":
        """Run so many passes of EM, and return the new model."""
        model = self
        for _ in range(passes):
            model = model._em_pass(power, topology, limits)
        return model

    def _em_pass(self, power: Array, topology: Topology, limits: Limits) -> "HiddenMarkov":
        from workbench.methods.tonal_transient.kernels import expected_counts

        posterior, both = self.posteriors(self.evidence(power, topology), topology)
        sums = expected_counts(power, posterior, both, topology.parents, topology.groups)
        groups, bands = self.stay.shape
        loud, loud_power, quiet, quiet_power, loud_parents, stays, entries = sums.reshape(7, groups, bands, -1).sum(3)
        children = np.bincount(topology.groups[1:], minlength=groups)[:, None] * (power.shape[1] // bands)
        quiet_variance = np.clip(_mean(quiet_power, quiet, self.quiet), *limits.quiet)
        return HiddenMarkov(
            quiet_variance,
            np.maximum(_mean(loud_power, loud, self.loud), limits.variance_ratio * quiet_variance),
            np.clip(posterior[0].reshape(1, bands, -1).mean(axis=2, dtype=np.float64), *limits.initial),
            np.clip(_mean(entries, children - loud_parents, self.enter), *limits.enter),
            np.clip(_mean(stays, loud_parents, self.stay), *limits.stay),
            self.degrees,
        )


def _mean(total: Array, count: Array, fallback: Array) -> Array:
    """Divide, except that a state that was never visited keeps its old value."""
    return np.divide(total, count, out=fallback.astype(np.float64), where=count > 1e-3)


def seam_reach(shortest_frames: float) -> int:
    """How many frames on each side of a seam decide those at it."""
    return max(3, round(shortest_frames))


def find_ridges(audio: Array, hop: int, shortest_frames: float, margin_frames: int) -> tuple[Array, Array, Array]:
    """Compute the MDCT (channels, frames, hop) of audio that peaks near 1, and a ridge's posterior (frames, hop).

    Each line of the MDCT is a chain along time. It observes MDCT² + MDST² (d = 2), averaged over the channels, relative
    to the median of the neighbouring lines. A hit lifts all of them and so makes no ridge, and a partial that never
    ends still has something to stand out from. `audio` has `margin_frames` hops, more than `seam_reach`, on each side.

    The third result is the posterior (2, frames, hop) that both neighbours find within `seam_reach` of each seam.
    """
    from workbench.dsp.kernels import median_along_frequency

    cosine = mdct(audio, hop)
    power = (np.square(cosine) + np.square(mdst(audio, hop))).mean(axis=0)
    # The power of noise is exponentially distributed, with its median at ln 2 times its mean.
    floor = median_along_frequency(power, _NEIGHBOURS) / np.float32(np.log(2)) + _INAUDIBLE
    contrast = np.minimum(power / floor, _CHAIN_CEILING)
    bands = max(1, hop // _LINES_PER_BAND)
    start = HiddenMarkov.uniform((1, bands), loud=12, initial=0.1, enter=0.02, stay=0.9, degrees=2)
    model = start.fitted(contrast, Topology.chain(len(contrast)), _CHAIN_EM_PASSES, _CHAIN_LIMITS)
    posterior = _ridge_posterior(model, contrast, shortest_frames)
    # Two segments that disagreed on a frame between them would click. So both decide the frames around their seam
    # with the unfitted model, and from the frames that both see well.
    reach = seam_reach(shortest_frames)
    at_seams = []
    for seam in (margin_frames - 1, len(contrast) - margin_frames):
        agreed = _ridge_posterior(start, contrast[seam - reach : seam + reach + 1], shortest_frames)
        posterior[seam - 1 : seam + 2] = agreed[reach - 1 : reach + 2]
        at_seams.append(agreed)
    return cosine, posterior, np.array(at_seams)


def _ridge_posterior(model: HiddenMarkov, contrast: Array, shortest_frames: float) -> Array:
    """Compute γ with |ln L| capped at −ln(e(1 − s)) / `shortest_frames`, so that shorter ridges cannot form."""
    topology = Topology.chain(len(contrast))
    ridge_cost = -np.log(model.enter * (1 - model.stay))
    cap = (ridge_cost / shortest_frames).astype(np.float32).repeat(contrast.shape[1] // ridge_cost.shape[1], axis=1)
    return model.posteriors(np.clip(model.evidence(contrast, topology), -cap, cap), topology)[0]


@dataclass(frozen=True, eq=False)
class TreeContrast:
    """What the trees observe: each wavelet's power over all channels, relative to the background at its scale.

    The background is a running median, so that a loud passage is not taken for one long hit. In the trees e = 0, so a
    quiet parent has only quiet children.
    """

    topology: Topology
    power: Array
    """(nodes, trees), in units of the background."""
    background_share: Array
    """(scales, trees): the background's power over that of all around the tree."""
    shared: int
    """How many trees at each end the neighbouring segment sees too."""

    @classmethod
    def of(cls, trees: Array, reach: int, shared: int) -> "TreeContrast":
        """`trees` is (channels, nodes, trees), of audio that peaks near 1. The median spans `reach` trees each way."""
        from workbench.dsp.kernels import median_along_frequency as median_along_rows

        power = np.square(trees).mean(axis=0)
        depth = len(power).bit_length() - 1
        topology = Topology.tree(depth)
        level = np.stack([power[nodes].mean(axis=0) for nodes in nodes_of_scales(depth)])
        # A tree has too few coarse coefficients to measure their level alone.
        level = (np.roll(level, 1, axis=1) + level + np.roll(level, -1, axis=1)) / 3 + _INAUDIBLE
        background = median_along_rows(level, 2 * reach + 1) * _MEAN_OVER_MEDIAN
        return cls(topology, np.minimum(power / background[topology.groups], _TREE_CEILING), background / level, shared)

    def fit(self) -> HiddenMarkov:
        return self._unfitted().fitted(self.power, self.topology, _TREE_EM_PASSES, _TREE_LIMITS)

    def posterior(self, model: HiddenMarkov) -> Array:
        """The probability γ of being in a hit. It never exceeds the parent's, so a threshold leaves whole trees."""
        posterior = np.empty_like(self.power)
        unfitted = self._unfitted()
        # Two segments that disagreed on a tree between them would click, so around seams both use the unfitted model.
        parts = np.s_[:, : self.shared], np.s_[:, self.shared : -self.shared], np.s_[:, -self.shared :]
        for part, used in zip(parts, (unfitted, model, unfitted), strict=True):
            if self.power[part].size:
                posterior[part] = used.posteriors(used.evidence(self.power[part], self.topology), self.topology)[0]
        return posterior

    def gains(self, model: HiddenMarkov, threshold: float) -> Array:
        """Gains (nodes, trees): 0 where γ is at most the threshold t, else max(0, 1 − 2t/(1 − t) · background share).

        A tree pools hundreds of coefficients, so most posteriors are all but 0 or 1. For the threshold to be heard
        over its whole range, it also sets how much background is subtracted: twice its power, at 0.5.
        """
        subtracted = np.float32(2 * threshold / (1 - threshold))
        share = np.maximum(1 - subtracted * self.background_share, 0)
        return share[self.topology.groups] * (self.posterior(model) > threshold)

    def _unfitted(self) -> HiddenMarkov:
        return HiddenMarkov.uniform((self.topology.groups[-1] + 1, 1), loud=20, initial=0.05, enter=0, stay=0.95)
