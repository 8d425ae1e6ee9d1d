"""The tonal model: in each line of the MDCT, a Markov chain along time (Molla and Torrésani 2005).

The chains observe a line's power relative to its neighbours in the same frame. A hit lifts all of them and so makes
no ridge, and a partial that never ends still has something to stand out from. All channels share one map.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.tonal_transient.hidden_markov import Limits, Model, Shape
from workbench.methods.tonal_transient.mdct import mdct, mdst

_NEIGHBOURS = 31
_LINES_PER_BAND = 64
_EM_PASSES = 3
# Partials span 80 dB. Uncapped, the strongest would set the loud variance and the weak ones would count as quiet.
_CEILING = 30.0
_LIMITS = Limits(variance_ratio=8, quiet=(0.5, 1.5), initial=(0.02, 0.5), enter=(0.005, 0.05), stay=(0.8, 0.98))
_INAUDIBLE = np.float32(1e-14)


def seam_reach(shortest_frames: float) -> int:
    """How many frames on each side of a seam decide those at it."""
    return max(3, round(shortest_frames))


def find_ridges(audio: Array, hop: int, shortest_frames: float, margin_frames: int) -> tuple[Array, Array]:
    """The MDCT (channels, frames, hop) of audio that peaks near 1, and the posterior (frames, hop) of a ridge.

    `audio` is a segment with `margin_frames` hops, more than `seam_reach`, on each side.
    """
    from workbench.dsp.kernels import median_along_frequency

    cosine = mdct(audio, hop)
    power = (np.square(cosine) + np.square(mdst(audio, hop))).mean(axis=0)
    # The power of noise is exponentially distributed, with its median at ln 2 times its mean.
    floor = median_along_frequency(power, _NEIGHBOURS) / np.float32(np.log(2)) + _INAUDIBLE
    contrast, bands = np.minimum(power / floor, _CEILING), max(1, hop // _LINES_PER_BAND)
    start = Model.uniform((1, bands), loud=12, initial=0.1, enter=0.02, stay=0.9, degrees=2)
    model = start.fitted(contrast, Shape.chain(len(contrast)), _EM_PASSES, _LIMITS)
    posterior = _posterior(model, contrast, shortest_frames)
    # Two segments that disagreed on a frame between them would click. So both decide the frames around their seam
    # with the unfitted model, and from the frames that both see well.
    reach = seam_reach(shortest_frames)
    for seam in (margin_frames - 1, len(contrast) - margin_frames):
        agreed = _posterior(start, contrast[seam - reach : seam + reach + 1], shortest_frames)
        posterior[seam - 1 : seam + 2] = agreed[reach - 1 : reach + 2]
    return cosine, posterior


def _posterior(model: Model, contrast: Array, shortest_frames: float) -> Array:
    shape = Shape.chain(len(contrast))
    # One frame may pay only its share of what it costs to start and end a ridge, so shorter ridges cannot form.
    cost = -np.log(model.enter * (1 - model.stay))
    share = (cost / shortest_frames).astype(np.float32).repeat(contrast.shape[1] // cost.shape[1], axis=1)
    return model.posteriors(np.clip(model.evidence(contrast, shape), -share, share), shape)[0]
