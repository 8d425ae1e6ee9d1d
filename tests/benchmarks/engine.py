"""Whole-song speed against peers in the same run: python -m tests.benchmarks.engine"""

import librosa
import numpy as np
from scipy.signal import oaconvolve

import workbench
from tests.benchmarks.common import median_time, report, song, timed
from workbench.separators.filter_split import FilterSplit


def compare(name, ours, peer, at_least, runs=15):
    """In turns, so that a change in the machine's speed falls on both."""
    ours_s, peer_s = np.median([(timed(ours), timed(peer)) for _ in range(1 + runs)][1:], axis=0)
    report_ratio(name, ours_s, peer_s, at_least)


def report_ratio(name, ours_s, peer_s, at_least):
    report(f"{name}: {ours_s:.3f} s against {peer_s:.3f} s", peer_s / ours_s, "×", at_least=at_least)


def main():
    audio, rate = song()
    taps = FilterSplit().filters(rate)[0].taps.astype(np.float32)[None]
    compare(
        "filter-split, oaconvolve",
        lambda: workbench.separate(audio, rate, "filter-split"),
        lambda: oaconvolve(audio, taps, "same", axes=1),
        2,
    )
    compare(
        "mel spectrogram, librosa",
        lambda: workbench.spectrogram(audio, rate, scale="mel"),
        lambda: librosa.power_to_db(librosa.feature.melspectrogram(y=audio, sr=rate), top_db=None),
        3,
    )

    librosa.effects.hpss(audio[:, :rate])
    ours = median_time(lambda: workbench.separate(audio, rate, "hpss"))
    report_ratio("hpss, librosa", ours, timed(lambda: librosa.effects.hpss(audio)), 50)


if __name__ == "__main__":
    main()
