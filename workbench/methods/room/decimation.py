"""Working at a fraction of a high rate, by filters short enough that any cut gives the same samples."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.core.arrays import Audio

_REACH = 10
"""Of SciPy's polyphase filter, in slow samples."""


@dataclass(frozen=True)
class Decimation:
    """Slow sample n lies at sample n × `factor`. At a factor of one nothing is filtered."""

    factor: int

    def context(self, slow_context: int) -> int:
        """For going down, working with this context, and coming back up."""
        return slow_context if self.factor == 1 else (slow_context + 2 * _REACH + 1) * self.factor

    def down(self, read: Callable[[int, int], Audio], start: int, stop: int) -> Audio:
        """These slow samples of what `read` gives at the full rate."""
        if self.factor == 1:
            return read(start, stop)
        audio = read((start - _REACH) * self.factor, (stop + _REACH) * self.factor)
        return _resampled(audio, 1, self.factor)[:, _REACH:-_REACH]

    def up(self, read: Callable[[int, int], list[Audio]], start: int, stop: int) -> list[Audio]:
        """These samples at the full rate, of each signal that `read` gives at the slow one."""
        if self.factor == 1:
            return read(start, stop)
        first, last = start // self.factor - _REACH, -(-stop // self.factor) + _REACH
        wanted = slice(start - first * self.factor, stop - first * self.factor)
        return [_resampled(audio, self.factor, 1)[:, wanted] for audio in read(first, last)]


def _resampled(audio: Audio, up: int, down: int) -> Audio:
    from scipy.signal import resample_poly

    return resample_poly(audio, up, down, axis=1)
