"""What each edit of the chain does to the stems."""

from dataclasses import dataclass

import numpy as np
import pytest

from tests.app.harness import write_noise
from workbench.app import chain
from workbench.app.staging import Staging
from workbench.core.errors import WorkbenchError
from workbench.engine.scan import read_whole
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.ica.method import Ica
from workbench.methods.merge import Merge
from workbench.methods.paint.method import Paint
from workbench.methods.pan.method import Pan
from workbench.methods.remix import Remix
from workbench.project.model import Project
from workbench.project.recipes import find_recipe
from workbench.project.steps import MIXTURE, Input


def edit(app, function, *arguments):
    function(app.session, *arguments)
    app.settle()


def add(app, separator, *addresses):
    edit(app, chain.add_step, separator, tuple(map(Input, addresses)) or None)


def stems(app):
    signals = app.session.rendition.stems()
    return dict(zip(signals, read_whole(list(signals.values())), strict=True))


def inputs(app, step_id):
    return [entry.address for entry in app.session.project.step(step_id).inputs]


def audible_mix(app):
    rendition = app.session.rendition
    return read_whole([rendition.mix(rendition.project.gains(rendition.lanes))])[0]


def assert_adds_up(app):
    assert app.session.rendition.adds_up and not app.session.rendition.problems()
    np.testing.assert_allclose(sum(stems(app).values()), read_whole([app.session.rendition.mixture])[0], atol=1e-5)


def test_a_method_with_fewer_stems_feeds_none_of_them_twice(app):
    add(app, FilterSplit(independent=True))
    add(app, Merge(), "step-1/high", "step-1/residual")
    edit(app, chain.change_method, "step-1", Hpss)
    assert inputs(app, "step-2") == ["step-1/percussive"]
    assert_adds_up(app)


def test_a_remix_loses_the_column_of_a_stem_that_is_gone(app):
    add(app, FilterSplit(independent=True))
    add(app, Remix(((1, 2, 3),)), "step-1/low", "step-1/residual", "step-1/high")
    edit(app, chain.change_method, "step-1", Hpss)
    assert inputs(app, "step-2") == ["step-1/harmonic", "step-1/percussive"]
    assert app.session.project.step("step-2").separator.matrix == ((1, 3),)


def test_a_new_method_takes_over_faders_but_no_name_that_would_be_untrue(app):
    add(app, Hpss())
    project = app.session.project.renaming("step-1/percussive", "drums")
    app.session.edit(project.changing_fader("step-1/percussive", gain_db=-6))
    edit(app, chain.change_method, "step-1", FilterSplit)
    assert (list(stems(app)), app.session.project.fader("step-1/high").gain_db) == (["low", "high"], -6)


@pytest.mark.parametrize("function", [chain.remove_step, lambda *step: chain.bypass(*step, True)])
def test_without_a_paint_step_each_stem_goes_on_as_itself(app, function):
    add(app, Hpss())
    add(app, Paint(), "step-1/percussive", "step-1/harmonic")
    add(app, FilterSplit(), "step-2/second")
    before = stems(app)
    edit(app, function, "step-2")
    assert list(stems(app)) == list(before) == ["percussive", "low", "high"]
    for name, audio in stems(app).items():
        np.testing.assert_allclose(audio, before[name], atol=1e-6)


def test_a_repaired_stem_is_the_same_stem(app):
    staging = Staging(app.session)
    add(app, Hpss())
    add(app, FilterSplit(), "step-1/harmonic")
    project = app.session.project.renaming("step-1/percussive", "drums").pairing("step-1/percussive", ())
    app.session.edit(project.changing_fader("step-1/percussive", gain_db=-6))
    staging.move("step-1/percussive", {"azimuth_deg": 120})
    app.settle()
    places, mix = list(staging.scene.places.values()), audible_mix(app)

    add(app, Paint(), "step-2/high", "step-1/percussive")
    assert (list(stems(app)), list(staging.scene.places.values())) == (["drums", "low", "high"], places)
    assert app.session.project.pairings_of(app.session.rendition.lanes) == {"step-3/second": ()}
    np.testing.assert_allclose(audible_mix(app), mix, atol=1e-6)

    app.session.edit(app.session.project.renaming("step-3/second", "kit"))
    edit(app, chain.remove_step, "step-3")
    assert list(stems(app)) == ["kit", "low", "high"]


@pytest.mark.parametrize("fader", [{"gain_db": -6}, {"muted": True}, {"solo": True}])
def test_splitting_a_stem_does_not_change_what_is_heard(app, fader):
    add(app, Hpss())
    app.session.edit(app.session.project.changing_fader("step-1/percussive", **fader))
    app.settle()
    before = audible_mix(app)
    add(app, FilterSplit(), "step-1/percussive")
    np.testing.assert_allclose(audible_mix(app), before, atol=1e-6)


