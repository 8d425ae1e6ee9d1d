"""Noise, hum and clicks of known kinds, to add to a clean recording. Each is shaped like `audio`."""

import numpy as np

NOISES = {
    "pink": lambda hertz: hertz**-0.5,
    "pink above 20 Hz": lambda hertz: hertz**-0.5 * (hertz >= 20),
    "white": np.ones_like,
    "brown": lambda hertz: 1 / np.maximum(hertz, 40),
    "hiss": lambda hertz: hertz / np.hypot(hertz, 3000),
    "fan": lambda hertz: (
        hertz**-0.5 * (1 + 4 / (1 + ((hertz - 400) / 80) ** 2) + 6 / (1 + ((hertz - 2100) / 300) ** 2))
    ),
}
"""Each kind's amplitude spectrum."""

HUMS = {
    "50 Hz, drifting": {},
    "60 Hz, drifting": {"hertz": 60},
    "steady": {"drift_hz": 0},
    "off pitch, drifting widely": {"hertz": 50.3, "drift_hz": 0.5, "period_s": 5},
    "even partials": {"hertz": 60, "partials": range(2, 13, 2)},
    "buzz": {"partials": range(1, 80), "slope": 0.5},
    "one partial": {"partials": [1]},
    "swelling": {"hertz": 60, "swell": 0.3},
}

CLICKS = {
    "bursts": lambda random, size: random.standard_normal(size),
    "decaying": lambda random, size: random.standard_normal(size) * np.exp(-4 * np.arange(size) / size),
    "steps": lambda random, size: np.ones(size),
    "thumps": lambda random, size: np.exp(-4 * np.arange(size) / size),
    "half sines": lambda random, size: np.sin(np.pi * np.arange(1, size + 1) / (size + 1)),
    "bumps": lambda random, size: np.hanning(size + 2)[1:-1],
    "ringing": lambda random, size: np.cos(np.arange(size) * random.uniform(0.5, 2)) * np.linspace(1, 0.1, size),
    "spikes": lambda random, size: np.ones(1),
}


def below(audio, fault, snr_db):
    """Scale a fault to lie so many decibels below the audio."""
    return (fault * np.sqrt(np.mean(audio**2) / np.mean(fault**2)) * 10 ** (-snr_db / 20)).astype(np.float32)


def noise_for(audio, rate, snr_db, kind="pink", seed=0):
    white = np.random.default_rng(seed).standard_normal((len(audio), 2 ** audio.shape[1].bit_length()))
    hertz = np.fft.rfftfreq(white.shape[1], 1 / rate)
    shaped = np.fft.irfft(np.fft.rfft(white) * NOISES[kind](np.maximum(hertz, rate / audio.shape[1])))
    return below(audio, shaped[:, : audio.shape[1]], snr_db)


def hum_for(audio, rate, snr_db, hertz=50, drift_hz=0.15, period_s=9, partials=range(1, 11), slope=1, swell=0, seed=0):
    random, seconds = np.random.default_rng(seed), np.arange(audio.shape[1]) / rate
    phase = 2 * np.pi * np.cumsum(hertz + drift_hz * np.sin(2 * np.pi * seconds / period_s)) / rate
    hum = sum(np.cos(k * phase + random.uniform(0, 2 * np.pi)) / k**slope for k in partials)
    return below(audio, np.tile(hum * (1 + swell * np.sin(2 * seconds)), (len(audio), 1)), snr_db)


def clicks_for(audio, rate, snr_db, kind="bursts", count=30, longest_s=0.001, seed=0):
    random, clicks = np.random.default_rng(seed), np.zeros(audio.shape)
    for start in random.integers(rate // 100, audio.shape[1] - rate // 100, count):
        click = CLICKS[kind](random, random.integers(1, round(longest_s * rate) + 1))
        clicks[:, start : start + len(click)] += click * random.uniform(0.3, 1) * random.choice([-1, 1])
    return below(audio, clicks, snr_db)


def kurtosis_ratio(before, after, rate):
    """How much more peaked a noise's spectrogram has become (Uemura et al. 2008). Musical noise raises it above 1."""
    size = 2 ** round(np.log2(0.032 * rate))

    def kurtosis(audio):
        frames = np.lib.stride_tricks.sliding_window_view(audio, size, axis=1)[:, :: size // 2]
        power = np.abs(np.fft.rfft(frames * np.hanning(size)))[..., 3:-3] ** 2
        return np.mean((power / power.mean(axis=1, keepdims=True)) ** 2)

    return kurtosis(after) / kurtosis(before)


def held_note(hertz, seconds, rate):
    """A sawtooth as steady as an organ, which is as like hum, and like a row of clicks, as music gets."""
    phase = 2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate
    return (0.2 * sum(np.sin(k * phase) / k for k in range(1, int(4000 / hertz)))).astype(np.float32)[None]
