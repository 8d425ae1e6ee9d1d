import numpy as np
from PySide6.QtCore import QPoint, Qt

from tests.support import RATE
from tests.ui.gestures import LEFT, PLAIN, click, lane_names
from tests.ui.test_lane_menu import right_click
from workbench.methods.follow.method import Follow
from workbench.methods.hpss import Hpss
from workbench.project.steps import MIXTURE

SHIFT = Qt.KeyboardModifier.ShiftModifier


def steps(window):
    return window.workspace.session.project.steps


def lane(window, address=MIXTURE):
    return window.timeline.rows[address].strips[0]


def click_at(qtbot, strip, seconds, hertz, modifier=PLAIN):
    qtbot.mouseClick(strip, LEFT, modifier, QPoint(round(strip.x_of(seconds * RATE)), round(strip.ys_of(hertz)[0])))


def test_clicks_add_a_step_and_its_marks_which_undo_save_and_can_be_removed(qtbot, window, settle, tmp_path):
    session = window.workspace.session
    qtbot.keyClick(lane(window), "t")
    click_at(qtbot, lane(window), 1, 800)
    click_at(qtbot, lane(window), 2, 900)  # The first fit is still under way.
    settle(window)
    assert lane_names(window) == ["target", "rest"]
    assert window.separate.tasks.tiles["A sound…"].accessibleDescription() == "Taken out"
    click_at(qtbot, lane(window, "step-1/rest"), 3, 1000, SHIFT)
    settle(window)
    (step,) = steps(window)
    np.testing.assert_allclose(step.separator.marks, [[1, 800], [2, 900]], rtol=0.05)
    np.testing.assert_allclose(step.separator.not_marks, [[3, 1000]], rtol=0.05)
    assert any(np.isfinite(piece.values).any() for piece in window.timeline.panes[0].traces()[0])

    click_at(qtbot, lane(window), 1, 800)
    assert steps(window)[0].separator.marks == step.separator.marks[1:]
    session.undo()
    settle(window)
    click(window.separate.cards[step.id].editors[0].remove)
    assert steps(window)[0].separator.marks == step.separator.marks[1:]
    session.undo()

    window.workspace.documents.save(tmp_path / "followed.stems", {})
    settle(window)
    window.workspace.documents.open([session.path])
    settle(window)
    assert steps(window) == (step,)


def test_the_menu_follows_a_sound_in_a_stem_and_then_takes_a_second_from_the_song(qtbot, window, settle):
    window.separate.add_step(Hpss)
    settle(window)
    entries = right_click(window, 1, 800, "step-1/harmonic")
    assert "Not this note" not in entries
    entries["Follow this sound"].trigger()
    settle(window)
    assert "Not this note" not in right_click(window, 1, 800, "step-1/percussive")
    right_click(window, 2, 400, "step-2/target")["Not this note"].trigger()
    window.workspace.following.begin()
    click_at(qtbot, lane(window), 2.5, 400)
    click_at(qtbot, lane(window), 3, 400)
    settle(window)
    assert [step.inputs[0].address for step in steps(window)] == [MIXTURE, "step-3/rest", "step-1/harmonic"]
    second, _, first = (step.separator for step in steps(window))
    assert [(len(follow.marks), len(follow.not_marks)) for follow in (first, second)] == [(1, 1), (2, 0)]
    assert len(lane_names(window)) == 4


def test_a_new_step_takes_the_tool_and_gets_marks_from_the_keyboard(qtbot, window, settle):
    window.separate.add_step(Follow)
    settle(window)
    strip = lane(window)
    strip.setFocus()
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Right, Qt.Key.Key_Return, Qt.Key.Key_Down):
        qtbot.keyClick(strip, key)
    qtbot.keyClick(strip, Qt.Key.Key_Return, SHIFT)
    settle(window)
    ((seconds, hertz),), ((same_seconds, lower_hertz),) = (
        steps(window)[0].separator.marks,
        steps(window)[0].separator.not_marks,
    )
    assert 0 < seconds == same_seconds
    assert lower_hertz < hertz


def test_the_mixture_keeps_its_size_until_the_pointer_leaves_it(qtbot, window, settle):
    window.workspace.following.begin()
    mixture, size = lane(window), lane(window).size()
    mixture.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    click_at(qtbot, mixture, 1, 800)
    settle(window)
    assert (mixture.size(), lane(window, "step-1/target").isVisible()) == (size, False)
    mixture.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
    qtbot.waitUntil(lane(window, "step-1/target").isVisible)


def test_the_hint_goes_when_the_tool_is_put_down(qtbot, window):
    window.workspace.following.begin()
    assert any("few notes" in text for text in window.banners.shown)
    qtbot.keyClick(lane(window), Qt.Key.Key_Escape)
    assert not any("few notes" in text for text in window.banners.shown)
