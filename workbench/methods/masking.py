"""What the methods that mask a spectrogram have in common."""

import math
from collections.abc import Mapping
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.parameters import Choice, Number
from workbench.dsp.stft import Stft
from workbench.dsp.windows import LONGEST_WINDOW, SHORTEST_WINDOW
from workbench.methods.contract import Block, Mask
from workbench.methods.fields import WINDOW_ENDS

MaskKind = Annotated[
    str,
    Choice(
        "Mask",
        "Soft masks share each bin and sound smooth. Binary masks give it to one stem: less leakage, more warble.",
        {"soft": "Soft", "hard": "Binary"},
        stage="render",
    ),
]
WindowMs = Annotated[
    float,
    Number(
        "Window length",
        "Longer windows tell close notes apart; shorter ones keep attacks crisp. Rounded to a power of two in samples.",
        10,
        400,
        unit="ms",
        log=True,
        stage="analyse",
        more=True,
        ends=WINDOW_ENDS,
    ),
]


def transform(window_ms: float, rate: int) -> Stft:
    """Make a Hann STFT of about this duration, so that a setting means the same at any rate."""
    length = min(max(2 ** round(math.log2(window_ms / 1000 * rate)), SHORTEST_WINDOW), LONGEST_WINDOW)
    return Stft("hann", length, length // 4)


def probability(log_odds: Array) -> Array:
    """The sigmoid, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def masks_of(block: Block, stft: Stft, gains: Mapping[str, Array | None], applies_to: str = "input") -> dict[str, Mask]:
    """Put each stem's gains on the block's grid. They are (frames, bins), or (channels, frames, bins).

    The stem whose gains are None gets what the others leave.
    """
    frames = stft.frames_touching(block.start, block.stop)
    remainder = 1 - np.sum([given for given in gains.values() if given is not None], axis=0)
    masks = {}
    for stem, given in gains.items():
        values = np.reshape(remainder if given is None else given, (-1, len(frames), stft.bins))
        masks[stem] = Mask(values, stft, frames, block.layout.rate, applies_to)
    return masks
