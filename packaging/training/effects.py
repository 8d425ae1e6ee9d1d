"""Studio treatments with random settings, so that the network cannot learn the sound of any one recording."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import soxr
from numpy.random import Generator
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, fftconvolve, lfilter, sosfilt

RATE = 32_000

Option = TypeVar("Option")


def pick(rng: Generator, options: Sequence[Option], weights: Sequence[float] | None = None) -> Option:
    if weights is None:
        return options[int(rng.integers(len(options)))]
    return options[rng.choice(len(options), p=np.divide(weights, sum(weights)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def from_db(decibels: float) -> float:
    return 10 ** (decibels / 20)


def unit_level(audio: np.ndarray) -> np.ndarray:
    return (audio / (np.sqrt(np.mean(np.square(audio, dtype=np.float32))) + 1e-9)).astype(np.float32)


def noise(rng: Generator, length: int) -> np.ndarray:
    return rng.standard_normal(length, np.float32)


def decay(length: int, seconds: float) -> np.ndarray:
    return np.exp(np.arange(length, dtype=np.float32) * np.float32(-1 / (seconds * RATE)))


def add_at(track: np.ndarray, seconds: float, sound: np.ndarray) -> None:
    start = round(seconds * RATE)
    first, last = max(start, 0), min(start + len(sound), len(track))
    if first < last:
        track[first:last] += sound[first - start : last - start]


def faded(sound: np.ndarray, seconds: float = 0.02) -> np.ndarray:
    return sound * np.minimum(np.arange(len(sound), 0, -1, dtype=np.float32) / (seconds * RATE), 1)


def sped_up(audio: np.ndarray, factor: float) -> np.ndarray:
    return soxr.resample(np.asarray(audio, np.float32), RATE * factor, RATE, "QQ")


def filtered(audio: np.ndarray, kind: str, hertz: float | tuple[float, float], order: int = 2) -> np.ndarray:
    return sosfilt(butter(order, hertz, kind, fs=RATE, output="sos"), audio).astype(np.float32)


def tone_curve(rng: Generator, bins: int, spread_db: float, points: int = 10) -> np.ndarray:
    """A smooth random gain for each bin from 0 Hz to half the rate."""
    knots = np.geomspace(40, 14_000, points) * rng.uniform(0.75, 1.3)
    return np.interp(np.linspace(0, RATE / 2, bins), knots, 10 ** (rng.normal(0, spread_db, points) / 20)).astype("f4")


def equalised(rng: Generator, audio: np.ndarray, spread_db: float, points: int = 10) -> np.ndarray:
    size = next_fast_len(len(audio) + 1024, real=True)
    return irfft(rfft(audio, size) * tone_curve(rng, size // 2 + 1, spread_db, points), size)[: len(audio)]


def resonance(audio: np.ndarray, hertz: float, radius: float) -> np.ndarray:
    """A band-pass whose ringing shrinks by `radius` with every sample."""
    return lfilter([1, 0, -1], [1, -2 * radius * np.cos(2 * np.pi * hertz / RATE), radius**2], audio)


def as_live_kit(rng: Generator, kit: np.ndarray) -> np.ndarray:
    """Sampled kits are damped and have a big kick drum. Before a pair of microphones, one is boxier and rings."""
    kit = unit_level(kit - filtered(kit, "lowpass", log_uniform(rng, 100, 250), 1) * rng.uniform(0.5, 1))
    for low, high in ((130, 280), (200, 500), (350, 900)):
        if rng.random() < 0.5:
            ring = resonance(kit, log_uniform(rng, low, high), np.exp(-1 / (log_uniform(rng, 0.015, 0.1) * RATE)))
            kit = kit + unit_level(ring) * from_db(rng.uniform(-16, -5))
    return unit_level(kit)


def distorted(rng: Generator, audio: np.ndarray, drive: float) -> np.ndarray:
    bias = np.float32(rng.uniform(0, 0.3))
    return np.tanh(unit_level(audio) * np.float32(drive) + bias) - np.tanh(bias)


def compressed(rng: Generator, audio: np.ndarray) -> np.ndarray:
    audio = unit_level(audio)
    width = round(log_uniform(rng, 0.01, 0.15) * RATE)
    power = uniform_filter1d(audio * audio, width, origin=(width - 1) // 2)
    return audio * (np.abs(power) + log_uniform(rng, 0.05, 2)) ** np.float32(-rng.uniform(0.15, 0.42))


def reverberated(rng: Generator, audio: np.ndarray, wet_db: float) -> np.ndarray:
    seconds = log_uniform(rng, 0.15, 2.0)
    length = round(min(seconds, 1.2) * RATE)
    dark = unit_level(
        filtered(noise(rng, length), "bandpass", (log_uniform(rng, 40, 300), log_uniform(rng, 1500, 8000)))
    )
    response = dark * decay(length, seconds / 7) + 0.5 * noise(rng, length) * decay(length, seconds / 16)
    response[: rng.integers(100, 1200)] = 0
    return unit_level(audio) + unit_level(fftconvolve(audio, response)[: len(audio)]) * from_db(wet_db)
