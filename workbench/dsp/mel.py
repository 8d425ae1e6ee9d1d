"""Mel scales and filter banks, equal to librosa's. Calling librosa instead would cost seconds at the first picture."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Array

_SLANEY_LOG_STEP = np.log(6.4) / 27
_BANDS_PER_GROUP = 8


def hz_to_mel(hertz: ArrayLike, htk: bool) -> Array:
    hertz = np.asarray(hertz, float)
    if htk:
        return 2595 * np.log10(1 + hertz / 700)
    return np.where(hertz < 1000, hertz * 3 / 200, 15 + np.log(np.maximum(hertz, 1000) / 1000) / _SLANEY_LOG_STEP)


def mel_to_hz(mels: ArrayLike, htk: bool) -> Array:
    mels = np.asarray(mels, float)
    if htk:
        return 700 * (10 ** (mels / 2595) - 1)
    return np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * _SLANEY_LOG_STEP))


class MelBank:
    """Triangular filters, kept as small dense groups since each touches only a few bins."""

    def __init__(self, edges: Array, bins: int, bin_hz: float, unit_peak: bool) -> None:
        """Filters have unit area, or else unit peak and at least a bin on each side, so that none is empty."""
        self.frequencies = edges[1:-1]
        below, above = np.diff(edges)[:-1, None], np.diff(edges)[1:, None]
        scale = np.ones_like(below) if unit_peak else 2 / (below + above)
        if unit_peak:
            below, above = np.maximum(below, bin_hz), np.maximum(above, bin_hz)
        self._groups = []
        for first in range(0, len(self.frequencies), _BANDS_PER_GROUP):
            bands = slice(first, first + _BANDS_PER_GROUP)
            centres = self.frequencies[bands, None]
            lowest, highest = (centres - below[bands]).min() / bin_hz, (centres + above[bands]).max() / bin_hz
            touched = slice(max(0, int(lowest)), min(bins, int(highest) + 1))
            offsets = np.arange(touched.start, touched.stop) * bin_hz - centres
            weights = np.maximum(0, 1 + np.minimum(offsets / below[bands], -offsets / above[bands])) * scale[bands]
            self._groups.append((bands, touched, np.ascontiguousarray(weights.T, np.float32)))

    def apply(self, power: Array) -> Array:
        """Sum powers (..., bins) into (..., bands)."""
        flat = power.reshape(-1, power.shape[-1])
        result = np.empty((len(flat), len(self.frequencies)), np.float32)
        for bands, touched, weights in self._groups:
            np.matmul(flat[:, touched], weights, out=result[:, bands])
        return result.reshape(*power.shape[:-1], -1)


@lru_cache(maxsize=8)
def mel_bank(
    bands: int, low_hz: float, high_hz: float, htk: bool, bins: int, bin_hz: float, unit_peak: bool
) -> MelBank:
    edges = mel_to_hz(np.linspace(hz_to_mel(low_hz, htk), hz_to_mel(high_hz, htk), bands + 2), htk)
    return MelBank(edges, bins, bin_hz, unit_peak)
