"""Fuzzy separation into sines, transients and noise.

With H the median of |X| along time and P along frequency, a long window takes the bins where H / (H + P) is high as
sines. A short window then takes, of the rest, those where P / (H + P) is high as transients. All channels share one
mask, so that nothing wanders across the stereo image.

L. Fierro and V. Välimäki, "Enhanced fuzzy decomposition of sound into sines, transients, and noise",
J. Audio Eng. Soc. 71, 2023.
"""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Audio, trimmed
from workbench.dsp.median_pass import MedianPass, nearest_odd
from workbench.dsp.offsets import DC_IN_BINS
from workbench.dsp.stft import Stft

_WIDTH_HZ = 500.0
# A kick drum is far narrower than that, and would pass for a partial. So in the bass a narrow median counts too.
_BASS_HZ = 150.0
_BASS_WIDTH_HZ = 60.0
# The authors' 200 ms is barely longer than their long window, so that one hit can fill the median.
_SINE_FRAMES = 7
_BACKGROUND_MS = 200.0
# Once the hits are out, weaker partials can be taken. Any more lenient, and plain noise starts to pass.
_LATER_RATIO = 0.625


@dataclass(frozen=True)
class FuzzyPass:
    medians: MedianPass
    rate: int
    takes_sines: bool
    ratio: float
    """How many times the wanted median must exceed the other for a bin to be taken by half."""

    @classmethod
    def for_sines(cls, window_length: int, rate: int, ratio: float) -> "FuzzyPass":
        stft = Stft("hann", window_length, window_length // 4)
        return cls(MedianPass.of(stft, rate, 1000 * _SINE_FRAMES * stft.hop / rate, _WIDTH_HZ), rate, True, ratio)

    @classmethod
    def for_hits(cls, window_length: int, rate: int, ratio: float) -> "FuzzyPass":
        # More overlap takes twice the time, and separates no better.
        stft = Stft("hann", window_length, window_length // 2)
        return cls(MedianPass.of(stft, rate, _BACKGROUND_MS, _WIDTH_HZ), rate, False, ratio)

    @property
    def context(self) -> int:
        return self.medians.context

    @property
    def ramp(self) -> tuple[float, float]:
        """The shares at which the mask leaves zero and reaches one."""
        middle = self.ratio / (1 + self.ratio)
        half_width = min(middle, 1 - middle) / 2
        return middle - half_width, middle + half_width

    def take(self, audio: Audio, audio_start: int) -> Audio:
        """Extract the layer, over the span of `audio` less `context` at each end."""
        return self.take_with_mask(audio, audio_start)[0]

    def take_with_mask(self, audio: Audio, audio_start: int) -> tuple[Audio, Array]:
        """Do what `take` does, and also return the mask (frames, bins) of the frames that touch the layer."""
        from workbench.dsp.kernels import median_along_time
        from workbench.methods.tonal_transient.kernels import fuzzy_mask, scale_bins

        stft, reach = self.medians.stft, self.medians.frames // 2
        start, stop = audio_start + self.context, audio_start + audio.shape[1] - self.context
        frames = stft.frames_touching(start, stop)
        own_frames = slice(reach, reach + len(frames))
        wider = range(frames.start - reach, frames.stop + reach)
        spectra = [stft.forward(channel, audio_start, wider) for channel in audio]
        magnitude = self._magnitude(spectra[0])
        for spectrum in spectra[1:]:
            magnitude += self._magnitude(spectrum)
        steady = median_along_time(magnitude, self.medians.frames)
        broad = self._broad(magnitude[own_frames])
        mask = fuzzy_mask(steady, broad, *self.ramp) if self.takes_sines else fuzzy_mask(broad, steady, *self.ramp)
        layer = np.empty((len(audio), stop - start), np.float32)
        for index, spectrum in enumerate(spectra):
            own = spectrum[own_frames]
            if self.takes_sines:
                # What lasts in bin 0 is a DC offset, which is taken whole.
                offsets = median_along_time(spectrum[:, :1].real.copy(), self.medians.frames) * DC_IN_BINS
                own[:, :2] -= offsets
                scale_bins(own, mask)
                own[:, :2] += offsets
            else:
                scale_bins(own, mask)
            layer[index] = stft.inverse(own, start, stop)
        return layer, mask

    def _magnitude(self, spectrum: Array) -> Array:
        magnitude = np.abs(spectrum)
        if self.takes_sines:  # Any DC offset cancels in this sum.
            magnitude[:, :2] = np.abs(spectrum[:, :1] / 2 + spectrum[:, 1:2])
        return magnitude

    def _broad(self, magnitude: Array) -> Array:
        """The median along frequency, P. In the bass it is the larger of a wide and a narrow one."""
        from workbench.dsp.kernels import median_along_frequency

        broad = median_along_frequency(magnitude, self.medians.bins)
        bins_per_hz = self.medians.stft.length / self.rate
        bass = round(_BASS_HZ * bins_per_hz)
        width = nearest_odd(min(_BASS_WIDTH_HZ * bins_per_hz, self.medians.bins))
        narrow = median_along_frequency(np.ascontiguousarray(magnitude[:, : bass + width]), width)
        np.maximum(broad[:, :bass], narrow[:, :bass], out=broad[:, :bass])
        return broad


@dataclass(frozen=True)
class Fuzzy:
    sines: FuzzyPass
    hits: FuzzyPass
    rounds: int
    """Each round after the first looks for sines with the hits taken out, which frees those that crossed a partial."""

    @property
    def context(self) -> int:
        return self.rounds * (self.sines.context + self.hits.context)

    def split(self, audio: Audio, audio_start: int) -> tuple[Audio, Audio]:
        """Find the sines and the transients, over the span of `audio` less `context` at each end."""
        return self._run(audio, audio_start)[:2]

    def masks(self, audio: Audio, audio_start: int) -> tuple[Array, Array]:
        """The last round's sine and hit masks, each (frames, bins), in the frames that touch the span of `split`."""
        sine_mask, hit_mask = self._run(audio, audio_start)[2:]
        start, stop = audio_start + self.context, audio_start + audio.shape[1] - self.context
        wanted = self.sines.medians.stft.frames_touching(start, stop)
        masked = self.sines.medians.stft.frames_touching(start - self.hits.context, stop + self.hits.context)
        return sine_mask[wanted.start - masked.start : wanted.stop - masked.start], hit_mask

    def _run(self, audio: Audio, audio_start: int) -> tuple[Audio, Audio, Array, Array]:
        """Run all rounds, and return the last one's sines, hits, sine mask and hit mask."""
        sine_pass, without_hits = self.sines, audio
        for number in range(1, self.rounds + 1):
            sines, sine_mask = sine_pass.take_with_mask(without_hits, audio_start)
            audio, audio_start = trimmed(audio, sine_pass.context), audio_start + sine_pass.context
            hits, hit_mask = self.hits.take_with_mask(audio - sines, audio_start)
            audio, audio_start = trimmed(audio, self.hits.context), audio_start + self.hits.context
            if number < self.rounds:
                sine_pass = replace(self.sines, ratio=_LATER_RATIO * self.sines.ratio)
                without_hits = audio - hits
        return trimmed(sines, self.hits.context), hits, sine_mask, hit_mask
