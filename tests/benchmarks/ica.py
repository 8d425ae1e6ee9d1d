"""Compares ica with scikit-learn's FastICA. A score is one source's SI-SDR in decibels.

The corpus needs multitrack/SONG/STEM.flac. A mix takes random stems of one song, in mono, through a matrix of standard
normal numbers.
"""

from functools import partial

import numpy as np

import workbench
from tests.benchmarks.harness import Result, in_full, main, median_times, print_table, report, size, some
from tests.benchmarks.material import RATE, corpus
from tests.methods import ica_mixes
from tests.methods.ica_mixes import DEFAULT, SAME_CONTRAST, load_songs, random_mixes, scores_by_method, source_scores
from workbench.methods.ica.method import Ica

MIXES_PER_SONG = 4
MATCH_DB = 1.0
"""How far a median may lie below scikit-learn's and still match it."""


def print_medians(title, scores):
    """Print the table, and return each method's median."""
    rows = {name: np.percentile(values, [50, 10, 0]) for name, values in scores.items()}
    print_table(f"{title}, {len(scores[DEFAULT])} sources", ["Median", "10th percentile", "Worst"], rows)
    return {name: row[0] for name, row in rows.items()}


def quality():
    songs, per_song = some(load_songs(corpus())), size(MIXES_PER_SONG, 1)
    algorithms, contrasts = Ica.declared()["algorithm"].options, ("logcosh", *SAME_CONTRAST.values())
    for count in some((2, 3)):
        scores = scores_by_method(random_mixes(songs, count, per_song), algorithms, contrasts)
        median = print_medians(f"{count}×{count}", scores)
        for algorithm, contrast in SAME_CONTRAST.items():
            lead = median[algorithm] - median[contrast]
            report(f"{algorithm} over scikit-learn's {contrast}", Result(lead, "dB", at_least=in_full(-MATCH_DB)))
        report("kica", Result(median["kica"], "dB", at_least=in_full(15)))
        lead = median[DEFAULT] - max(map(median.get, contrasts))
        report("The default over scikit-learn's best", Result(lead, "dB", at_least=in_full(20)))

        scores = scores_by_method(random_mixes(songs, count, per_song, noise_db=-40), algorithms, ["logcosh"])
        median = print_medians(f"{count}×{count} with noise at −40 dB", scores)
        lead = median[DEFAULT] - median["logcosh"]
        report("The default over scikit-learn's logcosh", Result(lead, "dB", at_least=in_full(0)))


def speed():
    """From mixtures to separated audio, on the three longest songs looped. Both get float32, which is quicker."""
    longest = sorted(load_songs(corpus()), key=lambda stems: -stems.shape[1])[:3]
    looped = [np.array([np.resize(stem, size(180, 10) * RATE) for stem in stems]) for stems in longest]
    for count in (2, 3):
        rows = []
        for sources, _, mixtures in some(random_mixes(looped, count, 1)):
            peer = partial(ica_mixes.scikit_learn, mixtures, dtype=np.float32)
            own_s, peer_s = median_times(partial(workbench.separate, mixtures, RATE, "ica"), peer, runs=3)
            lead_db = np.mean(source_scores(sources, ica_mixes.ours(mixtures)) - source_scores(sources, peer()))
            rows.append((own_s, peer_s / own_s, lead_db))
        own_s, ratio, lead_db = np.median(rows, axis=0)
        results = Result(own_s, "s"), Result(ratio, "× scikit-learn", at_least=in_full(8))
        report(f"Default `ica`, {count}×{count}", *results, f"SI-SDR {lead_db:+.0f} dB against it")


if __name__ == "__main__":
    main(quality, speed)
