"""Joins stems into one."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Audio
from workbench.methods.contract import Block, Layout, Separator


@dataclass(frozen=True)
class Merge(Separator):
    name = "merge"
    title = "Merge"
    summary = "Adds several stems into one."
    input_counts = range(1, 17)
    combines = True

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("merged",)

    def render(self, block: Block) -> list[Audio]:
        return [np.sum(block.inputs, axis=0)]
