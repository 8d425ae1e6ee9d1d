"""Compares room with pyroomacoustics. A score is a scene's mean gain in SI-SDR at the first microphone, in decibels.

The corpus needs room/, rir/, solo/ and multitrack/. Times include the transforms on both sides.
"""

import tracemalloc
from functools import partial
from types import SimpleNamespace

import numpy as np

import workbench
from tests.benchmarks import harness
from tests.benchmarks.harness import Result, in_full, main, median_times, race, report, size, some, timed
from tests.benchmarks.material import corpus
from tests.benchmarks.room_scenes import made_scenes, peer, recorded_scenes, usual_window
from workbench.core.arrays import no_progress
from workbench.methods.contract import Layout
from workbench.methods.room.method import Room

UNSEEN_SEED = 101
"""The method was developed on the recorded scenes and on seeds 1 and 2."""
ITERATIONS = 50
MARGIN_DB = 3
SPEED_UPS = {"auxiva": 12, "ilrma": 10}
FIT_SHARE = 0.25


def ours(mixture, rate, **settings):
    return np.array([stem[0] for stem in workbench.separate(mixture, rate, "room", **settings).values()])


def estimates(scene):
    """Yields each contestant's name and its sources at the first microphone."""
    mixture, window = scene.mixture, usual_window(scene.rate)
    alike = {"window_length": window, "hop": window // 4, "iterations": ITERATIONS}
    yield "default", ours(mixture, scene.rate)
    yield "no post-filter", ours(mixture, scene.rate, post_filter=False)
    yield "fd-ica", ours(mixture, scene.rate, algorithm="fd-ica", **alike)
    for algorithm in SPEED_UPS:
        yield algorithm, ours(mixture, scene.rate, algorithm=algorithm, **alike)
        yield f"peer {algorithm}", peer(mixture, algorithm, window, ITERATIONS)
    yield "plain ilrma", ours(mixture, scene.rate, algorithm="ilrma", ica_start=False, **alike)


def compare(title, scenes):
    rows = {scene.name: {name: scene.gain_db(sources) for name, sources in estimates(scene)} for scene in scenes}
    gains = {name: np.array([row[name] for row in rows.values()]) for name in next(iter(rows.values()))}
    harness.print_table(title, gains, harness.with_mean({scene: list(row.values()) for scene, row in rows.items()}))
    lead = np.mean(gains["default"] - np.maximum(gains["peer auxiva"], gains["peer ilrma"]))
    report(f"{title}: lead over each one's better peer", Result(lead, "dB", at_least=in_full(MARGIN_DB)))
    report(f"{title}: the worst", Result(gains["default"].min(), "dB", at_least=0))


def quality():
    compare("Made scenes", some(made_scenes(corpus(), UNSEEN_SEED, size(10, 3))))
    if not harness.options.quick:
        compare("Recorded scenes", recorded_scenes(corpus()))


def fit_on_loop(mixture, rate, seconds):
    def read(start, stop):
        return SimpleNamespace(inputs=(mixture[:, np.arange(start, stop) % mixture.shape[1]],), origin=None)

    return Room().fit(read, Layout(rate, len(mixture), seconds * rate), no_progress)


def speed():
    clip_s = size(30, 3)
    scene = next(made_scenes(corpus(), UNSEEN_SEED, clip_s))
    mixture, rate, window = scene.mixture, scene.rate, usual_window(scene.rate)
    alike = {"window_length": window, "hop": window // 4, "iterations": ITERATIONS}
    for algorithm, target in SPEED_UPS.items():
        own = partial(ours, mixture, rate, algorithm=algorithm, **alike)
        theirs = partial(peer, mixture, algorithm, window, ITERATIONS)
        lead = f"SI-SDR {scene.gain_db(own()) - scene.gain_db(theirs()):+.1f} dB against it"
        race(f"`{algorithm}`, {ITERATIONS} iterations on {clip_s} s", own, {"pyroomacoustics": (theirs, target)}, lead)

    (fit_s,) = median_times(partial(fit_on_loop, mixture, rate, clip_s), runs=1)
    report(f"The default's fit on {clip_s} s", Result(fit_s, "s", at_most=in_full(FIT_SHARE * clip_s)))
    tracemalloc.start()
    fit_s = timed(fit_on_loop, mixture, rate, 3600)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    report("The default's fit on an hour", Result(fit_s, "s"), Result(peak / 1e6, "MB of arrays"))


if __name__ == "__main__":
    main(quality, speed)
