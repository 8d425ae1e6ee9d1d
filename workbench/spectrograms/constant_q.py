"""The constant-Q transform, as a bank of Hann windows on the spectrum of a block of audio.

After Velasco, Holighaus, Dörfler and Grill, "Constructing an invertible constant-Q transform with nonstationary Gabor
frames" (2011). Each window rises from the centre below and falls to the centre above, so all add up to one.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Array, Audio

LONGEST_HOP = 2**17
"""With a longer hop, the context no longer covers the outer half hops of a block's first and last frame."""

# A band's impulse response never ends. Beyond this many times 1 / bandwidth, it adds less than −55 dB.
_RINGING = 6
# Envelope samples per 1 / bandwidth. A click that falls between two of them reads at most 0.6 dB low.
_OVERSAMPLING = 1.5
# Complex values transformed at a time: many enough to hide Python's overhead, few enough for the processor's cache.
_BATCH_VALUES = 2**18
# Bands of one batch share the transform length of the widest, which the narrowest partly wastes.
_BATCH_WIDTH_RATIO = 2**0.5


@dataclass(frozen=True)
class ConstantQ:
    rate: int
    lowest_hz: float
    highest_hz: float
    bins_per_octave: int

    @cached_property
    def frequencies(self) -> Array:
        """Band centres in Hz, from `lowest_hz` up, below `highest_hz` and Nyquist. There may be none."""
        # The top band must fall to zero by Nyquist. Any steeper than the lowest band, it would outlast the context.
        ceiling = min(self.highest_hz, self.rate / 2 - self._bandwidth(self.lowest_hz) / 2)
        octaves = math.log2(max(ceiling / self.lowest_hz, 1))
        return self._centres(np.arange(math.ceil(octaves * self.bins_per_octave - 1e-9)))

    @property
    def context(self) -> int:
        """Samples needed on each side of a block, so that blocks computed apart join invisibly."""
        return self._ringing + LONGEST_HOP // 2

    def power(self, audio: Audio, hop: int, frames: int) -> Array:
        """Float32 (channels, frames, bands); a full-scale sine at a band's centre reads 1.

        `audio` has `2 * context + (frames - 1) * hop + 1` samples, and frame t is centred on `context + t * hop`.
        Where a band can change faster than the hop, a frame holds the peak over its hop.
        """
        from scipy.fft import next_fast_len

        bank, spectrum, first = self._block(audio, hop, frames)
        power = np.empty((len(audio), frames, len(self.frequencies)), np.float32)
        for group in bank.groups(self._bands):
            needed = _OVERSAMPLING * hop * self._bandwidth(bank.centres[group[-1]])
            per_hop = next_fast_len(math.ceil(needed), real=True)
            # Tied to the frames, not to the block, so that every cut of a signal finds the same peaks.
            times = SampleTimes(first - hop * (1 - 1 / per_hop) / 2, hop, per_hop, frames * per_hop)
            for batch, values in bank.sample(spectrum, group, times):
                power[..., batch.start - 1 : batch.stop - 1] = np.square(_peaks(np.abs(values), per_hop)).mT
        return power

    def phase(self, audio: Audio, hop: int, frames: int) -> Array:
        """Like `power`, but radians from −π to π at the frame centres. A cosine reads 0 at its crests."""
        bank, spectrum, first = self._block(audio, hop, frames)
        phase = np.empty((len(audio), frames, len(self.frequencies)), np.float32)
        centres = first + hop * np.arange(frames)
        for group in bank.groups(self._bands):
            for batch, values in bank.sample(spectrum, group, SampleTimes(first, hop, 1, frames)):
                shifts = np.outer([bank.bins(band).start for band in batch], centres) % bank.length
                angles = np.angle(values) + (shifts * (2 * np.pi / bank.length)).astype(np.float32)
                wrapped = np.where(angles > np.pi, angles - np.float32(2 * np.pi), angles)
                phase[..., batch.start - 1 : batch.stop - 1] = np.where(values == 0, 0, wrapped).mT
        return phase

    def analytic(self, audio: Audio, min_frames: int = 1) -> Array:
        """Transform an excerpt, taken as periodic, into each band's analytic signal: (channels, bands, frames).

        All bands get the frame rate that the widest needs. A full-scale sine at a band's centre has magnitude 1.
        """
        from scipy.fft import ifft, next_fast_len, rfft

        bank = self._bank(audio.shape[1])
        spectrum = rfft(audio, norm="forward") * 2
        frames = next_fast_len(max([min_frames, *(len(bank.bins(band)) for band in self._bands)]))
        values = np.zeros((len(audio), len(self._bands), frames), np.complex64)
        for row, band in enumerate(self._bands):
            bins = np.arange(bank.bins(band).start, bank.bins(band).stop)
            values[:, row, bins % frames] = spectrum[:, bins] * bank.window(band)
        return ifft(values, norm="forward", overwrite_x=True)

    def _centres(self, steps: Array) -> Array:
        return self.lowest_hz * 2 ** (steps / self.bins_per_octave)

    def _bandwidth(self, centre: float) -> float:
        return centre * (2 ** (1 / self.bins_per_octave) - 2 ** (-1 / self.bins_per_octave))

    @property
    def _ringing(self) -> int:
        return math.ceil(_RINGING * self.rate / self._bandwidth(self.lowest_hz))

    @property
    def _bands(self) -> range:
        """The bank's numbers for `frequencies`. It has one more band on each side, for the rest of the spectrum."""
        return range(1, len(self.frequencies) + 1)

    def _bank(self, length: int) -> BandBank:
        centres = self._centres(np.arange(-1, len(self.frequencies) + 1)) / self.rate
        centres[-1] = min(centres[-1], 0.5)
        return BandBank(centres, length)

    def _block(self, audio: Audio, hop: int, frames: int) -> tuple[BandBank, Array, int]:
        """Return the bank and the spectrum of the audio that this hop needs, and the first frame's place in it."""
        from scipy.fft import next_fast_len, rfft

        if audio.shape[1] != 2 * self.context + (frames - 1) * hop + 1:
            raise ValueError("the audio does not match these frames and their context")
        first = min(self._ringing + hop // 2, self.context)
        needed = audio[:, self.context - first : audio.shape[1] - self.context + first]
        # A whole number of hops saves half the work, unless the hop has a large prime factor.
        unit = hop if next_fast_len(hop) == hop else 1
        length = unit * next_fast_len(-(-needed.shape[1] // unit), real=True)
        piece = np.zeros((len(audio), length), np.float32)
        piece[:, : needed.shape[1]] = needed
        # An abrupt end would be a click, which rings into the block from every band.
        fade = np.sin(np.linspace(0, np.pi / 2, self._ringing // 8, dtype=np.float32)) ** 2
        piece[:, : len(fade)] *= fade
        piece[:, needed.shape[1] - len(fade) : needed.shape[1]] *= fade[::-1]
        return self._bank(length), rfft(piece, overwrite_x=True), first


def _peaks(values: Array, run: int) -> Array:
    """The maximum of every `run` values along the last axis."""
    if run > 32:
        return values.reshape(*values.shape[:-1], -1, run).max(axis=-1)
    # NumPy is slow at reducing many short rows.
    peaks = values[..., ::run].copy()
    for offset in range(1, run):
        np.maximum(peaks, values[..., offset::run], out=peaks)
    return peaks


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

    def groups(self, bands: range) -> Iterator[range]:
        """Runs of bands of similar width. They do not depend on `length`, so all blocks of a signal group alike."""
        start = bands.start
        while start < bands.stop:
            stop = int(np.searchsorted(self.centres, self.centres[start] * _BATCH_WIDTH_RATIO * (1 - 1e-9)))
            yield range(start, min(stop, bands.stop))
            start = stop

    def sample(self, spectrum: Array, bands: range, times: SampleTimes) -> Iterator[tuple[range, Array]]:
        """Batches of bands with their analytic signals, complex64 (channels, bands, points), from (channels, bins).

        Each band comes shifted down in frequency by its first bin, which leaves its magnitude as it is.
        """
        from scipy.fft import fft, ifft, next_fast_len

        width = max(len(self.bins(band)) for band in bands)
        offsets = np.arange(width)
        turns = offsets * (times.first / self.length)
        period, misfit = divmod(self.length * times.per_hop, times.hop)
        size = next_fast_len(width + times.points)
        # One inverse transform gives the whole period. Where the grid does not divide it, or covers little of it,
        # Bluestein's chirp-z transform gives just the points on the grid, for the price of two.
        direct = not misfit and max(width, times.points) <= period <= 3 * size
        if direct:
            size = period
        else:
            half_step = times.hop / times.per_hop / self.length / 2
            turns += offsets**2 * half_step
            lags = np.arange(size)
            lags[times.points :] -= size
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
            values = ifft(values, norm="forward", overwrite_x=True)[..., : times.points]
            yield batch, values if direct else values * chirp[: times.points].conj()


@dataclass(frozen=True)
class SampleTimes:
    """`points` instants, `hop / per_hop` samples apart, from sample `first`."""

    first: float
    hop: int
    per_hop: int
    points: int


def _phasors(turns: Array) -> Array:
    """Return exp(2πi × turns) in complex64. Whole turns are removed first, or they would use up the precision."""
    angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    phasors = np.empty(len(angles), np.complex64)
    phasors.real, phasors.imag = np.cos(angles), np.sin(angles)
    return phasors
