"""The correlations that scores are made of, in float64, piece by piece on all cores and in bounded memory."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array, Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.scan import in_order, span_length, spans
from workbench.engine.signals import Scope, Signal, common_channels, read_together

_TRANSFORM_PER_LAG = 8
_BLOCKS_AT_ONCE = 8
# What is longer would push the audio that playback needs out of the cache.
_MAX_CACHED_SAMPLES = 1_200_000


def read_piece(signals: Sequence[Signal], start: int, stop: int) -> list[Array]:
    """Read a span of each signal, with mono ones spread over the channels of the others."""
    shape, scope = (common_channels(signals), stop - start), Scope(keep=signals[0].length <= _MAX_CACHED_SAMPLES)
    return [np.broadcast_to(audio, shape) for audio in read_together(signals, start, stop, scope)]


def require_finite(*arrays: Array) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise WorkbenchError("the audio holds a NaN or infinite sample")


def pieces(signals: Sequence[Signal], unit: int, length: int | None = None) -> list[tuple[int, int]]:
    """Cut the signals into spans that are worth a read each. All but the last are whole multiples of `unit`."""
    return spans(0, length or signals[0].length, -(-span_length(signals) // unit) * unit)


def correlations(
    references: Sequence[Signal], estimates: Sequence[Signal], lags: int, progress: Progress, apart: bool = False
) -> tuple[Array, Array]:
    """Σₙ r(n)·s(n + lag), shaped (references, references then estimates, lags), and each estimate's energy.

    The sums run over all channels, unless each channel is taken `apart` as a signal of its own. Few lags are needed,
    so short transforms that stay in the processor's cache replace one over the whole signal.
    """
    from scipy.fft import irfft, rfft

    signals = [*references, *estimates]
    width = common_channels(signals) if apart else 1
    count, rows = width * len(references), width * len(signals)
    size = _TRANSFORM_PER_LAG * lags
    step = size - lags

    def of_piece(piece: tuple[int, int]) -> tuple[Array, Array]:
        length = -(-(piece[1] - piece[0]) // step) * step
        audio = read_piece(signals, piece[0], piece[0] + length + lags)
        spectra, energies = np.zeros((size // 2 + 1, count, rows), complex), np.zeros(rows - count)
        for channel in range(0, len(audio[0]), width):
            for start, stop in spans(0, length, _BLOCKS_AT_ONCE * step):
                parts = [signal[channel : channel + width, start : stop + lags] for signal in audio]
                samples = np.concatenate(parts, dtype=float)
                extended = sliding_window_view(samples, size, axis=1)[:, ::step]
                own, ahead = rfft(extended[:count, :, :step], size), rfft(extended)
                own = np.conjugate(own.transpose(2, 0, 1), order="C")
                spectra += own @ np.ascontiguousarray(ahead.transpose(2, 1, 0))
                energies += np.einsum("in,in->i", samples[count:, :-lags], samples[count:, :-lags])
        return spectra, energies

    spectra, energies = np.zeros((size // 2 + 1, count, rows), complex), np.zeros(rows - count)
    for spectrum, energy in in_order(of_piece, pieces(signals, step), progress):
        spectra += spectrum
        energies += energy
    return irfft(spectra.transpose(1, 2, 0), size)[..., :lags], energies


def frame_products(signals: Sequence[Signal], frame: int, progress: Progress) -> Array:
    """The inner products of all signals with each other, frame by frame: (frames, signals, signals)."""

    def of_piece(piece: tuple[int, int]) -> list[Array]:
        audio, products = read_piece(signals, *piece), []
        for start in range(0, piece[1] - piece[0], frame):
            samples = np.array([signal[:, start : start + frame] for signal in audio], float).reshape(len(audio), -1)
            products.append(samples @ samples.T)
        return products

    return np.concatenate(list(in_order(of_piece, pieces(signals, frame), progress)))
