"""Changes speed and pitch independently, as a stream, with the Rubber Band library. Playback and export both use it."""

import atexit
import gc
from collections.abc import Callable

import numpy as np
import pylibrb

from workbench.core.arrays import Audio

MAX_CHANNELS: int = pylibrb.MAX_CHANNELS_NUM
LEAD_IN = 2048
"""How many samples before its start a stretcher reads, so that it has settled by then."""
_PIECE = 256
# The short window keeps the notes of a held chord in tune, where the standard one does not, at a third of the cost.
# With the channels "together", a sound's level would leak from one side to the other.
_OPTIONS = (
    pylibrb.Option.PROCESS_REALTIME
    | pylibrb.Option.ENGINE_FINER
    | pylibrb.Option.WINDOW_SHORT
    | pylibrb.Option.CHANNELS_APART
)

# The app freezes what it has imported. At exit the binding would report its frozen classes as leaks, on standard error.
atexit.register(gc.unfreeze)


class Stretcher:
    """Reads audio in order, and gives it at another speed and pitch. Its first sample is the input's at `start`."""

    def __init__(
        self, read: Callable[[int, int], Audio], start: int, rate: int, channels: int, speed: float, semitones: float
    ) -> None:
        # The rate only chooses the sizes of the windows, so the nearest one that the library takes will do.
        rate = min(max(rate, pylibrb.MIN_SAMPLE_RATE), pylibrb.MAX_SAMPLE_RATE)
        self._library = pylibrb.RubberBandStretcher(rate, channels, _OPTIONS, 1 / speed, 2 ** (semitones / 12))
        self._library.set_max_process_size(_PIECE)
        self._read = read
        self._next = start - LEAD_IN
        self._unwanted = self._library.get_start_delay() + round(LEAD_IN / speed)
        self._ready: Audio = np.empty((channels, 0), np.float32)
        padding = self._library.get_preferred_start_pad()
        for done in range(0, padding, _PIECE):
            self._library.process(np.zeros((channels, min(_PIECE, padding - done)), np.float32))

    def settle(self, share: float) -> None:
        """Do a share of the work that remains before the first sample, which the first `take` would do all at once."""
        count = round(share * self._unwanted)
        self._unwanted -= count
        self._next_samples(count)

    def take(self, count: int) -> Audio:
        """Return the next samples. If `read` raises, this stretcher is of no more use."""
        if self._unwanted:
            self.settle(1)
        return self._next_samples(count)

    def _next_samples(self, count: int) -> Audio:
        pieces, missing = [self._ready], count - self._ready.shape[1]
        while missing > 0:
            self._library.process(np.array(self._read(self._next, self._next + _PIECE), np.float32, order="C"))
            self._next += _PIECE
            if self._library.available():
                pieces.append(self._library.retrieve_available())
                missing -= pieces[-1].shape[1]
        audio = np.concatenate(pieces, axis=1)
        self._ready = audio[:, count:]
        return audio[:, :count]