def test_muting_one_stem_of_a_recipe_leaves_all_the_others(app):
    edit(app, chain.apply_recipe, find_recipe("drums-bass-rest").chain)
    app.session.edit(app.session.project.changing_fader("step-1/percussive", muted=True))
    app.settle()
    np.testing.assert_allclose(audible_mix(app), stems(app)["bass"] + stems(app)["rest"], atol=1e-6)


def test_an_added_recipe_splits_one_stem_and_brings_its_names(app):
    add(app, Pan())
    centre = stems(app)["range-1"]
    edit(app, chain.add_recipe, find_recipe("drums-bass-rest").chain, "step-1/residual")
    assert list(stems(app)) == ["range-1", "drums", "bass", "rest"]
    np.testing.assert_array_equal(stems(app)["range-1"], centre)
    assert_adds_up(app)


def test_a_numbered_name_stays_when_its_namesake_goes(app):
    add(app, Hpss())
    add(app, Hpss(), "step-1/harmonic")
    add(app, FilterSplit(), "step-1/percussive")
    assert list(stems(app)) == ["harmonic", "percussive-2", "low", "high"]


@pytest.mark.parametrize("method", [Hpss, Ica, Paint])
def test_a_method_takes_the_mixture_of_a_folder_of_stems_unless_one_is_soloed(new_app, tmp_path, method):
    for seed, name in enumerate(["bass", "drums", "vocals"]):
        write_noise(tmp_path / "song" / f"{name}.wav", seed)
    app = new_app()
    app.open(tmp_path / "song")
    add(app, method())
    assert inputs(app, "step-1") == [MIXTURE]
    app.session.undo()
    app.session.edit(app.session.project.soloing("reference-2"))
    add(app, method())
    assert inputs(app, "step-1") == ["reference-2"]


def test_a_microphone_can_be_an_input(new_app, tmp_path):
    paths = [write_noise(tmp_path / f"mic-{seed}.wav", seed, channels=1) for seed in (1, 2)]
    app = new_app()
    app.documents.open_microphones(paths)
    app.settle()
    second = app.session.project.sources[1].id
    add(app, FilterSplit(), second)
    assert not app.session.rendition.problems()
    recorded = read_whole([app.session.rendition.signals[second]])[0]
    np.testing.assert_allclose(stems(app)["low"] + stems(app)["high"], recorded, atol=1e-6)


def test_inputs_that_overlap_are_refused(app):
    add(app, Hpss())
    with pytest.raises(WorkbenchError, match="count twice"):
        add(app, Merge(), MIXTURE, "step-1/harmonic")


@pytest.mark.parametrize("function", [chain.remove_step, lambda *step: chain.bypass(*step, True)])
def test_an_input_that_comes_to_overlap_is_left_out(app, function):
    add(app, Hpss())
    add(app, FilterSplit(), "step-1/harmonic")
    add(app, Merge(), "step-1/percussive", "step-2/low")
    edit(app, function, "step-1")
    wiring = app.session.rendition.graph.wirings["step-3"]
    assert wiring.step.inputs == (Input("step-2/low"),)
    assert wiring.left_out == (() if function is chain.remove_step else (Input(MIXTURE),))
    assert_adds_up(app)


@pytest.mark.parametrize(("second", "lanes"), [("step-1/percussive", 4), (MIXTURE, 3)])
def test_ica_of_some_of_the_stems_doubles_none_of_the_others(app, second, lanes):
    add(app, Hpss())
    add(app, FilterSplit(cutoff_hz=3000), "step-1/harmonic")
    add(app, Ica(), "step-2/low", second)
    assert len(stems(app)) == lanes
    assert_adds_up(app)


def test_a_step_says_which_stem_its_feeder_no_longer_gives(app):
    add(app, Hpss(margin=2))
    add(app, FilterSplit(), "step-1/residual")
    add(app, Hpss(), "step-2/low")
    edit(app, chain.tune, "step-1", {"margin": 1})
    first, second = app.session.rendition.problems()
    assert "step 1 gives no stem 'residual'" in first and "step 2, which cannot run" in second
    assert list(stems(app)) == ["harmonic", "percussive"]


def test_large_fits_on_two_branches_do_not_evict_each_other(app):
    fits = []

    @dataclass(frozen=True)
    class LargeFit(FilterSplit):
        def fit(self, read, layout, progress):
            fits.append(self.cutoff_hz)
            return np.empty(40 * 2**20, np.uint8)

    add(app, LargeFit(cutoff_hz=100), MIXTURE)
    add(app, LargeFit(cutoff_hz=200), MIXTURE)
    for branch in ("step-1", "step-2", "step-1"):
        app.session.select_branch(branch)
        app.settle()
    assert fits == [100, 200]


@pytest.mark.parametrize("fader", [{"gain_db": -6.0}, {"muted": True}, {"solo": True}])
def test_an_added_recipe_sets_its_levels_on_top_of_those_of_its_stem(app, fader):
    add(app, Hpss())
    app.session.edit(app.session.project.changing_fader("step-1/harmonic", **fader))
    gain = app.session.project.gains(app.session.rendition.lanes)["step-1/harmonic"]
    recipe = Project.of(FilterSplit()).changing_fader("step-1/low", gain_db=-20.0)
    edit(app, chain.add_recipe, recipe, "step-1/harmonic")
    gains = app.session.project.gains(app.session.rendition.lanes)
    assert (gains["step-2/low"], gains["step-2/high"]) == pytest.approx((gain / 10, gain))


