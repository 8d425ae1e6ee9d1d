"""`workbench.spectrogram` against librosa, and the windows against SciPy."""

import librosa
import numpy as np
import pytest
from scipy import signal

import workbench
from tests.support import RATE, demo, noise, snr_db, tone
from workbench.dsp.stft import Stft
from workbench.dsp.windows import WINDOWS, invertibility, window

SCIPY_NAMES = {"blackman-harris": "blackmanharris", "triangular": "bartlett", "rectangular": "boxcar"}


def scipy_window(name, length):
    if name == "sqrt-hann":
        return np.sqrt(signal.get_window("hann", length))
    return signal.get_window(SCIPY_NAMES.get(name, name), length)


@pytest.fixture(scope="module")
def music():
    return demo(seconds=14)


@pytest.mark.parametrize("name", WINDOWS)
def test_windows_and_their_badges_agree_with_scipy(name):
    for length, hop in [(64, 16), (64, 32), (64, 64), (64, 20), (63, 21), (100, 25), (100, 99)]:
        expected = scipy_window(name, length)
        np.testing.assert_allclose(window(name, length), expected, atol=1e-7)
        nola, cola = (check(expected, length, length - hop) for check in (signal.check_NOLA, signal.check_COLA))
        assert invertibility(name, length, hop) == ("neither" if not nola else "cola" if cola else "invertible")
    assert invertibility(name, 64, 65) == "neither"


@pytest.mark.parametrize("name", WINDOWS)
@pytest.mark.parametrize(("length", "hop", "padding"), [(256, 128, 1), (301, 77, 2)])
def test_any_span_survives_the_transform_and_its_inverse(name, length, hop, padding):
    stft, audio = Stft(name, length, hop, padding), noise(2, 5000)
    spectrum = stft.forward(audio, 0, stft.frames_touching(777, 4001))
    assert snr_db(audio[:, 777:4001], stft.inverse(spectrum, 777, 4001)) > 120


@pytest.mark.parametrize(("name", "length", "hop", "padding"), [("hann", 2048, 512, 1), ("blackman", 1000, 333, 4)])
def test_magnitude_power_and_phase_are_librosas(music, name, length, hop, padding):
    expected = librosa.stft(music, n_fft=length * padding, win_length=length, hop_length=hop, window=name)
    settings = {"window": name, "window_length": length, "hop": hop, "padding": padding}
    magnitude = workbench.spectrogram(music, RATE, quantity="magnitude", **settings)
    assert snr_db(np.abs(expected), magnitude) > 100
    assert snr_db(np.abs(expected) ** 2, workbench.spectrogram(music, RATE, quantity="power", **settings)) > 100
    logarithm = workbench.spectrogram(music, RATE, quantity="log", compression=10, **settings)
    assert snr_db(np.log1p(10 * np.abs(expected)), logarithm) > 90
    if padding == 1:
        phase = workbench.spectrogram(music, RATE, quantity="phase", **settings)
        np.testing.assert_allclose(magnitude * np.exp(1j * phase), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        (
            {"mel_bands": 40, "low_hz": 100, "high_hz": 8000, "mel_formula": "htk", "window_length": 1024},
            {"n_mels": 40, "fmin": 100, "fmax": 8000, "htk": True, "n_fft": 1024, "hop_length": 256},
        ),
    ],
)
def test_mel_decibels_are_librosas(music, ours, theirs):
    expected = librosa.power_to_db(librosa.feature.melspectrogram(y=music, sr=RATE, **theirs), top_db=None)
    np.testing.assert_allclose(workbench.spectrogram(music, RATE, scale="mel", **ours), expected, atol=0.02)


def test_pcen_is_librosas_after_silence(music):
    magnitude = np.sqrt(librosa.feature.melspectrogram(y=music, sr=RATE))
    expected = librosa.pcen(
        magnitude, sr=RATE, gain=0.8, bias=10, power=0.25, time_constant=0.06, zi=np.zeros((1, 1, 1))
    )
    settings = {"pcen_gain": 0.8, "pcen_bias": 10, "pcen_power": 0.25, "pcen_time_ms": 60}
    np.testing.assert_allclose(
        workbench.spectrogram(music, RATE, scale="mel", quantity="pcen", **settings), expected, atol=1e-3
    )


@pytest.mark.parametrize("scale", ["log", "constant-q"])
def test_a_full_scale_sine_reads_zero_decibels(scale):
    decibels = workbench.spectrogram(tone(440, 3, 28_160, level=1), 28_160, scale=scale, full_scale=True)
    assert decibels[0, :, 80].max() == pytest.approx(0, abs=0.05)


def test_the_sum_shows_what_is_out_of_phase():
    audio = np.concatenate([tone(1000), -tone(1000)])
    loudest = {name: workbench.spectrogram(audio, RATE, channel=name).max() for name in ("each", "sum", "mid", "side")}
    assert loudest["sum"] == pytest.approx(loudest["each"] + 3.01, abs=0.01)
    assert loudest["side"] == pytest.approx(loudest["each"], abs=0.01)
    assert loudest["mid"] == pytest.approx(-100)


def test_a_setting_of_one_scale_switches_to_it():
    assert workbench.spectrogram(noise(), RATE, mel_bands=40).shape[1] == 40


def test_an_enormous_result_is_refused():
    with pytest.raises(workbench.WorkbenchError, match="limit"):
        workbench.spectrogram(noise(2, 10 * RATE), RATE, window_length=32_768, hop=1)
