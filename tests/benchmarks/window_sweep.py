"""Every method, view and export on 10 s, 3 min and 60 min, in the window. It needs a display.

The whole file is in view. Each job has a window of its own, so that it finds nothing cached and its memory is its own.
"""

import multiprocessing
import resource
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.benchmarks import driving
from tests.benchmarks.harness import chosen, main, options, some
from tests.benchmarks.material import write_song
from tests.benchmarks.sweep import BUILT_IN, lengths_s, report_lengths
from workbench.io.encoding.encoder import FORMATS
from workbench.methods.registry import METHODS
from workbench.spectrograms.inspector import INSPECTIONS
from workbench.spectrograms.settings import SCALES

WARM_UP_S = 4


def until_idle(window, act):
    start = time.perf_counter()
    act()
    driving.run_until(lambda: driving.is_idle(window))
    window.repaint()
    return time.perf_counter() - start


def export(window, folder, what="stems", format="wav"):
    seconds = until_idle(window, driving.fill_in_export(window, folder, what, format).click)
    shutil.rmtree(folder)
    return seconds


def separate(method, window, folder):
    """The export is counted with the lanes, since a short song's is served from what they left in the cache."""
    return until_idle(window, partial(window.separate.add_step, METHODS[method])) + export(window, folder)


def view(scale, window, folder):
    """With a window length that opening the file has not drawn."""
    return until_idle(window, partial(driving.viewport(window).change_view, 0, {"scale": scale, "window_length": 2048}))


def inspect(title, window, folder):
    window.docks["Inspector"].bring_up()
    window.inspector.choose(next(kind.title for kind in INSPECTIONS if kind.title != title))
    driving.settle(window)
    return until_idle(window, partial(window.inspector.choose, title))


def measure(job, paths, folder):
    """Return the seconds for each file, and the process's peak megabytes after each."""
    times, peaks = [], []
    with driving.open_window() as window:
        for path in paths:
            driving.viewport(window).change_view(0, {"scale": "log", "window_length": 4096})
            driving.open_file(window, path)
            driving.settle(window)
            times.append(job(window, folder))
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
    return times, peaks


def jobs():
    work = {f"method {name}": partial(separate, name) for name in some(BUILT_IN)}
    work |= {f"view {scale}": partial(view, scale) for scale in some(SCALES)}
    work |= {f"inspector: {kind.title}": partial(inspect, kind.title) for kind in some(INSPECTIONS)}
    work |= {f"export {name}": partial(export, what="mix", format=name) for name in some(FORMATS)}
    work["export binaural"] = partial(export, what="binaural")
    # The longest file comes right after the first, which only loads and compiles, so that the peak is the longest's.
    paths = [write_song(f"{seconds}.wav", seconds) for seconds in (WARM_UP_S, *reversed(lengths_s()))]
    for name, job in chosen(work).items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            times, peaks = process.submit(measure, job, paths, options.scratch / "out").result()
        report_lengths(name, times[:0:-1], peaks[1])


if __name__ == "__main__":
    main(jobs)
