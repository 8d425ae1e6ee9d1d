"""BSS Eval v4 (Stöter et al. 2018): the "images" measures in frames of a second, with filters fitted once.

Each channel of an estimate is projected on all channels of the references, and any filtering counts as error.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.engine.scan import in_order
from workbench.engine.signals import Signal
from workbench.evaluation.metrics.bss_eval import BSS_EVAL_TAPS, decibels
from workbench.evaluation.metrics.correlations import correlations, pieces, read_piece
from workbench.evaluation.metrics.projection import projection_filters

_SIR_ROW = 2


def image_scores(
    references: Sequence[Signal], estimates: Sequence[Signal], targets: Sequence[int], progress: Progress
) -> Array:
    """SDR, ISR, SIR and SAR, shaped (4, estimates, frames). `targets` holds each estimate's reference.

    As in museval, a last part of a second is left out. Unlike there, silence makes a frame NaN only for that estimate.
    The SIR is undefined in a frame in which no other reference sounds.
    """
    from scipy.fft import next_fast_len, rfft

    signals, count = [*references, *estimates], len(references)
    frame = min(signals[0].rate, signals[0].length)
    size = 2 * next_fast_len((frame + BSS_EVAL_TAPS) // 2, real=True)
    from_all, from_own = (rfft(taps, size) for taps in _filters(references, estimates, targets, progress))
    # By Parseval's theorem no part has to be synthesised. Bins but the first and last stand for two.
    weights = np.r_[1, np.full(size // 2 - 1, 2.0), 1]

    def energy(spectra: Array) -> Array:
        return (spectra.real**2 + spectra.imag**2).sum(axis=1) @ weights

    def of_frame(samples: Array) -> Array:
        spectra = rfft(samples, size)
        true, estimated = spectra[list(targets)], spectra[count:]
        own = np.einsum("eicf,eif->ecf", from_own, true)
        explained = np.einsum("riecf,rif->ecf", from_all, spectra[:count])
        level = energy(true)
        wanted = np.array([level, level, energy(own), energy(explained)])
        errors = (estimated - true, own - true, explained - own, estimated - explained)
        scores = decibels(wanted, np.array([energy(error) for error in errors]))
        if np.count_nonzero(samples[:count].any(axis=(1, 2))) < 2:
            scores[_SIR_ROW] = np.nan
        return np.where((level > 0) & samples[count:].any(axis=(1, 2)), scores, np.nan)

    def of_piece(piece: tuple[int, int]) -> list[Array]:
        audio, starts = read_piece(signals, *piece), range(0, piece[1] - piece[0], frame)
        return [of_frame(np.array([signal[:, n : n + frame] for signal in audio], float)) for n in starts]

    spans = pieces(signals, frame, signals[0].length // frame * frame)
    scored = in_order(of_piece, spans, lambda fraction: progress(0.5 + fraction / 2))
    return np.concatenate(list(scored)).transpose(1, 2, 0)


def _filters(
    references: Sequence[Signal], estimates: Sequence[Signal], targets: Sequence[int], progress: Progress
) -> tuple[Array, Array]:
    """Fit the filters that lead to each estimate, from all references and from its own.

    They are shaped (references, channels, estimates, channels, taps) and (estimates, channels, channels, taps).
    """
    lagged, _ = correlations(references, estimates, BSS_EVAL_TAPS, lambda fraction: progress(fraction / 2), apart=True)
    rows, channels = len(lagged), len(lagged) // len(references)
    among, towards = lagged[:, :rows], lagged[:, rows:]
    from_own = []
    for index, target in enumerate(targets):
        own, estimated = (slice(n * channels, (n + 1) * channels) for n in (target, index))
        from_own.append(projection_filters(among[own, own], towards[own, estimated]))
    progress(0.5)
    shape = (len(references), channels, len(estimates), channels, BSS_EVAL_TAPS)
    return projection_filters(among, towards).reshape(shape), np.array(from_own)
