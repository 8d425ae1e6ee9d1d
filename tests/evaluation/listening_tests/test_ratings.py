"""Screening, means, export and the file of a listening test."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from scipy import stats

from workbench.core.errors import WorkbenchError
from workbench.evaluation.listening_tests.file_format import load_test, save_test
from workbench.evaluation.listening_tests.model import (
    HIDDEN_REFERENCE,
    LOW_ANCHOR,
    MID_ANCHOR,
    BlindTest,
    Item,
    ListenerRun,
    Rating,
)
from workbench.evaluation.listening_tests.ratings import means_csv, ratings_csv, results_of, screened_out
from workbench.project.model import Project, Snapshot
from workbench.project.steps import MIXTURE, Source

FIXTURE = Path(__file__).with_name("version-1.stemtest")
SENSIBLE = {"one": 60, HIDDEN_REFERENCE: 100, MID_ANCHOR: 50, LOW_ANCHOR: 20}


def rated(listeners, items=20, name="One"):
    """`listeners` holds, for each, how their first items differ from sensible ratings."""
    source = Source(MIXTURE, "mixture", "song.wav", Path("song.wav").absolute())
    ratings = {
        listener if isinstance(listener, ListenerRun) else ListenerRun(listener): {
            item: SENSIBLE | (odd[item] if item < len(odd) else {}) for item in range(items)
        }
        for listener, odd in listeners.items()
    }
    project = Project((source,), snapshots=(Snapshot("one", name, Project()),))
    return BlindTest(project, tuple(Item(n, n + 1) for n in range(items)), seed="fixed", ratings=ratings)


@pytest.mark.parametrize(
    ("condition", "score", "items", "excluded"),
    [
        (HIDDEN_REFERENCE, 89, 3, False),
        (HIDDEN_REFERENCE, 89, 4, True),
        (HIDDEN_REFERENCE, 90, 20, False),
        (MID_ANCHOR, 91, 3, False),
        (MID_ANCHOR, 91, 4, True),
        (MID_ANCHOR, 90, 20, False),
        (LOW_ANCHOR, 100, 20, False),
    ],
)
def test_screening_begins_past_15_percent_of_items_and_past_90(condition, score, items, excluded):
    test = rated({"odd": [{condition: score}] * items, "b": [], "c": [], "d": []})
    assert list(screened_out(test)) == ["odd"] * excluded


def test_an_anchor_that_fools_over_a_quarter_of_listeners_excludes_nobody():
    fooled = [{MID_ANCHOR: 95}] * 20
    assert not screened_out(rated({"a": fooled, "b": [], "c": []}))
    assert list(screened_out(rated({"a": fooled, "b": [], "c": [], "d": []}))) == ["a"]


def test_means_count_each_kept_listener_once():
    listeners = {"a": [{"one": 40}], "b": [{"one": 80}], "c": [{"one": 90}], "deaf": [{"one": 0, HIDDEN_REFERENCE: 5}]}
    test = rated(listeners, items=2).with_ratings([Rating(ListenerRun("late"), 0, "one", 1)])
    mean, averages = results_of(test).means[None]["one"], [50, 70, 75]
    low, high = stats.t.interval(0.95, 2, 65, stats.sem(averages))
    assert (mean.value - mean.margin, mean.value + mean.margin, mean.count) == pytest.approx((low, high, 3))
    assert results_of(test).means[0]["one"].value == 70
    assert results_of(test, screening=False).counted == ("a", "b", "c", "deaf")


def test_a_lone_listener_has_an_interval_over_items_only():
    means = results_of(rated({"a": [{"one": 40}]}, items=2)).means
    assert means[None]["one"].margin == pytest.approx(10 * stats.t.ppf(0.975, 1))
    assert means[0]["one"].margin is None


def test_a_repeat_is_averaged_into_its_listener():
    test = rated({ListenerRun("a"): [{"one": 20}], ListenerRun("a", 2): [{"one": 40}], "b": [{"one": 90}]}, items=1)
    mean = results_of(test).means[None]["one"]
    assert (mean.value, mean.count, results_of(test).counted) == (60, 2, ("a", "b"))
    rows = csv.DictReader(io.StringIO(ratings_csv(test)))
    given = [(row["listener"], row["run"], row["score"]) for row in rows if row["condition"] == "one"]
    assert given == [("a", "1", "20"), ("a", "2", "40"), ("b", "1", "90")]


def test_a_slip_in_a_repeat_counts_against_the_listener():
    test = rated({ListenerRun("a"): [], ListenerRun("a", 2): [{HIDDEN_REFERENCE: 85}]}, items=2)
    assert screened_out(test) == {"a": "rated the hidden reference below 90 on 1 of 4 items"}


def test_the_same_name_goes_on_or_repeats_in_any_case():
    test = rated({"Zoë": []}, items=2)
    assert [test.next_run(name) for name in ("Zoë", "ZOE\u0308", "Zoe")] == [("Zoë", 2), ("Zoë", 2), ("Zoe", 1)]
    assert test.with_ratings([Rating(ListenerRun("Zoë", 2), 0, "one", 1)]).next_run("Zoë") == ("Zoë", 2)


def test_orders_differ_by_listener_and_item_but_are_repeatable():
    test = rated({})
    assert {test.stimulus_order(ListenerRun("a"), item)[0] for item in range(20)} == set(test.conditions)
    assert len({tuple(test.item_order(ListenerRun(name, number))) for name in "abc" for number in (1, 2)}) == 6
    assert test.stimulus_order(ListenerRun("a"), 0) == replace(test).stimulus_order(ListenerRun("a"), 0)


def test_names_stay_text_in_a_spreadsheet():
    test = rated({'=cmd("x"), y': [{"one": 0}]}, items=2, name="@SUM(A1)")
    rating = next(csv.DictReader(io.StringIO(ratings_csv(test))))
    assert (rating["listener"], rating["name"], rating["score"]) == ('\'=cmd("x"), y', "'@SUM(A1)", "0")
    mean = next(csv.DictReader(io.StringIO(means_csv(test, True))))
    assert (mean["name"], float(mean["mean"])) == ("'@SUM(A1)", 30)
    assert float(mean["ci95_low"]) < 0


def test_version_1_opens_and_survives_saving(tmp_path):
    test = load_test(FIXTURE)
    assert test.conditions["snapshot-1"] == "Low at 200 Hz"
    assert test.project.snapshots[0].state.steps[0].separator.cutoff_hz == 200
    assert test.ratings[ListenerRun("Zoë")] == {
        0: {"snapshot-1": 35, HIDDEN_REFERENCE: 100, MID_ANCHOR: 70, LOW_ANCHOR: 45},
        1: {LOW_ANCHOR: 0},
    }
    # As the release that saved the file orders them, so that an unfinished run goes on alike.
    assert test.stimulus_order(ListenerRun("Zoë"), 1) == [
        "anchor-7000",
        "anchor-3500",
        "snapshot-1",
        "hidden-reference",
    ]
    test = test.with_ratings([Rating(ListenerRun("Zoë", 2), 0, LOW_ANCHOR, 5)])
    save_test(tmp_path / "copy.stemtest", test)
    assert json.loads((tmp_path / "copy.stemtest").read_bytes())["version"] == 2
    assert load_test(tmp_path / "copy.stemtest") == test


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"version": 3}, "update"),
        ({"version": "1"}, "version must be a number"),
        ({"items": [{"start_s": 3, "stop_s": 1}]}, "must last"),
        ({"reference_snapshot": "gone"}, "the reference"),
        ({"listeners": [{"name": "a", "trials": [{"item": 3, "scores": {}}]}]}, "from 1 to 2"),
        ({"listeners": [{"name": "a", "trials": [{"item": 1, "scores": {LOW_ANCHOR: 101}}]}]}, "from 0 to 100"),
        ({"listeners": [{"name": "a", "trials": [{"item": 1, "scores": {"other": 1}}]}]}, "unknown entry"),
    ],
)
def test_a_damaged_file_is_refused_with_the_reason(tmp_path, changes, complaint):
    path = tmp_path / "edited.stemtest"
    path.write_text(json.dumps(json.loads(FIXTURE.read_text("utf-8")) | changes))
    with pytest.raises(WorkbenchError, match=f"edited.stemtest.*{complaint}"):
        load_test(path)
