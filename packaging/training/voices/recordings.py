"""Gather the recorded voices, and find their pitch, glottal pulses and syllables. One file is written per voice."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import soxr
from scipy.ndimage import binary_dilation, binary_opening, gaussian_filter1d, uniform_filter1d
from scipy.signal import find_peaks

import workbench
from training import effects as fx
from training.debian import unpacked
from training.effects import RATE

FRAME = 160
"""Pitch and loudness have one value for so many samples."""

_TUX_PAINT = ("be", "bg", "ca", "da", "el", "es", "fr", "lt", "nl", "ro", "ru")
_HEDGEWARS = "British Classic Default Default_es Default_pl Default_ru Default_uk HillBilly Mobster Pirate Russian"
_HEDGEWARS += " Russian_pl Singer Surfer"
_KTUBERLING = ("ca", "da", "de", "el", "en", "fr", "gl", "lt", "nn", "ru", "sl", "uk", "wa")
_KLETTRES = "ar cs da de en en_GB es fr he hu it lt ml nb nds nl pt_BR ru tn uk"
# Each entry is a package, the patterns that match one voice each, and how many seconds of each voice are kept.
_SPEAKERS = (
    ("fillets-ng-data-cs", ["*-m-*.ogg", "*-v-*.ogg", "*-hs-*.ogg", "*-c-*.ogg", "*-x-*.ogg", "*-[0-9]-*.ogg"], 400),
    ("fillets-ng-data-nl", ["*-m-*.ogg", "*-v-*.ogg"], 300),
    ("tuxpaint-stamps-default", [f"*_desc_{language}.ogg" for language in _TUX_PAINT], 150),
    (
        "hedgewars-data",
        [f"voices/{name}/*.ogg" for name in _HEDGEWARS.split()],
        90,
    ),
    ("ktuberling-data", [f"sounds/{language}/*.*" for language in _KTUBERLING], 80),
    ("klettres-data", [f"klettres/{language}/*/*.ogg" for language in _KLETTRES.split()], 60),
    ("gcin-voice", ["3.ogg", "5.ogg"], 80),
    ("festvox-ru", ["wav/*.wav"], 200),
    *((f"asterisk-core-sounds-{language}-g722", ["vm-*.g722"], 120) for language in ("en", "es", "fr", "it", "ru")),
)
_SINGERS = ("scratch", "Vocals/[CDGHJOSY]*.*")


@dataclass(frozen=True)
class Recording:
    """One voice, without its pauses."""

    audio: np.ndarray
    keys: np.ndarray
    """The pitch of each frame as a MIDI key, which runs on through unvoiced frames."""
    voiced: np.ndarray
    loudness: np.ndarray
    """The amplitude of each frame, in the band of the vowels' formants."""
    pulses: np.ndarray
    """The sample of each glottal pulse."""
    syllables: np.ndarray
    """The first frame of each syllable."""

    @classmethod
    def load(cls, path: Path) -> "Recording":
        with np.load(path) as arrays:
            return cls(*(arrays[field.name] for field in fields(cls)))


