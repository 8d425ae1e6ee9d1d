"""The signals that scoring derives: excerpts, and what an ideal mask would give."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from workbench.core.arrays import Audio
from workbench.dsp.stft import Stft
from workbench.engine.signals import Scope, Signal, common_channels, content_key, read_together

Spans = tuple[tuple[int, int], ...]

_ORACLE_WINDOW_S = 0.093


class Spliced(Signal):
    """Some spans of a signal, end to end."""

    def __init__(self, signal: Signal, spans: Spans) -> None:
        self._spans, self._offsets = spans, [0, *accumulate(stop - start for start, stop in spans)]
        key = content_key("spliced", signal.key, spans)
        super().__init__(key, signal.rate, signal.channels, self._offsets[-1], [signal])

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        parts = [
            self._inputs[0].read(max(first, first + start - offset), min(last, first + stop - offset), scope)
            for (first, last), offset in zip(self._spans, self._offsets, strict=False)
            if start < offset + last - first and offset < stop
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


class OracleMasked(Signal):
    """The mixture X through the Wiener mask |S|² / (|S|² + |X − S|²), which knows the wanted source S."""

    def __init__(self, mixture: Signal, source: Signal) -> None:
        inputs: Sequence[Signal] = (mixture, source)
        key = content_key("oracle", mixture.key, source.key)
        super().__init__(key, mixture.rate, common_channels(inputs), mixture.length, inputs)
        length = 2 ** max(4, round(np.log2(_ORACLE_WINDOW_S * self.rate)))
        self._stft = Stft("hann", length, length // 4)
        self.context += length

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        frames = self._stft.frames_touching(start, stop)
        first, last = self._stft.samples_under(frames)
        mixed, source = (self._stft.forward(a, first, frames) for a in read_together(self._inputs, first, last, scope))
        wanted, unwanted = np.abs(source) ** 2, np.abs(mixed - source) ** 2
        return self._stft.inverse(mixed * (wanted / (wanted + unwanted + np.finfo(np.float32).tiny)), start, stop)
