import librosa
import numpy as np
import pytest
from scipy import ndimage

import workbench
from tests.support import RATE, demo, noise, snr_db, tone
from workbench.dsp.kernels import median_along_frequency, median_along_time


@pytest.mark.parametrize(("frames", "bins", "size"), [(70, 130, 9), (5, 17, 1), (40, 17, 33), (129, 64, 31)])
def test_running_medians_equal_scipys_also_with_ties(frames, bins, size):
    values = np.random.default_rng(size).integers(0, 12, (frames, bins)).astype(np.float32)
    along_time = ndimage.median_filter(values, (size, 1))[size // 2 : frames - size // 2]
    np.testing.assert_array_equal(median_along_time(values, size), along_time)
    np.testing.assert_array_equal(median_along_frequency(values, size), ndimage.median_filter(values, (1, size)))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"margin": 3, "power": 1}, {"margin": 3, "power": 1}),
        ({"mask": "hard", "margin": 2}, {"power": np.inf, "margin": 2}),
        (
            {"window_length": 4096, "hop": 441, "harmonic_ms": 205, "percussive_hz": 180, "window": "hamming"},
            {"n_fft": 4096, "hop_length": 441, "kernel_size": (21, 17)},
        ),
    ],
    ids=["defaults", "margin", "hard", "sizes"],
)
def test_it_equals_librosa_away_from_the_ends(ours, theirs):
    audio, inner = demo(seconds=2)[:1], np.s_[:, RATE // 2 : -RATE // 2]
    transform = {"hop_length": theirs.pop("hop_length", 512), "n_fft": theirs.pop("n_fft", 2048)}
    transform["window"] = ours.get("window", "hann")
    parts = librosa.decompose.hpss(librosa.stft(audio, **transform), **theirs)
    stems = workbench.separate(audio, RATE, "hpss", **ours)
    for name, part in zip(("harmonic", "percussive"), parts, strict=True):
        assert snr_db(librosa.istft(part, length=audio.shape[1], **transform)[inner], stems[name][inner]) > 60
    assert ("residual" in stems) == ("margin" in ours)


def test_the_second_pass_keeps_clicks_sharper():
    clicks = np.zeros((1, 3 * RATE), np.float32)
    clicks[:, RATE // 4 :: RATE // 4] = 1
    audio = tone(440, 3, level=0.2) + clicks + noise(1, 3 * RATE, level=0.003)
    one, two = (
        workbench.separate(audio, RATE, "hpss", window_length=8192, margin=2, **second)
        for second in ({}, {"second_window_length": 256})
    )
    inner = np.s_[:, RATE // 2 : -RATE // 2]
    np.testing.assert_allclose(two["harmonic"], one["harmonic"], atol=1e-6)
    assert snr_db(clicks[inner], two["percussive"][inner]) > snr_db(clicks[inner], one["percussive"][inner]) + 3


@pytest.mark.parametrize("level", [1e-9, 1e4])
def test_level_does_not_matter(level):
    audio = demo(seconds=1)
    scaled = workbench.separate(audio * np.float32(level), RATE, "hpss")["harmonic"] / np.float32(level)
    assert snr_db(workbench.separate(audio, RATE, "hpss")["harmonic"], scaled) > 100


def test_settings_that_cannot_invert_are_refused():
    with pytest.raises(workbench.WorkbenchError, match="inverted"):
        workbench.separate(noise(), RATE, "hpss", window_length=1024, hop=1024)
