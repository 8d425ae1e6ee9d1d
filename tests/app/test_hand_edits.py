"""Strokes in the open project: the Edits step that they bring, and what the stems keep."""

from dataclasses import replace

import numpy as np
import pytest

import workbench
from tests.app import test_workspace
from tests.app.harness import write_noise
from tests.app.test_workspace import HIGH, LOW, whole
from tests.support import RATE
from workbench.app import chain
from workbench.app.monitor import Selection
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.project.hand_edits import NEW_STEM, TURN_DOWN
from workbench.project.stage import Place
from workbench.project.steps import MIXTURE, Input

ALL = Selection(0, RATE // 2)
app = test_workspace.app


@pytest.fixture
def move(app):
    def make(source, destination, selection=ALL):
        app.workspace.toolbox.move_selection(replace(selection, address=source), destination)
        app.settle()
        assert_adds_up(app)

    return make


def stems(app):
    app.settle()
    return {name: whole(signal) for name, signal in app.session.rendition.stems().items()}


def assert_adds_up(app):
    total = sum(stems(app).values())
    assert app.session.rendition.adds_up and not app.session.rendition.problems()
    np.testing.assert_allclose(total, whole(app.session.rendition.mixture), atol=1e-5)


def methods(app):
    return [step.separator.name for step in app.session.project.steps]


def test_the_first_stroke_brings_the_step_and_the_stems_keep_all_that_they_had(app, move):
    session, colours = app.session, app.workspace.colours
    project = session.project.renaming(HIGH, "cymbals").changing_fader(HIGH, gain_db=-6).placing({HIGH: Place(40.0)})
    session.edit(project.pairing(HIGH, ()))
    app.monitor.select(Selection(0, 9000, (3000, 5000), HIGH))
    app.settle()
    before, old_colours = session.project, [colours.of(lane) for lane in session.rendition.lanes]
    move(HIGH, LOW)
    project, (low, high) = session.project, session.rendition.lanes
    assert (methods(app), list(stems(app))) == (["filter-split", "edits"], ["low", "cymbals"])
    assert not stems(app)["cymbals"].round(5).any()
    assert (project.fader(high).gain_db, project.stage_of([high]).places[high].azimuth_deg) == (-6, 40)
    assert (project.pairings_of([high]), [colours.of(low), colours.of(high)]) == ({high: ()}, old_colours)
    assert (project.branches[0], app.monitor.selection.address) == ("step-1", high)
    session.undo()
    app.settle()
    assert (session.project, app.monitor.selection.address) == (before, HIGH)


def test_what_is_turned_down_is_not_heard_and_is_exported_in_a_stem_of_its_own(app, move, tmp_path):
    before = stems(app)
    move(HIGH, TURN_DOWN)
    move(MIXTURE, NEW_STEM)
    assert list(stems(app)) == ["low", "high", "new-1", "removed"]
    np.testing.assert_allclose(sum(gain * whole(signal) for signal, gain in app.played), before["low"], atol=1e-5)
    app.save(tmp_path / "a.stemproject")
    np.testing.assert_allclose(workbench.render(tmp_path / "a.stemproject", "mix")[0]["mix"], before["low"], atol=1e-5)
    np.testing.assert_allclose(workbench.render(tmp_path / "a.stemproject")[0]["removed"], before["high"], atol=1e-5)


def test_a_song_without_steps_can_be_edited(app, move):
    chain.remove_step(app.session, "step-1")
    move(MIXTURE, TURN_DOWN, Selection(0, 4000))
    move(MIXTURE, NEW_STEM, Selection(8000, 9000))
    assert (methods(app), list(stems(app))) == (["edits"], ["edited", "new-1", "removed"])


def test_loaded_stems_are_edited_under_their_names_and_keep_their_references(app, move, tmp_path):
    app.open(*(write_noise(tmp_path / f"band/{name}.wav", seed) for seed, name in enumerate(["bass", "drums"])))
    move(app.session.rendition.lanes[0], TURN_DOWN)
    assert list(stems(app)) == ["bass", "drums", "removed"]


def test_one_step_takes_the_stems_of_later_steps_and_a_second_follows_those_made_from_its_own(app, move):
    move(HIGH, TURN_DOWN, Selection(0, 4000))
    chain.add_step(app.session, Hpss(), (Input(LOW),))
    move("step-3/harmonic", HIGH)
    assert methods(app) == ["filter-split", "hpss", "edits"]
    chain.add_step(app.session, FilterSplit(cutoff_hz=9000), (Input("step-2/edited"),))
    move("step-4/high", TURN_DOWN)
    assert methods(app) == ["filter-split", "hpss", "edits", "filter-split", "edits"]
    assert sorted(stems(app)) == ["harmonic", "high", "low", "percussive", "removed"]


def test_a_bypassed_step_gets_the_edited_stem_once_it_is_switched_on(app, move):
    chain.add_step(app.session, Hpss(), (Input(HIGH),))
    chain.bypass(app.session, "step-2", True)
    move(HIGH, LOW)
    chain.bypass(app.session, "step-2", False)
    assert list(stems(app)) == ["low", "harmonic", "percussive"]
    assert np.abs(stems(app)["percussive"]).max() < 1e-5


@pytest.mark.parametrize("function", [chain.remove_step, lambda session, step: chain.bypass(session, step, True)])
@pytest.mark.parametrize("step_id", ["step-1", "step-2", "step-3"])
def test_no_sound_is_lost_or_doubled_when_a_step_around_the_edits_goes(app, move, function, step_id):
    chain.add_step(app.session, Hpss(), (Input(HIGH),))
    move(MIXTURE, NEW_STEM, Selection(0, 4000))
    chain.add_step(app.session, FilterSplit(), (Input("step-3/new-1"),))
    function(app.session, step_id)
    assert_adds_up(app)


def test_strokes_are_changed_and_deleted_one_by_one_and_the_step_goes_with_the_last(app, move):
    toolbox, before = app.workspace.toolbox, stems(app)
    move(HIGH, NEW_STEM)
    move("step-2/new-1", TURN_DOWN)
    toolbox.strokes.pick_next(HIGH, 1)
    toolbox.adjust("strength_percent", 25)
    np.testing.assert_allclose(stems(app)["removed"], before["high"] / 4, atol=1e-5)
    assert toolbox.settings.strength_percent == 100
    toolbox.strokes.delete_picked()
    assert_adds_up(app)
    toolbox.strokes.pick_next(MIXTURE, 1)
    toolbox.strokes.delete_picked()
    assert (methods(app), list(stems(app))) == (["filter-split"], ["low", "high"])


def test_moving_sound_to_its_own_stem_is_explained(app, move):
    move(HIGH, HIGH)
    assert (methods(app), app.told) == (["filter-split"], "That sound is in “high” already.")


@pytest.mark.parametrize(
    "lose_stems",
    [
        lambda session: chain.remove_step(session, "step-2"),
        lambda session: chain.bypass(session, "step-2", True),
        lambda session: chain.tune(session, "step-2", {"margin": 1}),
        lambda session: chain.change_method(session, "step-2", FilterSplit),
    ],
)
def test_the_other_strokes_go_on_when_a_stem_is_gone(app, move, lose_stems):
    chain.add_step(app.session, Hpss(margin=2), (Input(HIGH),))
    move("step-2/harmonic", "step-2/residual")
    move("step-2/residual", LOW)
    move(MIXTURE, TURN_DOWN, Selection(0, 4000))
    move(LOW, NEW_STEM)
    before = stems(app)
    lose_stems(app.session)
    assert_adds_up(app)
    after = stems(app)
    assert "residual" not in after
    assert not after["low"].round(5).any()
    np.testing.assert_allclose(after["removed"], before["removed"], atol=1e-5)
    assert "2 of 4" in app.session.rendition.steps["step-3"].node.report().remarks[0]
    move("step-3/new-1", LOW)
    np.testing.assert_allclose(stems(app)["low"], after["new-1"], atol=1e-5)
    app.session.undo()
    app.session.undo()
    np.testing.assert_allclose(stems(app)["new-1"], before["new-1"], atol=1e-5)


def test_a_later_step_follows_an_edited_stem_into_the_one_that_holds_its_sound_now(app, move):
    chain.add_step(app.session, Hpss(), (Input(HIGH),))
    move(LOW, TURN_DOWN)
    move("step-2/harmonic", "step-2/percussive")
    chain.add_step(app.session, FilterSplit(), (Input("step-3/edited-3"),))
    chain.remove_step(app.session, "step-2")
    assert_adds_up(app)
    assert app.session.project.identity(app.session.project.step("step-4").inputs[0].address) == HIGH
