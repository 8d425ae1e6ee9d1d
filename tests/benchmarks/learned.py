"""Compares learned-hpss with librosa's HPSS, and times it: python -m tests.benchmarks.learned [quality | speed]

STEM_WORKBENCH_CORPUS names a folder with multitrack/*/{mixture,drums}.flac and long/chaos_god.ogg.
Scores are the SI-SDR of the drums, in decibels, over all channels of a whole excerpt.
"""

import os
import sys
from itertools import count
from pathlib import Path

import librosa
import numpy as np
import soxr

import workbench
from tests.benchmarks.bass_split import si_sdr
from tests.benchmarks.common import median_time, report, song
from tests.support import stems_of
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal, Scope
from workbench.methods.learned_hpss.method import LearnedHpss
from workbench.project.model import Project
from workbench.project.recipes import find_recipe
from workbench.project.steps import MIXTURE


def learned(mixture, rate):
    return workbench.separate(mixture, rate, "learned-hpss")["percussive"]


def librosa_hpss(mixture):
    return librosa.effects.hpss(mixture)[1]


def oracle(mixture, drums):
    """The Wiener mask that the true stems give."""
    whole, wanted = librosa.stft(mixture), librosa.stft(drums)
    mask = librosa.util.softmask(np.abs(wanted), np.abs(whole - wanted), power=2)
    return librosa.istft(whole * mask, length=mixture.shape[1])


def print_row(name, scores):
    print(f"| {name} | " + " | ".join(f"{score:.1f}" for score in scores) + " |", flush=True)


def quality():
    folders = [path.parent for path in sorted(Path(os.environ["STEM_WORKBENCH_CORPUS"]).glob("multitrack/*/drums.*"))]
    songs = {f.name: (workbench.load(f / "mixture.flac")[0], *workbench.load(f / "drums.flac")) for f in folders}
    print("| Song | Mixture | librosa | learned-hpss | Oracle mask |\n|---|---|---|---|---|")
    rows = []
    for name, (mixture, drums, rate) in songs.items():
        estimates = (mixture, librosa_hpss(mixture), learned(mixture, rate), oracle(mixture, drums))
        rows.append([si_sdr(drums, estimate) for estimate in estimates])
        print_row(name, rows[-1])
    means = np.mean(rows, axis=0)
    print_row("Mean", means)
    report("learned-hpss above librosa, mean", means[2] - means[1], "dB", at_least=6)
    report("learned-hpss above librosa, least", min(row[2] - row[1] for row in rows), "dB")
    for other in (16_000, 48_000, 96_000):
        moved = ([soxr.resample(audio.T, rate, other).T for audio in pair] for *pair, rate in songs.values())
        mean = np.mean([si_sdr(drums, learned(mixture, other)) for mixture, drums in moved])
        report(f"learned-hpss at {other} Hz, mean", mean, "dB")
    for recipe in ("hpss-filters-ica", "learned-filters-ica"):
        chain = find_recipe(recipe).chain
        scores = [si_sdr(drums, stems_of(chain, mixture, rate)["drums"]) for mixture, drums, rate in songs.values()]
        report(f"The drums of the recipe {recipe}, mean", np.mean(scores), "dB")


def speed():
    audio, rate = song()
    ours = median_time(lambda: learned(audio, rate), 3)
    theirs = median_time(lambda: librosa_hpss(audio[:, : 20 * rate]), 1)
    report("learned-hpss, 3 minutes of stereo", 180 / ours, "×", at_least=40)
    report("librosa's HPSS, 20 s of stereo", 20 / theirs, "×")

    sources, changes = {MIXTURE: ArraySignal(audio, rate)}, count(1)

    def first_sound(engine, chain):
        scope = Scope()
        for stem in engine.render(chain, sources).stems().values():
            stem.read(60 * rate, 60 * rate + 2**14, scope)

    for name, chain in (("alone", Project.of(LearnedHpss())), ("in the recipe", find_recipe("drums-bass-rest").chain)):

        def move_slider(chain=chain, engine=Engine()):  # noqa: B008 (one engine for all runs)
            first_sound(engine, chain.changing_step(chain.steps[0].id, separator=LearnedHpss(next(changes) / 10)))

        cold = median_time(lambda chain=chain: first_sound(Engine(), chain))
        report(f"First sound with empty caches, {name}", 1000 * cold, "ms")
        report(f"First sound after a change of balance, {name}", 1000 * median_time(move_slider, 11), "ms", at_most=100)


if __name__ == "__main__":
    parts = {"quality": quality, "speed": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
