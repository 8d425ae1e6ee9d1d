"""Make the training cases: a lead over finished music, often with a rival lead, and the lead's pitch."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import librosa
import numpy as np
import soundfile
import soxr
from numpy.random import Generator

from training import effects as fx
from training.backing.fonts import SoundFont
from training.backing.scores import CONTROL_RATE
from training.backing.song import Note
from training.debian import unpacked
from workbench.methods.follow.candidates import BIN_HZ, HIGHEST_HZ, LOWEST_HZ, RATE, STFT, power_of

SECONDS = 10
LENGTH = SECONDS * RATE
FRAMES = range(LENGTH // STFT.hop)

_MUSIC = (
    "warzone2100-music",
    "xmoto-data",
    "singularity-music",
    "drascula-music",
    "hyperrogue-music",
    "hedgewars-data",
)
_FONTS = ("fluid-soundfont-gm", "musescore-general-soundfont-lossless")
_SHORTEST_TRACK_BYTES = 900_000
# General MIDI programs, each with the range of keys around which its melodies lie.
_SUSTAINED = {21: (55, 79), 22: (60, 84), 40: (60, 88), 41: (52, 76), 42: (40, 67), 43: (36, 52), 53: (48, 76)}
_SUSTAINED |= {56: (57, 79), 57: (43, 67), 58: (36, 53), 59: (57, 79), 60: (48, 72), 64: (60, 82), 65: (53, 77)}
_SUSTAINED |= {66: (46, 72), 67: (39, 62), 68: (62, 84), 69: (55, 77), 70: (39, 65), 71: (53, 82), 73: (64, 91)}
_SUSTAINED |= {72: (76, 94), 74: (65, 88), 77: (60, 84), 80: (52, 84), 81: (48, 84), 110: (58, 84), 30: (50, 80)}
_STRUCK = {0: (52, 84), 4: (52, 80), 11: (58, 84), 24: (48, 74), 26: (48, 74), 27: (48, 76), 33: (36, 50), 35: (36, 52)}
# The recordings of singers, each with its weight.
_SINGERS = {"songs_cc0_lead": 4, "songs_nit": 2, "songs_vocadito": 2, "vowels_legato": 0.5, "vowels_vocobox": 0.7}


def _excerpt(rng: Generator, path: Path, speed: float, place: float | None = None) -> np.ndarray:
    """Read `LENGTH` samples of a file, played this much faster. A short file is repeated."""
    with soundfile.SoundFile(path) as file:
        needed = round(SECONDS * speed * file.samplerate) + 64
        file.seek(int(max(file.frames - needed, 0) * (rng.uniform(0.02, 0.95) if place is None else place)))
        audio = soxr.resample(file.read(needed, "float32", always_2d=True), file.samplerate * speed, RATE, "MQ")
    return np.resize(audio, (LENGTH, audio.shape[1])).T


def _melody(rng: Generator, centre: float, may_waver: bool) -> tuple[list[Note], tuple[np.ndarray, np.ndarray]]:
    """Notes with their bends in semitones and their gains."""
    times = np.arange(SECONDS * CONTROL_RATE) / CONTROL_RATE
    notes, bends = [], np.zeros(len(times))
    beat_s, key, now = fx.log_uniform(rng, 0.13, 0.6), centre, 0.0
    depth, vibrato_hz = may_waver * fx.pick(rng, (0, 0.1, 0.4)) * rng.uniform(0.5, 1.5), rng.uniform(4.5, 6.8)
    while now < SECONDS:
        duration_s = beat_s * fx.pick(rng, (1, 2, 3, 5), (5, 3, 1, 1))
        key = round(key + 0.25 * (centre - key) + rng.normal(0, 3))
        notes.append(
            Note(
                start_s=now,
                duration_s=duration_s * fx.pick(rng, (1, 0.7), (4, 1)),
                key=key,
                velocity=rng.uniform(65, 115),
            )
        )
        age = times[times >= now] - now
        scoop = may_waver * (rng.random() < 0.3) * rng.uniform(-1.2, 0.3) * np.exp(-age / 0.05)
        vibrato = depth * np.minimum(age / 0.3, 1) * np.sin(2 * np.pi * vibrato_hz * age)
        bends[times >= now] = scoop + vibrato + may_waver * rng.normal(0, 0.06)
        now += duration_s + (rng.random() < 0.12) * rng.uniform(0.2, 1.5)
    gains = np.interp(times, np.linspace(0, SECONDS, 25), rng.uniform(0.5, 1, 25))
    return notes, (bends, gains)


def pitch_of(lead: np.ndarray) -> np.ndarray:
    """The pitch in hertz of each frame of a dry solo, by YIN. It is NaN where that explains too little of the sound."""
    halved = soxr.resample(lead, RATE, RATE // 2, "LQ")
    limits = {"fmin": LOWEST_HZ, "fmax": HIGHEST_HZ}
    hertz = librosa.yin(halved, **limits, sr=RATE // 2, frame_length=768, hop_length=STFT.hop // 2)[: len(FRAMES)]
    power = power_of(spectrum_of(lead))[:, :256]
    multiples = np.arange(256) * BIN_HZ / hertz[:, None]
    is_partial = np.abs(multiples - np.maximum(np.rint(multiples), 1)) < np.minimum(0.3, 40 / hertz[:, None])
    total = power.sum(axis=1)
    is_pitched = ((power * is_partial).sum(axis=1) > 0.75 * total) & (total > 0.004 * total.mean())
    return np.where(is_pitched, hertz, np.nan)


def spectrum_of(audio: np.ndarray) -> np.ndarray:
    padded = np.pad(audio.astype(np.float32), [(0, 0)] * (audio.ndim - 1) + [(STFT.length, STFT.length)])
    return STFT.forward(padded, -STFT.length, FRAMES)


class Material:
    def __init__(self, debian: Path, corpus: Path) -> None:
        files = (path for package in _MUSIC for path in sorted(unpacked(package, debian).rglob("*.o[gp][gu]*")))
        self._tracks = [path for path in files if path.stat().st_size > _SHORTEST_TRACK_BYTES]
        self._fonts = [SoundFont(next(unpacked(package, debian).rglob("*.sf2"))) for package in _FONTS]
        self._speech = sorted(unpacked("festvox-ru", debian).rglob("ru_*.wav"))
        self._corpus = corpus

    def lead(self, rng: Generator) -> np.ndarray:
        """A dry solo in mono. It often has a long rest, in which nothing must be followed."""
        kind = fx.pick(rng, ("singer", "speaker", "sustained", "struck"), (9, 1, 9, 1.5))
        if kind == "singer":
            name = fx.pick(rng, list(_SINGERS), list(_SINGERS.values()))
            audio = _excerpt(rng, self._corpus / "voice" / f"{name}.opus", 2 ** rng.uniform(-0.55, 0.45))
        elif kind == "speaker":
            audio = _excerpt(rng, fx.pick(rng, self._speech), 2 ** rng.uniform(0, 0.8))
        else:
            program, keys = fx.pick(rng, list((_SUSTAINED if kind == "sustained" else _STRUCK).items()))
            melody = _melody(rng, rng.uniform(*keys), kind == "sustained")
            audio = fx.pick(rng, self._fonts).play(program, *melody, length=LENGTH)
        solo = fx.equalised(rng, audio[0], 4)
        if rng.random() < 0.4:
            solo = fx.compressed(rng, solo)
        if rng.random() < 0.4:
            start_s, rest_s = rng.uniform(-1, SECONDS - 1), rng.uniform(1, 4)
            solo = solo * np.clip((np.abs(np.arange(LENGTH) / RATE - start_s - rest_s / 2) - rest_s / 2) / 0.06, 0, 1)
        return fx.unit_level(solo)

    def band(self, rng: Generator) -> np.ndarray:
        speed, place = 2 ** (rng.integers(-3, 4) / 12), rng.uniform(0.05, 0.9)
        song = fx.pick(rng, sorted((self._corpus / "drums").glob("*.opus"))).name
        stems = [self._corpus / part / song for part in ("drums", "other")]
        paths = stems if rng.random() < 0.15 else [fx.pick(rng, self._tracks)]
        audio = np.broadcast_to(sum(_excerpt(rng, path, speed, place) for path in paths), (2, LENGTH))
        # Many bands are thinner in the bass than game music, and so hide more of a lead at the same loudness.
        return fx.unit_level(audio - rng.uniform(0, 1) * fx.filtered(audio, "lowpass", 200, 1))


def _placed(rng: Generator, solo: np.ndarray, chance_of_centre: float) -> np.ndarray:
    angle = np.pi / 4 if rng.random() < chance_of_centre else rng.uniform(0.1, 1.47)
    channels: Sequence[np.ndarray] = [solo, solo]
    if rng.random() < 0.55:
        wet_db = rng.uniform(-22, -5)
        channels = [fx.reverberated(rng, solo, wet_db) for _ in channels]
    return fx.unit_level(np.array([[np.cos(angle)], [np.sin(angle)]]) * channels)


def make_case(material: Material, rng: Generator) -> dict[str, np.ndarray]:
    solo, band = material.lead(rng), material.band(rng)
    rival_hertz = np.full(len(FRAMES), np.nan)
    if rng.random() < 0.35:
        rival = material.lead(rng)
        band, rival_hertz = band + _placed(rng, rival, 0.4) * fx.from_db(rng.uniform(-6, 4)), pitch_of(rival)
    lead, band = _placed(rng, solo, 0.75), fx.unit_level(band) * fx.from_db(rng.uniform(-4, 5))
    if rng.random() < 0.4:
        lead, band = lead.mean(axis=0, keepdims=True), band.mean(axis=0, keepdims=True)
    audio = {"lead": lead.astype(np.float16), "band": band.astype(np.float16)}
    return {**audio, "hertz": pitch_of(solo), "rival_hertz": rival_hertz}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder to fill; cases that it holds already are kept")
    parser.add_argument("--debian", type=Path, required=True, help="the folder for the unpacked packages")
    parser.add_argument("--corpus", type=Path, required=True, help="the folder with voice/, drums/ and other/")
    parser.add_argument("--count", type=int, default=450)
    arguments = parser.parse_args()
    material = Material(arguments.debian, arguments.corpus)
    arguments.cases.mkdir(parents=True, exist_ok=True)
    for number in range(arguments.count):
        if not (path := arguments.cases / f"{number:04}.npz").exists():
            case = make_case(material, np.random.default_rng(number))
            if np.isfinite(case["hertz"]).mean() > 0.15:
                np.savez(path, **case)


if __name__ == "__main__":
    main()
