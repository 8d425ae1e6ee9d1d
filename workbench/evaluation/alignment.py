"""Finds the offset between a stem and its mixture.

The mixture is taken as the delayed stem plus noise, for which the best detector is the cross-correlation of both after
whitening by the mixture's spectrum. Whitening also turns the broad, periodic peak of a bass line into a sharp one.
"""

import math

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.excerpts import excerpt_spans
from workbench.dsp.stft import Stft
from workbench.engine.scan import read_long
from workbench.engine.signals import Signal

LONGEST_DELAY_S = 5.0
_EXCERPT_S = 5.0
_MAX_EXCERPTS = 8
_MAX_PROBES = 48
_PROBE_S = 0.5
_FADE_S = 0.05
_FRAME_S = 0.046
_SMOOTHING_HZ = 5.0
# Bands this far below the mixture's mean power hold rounding and coding noise, which whitening must not raise.
_WHITENING_FLOOR = 1e-4
# The peak, in standard deviations of the correlation, that chance does not reach.
_MIN_PEAK_SIGMAS = 20.0
# A loop matches about as well a bar later, so a delay within a codec's range wins if it has this share of the peak.
_CODEC_DELAY_S = 0.1
_MIN_SHARE_OF_PEAK = 0.8


def find_delay(stem: Signal, mixture: Signal) -> int | None:
    """How many samples later the stem must play to line up, or None if nothing matches convincingly.

    Both have one rate and length. It reads at most about three minutes of audio, so call it off the GUI thread.
    """
    excerpts = _Excerpts(stem, mixture)
    reach = round(LONGEST_DELAY_S * mixture.rate)
    strength = np.abs(excerpts.correlation(reach))
    best = int(np.argmax(strength))
    if not strength[best] > _MIN_PEAK_SIGMAS * np.sqrt(np.mean(strength**2)):
        return None
    near = round(_CODEC_DELAY_S * mixture.rate)
    best_near = reach - near + int(np.argmax(strength[reach - near : reach + near + 1]))
    is_repeat = abs(best - best_near) > near and strength[best_near] >= _MIN_SHARE_OF_PEAK * strength[best]
    return excerpts.refined((best_near if is_repeat else best) - reach)


class _Excerpts:
    """Holds all of a short stem, or the loudest places of a long one, since a stem may rest for minutes."""

    def __init__(self, stem: Signal, mixture: Signal) -> None:
        self._mixture, self._rate = mixture, mixture.rate
        self._length = round(_EXCERPT_S * self._rate)
        self._channels = mixture.channels if stem.channels == mixture.channels <= 2 else 1
        starts = [start for start, _ in excerpt_spans(0, stem.length, _MAX_PROBES, self._length)]
        if len(starts) > _MAX_EXCERPTS:
            probe = math.ceil(_PROBE_S * self._rate)
            starts.sort(key=lambda start: -np.square(self._read(stem, start, probe)).sum())
        self._parts = {
            start: self._read(stem, start, min(self._length, stem.length - start)) for start in starts[:_MAX_EXCERPTS]
        }

    def _read(self, signal: Signal, start: int, length: int) -> Array:
        audio = read_long([signal], start, start + length, keep=False)[0].astype(np.float64)
        return audio if len(audio) == self._channels else audio.mean(axis=0, keepdims=True)

    def correlation(self, reach: int) -> Array:
        """The whitened cross-correlation, at the delays from -reach to reach."""
        from scipy.fft import irfft, next_fast_len, rfft
        from scipy.ndimage import uniform_filter1d

        size = next_fast_len(self._length + 2 * reach, real=True)
        smoothing = math.ceil(_SMOOTHING_HZ * size / self._rate)
        cross = np.zeros(size // 2 + 1, complex)
        for start, part in self._parts.items():
            # Whitened, a cut is a click, and would match the end of any recording.
            ramp = np.minimum(np.arange(part.shape[1]) / (_FADE_S * self._rate), 1)
            faded = rfft(part * ramp * ramp[::-1], size)
            whole = rfft(self._read(self._mixture, start - reach, self._length + 2 * reach), size)
            power = uniform_filter1d(np.abs(whole) ** 2, smoothing)
            if power.any():
                cross += np.sum(whole * faded.conj() / (power + _WHITENING_FLOOR * power.mean()), axis=0)
        return irfft(cross, size)[: 2 * reach + 1]

    def refined(self, delay: int) -> int:
        """Correct a delay by a few samples, since a bass line's peak is still that wide.

        Each frame is whitened on its own. That lets the rests of the other instruments decide, where the stem's faint
        overtones lie bare.
        """
        from scipy.fft import irfft, next_fast_len

        frame = 2 * next_fast_len(math.ceil(_FRAME_S * self._rate / 2), real=True)
        stft, cross = Stft("hann", frame, frame // 2), np.zeros(frame // 2 + 1, complex)
        for start, part in self._parts.items():
            if frames := range(1, part.shape[1] // stft.hop):
                ours = stft.forward(part, 0, frames)
                whole = stft.forward(self._read(self._mixture, start + delay, part.shape[1]), 0, frames)
                power = np.abs(whole) ** 2 + np.abs(ours) ** 2 + np.finfo(float).tiny
                cross += np.sum(whole * ours.conj() / power, axis=(0, 1))
        shifts = np.array(sorted(range(-(frame // 64), frame // 64 + 1), key=abs))
        return delay + int(shifts[np.argmax(np.abs(irfft(cross)[shifts]))])
