"""A project that version 1 saved, with what has changed its meaning since: a Paint step on two stems, and overlap."""

import json
from pathlib import Path

import numpy as np
import pytest

import workbench
from tests.methods.study import RETUNED
from tests.methods.test_recipe_names import melody
from tests.support import RATE, demo, recipe, stems_of, tuned
from workbench.project.snapshots import returning_to
from workbench.project.storage import Document, from_json, load_project, save_project, to_json
from workbench.tasks.projects import version_notice

# Users have files like this one, so it must never be edited to suit the code.
PAINTED = Path(__file__).with_name("version-1-painted.stemproject")


def test_the_lanes_of_a_paint_step_keep_their_names_faders_and_places():
    project, _ = load_project(PAINTED)
    state = returning_to(project, project.snapshots[0])
    lanes = state.graph.lanes(state.graph.playing(state.branches))
    places = state.stage_of(lanes).places_of(lanes)
    heard = {state.name(lane): (state.fader(lane), places[lane].azimuth_deg) for lane in lanes}
    assert {name: (fader.gain_db, fader.muted, azimuth) for name, (fader, azimuth) in heard.items()} == {
        "bass": (0, False, 0),
        "mended": (-6, False, -100),
        "high": (0, False, 50),
    }


def test_inputs_that_overlap_still_count_twice():
    music = demo(seconds=0.5)
    above_bass = workbench.separate(music, RATE, "filter-split", cutoff_hz=300)["high"]
    treble = workbench.separate(above_bass, RATE, "filter-split", cutoff_hz=3000)["high"]
    merged = stems_of(load_project(PAINTED)[0], music)["merged"]
    np.testing.assert_allclose(merged[:, :15_000], (music + treble)[:, :15_000], atol=1e-5)


def test_a_migrated_project_is_saved_as_it_is_and_not_migrated_again(tmp_path):
    project, view = load_project(PAINTED)
    save_project(tmp_path / "song.stemproject", project, view)
    assert load_project(tmp_path / "song.stemproject") == (project, view)


def test_a_paint_step_keeps_its_mix_while_another_branch_plays(tmp_path):
    saved = json.loads(PAINTED.read_text(encoding="utf-8"))
    state = {key: value for key, value in saved.pop("snapshots")[0].items() if key not in ("id", "name", "binaural")}
    state["steps"].append({"id": "other", "method": "hpss", "inputs": [{"address": "mixture"}]})
    (tmp_path / "song.stemproject").write_text(json.dumps(saved | state | {"branches": ["other", *state["branches"]]}))
    project, _ = load_project(tmp_path / "song.stemproject")
    lanes = project.graph.lanes(project.graph.playing(state["branches"]))
    (mended,) = (lane for lane in lanes if project.name(lane) == "mended")
    assert project.fader(mended).gain_db == -6
    assert project.stage_of(lanes).places[mended].azimuth_deg == -100


@pytest.mark.parametrize(("name", "holds_bass"), [("bass", True), ("voice", False)])
def test_ica_keeps_its_order_unless_that_made_the_name_bass_untrue(name, holds_bass):
    """With these filters version 1 put the voice first, and a user may have named the stem for what it held."""
    chain = tuned(recipe("remix-and-mixture-ica"), 0, **RETUNED).renaming("step-3/source-1", name)
    migrated = from_json(to_json(Document(chain), str) | {"version": 1}, Path).project
    bass = demo("bass")[:1]
    voice = melody(3)
    first = stems_of(migrated, bass + voice)[name]
    assert (np.std(first - bass) < np.std(first - voice)) == holds_bass


def test_only_a_step_whose_method_has_changed_since_says_so(tmp_path):
    inputs = [{"address": "mixture", "channel": "all"}]
    steps = [{"id": method, "method": method, "inputs": inputs} for method in ("hpss", "learned-hpss")]
    path = tmp_path / "old.json"
    path.write_text(json.dumps({"format": "stem-workbench", "version": 1, "steps": steps}))
    unchanged, changed = map(version_notice, load_project(path)[0].steps)
    assert unchanged == ""
    assert "may sound different" in changed