def analysed(audio: np.ndarray) -> Recording:
    import parselmouth  # Only this step needs it.

    sound = parselmouth.Sound(soxr.resample(audio, RATE, 8000), 8000)
    pitch = sound.to_pitch_ac(2 * FRAME / RATE, 70, pitch_ceiling=900, silence_threshold=0.005, voicing_threshold=0.4)
    frames = np.arange(len(audio) // FRAME)
    nearest = np.searchsorted(pitch.xs(), frames * FRAME / RATE).clip(max=len(pitch) - 1)
    pitch_hz = pitch.selected_array["frequency"][nearest]
    voiced = binary_opening(pitch_hz > 60, iterations=2)
    pitch_hz = uniform_filter1d(np.interp(frames, frames[voiced], pitch_hz[voiced]), 3)
    formants = fx.filtered(audio, "bandpass", (200, 3500))[: len(frames) * FRAME]
    loudness = np.sqrt(gaussian_filter1d(np.square(formants).reshape(-1, FRAME).mean(axis=1), 2))
    vowel_db = 20 * np.log10(gaussian_filter1d(loudness * np.where(voiced, 1, 0.1), 2) + 1e-3)
    syllables, _ = find_peaks(-vowel_db, prominence=4, distance=20)
    keys = (69 + 12 * np.log2(pitch_hz / 440)).astype(np.float32)
    return Recording(audio, keys, voiced, loudness, _pulses(audio, pitch_hz), syllables)


def _pulses(audio: np.ndarray, pitch_hz: np.ndarray) -> np.ndarray:
    """Count cycles of the pitch, and shift the count so that each cycle starts where the power peaks."""
    samples = np.arange(len(audio))
    cycles = np.cumsum(np.interp(samples, np.arange(len(pitch_hz)) * FRAME, pitch_hz / RATE))
    power = np.square(audio - 0.9 * np.roll(audio, 1))
    beating = (power * np.exp(-2j * np.pi * (cycles % 1).astype(np.float32)))[: len(pitch_hz) * FRAME]
    shift = np.unwrap(np.angle(gaussian_filter1d(beating.reshape(-1, FRAME).sum(axis=1), 3))) / (2 * np.pi)
    cycles = np.maximum.accumulate(cycles + np.interp(samples, (np.arange(len(shift)) + 0.5) * FRAME, shift))
    return np.interp(np.arange(1, cycles[-1]), cycles, samples)


def _decoded(path: Path) -> np.ndarray:
    audio, rate = workbench.load(path)
    return soxr.resample(audio.mean(axis=0), rate, RATE)


def _without_pauses(audio: np.ndarray) -> np.ndarray:
    frames = fx.filtered(audio, "highpass", 60)[: len(audio) // FRAME * FRAME].reshape(-1, FRAME)
    power = uniform_filter1d(np.square(frames).mean(axis=1), 4)
    sounding = binary_dilation(power > 2e-3 * np.percentile(power, 95), iterations=8)
    fades = np.clip(2 * uniform_filter1d(sounding.astype(np.float32), 9, mode="constant") - 1, 0, 1)
    return fx.unit_level((frames * fades[:, None])[sounding].ravel())


def _joined(paths: list[Path], seconds: float) -> np.ndarray:
    pieces: list[np.ndarray] = []
    for index in np.random.default_rng(0).permutation(len(paths)):
        pieces.append(_without_pauses(_decoded(paths[index])))
        if sum(map(len, pieces)) > seconds * RATE:
            break
    return np.concatenate(pieces)


def _voices(debian: Path, singing: Path) -> Iterator[tuple[str, list[Path], float]]:
    for path in sorted(singing.glob("*.opus")):
        yield f"singers/{path.stem}", [path], np.inf
    package, pattern = _SINGERS
    yield f"singers/songs_{package}", sorted(unpacked(package, debian).rglob(pattern)), np.inf
    for package, patterns, seconds in _SPEAKERS:
        for number, pattern in enumerate(patterns):
            yield f"speakers/{package}-{number}", sorted(unpacked(package, debian).rglob(pattern)), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path, help="the folder to fill; voices that it holds already are kept")
    parser.add_argument("--corpus", type=Path, required=True, help="the corpus, of which only training/ is read")
    arguments = parser.parse_args()
    for name, paths, seconds in _voices(arguments.material / "debian", arguments.corpus / "training" / "voice"):
        target = arguments.material / "voices" / f"{name}.npz"
        if not target.exists():
            recording = analysed(_joined(paths, seconds))
            target.parent.mkdir(parents=True, exist_ok=True)
            np.savez(target, **vars(recording))
            print(f"{name}: {len(recording.audio) / RATE:.0f} s, {recording.voiced.mean():.0%} voiced", flush=True)


if __name__ == "__main__":
    main()
