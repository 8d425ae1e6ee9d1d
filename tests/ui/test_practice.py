"""Speed, pitch, pan and the beat grid, from the controls to the saved project and its export."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

import workbench
from tests.support import RATE
from tests.ui.gestures import click, drag, pick, press, type_into
from workbench.app import chain
from workbench.methods.filter_split import FilterSplit
from workbench.playback.protocol import DeviceStatus
from workbench.project import snapshots
from workbench.project.beat_grid import BeatGrid
from workbench.project.practice import Practice
from workbench.project.steps import Input
from workbench.ui.practice.beat_dialog import BeatDialog


def test_speed_pitch_and_pan_reach_the_player_the_file_and_the_export(window, settle, tmp_path):
    session, transport, player = window.workspace.session, window.transport, window.workspace.monitor.player
    chain.add_step(session, FilterSplit(), (Input(),))
    settle(window)
    type_into(transport.speed, "82")
    for key in ",", "<", "<", "<", "Ctrl+Z":
        press(window, key)
    window.timeline.rows["step-1/low"].header.pan.setFocus()
    for _ in range(5):
        press(window, "Left")
    assert (transport.speed.text(), transport.pitch.text()) == ("80 %", "−2 st")
    assert (player.controls.speed, player.controls.semitones, player.controls.pans["step-1/low"]) == (0.8, -2, -0.5)
    click(transport.mixture)
    assert not any(player.controls.pans.values())

    path = tmp_path / "work.stemproject"
    window.workspace.documents.save(path, {})
    settle(window)
    stems, _ = workbench.render(path)
    panned = stems["low"] * [[1], [0.5]] + stems["high"]
    as_recorded = workbench.render(path, "mix", speed=1, semitones=0)[0]["mix"]
    np.testing.assert_allclose(as_recorded, panned, atol=1e-6)
    np.testing.assert_array_equal(
        workbench.render(path, "mix")[0]["mix"], workbench.stretch(as_recorded, RATE, 0.8, -2)
    )

    project = snapshots.taking(session.project, binaural=False)
    assert snapshots.returning_to(project, project.snapshots[0]).practice == Practice(0.8, -2)


def test_a_found_grid_snaps_and_only_its_correction_is_an_edit(new_window, settle, qtbot, song, tmp_path, monkeypatch):
    window = new_window()
    monkeypatch.setattr("workbench.app.beats._find", lambda mixture, progress: BeatGrid((0.2, 0.7)))
    session, monitor, beats = window.workspace.session, window.workspace.monitor, window.workspace.beats
    window.workspace.documents.open([song])
    qtbot.waitUntil(lambda: beats.grid is not None, timeout=30_000)
    settle(window)
    assert not (session.has_unsaved_work or session.history.can_undo)

    ruler = window.timeline.rulers[0]
    pick(window.timeline.snap, "beats")
    drag(ruler, (ruler.x_of(0.8 * RATE), 5), (ruler.x_of(2.6 * RATE), 5))
    assert (monitor.selection.start / RATE, monitor.selection.stop / RATE) == (0.7, 2.7)
    press(window, "Ctrl+0")
    press(window, "Shift+Right")
    assert monitor.selection.stop / RATE == 3.2
    drag(ruler, (ruler.x_of(2.35 * RATE), 5))
    assert beats.playhead_s == pytest.approx(2.35, abs=0.01), "a click does not snap"
    qtbot.waitUntil(lambda: window.transport.bar.text() == "bar 2.1 · 120 bpm")

    click(window.transport.bar)
    dialog = window.findChild(BeatDialog)
    click(dialog.halve)
    type_into(dialog.shift.field, "50")
    path = tmp_path / "work.stemproject"
    window.workspace.documents.save(path, window.workspace.stored_view())
    settle(window)
    session.undo()
    session.undo()
    assert beats.position_text() == "bar 2.1 · 120 bpm"

    other = new_window()
    other.workspace.documents.open([path])
    settle(other)
    assert other.workspace.beats.position_text() == "bar 1.3 · 60 bpm"
    assert other.workspace.viewport.snap.nearest(RATE) == 1.25 * RATE


@pytest.mark.parametrize("width", [900, 1280])
def test_the_transport_bar_fits(window, settle, width):
    chain.add_step(window.workspace.session, FilterSplit(), (Input(),))
    settle(window)
    window.resize(width, 560)
    QApplication.processEvents()
    bar = window.transport
    needed = [bar.play, bar.clock, bar.speed, bar.pitch, bar.stems, bar.volume, bar.meter, bar.export]
    assert window.width() == width
    assert all(widget.visibleRegion().boundingRect() == widget.rect() for widget in needed)
    assert bar.export.width() >= bar.export.sizeHint().width()
    assert bar.bar.isVisible() == window.compare_bar.isVisible() == (width == 1280)


def test_the_clip_mark_stays_lit_until_it_is_clicked(window, monkeypatch):
    meter, monitor = window.transport.meter, window.workspace.monitor
    monkeypatch.setattr(type(monitor.player), "status", DeviceStatus(limited=1, levels=(2.0, 0.001)))
    monitor.tick()
    monitor.tick()
    assert [bar.share for bar in meter.meters] == pytest.approx([1, 0], abs=1e-3)
    assert meter.clip.property("role") == "lit"
    click(meter.clip)
    monitor.tick()
    assert meter.clip.property("role") == "unlit"
