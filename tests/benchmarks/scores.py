"""Scores against their peers, live updates and auto-tune: python -m tests.benchmarks.scores [--all]

STEM_WORKBENCH_CORPUS names a folder with multitrack/*/{mixture,bass,drums,other,vocals}.flac.
`--all` compares every song with mir_eval and museval, which takes some minutes.
"""

import os
import queue
import sys
import tempfile
import time
from pathlib import Path

import fast_bss_eval
import numpy as np

import workbench
from tests.benchmarks.common import median_time, report, timed
from tests.evaluation.peers import by_mir_eval, by_museval, museval_metrics
from tests.support import stems_of
from workbench.app import chain
from workbench.app.listening import Listening, Selection
from workbench.app.scoring import Scoring
from workbench.app.session import Session
from workbench.core.arrays import no_progress
from workbench.dsp.filters import kaiser_lowpass
from workbench.engine.library import Library
from workbench.engine.signals import ArraySignal
from workbench.evaluation.metrics.images import image_scores
from workbench.evaluation.tuning.tuner import Tuner, TuningSong
from workbench.methods.bass_split.method import BassSplit
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.project.model import Project
from workbench.project.stem_files import demo_sources
from workbench.project.steps import Input, Source

V3 = ["sdr", "sir", "sar"]
CHAIN = Project.of(Hpss()).with_step(BassSplit(), (Input("step-1/harmonic"),))
EVERYTHING = "--all" in sys.argv


def load(folder, *names):
    loaded = [workbench.load(folder / f"{name}.flac") for name in names]
    return np.array([audio for audio, _ in loaded]), loaded[0][1]


def separated(folder):
    """A song's bass, drums and rest: the true ones, and those of hpss and bass-split."""
    (mixture, bass, drums, other, vocals), rate = load(folder, "mixture", "bass", "drums", "other", "vocals")
    stems = stems_of(CHAIN, mixture, rate)
    return (
        np.array([bass, drums, other + vocals]),
        np.array([stems[name] for name in ("bass", "percussive", "rest")]),
        rate,
    )


def ours(references, estimates, rate):
    scores = workbench.score(dict(enumerate(references)), dict(enumerate(estimates)), rate, V3)
    return np.array([[stem[key] for stem in scores.values()] for key in V3])


def agreement(folders):
    for folder in folders:
        references, estimates, rate = separated(folder)
        name = f"{folder.name.removeprefix('musicdelta_')}, {references.shape[1]} ch"
        gap = np.abs(ours(references, estimates, rate) - by_mir_eval(references, estimates)[:3]).max()
        report(f"v3 from mir_eval: {name}", gap, "dB", at_most=0.01)
        if museval_metrics():
            signals = ([ArraySignal(audio, rate) for audio in stems] for stems in (references, estimates))
            gaps = np.abs(image_scores(*signals, range(3), no_progress) - by_museval(references, estimates, rate))
            report(f"v4 from museval, worst frame: {name}", np.nanmax(gaps), "dB", at_most=0.01)
        else:
            print("v4 is not compared: pip install --no-deps museval")


def speed(folder):
    references, rate = load(folder, "bass", "drums", "other", "vocals")
    references = references.mean(axis=1, keepdims=True)
    noise = 1e-3 * np.random.default_rng(0).standard_normal(references.shape)
    estimates = np.float32(references + 0.3 * np.roll(references, 1, axis=0) + noise)
    true, given = references[:, 0].astype(float), estimates[:, 0].astype(float)
    own = median_time(lambda: ours(references, estimates, rate))
    report(f"SDR, SIR and SAR of 4 mono stems of {true.shape[1] / rate:.0f} s", 1000 * own, "ms")
    # fast_bss_eval fails under NumPy 2.4 unless it may permute, which adds next to nothing to its time.
    fast = median_time(lambda: fast_bss_eval.bss_eval_sources(true, given), 3)
    report("  times as fast as fast_bss_eval", fast / own, "×", at_least=3)
    report("  times as fast as mir_eval", timed(lambda: by_mir_eval(references, estimates)) / own, "×", at_least=20)


