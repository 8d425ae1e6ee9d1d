"""The 2-D Fourier transform, the Common Fate Transform and the multi-resolution CFT."""

import numpy as np
import pytest

from tests.support import RATE, noise, snr_db
from workbench.dsp import modulation
from workbench.dsp.stft import Stft
from workbench.spectrograms.constant_q import Coefficients, ConstantQ
from workbench.spectrograms.inspector.common_fate import CommonFate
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


@pytest.mark.parametrize("patch", [(10, 10), (7, 3), (1, 2), (64, 11)])
def test_the_common_fate_transform_round_trips(patch):
    spectrum, transform = spectrum_of(noise(2, 4001)), CommonFate(*patch)
    restored = transform.inverse(transform.forward(spectrum), spectrum.shape[1:])
    assert snr_db(spectrum.view(np.float32), np.ascontiguousarray(restored).view(np.float32)) > 110


@pytest.mark.parametrize("samples", [8000, 8750])
def test_the_multi_resolution_transform_round_trips_to_audio(samples):
    audio, constant_q = noise(2, samples), ConstantQ(RATE, 200, 200 * 2 ** (3 + samples % 4 / 24), 12)
    coefficients = constant_q.forward(audio)
    values = coefficients.bands.mT
    filters = ScaleRate(values.shape[1:], values.shape[1] * RATE / samples, 12)
    scales, rates = 2.0 ** np.arange(-1, 3), 2 ** np.arange(3, 5, 1 / 8)
    restored = filters.inverse(filters.forward(values, scales, rates), np.angle(values), scales, rates)
    assert (
        snr_db(audio, constant_q.inverse(Coefficients(restored.mT, coefficients.below, coefficients.above, samples)))
        > 90
    )


def test_filter_gains_are_those_of_the_published_kernels():
    ratios = np.linspace(0.2, 3, 15)
    for gain, axis, kernel in [
        (scale_gain, np.arange(-5, 5, 0.01), lambda w: (1 - 2 * (np.pi * w) ** 2) * np.exp(-((np.pi * w) ** 2))),
        (rate_gain, np.arange(0, 40, 0.01), lambda t: t**2 * np.exp(-t) * np.sin(2 * np.pi * t)),
    ]:
        response = np.abs(np.exp(-2j * np.pi * np.outer(ratios, axis)) @ kernel(axis))
        np.testing.assert_allclose(gain(ratios), response / response.max(), atol=1e-3)


def test_energies_and_envelopes_agree_with_the_slices():
    filters, values = ScaleRate((256, 96), 64, 24), 1 + 0.5 * ripple(2, 4)
    scales, rates = np.array([1.0, 2, 4]), np.array([2.0, 4, 8])
    slices = np.reshape(list(filters.forward(values, scales, rates)), (3, 3, 2, 256, 96))
    np.testing.assert_allclose(slices[1, 1, 1], 0.5 * ripple(2, 4), atol=1e-3)
    np.testing.assert_allclose(slices[1, 1, 0], 0, atol=1e-6)
    energies = filters.energies(values, scales, np.array([-4.0, 4]))
    np.testing.assert_allclose(energies[1], np.sum(np.abs(slices[1, 1]) ** 2, axis=(1, 2)), rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(filters.envelope(values, 2, 4), 0.5, atol=1e-3)
    np.testing.assert_allclose(filters.envelope(values, 2, -4), 0, atol=1e-6)
