"""What the methods that mix or unmix through a matrix have in common."""

from workbench.core.arrays import Array
from workbench.core.parameters import Matrix, Rows
from workbench.methods.contract import Layout

MATRIX = Matrix(
    "Matrix",
    "Each row is an output: how much of each input it takes. With one input, the columns are its channels. "
    "Left empty, it changes nothing.",
)
ICA_UNDOES_A_REMIX = "ICA undoes any invertible mixing matrix placed before it."


def mixture_count(layout: Layout) -> int:
    """How many signals a matrix acts on: the inputs, or the channels of a single one."""
    return layout.inputs if layout.inputs > 1 else layout.channels


def as_rows(matrix: Array) -> Rows:
    return tuple(map(tuple, matrix.tolist()))
