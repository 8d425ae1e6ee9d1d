"""Fields that several methods, and the view, declare alike."""

import math
from typing import Annotated, Any

from workbench.core.parameters import Choice, Number
from workbench.dsp.windows import LONGEST_WINDOW, SHORTEST_WINDOW, WINDOWS

USUAL_RATE = 44_100
WINDOW_ENDS = ("crisp attacks", "clear notes")
HOP_ENDS = ("smoother", "quicker")


def octaves_up(rate: int) -> int:
    """Count how often a size that suits 44.1 kHz must double to last about as long at this rate."""
    return max(round(math.log2(rate / USUAL_RATE)), -3)


def frame_size(
    label: str, help: str, minimum: int = SHORTEST_WINDOW, ends: tuple[str, str] = WINDOW_ENDS, **options: Any
) -> Number:
    """Declare a window length or a hop, in samples."""
    return Number(
        label, help, minimum, LONGEST_WINDOW, log=True, integer=True, snap_to_powers_of_two=True, ends=ends, **options
    )


WindowShape = Annotated[
    str,
    Choice("Window shape", "The taper of each frame. Smoother ones leak less between frequencies.", WINDOWS, more=True),
]
_LENGTH_HELP = "Longer windows tell close notes apart; shorter ones keep attacks crisp."
WindowLength = Annotated[int, frame_size("Window length", _LENGTH_HELP, unit="samples", more=True)]
_HOP_HELP = "The step between frames; shorter is smoother and slower. It follows the window length unless you set it."
Hop = Annotated[int, frame_size("Hop", _HOP_HELP, 1, HOP_ENDS, follows="window_length", unit="samples", more=True)]
