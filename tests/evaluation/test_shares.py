"""Targets in a chain: they follow the lineage, and outlive edits that do not touch their stem."""

import pytest

from tests.support import noise
from workbench.core.arrays import no_progress
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal
from workbench.evaluation.meanings import Meaning, meaning_of
from workbench.evaluation.renditions import against_references
from workbench.methods.registry import METHODS
from workbench.project.edits import ChainEditor
from workbench.project.model import Project
from workbench.project.recipes import find_recipe
from workbench.project.stem_files import demo_sources
from workbench.project.steps import MIXTURE, Input, Source
from workbench.project.storage import load_project, save_project

RATE = 16000
NAMES = ("bass", "drums", "other", "vocals")
TRUE = {name: ArraySignal(noise(2, RATE, seed), RATE) for seed, name in enumerate(NAMES)}
SONG = Project(tuple(Source(name, "reference", name, None) for name in TRUE))
THREE = SONG.with_recipe(find_recipe("drums-bass-rest").chain)
DRUMS, BASS, REST = "step-1/percussive", "step-2/bass", "step-2/rest"
ENGINE = Engine()


def targets(project):
    comparison = against_references(ENGINE.render(project, TRUE)).paired(no_progress)
    return {comparison.name(stem): " ".join(group) for stem, group in comparison.pairs.items()}


def with_step(project, method, *addresses):
    return ChainEditor(project, {}).add_step(METHODS[method](), tuple(map(Input, addresses)))


def test_a_backing_leaves_out_what_other_lanes_hold_by_name():
    project = ChainEditor(THREE, {}).add_recipe(find_recipe("reduce-vocals").chain, REST)
    assert targets(project) == {"drums": "drums", "bass": "bass", "vocals": "vocals", "backing": "other"}
    assert targets(THREE.renaming(REST, "backing"))["backing"] == "other"
    assert targets(SONG.with_recipe(find_recipe("reduce-vocals").chain))["backing"] == "bass drums other"


def test_also_where_the_named_lane_comes_from_an_anonymous_stem():
    project = with_step(with_step(SONG, "filter-split", MIXTURE), "bass-split", "step-1/low")
    assert targets(with_step(project, "repet-sim", "step-1/high"))["background"] == "drums other"


@pytest.mark.parametrize("method", ["filter-split", "pan", "ica", "hpss", "repet-sim", "bass-split"])
@pytest.mark.parametrize("name", ["drums", "bass", "rest"])
def test_the_parts_of_a_stem_stay_within_its_target_and_the_others_keep_theirs(method, name):
    before = targets(THREE)
    whole = set(before.pop(name).split())
    after = targets(with_step(THREE, method, {"drums": DRUMS, "bass": BASS, "rest": REST}[name]))
    assert {other: after.pop(other) for other in before} == before
    assert any(after.values())
    assert all(set(target.split()) <= whole for target in after.values())


def test_a_merge_of_known_stems_is_their_sum_and_painting_changes_no_target():
    assert targets(with_step(THREE, "merge", DRUMS, BASS)) == {"merged": "bass drums", "rest": "other vocals"}
    painted = with_step(THREE, "paint", DRUMS, REST)
    assert targets(painted) == targets(THREE)
    split = targets(with_step(painted, "filter-split", "step-3/first"))
    assert {split["low"], split["high"]} == {"drums", ""}


def test_the_parts_of_a_stem_follow_the_users_choice_for_it():
    project = with_step(SONG, "filter-split", MIXTURE).pairing("step-1/low", ("bass", "drums"))
    assert targets(with_step(project, "hpss", "step-1/low"))["harmonic"] == "bass"


@pytest.mark.parametrize("name", ["Guitar and voice", "guitar_and_voice", "Gtr + Vox", "Take 3", "Guitar"])
def test_a_name_that_points_to_no_reference_keeps_the_target(name):
    assert targets(THREE.renaming(REST, name)) == {"drums": "drums", "bass": "bass", name: "other vocals"}


def test_a_name_that_points_to_a_reference_decides():
    assert targets(THREE.renaming(REST, "Vox"))["Vox"] == "vocals"


def test_a_renamed_reference_stays_what_its_file_called_it():
    assert targets(THREE.renaming("drums", "Ringo")) == targets(THREE)


def test_a_recipes_name_outlives_renaming_and_saving(tmp_path):
    recipe, stem = find_recipe("filter-remix-ica").chain, "step-3/source-2"
    assert targets(SONG.with_recipe(recipe).renaming(stem, "Top").renaming(stem, "Up"))["Up"] == "drums other vocals"
    project = Project(demo_sources()).with_recipe(recipe)
    renamed, path = project.renaming(stem, "Top"), tmp_path / "song.stemproject"
    save_project(path, renamed, {})
    assert load_project(path)[0] == renamed
    assert renamed.renaming(stem, "rest") == project


def test_a_list_of_sources_is_none_of_them_but_a_title_is_no_list():
    assert meaning_of("Drums & bass") == Meaning()
    assert meaning_of("kick and snare").source == "drums"
    assert meaning_of("Guitar and Pen - vocals").source == "vocals"
