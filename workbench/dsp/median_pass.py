"""One pass of median filtering over a spectrogram, shared by the methods that mask with it.

D. FitzGerald, "Harmonic/percussive separation using median filtering", Proc. DAFx, 2010.
"""

import math
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError
from workbench.dsp.stft import Stft

_MAX_OVERLAP = 64
_MAX_KERNEL = 4095


def nearest_odd(count: float) -> int:
    return 2 * math.floor(count / 2) + 1


@dataclass(frozen=True)
class MedianPass:
    """A transform, and the sizes of the medians along time (`frames`) and along frequency (`bins`)."""

    stft: Stft
    frames: int
    bins: int

    @classmethod
    def of(cls, stft: Stft, rate: int, length_ms: float, width_hz: float) -> "MedianPass":
        """Kernel sizes are full widths, rounded to the nearest odd count."""
        frames = length_ms / 1000 * rate / stft.hop
        bins = width_hz * stft.length / rate
        return cls(stft, nearest_odd(frames), nearest_odd(min(bins, 2 * stft.bins)))

    @property
    def context(self) -> int:
        return self.stft.length + self.frames // 2 * self.stft.hop

    def check(self) -> None:
        self.stft.require_inverse()
        if self.stft.hop * _MAX_OVERLAP < self.stft.length:
            shortest = math.ceil(self.stft.length / _MAX_OVERLAP)
            raise WorkbenchError(f"a window of {self.stft.length} samples needs a hop of at least {shortest}")
        if self.frames > _MAX_KERNEL:
            raise WorkbenchError(
                f"the median would span {self.frames} frames and the limit is {_MAX_KERNEL}; "
                "shorten it or use a longer hop"
            )

    def medians(self, channel: Array, channel_start: int, start: int, stop: int) -> tuple[Array, Array, Array]:
        """The spectrum of the frames touching `start` to `stop`, and its medians along time and along frequency.

        Each is (frames, bins). `channel` begins at sample `channel_start` and must include `context` on both sides.
        """
        from workbench.dsp.kernels import median_along_frequency, median_along_time

        inner = self.stft.frames_touching(start, stop)
        reach = self.frames // 2
        spectrum = self.stft.forward(channel, channel_start, range(inner.start - reach, inner.stop + reach))
        magnitude = np.abs(spectrum)
        core = slice(reach, reach + len(inner))
        return (
            spectrum[core],
            median_along_time(magnitude, self.frames),
            median_along_frequency(magnitude[core], self.bins),
        )
