"""Everything without the mouse."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QLineEdit, QSlider, QWidget

from tests.support import RATE
from tests.ui.gestures import lane_names, press
from workbench.separators.registry import METHODS
from workbench.ui.key_help import KeyHelp


def keys(window, *sequence):
    for key in sequence:
        press(window, key)


def tab_to(window, name):
    for _ in range(100):
        if window.focusWidget().accessibleName() == name:
            return
        press(window, "Tab")
    pytest.fail(f"Tab never reaches {name}")


def test_a_song_is_split_tuned_and_exported_by_keys_alone(window, settle, qtbot, song, tmp_path):
    press(window, "Ctrl+1")
    tab_to(window, METHODS["filter-split"].title)
    press(window, "Return")
    settle(window)
    assert lane_names(window) == ["low", "high"]
    assert window.focusWidget() is next(iter(window.separate.cards.values()))

    tab_to(window, "Cutoff value")
    qtbot.keyClicks(window.focusWidget(), "1k\r")
    assert window.workspace.session.project.steps[0].separator.cutoff_hz == 1000
    settle(window)
    keys(window, "2", "Tab", "Right")
    assert window.workspace.session.project.steps[0].separator.cutoff_hz > 1000
    assert [bool(gain) for gain in window.workspace.listening.gains.values()] == [False, True]

    window.workspace.settings.setValue("export_folder", str(tmp_path))
    press(window, "Ctrl+E")
    qtbot.waitUntil(window.export.isActiveWindow)
    press(window.export, "Return")
    qtbot.waitUntil(window.export.isHidden, timeout=30_000)
    stems = [soundfile.read(tmp_path / "song" / f"{name}.wav")[0] for name in ("low", "high")]
    np.testing.assert_allclose(sum(stems), soundfile.read(song)[0], atol=1e-5)


def test_tab_visits_every_control_in_view_once_and_no_other(window, settle, qtbot):
    window.separate.add_step(METHODS["pan"])
    settle(window)
    for number, dock in enumerate(window.docks.values(), start=1):
        press(window, f"Ctrl+{number}")
        assert dock.isAncestorOf(window.focusWidget())
        QApplication.processEvents()
        visited = []
        while window.focusWidget() not in visited:
            visited.append(window.focusWidget())
            qtbot.waitUntil(lambda: not window.focusWidget().visibleRegion().isEmpty())
            press(window, "Tab")
        controls = {
            widget
            for widget in window.findChildren(QWidget)
            if isinstance(widget, QAbstractButton | QComboBox | QLineEdit | QSlider) and not widget.objectName()
            if widget.isVisible() and widget.isEnabled() and widget.accessibleName()
        }
        assert controls <= set(visited)
        press(window, "Shift+Tab")
        assert window.focusWidget() is visited[-1]
    lanes = [visited.index(lane.strips[0]) for lane in window.timeline.rows.values()]
    assert visited.index(window.transport.play) < visited.index(window.separate.add) < lanes[0]
    assert lanes == sorted(lanes)


def test_a_patch_is_selected_zoomed_and_painted_by_keys(window, settle):
    listening, viewport = window.workspace.listening, window.workspace.viewport
    window.separate.add_step(METHODS["paint"])
    settle(window)
    keys(window, "Ctrl+0", "Down", *["Right"] * 10, "L", *["Shift+Left"] * 6, "Shift+Right")
    selection = listening.selection
    assert (selection.start / RATE, selection.stop / RATE, selection.band) == (0.4, 0.8, None)
    assert selection.address == list(window.timeline.rows)[1]

    keys(window, *["Shift+Down"] * 10, *["Ctrl+Shift+Up"] * 20)
    assert window.timeline.panes[0].axis.position(listening.selection.band) == pytest.approx([0.5, 0.75])
    low, high = listening.selection.band
    keys(window, "P", "Z", "PgDown")
    (stroke,) = window.workspace.session.project.steps[0].separator.strokes
    assert (stroke.tool, stroke.points) == ("rectangle", ((0.4, low), (0.8, high)))
    assert viewport.band == (low, high)
    assert (viewport.start / RATE, viewport.span / RATE) == pytest.approx((0.72, 0.4))


def test_help_lists_every_shortcut_and_none_is_taken_twice(window, settle):
    window.separate.add_step(METHODS["paint"])
    settle(window)
    taken = [key for action in window.findChildren(QAction) for key in action.shortcuts()[:1]]
    taken += [shortcut.key() for shortcut in window.findChildren(QShortcut) if shortcut.key() != Qt.Key.Key_Escape]
    texts = [key.toString(QKeySequence.SequenceFormat.NativeText) for key in taken]
    assert len(set(texts)) == len(texts)
    press(window, "F1")
    listed = {label.text() for label in window.findChild(KeyHelp).findChildren(QLabel)}
    assert set(texts) - listed == {"F1", *"123456789"}