@pytest.mark.parametrize(
    "change", [(chain.change_method, "step-1", Ica), (chain.apply_recipe, find_recipe("reduce-vocals").chain)]
)
def test_cancelling_a_fit_brings_back_the_stems_as_they_were(app, change):
    add(app, Hpss())
    app.session.edit(
        app.session.project.renaming("step-1/harmonic", "pad").changing_fader("step-1/harmonic", muted=True)
    )
    app.settle()
    Staging(app.session).move("step-1/harmonic", {"azimuth_deg": 70})
    app.settle()
    before, (function, *arguments) = app.session.project, change
    function(app.session, *arguments)
    app.set_gain(-3.0)
    app.session.abandon_fit()
    assert app.session.project == before.changing_fader(MIXTURE, gain_db=-3.0)


def test_cancelling_the_fit_after_an_input_was_removed_leaves_a_project_that_opens(app, new_app, tmp_path):
    app.documents.add_stems([write_noise(tmp_path / "duet.wav", seed=1)], "imported")
    app.settle()
    add(app, Ica(), "imported-1")
    app.session.edit(app.session.project.without("imported-1"))
    app.session.abandon_fit()
    app.save(tmp_path / "song.stemproject")
    other = new_app()
    other.open(tmp_path / "song.stemproject")
    assert inputs(other, "step-1") == ["imported-1"]
    assert not other.session.rendition.problems()


def test_a_paint_step_that_loses_one_of_its_stems_leaves_the_other_as_it_is(app):
    add(app, FilterSplit(independent=True))
    add(app, Paint(), "step-1/high", "step-1/residual")
    app.session.edit(app.session.project.changing_fader("step-2/first", gain_db=-20.0))
    edit(app, chain.change_method, "step-1", Hpss)
    gains = app.session.project.gains(app.session.rendition.lanes)
    assert gains == pytest.approx({"step-1/harmonic": 1, "step-1/percussive": 0.1})
    assert_adds_up(app)


@pytest.mark.parametrize("change", [(chain.bypass, "step-2", True), (chain.remove_step, "step-2")])
@pytest.mark.parametrize("position", [0, 1])
def test_steps_on_the_stems_of_a_skipped_step_do_not_silence_each_other(app, change, position):
    add(app, Hpss())
    add(app, FilterSplit(), "step-1/harmonic")
    repaired = ["step-2/low"]
    repaired.insert(position, "step-1/percussive")
    add(app, Paint(), *repaired)
    add(app, FilterSplit(), f"step-3/{('first', 'second')[position]}")
    add(app, Pan(), "step-2/high")
    before = stems(app)
    edit(app, *change)
    assert set(stems(app)) == {"low-2", "high-2", "range-1", "residual"}
    for name in ("low-2", "high-2"):
        np.testing.assert_allclose(stems(app)[name], before[name], atol=1e-6)
    assert_adds_up(app)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ((chain.rewire, "step-2", (Input("step-1/harmonic"),)), ["step-2/rest", "step-1/percussive"]),
        ((chain.rewire, "step-2", (Input("step-1/percussive"),)), ["step-1/harmonic", "step-2/rest"]),
        ((chain.change_method, "step-2", FilterSplit), ["step-2/low", "step-1/percussive"]),
    ],
)
def test_a_stem_that_a_paint_step_lets_go_of_feeds_its_steps_itself(app, change, expected):
    add(app, Hpss())
    add(app, Paint(), "step-1/harmonic", "step-1/percussive")
    add(app, Pan(), "step-2/first")
    add(app, Pan(), "step-2/second")
    edit(app, *change)
    assert inputs(app, "step-3") + inputs(app, "step-4") == expected
    assert_adds_up(app)


def test_a_second_input_of_a_paint_step_does_not_reach_the_steps_on_its_first(app):
    add(app, Hpss())
    add(app, Paint(), "step-1/harmonic")
    add(app, Pan(), "step-2/rest")
    edit(app, chain.rewire, "step-2", (Input("step-1/harmonic"), Input("step-1/percussive")))
    assert inputs(app, "step-3") == ["step-2/first"]
    assert_adds_up(app)


def test_the_parts_of_a_placed_stem_stand_where_it_stood(app):
    add(app, Hpss())
    staging = Staging(app.session)
    staging.move("step-1/harmonic", {"azimuth_deg": 178, "distance_m": 3})
    add(app, FilterSplit(), "step-1/harmonic")
    places = [staging.scene.places[part] for part in ("step-2/low", "step-2/high")]
    assert [(place.azimuth_deg, place.distance_m) for place in places] == [(-176, 3), (172, 3)]
