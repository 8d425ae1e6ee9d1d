"""Latency, gaps and stalls, measured in a recording of the real window's sound: python -m tests.benchmarks.live"""

import sys
import time

import numpy as np
import soundfile
from PySide6.QtCore import Qt, QTimer

from tests.benchmarks.common import report, scratch_folder, write_song
from tests.benchmarks.driving import open_file, open_window, run_for, run_until, settle
from tests.loopback import LOOPBACK_RATE, Recorder, loopback
from workbench.app import chain
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Scope
from workbench.io.encoding.encoder import FORMATS
from workbench.methods.filter_split import FilterSplit
from workbench.methods.hpss import Hpss
from workbench.methods.registry import METHODS
from workbench.project.steps import Input

PROBE = 64


def start_playing(window):
    player = window.workspace.listening.player
    player.seek(20 * LOOPBACK_RATE)
    player.play()
    run_until(lambda: player.position > 21 * LOOPBACK_RATE)


def hear_the_newest_step(window):
    """Together the stems sound like the mixture, so a slider is heard only in one of them."""
    settle(window)
    session = window.workspace.session
    session.edit(session.project.soloing(session.rendition.steps[session.project.steps[-1].id].stems[0]))
    settle(window)


def latencies_ms(window, step_id, name, values, moves=20, pause_s=0.45):
    """From moving a slider until the recorder has samples that equal the new setting's, the crossfade being over."""
    workspace, changes = window.workspace, []
    hear_the_newest_step(window)
    slider = window.separate.cards[step_id].form.controls[name].slider
    with Recorder() as recorder:
        start_playing(window)
        for move in range(moves):
            position, moved_at = workspace.listening.player.position, time.perf_counter()
            # Never the same value twice, so that no move is answered from the cache.
            slider.setValue(round(slider.maximum() * values[move % 2]) + 2 * move)
            run_for(pause_s + 0.003 * move)
            run_until(lambda: not workspace.session.fitting.busy)
            changes.append((moved_at, position, workspace.session.rendition.mix(workspace.listening.gains)))
        run_for(0.3)
        workspace.listening.player.pause()
    heard, (times, counts) = recorder.audio[0], np.array(recorder.arrivals).T
    results = []
    for moved_at, position, mix in changes:
        first, length = int(counts[np.searchsorted(times, moved_at) - 1]), round(pause_s * LOOPBACK_RATE)
        expected = mix.read(position - LOOPBACK_RATE // 2, position + 2 * length, Scope(keep=False))[0]
        results.append(
            1000 * (times[np.searchsorted(counts, first + first_match(heard[first:][:length], expected))] - moved_at)
        )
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


def report_latency(name, results, at_most):
    report(f"{name} (95th percentile; median {np.median(results):.0f})", np.percentile(results, 95), "ms", at_most)


def measure_latencies(window, folder):
    session = window.workspace.session
    for minutes in (3, 60):
        open_file(window, write_song(folder / f"{minutes}.wav", 60 * minutes, LOOPBACK_RATE))
        for separator, name in ((Hpss(), "harmonic_ms"), (FilterSplit(), "cutoff_hz")):
            chain.add_step(session, separator, (Input(),))
            report_latency(f"{name}, {minutes} min", latencies_ms(window, "step-1", name, (0.3, 0.6)), 100)
            session.edit(session.project.without("step-1"))
            settle(window)


def measure_chain(window, folder):
    session = window.workspace.session
    open_file(window, write_song(folder / "chain.wav", 180, LOOPBACK_RATE))
    chain.add_step(session, Hpss(), (Input(),))
    chain.add_step(session, FilterSplit(), (Input("step-1/harmonic"),))
    chain.add_step(session, Hpss(), (Input("step-2/high"),))
    report_latency("three steps, no fit", latencies_ms(window, "step-1", "harmonic_ms", (0.3, 0.6)), 150)
    session.edit(session.project.without("step-3"))
    settle(window)
    chain.add_step(session, METHODS["ica"](), tuple(map(Input, ("step-1/percussive", "step-2/low", "step-2/high"))))
    report_latency("three steps, ICA refits", latencies_ms(window, "step-1", "harmonic_ms", (0.3, 0.6), 12, 1.2), 600)


def measure_stress(window, folder):
    """A steady pilot tone under the song must come through whole. It is harmonic, and alone in the right channel."""
    path = write_song(folder / "stress.wav", 180, LOOPBACK_RATE)
    audio = soundfile.read(path, dtype="float32")[0]
    audio[:, 1] = 0.25 * np.sin(2 * np.pi * 1000 * np.arange(len(audio)) / LOOPBACK_RATE)
    soundfile.write(path, audio * 0.5, LOOPBACK_RATE, "FLOAT")
    open_file(window, path)
    workspace, viewport = window.workspace, window.workspace.viewport
    chain.add_step(workspace.session, Hpss(), (Input(),))
    hear_the_newest_step(window)
    slider, exports, beats = window.separate.cards["step-1"].form.controls["harmonic_ms"].slider, [], []

    def act():
        turn = time.perf_counter()
        slider.setValue(round(550 + 200 * np.sin(2 * turn)))
        viewport.zoom(1 + 0.05 * np.sin(turn), viewport.start + viewport.span / 2)
        if not workspace.exporting.jobs.busy and len(beats) > 1000 * len(exports):
            exports.append(folder / f"stems-{len(exports)}")
            workspace.exporting.audio(Rendition.stems, exports[-1], FORMATS["flac"], None, lambda _: None, print)

    hand, pulse = QTimer(interval=16), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    hand.timeout.connect(act)
    pulse.timeout.connect(lambda: beats.append(time.perf_counter()))
    with Recorder() as recorder:
        start_playing(window)
        run_for(0.3)
        first = recorder.audio.shape[1]
        hand.start()
        pulse.start()
        run_for(60)
        hand.stop()
        pulse.stop()
    pilot = recorder.audio[1, first:]
    # A sine obeys this recurrence exactly; a dropout, a jump or a fade breaks it or its level.
    jumps = np.abs(pilot[2:] - 2 * np.cos(2 * np.pi * 1000 / LOOPBACK_RATE) * pilot[1:-1] + pilot[:-2]) > 1e-3
    cycles = len(jumps) // 48
    broken = jumps[: cycles * 48].reshape(-1, 48).any(axis=1) | (
        np.abs(pilot[: cycles * 48]).reshape(-1, 48).max(axis=1) < 0.1
    )
    gaps = np.count_nonzero(np.diff(broken.astype(int), prepend=0) == 1)
    report(f"gaps in {len(pilot) / LOOPBACK_RATE:.0f} s of dragging, zooming and {len(exports)} exports", gaps, "", 0)
    report("longest stall of the GUI thread meanwhile", 1000 * np.diff(beats).max(), "ms", 50)
    workspace.listening.player.pause()


def main():
    parts = {"sliders": measure_latencies, "chain": measure_chain, "stress": measure_stress}
    with scratch_folder() as folder, loopback(), open_window() as window:
        for name in sys.argv[1:] or parts:
            parts[name](window, folder)


if __name__ == "__main__":
    main()
