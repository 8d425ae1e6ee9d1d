"""Scores against their peers, live updates, and auto-tune against an exhaustive search.

The corpus needs multitrack/*/{bass,drums,other,vocals}.flac.
"""

import queue
from functools import cache, partial

import fast_bss_eval
import numpy as np
from scipy.fft import next_fast_len, rfft

import workbench
from tests.benchmarks.harness import Result, main, race, report, size, timed
from tests.benchmarks.material import corpus, songs_with
from tests.evaluation.peers import by_mir_eval
from tests.support import si_sdr, stems_of
from workbench.app import chain
from workbench.app.monitor import Selection
from workbench.app.workspace import Workspace
from workbench.core.arrays import no_progress
from workbench.dsp.filters import kaiser_lowpass
from workbench.engine.signals import ArraySignal
from workbench.evaluation.tuning.tuner import Tuner, TuningSong
from workbench.methods.bass_split.method import BassSplit
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.project.model import Project
from workbench.project.steps import Input, Source

V3 = ["sdr", "sir", "sar"]
CHAIN = Project.of(Hpss()).with_step(BassSplit(), (Input("step-1/harmonic"),))


def load_stems(folder, *names):
    loaded = [workbench.load(folder / f"{name}.flac") for name in names]
    return np.array([audio[:, : size(None, 4 * rate)] for audio, rate in loaded]), loaded[0][1]


def peers():
    references, rate = load_stems(corpus() / "multitrack" / "musicdelta_rock", "bass", "drums", "other", "vocals")
    references = references.mean(axis=1, keepdims=True)
    hiss = 1e-3 * np.random.default_rng(0).standard_normal(references.shape)
    estimates = np.float32(references + 0.3 * np.roll(references, 1, axis=0) + hiss)
    true, given = references[:, 0].astype(float), estimates[:, 0].astype(float)
    ours = partial(workbench.score, dict(enumerate(references)), dict(enumerate(estimates)), rate, V3)
    # fast_bss_eval fails under NumPy 2.4 unless it may permute, which adds next to nothing to its time.
    others = {"fast_bss_eval": (lambda: fast_bss_eval.bss_eval_sources(true, given), 3)}
    others["mir_eval"] = lambda: by_mir_eval(references, estimates), 20
    race(f"SDR, SIR and SAR of 4 mono stems of {true.shape[1] / rate:.0f} s", ours, others)


def updates():
    """From an edit of the demo's chain to the figures, through the app's own threads, without the window's painting."""
    inbox = queue.SimpleQueue()
    workspace = Workspace(inbox.put)
    session, scoring = workspace.session, workspace.scoring

    def wait_until(condition):
        while not condition():
            inbox.get(timeout=60)()

    def move(value):
        before = scoring.board.comparison.key
        chain.tune(session, session.project.steps[0].id, {"harmonic_ms": value})
        wait_until(lambda: scoring.board.comparison.key != before and not scoring.outdated)

    workspace.documents.open_demo()
    wait_until(lambda: session.rendition)
    session.edit(Project(session.project.sources).with_recipe(CHAIN))
    wait_until(lambda: session.rendition.project == session.project)
    workspace.monitor.select(Selection(0, 10 * session.rendition.mixture.rate))
    scoring.watch(True)
    wait_until(lambda: scoring.board and len(scoring.board.tables) == 3)
    delays = [1000 * timed(move, value) for value in range(200, 500, 20)]
    workspace.close()
    results = Result(np.median(delays), "ms", at_most=300), Result(max(delays), "ms at worst", at_most=300)
    report("SI scores of 10 s after a slider move", *results)


def exhaustive(bass, vocals, rate):
    """The best mean SI-SDR on a grid of cutoffs and transitions, from spectra alone: none of the tuner's code."""
    length = next_fast_len(bass.shape[1] + 2**17, real=True)
    spectra = [rfft(audio.astype(float), length) for audio in (bass, vocals, bass + vocals)]
    # Each row, summed over the bins with a filter's gains or their squares, is an inner product.
    with_bass, with_vocals, power = (np.sum(spectrum * spectra[2].conj(), axis=0).real for spectrum in spectra)
    energies = np.array([np.sum(np.abs(spectrum) ** 2) for spectrum in spectra[:2]])
    edges, bins = np.arange(0, 4000.1, 0.5), np.arange(len(power)) * rate / length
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


def tune_and_compare(folder):
    """Return auto-tune's seconds, and how many decibels it ends below the exhaustive search."""
    (bass, vocals), rate = load_stems(folder, "bass", "vocals")
    sources = tuple(Source(name, "reference", name, folder) for name in ("bass", "vocals"))
    signals = {"bass": ArraySignal(bass, rate), "vocals": ArraySignal(vocals, rate)}
    duet = TuningSong(Project(sources).with_recipe(Project.of(FilterSplit())), signals)
    tune = cache(lambda: Tuner([duet], "step-1", no_progress).tune().separator)

    def score(separator):
        return np.mean(list(map(si_sdr, (bass, vocals), stems_of(separator, bass + vocals, rate).values())))

    return timed(tune), score(exhaustive(bass, vocals, rate)) - score(tune())


def auto_tune():
    seconds, shortfalls_db = np.array([tune_and_compare(folder) for folder in songs_with("bass")]).T
    shortfall = Result(shortfalls_db.max(), "dB below an exhaustive search", at_most=0.2)
    report(f"`filter-split`, the worst of {len(seconds)} mixes", Result(seconds.max(), "s", at_most=3), shortfall)


if __name__ == "__main__":
    main(peers, updates, auto_tune)
