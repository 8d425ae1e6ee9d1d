import numpy as np
import pytest

from tests.support import noise, tone
from workbench.methods.tonal_transient.transforms import (
    WAVELETS,
    from_trees,
    inverse_mdct,
    mdct,
    mdst,
    to_trees,
    transientness,
    wavelet_reach,
)


@pytest.mark.parametrize(("transform", "wave"), [(mdct, np.cos), (mdst, np.sin)])
def test_lapped_transforms_follow_their_definition(transform, wave):
    hop, audio = 16, noise(1, 48)[0]
    n, k = np.arange(2 * hop)[:, None] + 0.5, np.arange(hop) + 0.5
    basis = np.sqrt(2 / hop) * np.sin(np.pi * n / (2 * hop)) * wave(np.pi * (n + hop / 2) * k / hop)
    np.testing.assert_allclose(transform(audio, hop), [audio[:32] @ basis, audio[16:] @ basis], atol=1e-6)


def test_the_mdct_keeps_energy_and_inverts():
    audio = np.pad(noise(2, 4096), ((0, 0), (256, 256)))
    coefficients = mdct(audio, 256)
    assert np.sum(coefficients**2) == pytest.approx(np.sum(audio**2), rel=1e-5)
    np.testing.assert_allclose(inverse_mdct(coefficients), audio, atol=1e-6)


@pytest.mark.parametrize("wavelet", WAVELETS)
def test_wavelets_keep_energy_and_invert(wavelet):
    audio = noise(2, 4096)
    trees = to_trees(audio, wavelet, 7)
    assert np.sum(trees**2) == pytest.approx(np.sum(audio**2), rel=1e-5)
    np.testing.assert_allclose(from_trees(trees, wavelet), audio, atol=1e-6)


def test_a_click_lies_on_one_branch_of_its_tree():
    click = np.zeros((1, 256), np.float32)
    click[0, 2 * 64 + 45] = 1
    nodes, trees = np.nonzero(to_trees(click, "haar", 6)[0])
    assert set(trees) == {2}
    assert list(nodes) == [(64 + 45) >> shift for shift in range(7, 0, -1)]


@pytest.mark.parametrize("wavelet", WAVELETS)
def test_a_tree_sees_no_further_than_its_reach(wavelet):
    trees = np.zeros((1, 32, 40), np.float32)
    trees[0, :, 20] = 1
    touched = np.flatnonzero(from_trees(trees, wavelet))
    assert 20 * 32 - wavelet_reach(wavelet, 5) <= touched[0] < touched[-1] < 21 * 32 + wavelet_reach(wavelet, 5)


@pytest.mark.parametrize("level", [1e-20, 1, 1e20])
def test_transientness_tells_clicks_noise_notes_and_silence_apart(level):
    def index(audio):
        return transientness(np.float32(level) * audio[:, :16_384], 1024)[0]

    click = np.zeros((1, 16_384), np.float32)
    click[0, 4 * 1024 + 100] = 1
    assert index(click)[3] > 0.99
    assert np.isnan(index(click)[6:]).all()
    assert index(noise(1)).mean() == pytest.approx(0.5, abs=0.02)
    assert index(sum(tone(220 * n) / n for n in range(1, 30))).max() < 0.05
    assert index(tone(440)).max() < 0.05
