"""A seeded random user works the real window while it plays. It needs a display.

It reports every unexpected failure, gaps in the sound, the slowest action and memory. A hang ends it with a traceback.
"""

import faulthandler
import logging
import os
import random
import sys
import time
import traceback

import numpy as np
import psutil
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QFileDialog, QMessageBox, QSlider

from tests.benchmarks import driving
from tests.benchmarks.driving import open_window, run_for
from tests.benchmarks.harness import Result, main, options, report, size
from tests.benchmarks.material import write_song
from tests.loopback import loopback
from tests.ui.gestures import drag, press, type_into, wheel
from workbench.methods.registry import METHODS
from workbench.ui.timeline.strip import Strip
from workbench.ui.widgets.number import InlineEdit

KEYS = (
    *"L0123HFZIGKCP+-",
    *("Home", "Esc", "Ctrl+Z", "Ctrl+Z", "Ctrl+Y", "Tab", "Tab", "Shift+Tab", "Delete", "PgDown"),
    *(held + arrow for held in ("", "Shift+") for arrow in ("Left", "Right", "Up", "Down")),
    *(f"Ctrl+{number}" for number in range(8)),
)
HANG_S = 30
SEED = int(os.environ.get("RANDOM_USER_SEED", 11))
TEXTS = ("0", "1", "-5", "33", "1000", "1e9", "abc", "", "0.5", "32768")
# These would leave the program, or reach the network.
AVOIDED = ("Show folder", "Download")


class RandomUser:
    def __init__(self, window, seed, path):
        self.window, self.random, self.song = window, random.Random(seed), path

    def any(self, kind, accepted=lambda widget: True):
        widgets = [w for w in self.window.findChildren(kind) if w.isVisible() and w.isEnabled() and accepted(w)]
        return self.random.choice(widgets) if widgets else None

    def point(self, widget):
        return self.random.uniform(0, widget.width()), self.random.uniform(0, widget.height())

    def press_button(self):
        def harmless(button):
            return not button.objectName() and not any(word in button.text() for word in AVOIDED)

        if button := self.any(QAbstractButton, harmless):
            menu = button.menu() if hasattr(button, "menu") else None
            if menu:
                menu.aboutToShow.emit()
            (self.random.choice(menu.actions()).trigger if menu and menu.actions() else button.click)()

    def choose(self):
        if box := self.any(QComboBox, QComboBox.count):
            box.setCurrentIndex(self.random.randrange(box.count()))
            box.activated.emit(box.currentIndex())

    def slide(self):
        if slider := self.any(QSlider):
            drag(slider, self.point(slider), self.point(slider))

    def type(self):
        if field := self.any(InlineEdit):
            type_into(field, self.random.choice(TEXTS))

    def draw(self):
        if strip := self.any(Strip):
            drag(strip, *(self.point(strip) for _ in range(self.random.randint(1, 3))))

    def scroll(self):
        if strip := self.any(Strip):
            modifier = self.random.choice([Qt.NoModifier, Qt.NoModifier, Qt.ShiftModifier, Qt.AltModifier])
            wheel(strip, *self.point(strip), self.random.randint(-12, 10), modifier)

    def key(self):
        # Enter works the pen in a lane. Elsewhere it could press one of the avoided buttons.
        in_lane = isinstance(self.window.focusWidget(), Strip)
        press(self.window, self.random.choice(KEYS + ("Return",) * 8 * in_lane))

    def rearrange(self):
        window, roll = self.window, self.random.random()
        for dialog in window.findChildren(QDialog):
            dialog.close()
        if roll < 0.15 or len(driving.session(window).project.steps) > 4:
            window.files.open_demo() if self.random.random() < 0.5 else window.files.open_paths([self.song])
        elif roll < 0.5 and driving.session(window).rendition:
            window.separate.add_step(self.random.choice(list(METHODS.values())))
        else:
            self.random.choice(list(window.docks.values())).bring_up()

    def act(self):
        weights = {self.press_button: 6, self.choose: 3, self.slide: 4, self.type: 1}
        weights |= {self.draw: 3, self.scroll: 2, self.key: 5, self.rearrange: 2}
        (action,) = self.random.choices(list(weights), list(weights.values()))
        action()
        return action.__name__


def actions():
    failures = {}

    def note(error):
        text = "".join(traceback.format_exception(error)[-4:])
        if not failures.setdefault(text, 0):
            print(text, flush=True)
        failures[text] += 1

    sys.excepthook = lambda kind, error, trace: note(error)
    logging.getLogger("workbench").addFilter(lambda record: record.exc_info and note(record.exc_info[1]))
    QFileDialog.getOpenFileNames = lambda *_, **__: ([], "")
    QFileDialog.getOpenFileName = QFileDialog.getSaveFileName = lambda *_, **__: ("", "")
    QFileDialog.getExistingDirectory = lambda *_, **__: ""
    QMessageBox.exec = lambda _: QMessageBox.StandardButton.Discard
    with loopback(), open_window() as window:
        driving.set_export_folder(window, options.scratch)
        driving.open_demo(window)
        user, player = RandomUser(window, SEED, write_song("song.wav", 180)), driving.monitor(window).player
        end = time.monotonic() + size(1200, 15)
        durations, memory, gaps = [], [], 0
        while time.monotonic() < end:
            faulthandler.dump_traceback_later(HANG_S, exit=True)
            start, starved = time.perf_counter(), player.status.starved
            action = user.act()
            QApplication.processEvents()
            durations.append(time.perf_counter() - start)
            driving.keep_playing(window)
            run_for(user.random.choice((0.002, 0.03, 0.2)))
            if player.status.starved > starved:
                gaps += player.status.starved - starved
                print(f"a gap after {action}, with", [step.separator for step in driving.session(window).project.steps])
            memory.append(psutil.Process().memory_info().rss / 1e6)
        faulthandler.cancel_dump_traceback_later()
    report(f"Unexpected errors in {len(memory):,} actions (seed {SEED})", Result(sum(failures.values()), at_most=0))
    report("Times that the sound broke off because a block was late", Result(gaps, at_most=0))
    report("Slowest action", Result(max(durations), "s"), Result(np.percentile(durations, 99), "s as 99th percentile"))
    quarters = " / ".join(f"{np.median(quarter):,.0f}" for quarter in np.array_split(memory, 4))
    report("Median memory in each quarter", f"{quarters} MB", Result(max(memory), "MB at the peak"))


if __name__ == "__main__":
    main(actions)
