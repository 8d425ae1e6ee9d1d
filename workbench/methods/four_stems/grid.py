"""The frames and bands on which the network works. They are fixed in seconds and hertz, so no audio is resampled."""

from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.stft import Stft

HOP_S = 0.024
HOPS_PER_WINDOW = 3

BAND_GROUPS = ((160, 1), (64, 3), (32, 25))
"""How many bands there are of each width in bins. They end at 2.2, 4.9 and 16 kHz."""
BAND_WIDTHS = np.concatenate([np.full(count, width) for count, width in BAND_GROUPS])
BANDS = len(BAND_WIDTHS)
BINS = int(BAND_WIDTHS.sum())

REACH = 62
"""How many frames on each side an output of the network depends on."""
FRAME_MULTIPLE = 4
"""The network halves the frame rate twice, so its input must start and end on multiples of this."""


@lru_cache(maxsize=8)
def stft_at(rate: int) -> Stft:
    from scipy.fft import next_fast_len  # Imported on first use, which keeps it off the way to the window.

    # The search starts a little low, so that the hop errs as much to either side.
    hop = next_fast_len(max(round(0.99 * HOP_S * rate), 1))
    return Stft("hann", HOPS_PER_WINDOW * hop, hop)


def band_of_each_bin(bins: int) -> Array:
    """The top band also takes all that lies above 16 kHz."""
    return np.minimum(np.searchsorted(np.cumsum(BAND_WIDTHS), np.arange(bins), side="right"), BANDS - 1)
