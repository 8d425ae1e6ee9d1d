"""Repeats the EECS351 ICA study with the bundled recipes.

The corpus needs multitrack/musicdelta_beatles_mono/{bass,vocals,drums}.flac.
A cell is BSS Eval's SDR, then SI-SDR in brackets, in decibels, for the stem that is named for that part.
"""

import numpy as np

from tests.benchmarks.harness import main, print_table, size, some
from tests.benchmarks.material import RATE, corpus
from tests.evaluation.support import score_table
from tests.methods.study import ALGORITHMS, RETUNED, first_steps, load_parts, scores
from tests.support import recipe, tuned
from workbench.methods.filter_split import FilterSplit

PAN_DEGREES = {"bass": 35, "vocals": 55, "drums": 45}


def cells(plain, invariant):
    pairs = zip(plain, invariant, strict=True)
    return [f"{sdr:.1f} ({si:.1f})" if np.isfinite(sdr) else "none" for sdr, si in pairs]


def print_experiment(title, chain, parts, without_ica=0, mixture=None):
    signals, rows = list(parts.values()), {}
    if mixture is None:
        untouched = [sum(signals)] * len(parts)
        rows["The mixture itself"] = cells(*score_table(signals, untouched, ("sdr", "si_sdr")))
    if without_ica:
        rows["Without ICA"] = cells(*scores(first_steps(chain, without_ica), parts))
    for algorithm in some(ALGORITHMS):
        rows[algorithm] = cells(*scores(tuned(chain, -1, algorithm=algorithm), parts, mixture))
    print_table(title, list(parts), rows)


def panned(parts):
    angles = np.radians([PAN_DEGREES[name] for name in parts])
    return (np.array([np.cos(angles), np.sin(angles)]) @ np.vstack(list(parts.values()))).astype(np.float32)


def quality():
    trio = {name: audio[:, : size(None, 4 * RATE)] for name, audio in load_parts(corpus()).items()}
    duo = {name: trio[name] for name in ("bass", "vocals")}
    for parts in (duo, trio):
        print_experiment(f"stereo-ica, {len(parts)} panned parts", recipe("stereo-ica"), parts, mixture=panned(parts))
    chain = recipe("filter-remix-ica")
    print_experiment("filter-remix-ica", chain, duo, without_ica=1)
    print_experiment("filter-remix-ica, retuned", tuned(chain, 0, **RETUNED), duo, without_ica=1)
    print_table("filter-split", list(duo), {"At 200 Hz": cells(*scores(FilterSplit(cutoff_hz=200), duo))})
    chain = recipe("remix-and-mixture-ica")
    print_experiment("remix-and-mixture-ica", chain, duo)
    print_experiment("remix-and-mixture-ica, retuned", tuned(chain, 0, **RETUNED), duo)
    print_experiment("hpss-filters-ica", recipe("hpss-filters-ica"), trio, without_ica=2)


if __name__ == "__main__":
    main(quality)
