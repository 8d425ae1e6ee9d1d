"""Zero-phase lowpass and highpass filters, all held as symmetric taps and applied by overlap-save."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.dsp.convolution import FirBank

Kind = Literal["lowpass", "highpass"]

MAX_TAPS = 2**22
_RIPPLE_DB = 0.1
# A Kaiser design has equal deviations in both bands, so the passband ripple alone demands this much attenuation.
_RIPPLE_AS_ATTENUATION_DB = 44.8
_NEGLIGIBLE_TAIL = 1e-7


class Filter:
    """A zero-phase filter: an odd number of symmetric taps, centred on the sample."""

    def __init__(self, taps: Array) -> None:
        self.taps = taps
        self.context = len(taps) // 2
        self._bank = FirBank(taps[None, None])

    def apply(self, audio: Audio) -> Audio:
        """Filter each channel of (channels, samples), returning all but `context` samples at each end."""
        return self._bank.apply(audio[None])[0]

    def response_db(self, frequencies: Array, rate: int) -> Array:
        from scipy.fft import rfft

        size = max(2**15, 2 ** len(self.taps).bit_length())
        gain = np.interp(frequencies, np.linspace(0, rate / 2, size // 2 + 1), np.abs(rfft(self.taps, size)))
        return 20 * np.log10(np.maximum(gain, 1e-15))


def _flat(gain: float) -> Filter:
    return Filter(np.array([gain]))


def _check_length(taps: float) -> None:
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
    """Design the shortest even-order Kaiser lowpass. It is 6 dB down at the cutoff, and has unit gain at 0 Hz."""
    from scipy.special import i0

    if cutoff_hz >= rate / 2:
        return _flat(1.0)
    depth = max(attenuation_db, _RIPPLE_AS_ATTENUATION_DB)
    half = math.ceil((depth - 7.95) / (2.285 * 2 * math.pi * transition_hz / rate) / 2)
    _check_length(2 * half + 1)
    beta = 0.1102 * (depth - 8.7) if depth > 50 else 0.5842 * (depth - 21) ** 0.4 + 0.07886 * (depth - 21)
    offsets = np.arange(half + 1)
    right = np.sinc(2 * cutoff_hz / rate * offsets) * i0(beta * np.sqrt(1 - (offsets / half) ** 2))
    taps = np.concatenate([right[:0:-1], right])
    return Filter(taps / taps.sum())


def bandpass(rate: int, low_hz: float, high_hz: float) -> Filter:
    """Design a bandpass that is 6 dB down at both edges. Its transitions are narrow against its width and pitch."""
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
    _check_length(2 * decay + 1)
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
