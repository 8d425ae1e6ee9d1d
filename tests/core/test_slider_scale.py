import numpy as np
import pytest

from workbench.core.parameters import Number
from workbench.core.slider_scale import SliderScale


@pytest.mark.parametrize(
    ("number", "limit", "expected"),
    [
        (Number("", "", -80, 0), np.inf, [-80, -60, -40, -20, 0]),
        (Number("", "", 2, 96_000, log=True), 20_000, [2, 20, 200, 2000, 20_000]),
        (Number("", "", 0, 1000, log=True), np.inf, [0, 5.62, 31.6, 178, 1000]),
        (Number("", "", 16, 512, log=True, integer=True, snap_to_powers_of_two=True), 256, [16, 32, 64, 128, 256]),
    ],
)
def test_positions_and_values_correspond(number, limit, expected):
    scale, positions = SliderScale(number, limit), [0, 0.25, 0.5, 0.75, 1]
    assert [scale.value_at(position) for position in positions] == expected
    assert [scale.position_of(value) for value in expected] == pytest.approx(positions, abs=1e-3)


def test_a_limit_below_the_minimum_leaves_only_the_minimum():
    scale = SliderScale(Number("", "", 100, 1000), limit=50)
    assert (scale.value_at(0.5), scale.value_at(1), scale.position_of(500)) == (100, 100, 1)
