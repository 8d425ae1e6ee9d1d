"""Snapshots and the blind test, as a user drives them."""

import csv

import numpy as np
import pyloudnorm
import pytest
import soundfile
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QFileDialog, QLineEdit, QSlider, QWidget

from tests.support import RATE, tone
from tests.ui.gestures import LEFT, banners, click, press, type_into
from workbench.app import chain
from workbench.app.monitor import Lanes, Selection
from workbench.evaluation.listening_tests.file_format import load_test
from workbench.evaluation.listening_tests.model import HIDDEN_REFERENCE, ListenerRun, Rating
from workbench.evaluation.listening_tests.record import Record
from workbench.methods.filter_split import FilterSplit
from workbench.playback.mixer import Mixer
from workbench.playback.protocol import Controls, Delivery, DeviceStatus
from workbench.project.steps import Input

FRAMES = 512


class Device:
    """Stands in for the audio process with its real mixer, which the test pulls at its own pace."""

    problem, devices = "", ()

    def __init__(self, rate, choice, wake):
        self.mixer, self._wake, self.lanes = Mixer(FRAMES), wake, ()

    @property
    def status(self):
        return DeviceStatus(seek_number=self.mixer.seek_number, position=self.mixer.position, heard=self.mixer.position)

    def send(self, order):
        if isinstance(order, Controls):
            self.mixer.controls = order
        elif isinstance(order, Delivery):
            self.mixer.receive(order)
            self.lanes = order.lanes

    def pull(self, count):
        return np.concatenate([self.mixer.pull() for _ in range(count)], axis=1)

    def check(self):
        self._wake()

    close = join = check


@pytest.fixture
def song(tmp_path):
    soundfile.write(path := tmp_path / "song.wav", (tone(100, 3) + tone(1000, 3, level=0.05)).T, RATE, "FLOAT")
    return path


@pytest.fixture
def devices(monkeypatch):
    made = []
    monkeypatch.setattr("workbench.playback.player.Link", lambda *how: made.append(Device(*how)) or made[-1])
    return made


@pytest.fixture
def window(devices, window, settle):
    """With the loud low tone kept as a snapshot, and the soft high one as the present work."""
    session = window.workspace.session
    chain.add_step(session, FilterSplit(cutoff_hz=400), (Input(),))
    session.edit(session.project.soloing("step-1/low"))
    settle(window)
    click(window.compare_bar.buttons["A"])
    press(window, "2")
    window.docks["Compare"].bring_up()
    settle(window)
    return window


def test_a_and_b_switch_without_a_gap_at_one_loudness_and_edit_nothing(window, devices, qtbot, settle):
    session, monitor = window.workspace.session, window.workspace.monitor
    work = session.project
    press(window, "Space")
    (device,) = devices
    heard = []
    for _ in range(3):
        qtbot.waitUntil(lambda: device.lanes == tuple(monitor.player.controls.gains)[-1])
        qtbot.waitUntil(lambda: len(device.mixer._generations[0].blocks) > 4)
        heard.append(device.pull(40))
        press(window, "C")
        heard.append(device.pull(2))  # Before the next one can be ready, the old one has to go on.
        settle(window)
    sound, (a, b) = np.concatenate(heard, axis=1)[0], (heard[n][:, FRAMES:] for n in (2, 4))
    assert [round(np.abs(np.fft.rfft(side[0], RATE)).argmax(), -1) for side in (a, b)] == [100, 1000]
    assert np.ptp([pyloudnorm.Meter(RATE).integrated_loudness(side.T) for side in (a, b)]) < 0.1
    assert np.abs(sound).reshape(-1, FRAMES).max(axis=1).min() > 0.02
    assert np.abs(np.diff(sound[FRAMES:])).max() < 1.1 * np.abs(np.diff(b[0])).max()
    assert session.project == work
    press(window, "1")
    assert monitor.heard == Lanes()


def test_snapshots_are_renamed_returned_to_and_deleted_undoably(window, settle):
    session, cards = window.workspace.session, window.snapshots.cards
    type_into(cards["snapshot-1"].name, "<b>Low</b> & co")
    work = session.project
    assert work.snapshots[0].name == "<b>Low</b> & co"
    click(cards["snapshot-1"].edit)
    assert session.project.fader("step-1/low").solo
    click(cards["snapshot-1"].delete)
    assert not session.project.snapshots
    for key in ("Ctrl+Z", "Ctrl+Z"):
        press(window, key)
    assert session.project == work
    press(window, "K")
    settle(window)
    type_into(cards["snapshot-2"].name, "<b>Low</b> & co")
    assert "already" in banners(window)


def everything_shown(window):
    """All that a listener, or a screen reader, can learn from both windows."""
    return [
        (w.accessibleName(), w.toolTip(), w.property("text"), w.property("checked"), w.property("role"))
        for w in window.findChildren(QWidget)
        if w.isVisible() and w is not window.transport.clock
    ]


