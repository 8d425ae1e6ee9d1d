import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests.support import RATE
from tests.ui.gestures import drag, lane_names, pick_text, press
from tests.ui.test_lane_menu import right_click
from tests.ui.test_painting import add, at, lane, separator
from workbench.methods.filter_split import FilterSplit

HIGH = "step-1/high"


@pytest.fixture
def strip(window, settle):
    """The lane of the upper of two bands."""
    add(window, settle, FilterSplit)
    return lane(window, HIGH)


def keys(window, *names):
    for name in names:
        press(window, name)


def test_a_selection_is_moved_from_its_menu_and_the_stroke_is_clicked_and_deleted(qtbot, window, settle, strip):
    drag(strip, at(strip, 1, 2000), at(strip, 2, 9000))
    stems = right_click(window, 1.5, 4000, HIGH)["Move to"].menu().actions()
    assert [action.text() for action in stems] == ["low", "a new stem"]
    stems[0].trigger()
    settle(window)
    assert lane_names(window) == ["low", "high"]
    assert window.separate.cards["step-2"].editors[0].routes.text() == "1 stroke: high → low"
    window.workspace.monitor.select(None)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)

    def tint():
        settle(window)
        return strip.grab().toImage().pixelColor(*map(round, at(strip, 1.7, 4000))).getRgb()[:3]

    colour = np.array(list(bytes.fromhex(window.workspace.colours.of("step-1/low")[1:])))
    np.testing.assert_allclose(tint(), colour / 4, atol=6)
    keys(window, "X")
    np.testing.assert_allclose(tint(), 0, atol=6)
    keys(window, "X")
    for seconds, is_hit in ((3, False), (1.2, True)):
        drag(strip, at(strip, seconds, 4000))
        settle(window)
        assert bool(window.workspace.toolbox.strokes.picked) == is_hit
    np.testing.assert_allclose(tint(), 255 / 4, atol=6)
    qtbot.keyClick(strip, Qt.Key.Key_Delete)
    assert len(window.workspace.session.project.steps) == 1


def test_the_pen_goes_on_in_its_lane_while_the_step_and_a_new_stem_appear(window, settle, strip):
    session = window.workspace.session
    window.workspace.monitor.player.seek(2 * RATE)
    keys(window, "Ctrl+0", "Down", "Down", "B", "Return", "Return", "Right")
    settle(window)
    keys(window, "Right", "Return", "Up", "Return", "Return")
    settle(window)
    assert (strip.hasFocus(), lane_names(window)) == (True, ["low", "high", "new-1"])
    assert [(len(stroke.points), stroke.into) for stroke in separator(window).strokes] == [(3, "new-1"), (1, "new-1")]
    keys(window, "Esc", "]", "Delete")
    assert len(separator(window).strokes) == 1
    keys(window, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert len(session.project.steps) == 1


def test_a_tools_own_settings_open_from_the_bar_and_take_keys(qtbot, window):
    bar = window.timeline.paint_bar
    keys(window, "B")
    qtbot.waitUntil(bar.options.isVisible)
    bar.options.click()
    assert bar.settings["size"].isVisible() and not bar.settings["overtones"].isVisible()
    qtbot.keyClick(bar.settings["size"].slider, Qt.Key.Key_Right)
    qtbot.keyClick(bar.settings["size"].slider, Qt.Key.Key_Escape)
    assert window.workspace.toolbox.settings.size == 15
    assert (bar.settings["size"].isVisible(), window.workspace.toolbox.tool) == (False, "brush")


def test_the_bar_says_where_strokes_go_and_how_much_of_which_part(window, settle, strip):
    bar = window.timeline.paint_bar
    pick_text(bar.into, "Move to low")
    pick_text(bar.settings["part"], "Hits only")
    bar.settings["strength_percent"].slider.setValue(69)
    bar.buttons["rectangle"].click()
    drag(strip, at(strip, 1, 2000), at(strip, 2, 9000))
    keys(window, "V")
    drag(strip, at(strip, 3, 2000), at(strip, 3.5, 9000))
    keys(window, "D")
    made = [(stroke.source, stroke.into, stroke.part, stroke.strength) for stroke in separator(window).strokes]
    assert made == [((1,), 2, "percussive", 0.7), ((1,), "removed", "percussive", 0.7)]
    settle(window)
    assert "Turn down (hits only, 70 %)" in right_click(window, 3.2, 4000, strip.address)