def live_updates():
    """From the edit to the figures, through the session's own threads; without the window's painting."""
    inbox = queue.SimpleQueue()
    session = Session(inbox.put)
    listening = Listening(session)
    scoring = Scoring(session, listening)

    def until(condition):
        while not condition():
            inbox.get(timeout=60)()

    def move(value):
        before, start = scoring.board.comparison.key, time.perf_counter()
        chain.tune(session, session.project.steps[0].id, {"harmonic_ms": value})
        until(lambda: scoring.board.comparison.key != before and not scoring.outdated)
        return time.perf_counter() - start

    library, project = Library(), Project(demo_sources()).with_recipe(CHAIN)
    library.finish(project.sources)
    session.adopt(project, library, {}, None)
    until(lambda: session.rendition)
    listening.select(Selection(0, 10 * session.rendition.mixture.rate))
    scoring.watch(True)
    until(lambda: scoring.board and len(scoring.board.tables) == 3)
    delays = 1000 * np.array([move(value) for value in range(200, 500, 20)])
    report("SI scores of 10 s after a move, hpss + bass-split, median", np.median(delays), "ms", at_most=300)
    report("  slowest of 15", delays.max(), "ms", at_most=300)
    listening.player.close()
    session.close()


def exhaustive(bass, vocals, rate):
    """The best mean SI-SDR on a grid of cutoffs and transitions, from spectra alone: none of the tuner's code."""
    from scipy.fft import next_fast_len, rfft

    size = next_fast_len(bass.shape[1] + 2**17, real=True)
    spectra = [rfft(audio.astype(float), size) for audio in (bass, vocals, bass + vocals)]
    # Each row, summed over the bins with a filter's gains or their squares, is an inner product.
    with_bass, with_vocals, power = (np.sum(spectrum * spectra[2].conj(), axis=0).real for spectrum in spectra)
    energies = np.array([np.sum(np.abs(spectrum) ** 2) for spectrum in spectra[:2]])
    edges, bins = np.arange(0, 4000.1, 0.5), np.arange(len(power)) * rate / size
    cells = np.array([np.histogram(bins, edges, weights=row)[0] for row in (with_bass, with_vocals, power)])
    hertz, totals, best = edges[1:] - 0.25, (with_vocals.sum(), power.sum()), (-np.inf, {})
    for transition in np.geomspace(2, 2000, 21):
        # Above its transition, the response only moves with the cutoff. The winner is then scored for real.
        shape = 10 ** (kaiser_lowpass(rate, 3000, transition, 80.0).response_db(3000 + hertz - 2000, rate) / 20)
        for cutoff in np.geomspace(40, 1200, 300):
            gains = np.interp(hertz - cutoff, hertz - 2000, shape)
            passed, low = np.einsum("ij,j->i", cells, gains), np.sum(cells[2] * gains**2)
            cross = np.array([passed[0], totals[0] - passed[1]])
            share = cross**2 / energies / [low, totals[1] - 2 * passed[2] + low]
            settings = {"cutoff_hz": cutoff, "transition_hz": transition}
            best = max(best, (np.mean(10 * np.log10(share / (1 - share))), settings), key=lambda entry: entry[0])
    return FilterSplit(**best[1])


def auto_tune(folders):
    for folder in folders:
        (bass, vocals), rate = load(folder, "bass", "vocals")
        sources = tuple(Source(name, "reference", name, folder) for name in ("bass", "vocals"))
        signals = {"bass": ArraySignal(bass, rate), "vocals": ArraySignal(vocals, rate)}
        song = TuningSong(Project(sources).with_recipe(Project.of(FilterSplit())), signals)
        start = time.perf_counter()
        found = Tuner([song], "step-1", no_progress).tune().separator
        seconds, scores = time.perf_counter() - start, []
        for separator in (found, exhaustive(bass, vocals, rate)):
            stems = stems_of(separator, bass + vocals, rate)
            table = workbench.score({"low": bass, "high": vocals}, stems, rate, ["si_sdr"])
            scores.append(np.mean([stem["si_sdr"] for stem in table.values()]))
        report(f"auto-tune, {folder.name}: {scores[0]:.2f} dB, short by", scores[1] - scores[0], "dB", at_most=0.2)
        report(f"  time for {bass.shape[1] / rate:.0f} s of {len(bass)} channel(s)", seconds, "s", at_most=3)


def main():
    songs = Path(os.environ["STEM_WORKBENCH_CORPUS"]) / "multitrack"
    folders = [folder for folder in sorted(songs.iterdir()) if (folder / "bass.flac").exists()]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["STEM_WORKBENCH_CACHE"] = cache
        agreement(folders if EVERYTHING else [songs / "musicdelta_beatles_mono", songs / "falcon69"])
        speed(songs / "musicdelta_rock")
        live_updates()
        auto_tune(folders)


if __name__ == "__main__":
    main()
