"""Amplifiers, instrument bodies, pedals and rooms, each with random settings."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d
from scipy.signal import oaconvolve

from training import effects as fx
from training.backing.song import Note
from training.backing.synths import swept_low_pass
from training.effects import RATE, log_uniform, pick


def _convolved(audio: np.ndarray, response: np.ndarray) -> np.ndarray:
    return oaconvolve(audio, response.astype(np.float32), axes=-1)[..., : audio.shape[-1]]


def _resonant(rng: Generator, audio: np.ndarray, ring_s: float, share: float) -> np.ndarray:
    """Add the many narrow peaks and dips of a loudspeaker's cone or of a wooden body."""
    length = round(6 * ring_s * RATE)
    response = fx.noise(rng, length) * fx.decay(length, ring_s)
    response *= share / np.linalg.norm(response)
    response[0] = 1
    return _convolved(audio, response)


def with_handling_noise(
    rng: Generator, audio: np.ndarray, notes: list[Note], band_hz: tuple[float, float]
) -> np.ndarray:
    """Add the clicks of plectrum and frets, which a network that has heard only clean notes takes for drums."""
    clicks, ring_s, length = np.zeros_like(audio), log_uniform(rng, 0.003, 0.02), RATE // 10
    for note in notes:
        for at_s, level in ((note.start_s - rng.uniform(0, 0.012), 1), (note.start_s + note.duration_s, 0.3)):
            fx.add_at(clicks, at_s, fx.noise(rng, length) * fx.decay(length, ring_s) * level * rng.lognormal(0, 0.5))
    clicks = fx.filtered(clicks, "bandpass", (band_hz[0], band_hz[1] * log_uniform(rng, 0.3, 1)))
    return fx.unit_level(audio) + fx.unit_level(clicks) * fx.from_db(rng.uniform(-36, -13))


def wooden_body(rng: Generator, audio: np.ndarray) -> np.ndarray:
    audio = fx.unit_level(_resonant(rng, audio, log_uniform(rng, 0.003, 0.015), rng.uniform(0.6, 1.6)))
    for low_hz, high_hz in ((90, 125), (180, 260)):
        mode = fx.resonance(audio, rng.uniform(low_hz, high_hz), 0.998)
        audio = audio + fx.unit_level(mode) * rng.uniform(0.1, 0.5)
    return audio + fx.filtered(audio, "highpass", 3000, 1) * rng.uniform(0, 3)


def guitar_amplifier(rng: Generator, audio: np.ndarray, drive: float, cabinets: list[np.ndarray]) -> np.ndarray:
    """Apply a pickup's resonance, two clipping stages, a tone stack and a measured or modelled cabinet."""
    pickup_hz = np.full(len(audio), rng.uniform(2500, 6500), np.float32)
    audio = swept_low_pass(fx.unit_level(audio), pickup_hz, rng.uniform(0.8, 2.5))
    audio = fx.filtered(audio, "highpass", log_uniform(rng, 200, 900) if drive > 3 else log_uniform(rng, 60, 400), 1)
    # Clipping at twice the rate keeps most aliases out of the cabinet's band.
    doubled = soxr.resample(fx.unit_level(audio) + fx.noise(rng, len(audio)) * 1e-3, 1, 2, "LQ")
    clipped = fx.filtered(fx.distorted(rng, doubled, drive), "highpass", 25, 1)
    audio = soxr.resample(fx.distorted(rng, clipped, min(drive / 3, 2)).astype(np.float32), 2, 1, "LQ")
    if rng.random() < 0.45:
        return _convolved(audio, pick(rng, cabinets))
    if drive > 3:
        thump = fx.filtered(audio, "bandpass", (80, rng.uniform(150, 300)), 1) * rng.uniform(0.5, 4)
        audio = audio + thump + fx.filtered(audio, "bandpass", (1800, 4500), 1) * rng.uniform(0, 1.5)
    cabinet = fx.filtered(audio, "lowpass", rng.uniform(4000, 7000), pick(rng, (2, 3, 4)))
    cabinet = fx.filtered(cabinet + audio * log_uniform(rng, 0.01, 0.12), "highpass", rng.uniform(65, 120))
    return _resonant(rng, cabinet, log_uniform(rng, 0.0005, 0.003), rng.uniform(0.3, 0.9))


