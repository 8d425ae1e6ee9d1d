"""The 2-D Fourier transform, and the filters of the multi-resolution Common Fate Transform."""

import numpy as np
import pytest

from tests.support import noise, snr_db
from workbench.dsp import modulation
from workbench.dsp.stft import Stft
from workbench.spectrograms.inspector.scale_rate import ScaleRate, rate_gain, scale_gain

STFT = Stft("hann", 512, 128)


def spectrum_of(audio):
    frames = STFT.frames_touching(0, audio.shape[1])
    return STFT.forward(np.pad(audio, ((0, 0), (STFT.length, STFT.length))), -STFT.length, frames)


def ripple(scale, rate):
    """Four seconds at 64 frames a second, over four octaves of 24 bands."""
    return np.cos(2 * np.pi * (scale * np.arange(96) / 24 - rate * np.arange(256)[:, None] / 64))


def test_the_2d_transform_round_trips():
    magnitudes = np.abs(spectrum_of(noise(2, 5000)))
    assert snr_db(magnitudes, modulation.inverse(modulation.forward(magnitudes), magnitudes.shape[1:])) > 120


@pytest.mark.parametrize("rate", [-3, 5])
def test_a_ripple_peaks_at_its_rate_and_scale(rate):
    heights = np.abs(modulation.forward(ripple(2, rate)))
    row, column = np.unravel_index(heights.argmax(), heights.shape)
    assert (modulation.rates(256, 64)[row], modulation.scales(96, 1 / 24)[column]) == pytest.approx((rate, 2))


def test_filter_gains_are_those_of_the_published_kernels():
    ratios = np.linspace(0.2, 3, 15)
    for gain, axis, kernel in [
        (scale_gain, np.arange(-5, 5, 0.01), lambda w: (1 - 2 * (np.pi * w) ** 2) * np.exp(-((np.pi * w) ** 2))),
        (rate_gain, np.arange(0, 40, 0.01), lambda t: t**2 * np.exp(-t) * np.sin(2 * np.pi * t)),
    ]:
        response = np.abs(np.exp(-2j * np.pi * np.outer(ratios, axis)) @ kernel(axis))
        np.testing.assert_allclose(gain(ratios), response / response.max(), atol=1e-3)


def test_a_ripple_passes_whole_through_its_own_filter_and_not_through_the_opposite_one():
    filters, values = ScaleRate((256, 96), 64, 24), 1 + 0.5 * ripple(2, 4)
    energies = filters.energies(values, np.array([2.0]), np.array([-4.0, 4]))
    np.testing.assert_allclose(energies[0], [0, np.sum((0.5 * ripple(2, 4)) ** 2)], rtol=1e-3, atol=1e-6)
    np.testing.assert_allclose(filters.envelope(values, 2, 4), 0.5, atol=1e-3)
    np.testing.assert_allclose(filters.envelope(values, 2, -4), 0, atol=1e-6)
