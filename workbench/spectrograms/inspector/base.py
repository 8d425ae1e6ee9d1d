"""The selection that an inspection is given, and what an inspection must provide."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number, Parameters
from workbench.dsp.stft import Stft
from workbench.engine.scan import THREADS, read_long
from workbench.engine.signals import Signal
from workbench.methods.contract import Report

MIN_FRAMES = 8
# This counts all channels. It bounds time and memory at high rates and with many channels.
_MAX_SAMPLES = 2**22
# Only the shortest windows reach this.
_MAX_FRAMES = 2**17


@dataclass(frozen=True)
class SelectedAudio:
    """A selection of samples `start` to `stop` and of a frequency range, with the transform of the view."""

    signal: Signal
    start: int
    stop: int
    low_hz: float
    high_hz: float
    stft: Stft

    @property
    def rate(self) -> int:
        return self.signal.rate

    @property
    def length(self) -> int:
        return self.stop - self.start

    def require(self, samples: int, advice: str = "") -> None:
        if self.length < samples:
            milliseconds = math.ceil(10_000 * samples / self.rate) / 10
            raise WorkbenchError(f"the selection must be at least {milliseconds:g} ms long{advice}")

    def limited_to(self, seconds: float, min_samples: int = 0) -> tuple[Self, tuple[str, ...]]:
        """Keep only the first seconds, though at least `min_samples`. A remark tells if anything was cut."""
        length = max(min(round(seconds * self.rate), _MAX_SAMPLES // self.signal.channels), min_samples)
        if self.length <= length:
            return self, ()
        part = replace(self, stop=self.start + length)
        span = f"from {part.start / self.rate:.2f} to {part.stop / self.rate:.2f} s"
        return part, (f"Only the first {length / self.rate:.3g} s of the selection are analysed, {span}.",)

    def for_stft(self, seconds: float) -> tuple[Self, tuple[str, ...]]:
        """Like `limited_to`, and also ensure enough frames, no padding, and a hop that shows modulations."""
        # A shorter hop would only cost more, and a longer one would alias the modulations that these views show.
        hop = min(max(self.stft.hop, self.stft.length // 4), self.stft.length // 2)
        self.require(MIN_FRAMES * hop, " at this window length")
        part, remarks = self.limited_to(min(seconds, _MAX_FRAMES * hop / self.rate), MIN_FRAMES * hop)
        if hop != self.stft.hop:
            remarks += (f"A hop of {hop} samples is used instead of the view's {self.stft.hop}.",)
        return replace(part, stft=replace(self.stft, hop=hop, padding=1)), remarks

    @property
    def frames(self) -> range:
        """The frames that are centred in the selection."""
        return range(-(-self.start // self.stft.hop), -(-self.stop // self.stft.hop))

    @property
    def bin_hz(self) -> float:
        return self.rate / (self.stft.length * self.stft.padding)

    def bins(self, min_count: int, lowest_hz: float = 0) -> range:
        """The bins in the frequency range, with their neighbours if they are too few."""
        first = math.ceil(max(self.low_hz, lowest_hz) / self.bin_hz)
        count = math.floor(min(self.high_hz, self.rate / 2) / self.bin_hz) + 1 - first
        floor = math.ceil(lowest_hz / self.bin_hz)
        return run_around(first + (count - 1) / 2, max(count, min_count), range(floor, self.stft.bins))

    def read(self, start: int, stop: int, progress: Progress) -> Audio:
        return read_long([self.signal], start, stop, False, progress, THREADS)[0]

    def spectrogram(self, bins: range, progress: Progress) -> Array:
        """Power (frames, bins), the mean over channels, in which a full-scale sine reads 1."""
        start, stop = self.stft.samples_under(self.frames)
        audio = self.read(start, stop, part_of(progress, 0, 0.5))
        power = np.zeros((len(self.frames), len(bins)), np.float32)
        for done, channel in enumerate(audio, 1):
            power += np.abs(self.stft.forward(channel, start, self.frames)[:, bins.start : bins.stop]) ** 2
            progress(0.5 + 0.5 * done / len(audio))
        return power / np.float32(len(audio) * full_scale(self.stft) ** 2)


@dataclass(frozen=True)
class Inspection(Parameters, ABC):
    """One view of a selection, with its settings."""

    title: ClassVar[str]

    @abstractmethod
    def show(self, selection: SelectedAudio, progress: Progress) -> Report:
        """Compute the plots, on a worker. Raises WorkbenchError if the selection is too short."""

    def picked(self, plot_index: int, x: float, y: float) -> Self:
        """The settings after a click at these physical coordinates in that plot."""
        return self

    def _clamped(self, **values: float) -> Self:
        """Set these numbers, each clamped to its range, because a click may land anywhere."""
        for name, parameter in self.declared().items():
            if name in values and isinstance(parameter, Number):
                values[name] = min(max(values[name], parameter.minimum), parameter.maximum)
        return self.changed(values)


def full_scale(stft: Stft) -> float:
    """The magnitude of a full-scale sine at the centre of a bin."""
    return float(stft.analysis_window.sum()) / 2


def run_around(centre: float, count: int, within: range) -> range:
    """`count` consecutive numbers, or as many as there are, as near to being centred as `within` allows."""
    count = min(count, len(within))
    first = min(max(round(centre - (count - 1) / 2), within.start), within.stop - count)
    return range(first, first + count)
