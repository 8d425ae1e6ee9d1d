import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter, welch

from tests.support import noise
from workbench.methods.tonal_transient.lpc import Lpc, levinson, white_noise


def coloured():
    return lfilter([1], [1, -1.2, 0.8], noise(1, 2**17, level=0.01)).astype(np.float32)


def test_levinson_solves_the_normal_equations():
    audio = coloured()[0].astype(float)
    lags = np.array([audio[lag:] @ audio[: len(audio) - lag] for lag in range(9)])
    polynomial, error = levinson(lags)
    np.testing.assert_allclose(polynomial[1:], -solve_toeplitz(lags[:-1], lags[1:]), atol=1e-10)
    np.testing.assert_allclose(polynomial[:3], [1, -1.2, 0.8], atol=0.02)
    np.testing.assert_allclose(error / len(audio), 1e-4, rtol=0.02)


def test_resynthesis_has_the_spectrum_but_not_the_waveform():
    audio, lpc = coloured(), Lpc(12, 1024)
    made, original = lpc.resynthesise(audio, 0)[0], audio[0, lpc.context : -lpc.context]
    difference_db = 10 * np.log10(welch(made, nperseg=64)[1] / welch(original, nperseg=64)[1])
    assert np.abs(difference_db).max() < 0.7
    assert abs(np.corrcoef(made, original)[0, 1]) < 0.03


def test_noise_depends_only_on_position_and_channel():
    whole = white_noise(2, -10_000, 30_000)
    np.testing.assert_array_equal(white_noise(2, -3, 9000), whole[:, 9997:19_000])
    assert abs(np.corrcoef(whole)[0, 1]) < 0.02
    assert abs(np.corrcoef(whole[0, :-8192], whole[0, 8192:])[0, 1]) < 0.02
