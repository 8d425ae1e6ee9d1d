"""What the methods that separate by hand, by pan and by repetition declare alike."""

import math
from typing import Annotated

from workbench.core.parameters import Choice, Number
from workbench.dsp.stft import Stft
from workbench.dsp.windows import LONGEST_WINDOW, SHORTEST_WINDOW

MaskKind = Annotated[
    str,
    Choice(
        "Mask",
        "Soft masks share each bin and sound smooth. Binary masks give it to one stem: less leakage, more warble.",
        {"soft": "Soft", "hard": "Binary"},
    ),
]
WindowMs = Annotated[
    float,
    Number(
        "Window",
        "Longer windows tell close notes apart; shorter ones keep attacks crisp. Rounded to a power of two in samples.",
        10,
        400,
        unit="ms",
        log=True,
        stage="analyse",
        more=True,
    ),
]


def transform(window_ms: float, rate: int) -> Stft:
    """A Hann STFT of about this duration, so that a setting means the same at any rate."""
    length = min(max(2 ** round(math.log2(window_ms / 1000 * rate)), SHORTEST_WINDOW), LONGEST_WINDOW)
    return Stft("hann", length, length // 4)
