"""A seeded random user works the real window while it plays: python -m tests.benchmarks.random_user [SECONDS [SEED]]

It reports every unexpected failure, gaps in the sound, the slowest action and memory. A hang ends it with a traceback.
"""

import faulthandler
import logging
import random
import sys
import time
import traceback

import numpy as np
import psutil
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QFileDialog, QMessageBox, QSlider

from tests.benchmarks.common import report, scratch_folder, write_song_apart
from tests.benchmarks.driving import open_window, run_for, settle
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
TEXTS = ("0", "1", "-5", "33", "1000", "1e9", "abc", "", "0.5", "32768")
# These would leave the program, or reach the network.
AVOIDED = ("Show folder", "Download")


class RandomUser:
    def __init__(self, window, seed, song):
        self.window, self.random, self.song = window, random.Random(seed), song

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
        if roll < 0.15 or len(window.workspace.session.project.steps) > 4:
            window.files.open_demo() if self.random.random() < 0.5 else window.files.open_paths([self.song])
        elif roll < 0.5 and window.workspace.session.rendition:
            window.separate.add_step(self.random.choice(list(METHODS.values())))
        else:
            self.random.choice(list(window.docks.values())).bring_up()

    def act(self):
        actions = (
            self.press_button,
            self.choose,
            self.slide,
            self.type,
            self.draw,
            self.scroll,
            self.key,
            self.rearrange,
        )
        (action,) = self.random.choices(actions, (6, 3, 4, 1, 3, 2, 5, 2))
        action()
        return action.__name__


def main(seconds=1200, seed=0):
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
    with scratch_folder() as folder, loopback(), open_window() as window:
        workspace, song = window.workspace, write_song_apart(folder / "song.wav", 180)
        workspace.settings.setValue("export_folder", str(folder))
        workspace.documents.open_demo()
        settle(window)
        user, end, player = RandomUser(window, seed, song), time.monotonic() + seconds, workspace.listening.player
        durations, memory, gaps = [], [], 0
        while time.monotonic() < end:
            faulthandler.dump_traceback_later(HANG_S, exit=True)
            start, starved = time.perf_counter(), player.status.starved
            action = user.act()
            QApplication.processEvents()
            durations.append(time.perf_counter() - start)
            if not workspace.listening.playing:
                workspace.toggle_play()
            run_for(user.random.choice((0.002, 0.03, 0.2)))
            if player.status.starved > starved:
                gaps += player.status.starved - starved
                print(f"a gap after {action}, with", [step.separator for step in workspace.session.project.steps])
            memory.append(psutil.Process().memory_info().rss / 1e6)
        faulthandler.cancel_dump_traceback_later()
        report(f"unexpected failures in {len(memory)} actions", sum(failures.values()), "", 0)
        report("gaps: the sound broke off because a block was late", gaps, "", 0)
        report(
            f"slowest action (99th percentile {1000 * np.percentile(durations, 99):.0f})", 1000 * max(durations), "ms"
        )
        for quarter, part in enumerate(np.array_split(memory, 4), start=1):
            report(f"median memory in quarter {quarter} (most {part.max():.0f})", np.median(part), "MB")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
