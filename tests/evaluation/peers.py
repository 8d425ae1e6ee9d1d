"""The libraries that the scores are compared with."""

import warnings
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path

import mir_eval
import numpy as np

from workbench.evaluation.metrics.bss_eval import BSS_EVAL_TAPS


@cache
def museval_metrics():
    """museval's own arithmetic, or None. The package does not import without ffmpeg, but this one file of it does.

    Install it with: pip install --no-deps museval
    """
    if not (package := find_spec("museval")):
        return None
    spec = spec_from_file_location("museval_metrics", Path(package.origin).with_name("metrics.py"))
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def by_museval(references, estimates, rate):
    """SDR, ISR, SIR and SAR (4, sources, frames) of arrays shaped (sources, channels, samples)."""
    true, given = (signals.transpose(0, 2, 1).astype(float) for signals in (references, estimates))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return np.array(museval_metrics().bss_eval(true, given, window=rate, hop=rate)[:4])


def by_mir_eval(references, estimates, match=False):
    """SDR, SIR, SAR and the order. It takes only mono, so channels go end to end, a filter's length apart."""

    def end_to_end(signals):
        gap = BSS_EVAL_TAPS if signals.shape[1] > 1 else 0
        return np.pad(signals, [(0, 0), (0, 0), (0, gap)]).reshape(len(signals), -1).astype(float)

    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return mir_eval.separation.bss_eval_sources(end_to_end(references), end_to_end(estimates), match)


def by_definition(references, estimates):
    """SI-SDR, SI-SIR and SI-SAR (3, sources), by the projections of Le Roux et al. 2019."""
    flat, scores = references.reshape(len(references), -1).astype(float), []
    for reference, estimate in zip(flat, estimates.reshape(len(flat), -1), strict=True):
        target = reference * (reference @ estimate) / (reference @ reference)
        leak = np.linalg.lstsq(flat.T, estimate - target)[0] @ flat
        errors = np.array([estimate - target, leak, estimate - target - leak])
        scores.append(10 * np.log10(target @ target / np.vecdot(errors, errors)))
    return np.transpose(scores)
