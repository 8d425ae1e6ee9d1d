"""What the benchmarks of the window and the engine share."""

import multiprocessing
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

import workbench
from workbench.methods.pretrained import Pretrained
from workbench.methods.registry import METHODS

SWEPT_SECONDS = (10, 180, 3600)
SWEPT_METHODS = [name for name, method in METHODS.items() if not issubclass(method, Pretrained)]
# Twenty times the audio may take a half more than twenty times as long, for this is one noisy run.
_LINEAR_SLACK = 1.5
_MAX_MB = 700


def song(seconds=180):
    """A real stereo song, repeated if it is too short."""
    audio, rate = workbench.load(Path(os.environ["STEM_WORKBENCH_CORPUS"]) / "long" / "chaos_god.ogg")
    return np.tile(audio, -(-seconds * rate // audio.shape[1]))[:, : seconds * rate].copy(), rate


def write_song(path, seconds, rate=None):
    """As 16-bit WAV with room for louder stems, without holding more than three minutes in memory."""
    audio, own_rate = song(min(seconds, 180))
    remaining = seconds * (rate or own_rate)
    with soundfile.SoundFile(path, "w", rate or own_rate, 2, "PCM_16") as file:
        while remaining > 0:
            file.write(audio[:, :remaining].T / 2)
            remaining -= audio.shape[1]
    return path


def write_song_apart(path, seconds):
    """In another process, so that it does not count towards our memory."""
    process = multiprocessing.get_context("spawn").Process(target=write_song, args=(path, seconds))
    process.start()
    process.join()
    return path


def median_time(function, runs=5):
    """After one run that loads and compiles."""
    function()
    return float(np.median([timed(function) for _ in range(runs)]))


def timed(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def report(name, value, unit, at_most=None, at_least=None):
    target = f"≤ {at_most:g}" if at_most is not None else f"≥ {at_least:g}" if at_least is not None else ""
    missed = (at_most is not None and value > at_most) or (at_least is not None and value < at_least)
    print(f"{name:<62}{value:>9.4g} {unit:<4}{target:<9}{'MISSED' if missed else ''}", flush=True)


def sweep_row(job, times, megabytes=0):
    growth = times[-1] / times[-2] / (SWEPT_SECONDS[-1] / SWEPT_SECONDS[-2])
    columns = "".join(f"{seconds:>9.2f} s" for seconds in times) + (f"{megabytes:>7.0f} MB" if megabytes else "")
    missed = "  MISSED: steeper than linear" * (growth > _LINEAR_SLACK) + "  MISSED: memory" * (megabytes > _MAX_MB)
    print(f"{job:<34}{columns}{missed}", flush=True)


@contextmanager
def scratch_folder():
    """Also for the decoded audio and the settings, so that every run starts cold."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STEM_WORKBENCH_CACHE=f"{folder}/cache", STEM_WORKBENCH_STATE=f"{folder}/state")
        yield Path(folder)
