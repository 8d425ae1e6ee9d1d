"""Repeats the EECS351 ICA study with the bundled recipes, and times their refits: python -m tests.benchmarks.study

STEM_WORKBENCH_CORPUS names a folder with multitrack/musicdelta_beatles_mono/{bass,vocals,drums}.flac.
A cell is BSS Eval's SDR, then SI-SDR in brackets, in decibels, for the stem that is named for that part.
"""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import workbench
from tests.support import RATE, stems_of
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal, Scope, read_together
from workbench.evaluation.metrics.bss_eval import bss_eval, scale_invariant
from workbench.methods.filter_split import FilterSplit
from workbench.methods.ica.method import Ica
from workbench.project.model import Project
from workbench.project.recipes import find_recipe
from workbench.project.steps import MIXTURE, Input

ALGORITHMS = tuple(Ica.declared()["algorithm"].options)
RETUNED = {"lowpass_steepness": 0.6, "highpass_hz": 270, "highpass_steepness": 0.69}
PAN_DEGREES = {"bass": 35, "vocals": 55, "drums": 45}

STEM_NAMES = {
    "bass": ("bass", "low", "source-1"),
    "vocals": ("rest", "high", "source-2"),
    "drums": ("drums", "percussive"),
}


def load_parts(corpus, song="musicdelta_beatles_mono"):
    return {name: workbench.load(corpus / "multitrack" / song / f"{name}.flac")[0] for name in PAN_DEGREES}


def recipe(name):
    return find_recipe(name).chain


def tuned(chain, index, **changes):
    step = chain.steps[index]
    return chain.changing_step(step.id, separator=step.separator.changed(changes))


def first_steps(chain, count):
    return replace(chain, steps=chain.steps[:count])


def scores(chain, parts, mixture=None):
    """Both kinds of scores of the parts, in mono. A part for which the chain has no stem is scored as silence."""
    stems = stems_of(chain, sum(parts.values()) if mixture is None else mixture)
    references = [part.mean(axis=0) for part in parts.values()]
    estimates = [
        next((stems[name].mean(axis=0) for name in STEM_NAMES[part] if name in stems), 0 * references[0])
        for part in parts
    ]
    return bss_eval(references, estimates), scale_invariant(references, estimates)


def print_row(label, plain, invariant):
    cells = (f"{a:.1f} ({b:.1f})" if np.isfinite(a) else "none" for a, b in zip(plain.sdr, invariant.sdr, strict=True))
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def print_experiment(title, chain, parts, without_ica=0, mixture=None):
    print(f"\n{title}\n| | {' | '.join(parts)} |\n|{'---|' * (len(parts) + 1)}")
    signals = list(parts.values())
    if mixture is None:
        print_row("The mixture itself", *(f(signals, [sum(signals)] * len(parts)) for f in (bss_eval, scale_invariant)))
    if without_ica:
        print_row("Without ICA", *scores(first_steps(chain, without_ica), parts))
    for algorithm in ALGORITHMS:
        print_row(algorithm, *scores(tuned(chain, -1, algorithm=algorithm), parts, mixture))


def panned(parts):
    angles = np.radians([PAN_DEGREES[name] for name in parts])
    return (np.array([np.cos(angles), np.sin(angles)]) @ np.vstack(list(parts.values()))).astype(np.float32)


def print_study(trio):
    duo = {name: trio[name] for name in ("bass", "vocals")}
    for parts in (duo, trio):
        print_experiment(f"stereo-ica, {len(parts)} panned parts", recipe("stereo-ica"), parts, mixture=panned(parts))
    chain = recipe("filter-remix-ica")
    print_experiment("filter-remix-ica", chain, duo, without_ica=1)
    print_experiment("filter-remix-ica, retuned", tuned(chain, 0, **RETUNED), duo, without_ica=1)
    print_row("A plain split at 200 Hz", *scores(FilterSplit(cutoff_hz=200), duo))
    chain = recipe("remix-and-mixture-ica")
    print_experiment("remix-and-mixture-ica", chain, duo)
    print_experiment("remix-and-mixture-ica, retuned", tuned(chain, 0, **RETUNED), duo)
    print_experiment("hpss-filters-ica", recipe("hpss-filters-ica"), trio, without_ica=2)


def print_slider_times(trio):
    """From a change to 16,384 samples of every stem, on 10 minutes of stereo. Playback adds its buffer."""
    song = np.array([np.resize(channel, 600 * RATE) for channel in panned(trio)])
    hpss_chain = recipe("hpss-filters-ica")
    ica_first = Project.of(Ica()).with_step(hpss_chain.steps[0].separator, (Input("step-1/source-1"),))
    ica_first = ica_first.with_step(FilterSplit(), (Input("step-2/harmonic"),))
    print("\n| Chain | Slider | Algorithm | Median | Slowest | Target |\n|---|---|---|---|---|---|")
    for name, chain, ica_index, index, field, target_ms in (
        ("filter-remix-ica", recipe("filter-remix-ica"), -1, 0, "highpass_hz", 600),
        ("hpss-filters-ica", hpss_chain, -1, 0, "harmonic_ms", 600),
        ("ica, hpss, filter-split", ica_first, 0, 1, "harmonic_ms", 150),
    ):
        for algorithm in ALGORITHMS[:2]:
            engine, sources, times = Engine(), {MIXTURE: ArraySignal(song, RATE)}, []
            for value in range(250, 330, 10):
                project = tuned(tuned(chain, ica_index, algorithm=algorithm), index, **{field: value})
                start = time.perf_counter()
                read_together(list(engine.render(project, sources).stems().values()), 2**23, 2**23 + 2**14, Scope())
                times.append(1000 * (time.perf_counter() - start))
            median, slowest = np.median(times[1:]), max(times[1:])
            print(f"| {name} | {field} | {algorithm} | {median:.0f} ms | {slowest:.0f} ms | {target_ms} ms |")


if __name__ == "__main__":
    beatles = load_parts(Path(os.environ["STEM_WORKBENCH_CORPUS"]))
    print_study(beatles)
    print_slider_times(beatles)
