"""How every benchmark measures, states its targets, prints, and writes its rows of docs/performance.md.

A benchmark is a module that passes its parts, which are functions, to `main`.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

CHECKOUT = Path(__file__).parents[2]
PAGE = CHECKOUT / "docs" / "performance.md"

options = argparse.Namespace()
"""The command line's options, and `scratch`, a folder that is deleted when the benchmark ends."""
_rows = []


@dataclass(frozen=True)
class Result:
    value: float
    unit: str = ""
    """Words may follow the unit, as in "× librosa"."""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self):
        """NaN misses any target."""
        is_low_enough = self.at_most is None or self.value <= self.at_most
        is_high_enough = self.at_least is None or self.value >= self.at_least
        return not (is_low_enough and is_high_enough)

    @property
    def target(self):
        unit = self.unit.partition(" ")[0]
        bounds = {"≥": self.at_least, "≤": self.at_most}
        text = ", ".join(f"{sign} {Result(bound, unit)}" for sign, bound in bounds.items() if bound is not None)
        return f"{text}: **missed**" if self.missed else text

    def __str__(self):
        number = f"{self.value:,.0f}" if abs(self.value) >= 100 else f"{self.value:.3g}"
        return number + self.unit if self.unit[:1] in ("", "×", "%") else f"{number} {self.unit}"


def report(job, *results):
    """Print a row. Each result is a `Result`, or text that goes with one."""
    figures = [result for result in results if isinstance(result, Result)]
    cells = job, "; ".join(map(str, results)), "; ".join(figure.target for figure in figures if figure.target)
    _rows.append((cells, any(figure.missed for figure in figures)))
    print(f"{cells[0]:<72} {cells[1]:<48} {cells[2]}".rstrip(), flush=True)


def print_table(title, columns, rows):
    """Print {name: cells} in Markdown. A cell is text, a number of decibels, or several such numbers."""
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1 + title.count('|'))}|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(map(_cell_text, cells))} |", flush=True)


def _cell_text(cell):
    return cell if isinstance(cell, str) else " / ".join(f"{value:.1f}" for value in np.atleast_1d(cell))


def with_mean(rows):
    return rows | {"Mean": np.mean(list(rows.values()), axis=0)}


def timed(function, *arguments):
    """The seconds that one call takes."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def median_times(*functions, runs=5):
    """Each function's median seconds, after a run that loads and compiles.

    They take turns, so that a change in the machine's speed falls on all of them.
    """
    turns = [[timed(function) for function in functions] for _ in range(1 + size(runs, max(1, runs // 3)))]
    return np.median(turns[1:], axis=0)


def race(job, ours, peers, *notes, runs=3):
    """Report our time, and how many times as long each of {name: (function, least ratio)} takes."""
    own_s, *peers_s = median_times(ours, *(function for function, _ in peers.values()), runs=runs)
    ratios = [
        Result(seconds / own_s, f"× {name}", at_least=in_full(target))
        for seconds, (name, (_, target)) in zip(peers_s, peers.items(), strict=True)
    ]
    report(job, Result(own_s, "s"), *ratios, *notes)


def size(full, quick):
    return quick if options.quick else full


def some(items):
    """All the items, or in a quick run only the first."""
    return list(islice(items, size(None, 1)))


def in_full(target):
    """A target that is set for the full length or the whole corpus, and says nothing about a quick run."""
    return size(target, None)


def chosen(jobs):
    """Those of {name: job} that --only leaves."""
    return {name: job for name, job in jobs.items() if (options.only or "") in name}


def with_rows(page, name, rows):
    """Replace the rows of one part in the page. They begin with its name, and go on with an empty first cell."""
    old = re.search(rf"^\| `{name}` \|.*\n(\| \|.*\n)*", page, re.MULTILINE)[0]
    new = "|".join(f" | {' | '.join(cells)} |\n" for cells in rows)
    return page.replace(old, f"| `{name}`{new}".replace("|  ", "| "))


def new_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--quick", action="store_true", help="use short inputs, and few of them")
    modes.add_argument("--write", action="store_true", help="replace the rows of what ran in docs/performance.md")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="for side_by_side; it needs its own .venv")
    return parser


def main(*parts):
    """Run the parts that the command line names, or else all. The exit status is 1 if a target was missed."""
    module, parts = sys.modules["__main__"], {part.__name__: part for part in parts}
    parser = new_parser(module.__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--only", metavar="TEXT", help="in a list of jobs, run those with this text in their name")
    parser.parse_args(namespace=options)
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part called {min(unknown)}; choose from {', '.join(parts)}")
    if options.write and options.only:
        parser.error("--write replaces all the rows of a part, so it cannot go with --only")

    with tempfile.TemporaryDirectory() as folder:
        options.scratch = Path(folder)
        # Every run starts cold, and the user's own settings and decoded audio are left alone.
        os.environ.update(STEM_WORKBENCH_CACHE=f"{folder}/cache", STEM_WORKBENCH_STATE=f"{folder}/state")
        misses = [job for part in options.parts or parts for job in _run(Path(module.__file__).stem, parts[part])]
    sys.exit(f"\nMissed: {'; '.join(misses)}" if misses else 0)


def _run(benchmark, part):
    """Return the jobs that missed a target."""
    name = f"{benchmark} {part.__name__}"
    print(f"\n== {name}", flush=True)
    _rows.clear()
    part()
    page = PAGE.read_text("utf-8")
    if options.write and f"\n| `{name}` |" in page:
        PAGE.write_text(with_rows(page, name, [cells for cells, _ in _rows]), "utf-8")
    return [cells[0] for cells, missed in _rows if missed]
