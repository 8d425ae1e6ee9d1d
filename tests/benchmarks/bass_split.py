"""Compares bass-split with fixed cutoffs, and times it: python -m tests.benchmarks.bass_split

STEM_WORKBENCH_CORPUS names a folder with multitrack/*/{mixture,bass,vocals}.flac and solo/*.flac.
A score is the mean SI-SDR of the two stems, in decibels.
"""

import os
import time
from pathlib import Path

import numpy as np
import soxr

import workbench
from tests.support import DEMO, RATE, rendered, stems_of
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal, Scope
from workbench.methods.bass_split.method import BassSplit
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

CUTOFFS_HZ = np.geomspace(60, 600, 41)
DEFAULT_HZ = FilterSplit().cutoff_hz
# No constant was chosen with these in view. Keep it so: they are the only independent check.
UNSEEN_LEADS = ("multitrack/cc0_francium/vocals", "solo/sax", "solo/trumpet", "solo/speech_f", "solo/speech_m1")


def si_sdr(reference, estimate):
    reference, estimate = reference.ravel().astype(float), estimate.ravel().astype(float)
    target = reference * (reference @ estimate) / (reference @ reference)
    return 10 * np.log10((target @ target) / np.sum((estimate - target) ** 2))


def scores(bass, rest, heard=None, rate=RATE):
    """bass-split, the default cutoff, the best cutoff, and where that lies. `heard` is split in place of the sum."""
    mixture = bass + rest

    def score(separator):
        low, _ = stems_of(separator, mixture if heard is None else heard, rate).values()
        return (si_sdr(bass, low) + si_sdr(rest, mixture - low)) / 2

    best = max((score(FilterSplit(cutoff_hz=hertz)), hertz) for hertz in CUTOFFS_HZ)
    return score(BassSplit()), score(FilterSplit(cutoff_hz=DEFAULT_HZ)), *best


def mixed(bass, voice, gain_db=0.0, level_matched=False):
    """Both in mono, at the length of the shorter."""
    length = min(bass.shape[1], voice.shape[1])
    bass, voice = (audio[:, :length].mean(axis=0, keepdims=True) for audio in (bass, voice))
    return bass, voice * np.float32(10 ** (gain_db / 20) * (bass.std() / voice.std() if level_matched else 1))


def shifted(audio, semitones):
    return soxr.resample(audio.T, RATE * 2 ** (semitones / 12), RATE).T


def load(path):
    audio, rate = workbench.load(path)
    return soxr.resample(audio.T, rate, RATE).T


def print_row(name, rows):
    ours, default, best, hertz = np.mean(rows, axis=0)
    last = f"{hertz:.0f} Hz" if len(rows) == 1 else f"wins {sum(row[0] >= row[2] for row in rows)} of {len(rows)}"
    print(f"| {name} | {ours:.1f} | {default:.1f} | {best:.1f} | {ours - best:+.1f} | {last} |", flush=True)


def print_quality(corpus):
    folders = [path.parent for path in sorted(corpus.glob("multitrack/*/bass.flac"))]
    songs = {folder.name: (load(folder / "bass.flac"), load(folder / "vocals.flac")) for folder in folders}
    print(f"| Mix | bass-split | {DEFAULT_HZ:.0f} Hz | Best fixed | Difference | |\n|---|---|---|---|---|---|")
    rows = {name: scores(*pair) for name, pair in songs.items()}
    for name, row in rows.items():
        print_row(name, [row])
    print_row("All songs", list(rows.values()))

    pairs = list(songs.values())
    for gain_db in (-10, 10):
        print_row(f"Voice {gain_db:+} dB", [scores(*mixed(bass, voice, gain_db)) for bass, voice in pairs])
    for semitones in (-4, 4):
        moved = [mixed(shifted(bass, semitones), shifted(voice, semitones)) for bass, voice in pairs]
        print_row(f"Both {semitones:+} semitones", [scores(*pair) for pair in moved])
    crossed = [mixed(bass, pairs[index - 1][1], level_matched=True) for index, (bass, _) in enumerate(pairs)]
    print_row("Another song's voice", [scores(*pair) for pair in crossed])
    for name in ("solo/singing_female", "solo/singing_vocadito", *UNSEEN_LEADS):
        voice = load(corpus / f"{name}.flac")
        print_row(name, [scores(*mixed(bass, voice, level_matched=True)) for bass, _ in pairs])
    print_row("Demo, bass + flute", [scores(load(DEMO / "bass.flac"), load(DEMO / "flute.flac"))])

    whole = [mixed(load(folder / "bass.flac"), load(folder / "mixture.flac")) for folder in folders]
    print_row("Full mixes", [scores(bass, mix - bass) for bass, mix in whole])
    after = [scores(bass, mix - bass, stems_of(Hpss(), mix)["harmonic"]) for bass, mix in whole]
    print_row("Full mixes after hpss", after)


def print_speed():
    song = np.tile(load(DEMO / "mixture.flac"), 11)[:, : 180 * RATE]

    def seconds(function, repeats):
        times = []
        for repeat in range(repeats):
            start = time.perf_counter()
            function(repeat)
            times.append(time.perf_counter() - start)
        return np.median(times)

    engine, sources = Engine(), {MIXTURE: ArraySignal(song, RATE)}

    def move_slider(repeat):
        stem = engine.render(Project.of(BassSplit(bias=repeat / 100)), sources).stems()["bass"]
        stem.read(2**20, 2**20 + 2**14, Scope())

    print(f"\n3 minutes of stereo: {180 / seconds(lambda _: stems_of(BassSplit(), song), 5):.0f}× real time")
    print(f"The fit: {1000 * seconds(lambda _: rendered(BassSplit(), song), 5):.0f} ms")
    print(f"16,384 samples after a change of bias: {1000 * seconds(move_slider, 21):.1f} ms")


if __name__ == "__main__":
    print_quality(Path(os.environ["STEM_WORKBENCH_CORPUS"]))
    print_speed()
