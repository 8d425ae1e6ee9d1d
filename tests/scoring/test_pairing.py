import json
import math
from dataclasses import replace

import pytest

import workbench
from tests.support import RATE, noise
from workbench.errors import WorkbenchError
from workbench.project.model import Project
from workbench.project.stem_files import demo_sources
from workbench.project.storage import load_project, save_project
from workbench.separators.hpss import Hpss

TRUE = {name: noise(1, 4000, seed) for seed, name in enumerate(("bass", "drums", "other", "vocals"))}
BASS, DRUMS, OTHER, VOCALS = TRUE.values()


def paired(estimates, **options):
    scores = workbench.score(TRUE, estimates, RATE, ["si_sdr"], **options)
    return {name: stem.references for name, stem in scores.items()}


def test_names_come_before_scores_in_any_case():
    assert paired({"Bass": DRUMS, "drums": BASS}) == {"Bass": ("bass",), "drums": ("drums",)}


def test_other_stems_get_the_sum_that_they_are_closest_to():
    estimates = {"harmonic": BASS + OTHER + VOCALS + 0.3 * DRUMS, "percussive": 0.7 * DRUMS + 0.1 * BASS}
    assert paired(estimates) == {"harmonic": ("bass", "other", "vocals"), "percussive": ("drums",)}


def test_a_reference_that_no_stem_holds_stays_unpaired_but_interferes():
    scores = workbench.score(TRUE, {"lead": VOCALS + 0.1 * DRUMS}, RATE, ["si_sir"])["lead"]
    assert scores.references == ("vocals",)
    assert scores == {"si_sir": pytest.approx(20, abs=0.3)}


@pytest.mark.parametrize("silent", [{}, {"piano": 0 * BASS}])
def test_separating_nothing_does_not_score_as_perfect(silent):
    scores = workbench.score({"bass": BASS, "vocals": VOCALS} | silent, {"lead": BASS + VOCALS}, RATE, ["si_sdr"])
    assert scores["lead"]["si_sdr"] == pytest.approx(0, abs=0.5)


def test_a_residual_gets_the_references_that_it_holds_and_no_other_stem_takes():
    estimates = {"centre": VOCALS + 0.2 * DRUMS, "residual": BASS + 0.8 * DRUMS + 0.3 * OTHER}
    assert paired(estimates) == {"centre": ("vocals",), "residual": ("bass", "drums")}
    assert paired({"x": 0.3 * BASS, "residual": 0.7 * BASS}) == {"x": ("bass",), "residual": ()}
    assert paired({"residual": sum(TRUE.values())}) == {"residual": ()}


def test_spare_stems_are_not_scored():
    scores = workbench.score({"bass": BASS}, {"x": DRUMS, "y": BASS + DRUMS}, RATE, ["sdr"])
    assert math.isnan(scores["x"]["sdr"])
    assert scores["y"].references == ("bass",)


def test_the_users_pairs_come_first_and_score_as_their_sum():
    estimates = {"bass": BASS + DRUMS + OTHER, "x": VOCALS + DRUMS}
    scores = workbench.score(TRUE, estimates, RATE, ["si_sdr", "sir"], pairs={"bass": ["drums", "bass"]})
    assert scores["x"].references == ("vocals",)
    summed = {"bass": BASS + DRUMS, "x": VOCALS, "other": OTHER}
    assert scores["bass"] == pytest.approx(workbench.score(summed, estimates, RATE, ["si_sdr", "sir"])["bass"])


@pytest.fixture
def project():
    pairings = {"step-1/harmonic": ("reference-1", "reference-3"), "step-1/percussive": ("reference-2",)}
    return replace(Project(demo_sources()).with_recipe(Project.of(Hpss())), pairings=pairings)


def test_pairings_are_saved_and_optional(project, tmp_path):
    path = tmp_path / "song.stemproject"
    save_project(path, project, {})
    assert load_project(path)[0] == project
    values = json.loads(path.read_text())
    path.write_text(json.dumps(values | {"pairings": {"step-1/harmonic": "reference-1"}}))
    with pytest.raises(WorkbenchError, match=r"pairings\['step-1/harmonic'\] must be a list"):
        load_project(path)
    del values["pairings"]
    path.write_text(json.dumps(values))
    assert load_project(path)[0] == replace(project, pairings={})


def test_pairings_forget_what_is_removed(project):
    assert project.without("step-1").pairings == {}
    assert project.without("reference-1").without("reference-2").pairings == {"step-1/harmonic": ("reference-3",)}


def test_the_rest_is_all_that_the_named_stems_leave_even_if_it_lacks_some():
    estimates = {"bass": BASS + 0.9 * DRUMS, "rest": OTHER + VOCALS + 0.1 * DRUMS}
    assert paired(estimates) == {"bass": ("bass",), "rest": ("drums", "other", "vocals")}
    assert paired(estimates | {"residual": 0.01 * DRUMS})["rest"] == ("drums", "other", "vocals")
    assert paired(estimates | {"drums": DRUMS}, pairs={"drums": []})["rest"] == ("other", "vocals")
    assert paired({"rest": OTHER + VOCALS}) == {"rest": ("other", "vocals")}
