"""Signals at another speed and pitch.

A stretcher carries phases along, so it cannot start just anywhere. One pass runs from the start, and readers share it.
"""

import threading
from collections.abc import Sequence
from functools import partial

import numpy as np

from workbench.core.arrays import Audio
from workbench.core.errors import WorkbenchError
from workbench.dsp.stretch import MAX_CHANNELS, Stretcher
from workbench.engine.cancellation import acquired, check_cancelled
from workbench.engine.plan import SHORTEST_SPAN
from workbench.engine.scan import span_length, spans
from workbench.engine.signals import Scope, Signal, content_key, read_together
from workbench.engine.spool import Spool
from workbench.engine.threads import THREADS
from workbench.project.practice import Practice

_CHUNK = SHORTEST_SPAN // 2
# The threads of a scan ask for spans slightly out of order. This covers them even if the spool has no room.
_RECENT_CHUNKS = 4 * THREADS + 4
_RECENT_INPUTS = 3


def stretched(signals: Sequence[Signal], practice: Practice, span: tuple[int, int]) -> list[Signal]:
    """Return a span of each signal at that speed and pitch. The steps behind them still run once for all."""
    if any(signal.channels > MAX_CHANNELS for signal in signals):
        raise WorkbenchError(f"speed and pitch can be changed for at most {MAX_CHANNELS} channels")
    shared = _Pass(signals, practice, span[0])
    length = max(1, round((span[1] - span[0]) / practice.speed))
    return [_Stretched(shared, index, length) for index in range(len(signals))]


class _Pass:
    """Stretches all signals in step, chunk by chunk. Any thread may ask for any chunk."""

    def __init__(self, signals: Sequence[Signal], practice: Practice, start: int) -> None:
        self.signals, self.practice, self.start = signals, practice, start
        self._input_length = span_length(signals)
        self._inputs: dict[int, list[Audio]] = {}
        self._recent: dict[int, list[Audio]] = {}
        self._spool = Spool()
        self._stretchers: list[Stretcher] = []
        self._next = 0
        self._lock = threading.Lock()

    def chunk(self, number: int) -> list[Audio]:
        with acquired(self._lock):
            if known := self._recent.get(number) or self._spool.get(number):
                return known
            if number < self._next or not self._stretchers:
                self._restart()
            while self._next <= number:
                check_cancelled()
                self._advance()
            return self._recent[number]

    def _restart(self) -> None:
        speed, semitones = self.practice.speed, self.practice.semitones
        self._stretchers = [
            Stretcher(partial(self._read, index), self.start, signal.rate, signal.channels, speed, semitones)
            for index, signal in enumerate(self.signals)
        ]
        self._next, self._recent = 0, {}

    def _advance(self) -> None:
        # A read that is cancelled leaves the stretchers out of step, so they are put back only after all have read.
        stretchers, self._stretchers = self._stretchers, []
        chunk = self._recent[self._next] = [stretcher.take(_CHUNK) for stretcher in stretchers]
        self._spool.put(self._next, chunk)
        self._recent.pop(self._next - _RECENT_CHUNKS, None)
        self._stretchers = stretchers
        self._next += 1

    def _read(self, index: int, start: int, stop: int) -> Audio:
        pieces = []
        for first, last in spans(start, stop, self._input_length):
            offset = first - first % self._input_length
            pieces.append(self._inputs_at(offset)[index][:, first - offset : last - offset])
        return np.concatenate(pieces, axis=1)

    def _inputs_at(self, offset: int) -> list[Audio]:
        if offset not in self._inputs:
            scope = Scope(keep=False, passes="one")
            self._inputs[offset] = read_together(self.signals, offset, offset + self._input_length, scope)
            self._inputs = dict(list(self._inputs.items())[-_RECENT_INPUTS:])
        return self._inputs[offset]


class _Stretched(Signal):
    """It names no inputs, since the pass reads them at other times than this signal is read."""

    def __init__(self, shared: _Pass, index: int, length: int) -> None:
        signal = shared.signals[index]
        key = content_key("stretched", signal.key, shared.practice, shared.start, length)
        super().__init__(key, signal.rate, signal.channels, length)
        self.channel_names = signal.channel_names
        self._shared, self._index = shared, index

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        pieces = []
        for first, last in spans(start, stop, _CHUNK):
            number, offset = divmod(first, _CHUNK)
            pieces.append(self._shared.chunk(number)[self._index][:, offset : offset + last - first])
        return np.concatenate(pieces, axis=1)
