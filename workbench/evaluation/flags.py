"""Reasons to doubt a stem's scores. The figures are still given, but never without these."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.metrics.bss_eval import looks_swapped, si_sdr
from workbench.evaluation.score_text import score_text

# No separator comes this close, while a copy that was rounded to 16 bits may come no closer.
_COPY_DB = 80.0


@dataclass(frozen=True)
class Flag:
    kind: Literal["from-reference", "copy", "swapped", "whole-mixture", "silent", "unscored"]
    text: str
    """One sentence about the stem."""


def flags_of(comparison: Comparison, progress: Progress) -> dict[str, tuple[Flag, ...]]:
    """Find the flags of every stem of a paired comparison."""
    products = comparison.all_products(progress).sum(axis=0)
    return {stem: tuple(_flags(comparison, stem, products)) for stem in comparison.stems}


def _flags(comparison: Comparison, stem: str, products: Array) -> list[Flag]:
    target = comparison.pairs[stem]
    if not target:
        return [Flag("unscored", comparison.reasons[stem])] if stem in comparison.reasons else []
    if not comparison.against_truth:
        return []
    flags = []
    own_db, own_energy = _score_against(comparison, stem, target, products)
    if ancestors := comparison.descent.get(stem):
        text = f"It is made from the reference {comparison.listed(ancestors)}, so its scores flatter the method."
        flags.append(Flag("from-reference", text))
    elif own_db >= _COPY_DB:
        flags.append(Flag("copy", "It is as close to its reference as a copy would be."))
    energies = np.diag(products)
    if own_energy > 0 and not energies[comparison.stem_row(stem)]:
        flags.append(Flag("silent", "It is silent where its reference sounds: a failure that no median counts."))
    sounding = {key for key in comparison.references if energies[comparison.reference_row(key)]}
    if len(sounding) > 1 and sounding <= set(target):
        flags.append(Flag("whole-mixture", "Its target is the sum of all references, which takes no separating."))
    rival_scores = {rival: _score_against(comparison, stem, rival, products) for rival in _rivals(comparison, target)}
    closer = {rival: score[0] for rival, score in rival_scores.items() if looks_swapped(own_db, own_energy, *score)}
    if closer:
        rival = max(closer, key=closer.__getitem__)
        text = f"It looks swapped: against {comparison.listed(rival)} its SI-SDR is {score_text(closer[rival])} dB."
        flags.append(Flag("swapped", text))
    return flags


def _rivals(comparison: Comparison, target: tuple[str, ...]) -> list[tuple[str, ...]]:
    """What else the stem might be: another reference, another stem's target, or all that is not its own target."""
    outside = tuple(key for key in comparison.references if key not in target)
    groups = [*((key,) for key in outside), *comparison.sources, outside]
    return [group for group in dict.fromkeys(groups) if group and set(group).isdisjoint(target)]


def _score_against(comparison: Comparison, stem: str, group: tuple[str, ...], products: Array) -> tuple[float, float]:
    """The stem's SI-SDR against a sum of references, and the energy of that sum."""
    rows, column = [comparison.reference_row(key) for key in group], comparison.stem_row(stem)
    energy = products[np.ix_(rows, rows)].sum()
    return float(si_sdr(energy, products[rows, column].sum(), products[column, column])), float(energy)
