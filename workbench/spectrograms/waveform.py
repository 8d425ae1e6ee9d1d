"""The waveform at any zoom, from hours down to single samples."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Audio, Progress
from workbench.engine.scan import spans
from workbench.engine.signals import Scope, Signal

OUTLINE, CORE = 1, 2
_SUMMARY_STEP = 512
_SCAN_SPAN = 2**18
_MIN_SAMPLES_PER_COLUMN = 2.0


@dataclass(frozen=True, eq=False)
class Waveform:
    start: int
    stop: int
    amplitude: float
    """The sample value at the top of the picture."""
    samples: Audio | None = None
    """They are given when the view is zoomed in far enough to draw each one."""
    coverage: Array | None = None
    """Otherwise uint8 (height, width): `OUTLINE` between each column's extremes, and `CORE` within its RMS level."""


class Overview:
    """A signal's extremes and power, over all channels. It can be drawn while another thread still fills it."""

    def __init__(self, signal: Signal) -> None:
        self.signal = signal
        self.scanned = 0
        """The number of samples that are known."""
        self.peak = 0.0
        self._known: set[int] = set()
        self._lows, self._highs, self._powers = np.zeros((3, -(-signal.length // _SUMMARY_STEP)), np.float32)

    @property
    def complete(self) -> bool:
        return self.scanned == self.signal.length

    def gaps(self, start: float, stop: float) -> list[tuple[int, int]]:
        """Return the spans that must still be added before all from `start` to `stop` is known."""
        first, last = int(start // _SCAN_SPAN) * _SCAN_SPAN, int(stop // _SCAN_SPAN + 1) * _SCAN_SPAN
        return [span for span in spans(first, min(last, self.signal.length), _SCAN_SPAN) if span[0] not in self._known]

    def scan(self, progress: Progress) -> None:
        for start, stop in self.gaps(0, self.signal.length):
            progress(start / self.signal.length)
            self.add(start, self.signal.read(start, stop, Scope(keep=False)))

    def add(self, start: int, audio: Audio) -> None:
        """Take in the audio of one of the `gaps`. Only one thread at a time may do so."""
        length = audio.shape[1]
        if length % _SUMMARY_STEP:
            audio = np.pad(audio, ((0, 0), (0, -length % _SUMMARY_STEP)))
        grouped = audio.reshape(len(audio), -1, _SUMMARY_STEP)
        cells = slice(start // _SUMMARY_STEP, start // _SUMMARY_STEP + grouped.shape[1])
        self._lows[cells], self._highs[cells] = grouped.min(axis=2).min(axis=0), grouped.max(axis=2).max(axis=0)
        self._powers[cells] = np.einsum("cgs,cgs->g", grouped, grouped) / (len(audio) * _SUMMARY_STEP)
        self.peak = max(self.peak, float(self._highs[cells].max()), -float(self._lows[cells].min()))
        if start not in self._known:
            self._known.add(start)
            self.scanned += length

    def is_summarised(self, start: int, stop: int, width: int) -> bool:
        """Whether such a picture is drawn without reading the signal."""
        return stop - start >= width * _SUMMARY_STEP

    def draw(self, start: int, stop: int, width: int, height: int, least_amplitude: float = 0.0) -> Waveform:
        """Draw a span that lies inside the signal. The full height stands for the peak, or for `least_amplitude`."""
        per_pixel = (stop - start) / width
        if per_pixel < _MIN_SAMPLES_PER_COLUMN:
            samples = self.signal.read(start, stop)
            return Waveform(start, stop, float(np.abs(samples).max()) or 1.0, samples=samples)
        firsts = start + (np.arange(width) * per_pixel).astype(int)
        if self.is_summarised(start, stop, width):
            last = -(-stop // _SUMMARY_STEP)
            lows, highs, powers = self._lows[:last], self._highs[:last], self._powers[:last]
            firsts //= _SUMMARY_STEP
        else:
            audio = self.signal.read(start, stop)
            lows, highs, powers = audio.min(axis=0), audio.max(axis=0), np.square(audio).mean(axis=0)
            firsts -= start
        amplitude = max(self.peak, least_amplitude) or 1.0
        rows = np.arange(height, dtype=np.float32)[:, None]

        def row_of(values: Array) -> Array:
            return (1 - values / amplitude) * (height - 1) / 2

        # Each column reaches to the start of the next, so that a steep edge is drawn without gaps.
        nexts = np.append(firsts[1:], firsts[-1])
        top = np.floor(row_of(np.maximum(np.maximum.reduceat(highs, firsts), lows[nexts])))
        bottom = np.ceil(row_of(np.minimum(np.minimum.reduceat(lows, firsts), highs[nexts])))
        rms = np.sqrt(np.add.reduceat(powers, firsts) / np.maximum(np.diff(firsts, append=len(powers)), 1))
        outline = (rows >= top) & (rows <= bottom)
        core = outline & (rows >= row_of(rms)) & (rows <= row_of(-rms))
        return Waveform(start, stop, amplitude, coverage=outline.view(np.uint8) + core.view(np.uint8))
