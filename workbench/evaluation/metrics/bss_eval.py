"""Separation scores: BSS Eval v3 "sources" (Vincent et al. 2006) and its scale-invariant kin (Le Roux et al. 2019).

Both split an estimate into the target, interference from the other references, and artefacts, by projection. The
energies of the projections follow from correlations alone, so no signal is synthesised (Scheibler 2022).

Signals are shaped (channels, samples) or (samples,), all alike. Channels are scored as one long signal, with one gain
or filter for all of them, so a source in the wrong place loses points. Means are not removed.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.engine.signals import Scope, Signal
from workbench.evaluation.metrics.correlations import correlations, frame_products, require_finite
from workbench.evaluation.metrics.projection import projection_filters

BSS_EVAL_TAPS = 512
LIMIT_DB = 140.0
"""Scores stop at plus or minus this: beyond it, float64 differences of energies are rounding noise."""
_SAMPLES_AT_ONCE = 2**15
_SWAP_MARGIN = 2.0
"""As a ratio of energies: 3 dB."""
_LEAST_SWAPPED_DB = -5.0
"""A stem that fits no reference better than this is merely bad."""

Signals: TypeAlias = Sequence[Array] | Array


@dataclass(frozen=True, eq=False)
class Scores:
    """Decibels, one for each reference. NaN is "undefined": the reference or its estimate is silent or missing.

    The SIR is also undefined where no second reference sounds, since nothing is known that could interfere.
    """

    sdr: Array
    sir: Array
    sar: Array
    estimates: tuple[int | None, ...]
    """The index of the estimate that each reference was compared with."""
    swapped: tuple[bool, ...]
    """Whether that estimate looks like another of the references. Scoring also warns of these."""


def bss_eval(references: Signals, estimates: Signals, match: bool = False, progress: Progress = no_progress) -> Scores:
    """SDR, SIR and SAR over the whole signal. They forgive any filter of up to 512 taps.

    Estimates pair with references in order, or with `match` for the best mean SIR; their numbers may then differ.
    """
    tables = bss_eval_tables(*as_signals(references, estimates, match), progress)
    # With one reference there is no SIR to match by.
    merit = np.where(np.isnan(tables[1]), tables[0], tables[1])
    return _paired(tables, merit if match else None, references)


def scale_invariant(
    references: Signals, estimates: Signals, match: bool = False, progress: Progress = no_progress
) -> Scores:
    """SI-SDR, SI-SIR and SI-SAR, which forgive only a gain. As power ratios, 1/SDR = 1/SIR + 1/SAR.

    Estimates pair with references in order, or with `match` for the best mean SI-SDR; their numbers may then differ.
    """
    wanted, given = as_signals(references, estimates, match)
    products = frame_products([*wanted, *given], _SAMPLES_AT_ONCE, progress).sum(axis=0)
    tables = scale_invariant_tables(products, len(wanted))
    return _paired(tables, tables[0] if match else None, references)


def bss_eval_tables(references: Sequence[Signal], estimates: Sequence[Signal], progress: Progress) -> Array:
    """SDR, SIR and SAR of every pair: (3, references, estimates)."""
    target, explained = _projected_shares(*correlations(references, estimates, BSS_EVAL_TAPS, progress))
    return decibels(np.array([target, target, explained]), _error_shares(target, explained))


def scale_invariant_tables(products: Array, count: int) -> Array:
    """SI-SDR, SI-SIR and SI-SAR of every pair, from the inner products of `count` references and then the estimates."""
    target, explained = _projected_shares(products[:count, :, None], np.diag(products)[count:])
    return decibels(target, _error_shares(target, explained))


def si_sdr(reference_energy: Array, cross: Array, estimate_energy: Array) -> Array:
    """From inner products of any shapes that broadcast. NaN where either signal is silent."""
    both = reference_energy * estimate_energy
    share = cross**2 / np.where(both > 0, both, np.nan)
    return decibels(share, 1 - share)


def looks_swapped(own_db: float, own_energy: float, rival_db: float, rival_energy: float) -> bool:
    """Whether an estimate with these SDRs against its own reference and a rival is rather the rival.

    A weak estimate of a quiet source is also closer to a loud rival, as the mixture is. So the rival must both fill
    more of the estimate and pass into it at a higher gain.
    """
    if not (own_energy > 0 and rival_db >= _LEAST_SWAPPED_DB):
        return False
    own_share, rival_share = (1 / (1 + 10 ** (-score_db / 10)) for score_db in (own_db, rival_db))
    fills_more = rival_share > _SWAP_MARGIN * own_share
    has_more_gain = rival_share / rival_energy > _SWAP_MARGIN * own_share / own_energy
    return bool(fills_more and has_more_gain)


def _error_shares(target: Array, explained: Array) -> Array:
    """The shares of all error, of interference and of artefacts in each estimate's energy."""
    sounding_references = np.count_nonzero(~np.isnan(target), axis=0)
    interference = np.where(sounding_references > 1, explained - target, np.nan)
    return np.array([1 - target, interference, 1 - explained])


