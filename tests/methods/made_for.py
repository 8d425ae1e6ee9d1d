"""Mixtures with known sources, each of the kind that one by-hand method is made for."""

import numpy as np

from tests.support import RATE, si_sdr

POSITIONS = (-0.7, 0.0, 0.7)


def gain_db(source, estimate, mixture):
    """How much nearer to the source the estimate is than the mixture, in SI-SDR."""
    return si_sdr(source, estimate) - si_sdr(source, mixture)


def mono(audio):
    return audio.mean(axis=0, keepdims=True)


def as_loud_as(audio, other):
    return audio * (other.std() / audio.std())


def loop_and_voice(backing, period_s, voice):
    """The start of `backing` repeated for as long as the voice lasts, and the voice, equally loud and in mono."""
    period, voice = round(period_s * RATE), mono(voice)
    loop = np.tile(mono(backing)[:, :period], -(-voice.shape[1] // period))[:, : voice.shape[1]]
    return loop, as_loud_as(voice, loop)


def panned(audio, position):
    angle = (position + 1) * np.pi / 4
    return mono(audio) * np.array([[np.cos(angle)], [np.sin(angle)]], np.float32)


def panned_apart(sources):
    """Three sources, equally loud, at `POSITIONS`."""
    length = min(source.shape[1] for source in sources)
    sources = [mono(source[:, :length]) for source in sources]
    return [panned(as_loud_as(audio, sources[0]), place) for audio, place in zip(sources, POSITIONS, strict=True)]


def note(pitch_hz, rate=RATE):
    """Twelve partials of a pitch that is given for each sample."""
    phase = 2 * np.pi * np.cumsum(pitch_hz) / rate
    return (0.1 * sum(np.sin(k * phase) / k for k in range(1, 13))).astype(np.float32)[None]


def melody(seconds, seed=0):
    """Notes at random pitches and of random lengths, with vibrato."""
    random, times = np.random.default_rng(seed), np.arange(round(seconds * RATE)) / RATE
    changes = np.cumsum(random.uniform(0.25, 0.7, round(4 * seconds)))
    octaves = random.uniform(0, 1.3, len(changes) + 1)[np.searchsorted(changes, times)]
    return note(220 * 2 ** (octaves + 0.02 * np.sin(2 * np.pi * 5.5 * times)))


def harmonic_stroke(hertz, start_s, stop_s, **more):
    return {"tool": "harmonic", "points": [[start_s, hertz], [stop_s, hertz]], **more}
