"""Every method, view and export on 10 s, 3 min and 60 min, without the window.

python -m tests.benchmarks.sweep commands|python [JOB...]
"""

import os
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import workbench
from tests.benchmarks.common import SWEPT_METHODS, SWEPT_SECONDS, song, sweep_row, timed, write_song_apart
from workbench.io.encoding.encoder import FORMATS
from workbench.spectrograms.settings import SCALES


def run(scratch, *words):
    """Seconds and peak megabytes, with the file not yet decoded."""
    environment = {**os.environ, "STEM_WORKBENCH_CACHE": str(scratch)}
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    child = os.posix_spawn(sys.executable, [sys.executable, "-m", "workbench", *words], environment, file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    shutil.rmtree(scratch)
    assert status == 0, words
    return seconds, usage.ru_maxrss / 1000


def commands(chosen):
    """From start to written files."""
    jobs = {method: f"separate SONG --method {method} -o OUT" for method in SWEPT_METHODS}
    jobs |= {scale: f"picture SONG --set scale={scale} -o OUT.png" for scale in SCALES}
    jobs |= {name: f"separate SONG --method merge --format {name} -o OUT" for name in FORMATS}
    jobs["binaural"] = "spatialize SONG@30 -o OUT.wav"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name) / "scratch"
        songs = [write_song_apart(Path(name) / f"{seconds}.wav", seconds) for seconds in SWEPT_SECONDS]
        for job in chosen or jobs:
            words = [word.replace("OUT", str(scratch / "out")) for word in jobs[job].split()]
            _, *results = (run(scratch, *(w.replace("SONG", str(path)) for w in words)) for path in (songs[0], *songs))
            sweep_row(job, [seconds for seconds, _ in results], results[-1][1])


def score(audio, rate):
    references = {"left": audio[0], "right": audio[1]}
    workbench.score(references, {name: np.clip(true, -0.3, 0.3) for name, true in references.items()}, rate)


def python(chosen):
    """From arrays to arrays."""
    jobs = {method: partial(workbench.separate, method=method) for method in SWEPT_METHODS}
    jobs |= {scale: partial(workbench.spectrogram, scale=scale) for scale in SCALES}
    jobs |= {"binaural": lambda audio, rate: workbench.spatialize([(audio, 30)], rate), "score": score}
    songs = [song(seconds) for seconds in SWEPT_SECONDS]
    for job in chosen or jobs:
        sweep_row(job, [timed(partial(jobs[job], *arguments)) for arguments in (songs[0], *songs)][1:])


if __name__ == "__main__":
    {"commands": commands, "python": python}[sys.argv[1]](sys.argv[2:])
