"""Latency, gaps and stalls, measured in a recording of the real window's sound. It needs a display."""

import time

import numpy as np
import soundfile
from PySide6.QtCore import Qt, QTimer

from tests.benchmarks import driving
from tests.benchmarks.driving import add_step, open_file, open_window, run_for, run_until, settle
from tests.benchmarks.harness import Result, chosen, main, options, report, size
from tests.benchmarks.material import write_song
from tests.loopback import LOOPBACK_RATE, Recorder, loopback
from workbench.engine.signals import Scope
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.ica.method import Ica

PROBE = 64
PILOT_HZ = 1000


def start_playing(window):
    player = driving.monitor(window).player
    player.seek(20 * LOOPBACK_RATE)
    player.play()
    run_until(lambda: player.position > 21 * LOOPBACK_RATE)


def hear_the_newest_step(window):
    """Together the stems sound like the mixture, so a slider is heard only in one of them."""
    settle(window)
    session = driving.session(window)
    session.edit(session.project.soloing(session.rendition.steps[session.project.steps[-1].id].stems[0]))
    settle(window)


def latencies_ms(window, parameter, moves, pause_s):
    """From moving a slider until the recorder has samples that equal the new setting's, the crossfade being over."""
    hear_the_newest_step(window)
    player, slider, changes = driving.monitor(window).player, driving.slider(window, "step-1", parameter), []
    with Recorder() as recorder:
        start_playing(window)
        for move in range(moves):
            position, moved_at = player.position, time.perf_counter()
            # Never the same value twice, so that no move is answered from the cache.
            slider.setValue(round(slider.maximum() * (0.3, 0.6)[move % 2]) + 2 * move)
            run_for(pause_s + 0.003 * move)
            run_until(lambda: not driving.is_fitting(window))
            changes.append((moved_at, position, driving.heard_signal(window)))
        run_for(0.3)
        player.pause()
    heard, (times, counts) = recorder.audio[0], np.array(recorder.arrivals).T
    length, results = round(pause_s * LOOPBACK_RATE), []
    for moved_at, position, mix in changes:
        first = int(counts[np.searchsorted(times, moved_at) - 1])
        expected = mix.read(position - LOOPBACK_RATE // 2, position + 2 * length, Scope(keep=False))[0]
        matched = first + first_match(heard[first:][:length], expected)
        results.append(1000 * (times[np.searchsorted(counts, matched)] - moved_at))
    return results


def first_match(heard, expected):
    """Where `heard` starts to equal `expected` for good, whatever their offset."""
    tail = heard[-PROBE:]
    errors = np.abs(np.lib.stride_tricks.sliding_window_view(expected, PROBE) - tail).max(axis=1)
    end = int(errors.argmin()) + PROBE
    assert errors.min() < 1e-4, "the change was not heard in time"
    different = np.flatnonzero(np.abs(expected[end - len(heard) : end] - heard) > 1e-4)
    assert len(different), "the move made no audible change"
    return different[-1] + 1


def report_latency(job, window, parameter, target_ms, moves=20, pause_s=0.45):
    results = latencies_ms(window, parameter, size(moves, moves // 2), pause_s)
    slow = Result(np.percentile(results, 95), "ms", at_most=target_ms)
    report(job, slow, Result(np.median(results), "ms as median"))


def remove_step(window, step_id):
    session = driving.session(window)
    session.edit(session.project.without(step_id))
    settle(window)


def single_steps(window):
    for minutes in size((3, 60), (1,)):
        open_file(window, write_song(f"{minutes}.wav", 60 * minutes, LOOPBACK_RATE))
        for separator, parameter in ((Hpss(), "harmonic_ms"), (FilterSplit(), "cutoff_hz")):
            add_step(window, separator)
            report_latency(f"`{separator.name}`, {minutes}-minute file", window, parameter, 100)
            remove_step(window, "step-1")


def three_steps(window):
    open_file(window, write_song("chain.wav", size(180, 60), LOOPBACK_RATE))
    add_step(window, Hpss())
    add_step(window, FilterSplit(), "step-1/harmonic")
    add_step(window, Hpss(), "step-2/high")
    report_latency("The first of three steps", window, "harmonic_ms", 150)
    remove_step(window, "step-3")
    add_step(window, Ica(), "step-1/percussive", "step-2/low", "step-2/high")
    report_latency("The same when ICA, the third, must fit again", window, "harmonic_ms", 600, moves=12, pause_s=1.2)


def count_gaps(pilot):
    """A sine obeys a recurrence exactly. A dropout, a jump or a fade breaks that, or lowers the level."""
    period = LOOPBACK_RATE // PILOT_HZ
    errors = np.abs(pilot[2:] - 2 * np.cos(2 * np.pi / period) * pilot[1:-1] + pilot[:-2])
    whole = len(errors) // period * period
    error, level = (values[:whole].reshape(-1, period).max(axis=1) for values in (errors, np.abs(pilot)))
    broken = (error > 1e-3) | (level < 0.1)
    return np.count_nonzero(np.diff(broken.astype(int), prepend=0) == 1)


def stress(window):
    """A steady pilot tone under the song must come through whole. It is harmonic, and alone in the right channel."""
    path, seconds = write_song("stress.wav", size(180, 60), LOOPBACK_RATE), size(60, 8)
    audio = soundfile.read(path, dtype="float32")[0]
    audio[:, 1] = 0.25 * np.sin(2 * np.pi * PILOT_HZ * np.arange(len(audio)) / LOOPBACK_RATE)
    soundfile.write(path, audio * 0.5, LOOPBACK_RATE, "FLOAT")
    open_file(window, path)
    add_step(window, Hpss())
    hear_the_newest_step(window)
    viewport, slider, exports, beats = driving.viewport(window), driving.slider(window, "step-1", "harmonic_ms"), [], []

    def act():
        turn = time.perf_counter()
        slider.setValue(round(550 + 200 * np.sin(2 * turn)))
        viewport.zoom(1 + 0.05 * np.sin(turn), viewport.start + viewport.span / 2)
        if not driving.is_exporting(window) and len(beats) > 1000 * len(exports):
            exports.append(options.scratch / f"stems-{len(exports)}")
            driving.export_stems(window, exports[-1], "flac")

    hand = QTimer(interval=16, timeout=act)
    pulse = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=lambda: beats.append(time.perf_counter()))
    with Recorder() as recorder:
        start_playing(window)
        run_for(0.3)
        first = recorder.audio.shape[1]
        hand.start()
        pulse.start()
        run_for(seconds)
        hand.stop()
        pulse.stop()
    driving.monitor(window).player.pause()
    gaps = Result(count_gaps(recorder.audio[1, first:]), "gaps", at_most=0)
    report(f"{seconds} s of dragging, zooming and exporting", gaps, Result(len(exports), "exports"))
    report("Longest stall of the GUI thread meanwhile", Result(1000 * np.diff(beats).max(), "ms", at_most=50))


def playback():
    with loopback(), open_window() as window:
        for measure in chosen({"sliders": single_steps, "chain": three_steps, "stress": stress}).values():
            measure(window)


if __name__ == "__main__":
    main(playback)
