"""Compares bass-split with filter-split at fixed cutoffs. A score is the mean SI-SDR of the two stems."""

import numpy as np

from tests.support import RATE, si_sdr, stems_of
from workbench.methods.bass_split.method import BassSplit
from workbench.methods.filter_split import FilterSplit

CUTOFFS_HZ = np.geomspace(60, 600, 41)


def scores(bass, rest, heard=None, rate=RATE):
    """Score bass-split, the default cutoff and the best one, and give that cutoff. `heard` replaces the sum."""
    mixture = bass + rest

    def score(separator):
        low, _ = stems_of(separator, mixture if heard is None else heard, rate).values()
        return (si_sdr(bass, low) + si_sdr(rest, mixture - low)) / 2

    best = max((score(FilterSplit(cutoff_hz=hertz)), hertz) for hertz in CUTOFFS_HZ)
    return score(BassSplit()), score(FilterSplit()), *best
