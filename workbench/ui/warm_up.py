"""Loads the heavy libraries in the background once the window is up, so that no first click waits for them."""

import gc
import threading
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

icons_ready = threading.Event()
plots_ready = threading.Event()
_finished = threading.Event()
_unwanted = threading.Event()
_compiling: list[object] = []
_once = threading.Lock()


def start() -> None:
    if _once.acquire(blocking=False):
        # PySide makes each class when it is first used, and crashes or hangs if two threads do that at once.
        # QtAwesome and pyqtgraph ask for all classes, so these imports make them first, on the GUI thread.
        for module in ("qtpy.QtCore", "qtpy.QtGui", "qtpy.QtWidgets"):
            import_module(module)
        threading.Thread(target=_load, name="warm-up", daemon=True).start()


def stop() -> None:
    """Wait for the step under way, since the interpreter must not shut down in the middle of an import."""
    _unwanted.set()
    if _once.locked():
        _finished.wait()


def is_compiling() -> bool:
    """Whether code is being compiled, which happens on its first use only."""
    return bool(_compiling)


def is_preparing() -> bool:
    """Whether libraries are loading or code is being compiled."""
    return is_compiling() or (_once.locked() and not _finished.is_set())


def _load() -> None:
    # pyqtgraph asks for a submodule of colorama, which fails if another thread is importing the package for numba.
    modules = ("av", "scipy.fft", "cmap", "colorama", "workbench.ui.widgets.plot_canvas")
    steps: list[Callable[[], object]] = [partial(import_module, "qtawesome"), icons_ready.set]
    steps += [partial(import_module, module) for module in modules]
    # What is loaded by the end stays for good, and once frozen it slows no later collection.
    steps += [plots_ready.set, _watch_compiler, _load_first_kernel, gc.freeze]
    try:
        for step in steps:
            if not _unwanted.is_set():
                step()
    finally:
        _finished.set()


def _load_first_kernel() -> None:
    from workbench.api import separate

    separate(np.zeros(4096, np.float32), 44_100, "hpss")


def _watch_compiler() -> None:
    # The package first: asking for a submodule while another thread imports numba leaves that thread a half-made one.
    import_module("numba")
    from numba.core import event

    class Watcher(event.Listener):
        def on_start(self, event: Any) -> None:
            _compiling.append(event)

        def on_end(self, event: Any) -> None:
            del _compiling[-1:]

    event.register("numba:compile", Watcher())
