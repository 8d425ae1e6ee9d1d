"""From a signal to its beat grid, in bounded memory, and cancellable throughout."""

import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array, Progress, no_progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.dsp.mel import mel_bank
from workbench.dsp.stft import Stft
from workbench.engine.cancellation import POLL_S
from workbench.engine.scan import spans
from workbench.engine.signals import Scope, Signal, pick_channel
from workbench.project.beat_grid import BeatGrid

_HOP_S = 0.0116
_BANDS = 48
_BASS_BANDS = 2
_LOWEST_HZ, _HIGHEST_HZ = 30.0, 8000.0
_RANGE_DB = 60
_FRAMES_PER_PIECE = 1024
_SHORTEST_S = 2.0
_FEWEST_BEATS = 4
# A beat is found to the nearest frame, and players waver. Beats that keep this close to a steady tempo get that tempo.
_STEADY_S = 0.025
_SMOOTHED_BEATS = 5


def find_beats(signal: Signal, progress: Progress = no_progress) -> BeatGrid | None:
    """Return None for silence, and for audio that is too short to have a beat. Bars are a guess, of four beats."""
    if signal.length < _SHORTEST_S * signal.rate:
        return None
    hop = max(1, round(_HOP_S * signal.rate))
    onsets, bass_onsets = _onsets(signal, hop, part_of(progress, 0, 0.5))
    if not onsets.any():
        return None
    frames = _without_weak_ends(_track(onsets, signal.rate / hop, lambda: progress(0.5)), onsets)
    if len(frames) < _FEWEST_BEATS:
        return None
    # The bass drum and the bass tend to mark the start of a bar.
    accents = _strengths(bass_onsets, frames)
    downbeat = int(np.argmax([accents[beat::4].mean() for beat in range(4)]))
    return BeatGrid(tuple(_evened(frames * hop / signal.rate).round(5).tolist()), 4, downbeat)


def _onsets(signal: Signal, hop: int, progress: Progress) -> Array:
    """For each frame, how much the mel bands have risen in dB, and how much the bass has in amplitude."""
    stft, mono = Stft("hann", 2 ** math.ceil(math.log2(2 * hop)), hop), pick_channel(signal, "mono")
    highest_hz = min(_HIGHEST_HZ, signal.rate / 2)
    bank = mel_bank(_BANDS, _LOWEST_HZ, highest_hz, False, stft.bins, signal.rate / stft.length, True)
    count, pieces = signal.length // hop, []
    for first, last in spans(0, count, _FRAMES_PER_PIECE):
        progress(first / count)
        frames = range(first - 1, last)
        start, stop = stft.samples_under(frames)
        power = bank.apply(np.abs(stft.forward(mono.read(start, stop, Scope(keep=False))[0], start, frames)) ** 2)
        levels = 10 * np.log10(power + power.max() * 10 ** (-_RANGE_DB / 10) + 1e-20)
        bass = np.sqrt(power[:, :_BASS_BANDS].sum(axis=1))
        pieces.append([np.diff(levels, axis=0).clip(0).mean(axis=1), np.diff(bass).clip(0)])
    return np.hstack(pieces)


def _track(onsets: Array, frame_rate: float, check_cancelled: Callable[[], object]) -> Array:
    command, pipe = [sys.executable, "-P", "-m", "workbench.tasks.beats.tracker", str(frame_rate)], subprocess.PIPE
    with tempfile.TemporaryFile() as envelope:
        envelope.write(onsets.astype(np.float32).tobytes())
        envelope.seek(0)
        process = subprocess.Popen(command, stdin=envelope, stdout=pipe, stderr=pipe)
    with process:
        try:
            result = None
            while result is None:
                check_cancelled()
                with suppress(subprocess.TimeoutExpired):
                    result = process.communicate(timeout=POLL_S)
        finally:
            process.kill()
    frames, printed = result
    if process.returncode:
        cause = printed.decode(errors="replace").strip().rpartition("\n")[2] or f"status {process.returncode}"
        raise WorkbenchError(f"The beat could not be found ({cause}).")
    return np.frombuffer(frames, np.int64)


def _strengths(onsets: Array, frames: Array) -> Array:
    """An onset is spread over a few frames, so each beat gets those around it."""
    return sliding_window_view(np.pad(onsets, 2), 5)[frames].sum(axis=1)


def _without_weak_ends(frames: Array, onsets: Array) -> Array:
    """The tracker stretches its first and last beats to reach the file's ends, where they fall on no onset."""
    if not len(frames):
        return frames
    strengths = _strengths(onsets, frames)
    strong = np.flatnonzero(strengths >= np.median(strengths) / 2)
    return frames[strong[0] : strong[-1] + 1]


def _evened(beats_s: Array) -> Array:
    """Return a steady tempo if the beats fit one, and else the beats with their jitter smoothed."""
    numbers = np.arange(len(beats_s))
    steady = np.polyval(np.polyfit(numbers, beats_s, 1), numbers)
    if np.quantile(np.abs(steady - beats_s), 0.95) < _STEADY_S:
        return steady
    extended = np.pad(beats_s, _SMOOTHED_BEATS // 2, "reflect", reflect_type="odd")
    return sliding_window_view(extended, _SMOOTHED_BEATS).mean(axis=1)
