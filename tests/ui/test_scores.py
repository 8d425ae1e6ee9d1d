import threading

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox

import workbench
from tests.support import noise, stems_of, tone
from workbench.app import chain
from workbench.app.monitor import Selection
from workbench.evaluation.tuning.tuner import Tuner
from workbench.methods.filter_split import FilterSplit
from workbench.methods.missing import missing_method
from workbench.project.steps import Input
from workbench.ui.scores.drawing import figure

RATE = 8000
FADE = np.linspace(0.1, 1, 2 * RATE, dtype=np.float32)
TRUE = {
    "<b>bass": tone(150, 2, RATE, 0.2) * FADE + tone(500, 2, RATE, 0.1),
    "flute": tone(1500, 2, RATE, 0.2),
    "hiss & more": noise(1, 2 * RATE, level=0.02),
}
LOW = "step-1/low"


@pytest.fixture
def scored(new_window, settle, tmp_path):
    """A filter split of a song with references, with the Scores dock still behind another."""
    for name, audio in (TRUE | {"mixture": sum(TRUE.values())}).items():
        soundfile.write(tmp_path / f"{name.replace('<b>', '')}.wav", audio.T, RATE, "FLOAT")
    window = new_window()
    session = window.workspace.session
    window.workspace.documents.open([tmp_path])
    settle(window)
    session.edit(session.project.renaming("reference-1", "<b>bass"))
    window.separate.add_step(FilterSplit)
    settle(window)
    return window


def shown(window, stem=LOW):
    return window.scores.rows[stem].figures.cells[0].text()


def expected(window, references=("<b>bass",), span=np.s_[:], key="si_sdr"):
    stems = stems_of(window.workspace.session.project.steps[0].separator, sum(TRUE.values()), RATE)
    true, given = ({name: audio[:, span] for name, audio in group.items()} for group in (TRUE, stems))
    return figure(workbench.score(true, given, RATE, [key], {"low": references})["low"][key])


def test_scores_follow_settings_selection_pairing_and_variant_while_in_view(scored, settle):
    workspace, panel = scored.workspace, scored.scores
    assert workspace.scoring.board is None
    assert not scored.timeline.scores[0].isVisible()
    scored.docks["Scores"].bring_up()
    settle(scored)
    seen = [shown(scored)]
    assert seen == [expected(scored)]
    assert scored.timeline.scores[0].isVisible()
    floor, score, ceiling = panel.rows[LOW].gauge.values
    assert floor < score < ceiling
    assert panel.distribution.boxes[LOW][1] == "8 of 8"
    for control in (*panel.findChildren(QAbstractButton), *panel.findChildren(QComboBox)):
        assert control.accessibleName() and control.toolTip()

    def check(**conditions):
        settle(scored)
        seen.append(shown(scored))
        assert seen[-1] == expected(scored, **conditions) != seen[-2]

    chain.tune(workspace.session, "step-1", {"cutoff_hz": 500})
    check()
    workspace.monitor.select(Selection(0, RATE))
    check(span=np.s_[:RATE])
    menu = panel.rows[LOW].menu
    menu.aboutToShow.emit()
    menu.actions()[-2].trigger()
    check(span=np.s_[:RATE], references=("<b>bass", "flute"))
    assert panel.rows[LOW].pairing.accessibleName().endswith("<b>bass + flute")
    workspace.session.undo()
    check(span=np.s_[:RATE])
    panel.variant.activated.emit(panel.variant.findData("v3"))
    check(span=np.s_[:RATE], key="sdr")
    assert figure(panel.rows[LOW].gauge.values[1]) == seen[-1]
    assert panel.distribution.accessibleName() == "Distribution of SDR"
    scored.docks["View"].bring_up()
    settle(scored)
    assert workspace.scoring.board is None


def test_a_stem_made_from_a_reference_says_so_in_the_dock_and_after_auto_tune(scored, settle):
    session = scored.workspace.session
    scored.docks["Scores"].bring_up()
    settle(scored)
    assert scored.scores.rows[LOW].flags.isHidden()
    session.edit(session.project.changing_step("step-1", inputs=(Input("reference-1"),)))
    tuner = scored.separate.cards["step-1"].auto_tune
    tuner.start.click()
    settle(scored)
    for shown_text in (scored.scores.rows[LOW].flags.text(), tuner.outcome.text()):
        assert "made from the reference <b>bass" in shown_text


