"""Signals: audio that is computed on demand, by range. Files and stems look alike from outside."""

import hashlib
import math
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from workbench.core.arrays import Array, Audio, padded
from workbench.core.errors import WorkbenchError
from workbench.engine.cancellation import POLL_S, check_cancelled
from workbench.engine.plan import Plan, Steps, joined

if TYPE_CHECKING:
    from workbench.dsp.filters import Filter
    from workbench.io.decoding.decoded_file import DecodedAudio

_EDGE_S = 0.003
# How many samples the resampler rings for, at the lower of the two rates.
_RINGING = 1024


def content_key(*parts: object) -> str:
    """Make a short name for content that is fully determined by these parts, as `repr` shows them."""
    # NumPy's own repr rounds numbers, and leaves out the middle of a long array.
    with np.printoptions(override_repr=_array_digest):
        return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def _array_digest(array: Array) -> str:
    return f"{array.dtype}{array.shape}{hashlib.blake2b(array.tobytes()).hexdigest()}"


@dataclass
class Scope:
    """Ties together reads of nearby spans on one thread, so that a step that feeds several runs once."""

    keep: bool = True
    """Whether results enter the cache. Whole-file scans pass False, so as not to evict what playback needs."""
    passes: Literal["one", "several", "unknown"] = "unknown"
    """How often the reader goes over the signal, which tells whether rendered chunks are worth spooling."""
    recent: dict[str, tuple[int, int, Sequence[Audio]]] = field(default_factory=dict)
    """By node key, the latest span that a step rendered, with all its outputs."""
    plan: Plan | None = None
    """The outermost read sets this for the reads that it causes."""


class Signal(ABC):
    """Audio that never changes, and that any thread but the GUI's may read. Equal keys mean equal samples."""

    def __init__(self, key: str, rate: int, channels: int, length: int, inputs: Sequence["Signal"] = ()) -> None:
        self.key, self.rate, self.channels, self.length = key, rate, channels, length
        self.depth: int = max((signal.depth + 1 for signal in inputs), default=0)
        self.context: int = max((signal.context for signal in inputs), default=0)
        """How far beyond a span the whole chain reads."""
        self.channel_names: tuple[str, ...] = next(
            (signal.channel_names for signal in inputs if len(signal.channel_names) == channels), ()
        )
        """The speakers, as FFmpeg names them, if the file that it comes from says."""
        self._inputs = tuple(inputs)

    def read(self, start: int, stop: int, scope: Scope | None = None) -> Audio:
        """Read a span, which is zero outside the signal. The result may be shared, so never write to it."""
        if scope is None or scope.plan is None:
            return read_together([self], start, stop, scope or Scope())[0]
        first, last = max(start, 0), min(stop, self.length)
        if first >= last:
            return np.zeros((self.channels, stop - start), np.float32)
        return padded(self._read(first, last, scope), first - start, stop - last)

    @cached_property
    def steps(self) -> Steps:
        """The steps that a read of this signal runs."""
        own_context = self.context - max((signal.context for signal in self._inputs), default=0)
        return joined((signal.steps for signal in self._inputs), own_context)

    @property
    def channel_labels(self) -> tuple[str, ...]:
        if self.channel_names:
            return self.channel_names
        return ("L", "R") if self.channels == 2 else tuple(str(number) for number in range(1, self.channels + 1))

    def is_decoded(self, stop: int) -> bool:
        """Whether reading up to here would not have to wait for a decoder."""
        return all(signal.is_decoded(stop) for signal in self._inputs)

    @abstractmethod
    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        """Read a span that is not empty, and that lies inside the signal."""


def steps_behind(signals: Sequence[Signal]) -> Steps:
    return joined(signal.steps for signal in signals)


def files_behind(signals: Sequence[Signal]) -> list[Signal]:
    """Find the nearest signals upstream of these that no step computes. They are cheap to read."""
    files: dict[str, Signal] = {}
    pending, seen = list(signals), set[str]()
    while pending:
        signal = pending.pop()
        if not signal.steps:
            files[signal.key] = signal
        elif signal.key not in seen:
            seen.add(signal.key)
            pending += signal._inputs
    return list(files.values())


def read_together(signals: Sequence[Signal], start: int, stop: int, scope: Scope) -> list[Audio]:
    """Read one span of each signal. The one with the most context goes first, since its reads serve the others."""
    if scope.plan is None:
        scope = replace(scope, plan=Plan(start, stop, steps_behind(signals)))
    order = sorted(range(len(signals)), key=lambda index: (-signals[index].context, -signals[index].depth))
    results = {index: signals[index].read(start, stop, scope) for index in order}
    return [results[index] for index in range(len(signals))]


class ArraySignal(Signal):
    """Audio that is held in memory."""

    def __init__(self, audio: Audio, rate: int) -> None:
        super().__init__(uuid.uuid4().hex, rate, len(audio), audio.shape[1])
        self._audio = audio

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        # The samples are checked here, while they are in the processor's cache anyway, and not in a pass of their own.
        audio = self._audio[:, start:stop]
        if not np.isfinite(audio).all():
            sample = start + int(np.argmin(np.isfinite(audio).all(axis=0)))
            raise WorkbenchError(f"the audio holds a NaN or infinite sample at {sample / self.rate:.3f} s")
        return audio


