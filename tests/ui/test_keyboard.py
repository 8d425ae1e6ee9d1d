"""Everything without the mouse."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QLineEdit, QMenu, QSlider, QWidget

from tests.support import RATE
from tests.ui.gestures import drag, lane_names, press
from workbench.methods.registry import METHODS
from workbench.project.steps import MIXTURE
from workbench.ui.shell.docks import PLACES
from workbench.ui.shell.key_help import KeyHelp
from workbench.ui.timeline.strip import GUTTER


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
    tab_to(window, "Low / high")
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
    assert [bool(gain) for gain in window.workspace.monitor.gains.values()] == [False, True]

    window.settings.setValue("export_folder", str(tmp_path))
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
    assert visited.index(window.transport.play) < visited.index(window.separate.choice.methods) < lanes[0]
    assert lanes == sorted(lanes)


def test_a_patch_is_selected_zoomed_and_painted_by_keys(window, settle):
    monitor, viewport = window.workspace.monitor, window.workspace.viewport
    window.separate.add_step(METHODS["paint"])
    settle(window)
    keys(window, "Ctrl+0", "Down", *["Right"] * 10, "L", *["Shift+Left"] * 6, "Shift+Right")
    selection = monitor.selection
    assert (selection.start / RATE, selection.stop / RATE, selection.band) == (0.4, 0.8, None)
    assert selection.address == list(window.timeline.rows)[1]

    keys(window, *["Shift+Down"] * 10, *["Ctrl+Shift+Up"] * 20)
    assert window.timeline.panes[0].axis.position(monitor.selection.band) == pytest.approx([0.5, 0.75])
    low, high = monitor.selection.band
    keys(window, "P", "Z", "PgDown")
    (stroke,) = window.workspace.session.project.steps[0].separator.strokes
    assert (stroke.tool, stroke.points) == ("rectangle", ((0.4, low), (0.8, high)))
    assert viewport.band == (low, high)
    assert (viewport.start / RATE, viewport.span / RATE) == pytest.approx((0.72, 0.4))


def test_every_tool_paints_with_the_pen_what_it_paints_with_the_pointer(window, settle):
    window.separate.add_step(METHODS["paint"])
    settle(window)
    strip, session = window.timeline.rows[MIXTURE].strips[0], window.workspace.session
    keys(window, "Ctrl+0", "Return", *["Up"] * 99, *["Down"] * 9, *["Right"] * 20, "Shift+Right")
    x, y = GUTTER + 161, 72
    for tool in "BNEROW":
        keys(window, tool, "Return", *(["Right", "Down", "Return", "Left", "Up"] if tool != "W" else []))
        settle(window)
    typed = session.project.steps[0].separator.strokes
    assert window.workspace.monitor.player.position == 0
    for tool in "BNEROW":
        press(window, tool)
        drag(strip, (x, y), (x + 8, y), (x + 8, y + 8))
        settle(window)
    assert (len(typed), session.project.steps[0].separator.strokes) == (6, typed + typed)


@pytest.fixture
def strokes(window, settle):
    """The project's strokes. The pen is down in the last lane, and has made two steps from 2 s on."""
    window.separate.add_step(METHODS["paint"])
    settle(window)
    window.workspace.monitor.player.seek(2 * RATE)
    keys(window, "Ctrl+0", "Down", "Down", "Return", "Return", "Right", "Shift+Right")
    return lambda: window.workspace.session.project.steps[0].separator.strokes


def test_a_stroke_is_in_the_project_before_the_pen_is_lifted_and_undo_ends_it(window, strokes):
    assert [len(stroke.points) for stroke in strokes()] == [3]
    keys(window, "Return", "Return", "Up", "Ctrl+Z", "Up")
    assert [len(stroke.points) for stroke in strokes()] == [3]


def test_the_pen_keeps_its_place_when_the_view_moves_and_lifts_when_left_behind(window, strokes):
    keys(window, "+", "+", "Right", "PgDown", "Right")
    (stroke,) = strokes()
    assert [seconds for seconds, _ in stroke.points] == pytest.approx([2] * 4, abs=0.15)


