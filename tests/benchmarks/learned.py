"""Compares learned-hpss with librosa's HPSS. A score is the SI-SDR of the drums over all channels.

The corpus needs multitrack/*/{mixture,drums}.flac.
"""

import librosa
import numpy as np
import soxr

import workbench
from tests.benchmarks.harness import Result, in_full, main, print_table, report, size, some, with_mean
from tests.benchmarks.material import songs_with
from tests.support import recipe, si_sdr, stems_of


def learned(mixture, rate):
    return workbench.separate(mixture, rate, "learned-hpss")["percussive"]


def oracle(mixture, drums):
    """The Wiener mask that the true stems give."""
    whole, wanted = librosa.stft(mixture), librosa.stft(drums)
    mask = librosa.util.softmask(np.abs(wanted), np.abs(whole - wanted), power=2)
    return librosa.istft(whole * mask, length=mixture.shape[1])


def quality():
    songs, rows = [], {}
    for folder in songs_with("drums"):
        (mixture, rate), (drums, _) = workbench.load(folder / "mixture.flac"), workbench.load(folder / "drums.flac")
        mixture, drums = (audio[:, : size(None, 4 * rate)] for audio in (mixture, drums))
        songs.append((mixture, drums, rate))
        estimates = (mixture, librosa.effects.hpss(mixture)[1], learned(mixture, rate), oracle(mixture, drums))
        rows[folder.name] = [si_sdr(drums, estimate) for estimate in estimates]
    print_table("Song", ["Mixture", "librosa", "`learned-hpss`", "Oracle mask"], with_mean(rows))
    leads = [row[2] - row[1] for row in rows.values()]
    report(
        "Mean lead over librosa", Result(np.mean(leads), "dB", at_least=in_full(6)), Result(min(leads), "dB at least")
    )

    for other in some((16_000, 48_000, 96_000)):
        resampled = ([soxr.resample(audio.T, rate, other).T for audio in pair] for *pair, rate in songs)
        scores = [si_sdr(drums, learned(mixture, other)) for mixture, drums in resampled]
        report(f"Mean at {other} Hz", Result(np.mean(scores), "dB"))
    for name in ("hpss-filters-ica", "learned-filters-ica"):
        scores = [si_sdr(drums, stems_of(recipe(name), mixture, rate)["drums"]) for mixture, drums, rate in songs]
        report(f"Mean of the recipe {name}", Result(np.mean(scores), "dB"))


if __name__ == "__main__":
    main(quality)