class _Samples(Signal):
    """An array whose rate is of no concern, at its own precision."""

    def __init__(self, audio: Array) -> None:
        super().__init__("", 1, len(audio), audio.shape[1])
        self._audio = audio

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        return self._audio[:, start:stop]


def as_signals(
    references: Signals, estimates: Signals, match: bool = False
) -> tuple[Sequence[Signal], Sequence[Signal]]:
    if not len(references) or not len(estimates) or (len(references) != len(estimates) and not match):
        raise WorkbenchError(f"{len(estimates)} estimate(s) cannot be paired with {len(references)} reference(s)")
    arrays = [np.atleast_2d(signal) for signal in (*references, *estimates)]
    shapes = sorted({array.shape for array in arrays})
    if len(shapes) > 1 or arrays[0].ndim > 2 or not arrays[0].size:
        listed = " and ".join(map(str, shapes))
        raise WorkbenchError(f"references and estimates need one shape (channels, samples), not {listed}")
    signals = [_Samples(array) for array in arrays]
    return signals[: len(references)], signals[len(references) :]


def _projected_shares(lagged: Array, energies: Array) -> tuple[Array, Array]:
    """The share of each estimate's energy that each reference explains, and that all explain together.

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
    """bᵀR⁻¹b for each estimate."""
    return np.einsum("ret,ret->e", towards, projection_filters(among, towards))


def decibels(wanted: Array, unwanted: Array) -> Array:
    """The ratio of two energies. NaN stays NaN."""
    ratio = np.maximum(wanted, 1e-150) / np.maximum(unwanted, 1e-150)
    return np.clip(10 * np.log10(ratio), -LIMIT_DB, LIMIT_DB)


def best_pairs(merit: Array) -> tuple[Array, Array]:
    """The rows and columns, each used once, of the highest total in decibels. Undefined counts least."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(np.nan_to_num(merit, nan=-2 * LIMIT_DB), maximize=True)


def _paired(tables: Array, merit: Array | None, references: Signals) -> Scores:
    """Picks from tables (references, estimates): the diagonal, or the pairs of the highest total merit."""
    count = tables.shape[1]
    rows, columns = (np.arange(count), np.arange(count)) if merit is None else best_pairs(merit)
    picked = np.full((3, count), np.nan)
    picked[:, rows] = tables[:, rows, columns]
    partners = dict(zip(rows.tolist(), columns.tolist(), strict=True))
    energies = [float(np.square(reference, dtype=float).sum()) for reference in references]
    swapped = [False] * count
    for row, column in partners.items():
        sdrs = tables[0, :, column].tolist()
        rivals = [n for n in range(count) if looks_swapped(sdrs[row], energies[row], sdrs[n], energies[n])]
        if rivals:
            swapped[row] = True
            rival = max(rivals, key=sdrs.__getitem__)
            warnings.warn(
                f"estimate {column} looks swapped: it is closer to reference {rival} than {row}", stacklevel=3
            )
    return Scores(picked[0], picked[1], picked[2], tuple(map(partners.get, range(count))), tuple(swapped))
