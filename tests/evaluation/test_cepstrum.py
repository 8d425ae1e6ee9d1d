import numpy as np
import pytest
from scipy.signal import lfilter

from tests.evaluation.support import cepstrum_distance
from tests.support import noise
from workbench.core.errors import WorkbenchError


@pytest.mark.parametrize("gain", [1, -0.3, 1e-20, 1e20])
def test_a_change_of_gain_scores_zero(gain):
    assert cepstrum_distance(noise(), gain * noise()) < 1e-5


def test_a_filter_scores_the_length_of_its_own_cepstrum():
    # The real cepstrum of 1 − a·z⁻¹ is −aᵏ / 2k.
    audio, k = noise(1, 400_000)[0], np.arange(1, 2049)
    expected = np.linalg.norm(0.5**k / (2 * k))
    assert cepstrum_distance(audio, lfilter([1, -0.5], 1, audio)) == pytest.approx(expected, rel=0.02)


def test_only_frames_in_which_the_reference_sounds_count():
    reference = np.pad(noise(1, 20_000), ((0, 0), (0, 40_000)))
    assert cepstrum_distance(reference, reference + np.pad(noise(1, 20_000), ((0, 0), (40_000, 0)))) < 1e-5
    assert cepstrum_distance(noise(1, 60_000), reference) > 0.2


def test_silence_is_undefined():
    assert np.isnan(cepstrum_distance(0 * noise(), noise()))
    assert np.isnan(cepstrum_distance(noise(), 0 * noise()))


def test_a_nan_is_refused():
    with pytest.raises(WorkbenchError, match="NaN"):
        cepstrum_distance(noise(), np.nan * noise())
