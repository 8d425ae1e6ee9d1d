"""Recognises a file by its bytes, and audio by its samples, wherever they have been moved."""

import hashlib
from pathlib import Path

from workbench.core.arrays import Progress, no_progress
from workbench.io.decoding.decoded_file import DecodedAudio
from workbench.io.reading import reading

_BLOCK_SAMPLES = 2**16


def file_digest(path: Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    with reading(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sound_digest(audio: DecodedAudio, progress: Progress = no_progress) -> str:
    """The SHA-256 of fully decoded audio, in hexadecimal. Tags, permissions and lossless recoding do not change it.

    It covers the rate and each channel's own SHA-256, taken over little-endian 32-bit floats.
    Projects store it, so the definition must stay as it is.
    """
    channel_hashes = [hashlib.sha256() for _ in range(audio.channels)]
    for start in range(0, audio.available, _BLOCK_SAMPLES):
        progress(start / audio.available)
        block = audio.read(start, min(start + _BLOCK_SAMPLES, audio.available))
        for channel_hash, samples in zip(channel_hashes, block.astype("<f4", copy=False), strict=True):
            channel_hash.update(samples.data)
    parts = [str(audio.rate), *(channel_hash.hexdigest() for channel_hash in channel_hashes)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()