def bass_amplifier(rng: Generator, audio: np.ndarray, drive: float) -> np.ndarray:
    """Blend the direct signal's lows with a driven loudspeaker."""
    driven = fx.distorted(rng, fx.filtered(audio, "highpass", log_uniform(rng, 40, 400), 1), drive)
    speaker = fx.filtered(driven, "bandpass", (50, log_uniform(rng, 1200, 5000)), 3)
    speaker = _resonant(rng, speaker, 0.002, rng.uniform(0.2, 0.7))
    return fx.unit_level(fx.filtered(audio, "lowpass", 250)) + fx.unit_level(speaker) * log_uniform(rng, 0.3, 1.5)


def chorus(rng: Generator, audio: np.ndarray, rate_hz: float) -> np.ndarray:
    """Return stereo, in which a copy with a wavering delay beats against the mono input."""
    samples = np.arange(len(audio))
    swing = np.sin(samples * (2 * np.pi * rate_hz / RATE)) * RATE * rng.uniform(0.0006, 0.002) / max(rate_hz, 0.6)
    delay = RATE * rng.uniform(0.004, 0.02)
    return audio + 0.8 * np.stack([np.interp(samples - delay - side * swing, samples, audio) for side in (1, -1)])


def wah(rng: Generator, audio: np.ndarray, period_s: float) -> np.ndarray:
    pedal = np.sin(np.arange(len(audio), dtype=np.float32) * (2 * np.pi / period_s / RATE))
    return swept_low_pass(fx.filtered(audio, "highpass", 500, 1), 900 * np.exp2(1.1 * pedal), rng.uniform(3, 7))


def echoed(rng: Generator, audio: np.ndarray, delay_s: float) -> np.ndarray:
    echo, lag = fx.filtered(audio, "lowpass", log_uniform(rng, 2000, 8000), 1), round(delay_s * RATE)
    audio, feedback = audio.copy(), rng.uniform(0.2, 0.5)
    for repeat in (1, 2, 3):
        audio[..., repeat * lag :] += echo[..., : -repeat * lag] * feedback**repeat
    return audio


def room(rng: Generator, audio: np.ndarray, reverberation_s: float) -> np.ndarray:
    """Return what a pair of distant microphones hears of the mono input, at unit level."""
    length = round(min(reverberation_s, 1.5) * RATE)
    noise = fx.noise(rng, 2 * length).reshape(2, length)
    dark = fx.unit_level(fx.filtered(noise, "bandpass", (log_uniform(rng, 40, 250), log_uniform(rng, 2000, 8000)), 1))
    response = dark * fx.decay(length, reverberation_s / 7) + 0.5 * noise * fx.decay(length, reverberation_s / 14)
    reflections = rng.integers(100, 1500, (2, 8))
    np.put_along_axis(response, reflections, rng.normal(0, 6, (2, 8)), axis=1)
    response[:, : rng.integers(60, 500)] = 0
    return fx.unit_level(_convolved(audio[None], response))


def bus_compressed(rng: Generator, audio: np.ndarray) -> np.ndarray:
    """Compress all channels by one gain, which lets the attacks through."""
    audio, width = fx.unit_level(audio), round(log_uniform(rng, 0.015, 0.15) * RATE)
    power = uniform_filter1d(np.mean(audio * audio, axis=0), width, origin=(width - 1) // 2)
    return audio * (np.abs(power) + log_uniform(rng, 0.1, 2)) ** np.float32(-rng.uniform(0.1, 0.4))
