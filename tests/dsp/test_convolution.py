import numpy as np
import pytest
from scipy.signal import fftconvolve

from tests.support import noise
from workbench.dsp.convolution import FirBank


@pytest.mark.parametrize(("taps", "count"), [(1, 1), (1, 9000), (300, 5), (301, 200_000), (20_000, 70_001)])
@pytest.mark.parametrize(("inputs", "outputs", "channels"), [(1, 1, 3), (3, 2, 1)])
def test_a_bank_equals_scipys_valid_convolution(taps, count, inputs, outputs, channels):
    audio = noise(inputs * channels, taps - 1 + count).reshape(inputs, channels, -1)
    responses = noise(inputs * outputs, taps, seed=1).reshape(inputs, outputs, taps) / np.sqrt(taps)
    expected = fftconvolve(audio[:, None].astype(float), responses[:, :, None], axes=-1).sum(axis=0)
    filtered = FirBank(responses).apply(audio)
    assert filtered.dtype == np.float32
    np.testing.assert_allclose(filtered, expected[..., taps - 1 : taps - 1 + count], atol=1e-6)
