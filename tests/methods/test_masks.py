"""Applying a method's mask gives its stem. The transform here is librosa's, and not ours."""

import librosa
import numpy as np
import pytest
from scipy.ndimage import median_filter

from tests.support import RATE, demo, rendered, snr_db, stems_of
from workbench.methods.registry import make_separator

RECTANGLE = {"tool": "rectangle", "points": [[0.5, 200], [3.2, 3000]]}
SETTINGS = [
    ("hpss", {}),
    ("hpss", {"margin": 2, "mask": "hard"}),
    ("hpss", {"two_pass": True}),
    ("four-stems", {"vocals_db": 6}),
    ("learned-hpss", {}),
    ("bass-split", {}),
    ("tonal-transient", {"rounds": 1}),
    ("tonal-transient", {"rounds": 2}),
    ("tonal-transient", {"rounds": 3}),
    ("pan", {"ranges": [[-1, -0.1], [-0.3, 0.5]]}),
    ("paint", {"strokes": [RECTANGLE]}),
    ("repet-sim", {"window_ms": 23, "search_s": 2}),
    ("2dft", {"window_ms": 23}),
]


@pytest.fixture(scope="module")
def music():
    """Long enough for several blocks of each method."""
    return demo(seconds=3.5)


def masks_of(separator, audio, start=0, stop=None):
    return rendered(separator, audio).steps["step-1"].node.masks(start, stop or audio.shape[1])


def applied(mask, audio, takes_dc=False):
    """If the stem `takes_dc`, the running median of bin 0 passes whole. A Hann window puts -1/2 of it in bin 1."""
    settings = {"n_fft": mask.stft.length, "hop_length": mask.stft.hop}
    spectrum = librosa.stft(audio, **settings)
    first = mask.frames.index(0)
    gains = mask.gains[:, first : first + spectrum.shape[-1]].swapaxes(1, 2)
    np.testing.assert_allclose(mask.hertz, librosa.fft_frequencies(sr=RATE, n_fft=mask.stft.length))
    np.testing.assert_allclose(mask.seconds[first + 5], librosa.frames_to_time(5, sr=RATE, hop_length=mask.stft.hop))
    if mask.applies_to == "mid and side":
        mid = spectrum.mean(axis=0)
        return librosa.istft(mid * gains[0] + (spectrum - mid) * gains[1], length=audio.shape[1], **settings)
    offsets = np.zeros(spectrum.shape)
    if takes_dc:
        offsets[:, :2] = median_filter(spectrum[:, :1].real, (1, 1, 7)) * [[1], [-0.5]]
    return librosa.istft((spectrum - offsets) * gains + offsets, length=audio.shape[1], **settings)


@pytest.mark.parametrize(("method", "settings"), SETTINGS)
def test_applying_a_mask_gives_its_stem(method, settings, music):
    separator = make_separator(method, settings)
    stems, masks = stems_of(separator, music), masks_of(separator, music)
    assert list(masks) == list(stems)
    for name, mask in masks.items():
        if "earlier round" in mask.applies_to:
            one_round_fewer = separator.changed({"rounds": separator.rounds - 1})
            masked = music - stems_of(one_round_fewer, music)["transient"]
        else:
            masked = music - stems.get(mask.applies_to.removeprefix("input less "), 0)
        # librosa has no frames that are centred outside the signal, so the ends differ.
        inner = np.s_[:, 2 * mask.stft.length : -2 * mask.stft.length]
        expected = applied(mask, masked, takes_dc="earlier round" in mask.applies_to)
        assert snr_db(stems[name][inner], expected[inner]) > 50, name
        assert -1e-6 <= mask.gains.min() <= mask.gains.max() <= 1 + 1e-6


@pytest.mark.parametrize("method", ["hpss", "learned-hpss"])
def test_the_mask_of_a_span_is_that_part_of_the_whole_mask(method, music):
    separator = make_separator(method, {})
    whole, part = masks_of(separator, music)["percussive"], masks_of(separator, music, 100_001, 140_000)["percussive"]
    first = whole.frames.index(part.frames.start)
    assert part.seconds[0] < 100_001 / RATE < 140_000 / RATE < part.seconds[-1]
    np.testing.assert_allclose(part.gains, whole.gains[:, first : first + len(part.frames)], atol=1e-5)


def test_a_method_that_does_not_mask_has_no_masks(music):
    assert masks_of(make_separator("filter-split", {}), music) == {}
