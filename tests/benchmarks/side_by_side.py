"""Times this checkout and another in turns, and fails where this one is slower: --against CHECKOUT.

Noise only ever adds time, so each side's fastest run counts. A job that looks slower gets more turns before it misses.
"""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial

import numpy as np

from tests.benchmarks import probe
from tests.benchmarks.harness import CHECKOUT, Result, main, options, report, size
from tests.benchmarks.material import write_song
from tests.benchmarks.sweep import BUILT_IN, Checkout, command_jobs, python_jobs

MAX_RATIO = 1.1
MAX_MEAN_RATIO = 1.05
"""The mean over many jobs is steadier than any one of them."""
JITTER_S = 0.003
OPEN = """
import sys
from pathlib import Path
from tests.benchmarks.driving import open_file, open_window
with open_window() as window:
    print(min(open_file(window, Path(path))[1] for path in sys.argv[1:]))
"""


def fastest(ours, theirs, least_turns, most_turns):
    """Each side's fastest run, and the largest ratio of the two that is within noise. A side returns its seconds."""
    times = {ours: [], theirs: []}
    for turn in range(most_turns):
        # Each side goes first in every other turn.
        for side in (theirs, ours) if turn % 2 else (ours, theirs):
            times[side].append(side())
        ours_s, theirs_s = min(times[ours]), min(times[theirs])
        if turn + 1 >= least_turns and ours_s <= MAX_MEAN_RATIO * theirs_s + JITTER_S:
            break
    return ours_s, theirs_s, MAX_RATIO + JITTER_S / theirs_s


def compare(title, jobs, sides, turns):
    """`jobs` holds functions that take a side and return seconds. `turns` are the fewest and the most."""
    ratios = []
    for job, measure in jobs.items():
        ours_s, theirs_s, limit = fastest(*(partial(measure, side) for side in sides), *turns)
        ratios.append(ours_s / theirs_s)
        report(f"{title}: {job}", f"{ours_s:.3f} s against {theirs_s:.3f} s", Result(ratios[-1], "×", at_most=limit))
    if len(ratios) > 2:
        report(f"{title}: geometric mean", Result(np.exp(np.mean(np.log(ratios))), "×", at_most=MAX_MEAN_RATIO))


def checkouts():
    return Checkout(CHECKOUT), Checkout(options.against or sys.exit("Name the other checkout with --against."))


def known_to(checkout, jobs):
    """Leave out the methods that a checkout does not have yet."""
    listing = checkout.run("-m", "workbench", "methods")[2]
    unknown = [f"method {name}" for name in BUILT_IN if f"\n{name}: " not in listing]
    report("Methods in both checkouts, and those left out", Result(len(BUILT_IN) - len(unknown), at_least=1), *unknown)
    return {job: value for job, value in jobs.items() if job not in unknown}


def commands():
    sides, path = checkouts(), write_song("song.wav", size(180, 20))
    lines = known_to(sides[1], command_jobs(list))
    jobs = {job: lambda side, line=line: side.command(line, path)[0] for job, line in lines.items()}
    compare("Command", jobs, sides, size((4, 9), (2, 4)))


def ask(job, process):
    print(job, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def python():
    sides, path, processes = checkouts(), write_song("song.wav", size(180, 20)), []
    with ExitStack() as stack:
        for side in sides:
            state = stack.enter_context(tempfile.TemporaryDirectory())
            process = side.start([probe.__file__, path], state, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            processes.append(stack.enter_context(process))
        compare("Python", {job: partial(ask, job) for job in known_to(sides[1], python_jobs(list))}, processes, (4, 9))


def window():
    """It needs a display."""
    sides, paths = checkouts(), [write_song(f"song-{copy}.wav", 180 + copy) for copy in range(3)]
    compare("Window", {"launch → window": Checkout.launch}, sides, (5, 9))
    opening = {"open → complete picture, 3 minutes": lambda side: float(side.run("-c", OPEN, *paths)[2])}
    compare("Window", opening, sides, size((4, 9), (2, 4)))


if __name__ == "__main__":
    main(commands, python, window)
