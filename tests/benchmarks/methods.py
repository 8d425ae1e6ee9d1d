"""How fast each method separates a song, and how soon it answers an edit."""

from functools import partial
from itertools import count

import numpy as np

from tests.benchmarks.harness import Result, chosen, in_full, main, median_times, report
from tests.benchmarks.material import song
from tests.support import RATE, recipe, stems_of, tuned
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal, Scope, read_together
from workbench.methods.pan.method import THIRDS
from workbench.methods.registry import make_separator
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input

HEARD_SAMPLES = 2**14


def alone(method, **settings):
    return Project.of(make_separator(method, settings))


def scribbles(number, seconds):
    """Strokes of every kind, half a second long and of 20 points, all over the spectrum."""
    random, tools, strokes = np.random.default_rng(0), ("brush", "harmonic", "lasso", "eraser", "wand"), []
    for index in range(number):
        times = random.uniform(0, seconds) + np.linspace(0, 0.5, 20)
        hertz = 100 * 2 ** (random.uniform(0, 6) + np.cumsum(random.normal(0, 0.05, 20)))
        strokes.append({"tool": tools[index % 5], "points": np.column_stack([times, hertz]), "radius_octaves": 0.3})
    return strokes


def pace():
    audio = song()
    seconds = audio.shape[1] / RATE
    jobs = {f"`{name}`": (alone("tonal-transient", algorithm=name), 100) for name in ("fuzzy", "markov", "threshold")}
    for method, target in {"four-stems": 40, "bass-split": None, "repet-sim": None, "2dft": 100, "pan": 100}.items():
        jobs[f"`{method}`"] = alone(method), target
    jobs["`pan` with three ranges"] = alone("pan", ranges=THIRDS), 100
    jobs["`paint` with 500 strokes"] = alone("paint", strokes=scribbles(500, seconds)), 100
    for job, (chain, target) in chosen(jobs).items():
        (taken,) = median_times(partial(stems_of, chain, audio), runs=3)
        report(job, Result(seconds / taken, "× real time", at_least=in_full(target)))


def edit_ms(chain, index, parameter, values, mixture):
    """The median time from an edit until 16,384 samples of every stem are ready. The nth edit sets `values(n)`."""
    engine, edits = Engine(), count(1)
    # tonal-transient is read across a seam between two of its segments, which is its slowest case.
    start = 2**19 - HEARD_SAMPLES // 2 if chain.steps[0].separator.name == "tonal-transient" else 2**16

    def edit():
        rendition = engine.render(tuned(chain, index, **{parameter: values(next(edits))}), {MIXTURE: mixture})
        read_together(list(rendition.stems().values()), start, start + HEARD_SAMPLES, Scope())

    return 1000 * median_times(edit, runs=11)[0]


def edits():
    """No value comes twice, or the cache would answer."""
    strokes = alone("paint", strokes=scribbles(512, 3)).steps[0].separator.strokes
    ica_first = alone("ica").with_step(make_separator("hpss", {}), (Input("step-1/source-1"),))
    ica_first = ica_first.with_step(make_separator("filter-split", {}), (Input("step-2/harmonic"),))
    coder = alone("tonal-transient", algorithm="markov", budget=True)
    # The chain's name, the chain, the step's index, its parameter and values, and the target in milliseconds.
    jobs = [
        ("`bass-split`", alone("bass-split"), 0, "bias", lambda n: n / 100, None),
        ("`paint`, with 500 within 3 s", alone("paint"), 0, "strokes", lambda n: (*strokes[:500], strokes[-n]), 25),
        ("`pan`", alone("pan"), 0, "ranges", lambda n: [[-0.1, n / 20]], 25),
        ("`2dft`", alone("2dft"), 0, "balance_db", float, 25),
        ("`repet-sim`", alone("repet-sim"), 0, "balance_db", float, 25),
        ("`repet-sim`, which analyses again", alone("repet-sim"), 0, "search_s", lambda n: 15 + n / 100, None),
        ("`four-stems`", alone("four-stems"), 0, "vocals_db", lambda n: n / 10, 100),
        ("`markov`", coder, 0, "kbps", lambda n: 48 + 4 * n, 25),
        ("`drums-bass-rest`, which fits again", recipe("drums-bass-rest"), 0, "balance_db", lambda n: n / 10, 100),
        ("`ica` → `hpss` → `filter-split`", ica_first, 1, "harmonic_ms", lambda n: 250 + 6 * n, 150),
    ]
    for name in ("fuzzy", "markov", "threshold"):
        chain = alone("tonal-transient", algorithm=name)
        jobs.append((f"`{name}`", chain, 0, "tonal_threshold", lambda n: 0.3 + n / 30, 25))
    for name, parameter in {"filter-remix-ica": "highpass_hz", "hpss-filters-ica": "harmonic_ms"}.items():
        for algorithm in ("sparse", "negentropy"):
            chain = tuned(recipe(name), -1, algorithm=algorithm)
            jobs.append((f"`{name}` with `{algorithm}`", chain, 0, parameter, lambda n: 250 + 6 * n, 600))
    mixture = ArraySignal(song(), RATE)
    for name, chain, index, parameter, values, target in jobs:
        delay_ms = edit_ms(chain, index, parameter, values, mixture)
        report(f"`{parameter}` of {name}", Result(delay_ms, "ms", at_most=target))


if __name__ == "__main__":
    main(pace, edits)
