"""The file that holds a listening test with its ratings. It is JSON, and always replaced whole."""

from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from workbench.core.names import safe_name
from workbench.evaluation.listening_tests.model import (
    MAX_ITEMS,
    MAX_LISTENERS,
    MAX_RUNS,
    TOP_SCORE,
    BlindTest,
    Item,
    ListenerRun,
    Scores,
)
from workbench.io.folders import real, state_folder
from workbench.io.limits import MAX_HOURS
from workbench.project.json_files import Entries, check_format, checked, read_json, write_json
from workbench.project.source_paths import located_path, stored_path
from workbench.project.storage import Document, from_json, to_json

TEST_SUFFIX = ".stemtest"
FORMAT = "stem-workbench-listening-test"
VERSION = 2
_KEYS = ("format", "version", "seed", "reference_sources", "reference_snapshot", "items", "listeners", "project")


def folder_of_tests() -> Path:
    return state_folder() / "listening-tests"


def new_test_path(song: str, seed: str) -> Path:
    return folder_of_tests() / f"{safe_name(song[:60])} {datetime.now():%Y-%m-%d %H.%M} {seed[:4]}{TEST_SUFFIX}"


def saved_tests() -> list[Path]:
    """The tests in the default folder, with the one that was changed last first."""
    return sorted(folder_of_tests().glob(f"*{TEST_SUFFIX}"), key=lambda path: -path.lstat().st_mtime)


def save_test(path: Path, test: BlindTest) -> None:
    values = {
        "format": FORMAT,
        "version": VERSION,
        "seed": test.seed,
        "reference_sources": list(test.reference_sources),
        "reference_snapshot": test.reference_snapshot,
        "items": [asdict(item) for item in test.items],
        "listeners": [{"name": name, "trials": _trials_of(name, test)} for name in test.listeners],
        "project": to_json(Document(test.project), partial(stored_path, folder=real(path).parent)),
    }
    write_json(path, values, partial(_test, locate=Path))


def load_test(path: Path) -> BlindTest:
    return read_json(path, partial(_test, locate=partial(located_path, folder=real(path).parent)))


def _test(value: Any, locate: Callable[[str], Path]) -> BlindTest:
    check_format(value, FORMAT, VERSION, "listening test")
    top = Entries(value, "", _KEYS)
    test = BlindTest(
        from_json(top.get("project", dict), locate).project,
        tuple(
            Item(entries.number("start_s", 0, MAX_HOURS * 3600), entries.number("stop_s", 0, MAX_HOURS * 3600))
            for entries in top.objects("items", ("start_s", "stop_s"), MAX_ITEMS)
        ),
        tuple(checked(source, str, "each of the reference_sources") for source in top.get("reference_sources", list)),
        top.get("reference_snapshot", str, ""),
        top.get("seed", str),
    )
    ratings: dict[ListenerRun, dict[int, Scores]] = {}
    names = set()
    for listener in top.objects("listeners", ("name", "trials"), MAX_LISTENERS):
        if (name := listener.get("name", str)) in names:
            raise listener.fault("name", "unlike those of the other listeners")
        names.add(name)
        for trial in listener.objects("trials", ("run", "item", "scores"), MAX_RUNS * MAX_ITEMS):
            # Version 1 knew no repeats, so all its trials belong to a first run.
            number = 1 if value["version"] < 2 else trial.whole("run", 1, MAX_RUNS)
            trials = ratings.setdefault(ListenerRun(name, number), {})
            if (item := trial.whole("item", 1, len(test.items)) - 1) in trials:
                raise trial.fault("item", "given once in each run of a listener")
            trials[item] = _scores(trial, test)
    return replace(test, ratings=ratings)


def _scores(trial: Entries, test: BlindTest) -> Scores:
    given = trial.get("scores", dict)
    scores = Entries(given, trial.place("scores"), test.conditions)
    return {condition: scores.whole(condition, 0, TOP_SCORE) for condition in given}


def _trials_of(listener: str, test: BlindTest) -> list[dict[str, Any]]:
    return [
        {"run": run.number, "item": item + 1, "scores": dict(test.scores(run, item))}
        for run in test.runs_of(listener)
        for item in sorted(test.ratings[run])
    ]
