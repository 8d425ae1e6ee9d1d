"""The real start and end of the program, in a process of its own."""

import subprocess
import sys

import pytest

QUIT_WHEN = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QGraphicsView
from workbench.ui import application, warm_up

class Window(application.Window):
    def __init__(self):
        super().__init__()
        self.workspace.session.rendered.connect(self.docks["View"].bring_up)  # It has plots.
        timer = QTimer(self, interval=5)
        timer.timeout.connect(lambda: ({moment}) and self.close())
        timer.start()

application.Window = Window
status = application.run_window([], demo=True)
print(status, QApplication.topLevelWidgets(), warm_up.is_preparing())
"""


@pytest.mark.parametrize("moment", ["warm_up.is_preparing()", "self.findChild(QGraphicsView)"])
def test_nothing_is_left_for_the_interpreter_to_shut_down(moment):
    program = QUIT_WHEN.format(moment=moment)
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout) == (0, "0 [] False\n"), run.stderr


STUCK_EXPORT = """
import sys, threading
from pathlib import Path
from workbench.engine.threads import scan_threads
from workbench.io.atomic import replacing

def write_for_ever():
    with replacing(Path(sys.argv[1])) as (temporary,):
        temporary.write_text("half")
        begun.set()
        threading.Event().wait()

begun = threading.Event()
scan_threads().submit(write_for_ever)
begun.wait()
"""


def test_work_that_ignores_its_cancellation_neither_outlasts_the_window_nor_leaves_half_a_file(tmp_path):
    (folder := tmp_path / "stems").mkdir()
    program = STUCK_EXPORT + QUIT_WHEN.format(moment="True")  # It closes even before the event loop has begun.
    run = subprocess.run([sys.executable, "-c", program, folder / "stem.wav"], capture_output=True, timeout=60)
    assert run.returncode == 0, run.stderr
    assert not list(folder.iterdir())
