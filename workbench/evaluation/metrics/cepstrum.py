"""The cepstrum distance of Niwa et al.: how much two signals' spectra differ in shape, frame by frame.

With c = IDFT(ln|X|), it is the mean over frames of √Σₖ(cₖ − ĉₖ)² for k = 1…order. Level lives in c₀ alone, so a change
of gain scores zero.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.dsp.stft import Stft
from workbench.engine.scan import in_order
from workbench.engine.signals import Signal
from workbench.evaluation.metrics.correlations import pieces, read_piece, require_finite

ORDER = 2048
_SILENT_FRAME = 1e-6
"""A frame is silent below this share of the power of the reference's loudest frame."""
_FLOOR = 1e-4
"""This share of a frame's RMS magnitude is added, or rounding noise in empty bands would decide the score."""


def defined_mean(distances: Array) -> float:
    defined = distances[~np.isnan(distances)]
    return float(defined.mean()) if defined.size else np.nan


def frame_distances(
    references: Sequence[Signal], estimates: Sequence[Signal], progress: Progress, order: int = ORDER
) -> Array:
    """The distances of each estimate from the reference at its index, shaped (pairs, channels, frames).

    Frames are Hann windows of twice the order, half overlapped. Those in which the reference is silent are NaN,
    and so are all those of an estimate that is silent throughout.
    """
    signals, count, stft = [*references, *estimates], len(references), Stft("hann", 2 * order, order)

    def of_piece(piece: tuple[int, int]) -> Array:
        """Shaped (pairs, 3, channels, frames): the distance, and the powers of the reference and the estimate."""
        frames, rows = range(piece[0] // order, piece[1] // order), []
        start, stop = stft.samples_under(frames)
        audio = read_piece(signals, start, stop)
        for pair in zip(audio[:count], audio[count:], strict=True):
            require_finite(*pair)
            (ours, our_power), (theirs, their_power) = (_cepstra(one, start, stft, frames) for one in pair)
            rows.append((np.linalg.norm(ours - theirs, axis=-1), our_power, their_power))
        return np.array(rows)

    spans = pieces(signals, order, stft.frames_touching(0, signals[0].length).stop * order)
    return np.array(
        [
            np.where((power >= _SILENT_FRAME * power.max()) & power.any() & estimated.any(), distance, np.nan)
            for distance, power, estimated in np.concatenate(list(in_order(of_piece, spans, progress)), axis=-1)
        ]
    )


def _cepstra(audio: Array, start: int, stft: Stft, frames: range) -> tuple[Array, Array]:
    """Coefficients 1 to the order (channels, frames, order), and each frame's power (channels, frames)."""
    from scipy.fft import irfft

    squares = np.square(np.abs(stft.forward(audio.astype(np.float64), start, frames)))
    power = squares.mean(axis=-1, keepdims=True)
    cepstra = irfft(0.5 * np.log(squares + _FLOOR**2 * power + 1e-300))
    return cepstra[..., 1 : stft.hop + 1], power[..., 0]
