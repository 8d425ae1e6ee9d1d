"""Mixes signals on purpose, through a matrix: to make test mixtures, or to unmix by hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from workbench.core.arrays import Audio
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Rows
from workbench.dsp.moments import combine
from workbench.methods.contract import Block, Layout, Report, Separator
from workbench.methods.mixing import ICA_UNDOES_A_REMIX, MATRIX, as_rows, mixture_count

# Beyond this, float32 rounding is as loud as the weakest direction.
_SINGULAR = 1e7


@dataclass(frozen=True)
class Remix(Separator):
    name = "remix"
    title = "Mixing matrix"
    summary = "Mixes stems, or the channels of one, into new signals through a matrix."
    input_counts = range(1, MATRIX.largest_size + 1)
    combines = True
    adds_up = False

    matrix: Annotated[Rows, MATRIX] = ()

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return tuple(f"mix-{row + 1}" for row in range(len(self._rows(layout))))

    def adapted(self, layout: Layout) -> Self:
        """The entries that still fit are kept and new ones come from the identity. A square matrix stays square."""
        old = np.array(self._rows(layout))
        columns = min(mixture_count(layout), MATRIX.largest_size)
        new = np.eye(columns if len(old) == old.shape[1] else len(old), columns)
        kept = old[: len(new), :columns]
        new[: len(kept), : kept.shape[1]] = kept
        return replace(self, matrix=as_rows(new))

    def keeping_inputs(self, kept: Sequence[int]) -> Self:
        """Drop the other inputs' columns. With one input left, columns would mean channels, so the matrix is reset."""
        if len(kept) < 2 or not self.matrix or kept[-1] >= len(self.matrix[0]):
            return replace(self, matrix=())
        return replace(self, matrix=as_rows(np.array(self.matrix)[:, kept]))

    def check(self, layout: Layout) -> None:
        needed, kind = mixture_count(layout), "input" if layout.inputs > 1 else "channel"
        if needed > MATRIX.largest_size:
            raise WorkbenchError(f"it mixes at most {MATRIX.largest_size} channels, and the input has {needed}")
        if (columns := len(self._rows(layout)[0])) != needed:
            raise WorkbenchError(f"the matrix needs one column for each {kind}, which makes {needed}, not {columns}")

    def render(self, block: Block) -> list[Audio]:
        if block.layout.inputs > 1:
            return [combine(row, block.inputs) for row in self._rows(block.layout)]
        channels = block.inputs[0]
        return [np.tile(combine(row, channels), (len(channels), 1)) for row in self._rows(block.layout)]

    def report(self, layout: Layout, fitted: None) -> Report:
        matrix = np.array(self._rows(layout))
        if len(matrix) == np.count_nonzero(matrix.any(axis=0)):
            matrix = matrix[:, matrix.any(axis=0)]  # A column of zeros drops an input on purpose.
        largest, smallest = np.linalg.svd(matrix, compute_uv=False)[[0, -1]]
        if len(matrix) < matrix.shape[1]:
            state = "With fewer outputs than inputs, this mix cannot be undone."
        elif largest >= _SINGULAR * smallest:
            state = "The matrix is singular, so this mix cannot be undone."
        else:
            state = f"Condition number {largest / smallest:,.1f}. The higher it is, the more unmixing amplifies noise."
        return Report(remarks=(state, ICA_UNDOES_A_REMIX))

    def _rows(self, layout: Layout) -> Rows:
        return self.matrix or as_rows(np.eye(mixture_count(layout)))
