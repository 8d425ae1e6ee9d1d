"""Zero-phase lowpass and highpass filters, all held as symmetric taps and applied by overlap-save."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError

Kind = Literal["lowpass", "highpass"]

MAX_TAPS = 2**22
_ROWS_AT_ONCE = 4  # The FFT vectorises over this many, and more would not stay in the processor's cache.
_RIPPLE_DB = 0.1
# A Kaiser design has equal deviations in both bands, so the passband ripple alone demands this much attenuation.
_RIPPLE_AS_ATTENUATION_DB = 44.8
_NEGLIGIBLE_TAIL = 1e-7


class Filter:
    """A zero-phase filter: an odd number of symmetric taps, centred on the sample."""

    def __init__(self, taps: Array) -> None:
        self.taps = taps
        self.context = len(taps) // 2
        self._spectra: dict[int, Array] = {}

    def apply(self, audio: Audio) -> Audio:
        """Filter (channels, samples), returning all but `context` samples at each end."""
        from scipy.fft import irfft, rfft

        overlap = 2 * self.context
        length = audio.shape[1] - overlap
        size = self._transform_size(length)
        step = size - overlap
        filtered = np.empty((len(audio), length), np.float32)
        frames = np.empty((len(audio), min(-(-_ROWS_AT_ONCE // len(audio)), -(-length // step)), size), np.float32)
        for first in range(0, length, frames.shape[1] * step):
            starts = range(first, length, step)[: frames.shape[1]]
            for index, start in enumerate(starts):
                piece = audio[:, start : start + size]
                frames[:, index, : piece.shape[1]], frames[:, index, piece.shape[1] :] = piece, 0
            spectrum = rfft(frames[:, : len(starts)])
            spectrum *= self._spectrum(size)
            pieces = irfft(spectrum, size, overwrite_x=True)
            for index, start in enumerate(starts):
                filtered[:, start : start + step] = pieces[:, index, overlap : overlap + length - start]
        return filtered

    def response_db(self, frequencies: Array, rate: int) -> Array:
        from scipy.fft import rfft

        size = max(2**15, 2 ** len(self.taps).bit_length())
        gain = np.interp(frequencies, np.linspace(0, rate / 2, size // 2 + 1), np.abs(rfft(self.taps, size)))
        return 20 * np.log10(np.maximum(gain, 1e-15))

    def _transform_size(self, length: int) -> int:
        """About six times the taps is cheapest per sample; a short block needs less."""
        overlap = 2 * self.context
        size = min(max(4096, 2 ** (4 * overlap).bit_length()), 2 ** (length + overlap - 1).bit_length())
        # A somewhat shorter transform may do the block in as many frames.
        needed = overlap + -(-length // -(-length // (size - overlap)))
        return next((part for part in (size * 5 // 8, size * 3 // 4, size * 15 // 16) if part >= needed), size)

    def _spectrum(self, size: int) -> Array:
        from scipy.fft import rfft

        if size not in self._spectra:
            self._spectra[size] = rfft(self.taps, size).astype(np.complex64)
        return self._spectra[size]


def _flat(gain: float) -> Filter:
    return Filter(np.array([gain]))


def _require_affordable(taps: float) -> None:
    if taps > MAX_TAPS:
        raise WorkbenchError(
            f"this filter would need {taps:,.0f} taps and the limit is {MAX_TAPS:,}; make it less steep or less deep"
        )


def complement(lowpass: Filter) -> Filter:
    """The filter that passes exactly what this one does not."""
    taps = -lowpass.taps
    taps[lowpass.context] += 1
    return Filter(taps)


@lru_cache(maxsize=8)
def kaiser_lowpass(rate: int, cutoff_hz: float, transition_hz: float, attenuation_db: float) -> Filter:
    """The shortest even-order Kaiser design, 6 dB down at the cutoff, with unit gain at 0 Hz."""
    from scipy.special import i0

    if cutoff_hz >= rate / 2:
        return _flat(1.0)
    depth = max(attenuation_db, _RIPPLE_AS_ATTENUATION_DB)
    half = math.ceil((depth - 7.95) / (2.285 * 2 * math.pi * transition_hz / rate) / 2)
    _require_affordable(2 * half + 1)
    beta = 0.1102 * (depth - 8.7) if depth > 50 else 0.5842 * (depth - 21) ** 0.4 + 0.07886 * (depth - 21)
    offsets = np.arange(half + 1)
    right = np.sinc(2 * cutoff_hz / rate * offsets) * i0(beta * np.sqrt(1 - (offsets / half) ** 2))
    taps = np.concatenate([right[:0:-1], right])
    return Filter(taps / taps.sum())


def bandpass(rate: int, low_hz: float, high_hz: float) -> Filter:
    """6 dB down at both edges, with transitions that are narrow against the band and its pitch."""
    transition_hz = max(4.0, min((high_hz - low_hz) / 4, (low_hz or high_hz) / 8))
    upper = kaiser_lowpass(rate, high_hz, transition_hz, 80.0)
    if low_hz <= 0:
        return upper
    lower = kaiser_lowpass(rate, low_hz, transition_hz, 80.0)
    reach = max(upper.context, lower.context)
    return Filter(np.pad(upper.taps, reach - upper.context) - np.pad(lower.taps, reach - lower.context))


def _elliptic(kind: Kind, rate: int, pass_hz: float, stop_hz: float, attenuation_db: float) -> Filter:
    """A minimum-order elliptic filter run forwards and backwards, as its impulse response down to the noise floor."""
    from scipy import fft, signal

    order, edge = signal.ellipord(pass_hz, stop_hz, _RIPPLE_DB, attenuation_db, fs=rate)
    zeros, poles, gain = signal.ellip(order, _RIPPLE_DB, attenuation_db, edge, kind, output="zpk", fs=rate)
    radius = float(np.abs(poles).max())
    decay = math.ceil(math.log(_NEGLIGIBLE_TAIL) / math.log(radius)) + order if radius < 1 else math.inf
    _require_affordable(2 * decay + 1)
    impulse = np.zeros(int(decay) + 1)
    impulse[0] = 1
    size = fft.next_fast_len(2 * len(impulse), real=True)
    one_way = fft.rfft(signal.sosfilt(signal.zpk2sos(zeros, poles, gain), impulse), size)
    right = fft.irfft(np.abs(one_way) ** 2, size)[: len(impulse)]
    return Filter(np.concatenate([right[:0:-1], right]))


@lru_cache(maxsize=8)
def matlab_filter(kind: Kind, rate: int, pass_hz: float, steepness: float, attenuation_db: float, iir: bool) -> Filter:
    """The filter of MATLAB's `lowpass` or `highpass`: `pass_hz` is the passband edge, with 0.1 dB of ripple."""
    if pass_hz >= rate / 2:
        return _flat(1.0 if kind == "lowpass" else 0.0)
    share = 0.99 - 0.98 * steepness
    stop_hz = pass_hz + share * (rate / 2 - pass_hz) if kind == "lowpass" else pass_hz - share * pass_hz
    if iir:
        return _elliptic(kind, rate, pass_hz, stop_hz, attenuation_db)
    lowpass = kaiser_lowpass(rate, (pass_hz + stop_hz) / 2, abs(stop_hz - pass_hz), attenuation_db)
    return lowpass if kind == "lowpass" else complement(lowpass)
