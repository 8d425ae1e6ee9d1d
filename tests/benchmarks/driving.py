"""Drives the real window. Benchmarks and the scripts in packaging/ reach the window's objects only through this file.

`side_by_side` calls `open_window` and `open_file` in other checkouts too, so those two keep their signatures.
"""

import os
import time
from contextlib import contextmanager

# As in the app: a BLAS pool spins against our own threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from PySide6.QtCore import QEventLoop, Qt, QTimer

from workbench.app import chain
from workbench.engine.rendition import Rendition
from workbench.io.encoding.choice import Encoding
from workbench.project.steps import Input
from workbench.tasks.export import Destination
from workbench.ui import warm_up
from workbench.ui.application import create_application
from workbench.ui.shell.window import Window


def run_until(condition, timeout_s=600):
    """Run the event loop until the condition holds."""
    loop, deadline = QEventLoop(), time.perf_counter() + timeout_s
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: (condition() or time.perf_counter() > deadline) and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    assert time.perf_counter() < deadline, "timed out"


def run_for(seconds):
    end = time.perf_counter() + seconds
    run_until(lambda: time.perf_counter() >= end)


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
        window.hide()
        window.driver.close()


def session(window):
    return window.workspace.session


def monitor(window):
    return window.workspace.monitor


def viewport(window):
    return window.workspace.viewport


def is_idle(window):
    """Whether all background work is done, and the lanes show the present steps."""
    live = session(window)
    is_current = not live.rendition or live.rendition.project.steps == live.project.steps
    return is_current and not live.busy and window.timeline.complete and not warm_up.is_preparing()


def is_fitting(window):
    return session(window).fitting.busy


def is_exporting(window):
    return window.workspace.exporting.jobs.busy


def settle(window, calm_s=0.05):
    """Wait until the window is idle, and is so again after `calm_s`, since a timer may start more work."""
    while True:
        run_until(lambda: is_idle(window))
        run_for(calm_s)
        if is_idle(window):
            return


def open_file(window, path):
    """Return the seconds until the first tile is painted, and until all are."""
    pane, before = window.timeline.panes[0], session(window).library
    start = time.perf_counter()
    window.workspace.documents.open([path])
    run_until(lambda: session(window).library is not before and next(pane.tiles(), None))
    window.timeline.repaint()
    first = time.perf_counter() - start
    run_until(lambda: window.workspace.waveforms.overview.complete and window.timeline.complete)
    window.timeline.repaint()
    return first, time.perf_counter() - start


def open_demo(window):
    before = session(window).library
    window.workspace.documents.open_demo()
    run_until(lambda: session(window).library is not before and session(window).rendition)
    settle(window)


def add_step(window, separator, *addresses):
    """Add a step that takes these stems, or else the mixture."""
    chain.add_step(session(window), separator, tuple(map(Input, addresses)) or (Input(),))


def slider(window, step_id, parameter):
    return window.separate.cards[step_id].form.controls[parameter].slider


def window_length_slider(window):
    return window.docks["View"].content.transform.controls["window_length"].slider


def heard_signal(window):
    return session(window).rendition.mix(monitor(window).gains)


def keep_playing(window):
    if not monitor(window).playing:
        window.workspace.viewport.toggle_play()


def sweep_parameter(window, step_id, parameter):
    window.workspace.tuning.sweep(step_id, parameter)


def place_on_stage(window, address, **changes):
    window.workspace.cast.staging.move(address, changes)


def export_stems(window, folder, format):
    """Start an export without the panel."""
    window.workspace.exporting.audio(
        Rendition.stems, Destination(folder, Encoding(format)), None, lambda _: None, print
    )


def fill_in_export(window, folder, what, format):
    """Open the Export panel and make these choices in it. Return the button that starts the export."""
    panel = window.export
    panel.present()
    for box, choice in ((panel.what, what), (panel.format, format)):
        box.setCurrentIndex(box.findData(choice))
        box.activated.emit(box.currentIndex())
    panel.folder.edit.setText(str(folder))
    return panel.start


def set_export_folder(window, folder):
    window.settings.setValue("export_folder", str(folder))
