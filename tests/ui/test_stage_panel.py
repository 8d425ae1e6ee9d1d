"""The stage panel on a real workspace, driven by mouse and keys."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QApplication, QComboBox, QLineEdit, QScrollBar

from tests.spatial.support import level_db, write_sofa
from tests.support import RATE, noise
from workbench.app.cast import LISTENER
from workbench.engine.scan import read_whole
from workbench.methods.hpss import Hpss
from workbench.methods.remix import Remix
from workbench.project.stage import Listener, Place
from workbench.project.steps import MIXTURE, Input
from workbench.spatial.signals import stage_mix
from workbench.ui.driver import Driver
from workbench.ui.stage.panel import StagePanel

FIRST, SECOND = "step-1/harmonic", "step-1/percussive"
LEFT_BUTTON = Qt.MouseButton.LeftButton


@pytest.fixture
def workspace(desktop, qtbot, qapp, tmp_path):
    soundfile.write(tmp_path / "song.wav", noise(2, RATE).T, RATE, "FLOAT")
    driver = Driver(qapp)
    workspace = driver.workspace
    workspace.notices = []
    workspace.session.noticed.connect(workspace.notices.append)
    workspace.documents.open([tmp_path / "song.wav"])
    qtbot.waitUntil(lambda: workspace.session.rendition is not None, timeout=20_000)
    workspace.session.edit(workspace.session.project.with_step(Hpss(), (Input(),)))
    qtbot.waitUntil(lambda: bool(workspace.session.rendition.lanes))
    yield workspace
    driver.close()
    driver.deleteLater()


@pytest.fixture
def panel(qtbot, workspace):
    panel = StagePanel(
        workspace.cast, workspace.ear_responses, workspace.monitor, workspace.colours, workspace.documents
    )
    qtbot.addWidget(panel)
    panel.resize(300, 700)
    panel.show()
    return panel


def place(panel, address=FIRST):
    return panel.cast.staging.scene.places[address]


def drag(qtbot, panel, name, floor):
    start, end = panel.map.spots()[name], panel.map.view.pixel(floor)
    qtbot.mousePress(panel.map, LEFT_BUTTON, pos=start.toPoint())
    for share in (0.3, 0.7, 1):
        qtbot.mouseMove(panel.map, (start + (end - start) * share).toPoint())
    qtbot.mouseRelease(panel.map, LEFT_BUTTON, pos=end.toPoint())


def type_into(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Qt.Key.Key_Return)


def menu_actions(button):
    button.menu().aboutToShow.emit()
    return {action.text(): action for action in button.menu().actions()}


def test_a_drag_reaches_the_player_at_once_and_undoes_as_one(qtbot, workspace, panel):
    before, player = workspace.session.project, workspace.monitor.player
    workspace.monitor.hear_binaural(True)
    qtbot.waitUntil(lambda: player.controls.scene is not None, timeout=20_000)
    workspace.monitor.hear(MIXTURE)
    assert player.controls.scene is None

    drag(qtbot, panel, SECOND, (0, 2))
    moved = player.controls.scene.places[SECOND]
    assert (moved.azimuth_deg, moved.distance_m) == (pytest.approx(90, abs=1), pytest.approx(2, abs=0.03))
    assert panel.member.picker.currentText() == "percussive"
    qtbot.waitUntil(lambda: f"{moved.azimuth_deg:g}° L" in panel.ears.summary.text())
    assert "Left ear: 0.7" in panel.ears.summary.text()
    assert [curve.label for curve in panel.ears.view.plot.curves] == ["L", "R"]

    workspace.session.undo()
    assert workspace.session.project == before
    assert player.controls.scene.places[SECOND].azimuth_deg < 0


def test_the_listener_walks_turns_and_goes_back(qtbot, workspace, panel):
    drag(qtbot, panel, LISTENER, (-1, 0))
    drag(qtbot, panel, "listener/facing", (-1, -2))
    listener = workspace.session.project.stage.listener
    assert (listener.ahead_m, listener.facing_deg) == (pytest.approx(-1, abs=0.03), pytest.approx(-90, abs=2))
    qtbot.keyClick(panel.map, Qt.Key.Key_Up)
    assert workspace.session.project.stage.listener.left_m == pytest.approx(listener.left_m - 0.1, abs=0.01)
    qtbot.mouseDClick(panel.map, LEFT_BUTTON, pos=panel.map.spots()[LISTENER].toPoint())
    assert workspace.session.project.stage.listener == Listener()


def test_keys_wheel_and_typed_values(qtbot, panel):
    for key in (Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_PageDown):
        qtbot.keyClick(panel.map, key)
    assert place(panel) == Place(30, -5, 1.6)

    spot, none = panel.map.spots()[SECOND], Qt.KeyboardModifier.NoModifier
    for _ in range(3):
        event = QWheelEvent(
            spot,
            QPointF(),
            QPoint(),
            QPoint(0, 480),
            Qt.MouseButton.NoButton,
            none,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(panel.map, event)
    assert place(panel, SECOND).elevation_deg == 60

    direction = panel.member.controls["azimuth_deg"]
    for text, azimuth, shown in (
        ("40 r", -40, "40° R"),
        ("270", -90, "90° R"),
        ("12.5L", 12.5, "12.5° L"),
        ("up", 12.5, "12.5° L"),
    ):
        type_into(qtbot, direction.field, text)
        assert (place(panel, SECOND).azimuth_deg, direction.field.text()) == (azimuth, shown)
    direction.slider.setValue(direction.slider.maximum() * 3 // 4)
    assert place(panel, SECOND).azimuth_deg == -90

    qtbot.keyClick(panel.map, Qt.Key.Key_Return)
    assert panel.member.controls["facing_deg"].isVisible() and not direction.isVisible()


def test_an_orbit_starts_from_where_the_sound_stands(qtbot, workspace, panel):
    player, start = workspace.monitor.player, panel.map.spots()[FIRST]
    player.seek(RATE // 2)
    type_into(qtbot, panel.member.controls["orbit_deg_s"].field, "100 L")
    assert panel.map.spots()[FIRST] == start
    player.seek(RATE)
    assert panel.cast.azimuth_now(place(panel)) == 75


def test_an_added_file_is_heard_exported_and_removed(qtbot, workspace, panel, tmp_path):
    soundfile.write(tmp_path / "<b>rain.wav", noise(1, 8000, 5).T, 16_000)
    panel.add_files([tmp_path / "<b>rain.wav"])
    qtbot.waitUntil(lambda: panel.member.picker.currentText() == "<b>rain")
    assert workspace.monitor.gains["stage-1"] == 1
    assert workspace.session.rendition.lanes == (FIRST, SECOND)

    panel.cast.move("stage-1", {"azimuth_deg": -90})
    workspace.session.edit(workspace.session.project.soloing("stage-1"))
    qtbot.waitUntil(lambda: workspace.session.rendition.project == workspace.session.project)
    assert np.diff(level_db(read_whole([stage_mix(workspace.session.rendition)])[0])) > 4

    qtbot.mouseClick(panel.member.remove, LEFT_BUTTON)
    qtbot.waitUntil(lambda: panel.cast.staging.addresses == (FIRST, SECOND))


def test_the_set_that_is_heard_is_the_one_named(qtbot, workspace, panel, tmp_path):
    session = workspace.session
    panel.choose_set(tmp_path / "song.wav")
    qtbot.waitUntil(lambda: bool(workspace.notices), timeout=20_000)
    assert "not a SOFA file" in workspace.notices.pop().text
    assert session.project.stage.hrtf is None and "MIT KEMAR" in panel.set_button.text()

    panel.choose_set(write_sofa(tmp_path / "mine.sofa", noise(4, 32).reshape(2, 2, 32), [(90, 0, 1), (270, 0, 1)]))
    qtbot.waitUntil(lambda: "mine" in panel.set_button.text())

    session.edit(replace(session.project, stage=replace(session.project.stage, hrtf=tmp_path / "gone.sofa")))
    qtbot.waitUntil(lambda: "MIT KEMAR" in panel.set_button.text())
    assert "gone.sofa" in workspace.notices.pop().text


@dataclass(frozen=True)
class Locating(Remix):
    def directions(self, layout, fitted):
        return dict(zip(self.stems(layout), (40.0, 300.0), strict=False))


def test_layouts_and_placing_as_recorded(qtbot, workspace, panel):
    assert "Place as recorded" not in menu_actions(panel.layout_button)
    menu_actions(panel.layout_button)["Left and right"].trigger()
    assert [place(panel, address).azimuth_deg for address in (FIRST, SECOND)] == [90, -90]

    workspace.session.edit(workspace.session.project.changing_step("step-1", separator=Locating()))
    qtbot.waitUntil(lambda: "Place as recorded" in menu_actions(panel.layout_button))
    menu_actions(panel.layout_button)["Place as recorded"].trigger()
    qtbot.waitUntil(lambda: [place(panel, f"step-1/mix-{n}").azimuth_deg for n in (1, 2)] == [40, -60])


def test_every_control_is_named_and_explained(panel):
    kinds = (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit)
    controls = [c for kind in kinds for c in panel.findChildren(kind) if not isinstance(c, QScrollBar)]
    assert len(controls) > 25
    assert [c for c in (*controls, panel.map) if not (c.accessibleName() and c.toolTip())] == []
