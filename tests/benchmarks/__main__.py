"""Runs every benchmark that has rows in docs/performance.md, each in a process of its own.

--quick adds those of quality, and --against adds side_by_side. The exit status is 1 if any fails or misses a target.
"""

import re
import subprocess
import sys

from tests.benchmarks.harness import PAGE, new_parser, timed

QUALITY = ("bass_split", "by_hand", "ica", "learned", "room", "stage", "study", "tonal_transient")


def run(benchmark, parts, failed):
    if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{benchmark}", *parts, *sys.argv[1:]]):
        failed.append(benchmark)


def main():
    options, parts, failed = new_parser(__doc__).parse_args(), {}, []
    if options.against:
        parts["side_by_side"] = []
    for benchmark, part in re.findall(r"^\| `(\w+) (\w+)` \|", PAGE.read_text("utf-8"), re.MULTILINE):
        parts.setdefault(benchmark, []).append(part)
    if options.quick:
        parts |= {benchmark: [*parts.get(benchmark, []), "quality"] for benchmark in QUALITY}
    for benchmark in parts:
        print(f"-- {benchmark} took {timed(run, benchmark, parts[benchmark], failed):.0f} s", flush=True)
    sys.exit(f"\nFailed, or missed a target: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
