"""Runs the real window for benchmarks. It needs a display, such as `xvfb-run -s "-screen 0 1920x1080x24"`."""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from PySide6.QtCore import QEventLoop, Qt, QTimer

from workbench.ui import warm_up
from workbench.ui.application import create_application
from workbench.ui.shell.window import Window


@contextmanager
def scratch_folder():
    """Also for the decoded audio and the settings, so that every run starts cold."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(STEM_WORKBENCH_CACHE=f"{folder}/cache", STEM_WORKBENCH_STATE=f"{folder}/state")
        yield Path(folder)


def run_until(condition, timeout=120):
    """Run the event loop, and return the seconds it took."""
    start, loop, timer = time.perf_counter(), QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: (condition() or time.perf_counter() > start + timeout) and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    assert time.perf_counter() < start + timeout, "timed out"
    return time.perf_counter() - start


def run_for(seconds):
    end = time.perf_counter() + seconds
    run_until(lambda: time.perf_counter() >= end, seconds + 60)


def settle(window):
    run_for(0.05)
    run_until(lambda: window.timeline.complete and not window.workspace.session.busy and not warm_up.is_preparing())


@contextmanager
def open_window():
    create_application()
    window = Window()
    window.resize(1600, 1000)
    window.show()
    run_until(warm_up.plots_ready.is_set)
    run_until(lambda: not warm_up.is_preparing())
    try:
        yield window
    finally:
        window.workspace.close()


def open_file(window, path):
    """The seconds until the first tile is painted, and until all are."""
    session, pane, before = window.workspace.session, window.timeline.panes[0], window.workspace.session.library
    start = time.perf_counter()
    window.workspace.documents.open([path])
    run_until(lambda: session.library is not before and next(pane.tiles(), None))
    window.timeline.repaint()
    first = time.perf_counter() - start
    run_until(lambda: window.workspace.overview.complete and window.timeline.complete)
    window.timeline.repaint()
    return first, time.perf_counter() - start
