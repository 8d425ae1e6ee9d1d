"""Vocal stems for training: a lead with its doubles and harmonies, treated as in a studio."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.fft import irfft, rfft, rfftfreq

from training import effects as fx
from training.effects import RATE, log_uniform, pick
from training.voices.melody import Scale, intoned, nearby, phrased, tune
from training.voices.recordings import FRAME, Recording
from training.voices.singing import Throat, sung

_KINDS = {"made to sing": 60, "singer": 26, "speaker": 7, "rapper": 7}
_WORDLESS = ("growls", "vowels")
_RAP_PACE_S = 0.15
"""At a quicker beat than this, a line keeps the intonation of speech."""
_HIGHEST_MALE_KEY = 51
"""Men are rarer among the recordings than among singers, so voices that speak below this key count more."""
_ROOMS = 200
_OCTAVES_HZ = (200, 800, 1600, 3200, 6400, 12_800)


class _Cast:
    """Long recordings are likelier, but not in proportion, since the number of voices matters more."""

    def __init__(self, folder: Path) -> None:
        paths = sorted(folder.glob("*.npz"))
        self._recordings = [Recording.load(path) for path in paths]
        self._weights = [
            len(recording.audio) ** 0.5
            * (0.3 if path.name.startswith(_WORDLESS) else 1)
            * (1.7 if np.median(recording.keys) < _HIGHEST_MALE_KEY else 1)
            for path, recording in zip(paths, self._recordings, strict=True)
        ]

    def chosen(self, rng: Generator) -> Recording:
        return pick(rng, self._recordings, self._weights)


class Voices:
    def __init__(self, folder: Path, length: int) -> None:
        """`folder` is what `training.voices.recordings` filled. Every stem is `length` samples long."""
        self._length = length
        self._singers, self._speakers = _Cast(folder / "singers"), _Cast(folder / "speakers")
        self._hertz = rfftfreq(length, 1 / RATE).astype(np.float32)
        self._rooms = [rfft(_room(np.random.default_rng(number)), length) for number in range(_ROOMS)]

    def stem(self, rng: Generator, scale: Scale) -> np.ndarray:
        """Make stereo vocals at unit level."""
        kind = pick(rng, list(_KINDS), list(_KINDS.values()))
        if kind in ("singer", "speaker"):
            takes = [self._excerpt(rng, self._singers if kind == "singer" else self._speakers, scale)]
        else:
            pace_s = log_uniform(rng, 0.08, _RAP_PACE_S) if kind == "rapper" else log_uniform(rng, _RAP_PACE_S, 0.5)
            takes = self._takes(rng, scale, pace_s, count=pick(rng, (1, 2, 3, 4), (68, 17, 11, 4)))
        if len(takes) == 1 and rng.random() < 0.15:
            # Backing singers hold chords behind the lead.
            takes += self._takes(rng, scale, pace_s=rng.uniform(0.6, 1.2), count=rng.integers(2, 4))
        width = rng.uniform(0, 0.9)
        pans = (rng.normal(0, 0.04) if rng.random() < 0.85 else rng.uniform(-1, 1), width, -width, 0)
        levels_db = (0, *rng.uniform(-11, 0) + rng.normal(0, 1.5, 3))
        dry = np.zeros((2, self._length), np.float32)
        for take, pan, level_db in zip(takes, pans, levels_db, strict=False):
            dry += np.float32([[1 - pan], [1 + pan]]) * _compressed(rng, take[: self._length]) * fx.from_db(level_db)
        return fx.unit_level(self._mixed(rng, dry))

    def _excerpt(self, rng: Generator, cast: _Cast, scale: Scale) -> np.ndarray:
        """Cut from a recording, and play it at the one of a few speeds that best fits the scale."""
        recording = cast.chosen(rng)
        needed = round(1.42 * self._length)
        start = rng.integers(len(recording.audio))
        frames = (start // FRAME + np.arange(self._length // FRAME)) % len(recording.keys)
        keys = recording.keys[frames][recording.voiced[frames]]
        # Most of the recorded singers are women, so shifts lean downwards.
        shifts = rng.normal(-1, 2.8, 4).clip(-8, 6)
        shift = max(shifts, key=lambda shift: scale.fit(keys + shift).sum())
        audio = fx.sped_up(recording.audio.take(np.arange(start, start + needed), mode="wrap"), 2 ** (shift / 12))
        if rng.random() < 0.3:
            seconds, rest_s = np.arange(len(audio)) / RATE, rng.uniform(0, self._length / RATE)
            audio *= np.clip((np.abs(seconds - rest_s) - rng.uniform(0.1, 0.7)) / 0.08, 0, 1)
        return audio

    def _takes(self, rng: Generator, scale: Scale, pace_s: float, count: int) -> list[np.ndarray]:
        """Sing one line: the lead, and at times the same words again, in unison or in harmony."""
        recording = (self._singers if rng.random() < 0.12 else self._speakers).chosen(rng)
        phrasing = phrased(rng, recording, self._length // FRAME + 2, pace_s)
        spoken = np.interp(phrasing.source, *nearby(recording.keys, phrasing.source))
        usual = float(np.median(spoken))
        centre = float(np.clip(rng.normal(58.5 + 0.45 * (usual - 48), 4.6), max(usual - 3, 42), 76))
        if rng.random() < 0.2:
            # Crooners and folk singers stay near the pitch at which they speak.
            centre = max(usual + rng.normal(1.5, 2.5), 41)
        melody, throat = tune(rng, phrasing.notes[-1] + 1, centre, scale), Throat.drawn(rng)
        takes = []
        for number in range(count):
            keys, late = melody, 0
            if number:
                late = rng.integers(-1200, 1200)
                throat = replace(throat, formant_ratio=throat.formant_ratio * rng.normal(1, 0.03))
                keys = _harmony(rng, melody, scale) if rng.random() < 0.5 else melody
            if pace_s < _RAP_PACE_S:
                pitch = usual + rng.uniform(0.4, 1.1) * (spoken - usual).clip(-8, 8) + 0.6 * (centre - usual)
            else:
                pitch = intoned(rng, recording, phrasing, keys)
            takes.append(np.roll(sung(rng, recording, phrasing, pitch, throat), late))
        return takes

    def _mixed(self, rng: Generator, dry: np.ndarray) -> np.ndarray:
        """Equalise, and add reverberation and echo. Their tails wrap round, as if from the phrase before."""
        hertz = self._hertz
        spectrum = rfft(dry)
        low_cut = np.square(hertz) / (np.square(hertz) + log_uniform(rng, 30, 300) ** 2)
        tone = low_cut * self._brightening(rng, spectrum[0]) if rng.random() < 0.8 else np.sqrt(low_cut)
        if rng.random() < 0.04:
            tone /= 1 + (hertz / log_uniform(rng, 2000, 5000)) ** 4
        spectrum *= tone * fx.tone_curve(rng, len(hertz), 2.5, points=24)
        if rng.random() < 0.6:
            # Many recordings end at 8 or 11 kHz, where real consonants go on. A shifted copy keeps their timing.
            air = slice(len(hertz) // 2, None)
            shifted = np.roll(spectrum, 3 * len(hertz) // 10, axis=1)
            spectrum[:, air] += shifted[:, air] * fx.from_db(rng.uniform(-18, -8))
        sent = spectrum.mean(axis=0)
        if rng.random() < 0.8:
            spectrum += sent * pick(rng, self._rooms) * np.float32(fx.from_db(rng.uniform(-27, -6)))
        audio = irfft(spectrum, self._length)
        if rng.random() < 0.25:
            delay, echo = round(log_uniform(rng, 0.07, 0.5) * RATE), audio * fx.from_db(rng.uniform(-20, -7))
            audio += np.stack([np.roll(echo[0], delay), np.roll(echo[1], round(delay * pick(rng, (1, 1, 1.5, 2))))])
        return audio

    def _brightening(self, rng: Generator, spectrum: np.ndarray) -> np.ndarray:
        """Singers are louder than speakers, and engineers add presence: aim at a fall of about 6 dB an octave."""
        edges = np.searchsorted(self._hertz, _OCTAVES_HZ)
        densities_db = 10 * np.log10(np.add.reduceat(np.abs(spectrum) ** 2, edges)[:-1] / np.diff(edges) + 1e-9)
        wanted_db = -rng.uniform(4, 8) * np.array([0, 0.8, 1.8, 2.8, 3.8])
        gains_db = (wanted_db - densities_db + densities_db[0]).clip(-12, 24) * rng.uniform(0.5, 1)
        centres_hz = np.sqrt(np.multiply(_OCTAVES_HZ[:-1], _OCTAVES_HZ[1:]))
        return np.interp(self._hertz, centres_hz, fx.from_db(gains_db)).astype(np.float32)


def _harmony(rng: Generator, melody: np.ndarray, scale: Scale) -> np.ndarray:
    intervals = np.array(pick(rng, ((3, 4, 5), (3, 4, 5), (-3, -4, -5), (7, 8, 9), (-12,), (12,))))
    options = (melody[:, None] + intervals).clip(43, 81)
    return options[np.arange(len(melody)), scale.fit(options).argmax(axis=1)]


def _compressed(rng: Generator, take: np.ndarray) -> np.ndarray:
    take = fx.compressed(rng, take) if rng.random() < 0.7 else take
    if rng.random() < 0.15:
        take = fx.distorted(rng, take, log_uniform(rng, 0.15, 1))
    return fx.unit_level(take)


def _room(rng: Generator) -> np.ndarray:
    """The stereo response of a room or plate, with unit energy."""
    seconds, length = log_uniform(rng, 0.25, 2.8), 2 * RATE
    dark = fx.filtered(fx.noise(rng, 2 * length), "bandpass", (log_uniform(rng, 80, 400), log_uniform(rng, 2000, 8000)))
    response = dark.reshape(2, -1) * fx.decay(length, seconds / 7)
    response += 0.3 * fx.noise(rng, 2 * length).reshape(2, -1) * fx.decay(length, seconds / 14)
    response[:, : rng.integers(60, 2000)] = 0
    return response / np.linalg.norm(response[0])
