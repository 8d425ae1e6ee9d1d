import numpy as np
import pytest
from scipy import signal

import workbench
from tests.support import RATE, noise, snr_db
from workbench.dsp.filters import bandpass, matlab_filter


def responses(**settings):
    """Each stem's impulse response, and a function for its gain in dB."""
    impulse = np.zeros(2 * RATE + 1, np.float32)
    impulse[RATE] = 1
    stems = workbench.separate(impulse, RATE, "filter-split", **settings)
    return (
        stems,
        lambda stem, hertz: 20 * np.log10(np.abs(signal.freqz(stems[stem].astype(float), worN=hertz, fs=RATE)[1])),
    )


def test_the_default_split_crosses_at_the_cutoff_with_no_delay():
    stems, gain_db = responses(cutoff_hz=1000, transition_hz=200)
    np.testing.assert_allclose(stems["low"], stems["low"][::-1], atol=1e-7)
    for stem, passed, stopped in (("low", (0, 900), (1100, 22_000)), ("high", (1100, 22_000), (1, 900))):
        assert gain_db(stem, [1000.0]) == pytest.approx(-6.02, abs=0.02)
        assert np.abs(gain_db(stem, np.linspace(*passed, 200))).max() < 0.01
        assert gain_db(stem, np.linspace(*stopped, 200)).max() < -78


@pytest.mark.parametrize(
    ("kind", "edge", "steepness", "attenuation", "taps"),
    [
        ("lowpass", 300, 0.99, 90, 587),
        ("highpass", 280, 0.99, 200, 106_407),
        ("lowpass", 300, 0.6, 90, 31),
        ("highpass", 270, 0.69, 200, 6965),
    ],
)
def test_fir_designs_have_matlabs_lengths_and_scipys_taps(kind, edge, steepness, attenuation, taps):
    share = 0.99 - 0.98 * steepness
    middle = edge + share * (RATE / 2 - edge) / 2 if kind == "lowpass" else edge - share * edge / 2
    expected = signal.firwin(taps, middle, window=("kaiser", signal.kaiser_beta(attenuation)), pass_zero=kind, fs=RATE)
    np.testing.assert_allclose(matlab_filter(kind, RATE, edge, steepness, attenuation, False).taps, expected, atol=1e-9)


def test_independent_filters_keep_their_passbands_and_leave_a_residual():
    stems, gain_db = responses(lowpass_hz=500, lowpass_steepness=0.99, highpass_hz=4000, highpass_attenuation_db=90)
    assert np.abs(gain_db("low", np.linspace(0, 500, 50))).max() < 0.1
    assert np.abs(gain_db("high", np.linspace(4000, 22_000, 50))).max() < 0.1
    assert gain_db("high", np.linspace(1, 4000 * (1 - 0.157), 50)).max() < -88
    assert gain_db("residual", [2000.0]) == pytest.approx(0, abs=0.1)
    assert list(stems) == ["low", "high", "residual"]


@pytest.mark.parametrize(
    ("kind", "stem", "stop_hz"), [("lowpass", "low", 1000 + 0.157 * 21_050), ("highpass", "high", 843)]
)
def test_iir_equals_an_elliptic_filter_run_both_ways(kind, stem, stop_hz):
    audio = noise(2, RATE)
    sections = signal.iirdesign(1000, stop_hz, 0.1, 60, ftype="ellip", output="sos", fs=RATE)
    expected = signal.sosfiltfilt(sections, np.pad(audio, ((0, 0), (RATE, RATE))), padtype=None)[:, RATE:-RATE]
    stems = workbench.separate(audio, RATE, "filter-split", **{f"{kind}_hz": 1000, f"{kind}_design": "iir"})
    assert snr_db(expected, stems[stem]) > 100


def test_a_cutoff_above_half_the_rate_leaves_everything_low():
    audio = noise(1, 4000)
    np.testing.assert_allclose(workbench.separate(audio, 8000, "filter-split", cutoff_hz=5000)["low"], audio, atol=1e-6)


def test_an_impossibly_long_filter_is_refused():
    with pytest.raises(workbench.WorkbenchError, match="taps"):
        workbench.separate(
            noise(), RATE, "filter-split", highpass_hz=10, highpass_steepness=0.999, highpass_attenuation_db=200
        )


def test_the_bandpass_for_selections_passes_only_its_band():
    gains = bandpass(RATE, 400, 800).response_db(np.array([300, 400, 600, 800, 900]), RATE)
    assert gains[[1, 2, 3]] == pytest.approx([-6, 0, -6], abs=0.1)
    assert gains[[0, 4]].max() < -70
