"""Play notes and chords from recordings of single notes and strums."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from training import effects as fx
from training.backing.scores import CONTROL_RATE, Expression
from training.backing.song import CLIP_LENGTH, Note, Song, hertz, pattern
from training.effects import RATE, log_uniform, pick

_PATCH_HEADER_BYTES, _WAVE_HEADER_BYTES, _WAVE_COUNT_AT = 239, 96, 198
_IS_16_BIT, _IS_UNSIGNED, _IS_LOOPED = 1, 2, 4


class Sample(NamedTuple):
    audio: np.ndarray
    # How many of its samples one period of its pitch lasts.
    period: float
    loop: tuple[float, float] | None = None


class Strum(NamedTuple):
    audio: np.ndarray
    pitch_class: int
    is_minor: bool
    is_upstroke: bool


def read_patch(path: Path) -> list[Sample]:
    """Read the samples of a Gravis Ultrasound patch, the format of FreePats."""
    data, position, samples = path.read_bytes(), _PATCH_HEADER_BYTES, []
    for _ in range(data[_WAVE_COUNT_AT]):
        size, loop_start, loop_end, rate, _, _, root_millihertz = struct.unpack_from("<3IH3I", data, position + 8)
        modes, position = data[position + 55], position + _WAVE_HEADER_BYTES
        width = 2 if modes & _IS_16_BIT else 1
        audio = np.frombuffer(data, f"<{'u' if modes & _IS_UNSIGNED else 'i'}{width}", size // width, position)
        loop = (loop_start / width, loop_end / width) if modes & _IS_LOOPED and loop_end > loop_start else None
        centred = audio.astype(np.float32) - np.float32(audio.mean())
        samples.append(Sample(centred / np.abs(centred).max(), 1000 * rate / root_millihertz, loop))
        position += size
    return samples


def play(rng: Generator, samples: list[Sample], notes: list[Note], expression: Expression | None) -> np.ndarray:
    track, ticks = np.zeros(CLIP_LENGTH, np.float32), np.arange(CLIP_LENGTH) * (CONTROL_RATE / RATE)
    bends = expression.bend_semitones if expression else np.zeros(1)
    speeds = np.interp(ticks, np.arange(len(bends)), np.exp2(bends / 12))
    envelope, release_s = fx.decay(CLIP_LENGTH, log_uniform(rng, 0.8, 6)), log_uniform(rng, 0.015, 0.08)
    for note in notes:
        first, period = round(note.start_s * RATE), RATE / hertz(note.key)
        sample = min(samples, key=lambda sample: abs(np.log(sample.period / period)))
        positions = np.cumsum(speeds[first : first + round((note.duration_s + release_s) * RATE)])
        positions *= sample.period / period
        if sample.loop:
            start, end = sample.loop
            positions = np.where(positions < end, positions, start + (positions - start) % (end - start))
        sound = np.interp(positions, np.arange(len(sample.audio)), sample.audio, right=0) * envelope[: len(positions)]
        fx.add_at(track, note.start_s, fx.faded(sound, release_s) * (note.velocity / 100) ** 2)
    return track


def strummed(rng: Generator, strums: list[Strum], song: Song) -> np.ndarray:
    """Play the song's chords with a real guitarist's strums, each retuned by up to two semitones."""
    track, capo = np.zeros(CLIP_LENGTH, np.float32), rng.integers(-1, 2)
    bar, held = pattern(rng, pick(rng, song.style.chord_rhythms)), pick(rng, (1, 1, 1, 0.6))
    for step, start_s, gap_s in song.strokes(rng, bar, 0.005):
        wanted = (song.interval(step, 2) == 3, step % (2 if bar[1::2].any() else 4) != 0)
        shifts = {
            index: (song.root(step, 0) - strum.pitch_class + 6) % 12 - 6
            for index, strum in enumerate(strums)
            if (strum.is_minor, strum.is_upstroke) == wanted
        }
        index = min(shifts, key=lambda index: abs(shifts[index] - capo) + 0.9 * rng.random())
        length = round((held * gap_s + 0.04) * RATE)
        sound = fx.sped_up(strums[index].audio[: 2 * length], 2 ** (shifts[index] / 12))[:length]
        fx.add_at(track, start_s - 0.01, fx.faded(sound, 0.04) * fx.from_db(rng.normal(-3 * wanted[1], 2)))
    return track
