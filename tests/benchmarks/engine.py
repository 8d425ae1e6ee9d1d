"""Whole-song speed against peers, and the cost of chains: python -m tests.benchmarks.engine [peers | chains]"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import librosa
import numpy as np
from scipy.signal import oaconvolve

import workbench
from tests.benchmarks.common import median_time, report, song, timed, write_song
from workbench.core.arrays import no_progress
from workbench.core.errors import Cancelled
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal
from workbench.io.encoding.encoder import FORMATS
from workbench.methods.filter_split import FilterSplit
from workbench.methods.registry import make_separator
from workbench.project.model import Project
from workbench.project.recipes import save_recipe
from workbench.project.steps import MIXTURE, Input
from workbench.tasks.export import export, targets_in

CHAINS = (
    ("repet-sim", "repet-sim", "repet-sim"),
    ("2dft", "2dft", "2dft"),
    ("hpss", "repet-sim", "bass-split"),
    ("repet-sim", "hpss", "2dft", "learned-hpss", "repet-sim"),
)


def compare(name, ours, peer, at_least, runs=15):
    """In turns, so that a change in the machine's speed falls on both."""
    ours_s, peer_s = np.median([(timed(ours), timed(peer)) for _ in range(1 + runs)][1:], axis=0)
    report_ratio(name, ours_s, peer_s, at_least)


def report_ratio(name, ours_s, peer_s, at_least):
    report(f"{name}: {ours_s:.3f} s against {peer_s:.3f} s", peer_s / ours_s, "×", at_least=at_least)


def peers():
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


def in_series(methods):
    """Each step takes the first stem of the one before."""
    project, address, silence = Project(), MIXTURE, ArraySignal(np.zeros((2, 44_100), np.float32), 44_100)
    for method in methods:
        project = project.with_step(make_separator(method, {}), (Input(address),))
        address = Engine().render(project, {MIXTURE: silence}).steps[project.steps[-1].id].stems[0]
    return project


def export_stems(project, mixture, folder, progress=no_progress):
    stems = Engine().render(project, {MIXTURE: mixture}, progress).stems()
    export(targets_in(folder, stems, FORMATS["wav"]), FORMATS["wav"], progress=progress)


def cancel_latency(project, mixture, folder, after_s):
    cancelled_at = time.perf_counter() + after_s

    def progress(fraction):
        if time.perf_counter() > cancelled_at:
            raise Cancelled

    with suppress(Cancelled):
        export_stems(project, mixture, folder, progress)
    return time.perf_counter() - cancelled_at


def interrupt_latency(song_path, recipe, folder, after_s):
    """With an empty cache, so that the earliest interrupts meet the decoder."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        out, environment = Path(scratch) / "out", os.environ | {"STEM_WORKBENCH_CACHE": f"{scratch}/cache"}
        command = [sys.executable, "-m", "workbench", "separate", song_path, "--recipe", recipe, "-o", out]
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
            time.sleep(after_s)
            process.send_signal(signal.SIGINT)
            latency = timed(process.wait)
        assert process.returncode == 130
        assert not any(path.is_file() for path in out.rglob("*"))
    return latency


def chains():
    mixture = ArraySignal(*song())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def cost(*methods):
            project = in_series(methods)
            return median_time(lambda: export_stems(project, mixture, folder), runs=3)

        for methods in CHAINS:
            together, apart = cost(*methods), sum(map(cost, methods))
            report(f"{' > '.join(methods)}: {together:.2f} s", together / apart, "× sum", at_most=1.3)
        longest = in_series((*CHAINS[-1], "bass-split"))
        latencies = [cancel_latency(longest, mixture, folder, after_s) for after_s in (0.1, 0.5, 1, 2)]
        report("Cancel in a chain of six steps, worst of 4", max(latencies), "s", at_most=1)
        save_recipe(folder / "chain.json", "chain", "", longest)
        path = write_song(folder / "song.flac", 1200)
        moments_s = (0.2, 0.6, 1, 2, 4, 8, 16)
        latencies = [interrupt_latency(path, folder / "chain.json", folder, after_s) for after_s in moments_s]
        report("Ctrl+C in that chain on 20 minutes, worst of 7", max(latencies), "s", at_most=1)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("peers", "chains"):
        {"peers": peers, "chains": chains}[part]()
