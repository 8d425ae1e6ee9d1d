"""The quality of tonal-transient. The corpus needs solo/ and multitrack/."""

import numpy as np

import workbench
from tests.benchmarks.harness import Result, in_full, main, print_table, report, some, with_mean
from tests.benchmarks.material import corpus, load, songs_with
from tests.methods.notes_and_hits import development, held_out, librosa_best_db, scores_db, thresholded_db
from tests.support import DEMO, snr_db, stems_of
from workbench.methods.tonal_transient.method import TonalTransient

ALGORITHMS = ("fuzzy", "markov", "threshold")
CONTENDERS = {
    **{name: TonalTransient(algorithm=name) for name in ALGORITHMS},
    "fuzzy 1 round": TonalTransient(rounds=1),
    "ridges first": TonalTransient(algorithm="markov", hits_first=False),
}


def compare(title, mixes):
    rows = {}
    for name, (notes, hits) in some(mixes.items()):
        rows[name] = [scores_db(separator, notes, hits) for separator in CONTENDERS.values()]
        rows[name] += [thresholded_db(CONTENDERS["markov"], notes, hits), librosa_best_db(notes, hits)]
    table = np.array(list(rows.values()))
    columns = (*CONTENDERS, "equal count", "librosa best")
    print_table(f"{title}, SNR (tonal / transient)", columns, with_mean(rows) | {"Worst": table.min(axis=0)})

    default, markov, *_, plain, librosa = table.transpose(1, 2, 0)
    tonal, transient = markov.mean(axis=1)
    means = Result(tonal, "dB tonal", at_least=in_full(12)), Result(transient, "dB transient", at_least=in_full(6))
    report(f"{title}: markov's mean", *means)
    report(f"{title}: its least lead over thresholding", Result((markov - plain).min(), "dB", at_least=0))
    lead = default[1] - librosa[1]
    wins = f"ahead on {np.sum(lead >= 0)} of {len(lead)}"
    report(f"{title}: the default's mean lead over librosa", Result(lead.mean(), "dB", at_least=in_full(0)), wins)


def quality():
    compare("Development mixes", development(corpus()))
    compare("Held-out mixes", held_out(corpus()))

    rows = {}
    for folder in songs_with("drums"):
        (mixture, rate), (drums, _) = workbench.load(folder / "mixture.flac"), workbench.load(folder / "drums.flac")
        rows[folder.name] = [
            snr_db(drums, stems_of(CONTENDERS[name], mixture, rate)["transient"]) for name in ALGORITHMS
        ]
    print_table("SNR of the transient stem against the drums", ALGORITHMS, with_mean(rows))

    audio, rows = load(DEMO / "mixture.flac"), {}
    for kbps in some((16, 32, 64, 128, 256)):
        coders = (TonalTransient(algorithm=name, budget=True, kbps=kbps) for name in ALGORITHMS[1:])
        rows[f"{kbps} kbit/s"] = [snr_db(audio, audio - stems_of(coder, audio)["residual"]) for coder in coders]
    print_table("SNR of the demo, coded", ALGORITHMS[1:], rows)


if __name__ == "__main__":
    main(quality)
