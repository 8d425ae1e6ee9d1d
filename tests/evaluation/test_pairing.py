import json
import math
from dataclasses import replace

import pytest

import workbench
from tests.support import RATE, noise
from workbench.core.arrays import no_progress
from workbench.core.errors import WorkbenchError
from workbench.engine.signals import ArraySignal
from workbench.methods.hpss import Hpss
from workbench.project.model import Project
from workbench.project.stem_files import demo_sources
from workbench.project.storage import load_project, save_project
from workbench.tasks.score import compare_named

TRUE = {name: noise(1, 4000, seed) for seed, name in enumerate(("bass", "drums", "other", "vocals"))}
BASS, DRUMS, OTHER, VOCALS = TRUE.values()


def paired(estimates, **options):
    scores = workbench.score(TRUE, estimates, RATE, ["si_sdr"], **options)
    return {name: stem.references for name, stem in scores.items()}


def pairs_of(references, estimates):
    """Without the scores, and so without their warnings about swapped stems."""
    true, given = ({name: ArraySignal(audio, RATE) for name, audio in side.items()} for side in (references, estimates))
    return compare_named(true, given, {}).paired(no_progress).pairs


def test_names_come_before_scores_in_any_case():
    assert pairs_of(TRUE, {"Bass": DRUMS, "drums": BASS}) == {"Bass": ("bass",), "drums": ("drums",)}


def test_harmonic_is_all_but_the_drums():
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


def test_a_residual_gets_all_that_the_others_leave_whatever_it_holds():
    estimates = {"centre": VOCALS + 0.2 * DRUMS, "residual": BASS + 0.8 * DRUMS + 0.3 * OTHER}
    assert paired(estimates) == {"centre": ("vocals",), "residual": ("bass", "drums", "other")}
    assert paired({"harmonic": BASS, "percussive": DRUMS, "residual": OTHER})["residual"] == ()
    assert paired({"residual": sum(TRUE.values())}) == {"residual": ()}


@pytest.mark.parametrize("name", ["accompaniment", "Backing", "no_vocals", "song (Instrumental)", "background"])
def test_an_accompaniment_that_lacks_the_drums_is_still_scored_against_them(name):
    scores = workbench.score(TRUE, {name: BASS + OTHER}, RATE, ["si_sdr"])[name]
    assert scores.references == ("bass", "drums", "other")
    # Two of three equally loud noises.
    assert scores["si_sdr"] == pytest.approx(10 * math.log10(2), abs=0.3)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("harmonic", ("bass", "other", "vocals")),
        ("tonal", ("bass", "other", "vocals")),
        ("percussive", ("drums",)),
        ("transient", ("drums",)),
        ("foreground", ("vocals",)),
        ("Vox", ("vocals",)),
        ("no bass", ("drums", "other", "vocals")),
        ("03 Bass guitar", ("bass",)),
        ("piano", ()),
    ],
)
def test_a_known_name_has_one_target_whatever_the_stem_holds(name, target):
    for audio in (OTHER, sum(TRUE.values())):
        assert pairs_of(TRUE, {name: audio}) == {name: target}


@pytest.mark.parametrize(
    ("references", "expected"),
    [
        ("Drums Bass Other Vox", {"vocals": "Vox", "accompaniment": "Drums Bass Other"}),
        ("kick snare lead-vocals choir", {"vocals": "lead-vocals choir", "drums": "kick snare"}),
        ("vocals accompaniment", {"vocals": "vocals", "drums": "", "bass": "", "other": ""}),
        ("vocals accompaniment", {"foreground": "vocals", "background": "accompaniment"}),
        ("vocals accompaniment", {"harmonic": "", "percussive": ""}),
        ("bass drums other vocals accompaniment mixture", {"backing": "bass drums other"}),
        ("flute drums", {"foreground": "flute", "background": "drums"}),
        ("a b c", {"vocals": "a", "accompaniment": "b c"}),
    ],
)
def test_references_by_other_names(references, expected):
    true = {name: noise(1, 4000, seed) for seed, name in enumerate(references.split())}
    pairs = pairs_of(true, dict.fromkeys(expected, next(iter(true.values()))))
    assert {stem: " ".join(group) for stem, group in pairs.items()} == expected


def test_a_stem_that_still_holds_two_talkers_is_scored_against_one():
    talkers = {"ann": BASS, "ben": DRUMS, "cy": OTHER}
    scores = workbench.score(talkers, {"source-1": BASS + 0.9 * DRUMS, "source-2": OTHER + VOCALS}, RATE, ["si_sdr"])
    assert [stem.references for stem in scores.values()] == [("ann",), ("cy",)]
    assert scores["source-1"]["si_sdr"] == pytest.approx(-20 * math.log10(0.9), abs=0.3)


def test_chosen_pairs_take_other_spellings_but_name_a_stem_once():
    assert paired({"low": BASS}, pairs={"Low": ["Vox", "BASS"]}) == {"low": ("bass", "vocals")}
    with pytest.raises(WorkbenchError, match="paired twice"):
        paired({"low": BASS}, pairs={"low": "bass", "Low": "drums"})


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
    assert paired({"rest": OTHER + VOCALS}) == {"rest": ()}
