"""How quickly the window draws, at 1600×1000. It needs a display."""

import time
from itertools import product

import numpy as np
import psutil
import soundfile
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from tests.benchmarks import driving
from tests.benchmarks.driving import add_step, open_file, open_window, run_for, run_until, settle
from tests.benchmarks.harness import CHECKOUT, Result, main, median_times, print_table, report, size, some, timed
from tests.benchmarks.material import RATE, corpus, write_song
from tests.benchmarks.sweep import Checkout
from workbench.core.arrays import no_progress
from workbench.engine.cache import Cache
from workbench.engine.signals import ArraySignal
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.spectrograms.axes import FrequencyAxis
from workbench.spectrograms.settings import DEFAULT_VIEW
from workbench.spectrograms.tiles import Lane, TileGrid, TileRenderer


def window_change_ms(window):
    def change(length):
        driving.window_length_slider(window).setValue(int(np.log2(length / 32)))
        run_until(lambda: window.timeline.complete)
        QApplication.processEvents()

    times = []
    for length in (1024, 8192, 2048, 512, 16384):
        times.append(1000 * timed(change, length))
        run_for(0.1)
    driving.viewport(window).change_view(0, {"window_length": 4096})
    settle(window)
    return np.median(times)


def frame_ms(window):
    """From a pan or zoom step to the end of its painting, at 60 steps a second, while tiles are being computed."""
    viewport, times = driving.viewport(window), []
    for step in range(240):
        start = time.perf_counter()
        if step % 120 < 60:
            viewport.zoom(0.95 if step < 120 else 1.05, viewport.start + viewport.span / 2)
        else:
            viewport.show(viewport.start + 0.02 * viewport.span, viewport.span)
        window.timeline.repaint()
        times.append(1000 * (time.perf_counter() - start))
        run_for(max(0.001, start + 1 / 60 - time.perf_counter()))
    return np.percentile(times, 95)


def peak_memory_mb(window):
    """The peak of the app and its audio process together, while the view is zoomed and panned."""
    samples, process, timer = [], psutil.Process(), QTimer(interval=25)
    timer.timeout.connect(lambda: samples.append(sum(one.memory_info().rss for one in [process, *process.children()])))
    settle(window)
    timer.start()
    frame_ms(window)
    settle(window)
    timer.stop()
    return max(samples) / 1e6


def drawing():
    short = [write_song(f"short-{copy}.wav", 180) for copy in range(3)]
    minutes, ours = size(60, 6), Checkout(CHECKOUT)
    long = write_song("long.wav", 60 * minutes)
    report("Launch → window", Result(median_times(ours.launch)[0], "s", at_most=0.8))
    with open_window() as window:
        slowest = max(open_file(window, path)[1] for path in short)
        report("Open → complete picture, 3 minutes, slowest of three", Result(slowest, "s", at_most=0.4))
        settle(window)
        report("Window length changed, 3 minutes in view", Result(window_change_ms(window), "ms", at_most=150))
        driving.viewport(window).show(60 * RATE, 10 * RATE)
        settle(window)
        report("Window length changed, 10 s in view", Result(window_change_ms(window), "ms", at_most=33))

        first, complete = open_file(window, long)
        report(f"Open → first picture, {minutes} minutes", Result(first, "s", at_most=0.5))
        report(f"Open → complete picture, {minutes} minutes", Result(complete, "s", at_most=3))
        memory = Result(peak_memory_mb(window), "MB", at_most=500)
        report(f"Memory with the audio process, {minutes} minutes without steps", memory)

        open_file(window, short[0])
        add_step(window, Hpss(margin=2))
        add_step(window, FilterSplit(), "step-1/harmonic")
        settle(window)
        job = f"A frame of panning or zooming, {len(window.timeline.rows)} lanes, 95th percentile"
        report(job, Result(frame_ms(window), "ms", at_most=16))


def _picture_db(audio, rate, view, seconds_per_pixel):
    """The rows and columns of a lane, within its colour range, and the samples in a column."""
    lane, grid = Lane("", ArraySignal(audio, rate), 150, "gray"), TileGrid.fitting(view, seconds_per_pixel * rate)
    renderer = TileRenderer([lane], view, FrequencyAxis.of(view, rate), grid, (-90, -12), False)
    tiles = [renderer.tile(index, Cache(0), no_progress) for index in grid.indices(0, audio.shape[1])]
    values = np.concatenate([tile.pictures[""].values[0] for tile in tiles], axis=1)
    return values[:, : audio.shape[1] // (grid.hop * grid.pooled)].clip(-90, -12), grid.hop * grid.pooled


def zoomed_out():
    """How far pauses of 250 ms darken a song's picture, and how far clicks of 5 ms brighten its top fifth."""
    rows, random = {}, np.random.default_rng(0)
    for path in some(sorted(corpus().glob("long/*.ogg"))):
        song, rate = soundfile.read(path, frames=60 * RATE, dtype="float32", always_2d=True)
        song = song.mean(axis=1)[None]
        starts = ((np.arange(4, song.shape[1] / rate - 6, 4) + random.uniform()) * rate).astype(int)
        paused, clicked = song.copy(), song.copy()
        for start in starts:
            paused[:, start : start + rate // 4] *= 0.003
            clicked[:, start : start + rate // 200] += random.normal(0, 0.3, rate // 200)
        for seconds, mode in product((0.18, 0.7), ("peaks", "balanced")):
            view, began = DEFAULT_VIEW.changed({"zoomed_out": mode}), time.process_time()
            (plain, samples), *changed = (_picture_db(audio, rate, view, seconds) for audio in (song, paused, clicked))
            cpu_ms = 1000 * (time.process_time() - began) / 3
            darker, brighter = (plain - changed[0][0]).mean(axis=0), (changed[1][0] - plain)[:30].mean(axis=0)
            near = [slice(start // samples - 1, start // samples + 3) for start in starts]
            pauses, clicks = ([change[columns].max() for columns in near] for change in (darker, brighter))
            contrast = np.abs(np.diff(plain.mean(axis=0))).mean()
            cells = [(np.median(pauses), min(pauses)), (np.median(clicks), min(clicks)), contrast, plain.mean(), cpu_ms]
            rows[f"{path.stem}, {seconds} s a pixel, {mode}"] = cells
    columns = ["Pause: median / least dB", "Click: median / least dB", "dB between columns", "Mean dBFS", "CPU ms"]
    print_table("Zoomed out", columns, rows)


if __name__ == "__main__":
    main(drawing, zoomed_out)
