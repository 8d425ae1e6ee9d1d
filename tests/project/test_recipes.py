import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from tests.support import demo, stems_of
from workbench.core.errors import WorkbenchError
from workbench.methods.hpss import Hpss
from workbench.project.model import Fader, Project
from workbench.project.recipes import Recipe, find_recipe, list_recipes, save_recipe, user_recipe_path
from workbench.project.steps import Input, Source
from workbench.project.storage import load_project, save_project

BUNDLED = sorted(Path(file.name).stem for file in (files("workbench.resources") / "recipes").iterdir())
VERSION_1 = Path(__file__).with_name("version-1.stemproject")


def test_every_bundled_recipe_opens_and_says_what_it_is_for():
    recipes = list_recipes()
    assert [recipe.name for recipe in recipes] == BUNDLED
    assert all(recipe.description and recipe.title != recipe.name for recipe in recipes)


def test_drums_bass_and_the_rest_puts_each_instrument_in_its_stem():
    stems = stems_of(find_recipe("drums, bass and the rest").chain, demo())
    assert stems.keys() == {"drums", "bass", "rest"}
    for instrument, expected in {"bass": "bass", "flute": "rest"}.items():
        truth = demo(instrument)
        assert max(stems, key=lambda name: np.vdot(stems[name], truth)) == expected
    assert max(("drums", "bass", "flute"), key=lambda name: np.vdot(stems["drums"], demo(name))) == "drums"


def test_a_saved_recipe_is_listed_last_and_found_by_name_title_and_path():
    chain, path = Project.of(Hpss(margin=3)).renaming("step-1/harmonic", "pads"), user_recipe_path("A/B: wide")
    save_recipe(path, "A/B: wide", "For pads.", chain)
    expected = Recipe("A_B_ wide", "A/B: wide", "For pads.", chain, user_recipe_path("A/B: wide"))
    assert list_recipes()[-1] == expected
    assert [find_recipe(key) for key in (expected.name, expected.title, str(path))] == [expected] * 3


def test_a_damaged_recipe_hides_no_other_and_explains_itself_when_asked_for():
    save_recipe(user_recipe_path("good"), "good", "", Project.of(Hpss()))
    user_recipe_path("bad").write_text("{")
    assert [recipe.name for recipe in list_recipes()] == [*BUNDLED, "good"]
    with pytest.raises(WorkbenchError, match=r"bad\.json: it is damaged"):
        find_recipe("bad")


def test_a_project_gives_the_steps_that_need_only_the_mixture(tmp_path):
    project, _ = load_project(VERSION_1)
    names, faders = {"step-1/percussive": "drums"}, {"step-1/percussive": Fader(-4.5, muted=True)}
    assert find_recipe(str(VERSION_1)).chain == Project((), project.steps[:2], names, faders, ("step-1",))
    save_recipe(tmp_path / "r.json", "R", "", project)
    assert not {"sources", "view"} & json.loads((tmp_path / "r.json").read_bytes()).keys()


def test_a_chain_that_needs_references_is_no_recipe(tmp_path):
    project = Project((Source("reference-1", "reference", "bass", tmp_path / "bass.wav"),))
    project = project.with_step(Hpss(), (Input("reference-1"),)).with_step(Hpss(), (Input("step-1/harmonic"),))
    save_project(tmp_path / "p.stemproject", project, {})
    with pytest.raises(WorkbenchError, match=r"p\.stemproject: .* mixture alone"):
        find_recipe(str(tmp_path / "p.stemproject"))
    with pytest.raises(WorkbenchError, match=r"r\.json: .* mixture alone"):
        save_recipe(tmp_path / "r.json", "R", "", project)


def test_an_unknown_name_lists_the_known_and_a_missing_file_is_named():
    with pytest.raises(WorkbenchError, match=r"no recipe 'drums'.*drums-bass-rest"):
        find_recipe("drums")
    with pytest.raises(WorkbenchError, match=r"Cannot read gone\.json"):
        find_recipe("gone.json")