def test_a_blind_test_from_setting_up_to_export(window, settle, qtbot, tmp_path):
    session, monitor = window.workspace.session, window.workspace.monitor
    press(window, "K")
    monitor.select(Selection(RATE // 2, RATE))
    click(window.snapshots.test)
    dialog = window.blind_test
    testing, page, results, work = dialog.testing, dialog.rating, dialog.results, session.project
    qtbot.waitUntil(dialog.isActiveWindow)
    click(dialog.setting_up.items.add)
    type_into(dialog.setting_up.items.fields[1], "0.6")
    click(dialog.setting_up.items.add)
    assert "must last" in dialog.notice.text()
    type_into(dialog.setting_up.items.fields[1], "1.5")
    click(dialog.setting_up.items.add)
    click(dialog.setting_up.create_test)
    qtbot.waitUntil(results.isVisible)
    controls = [w for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider) for w in dialog.findChildren(kind)]
    assert all(
        w.accessibleName() and w.toolTip() for w in controls if not w.objectName() and not w.inherits("QScrollBar")
    )

    def start():
        type_into(results.listener, "=Zoe")
        qtbot.waitUntil(lambda: page.isVisible() and page.reference.isEnabled())

    def rate_all():
        for place, condition in enumerate(testing.trial.order):
            press(dialog, str(place + 1))
            assert monitor.heard.signal is testing.trial.stimuli[condition]
            press(dialog, "End" if condition == HIDDEN_REFERENCE else "PgDown")

    # The transport bar's text changes when the search for a beat ends, which is no clue to the order.
    qtbot.waitUntil(lambda: not window.workspace.beats.is_finding)
    start()
    press(dialog, "1")
    settle(window)
    shown, order = everything_shown(window), list(testing.trial.order)
    testing.trial.order[:] = order[1:] + order[:1]
    press(dialog, "1")
    settle(window)
    assert everything_shown(window) == shown
    testing.trial.order[:] = order

    QTest.mouseClick(page.scales[1], LEFT, pos=QPoint(5, page.scales[1].height() - 1))
    assert not page.next.isEnabled()
    qtbot.waitUntil(lambda: not session.busy)
    assert load_test(testing.path).ratings == {ListenerRun("=Zoe"): {testing.trial.item: {order[1]: 0}}}
    path = testing.path
    path.unlink()
    path.mkdir()
    press(dialog, "Up")
    qtbot.waitUntil(lambda: "not being saved" in dialog.notice.text())
    path.rmdir()
    rate_all()
    qtbot.waitUntil(dialog.notice.isHidden)
    click(page.leave)
    assert monitor.heard == Lanes() and not monitor.playing
    click(results.another)
    testing.open(path)
    qtbot.waitUntil(results.isVisible)
    start()
    assert page.heading.text() == "=Zoe: item 2 of 2"
    rate_all()
    click(page.next)
    assert session.project == work

    click(results.reveal)
    qtbot.waitUntil(lambda: "over 2 items" in results.basis.text())
    click(results.ratings)
    dialog.findChild(QFileDialog).fileSelected.emit(str(tmp_path / "ratings.csv"))
    qtbot.waitUntil(lambda: "Saved" in dialog.notice.text())
    rows = list(csv.DictReader((tmp_path / "ratings.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 10
    assert {(row["listener"], row["score"]) for row in rows if row["condition"] == HIDDEN_REFERENCE} == {
        ("'=Zoe", "100")
    }


def test_a_soloed_stem_is_rated_against_its_truth_and_a_listener_can_repeat(window, settle, qtbot, tmp_path):
    for name, audio in (("bass", tone(100, 3)), ("flute", tone(1000, 3, level=0.05))):
        soundfile.write(tmp_path / f"{name}.wav", audio.T, RATE, "FLOAT")
    window.workspace.documents.add_stems([tmp_path / "bass.wav", tmp_path / "flute.wav"], "reference")
    settle(window)
    window.workspace.monitor.select(Selection(0, RATE))
    click(window.snapshots.test)
    dialog = window.blind_test
    testing, page, results = dialog.testing, dialog.rating, dialog.results
    click(dialog.setting_up.items.add)
    click(dialog.setting_up.create_test)
    qtbot.waitUntil(results.isVisible)
    assert "against the true bass." in results.summary.text()

    testing.begin("Somebody who leaves at once")
    testing.leave()
    settle(window)
    assert testing.trial is None

    # Another window finishes a first run, of which this one has not heard.
    elsewhere = Record(testing.path)
    for condition in testing.test.conditions:
        elsewhere.add(Rating(ListenerRun("Zoe"), 0, condition, 100))
    elsewhere.synchronise()
    type_into(results.listener, "zoe")
    qtbot.waitUntil(lambda: page.isVisible() and page.reference.isEnabled())
    assert page.heading.text() == "Zoe, run 2: item 1 of 1"
    spectrum = np.abs(np.fft.rfft(testing.trial.stimuli[HIDDEN_REFERENCE].read(0, RATE)[0]))
    assert spectrum[1000] < 1e-4 * spectrum[100]
    for place in range(len(testing.trial.order)):
        testing.rate(place, 90)
    click(page.next)
    settle(window)
    assert results.listeners.text() == "Zoe: 1 of 1 item finished, and 1 in a repeat."
    saved = load_test(testing.path)
    assert [saved.scores(run, 0)[HIDDEN_REFERENCE] for run in saved.runs_of("Zoe")] == [100, 90]
