"""The audio that benchmarks run on."""

import os
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr

import workbench
from tests.benchmarks.harness import options, size, some
from tests.support import RATE

SONG_S = 180


def corpus():
    return Path(os.environ.get("STEM_WORKBENCH_CORPUS") or sys.exit("Set STEM_WORKBENCH_CORPUS to the recordings."))


def songs_with(stem):
    """The folders of the multitrack songs that have this stem."""
    return some(path.parent for path in sorted(corpus().glob(f"multitrack/*/{stem}.flac")))


def load(path):
    """Read a file at `RATE`."""
    audio, rate = workbench.load(path)
    return soxr.resample(audio.T, rate, RATE).T


def shifted(audio, semitones):
    return soxr.resample(audio.T, RATE * 2 ** (semitones / 12), RATE).T


def _song_blocks(samples):
    """Yield the first three minutes of a real stereo song, over and over, shaped (samples, channels)."""
    for start in range(0, samples, SONG_S * RATE):
        frames = min(SONG_S * RATE, samples - start)
        yield from soundfile.blocks(corpus() / "long" / "chaos_god.ogg", 2**16, frames=frames, dtype="float32")


def song(seconds=None):
    """Three minutes unless told, or 15 s in a quick run."""
    return np.concatenate(list(_song_blocks((seconds or size(SONG_S, 15)) * RATE))).T.copy()


def write_song(name, seconds, rate=RATE):
    """Write a 16-bit file with room for louder stems. It goes block by block, so as not to count as our memory."""
    path = options.scratch / name
    with soundfile.SoundFile(path, "w", rate, 2, "PCM_16") as file:
        for block in _song_blocks(seconds * rate):
            file.write(block / 2)
    return path
