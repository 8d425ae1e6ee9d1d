"""Quality and speed of tonal-transient against their targets: python -m tests.benchmarks.tonal_transient

Without STEM_WORKBENCH_CORPUS it uses only the demo and synthetic sounds.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np

import workbench
from tests.methods.notes_and_hits import development, held_out, librosa_best_db, scores_db, thresholded_db
from tests.support import DEMO, RATE, snr_db, stems_of
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal
from workbench.methods.tonal_transient.method import TonalTransient
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

ALGORITHMS = ("fuzzy", "markov", "threshold")
CONTENDERS = {
    **{name: TonalTransient(algorithm=name) for name in ALGORITHMS},
    "fuzzy 1 round": TonalTransient(rounds=1),
    "ridges first": TonalTransient(algorithm="markov", hits_first=False),
}


def verdict(what, figure, target, unit, at_most=False):
    met = figure <= target if at_most else figure >= target
    print(
        f"  {what:<58}{figure:7.1f} {unit:<3} target {'≤' if at_most else '≥'} {target:g}: {'met' if met else 'MISSED'}"
    )


def quality(title, mixes):
    print(f"\n{title}: SNR in dB, tonal and transient")
    print(" " * 48 + "".join(f"{name:>14}" for name in (*CONTENDERS, "equal count", "librosa best")))
    rows = []
    for name, (notes, hits) in mixes.items():
        row = [scores_db(separator, notes, hits) for separator in CONTENDERS.values()]
        rows.append([*row, thresholded_db(CONTENDERS["markov"], notes, hits), librosa_best_db(notes, hits)])
        print(f"{name:<48}" + "".join(f"{tonal:8.1f}{transient:6.1f}" for tonal, transient in rows[-1]))
    for name, summary in (("mean", np.mean), ("worst", np.min)):
        print(f"{name:<48}" + "".join(f"{tonal:8.1f}{transient:6.1f}" for tonal, transient in summary(rows, axis=0)))
    default, markov, *_, plain, librosa = np.array(rows).transpose(1, 2, 0)
    verdict("markov, mean tonal", markov[0].mean(), 12, "dB")
    verdict("markov, mean transient", markov[1].mean(), 6, "dB")
    verdict("markov's least lead on thresholding at equal count", (markov - plain).min(), 0, "dB")
    lead = default[1] - librosa[1]
    verdict(f"default's mean lead on librosa (ahead on {(lead >= 0).sum()} of {len(lead)})", lead.mean(), 0, "dB")


def songs(corpus):
    scores = []
    for path in sorted(corpus.glob("multitrack/*/drums.flac")):
        (mixture, rate), (drums, _) = workbench.load(path.with_name("mixture.flac")), workbench.load(path)
        scores.append([snr_db(drums, stems_of(CONTENDERS[name], mixture, rate)["transient"]) for name in ALGORITHMS])
    figures = ", ".join(f"{name} {mean:.1f} dB" for name, mean in zip(ALGORITHMS, np.mean(scores, axis=0), strict=True))
    print(f"\nTransient stem against the drums of {len(scores)} songs, mean SNR: {figures}")


def coding():
    audio, _ = workbench.load(DEMO / "mixture.flac")
    print("\nThe demo, coded: SNR in dB")
    for name in ("markov", "threshold"):
        for kbps in (16, 32, 64, 128, 256):
            stems = stems_of(TonalTransient(algorithm=name, budget=True, kbps=kbps), audio)
            print(f"  {name} at {kbps} kbit/s: {snr_db(audio, audio - stems['residual']):.1f}")


def seconds_taken(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def change_ms(separator, field, values, audio):
    """From a new value to 16,384 samples that straddle two segments, with the analysis cached."""
    engine, sources, middle = Engine(), {MIXTURE: ArraySignal(audio, RATE)}, 2**19

    def hear(value):
        stems = engine.render(Project.of(separator.changed({field: value})), sources).stems(with_extras=True)
        stems["transient"].read(middle - 8192, middle + 8192)

    return 1000 * np.median([seconds_taken(hear, value) for value in values][1:])


def speed(corpus):
    import librosa

    audio, rate = workbench.load(corpus / "long/chaos_god.ogg" if corpus else DEMO / "mixture.flac")
    seconds = audio.shape[1] / rate
    print(f"\nSpeed on {seconds:.0f} s of stereo, {os.cpu_count()} cores")
    for name in ALGORITHMS:
        fastest = min(seconds_taken(stems_of, CONTENDERS[name], audio, rate) for _ in range(3))
        verdict(f"{name}, whole song", seconds / fastest, 100, "×")
        delay = change_ms(CONTENDERS[name], "tonal_threshold", np.linspace(0.3, 0.7, 12), audio)
        verdict(f"{name}, threshold change", delay, 25, "ms", at_most=True)
    delay = change_ms(TonalTransient(algorithm="markov", budget=True), "kbps", np.linspace(48, 96, 12), audio)
    verdict("markov, bit rate change", delay, 25, "ms", at_most=True)
    print(
        f"  librosa's HPSS, on the first 10 s: {10 / seconds_taken(librosa.effects.hpss, audio[:, : 10 * rate]):.1f} ×"
    )


def main():
    corpus = Path(os.environ["STEM_WORKBENCH_CORPUS"]) if "STEM_WORKBENCH_CORPUS" in os.environ else None
    if sys.argv[1:] != ["speed"]:
        quality("Mixes on which the defaults were chosen", development(corpus))
        quality("Held-out mixes", held_out(corpus))
        if corpus:
            songs(corpus)
        coding()
    if sys.argv[1:] != ["quality"]:
        speed(corpus)


if __name__ == "__main__":
    main()
