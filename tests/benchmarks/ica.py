"""Compares ica with scikit-learn's FastICA: python -m tests.benchmarks.ica [quality | speed]

STEM_WORKBENCH_CORPUS names a folder with multitrack/SONG/STEM.flac. A mix takes random stems of one song, in mono,
through a matrix of standard normal numbers. A score is one source's SI-SDR in decibels, with means removed.
"""

import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

import workbench
from tests.support import RATE
from workbench.evaluation.metrics.bss_eval import scale_invariant
from workbench.methods.ica.method import Ica

DEFAULT = Ica().algorithm
SAME_CONTRAST = {"negentropy": "exp", "kurtosis": "cube"}
MIXES_PER_SONG = 4
MATCH_DB = 1.0
"""How far a median may lie below scikit-learn's and still match it."""


def load_songs(corpus):
    """Each song's stems in mono, shaped (stems, samples)."""
    return [
        np.array([workbench.load(p)[0].mean(axis=0) for p in sorted(folder.glob("*.flac")) if p.stem != "mixture"])
        for folder in sorted((corpus / "multitrack").iterdir())
    ]


def random_mixes(songs, size, per_song, noise_db=None):
    """Yields sources, the matrix and the mixtures. The noise is white, and relative to each mixture's level."""
    random, noise_random = np.random.default_rng(100 + size), np.random.default_rng(0)
    for stems in (stems for stems in songs for _ in range(per_song) if len(stems) >= size):
        sources, matrix = stems[random.choice(len(stems), size, replace=False)], random.standard_normal((size, size))
        mixtures = matrix @ sources
        if noise_db is not None:
            mixtures += 10 ** (noise_db / 20) * mixtures.std(axis=1)[:, None] * noise_random.normal(size=mixtures.shape)
        yield sources, matrix, mixtures.astype(np.float32)


def si_sdr(sources, estimates):
    sources, estimates = (signals - signals.mean(axis=1, keepdims=True) for signals in (sources, estimates))
    return scale_invariant(sources, estimates, match=True).sdr


def ours(mixtures, algorithm=DEFAULT):
    """Each stem's loudest channel. The others are multiples of it."""
    stems = workbench.separate(mixtures, RATE, "ica", algorithm=algorithm).values()
    return np.array([stem[np.argmax(np.vecdot(stem, stem))] for stem in stems])


def scikit_learn(mixtures, contrast="logcosh", dtype=np.float64, **settings):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return FastICA(fun=contrast, random_state=0, **settings).fit_transform(mixtures.T.astype(dtype, copy=False)).T


def scores_by_method(mixes, algorithms, contrasts, **settings):
    """The scores of all sources, for our algorithms, scikit-learn's contrasts and the true inverse."""
    scores = {}
    for sources, matrix, mixtures in mixes:
        estimates = {algorithm: ours(mixtures, algorithm) for algorithm in algorithms}
        estimates |= {contrast: scikit_learn(mixtures, contrast, **settings) for contrast in contrasts}
        estimates["true inverse"] = np.linalg.inv(matrix) @ mixtures
        for name, estimate in estimates.items():
            scores.setdefault(name, []).extend(si_sdr(sources, estimate))
    return scores


def print_scores(title, scores):
    print(
        f"\n{title}, {len(scores[DEFAULT])} sources\n| Method | Median | 10th percentile | Worst |\n|---|---|---|---|"
    )
    for name, values in scores.items():
        label = f"scikit-learn, {name}" if name in ("logcosh", *SAME_CONTRAST.values()) else name
        print(f"| {label} |", " | ".join(f"{value:.1f}" for value in np.percentile(values, [50, 10, 0])), "|")


def print_target(what, value, least, unit):
    print(f"{'met' if value >= least else 'MISSED'}: {what}: {value:.1f}{unit} (at least {least:g}{unit})", flush=True)


def print_quality(songs):
    algorithms, contrasts = Ica.declared()["algorithm"].options, ("logcosh", *SAME_CONTRAST.values())
    for size in (2, 3):
        scores = scores_by_method(random_mixes(songs, size, MIXES_PER_SONG), algorithms, contrasts)
        print_scores(f"{size}×{size}", scores)
        median = {name: np.median(values) for name, values in scores.items()}
        for algorithm, contrast in SAME_CONTRAST.items():
            print_target(f"{algorithm} over {contrast}", median[algorithm] - median[contrast], -MATCH_DB, " dB")
        print_target("kica", median["kica"], 15, " dB")
        print_target("default over scikit-learn's best", median[DEFAULT] - max(map(median.get, contrasts)), 20, " dB")

        scores = scores_by_method(random_mixes(songs, size, MIXES_PER_SONG, -40), algorithms, ["logcosh"])
        print_scores(f"{size}×{size} with noise at −40 dB", scores)
        print_target("default over scikit-learn", np.median(scores[DEFAULT]) - np.median(scores["logcosh"]), 0, " dB")


def median_seconds(function, *arguments, **keywords):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        function(*arguments, **keywords)
        times.append(time.perf_counter() - start)
    return np.median(times)


def print_speed(songs):
    """From mixtures to separated audio, on the three longest songs looped. Both get float32, which is quicker."""
    longest = sorted(songs, key=lambda stems: -stems.shape[1])[:3]
    looped = [np.array([np.resize(stem, 180 * RATE) for stem in stems]) for stems in longest]
    print("\n3 minutes\n| Mix | ica | scikit-learn | Ratio | Scores | scikit-learn's |\n|---|---|---|---|---|---|")
    for size in (2, 3):
        ratios = []
        for sources, _, mixtures in random_mixes(looped, size, 1):
            scores = [si_sdr(sources, ours(mixtures)), si_sdr(sources, scikit_learn(mixtures, dtype=np.float32))]
            own = median_seconds(workbench.separate, mixtures, RATE, "ica")
            other = median_seconds(scikit_learn, mixtures, dtype=np.float32)
            ratios.append(other / own)
            times = f"{1000 * own:.0f} ms | {1000 * other:.0f} ms | {ratios[-1]:.1f}×"
            print(f"| {size}×{size} | {times} | {scores[0].round()} | {scores[1].round()} |")
        print_target(f"{size}×{size}, median speed over scikit-learn's", np.median(ratios), 8, "×")


if __name__ == "__main__":
    corpus_songs = load_songs(Path(os.environ["STEM_WORKBENCH_CORPUS"]))
    for part in sys.argv[1:] or ("quality", "speed"):
        {"quality": print_quality, "speed": print_speed}[part](corpus_songs)
