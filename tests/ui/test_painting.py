import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit

from workbench.app import chain
from workbench.methods.hpss import Hpss
from workbench.methods.paint.method import Paint
from workbench.methods.pan.method import CENTRE, THIRDS, Pan
from workbench.project.steps import MIXTURE, Input

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def drag(qtbot, window, settle):
    def through(widget, *points):
        points = [QPoint(round(x), round(y)) for x, y in points]
        qtbot.mousePress(widget, LEFT, pos=points[0])
        for point in points[1:]:
            qtbot.mouseMove(widget, point)
        qtbot.mouseRelease(widget, LEFT, pos=points[-1])
        settle(window)

    return through


def add(window, settle, *methods):
    for method in methods:
        window.separate.add_step(method)
        settle(window)
    return window.separate.cards[window.workspace.session.project.steps[-1].id]


def separator(window):
    return window.workspace.session.project.steps[-1].separator


def lane(window, address=MIXTURE):
    return window.timeline.rows[address].strips[0]


def at(strip, seconds, hertz):
    return strip.x_of(seconds * strip.pane.rate), strip.ys_of(hertz)[0]


def assert_described(parent):
    for kind in (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit):
        for control in (control for control in parent.findChildren(kind) if control.isVisible()):
            assert control.accessibleName() and control.toolTip()


def test_each_tool_makes_one_stroke_in_seconds_and_hertz_and_one_undo_step(qtbot, window, settle, drag):
    add(window, settle, Paint)
    strip, bar, session = lane(window), window.timeline.paint_bar, window.workspace.session
    window.workspace.toolbox.adjust("overtones", False)
    tools = ["brush", "harmonic", "eraser", "rectangle", "lasso", "wand"]
    for tool, key in zip(tools, "bnerow", strict=True):
        qtbot.keyClick(strip, key)
        assert bar.buttons[tool].isChecked()
        qtbot.waitUntil(lambda tool=tool: bar.into.isVisible() == (tool != "eraser"))
        assert_described(bar)
        drag(strip, at(strip, 1, 500), at(strip, 2, 4000), at(strip, 3, 1000))
    strokes = separator(window).strokes
    assert [stroke.tool for stroke in strokes] == tools
    np.testing.assert_allclose(strokes[0].points, [(1, 500), (2, 4000), (3, 1000)], rtol=0.03)
    np.testing.assert_allclose(strokes[3].points, [(1, 500), (3, 1000)], rtol=0.03)
    assert strokes[5].span_s[0] < 1 < strokes[5].span_s[1]
    assert window.workspace.monitor.selection is None
    for remaining in reversed(range(len(tools))):
        session.undo()
        assert separator(window).strokes == strokes[:remaining]


def test_a_stroke_heard_while_it_is_drawn_is_still_one_undo_step(window, settle, drag, monkeypatch):
    add(window, settle, Paint)
    monkeypatch.setattr(type(window.workspace.monitor), "playing", True)
    monkeypatch.setattr("workbench.ui.painting.layer._LIVE_EVERY_S", 0)
    strip, lengths = lane(window), []
    window.workspace.session.edited.connect(lambda: lengths.append([len(s.points) for s in separator(window).strokes]))
    drag(strip, at(strip, 1, 500), at(strip, 2, 500), at(strip, 3, 500))
    window.workspace.session.undo()
    assert lengths == [[2], [3], []]


def test_escape_returns_to_selecting(qtbot, window, settle, drag):
    add(window, settle, Paint)
    strip = lane(window)
    qtbot.keyClick(strip, Qt.Key.Key_Escape)
    drag(strip, at(strip, 1, 500), at(strip, 2, 500))
    assert window.workspace.monitor.selection and not separator(window).strokes


def test_strokes_are_drawn_in_the_stems_colour_on_any_axis_and_zoom(window, settle):
    add(window, settle, Paint)
    workspace, strip = window.workspace, lane(window, "step-1/rest")
    box = {"tool": "rectangle", "points": [[1, 2000], [3, 9000]]}
    chain.tune(workspace.session, "step-1", {"strokes": [box]})
    colour = np.array(list(bytes.fromhex(workspace.colours.of("step-1/painted")[1:])))
    for scale, start_s, span_s in (("log", 0, 4), ("linear", 0.5, 1), ("mel", 0.9, 0.7)):
        workspace.viewport.change_view(0, {"scale": scale})
        workspace.viewport.show(start_s * strip.pane.rate, span_s * strip.pane.rate)
        settle(window)
        # The box has emptied this part of the lane, so all that shows there is the stroke's tint.
        pixel = strip.grab().toImage().pixelColor(*map(round, at(strip, 1.3, 5000))).getRgb()[:3]
        np.testing.assert_allclose(pixel, colour / 4, atol=6)


def test_painting_on_one_of_two_stems_moves_sound_to_the_other(window, settle, drag):
    card = add(window, settle, Hpss, Paint)
    assert window.workspace.session.project.steps[1].inputs == (Input("step-1/harmonic"),)
    card.inputs.add.click()
    settle(window)
    for stem in ("first", "second"):
        strip = lane(window, f"step-2/{stem}")
        drag(strip, at(strip, 1, 500), at(strip, 2, 500))
    drag(lane(window), at(lane(window), 1, 500), at(lane(window), 2, 500))
    assert [stroke.into for stroke in separator(window).strokes] == [2, 1, 1]
    assert window.timeline.paint_bar.rect().contains(window.timeline.paint_bar.into.geometry())
    card.editors[0].cut.click()
    settle(window)
    assert window.workspace.session.rendition.lanes == ("step-1/percussive", "step-2/painted", "step-2/rest")


def test_pan_ranges_are_dragged_added_and_preset(qtbot, window, settle, drag):
    (editor,) = add(window, settle, Pan).editors
    plot, session = editor.plot, window.workspace.session
    qtbot.waitUntil(lambda: plot.profile is not None)
    assert_described(editor)
    drag(plot, (plot.x_of(0), 50), (plot.x_of(0.2), 50), (plot.x_of(0.5), 50))
    np.testing.assert_allclose(separator(window).ranges, [(0.35, 0.65)], atol=0.021)
    drag(plot, (plot.x_of(0.65), 50), (plot.x_of(3), 50))
    assert separator(window).ranges[0][1] == 1
    session.undo()
    session.undo()
    settle(window)
    assert separator(window).ranges == CENTRE
    qtbot.keyClick(plot, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert separator(window).ranges == ((-0.17, 0.17),)
    editor.add.click()
    settle(window)
    assert session.rendition.lanes == ("step-1/range-1", "step-1/range-2", "step-1/residual")
    editor.thirds.click()
    settle(window)
    editor.remove.click()
    assert separator(window).ranges == THIRDS[1:]
