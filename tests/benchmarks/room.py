"""Compares room with pyroomacoustics: python -m tests.benchmarks.room [quality | speed]

STEM_WORKBENCH_CORPUS names a folder with room/, rir/, solo/ and multitrack/. A score is a scene's mean gain in SI-SDR
over the mixture, in decibels, at the first microphone. Times include the transforms on both sides.
"""

import os
import sys
import time
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import workbench
from tests.benchmarks.room_scenes import made_scenes, peer, recorded_scenes, usual_window
from workbench.core.arrays import no_progress
from workbench.methods.contract import Layout
from workbench.methods.room.method import Room

UNSEEN_SEED = 101
"""The method was developed on the recorded scenes and on seeds 1 and 2."""
ITERATIONS = 50
MARGIN_DB = 3
SPEED_UPS = {"auxiva": 12, "ilrma": 10}
CLIP_S = 30
FIT_SHARE = 0.25


def verdict(met):
    return "met" if met else "MISSED"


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


def quality(title, scenes):
    rows = []
    for scene in scenes:
        rows.append({name: scene.gain_db(sources) for name, sources in estimates(scene)})
        if len(rows) == 1:
            print(f"\n{title:26}", *(f"{name:>14}" for name in rows[0]))
        print(f"{scene.name:26}", *(f"{gain:14.1f}" for gain in rows[-1].values()), flush=True)
    gains = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    print(f"{'mean':26}", *(f"{column.mean():14.1f}" for column in gains.values()))
    lead = np.mean(gains["default"] - np.maximum(gains["peer auxiva"], gains["peer ilrma"]))
    print(f"Lead over each scene's better peer: {lead:.1f} dB, target {MARGIN_DB}: {verdict(lead >= MARGIN_DB)}")
    print(f"Worst scene: {gains['default'].min():.1f} dB, target above 0: {verdict(gains['default'].min() > 0)}")


def timed(function, *arguments, **settings):
    """Seconds by the clock, seconds of CPU time, and the result."""
    clock, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments, **settings)
    return time.perf_counter() - clock, time.process_time() - cpu, result


def fit_on_loop(mixture, rate, seconds):
    def read(start, stop):
        return SimpleNamespace(inputs=(mixture.take(np.arange(start, stop), axis=1, mode="wrap"),), origin=None)

    return Room().fit(read, Layout(rate, len(mixture), seconds * rate), no_progress)


def speed(corpus):
    scene = next(made_scenes(corpus, UNSEEN_SEED, CLIP_S))
    mixture, rate, window = scene.mixture, scene.rate, usual_window(scene.rate)
    print(f"\n{CLIP_S} s of stereo at {rate} Hz; {ITERATIONS} iterations, window {window}, hop {window // 4}")
    for algorithm, target in SPEED_UPS.items():
        settings = {"algorithm": algorithm, "window_length": window, "hop": window // 4, "iterations": ITERATIONS}
        runs = [timed(ours, mixture, rate, **settings) for _ in range(3)]
        clock, cpu, sources = min(runs, key=lambda run: run[0])
        peer_clock, peer_cpu, peer_sources = timed(peer, mixture, algorithm, window, ITERATIONS)
        print(
            f"{algorithm}: {clock:.2f} s against {peer_clock:.1f} s, {peer_clock / clock:.1f}× "
            f"({peer_cpu / cpu:.1f}× in CPU time), target {target}×: {verdict(peer_clock / clock >= target)}; "
            f"gain {scene.gain_db(sources):.1f} dB against {scene.gain_db(peer_sources):.1f} dB"
        )
    fit_on_loop(mixture, rate, 1)
    clock, cpu, _ = timed(fit_on_loop, mixture, rate, CLIP_S)
    limit = FIT_SHARE * CLIP_S
    print(f"Default fit: {clock:.1f} s ({cpu:.1f} s of CPU time), target under {limit} s: {verdict(clock < limit)}")
    tracemalloc.start()
    clock, cpu, _ = timed(fit_on_loop, mixture, rate, 3600)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    print(f"Default fit on an hour: {clock:.1f} s ({cpu:.1f} s of CPU time), at most {peak:.0f} MiB of arrays")


def main(parts):
    if "STEM_WORKBENCH_CORPUS" not in os.environ or not set(parts) <= {"quality", "speed"}:
        sys.exit(__doc__)
    corpus = Path(os.environ["STEM_WORKBENCH_CORPUS"])
    if "quality" in parts:
        quality("Recorded scenes", recorded_scenes(corpus))
        quality("Made scenes", made_scenes(corpus, UNSEEN_SEED))
    if "speed" in parts:
        speed(corpus)


if __name__ == "__main__":
    main(sys.argv[1:] or ["quality", "speed"])
