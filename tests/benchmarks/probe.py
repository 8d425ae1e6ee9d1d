"""Times jobs in any checkout, so it uses only the public functions.

`python probe.py FILE` reads a job's name from each line of input, does it to that audio, and prints the seconds.
"""

import sys
import time

import numpy as np

import workbench


def call(job, audio, rate):
    match job.split():
        case ["method", name]:
            workbench.separate(audio, rate, name)
        case ["view", scale]:
            workbench.spectrogram(audio, rate, scale=scale)
        case ["export", "binaural"]:
            workbench.spatialize([(audio, 30)], rate)
        case ["score", "two", "stems"]:
            references = {"left": audio[0], "right": audio[1]}
            workbench.score(references, {name: np.clip(true, -0.3, 0.3) for name, true in references.items()}, rate)
        case _:
            raise ValueError(f"there is no job called {job!r}")


if __name__ == "__main__":
    audio, rate = workbench.load(sys.argv[1])
    for job in sys.stdin:
        start = time.perf_counter()
        call(job, audio, rate)
        print(time.perf_counter() - start, flush=True)
