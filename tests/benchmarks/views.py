"""How quickly the window draws, at 1600×1000: python -m tests.benchmarks.views"""

import compileall
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtWidgets import QApplication

import workbench
from tests.benchmarks.common import report, scratch_folder, write_song_apart
from tests.benchmarks.driving import open_file, open_window, run_for, run_until, settle
from workbench.app import chain
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.project.steps import Input

# The real entry point, which leaves as soon as its window has been painted.
LAUNCH = """
import os, sys
from PySide6.QtWidgets import QApplication
def painted(application):
    while not any(window.isExposed() for window in application.topLevelWindows()):
        application.processEvents()
    application.processEvents()
    os._exit(0)
QApplication.exec = painted
from workbench.__main__ import main
main()
"""


def launch_s():
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", LAUNCH], check=True)
    return time.perf_counter() - start


def window_change_ms(window):
    times = []
    for length in (1024, 8192, 2048, 512, 16384):
        start = time.perf_counter()
        window.view.transform.controls["window_length"].slider.setValue(int(np.log2(length / 32)))
        run_until(lambda: window.timeline.complete)
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - start))
        run_for(0.1)
    window.workspace.viewport.change_view(0, {"window_length": 4096})
    settle(window)
    return np.median(times)


def frame_ms(window):
    """From a pan or zoom step to the end of its painting, at 60 steps a second, while tiles are being computed."""
    viewport, times = window.workspace.viewport, []
    for step in range(240):
        start = time.perf_counter()
        if step % 120 < 60:
            viewport.zoom(0.95 if step < 120 else 1.05, viewport.start + viewport.span / 2)
        else:
            viewport.show(viewport.start + 0.02 * viewport.span, viewport.span)
        window.timeline.repaint()
        times.append(1000 * (time.perf_counter() - start))
        run_for(max(0.001, start + 1 / 60 - time.perf_counter()))
    return np.percentile(times, 95)


def peak_memory_mb(window, action):
    """Of the app and its audio process."""
    peak, process = [0], psutil.Process()

    def sample():
        peak[0] = max(peak[0], sum(member.memory_info().rss for member in [process, *process.children()]))

    action()
    sample()
    window.workspace.ticked.connect(sample)
    frame_ms(window)
    settle(window)
    return peak[0] / 1e6


def main():
    with scratch_folder() as folder:
        short = [write_song_apart(folder / f"short-{copy}.wav", 180) for copy in range(3)]
        long = write_song_apart(folder / "long.wav", 3600)
        # As after any installation or first start, even where the environment forbids writing bytecode.
        compileall.compile_dir(Path(workbench.__file__).parent, quiet=1)
        report("launch → window", np.median([launch_s() for _ in range(5)]), "s", 0.8)
        with open_window() as window:
            opened = [open_file(window, path)[1] for path in short]
            report("open → complete picture, 3 min WAV (slowest of three)", max(opened), "s", 0.4)
            settle(window)
            report("window length changed, 3 min in view", window_change_ms(window), "ms", 150)
            window.workspace.viewport.show(60 * 44_100, 10 * 44_100)
            settle(window)
            report("window length changed, 10 s in view", window_change_ms(window), "ms", 33)

            first, complete = open_file(window, long)
            report("open → first picture, 60 min WAV", first, "s", 0.5)
            report("open → complete picture, 60 min WAV", complete, "s", 3)
            memory = peak_memory_mb(window, lambda: settle(window))
            report("memory, 60 min, while zooming and panning", memory, "MB", 500)

            open_file(window, short[0])
            session = window.workspace.session
            chain.add_step(session, Hpss(margin=2), (Input(),))
            chain.add_step(session, FilterSplit(), (Input("step-1/harmonic"),))
            settle(window)
            report(f"pan or zoom, {len(window.timeline.rows)} lanes (95th percentile)", frame_ms(window), "ms", 16)


if __name__ == "__main__":
    main()
