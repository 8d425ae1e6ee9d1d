"""A bank of Hann windows on the spectrum of a whole piece of audio: the filters of the constant-Q transform.

After Velasco, Holighaus, Dörfler and Grill, "Constructing an invertible constant-Q transform with nonstationary
Gabor frames" (2011). Each window rises from the centre below and falls to the centre above, so all add up to one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array

# Complex values transformed at a time: many enough to hide Python's overhead, few enough for the processor's cache.
_BATCH_VALUES = 2**18
# Bands of one batch share the transform length of the widest, which the narrowest partly wastes.
_BATCH_WIDTH_RATIO = 2**0.5


class BandBank:
    """Bands 0 to `len(centres) - 1` over the bins of a real transform of `length` samples.

    `centres` rise, in cycles per sample. The first band is flat down to zero and the last flat up to Nyquist.
    """

    def __init__(self, centres: Array, length: int) -> None:
        self.centres, self.length = centres, length
        bins = length // 2 + 1
        self._cuts: list[int] = [0, *np.minimum(np.ceil(centres * length), bins).astype(int).tolist(), bins]
        # Between two centres, each bin is shared by two bands. This is the share of the upper one.
        self._upper_share = np.zeros(bins, np.float32)
        self._upper_share[: self._cuts[1]] = 1
        for below, above, start, stop in zip(centres, centres[1:], self._cuts[1:], self._cuts[2:], strict=False):
            excess = np.arange(stop - start, dtype=np.float32) + np.float32(start - below * length)
            way = np.log1p(excess / np.float32(below * length)) * np.float32(np.pi / 2 / np.log(above / below))
            self._upper_share[start:stop] = np.sin(way) ** 2

    def bins(self, band: int) -> range:
        return range(self._cuts[band], self._cuts[band + 2])

    def window(self, band: int) -> Array:
        """The weights of `bins(band)`."""
        start, centre, stop = self._cuts[band : band + 3]
        return np.concatenate([self._upper_share[start:centre], 1 - self._upper_share[centre:stop]])

    def squared_sum(self) -> Array:
        """Of all windows, per bin. Never below one half, which is why the bank can be inverted."""
        return self._upper_share**2 + (1 - self._upper_share) ** 2

    def groups(self, bands: range) -> Iterator[range]:
        """Runs of bands of similar width. They do not depend on `length`, so all blocks of a signal group alike."""
        start = bands.start
        while start < bands.stop:
            stop = int(np.searchsorted(self.centres, self.centres[start] * _BATCH_WIDTH_RATIO * (1 - 1e-9)))
            yield range(start, min(stop, bands.stop))
            start = stop

    def sample(self, spectrum: Array, bands: range, grid: "Grid") -> Iterator[tuple[range, Array]]:
        """Batches of bands with their analytic signals, complex64 (channels, bands, points), from (channels, bins).

        Each band comes shifted down in frequency by its first bin, which leaves its magnitude as it is.
        """
        from scipy.fft import fft, ifft, next_fast_len

        width = max(len(self.bins(band)) for band in bands)
        offsets = np.arange(width)
        turns = offsets * (grid.first / self.length)
        period, misfit = divmod(self.length * grid.per_hop, grid.hop)
        size = next_fast_len(width + grid.points)
        # One inverse transform gives the whole period. Where the grid does not divide it, or covers little of it,
        # Bluestein's chirp-z transform gives just the points on the grid, for the price of two.
        direct = not misfit and max(width, grid.points) <= period <= 3 * size
        if direct:
            size = period
        else:
            half_step = grid.hop / grid.per_hop / self.length / 2
            turns += offsets**2 * half_step
            lags = np.arange(size)
            lags[grid.points :] -= size
            chirp = _phasors(lags**2 * -half_step)
            chirp_spectrum = fft(chirp, norm="forward")
        weights = _phasors(turns) * np.float32(2 / self.length)

        batch_length = max(1, _BATCH_VALUES // (size * len(spectrum)))
        for batch in (bands[first : first + batch_length] for first in range(0, len(bands), batch_length)):
            values = np.zeros((len(spectrum), len(batch), size), np.complex64)
            for row, band in enumerate(batch):
                bins = self.bins(band)
                window = self.window(band) * weights[: len(bins)]
                np.multiply(spectrum[:, bins.start : bins.stop], window, out=values[:, row, : len(bins)])
            if not direct:
                values = fft(values, overwrite_x=True)
                values *= chirp_spectrum
            values = ifft(values, norm="forward", overwrite_x=True)[..., : grid.points]
            yield batch, values if direct else values * chirp[: grid.points].conj()


@dataclass(frozen=True)
class Grid:
    """`points` instants, `hop / per_hop` samples apart, from sample `first`."""

    first: float
    hop: int
    per_hop: int
    points: int


def _phasors(turns: Array) -> Array:
    """exp(2πi × turns) in complex64. Whole turns go first, in float64, or they would use up the precision."""
    angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    phasors = np.empty(len(angles), np.complex64)
    phasors.real, phasors.imag = np.cos(angles), np.sin(angles)
    return phasors
