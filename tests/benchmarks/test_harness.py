import re
import sys
from types import SimpleNamespace

import pytest

from tests.benchmarks import harness
from tests.benchmarks.harness import Result, in_full, report
from tests.benchmarks.side_by_side import fastest

PAGE = "| `other part` | A | 1 s | |\n| `demo speed` | B | 2 s | |\n| | C | 3 s | |\n| `last part` | D | 4 s | |\n"


def run(monkeypatch, page, value, *arguments):
    """Run a benchmark whose one result is `value`, and return its exit code."""

    def speed():
        report("Job", Result(value, "ms at worst", at_most=in_full(50)))

    page.write_text(PAGE, "utf-8")
    monkeypatch.setattr(harness, "PAGE", page)
    monkeypatch.setattr(sys, "argv", ["demo.py", *arguments])
    monkeypatch.setitem(sys.modules, "__main__", SimpleNamespace(__file__="demo.py", __doc__=""))
    with pytest.raises(SystemExit) as ending:
        harness.main(speed)
    return ending.value.code


@pytest.mark.parametrize(("value", "fails"), [(50, False), (50.1, True), (float("nan"), True)])
def test_a_miss_fails_the_run_and_the_page_is_left_alone(monkeypatch, tmp_path, value, fails):
    assert bool(run(monkeypatch, tmp_path / "page", value)) == fails
    assert (tmp_path / "page").read_text("utf-8") == PAGE


def test_write_replaces_only_the_rows_of_what_ran(monkeypatch, tmp_path):
    assert run(monkeypatch, tmp_path / "page", 60, "--write")
    first, *_, last = PAGE.splitlines()
    row = "| `demo speed` | Job | 60 ms at worst | ≤ 50 ms: **missed** |"
    assert (tmp_path / "page").read_text("utf-8").splitlines() == [first, row, last]


@pytest.mark.parametrize(("our_times", "is_slower"), [([1.2] * 9, True), ([3, 2, 1.5, 1.02], False)])
def test_side_by_side_tells_a_slower_job_from_noise(our_times, is_slower):
    ours_s, theirs_s, limit = fastest(iter(our_times).__next__, lambda: 1.0, least_turns=2, most_turns=9)
    assert (ours_s / theirs_s > limit) == is_slower


def test_every_part_that_the_manual_names_exists():
    named = re.findall(r"^\| `(\w+) (\w+)` \|", harness.PAGE.read_text("utf-8"), re.MULTILINE)
    assert named
    for benchmark, part in named:
        source = (harness.CHECKOUT / "tests" / "benchmarks" / f"{benchmark}.py").read_text("utf-8")
        assert re.search(rf"^    main\(.*\b{part}\b", source, re.MULTILINE), (benchmark, part)
