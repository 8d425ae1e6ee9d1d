"""Separation scores: BSS Eval v3 "sources" (Vincent et al. 2006) and its scale-invariant kin (Le Roux et al. 2019).

Both split an estimate into the target, interference from the other references, and artefacts, by projection. The
energies of the projections follow from correlations alone, so no signal is synthesised (Scheibler 2022).

BSS Eval forgives any filter of up to 512 taps, and the scale-invariant scores only a gain. Channels are scored as one
long signal, with one gain or filter for all of them, so a source in the wrong place loses points. Means are not
removed. A score is NaN where the reference or the estimate is silent, and the SIR also where no other reference
sounds.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.engine.signals import Signal
from workbench.evaluation.metrics.correlations import correlations, require_finite
from workbench.evaluation.metrics.projection import projection_filters

BSS_EVAL_TAPS = 512
LIMIT_DB = 140.0
"""Scores stop at plus or minus this: beyond it, float64 differences of energies are rounding noise."""
_SWAP_MARGIN = 2.0
"""As a ratio of energies: 3 dB."""
_MIN_SWAPPED_DB = -5.0
"""A stem that fits no reference better than this is merely bad."""


def bss_eval_tables(references: Sequence[Signal], estimates: Sequence[Signal], progress: Progress) -> Array:
    """Return SDR, SIR and SAR of every pair, shaped (3, references, estimates)."""
    target, explained = _projected_shares(*correlations(references, estimates, BSS_EVAL_TAPS, progress))
    return decibels(np.array([target, target, explained]), _error_shares(target, explained))


def scale_invariant_tables(products: Array, count: int) -> Array:
    """Return SI-SDR, SI-SIR and SI-SAR of every pair, from the inner products of `count` references and the estimates.

    As ratios of powers, 1/SDR = 1/SIR + 1/SAR.
    """
    target, explained = _projected_shares(products[:count, :, None], np.diag(products)[count:])
    return decibels(target, _error_shares(target, explained))


def si_sdr(reference_energy: Array, cross: Array, estimate_energy: Array) -> Array:
    """Compute it from inner products of any shapes that broadcast. It is NaN where either signal is silent."""
    both = reference_energy * estimate_energy
    share = cross**2 / np.where(both > 0, both, np.nan)
    return decibels(share, 1 - share)


def looks_swapped(own_db: float, own_energy: float, rival_db: float, rival_energy: float) -> bool:
    """Whether an estimate with these SDRs against its own reference and a rival is rather the rival.

    A weak estimate of a quiet source is also closer to a loud rival, as the mixture is. So the rival must both fill
    more of the estimate and pass into it at a higher gain.
    """
    if not (own_energy > 0 and rival_db >= _MIN_SWAPPED_DB):
        return False
    own_share, rival_share = (1 / (1 + 10 ** (-score_db / 10)) for score_db in (own_db, rival_db))
    fills_more = rival_share > _SWAP_MARGIN * own_share
    has_more_gain = rival_share / rival_energy > _SWAP_MARGIN * own_share / own_energy
    return bool(fills_more and has_more_gain)


def _error_shares(target: Array, explained: Array) -> Array:
    """Return the shares of all error, of interference and of artefacts in each estimate's energy."""
    sounding_references = np.count_nonzero(~np.isnan(target), axis=0)
    interference = np.where(sounding_references > 1, explained - target, np.nan)
    return np.array([1 - target, interference, 1 - explained])


def _projected_shares(lagged: Array, energies: Array) -> tuple[Array, Array]:
    """Return the share of each estimate's energy that each reference explains, and that all explain together.

    Both are shaped (references, estimates), and NaN where either is silent. See `correlations` for the arguments.
    """
    require_finite(lagged, energies)
    count = len(lagged)
    sounding = np.flatnonzero(np.diag(lagged[:, :count, 0]))
    towards = lagged[:, count:] / np.sqrt(np.where(energies, energies, 1))[:, None]
    target, explained = np.full((2, count, len(energies)), np.nan)
    for index in sounding:
        target[index] = _explained(lagged[[index]][:, [index]], towards[[index]])
    if len(sounding):
        explained[sounding] = _explained(lagged[sounding][:, sounding], towards[sounding])
    target[:, energies == 0] = explained[:, energies == 0] = np.nan
    return target, explained


def _explained(among: Array, towards: Array) -> Array:
    """Return bᵀR⁻¹b for each estimate, with R the references' correlations and b theirs with the estimate."""
    return np.einsum("ret,ret->e", towards, projection_filters(among, towards))


def decibels(wanted: Array, unwanted: Array) -> Array:
    """Express the ratio of two energies in decibels. NaN stays NaN."""
    ratio = np.maximum(wanted, 1e-150) / np.maximum(unwanted, 1e-150)
    return np.clip(10 * np.log10(ratio), -LIMIT_DB, LIMIT_DB)


def best_pairs(merit: Array) -> tuple[Array, Array]:
    """Choose rows and columns, each at most once, for the highest total in decibels. Undefined counts least."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(np.nan_to_num(merit, nan=-2 * LIMIT_DB), maximize=True)
