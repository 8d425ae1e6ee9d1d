"""All-pole models of a residual, frame by frame, and noise with the same envelope."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.dsp.stft import Stft

_NOISE_CHUNK = 8192
# As if white noise lay 60 dB down, which keeps the recursion stable on pure tones and DC.
_WHITE_FLOOR = 1e-6


def levinson(autocorrelation: Array) -> tuple[Array, Array]:
    """The Levinson–Durbin recursion: from lags (..., order + 1), the polynomial A and the error variance."""
    polynomial = np.zeros_like(autocorrelation)
    polynomial[..., 0] = 1
    error = autocorrelation[..., 0].copy()
    for order in range(1, autocorrelation.shape[-1]):
        missed = np.sum(polynomial[..., :order] * autocorrelation[..., order:0:-1], axis=-1)
        reflection = np.divide(-missed, error, out=np.zeros_like(error), where=error > 0)
        polynomial[..., 1 : order + 1] += reflection[..., None] * polynomial[..., order - 1 :: -1]
        error *= 1 - reflection**2
    return polynomial, error


def white_noise(channels: int, start: int, stop: int) -> Audio:
    """Make noise of unit variance. A sample depends only on its channel and position, so that any cut agrees."""
    chunks = range(start // _NOISE_CHUNK, (stop - 1) // _NOISE_CHUNK + 1)
    sources = (np.random.default_rng(chunk % 2**63) for chunk in chunks)
    noise = np.concatenate([source.standard_normal((channels, _NOISE_CHUNK), np.float32) for source in sources], axis=1)
    return noise[:, start % _NOISE_CHUNK :][:, : stop - start]


@dataclass(frozen=True)
class Lpc:
    order: int
    hop: int

    @property
    def stft(self) -> Stft:
        return Stft("sqrt-hann", 2 * self.hop, self.hop)

    @property
    def context(self) -> int:
        return self.stft.length

    def spectra(self, audio: Audio, audio_start: int, frames: range) -> tuple[Array, Array]:
        """The power of each frame and its all-pole envelope: (channels, frames, bins), averaging to the variance."""
        from scipy.fft import irfft, rfft

        spectrum = self.stft.forward(audio, audio_start, frames)
        power = np.square(np.abs(spectrum), dtype=np.float64) / self.hop
        lags = irfft(power)[..., : min(self.order, self.hop // 2) + 1]
        lags[..., 0] *= 1 + _WHITE_FLOOR
        polynomial, error = levinson(lags)
        envelope = error[..., None] / np.square(np.abs(rfft(polynomial, self.stft.length)))
        # A resonance narrower than a bin would otherwise gain or lose power by where it falls.
        total = envelope.sum(axis=-1, keepdims=True)
        return power, envelope * (power.sum(axis=-1, keepdims=True) / np.where(total > 0, total, 1))

    def resynthesise(self, audio: Audio, audio_start: int) -> Audio:
        """Make noise with the envelope of `audio`, over its span less `context` at each end."""
        start, stop = audio_start + self.context, audio_start + audio.shape[1] - self.context
        frames = self.stft.frames_touching(start, stop)
        envelope = self.spectra(audio, audio_start, frames)[1]
        noise = self.stft.forward(white_noise(len(audio), audio_start, stop + self.context), audio_start, frames)
        return self.stft.inverse(noise * np.sqrt(envelope).astype(np.float32), start, stop)
