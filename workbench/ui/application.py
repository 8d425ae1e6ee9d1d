"""Starts the window, with the process-wide settings that keep it responsive."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from workbench.engine.allocator import keep_heap_small, reuse_large_blocks
from workbench.io.atomic import remove_unfinished
from workbench.tasks.show import has_display
from workbench.ui import warm_up
from workbench.ui.shell.window import Window

_COLLECT_MS = 1000
_FULL_COLLECTION_EVERY = 60
_EXIT_GRACE_S = 1.0


def create_application() -> QApplication:
    # The render thread has to win the GIL back after every NumPy call. Much shorter, and painting is chopped up.
    sys.setswitchinterval(0.003)
    # Qt would have other threads scale each tile, and hold the GIL while they wait for a core.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    keep_heap_small()
    reuse_large_blocks()
    existing = QApplication.instance()
    application = existing if isinstance(existing, QApplication) else QApplication(["stem-workbench"])
    application.setApplicationName("Stem Workbench")
    application.setDesktopFileName("stem-workbench")
    application.setStyle("Fusion")
    _collect_garbage_on_this_thread(application)
    return application


def _collect_garbage_on_this_thread(application: QApplication) -> None:
    """A collection on a worker destroys dropped plot widgets there, which deadlocks."""
    gc.disable()
    timer = QTimer(application, interval=_COLLECT_MS)
    timer.timeout.connect(lambda: gc.collect(2 if gc.get_count()[2] >= _FULL_COLLECTION_EVERY else 1))
    timer.start()


def run_window(paths: Sequence[Path], demo: bool, plugins: Sequence[Path] = ()) -> int:
    if not has_display():
        print("stem-workbench: there is no display for the window. See --help for the commands.", file=sys.stderr)
        return 1
    application = create_application()
    window = Window()
    session = window.workspace.session

    def report(kind: type[BaseException], error: BaseException, traceback: object) -> None:
        if isinstance(error, Exception):
            session.fail(error)

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    for path in plugins:
        window.workspace.plugins.load(path)
    window.show()
    application.processEvents()
    if paths:
        window.workspace.documents.open(paths)
    elif demo:
        window.workspace.documents.open_demo()
    status = application.exec() if window.isVisible() else 0  # Ctrl+C may have closed it already.
    sys.excepthook = sys.__excepthook__
    # Left to the interpreter's shutdown, PySide would destroy its parts in an order that varies from run to run.
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    warm_up.stop()
    _end_process_soon(status)
    return status


def _end_process_soon(status: int) -> None:
    """Python waits for all workers before it exits, but a plug-in's code may ignore its cancellation for ever."""

    def end() -> None:
        time.sleep(_EXIT_GRACE_S)
        remove_unfinished()
        os._exit(status)

    threading.Thread(target=end, name="watchdog", daemon=True).start()
