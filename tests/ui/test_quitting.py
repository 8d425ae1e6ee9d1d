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
        timer = QTimer(self, interval=5)
        timer.timeout.connect(lambda: ({moment}) and self.close())
        timer.start()

application.Window = Window
status = application.run_window([], demo=True)
print(status, QApplication.topLevelWidgets(), warm_up.is_preparing())
"""


@pytest.mark.parametrize("moment", ["warm_up.is_preparing()", "self.findChild(QGraphicsView)"])
def test_nothing_is_left_for_the_interpreter_to_shut_down(moment):
    run = subprocess.run([sys.executable, "-c", QUIT_WHEN.format(moment=moment)], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "0 [] False\n"), run.stderr
