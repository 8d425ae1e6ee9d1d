import errno
import os
import signal
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """The folder of an empty cache for each test."""
    monkeypatch.setenv("STEM_WORKBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "decoded"


@pytest.fixture(scope="session")
def song():
    """Six seconds of stereo at 44.1 kHz, on 16-bit steps, in which no moment is like another."""
    time = np.arange(6 * 44100) / 44100
    sweeps = 0.4 * np.sin(2 * np.pi * np.outer([200, 330], time + time**2 / 4))
    hiss = np.random.default_rng(0).normal(0, 0.01, sweeps.shape) * (1 + np.sin(3 * time))
    return (np.rint((sweeps + hiss) * 32768) / 32768).astype(np.float32)


@pytest.fixture(scope="session")
def encoded_songs():
    """Many tests want the song in the same lossy format, which is slow to encode."""
    return {}


@pytest.fixture
def saved(tmp_path, song, encoded_songs):
    """Writes audio with libsndfile, which shares no code with the decoder."""

    def save(name, audio=song, rate=44100, subtype=None, **options):
        path, key = tmp_path / name, repr((name, rate, subtype, options))
        if audio is song and key in encoded_songs:
            path.write_bytes(encoded_songs[key])
            return path
        with soundfile.SoundFile(path, "w", rate, len(audio), subtype, **options) as file:
            for start in range(0, audio.shape[1], 32768):
                file.write(audio.T[start : start + 32768])
        if audio is song:
            encoded_songs[key] = path.read_bytes()
        return path

    return save


@pytest.fixture
def disk_full_after():
    """Makes the system refuse to grow any file past a size, as a full disk does. Yields its words for that."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield os.strerror(errno.EFBIG).lower()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
            signal.signal(signal.SIGXFSZ, handler)

    return limited
