"""Arranging the lanes, markers, typed selections, and gestures."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support import RATE
from tests.ui.gestures import LEFT, PLAIN, click, drag, lane_names, press, type_into, wheel
from workbench.app.monitor import Selection
from workbench.methods.registry import METHODS
from workbench.project.markers import Marker
from workbench.project.steps import MIXTURE
from workbench.project.storage import load_project
from workbench.ui.timeline.waveform import amplitude_ticks

LOW, HIGH = "step-1/low", "step-1/high"


@pytest.fixture
def split(window, settle):
    window.separate.add_step(METHODS["filter-split"])
    settle(window)
    return window


def keys(window, *sequence):
    for key in sequence:
        press(window, key)


def test_lanes_are_arranged_by_mouse_and_keys_and_saved(split, settle, tmp_path):
    rows, workspace = split.timeline.rows, split.workspace
    low, high = rows[LOW], rows[HIGH]
    mixture_height, low_height = rows[MIXTURE].height(), low.height()
    drag(low.edge, (200, 2), (200, 32))
    settle(split)
    assert (rows[MIXTURE].height(), low.height()) == (mixture_height, low_height + 30)
    drag(high.header, (3, 30), (3, -low.height() + 5))
    keys(split, "1")
    assert (lane_names(split), workspace.session.project.fader(HIGH).solo) == (["high", "low"], True)

    keys(split, "Ctrl+0", "Down", "Ctrl+Down", "Ctrl+Up", "Down", "Alt+Up", "Y")
    settle(split)
    assert (lane_names(split), low.height()) == (["high", "low"], low_height + 6)
    assert split.focusWidget() is low.waveforms[0] and not low.strips[0].isVisible()
    keys(split, "Shift+M")
    settle(split)
    assert [lane for lane in split.timeline.rows.values() if lane.isVisible()] == [low]
    assert low.height() > mixture_height + low_height

    path = tmp_path / "song.stemproject"
    workspace.documents.save(path, workspace.stored_view())
    settle(split)
    workspace.viewport.lanes.fit()
    assert workspace.session.has_unsaved_work
    workspace.documents.open([path])
    settle(split)
    low = split.timeline.rows[LOW]
    click(low.header.restore)
    settle(split)
    assert (lane_names(split), low.height(), low.waveforms[0].isVisible()) == (["high", "low"], low_height + 6, True)


def test_a_stems_waveform_follows_its_sound_and_dims_when_silent(split, settle):
    workspace, strip = split.workspace, split.timeline.rows[LOW].waveforms[0]
    workspace.viewport.lanes.show_as(LOW, "both")
    for cutoff_hz in (60, 2000):
        workspace.regions.tune_span("step-1", None, {"cutoff_hz": cutoff_hz}, None)
        settle(split)
        coverage, stem = strip.waveform.coverage, workspace.session.rendition.signals[LOW].read(0, 4 * RATE)
        top = np.flatnonzero(coverage.any(axis=1))[0]
        assert top == pytest.approx((1 - stem.max() / strip.waveform.amplitude) * (len(coverage) - 1) / 2, abs=1)

    def brightness(address):
        image = split.timeline.rows[address].strips[0].grab().toImage()
        return max(image.pixelColor(200, y).value() for y in range(image.height()))

    before = brightness(LOW), brightness(HIGH)
    click(split.timeline.rows[HIGH].header.solo)
    settle(split)
    assert (brightness(LOW) < 0.5 * before[0], brightness(HIGH)) == (True, before[1])


@pytest.mark.parametrize("amplitude", [1e-5, 0.3, 0.83, 1, 1.7])
@pytest.mark.parametrize("half_height", [14, 33, 250])
def test_the_amplitude_axis_has_labels_that_fit(amplitude, half_height):
    ticks = np.array(amplitude_ticks(amplitude, half_height))
    assert len(ticks) >= 3 and ticks.max() <= 1.0001 * amplitude
    assert np.diff(ticks).min() / amplitude * half_height >= 8


def test_markers_are_added_named_moved_visited_undone_and_saved(window, settle, tmp_path):
    workspace, bar = window.workspace, window.timeline.marker_bars[0]
    session, player = workspace.session, workspace.monitor.player
    for seconds in (3, 1, 1):
        player.seek(seconds * RATE)
        press(window, "M")
    settle(window)
    assert session.project.markers == (Marker(1, "Marker 2"), Marker(3, "Marker 1"))
    x = bar.x_of(RATE) + 8
    QTest.mouseDClick(bar, LEFT, pos=QPoint(round(x), 8))
    type_into(bar.editor, "<b>verse & a very long name, which goes on and on")
    assert not bar.editor.isVisible()
    shift = bar.x_of(2.5 * RATE) - bar.x_of(RATE)
    drag(bar, (x, 8), (x + 20, 8), (x + shift, 8))
    first, second = bar.flags().values()
    assert first.right() <= second.left()
    assert session.project.markers[0].time_s == pytest.approx(2.5, abs=0.02)
    keys(window, "Ctrl+Z", "Home", "J", "J")
    assert player.position == 3 * RATE
    keys(window, "Shift+J")
    assert player.position == RATE

    workspace.documents.save(tmp_path / "song.stemproject", workspace.stored_view())
    settle(window)
    saved = load_project(tmp_path / "song.stemproject")[0].markers
    assert [(marker.time_s, marker.name[:8]) for marker in saved] == [(1, "<b>verse"), (3, "Marker 1")]
    bar.setFocus()
    keys(window, "Down", "F2", "Esc")
    assert not bar.editor.isVisible()
    keys(window, "Delete")
    assert session.project.markers == saved[:1]


def test_the_selection_is_typed_also_in_a_small_window(window, settle):
    bar, monitor = window.timeline.paint_bar, window.workspace.monitor
    type_into(bar.times.start, "0:01.5")
    type_into(bar.times.stop, "2")
    for refused in ("1", "soon", "nan"):
        type_into(bar.times.stop, refused)
    assert (monitor.selection, bar.times.stop.text()) == (Selection(round(1.5 * RATE), 2 * RATE), "0:02.000")
    type_into(bar.times.start, "3")
    assert monitor.selection == Selection(3 * RATE, 4 * RATE)
    window.resize(900, 560)
    settle(window)
    click(bar.options)
    for control in (*bar.buttons.values(), bar.times, bar.into, bar.settings["part"], bar.settings["strength_percent"]):
        assert control.visibleRegion().boundingRect().width() == control.width() > 20
    QApplication.activePopupWidget().close()


def test_a_pinch_zooms_two_fingers_pan_and_alt_keeps_the_keys(window):
    strip, viewport, point = window.timeline.rows[MIXTURE].strips[0], window.workspace.viewport, QPointF(200, 50)
    under_pointer, device = strip.sample_at(200), QPointingDevice.primaryPointingDevice()
    pinch = Qt.NativeGestureType.ZoomNativeGesture
    QApplication.sendEvent(strip, QNativeGestureEvent(pinch, device, 2, point, point, point, np.log(2), QPointF()))
    assert (viewport.span, strip.sample_at(200)) == pytest.approx((2 * RATE, under_pointer))
    fingers, phase = QPoint(-30, 40), Qt.ScrollPhase.ScrollUpdate
    scroll = QWheelEvent(point, point, fingers, 2 * fingers, Qt.MouseButton.NoButton, PLAIN, phase, False)
    QApplication.sendEvent(strip, scroll)
    assert (viewport.span, strip.sample_at(170)) == pytest.approx((2 * RATE, under_pointer))

    strip.setFocus()
    QTest.keyPress(window.windowHandle(), Qt.Key.Key_Alt, PLAIN)
    wheel(strip, 200, 50, 2, Qt.KeyboardModifier.AltModifier)
    QTest.keyRelease(window.windowHandle(), Qt.Key.Key_Alt, PLAIN)
    assert viewport.band and QApplication.focusWidget() is strip
