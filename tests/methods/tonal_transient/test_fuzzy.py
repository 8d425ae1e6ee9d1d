import numpy as np
import pytest
from scipy.ndimage import median_filter
from scipy.signal import get_window, istft, stft

from tests.support import RATE, demo, snr_db
from workbench.core.arrays import trimmed
from workbench.methods.tonal_transient.fuzzy import Fuzzy, FuzzyPass


def less_tapered_mean(frames):
    return frames - np.average(frames, axis=-1, weights=get_window("hann", frames.shape[-1]), keepdims=True)


@pytest.mark.parametrize("step", [FuzzyPass.for_sines(2048, RATE, 4.0), FuzzyPass.for_hits(512, RATE, 4.0)])
def test_a_pass_matches_the_formulas_written_with_scipy(step):
    audio, transform = demo(seconds=1.0), step.medians.stft
    sizes = {"window": "hann", "nperseg": transform.length, "noverlap": transform.length - transform.hop}
    spectrum = stft(audio, **sizes)[2]
    magnitude, offsets = np.abs(spectrum).sum(axis=0), np.zeros(spectrum.shape)
    if step.takes_sines:
        magnitude[:2] = np.abs(stft(audio, detrend=less_tapered_mean, **sizes)[2][:, 1]).sum(axis=0)
        offsets[:, :2] = median_filter(spectrum[:, :1].real, (1, 1, step.medians.frames)) * [[1], [-0.5]]
    steady, broad = (median_filter(magnitude, size) for size in ((1, step.medians.frames), (step.medians.bins, 1)))
    bass, width = (7, 3) if step.takes_sines else (2, 1)
    broad[:bass] = np.maximum(broad, median_filter(magnitude, (width, 1)))[:bass]
    share = (steady if step.takes_sines else broad) / (steady + broad)
    mask = np.sin(np.pi / 2 * np.clip((share - 0.7) / 0.2, 0, 1)) ** 2
    expected = istft((spectrum - offsets) * mask + offsets, **sizes)[1][:, : audio.shape[1]]
    assert snr_db(trimmed(expected, step.context), step.take(audio, 0)) > 80


def test_the_masks_give_back_the_layers():
    fuzzy = Fuzzy(FuzzyPass.for_sines(2048, RATE, 4.0), FuzzyPass.for_hits(512, RATE, 4.0), rounds=1)
    audio = demo(seconds=2.0)
    start, stop = fuzzy.context, audio.shape[1] - fuzzy.context
    without_sines = audio - np.pad(fuzzy.sines.take(audio, 0), ((0, 0), (fuzzy.sines.context,) * 2))
    cases = zip(
        (fuzzy.sines, fuzzy.hits), (audio, without_sines), fuzzy.masks(audio, 0), fuzzy.split(audio, 0), strict=True
    )
    for step, source, mask, layer in cases:
        transform = step.medians.stft
        spectrum = transform.forward(source, 0, transform.frames_touching(start, stop))
        assert snr_db(layer, transform.inverse(spectrum * mask, start, stop)) > 40
