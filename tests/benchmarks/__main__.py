"""Every speed benchmark, each in a process of its own: python -m tests.benchmarks"""

import subprocess
import sys

BENCHMARKS = (
    "engine",
    "views",
    "live",
    "ica speed",
    "tonal_transient speed",
    "stage",
    "room speed",
    "scores",
    "learned speed",
    "by_hand speed",
    "sweep commands",
    "sweep python",
    "window_sweep",
    "random_user",
)

failures = 0
for benchmark in BENCHMARKS:
    print(f"\n== {benchmark}", flush=True)
    failures += bool(subprocess.call([sys.executable, "-m", *f"tests.benchmarks.{benchmark}".split()]))
sys.exit(failures)
