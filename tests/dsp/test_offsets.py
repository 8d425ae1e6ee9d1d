import numpy as np

from tests.support import RATE, tone
from workbench.dsp.offsets import steady_offsets


def test_each_channels_offset_is_found_under_a_loud_bass():
    offsets = np.float32([[0.01], [-0.3]])
    np.testing.assert_allclose(steady_offsets(tone(41, 2) + offsets, RATE), offsets, atol=1e-4)


def test_thumps_that_all_push_one_way_are_no_offset():
    thumps = np.zeros((1, 2 * RATE), np.float32)
    thumps[:, 5000 : 3 * RATE // 2 : RATE // 4] = 1
    assert not steady_offsets(thumps, RATE).any()