def test_a_part_is_heard_alone_follows_the_sliders_and_ends_with_its_stem(scored, settle):
    workspace, monitor = scored.workspace, scored.workspace.monitor
    scored.docks["Scores"].bring_up()
    settle(scored)
    scored.scores.listen["artefacts"].click()
    (address,) = monitor.gains
    before = np.std(monitor.computed[address].read(0, RATE))
    scored.docks["View"].bring_up()
    chain.tune(workspace.session, "step-1", {"cutoff_hz": 900})
    settle(scored)
    assert list(monitor.gains) == [address]
    assert np.std(monitor.computed[address].read(0, RATE)) < before / 2
    workspace.session.edit(workspace.session.project.without("step-1"))
    settle(scored)
    assert monitor.gains == {"mixture": 1.0}


def test_without_references_a_step_is_scored_against_its_input(window, settle):
    window.docks["Scores"].bring_up()
    settle(window)
    assert window.scores.load.isVisible()
    assert "true stems" in window.scores.hint.text()
    assert not window.scores.heard.isVisible()
    window.separate.add_step(FilterSplit)
    settle(window)
    tuner = window.separate.cards["step-1"].auto_tune
    assert not tuner.start.isVisible() and not tuner.sweep.isVisible()
    window.scores.against.activated.emit(window.scores.against.findData("step-1"))
    settle(window)
    assert window.workspace.scoring.board.comparison.pairs == {LOW: ("mixture",), "step-1/high": ("mixture",)}


def test_auto_tune_is_one_undo_step_and_a_click_on_the_sweep_goes_there(scored, settle, qtbot):
    session, tuner = scored.workspace.session, scored.separate.cards["step-1"].auto_tune
    before = session.project
    tuner.start.click()
    settle(scored)
    assert 500 < session.project.steps[0].separator.cutoff_hz < 1500
    assert "→" in tuner.outcome.text()
    session.undo()
    assert session.project == before
    tuner.menu.aboutToShow.emit()
    tuner.menu.actions()[0].trigger()
    qtbot.waitUntil(lambda: tuner.plot.canvas is not None, timeout=60_000)
    settle(scored)
    canvas = tuner.plot.canvas
    box = canvas.getViewBox()
    point = box.viewRect().center()
    point.setX(np.log10(800))
    qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=canvas.mapFromScene(box.mapViewToScene(point)))
    settle(scored)
    assert session.project.steps[0].separator.cutoff_hz == pytest.approx(800, rel=0.06)
    assert tuner.plot.isVisible()


def test_a_result_names_the_selection_that_it_is_for(scored, settle):
    monitor, tuner = scored.workspace.monitor, scored.separate.cards["step-1"].auto_tune
    monitor.select(Selection(RATE // 2, RATE))
    tuner.start.click()
    settle(scored)
    monitor.select(None)
    settle(scored)
    assert tuner.outcome.text().endswith("Judged on 0:00.5 to 0:01.0. The settings are for that span alone.")
    (step,) = scored.workspace.session.project.steps
    assert (step.separator, [region.span for region in step.regions]) == (FilterSplit(), [(0.5, 1)])
    assert 500 < step.regions[0].changes["cutoff_hz"] < 1500


def test_stop_keeps_the_best_so_far_and_an_edit_wins_over_the_search(scored, settle, qtbot, monkeypatch):
    session, tuner = scored.workspace.session, scored.separate.cards["step-1"].auto_tune
    tried, released = threading.Event(), threading.Event()

    def held_search(self):
        self.score({"cutoff_hz": 900})
        tried.set()
        released.wait(60)
        return self.best

    monkeypatch.setattr(Tuner, "tune", held_search)
    for interrupt, cutoff_hz in (
        (lambda: chain.tune(session, "step-1", {"cutoff_hz": 300}), 300),
        (tuner.stop.click, 900),
    ):
        tried.clear()
        released.clear()
        tuner.start.click()
        qtbot.waitUntil(lambda: tried.is_set() and tuner.stop.isVisible(), timeout=60_000)
        interrupt()
        assert session.project.steps[0].separator.cutoff_hz == cutoff_hz
        released.set()
        settle(scored)
        assert session.project.steps[0].separator.cutoff_hz == cutoff_hz


def test_a_step_that_cannot_run_is_not_taken_for_no_step(scored, settle):
    session = scored.workspace.session
    session.edit(session.project.changing_step("step-1", separator=missing_method("absent", {})))
    scored.docks["Scores"].bring_up()
    settle(scored)
    assert "cannot run" in scored.scores.hint.text()
