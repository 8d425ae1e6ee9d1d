"""Speed and pitch: their accuracy, and their playback while they change. The beat finder's time and memory."""

import resource
import time
from contextlib import closing

import numpy as np

import workbench
from tests import loopback
from tests.benchmarks.harness import Result, main, print_table, report, size, timed
from tests.loopback import LOOPBACK_RATE, Recorder, wait_until
from tests.support import RATE, demo, noise, tone
from workbench.engine.signals import ArraySignal, Signal
from workbench.playback.player import Player
from workbench.project.practice import Practice
from workbench.tasks.beats.finding import find_beats

SETTINGS = ((0.5, 0), (0.75, 0), (1.5, 0), (1, -12), (1, 2), (1, 12), (0.75, -2), (0.5, 12), (1.5, -12))
CHORD_HZ = np.array([82.41, 261.63, 329.63, 392.0])
HITS_S = (0.3, 0.83, 1.41, 1.9)


def cents_off(speed, semitones):
    """The worst of a chord's notes, by the peaks of its spectrum."""
    chord = 0.1 * np.sin(2 * np.pi * CHORD_HZ[:, None] * np.arange(2 * RATE) / RATE).sum(axis=0)
    result = workbench.stretch(chord, RATE, speed, semitones)
    spectrum, hertz = np.abs(np.fft.rfft(result * np.hanning(len(result)), 2**21)), np.fft.rfftfreq(2**21, 1 / RATE)
    wanted = CHORD_HZ * 2 ** (semitones / 12)
    found = [hertz[(spectrum * (np.abs(hertz / note - 1) < 0.06)).argmax()] for note in wanted]
    return np.abs(1200 * np.log2(found / wanted)).max()


def hits_ms(speed, semitones):
    """The worst offset of a hit's median energy, and the mean time that holds 90% of it."""
    hits = np.zeros(round(2.3 * RATE), np.float32)
    for hit_s in HITS_S:
        hits[round(hit_s * RATE) :][:600] = noise(1, 600)[0] * np.exp(-np.arange(600) / 100)
    energy, reach = workbench.stretch(hits, RATE, speed, semitones) ** 2, RATE // 8
    sums = [np.cumsum(energy[round(hit_s / speed * RATE) - reach :][: 2 * reach]) for hit_s in HITS_S]
    early, middle, late = np.transpose([np.searchsorted(s / s[-1], [0.05, 0.5, 0.95]) - reach for s in sums])
    return 1000 * np.abs(middle).max() / RATE, 1000 * np.mean(late - early) / RATE


def quality():
    rows = {str(Practice(*setting)): [cents_off(*setting), *hits_ms(*setting)] for setting in ((1, 0), *SETTINGS)}
    print_table("Speed, pitch", ["Pitch error (cents)", "A hit's offset (ms)", "Its length (ms)"], rows)


def live():
    """A low tone is recorded while something changes five times a second. A click is a step that no tone could make."""
    sound = ArraySignal(tone(110, 30, LOOPBACK_RATE), LOOPBACK_RATE)
    with loopback.loopback(), closing(Player()) as player, Recorder() as recorder:
        player.load({"tone": sound}, {"tone": 1.0})
        player.set_loop((50_000, 90_111))
        player.play()
        wait_until(lambda: player.position > 60_000, player.poll)
        start = recorder.audio.shape[1]
        for turn, setting in enumerate([*SETTINGS, (1, 0)] * size(4, 1)):
            player.set_practice(Practice(*setting))
            time.sleep(0.2)
            player.seek(50_000 + 7_001 * (turn % 5))
            time.sleep(0.2)
        heard = recorder.audio[0, start:]
    steepest = np.abs(np.diff(tone(220, 1, LOOPBACK_RATE))).max()
    silent = np.lib.stride_tricks.sliding_window_view(heard == 0, 16).all(axis=1)
    report(
        "Changes of speed and pitch, seeks and loops, recorded",
        Result(np.abs(np.diff(heard)).max() / steepest, "× the tone's steepest step", at_most=2.5),
        Result(np.count_nonzero(np.diff(silent.astype(int)) == 1), "gaps", at_most=0),
    )


class Repeated(Signal):
    """Hours of audio that take no memory."""

    def __init__(self, audio, seconds):
        super().__init__("repeated", RATE, len(audio), seconds * RATE)
        self._audio = audio

    def _read(self, start, stop, scope):
        return self._audio.take(np.arange(start, stop), axis=1, mode="wrap")


def speed():
    song, minutes = demo(seconds=8), size(60, 2)
    report("Speed and pitch, stereo", Result(8 / timed(workbench.stretch, song, RATE, 0.75, -2), "× real time"))
    seconds = timed(find_beats, Repeated(song, 60 * minutes))
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    report(f"Beats of {minutes} minutes", Result(seconds, "s"), Result(peak_mb, "MB in the tracker"))


if __name__ == "__main__":
    main(quality, live, speed)
