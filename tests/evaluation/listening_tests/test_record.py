"""Ratings are saved into a file that other windows and editors write to as well."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock

from workbench.core.errors import WorkbenchError
from workbench.evaluation.listening_tests.file_format import load_test
from workbench.evaluation.listening_tests.model import LOW_ANCHOR, ListenerRun, Rating
from workbench.evaluation.listening_tests.record import Record

ANN = ListenerRun("Ann")


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("version-1.stemtest"), tmp_path / "test.stemtest"))


def rate(record, run=ANN, score=10, item=0):
    record.add(Rating(run, item, LOW_ANCHOR, score))
    record.synchronise()


def edit(path, change):
    values = json.loads(path.read_bytes())
    change(values)
    path.write_text(json.dumps(values))


def test_windows_that_save_at_the_same_time_lose_no_rating(path):
    def rate_many(window):
        record = Record(path)
        for number in range(8):
            rate(record, ListenerRun(f"{window} {number}"), number)

    with ThreadPoolExecutor(3) as windows:
        list(windows.map(rate_many, "abc"))
    saved = load_test(path)
    assert all(saved.scores(ListenerRun(f"{w} {n}"), 0) == {LOW_ANCHOR: n} for w in "abc" for n in range(8))
    assert [file.name for file in path.parent.glob("*.stemtest")] == [path.name]


def test_what_an_editor_corrected_renamed_or_deleted_stays_so(path):
    record = Record(path)
    rate(record)

    def tidy(values):
        del values["listeners"][0]
        values["listeners"][0]["trials"][0]["scores"][LOW_ANCHOR] = 15
        values["project"]["snapshots"][0]["name"] = "Better name"

    edit(path, tidy)
    rate(record, score=30, item=1)
    saved = load_test(path)
    assert saved.ratings == {ANN: {0: {LOW_ANCHOR: 15}, 1: {LOW_ANCHOR: 30}}}
    assert saved.conditions["snapshot-1"] == "Better name"
    assert record.test == saved


@pytest.mark.parametrize(
    "change",
    [lambda values: values["items"][0].update(stop_s=4), lambda values: values.update(listeners="oops")],
    ids=["other sounds", "damaged"],
)
def test_ratings_that_no_longer_fit_the_file_are_saved_beside_it(path, change):
    record = Record(path)
    edit(path, change)
    theirs = path.read_bytes()
    rate(record)
    rate(record, item=1)
    assert path.read_bytes() == theirs
    assert record.path == path.with_name("test (2).stemtest")
    saved = load_test(record.path)
    assert (saved.listeners, len(saved.ratings[ANN]), saved.items[0].stop_s) == (["Zoë", "Ann"], 2, 8)


def test_a_deleted_file_comes_back_whole(path):
    record = Record(path)
    path.unlink()
    rate(record)
    assert load_test(path).listeners == ["Zoë", "Ann"]


def test_a_rating_that_met_a_lock_is_saved_with_the_next(path, monkeypatch):
    monkeypatch.setattr("workbench.evaluation.listening_tests.record._LOCK_WAIT_S", 0)
    record = Record(path)
    with FileLock(path.with_name(f".{path.name}.lock")), pytest.raises(WorkbenchError, match="another window"):
        rate(record)
    rate(record, item=1)
    assert list(load_test(path).ratings[ANN]) == [0, 1]


def test_looking_at_a_test_writes_nothing(path):
    before = path.read_bytes()
    Record(path).synchronise()
    assert path.read_bytes() == before
    assert not list(path.parent.glob(".*.lock"))
