import numpy as np
import pytest

import workbench
from tests.support import RATE, noise, stems_of
from workbench.methods.contract import Layout
from workbench.methods.filter_split import FilterSplit
from workbench.methods.remix import Remix
from workbench.project.model import Project
from workbench.project.steps import Input


def inputs(count):
    return Layout(RATE, 2, RATE, count)


def test_one_input_mixes_its_channels_into_all_channels():
    audio, matrix = noise(3), np.array([[1, -0.5, 0], [0, 0.25, 2]])
    stems = workbench.separate(audio, RATE, "remix", matrix=matrix)
    assert list(stems) == ["mix-1", "mix-2"]
    np.testing.assert_allclose(list(stems.values()), np.repeat((matrix @ audio)[:, None], 3, axis=1), atol=1e-6)


def test_several_inputs_keep_their_channels():
    bands = stems_of(FilterSplit(), noise())
    chain = Project.of(FilterSplit()).with_step(Remix([[2, -1]]), (Input("step-1/low"), Input("step-1/high")))
    np.testing.assert_allclose(stems_of(chain, noise())["mix-1"], 2 * bands["low"] - bands["high"], atol=1e-6)


def test_the_default_is_the_identity():
    np.testing.assert_array_equal([stem[0] for stem in stems_of(Remix(), noise(3)).values()], noise(3))


@pytest.mark.parametrize(
    ("channels", "matrix", "message"), [(2, [[1, 0, 0]], "each channel, which makes 2, not 3"), (17, (), "at most 16")]
)
def test_a_matrix_that_cannot_fit_is_refused(channels, matrix, message):
    with pytest.raises(workbench.WorkbenchError, match=message):
        workbench.separate(noise(channels), RATE, "remix", matrix=matrix)


@pytest.mark.parametrize(
    ("matrix", "count", "expected"),
    [
        ((), 2, ((1, 0), (0, 1))),
        (((2, 3), (4, 5)), 3, ((2, 3, 0), (4, 5, 0), (0, 0, 1))),
        (((2, 3, 4), (5, 6, 7), (8, 9, 1)), 2, ((2, 3), (5, 6))),
        (((2, 3),), 3, ((2, 3, 0),)),
        (((2, 3, 0), (4, 5, 0)), 3, ((2, 3, 0), (4, 5, 0))),
    ],
)
def test_adapting_keeps_what_still_fits(matrix, count, expected):
    assert Remix(matrix).adapted(inputs(count)).matrix == expected


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ([[1, 0.5], [0.5, 1]], "Condition number 3.0"),
        ([[1, 0.5, 0], [0.5, 1, 0]], "Condition number 3.0"),
        ([[1, 2], [2, 4]], "singular"),
        ([[0, 0], [0, 0]], "singular"),
        ([[1, 1]], "cannot be undone"),
    ],
)
def test_the_report_says_whether_the_mix_can_be_undone(matrix, words):
    state, reminder = Remix(matrix).report(inputs(len(matrix[0])), None).remarks
    assert words in state
    assert "ICA undoes" in reminder