def test_a_song_opens_while_the_pen_is_down(window, strokes, settle, song):
    window.workspace.documents.open([song])
    settle(window)
    assert (window.workspace.session.project.steps, window.timeline.complete) == ((), True)


def test_a_plot_is_zoomed_and_panned_by_keys_and_the_lanes_stay(window, settle, qtbot):
    press(window, "Ctrl+7")
    qtbot.waitUntil(lambda: any(view.canvas for view in window.inspector.plots.views), timeout=20_000)
    canvas = window.inspector.plots.views[0].canvas
    qtbot.waitUntil(canvas.isVisible)
    tab_to(window, canvas.accessibleName())
    whole = np.array(canvas.viewRange())
    keys(window, "+", "Right", "Down")
    shares = (canvas.viewRange() - whole[:, :1]) / np.diff(whole)
    np.testing.assert_allclose(shares, [[0.3, 0.8], [0.2, 0.7]])
    assert window.workspace.viewport.span == 4 * RATE
    press(window, "F")
    np.testing.assert_allclose(canvas.viewRange(), whole)


def test_the_menu_moves_a_panel_to_every_place(window):
    stage = window.docks["Stage"]
    (menu,) = (menu for menu in window.findChildren(QMenu) if menu.title() == "Stage")
    left, right, bottom, own = menu.actions()
    for action, beside in ((own, None), (left, "Separate"), (bottom, None), (right, None)):
        action.trigger()
        QApplication.processEvents()
        assert stage.content.isVisible() and stage.isFloating() == (action is own)
        if action is own:
            assert window.geometry().contains(stage.geometry())
        else:
            assert window.dockWidgetArea(stage) == PLACES[action.text()]
        assert not beside or window.docks[beside] in window.tabifiedDockWidgets(stage)


def test_the_colour_range_moves_by_keys(window):
    workspace = window.workspace
    before = workspace.waveforms.levels(workspace.viewport.view)
    press(window, "Ctrl+2")
    tab_to(window, window.view.bar.accessibleName())
    press(window, "Right")
    assert workspace.waveforms.levels(workspace.viewport.view) != before
    press(window, "Delete")
    assert workspace.waveforms.levels(workspace.viewport.view) == before


def test_enter_on_a_card_selects_its_step(window, settle):
    for method in ("filter-split", "hpss"):
        window.separate.add_step(METHODS[method])
        settle(window)
    window.separate.cards["step-1"].setFocus()
    press(window, "Return")
    assert window.workspace.session.project.branches[0] == "step-1"


def test_help_lists_every_shortcut_and_none_is_taken_twice(window, settle):
    window.separate.add_step(METHODS["paint"])
    settle(window)
    taken = [key for action in window.findChildren(QAction) for key in action.shortcuts()[:1]]
    taken += [shortcut.key() for shortcut in window.findChildren(QShortcut) if shortcut.key() != Qt.Key.Key_Escape]
    texts = [key.toString(QKeySequence.SequenceFormat.NativeText) for key in taken]
    assert len(set(texts)) == len(texts)
    press(window, "F1")
    listed = {label.text() for label in window.findChild(KeyHelp).findChildren(QLabel)}
    assert set(texts) - listed == set("123456789")


def test_letters_typed_in_an_open_list_search_it_and_are_no_commands(window, settle, qtbot):
    window.separate.add_step(METHODS["filter-split"])
    settle(window)
    (card,) = window.separate.cards.values()
    picker = next(picker for picker in card.findChildren(QComboBox) if picker.currentData() == "filter-split")
    before = window.workspace.session.project
    picker.showPopup()
    qtbot.waitUntil(picker.view().isVisible)
    qtbot.keyClicks(picker.view(), "mix")
    found = picker.view().currentIndex().data()
    picker.hidePopup()
    assert (found, window.workspace.session.project) == ("Mixing matrix", before)
