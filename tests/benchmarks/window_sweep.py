"""Every method, view and export on 10 s, 3 min and 60 min, in the window.

    python -m tests.benchmarks.window_sweep [JOB...]

The whole file is in view. Each job has a window of its own, so that it finds nothing cached and its memory is its own.
"""

import multiprocessing
import resource
import shutil
import sys
import time
from functools import partial

from tests.benchmarks.common import SWEPT_METHODS, SWEPT_SECONDS, scratch_folder, sweep_row, write_song_apart
from tests.benchmarks.driving import open_file, open_window, run_until, settle
from tests.ui.gestures import pick
from workbench.io.encoding.encoder import FORMATS
from workbench.methods.registry import METHODS
from workbench.spectrograms.inspector import INSPECTIONS
from workbench.spectrograms.settings import SCALES

WARM_UP_S = 4


def until_idle(window, act):
    session, start = window.workspace.session, time.perf_counter()
    act()
    run_until(lambda: not session.busy and session.rendition.project.steps == session.project.steps, 600)
    run_until(lambda: window.timeline.complete and not session.busy, 600)
    window.repaint()
    return time.perf_counter() - start


def export(window, folder, what="stems", format="wav"):
    panel = window.export
    panel.present()
    pick(panel.what, what)
    pick(panel.format, format)
    panel.folder.edit.setText(str(folder / "out"))
    seconds = until_idle(window, panel.start.click)
    shutil.rmtree(folder / "out")
    return {"": seconds}


def separate(method, window, folder):
    """The export is counted with the lanes, since a short song's is served from what they left in the cache."""
    drawn = until_idle(window, partial(window.separate.add_step, METHODS[method]))
    return {": lanes complete": drawn, ": and exported": drawn + export(window, folder)[""]}


def view(scale, window, folder):
    """With a window length that opening the file has not drawn."""
    changes = {"scale": scale, "window_length": 2048}
    return {"": until_idle(window, partial(window.workspace.viewport.change_view, 0, changes))}


def inspect(title, window, folder):
    window.docks["Inspector"].bring_up()
    window.inspector.choose(next(kind.title for kind in INSPECTIONS if kind.title != title))
    settle(window)
    return {"": until_idle(window, partial(window.inspector.choose, title))}


JOBS = {method: partial(separate, method) for method in SWEPT_METHODS}
JOBS |= {scale: partial(view, scale) for scale in SCALES}
JOBS |= {kind.title: partial(inspect, kind.title) for kind in INSPECTIONS}
JOBS |= {name: partial(export, what="mix", format=name) for name in FORMATS}
JOBS["binaural"] = partial(export, what="binaural")


def measure(job, folder, paths):
    """The hour comes right after the first file, which only loads and compiles, so that the peak is the hour's."""
    results, peaks = {}, {}
    with open_window() as window:
        for seconds in (WARM_UP_S, *reversed(SWEPT_SECONDS)):
            window.workspace.viewport.change_view(0, {"scale": "log", "window_length": 4096})
            open_file(window, paths[seconds])
            settle(window)
            results[seconds] = JOBS[job](window, folder)
            peaks[seconds] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    for part in results[WARM_UP_S]:
        sweep_row(job + part, [results[seconds][part] for seconds in SWEPT_SECONDS], peaks[max(SWEPT_SECONDS)])


def main(*chosen):
    with scratch_folder() as folder:
        paths = {s: write_song_apart(folder / f"{s}.wav", s) for s in (WARM_UP_S, *SWEPT_SECONDS)}
        for job in chosen or JOBS:
            process = multiprocessing.get_context("spawn").Process(target=measure, args=(job, folder, paths))
            process.start()
            process.join()
            assert process.exitcode == 0, job


if __name__ == "__main__":
    main(*sys.argv[1:])
