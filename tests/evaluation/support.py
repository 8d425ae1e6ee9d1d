"""Scores of plain arrays, for the tests and benchmarks that want them as arrays too."""

import warnings

import numpy as np

import workbench
from tests.support import RATE
from workbench.core.arrays import no_progress
from workbench.evaluation.metrics.cepstrum import ORDER, defined_mean, frame_distances
from workbench.tasks.opening import array_signal

BSS_EVAL = ("sdr", "sir", "sar")
SCALE_INVARIANT = ("si_sdr", "si_sir", "si_sar")


def score_table(references, estimates, metrics):
    """Shaped (metrics, estimates), for estimates in the order of their references."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*looks swapped")
        scores = workbench.score(references, estimates, RATE, metrics)
    return np.array([[stem[metric] for stem in scores.values()] for metric in metrics])


def cepstrum_distance(reference, estimate, order=ORDER):
    """As `workbench.score` gives it, but at any order."""
    signals = [array_signal(reference, RATE)], [array_signal(estimate, RATE)]
    return defined_mean(frame_distances(*signals, no_progress, order))
