"""The waveform at any zoom, from hours down to single samples."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Audio, Progress
from workbench.engine.scan import spans
from workbench.engine.signals import Scope, Signal

_SUMMARY_STEP = 1024
_SCAN_SPAN = 2**18
_MIN_SAMPLES_PER_COLUMN = 2.0


@dataclass(frozen=True, eq=False)
class Waveform:
    start: int
    stop: int
    samples: Audio | None = None
    """They are given when the view is zoomed in far enough to draw each one."""
    coverage: Array | None = None
    """Otherwise uint8 (height, width): 1 between each column's lowest and highest sample."""


class Overview:
    """The extremes of a signal, over all channels. It can be drawn while another thread still fills it."""

    def __init__(self, signal: Signal) -> None:
        self.signal = signal
        self.scanned = 0
        self.peak = 0.0
        self._lows, self._highs = np.zeros((2, -(-signal.length // _SUMMARY_STEP)), np.float32)

    @property
    def complete(self) -> bool:
        return self.scanned == self.signal.length

    def scan(self, progress: Progress) -> None:
        for start, stop in spans(0, self.signal.length, _SCAN_SPAN):
            progress(start / self.signal.length)
            cells = slice(start // _SUMMARY_STEP, -(-stop // _SUMMARY_STEP))
            audio = self.signal.read(start, cells.stop * _SUMMARY_STEP, Scope(keep=False))
            grouped = audio.reshape(len(audio), -1, _SUMMARY_STEP)
            self._lows[cells], self._highs[cells] = grouped.min(axis=2).min(axis=0), grouped.max(axis=2).max(axis=0)
            self.peak = max(self.peak, float(self._highs[cells].max()), -float(self._lows[cells].min()))
            self.scanned = stop

    def draw(self, start: int, stop: int, width: int, height: int) -> Waveform:
        """Draw a span that lies inside the signal. The full height stands for the peak."""
        per_pixel = (stop - start) / width
        if per_pixel < _MIN_SAMPLES_PER_COLUMN:
            return Waveform(start, stop, samples=self.signal.read(start, stop))
        firsts = start + (np.arange(width) * per_pixel).astype(int)
        if per_pixel < _SUMMARY_STEP:
            audio = self.signal.read(start, stop)
            lows, highs, firsts = audio.min(axis=0), audio.max(axis=0), firsts - start
        else:
            last = -(-stop // _SUMMARY_STEP)
            lows, highs, firsts = self._lows[:last], self._highs[:last], firsts // _SUMMARY_STEP
        # Each column reaches to the start of the next, so that a steep edge is drawn without gaps.
        nexts = np.append(firsts[1:], firsts[-1])
        extremes = np.maximum(np.maximum.reduceat(highs, firsts), lows[nexts])
        top = np.floor((1 - extremes / (self.peak or 1)) * (height - 1) / 2)
        extremes = np.minimum(np.minimum.reduceat(lows, firsts), highs[nexts])
        bottom = np.ceil((1 - extremes / (self.peak or 1)) * (height - 1) / 2)
        rows = np.arange(height, dtype=np.float32)[:, None]
        return Waveform(start, stop, coverage=((rows >= top) & (rows <= bottom)).view(np.uint8))
