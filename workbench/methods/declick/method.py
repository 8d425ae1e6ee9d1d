"""Finds clicks in each channel, and fills them in from their surroundings. All other samples stay as they are."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from workbench.core.arrays import Audio
from workbench.core.parameters import Number
from workbench.methods.contract import Block, Layout, Separator

if TYPE_CHECKING:
    from workbench.methods.declick.clicks import ClickFinder

_USUAL_EVIDENCE = 10_000
_EVIDENCE_RANGE = 300
# A second pass looks for ticks this short. In crackle, the first spans several at once, and leaves many.
_TICK_MS = 0.4


@dataclass(frozen=True)
class Declick(Separator):
    name = "declick"
    title = "Remove clicks"
    summary = "Finds clicks and crackle, and fills them in from their surroundings."
    idle_stem = 0
    repairs = repairs_one_input = True

    sensitivity: Annotated[
        float,
        Number(
            "Sensitivity",
            "Higher finds fainter clicks, and may dull the attacks of drums. Solo the clicks to hear what goes.",
            -1,
            1,
            ends=("keeps attacks", "finds more"),
        ),
    ] = 0.0
    longest_ms: Annotated[
        float,
        Number(
            "Longest click",
            "Raise it for pops and thumps. A longer blemish can be selected and filled in.",
            0.5,
            8,
            unit="ms",
            log=True,
            ends=("ticks", "pops"),
            more=True,
        ),
    ] = 2.0

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("clean", "clicks")

    def context(self, layout: Layout) -> int:
        return sum(finder.margin + finder.frame for finder in self._finders(layout.rate))

    def render(self, block: Block) -> list[Audio]:
        audio, start = block.inputs[0], block.start - block.context
        for finder in self._finders(block.layout.rate):
            audio, start = _repaired(audio, start, finder, block.layout.length)
        clean = audio[:, block.start - start : block.stop - start]
        return [clean, block.core(block.inputs[0]) - clean]

    def _finders(self, rate: int) -> list["ClickFinder"]:
        from workbench.methods.declick.clicks import ClickFinder  # It loads numba.

        min_evidence = _USUAL_EVIDENCE / _EVIDENCE_RANGE**self.sensitivity
        return [ClickFinder(rate, longest_ms, min_evidence) for longest_ms in (self.longest_ms, _TICK_MS)]


def _repaired(audio: Audio, start: int, finder: "ClickFinder", length: int) -> tuple[Audio, int]:
    """Repair audio from `start` of a signal of this length. Give what lies within the margins, and its start."""
    # The frames are anchored to sample zero, so that every block sees the same ones.
    first, stop = start + -start % finder.frame, start + audio.shape[1]
    frames = audio[:, first - start : stop - stop % finder.frame - start]
    clicks = np.array([finder.clicks(channel.astype(float), range(-first, length - first)) for channel in frames])
    return (frames - clicks)[:, finder.margin : -finder.margin], first + finder.margin
