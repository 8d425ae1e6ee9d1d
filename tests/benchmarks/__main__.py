"""Runs every benchmark that has rows in docs/performance.md, each in a process of its own.

--quick adds those of quality, and --against adds side_by_side. The exit status is 1 if any fails or misses a target.
"""

import re
import subprocess
import sys
import time

from tests.benchmarks.harness import PAGE, new_parser

QUALITY = (
    "bass_split",
    "by_hand",
    "cleaning",
    "edits",
    "four_stems",
    "ica",
    "practice",
    "room",
    "stage",
    "study",
    "tonal_transient",
)

options, parts, failed = new_parser(__doc__).parse_args(), {}, []
if options.against:
    parts["side_by_side"] = []
for benchmark, part in re.findall(r"^\| `(\w+) (\w+)` \|", PAGE.read_text("utf-8"), re.MULTILINE):
    parts.setdefault(benchmark, []).append(part)
if options.quick:
    parts |= {benchmark: [*parts.get(benchmark, []), "quality"] for benchmark in QUALITY}
for benchmark, names in parts.items():
    start = time.perf_counter()
    if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{benchmark}", *names, *sys.argv[1:]]):
        failed.append(benchmark)
    print(f"-- {benchmark} took {time.perf_counter() - start:.0f} s", flush=True)
sys.exit(f"\nFailed, or missed a target: {', '.join(failed)}" if failed else 0)
