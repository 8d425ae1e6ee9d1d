"""Whole-song speed against peers, and the cost of chains."""

import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import librosa
import numpy as np
from scipy.signal import oaconvolve

import workbench
from tests.benchmarks.harness import (
    CHECKOUT,
    Result,
    in_full,
    main,
    median_times,
    options,
    race,
    report,
    size,
    some,
    timed,
)
from tests.benchmarks.material import RATE, song, write_song
from tests.benchmarks.sweep import Checkout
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


def peers():
    audio, taps = song(), FilterSplit().filters(RATE)[0].taps.astype(np.float32)[None]
    separate = partial(workbench.separate, audio, RATE)
    race("`hpss`", partial(separate, "hpss"), {"`librosa.effects.hpss`": (partial(librosa.effects.hpss, audio), 50)})
    scipy = {"`oaconvolve`, one stem with the same taps": (lambda: oaconvolve(audio, taps, "same", axes=1), 2)}
    race("`filter-split`, both stems", partial(separate, "filter-split"), scipy, runs=15)
    mel = {"librosa": (lambda: librosa.power_to_db(librosa.feature.melspectrogram(y=audio, sr=RATE), top_db=None), 3)}
    race("Mel spectrogram in dB", lambda: workbench.spectrogram(audio, RATE, scale="mel"), mel, runs=15)


def in_series(methods):
    """Each step takes the first stem of the one before."""
    project, address, silence = Project(), MIXTURE, ArraySignal(np.zeros((2, RATE), np.float32), RATE)
    for method in methods:
        project = project.with_step(make_separator(method, {}), (Input(address),))
        address = Engine().render(project, {MIXTURE: silence}).steps[project.steps[-1].id].stems[0]
    return project


def export_stems(project, mixture, progress=no_progress):
    stems = Engine().render(project, {MIXTURE: mixture}, progress).stems()
    export(targets_in(options.scratch, stems, FORMATS["wav"]), FORMATS["wav"], progress=progress)


def cancel_latency(project, mixture, after_s):
    cancelled_at = time.perf_counter() + after_s

    def progress(fraction):
        if time.perf_counter() > cancelled_at:
            raise Cancelled

    with suppress(Cancelled):
        export_stems(project, mixture, progress)
    return time.perf_counter() - cancelled_at


def interrupt_latency(song_path, recipe_path, after_s):
    """With an empty cache, so that the earliest interrupts meet the decoder."""
    command = ["-m", "workbench", "separate", song_path, "--recipe", recipe_path, "-o", "out"]
    with tempfile.TemporaryDirectory() as scratch:
        with Checkout(CHECKOUT).start(command, scratch, stderr=subprocess.DEVNULL) as process:
            time.sleep(after_s)
            process.send_signal(signal.SIGINT)
            latency = timed(process.wait)
        assert process.returncode == 130
        assert not any(path.is_file() for path in Path(scratch, "out").rglob("*"))
    return latency


def chains():
    mixture = ArraySignal(song(), RATE)

    def cost(*methods):
        return median_times(partial(export_stems, in_series(methods), mixture), runs=3)[0]

    for methods in some(CHAINS):
        together, apart = cost(*methods), sum(map(cost, methods))
        ratio = Result(together / apart, "× the sum of the steps' times", at_most=in_full(1.3))
        report(" → ".join(f"`{method}`" for method in methods), Result(together, "s"), ratio)

    longest, mixture = in_series((*CHAINS[-1], "bass-split")), ArraySignal(song(180), RATE)
    latencies = [cancel_latency(longest, mixture, after_s) for after_s in size((0.1, 0.5, 1, 2), (0.5,))]
    report("Cancel in a chain of six steps, at worst", Result(max(latencies), "s", at_most=1))

    song_path, recipe_path = write_song("song.flac", size(1200, 180)), options.scratch / "chain.json"
    save_recipe(recipe_path, "chain", "", longest)
    # A shell starts background jobs with Ctrl+C ignored, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    moments_s = size((0.2, 0.6, 1, 2, 4, 8, 16), (1, 3))
    latencies = [interrupt_latency(song_path, recipe_path, after_s) for after_s in moments_s]
    report("Ctrl+C in that chain, at worst", Result(max(latencies), "s", at_most=1))


if __name__ == "__main__":
    main(peers, chains)
