"""Finds clicks in each channel, and fills them in from their surroundings. All other samples stay as they are."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from workbench.core.arrays import Audio
from workbench.core.parameters import Number
from workbench.methods.contract import Block, Layout, Separator

if TYPE_CHECKING:
    from workbench.methods.declick.clicks import ClickFinder

_USUAL_EVIDENCE = 2500
_EVIDENCE_RANGE = 300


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
        finder = self._finder(layout.rate)
        return finder.margin + finder.frame

    def render(self, block: Block) -> list[Audio]:
        finder = self._finder(block.layout.rate)
        # The frames are anchored to sample zero, so that every block sees the same ones.
        first = block.start - block.start % finder.frame - finder.margin
        last = block.stop + -block.stop % finder.frame + finder.margin
        offset = block.start - block.context
        frames = block.inputs[0][:, first - offset : last - offset]
        signal = range(-first, block.layout.length - first)
        found = np.array([finder.clicks(channel.astype(float), signal) for channel in frames])
        clicks = found[:, block.start - first : block.stop - first]
        return [block.core(block.inputs[0]) - clicks, clicks]

    def _finder(self, rate: int) -> "ClickFinder":
        from workbench.methods.declick.clicks import ClickFinder  # It loads numba.

        return ClickFinder(rate, self.longest_ms, _USUAL_EVIDENCE / _EVIDENCE_RANGE**self.sensitivity)