class FileSignal(Signal):
    """A file at the length that it is known or expected to have. Reads wait for the decoder."""

    def __init__(self, decoded: "DecodedAudio") -> None:
        while decoded.expected_length is None and not decoded.wait(POLL_S):
            check_cancelled()
        length = decoded.available if decoded.finished else decoded.expected_length or 0
        super().__init__(content_key(decoded.key, length), decoded.rate, decoded.channels, length)
        self._decoded, self.channel_names = decoded, decoded.channel_names

    def is_decoded(self, stop: int) -> bool:
        return self._decoded.finished or self._decoded.available >= stop

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        while not self._decoded.wait(POLL_S, stop):
            check_cancelled()
        return self._decoded.read(start, stop)


def common_channels(signals: Sequence[Signal]) -> int:
    """Find the channel count that these signals share. A mono signal fits any count."""
    counts = {signal.channels for signal in signals}
    if len(counts - {1}) > 1:
        listed = " and ".join(map(str, sorted(counts - {1})))
        raise WorkbenchError(f"signals with {listed} channels cannot be combined")
    return max(counts)


class Sum(Signal):
    """A weighted sum of signals of one rate and length."""

    def __init__(self, signals: Sequence[Signal], gains: Sequence[float] | None = None) -> None:
        self._gains = tuple(gains or [1.0] * len(signals))
        key = content_key("sum", [signal.key for signal in signals], self._gains)
        super().__init__(key, signals[0].rate, common_channels(signals), signals[0].length, signals)

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        total = np.zeros((self.channels, stop - start), np.float32)
        for gain, audio in zip(self._gains, read_together(self._inputs, start, stop, scope), strict=True):
            total += np.float32(gain) * audio
        return total


class Stacked(Signal):
    """The channels of signals of one rate and length, side by side."""

    def __init__(self, signals: Sequence[Signal]) -> None:
        key = content_key("stack", [signal.key for signal in signals])
        channels = sum(signal.channels for signal in signals)
        super().__init__(key, signals[0].rate, channels, signals[0].length, signals)

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        return np.concatenate(read_together(self._inputs, start, stop, scope))


class ChannelMap(Signal):
    """A signal's channels through a matrix shaped (new channels, old channels)."""

    def __init__(self, signal: Signal, matrix: Array) -> None:
        key = content_key("channels", signal.key, matrix)
        super().__init__(key, signal.rate, len(matrix), signal.length, [signal])
        self._matrix = matrix.astype(np.float32)

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        return np.einsum("ij,jn->in", self._matrix, self._inputs[0].read(start, stop, scope))


def pick_channel(signal: Signal, pick: str) -> Signal:
    """Take "all" channels, their "mono" mean, or the "left" or "right" one."""
    if pick == "all" or signal.channels == 1:
        return signal
    if pick == "mono":
        return ChannelMap(signal, np.full((1, signal.channels), 1 / signal.channels))
    return ChannelMap(signal, np.eye(1, signal.channels, int(pick == "right")))


class Filtered(Signal):
    """A signal through a filter that does not delay it."""

    def __init__(self, signal: Signal, design: "Filter") -> None:
        key = content_key("filter", signal.key, design.taps)
        super().__init__(key, signal.rate, signal.channels, signal.length, [signal])
        self.context += design.context
        self._design = design

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        reach = self._design.context
        return self._design.apply(self._inputs[0].read(start - reach, stop + reach, scope))


class Windowed(Signal):
    """A signal that is silenced outside a span. The edges are just soft enough not to click."""

    def __init__(self, signal: Signal, start: int, stop: int) -> None:
        key = content_key("window", signal.key, start, stop)
        super().__init__(key, signal.rate, signal.channels, signal.length, [signal])
        self._span = start, stop

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        samples = np.arange(start, stop)
        inside = np.minimum(samples - self._span[0], self._span[1] - samples) / (_EDGE_S * self.rate)
        return self._inputs[0].read(start, stop, scope) * np.clip(inside, 0, 1).astype(np.float32)


class Aligned(Signal):
    """A signal at another rate, delayed by `delay` samples of that rate, and cut or padded to `length`.

    With `holds_ends`, the resampler sees the first and last samples go on, so that a DC offset does not make it ring.
    """

    def __init__(self, signal: Signal, rate: int, length: int, delay: int = 0, holds_ends: bool = False) -> None:
        super().__init__(
            content_key("aligned", signal.key, rate, length, delay, holds_ends), rate, signal.channels, length, [signal]
        )
        self._delay, self._holds_ends = delay, holds_ends
        self._ringing = _RINGING * max(1, rate // signal.rate)
        if signal.steps and signal.rate != rate:
            self.context = max(signal.context, signal.context * rate // signal.rate) + self._ringing

    def is_decoded(self, stop: int) -> bool:
        return self._inputs[0].is_decoded((stop - self._delay) * self._inputs[0].rate // self.rate)

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        signal, start, stop = self._inputs[0], start - self._delay, stop - self._delay
        if signal.rate == self.rate:
            return signal.read(start, stop, scope)
        import soxr

        # Pieces begin where both sample grids meet and outlast the resampler's ringing, so every cut agrees.
        common = math.gcd(signal.rate, self.rate)
        period_in, period_out = signal.rate // common, self.rate // common
        first, last = (start - self._ringing) // period_out, (stop + self._ringing) // period_out + 1
        begins, ends = first * period_in, last * period_in
        audio = signal.read(begins, ends, scope)
        if self._holds_ends and (begins < 0 or ends > signal.length):
            audio = audio[:, np.arange(begins, ends).clip(0, signal.length - 1) - begins]
        piece = soxr.resample(audio.T, signal.rate, self.rate).T
        return np.ascontiguousarray(piece[:, start - first * period_out : stop - first * period_out])
