import tracemalloc

import numpy as np
import pytest

from tests.support import RATE, demo, noise, snr_db, tone
from workbench.spectrograms.constant_q import LONGEST_HOP, ConstantQ

TRANSFORM = ConstantQ(RATE, 55.0, 30_000.0, 12)
# Between them they take every path: finer than any band, prime, a divisor of the block, and the longest.
HOPS = [(1, 40), (7, 300), (509, 30), (512, 200), (LONGEST_HOP - 1, 2), (LONGEST_HOP, 2)]


def times(transform, hop, frames):
    """Seconds from the first frame, for each sample of a block."""
    return (np.arange(2 * transform.context + (frames - 1) * hop + 1) - transform.context) / transform.rate


def block(audio, transform, centre, hop, frames):
    return audio[:, centre - transform.context : centre + (frames - 1) * hop + transform.context + 1]


def test_bands_end_below_the_highest_frequency_and_nyquist():
    np.testing.assert_allclose(ConstantQ(RATE, 110, 440, 6).frequencies, 110 * 2 ** (np.arange(12) / 6))
    assert ConstantQ(8000, 31.25, 20_000, 12).frequencies[-1] == pytest.approx(4000 / 2 ** (1 / 12))
    empty = ConstantQ(8000, 5000, 20_000, 12)
    assert empty.power(noise(1, 2 * empty.context + 1), 512, 1).shape == (1, 1, 0)


@pytest.mark.parametrize(("hop", "frames"), HOPS)
def test_a_sine_at_a_band_centre_has_its_power_and_phase(hop, frames):
    bands = [0, 50, len(TRANSFORM.frequencies) - 1]
    angles = 2 * np.pi * TRANSFORM.frequencies[bands, None] * times(TRANSFORM, hop, frames) + 0.3
    audio = np.cos(angles).astype(np.float32)
    power, phase = TRANSFORM.power(audio, hop, frames), TRANSFORM.phase(audio, hop, frames)
    assert power.dtype == phase.dtype == np.float32
    assert np.abs(phase).max() <= np.float32(np.pi)
    for channel, band in enumerate(bands):
        np.testing.assert_allclose(power[channel, :, band], 1, atol=0.003)
        assert np.delete(power[channel], band, axis=1).max() < 1e-5
        expected = angles[channel, TRANSFORM.context :: hop][:frames]
        np.testing.assert_allclose(np.exp(1j * phase[channel, :, band]), np.exp(1j * expected), atol=0.003)


@pytest.mark.parametrize(("hop", "frames"), [(1, 5000), (509, 300), (512, 300), (LONGEST_HOP, 4)])
def test_blocks_computed_apart_join(hop, frames):
    audio = noise(1, 2 * TRANSFORM.context + frames * hop)
    whole = TRANSFORM.power(block(audio, TRANSFORM, TRANSFORM.context, hop, frames), hop, frames) ** 0.5
    part = TRANSFORM.power(block(audio, TRANSFORM, TRANSFORM.context + hop, hop, 2), hop, 2) ** 0.5
    assert np.max(np.abs(part - whole[:, 1:3]) / whole.max(axis=1)) < 0.01


@pytest.mark.parametrize("hop", [512, 5003, LONGEST_HOP])
def test_a_click_reads_its_full_height_wherever_it_falls_between_frames(hop):
    offsets = np.linspace(-0.49 * hop, 0.49 * hop, 8).astype(int)
    audio = np.zeros((len(offsets), 2 * TRANSFORM.context + 1), np.float32)
    audio[range(len(offsets)), TRANSFORM.context + offsets] = 1
    on_the_frame = TRANSFORM.power(np.eye(1, audio.shape[1], TRANSFORM.context, np.float32), 1, 1)
    error_db = 10 * np.log10(TRANSFORM.power(audio, hop, 1) / on_the_frame)
    assert error_db.min() > -0.65
    assert error_db.max() < 0.05


def test_a_short_hop_does_not_sample_the_context_densely():
    transform = ConstantQ(RATE, 32.7, 20_000, 24)
    audio = noise(2, 2 * transform.context + 10)
    transform.power(audio, 1, 10)
    tracemalloc.start()
    transform.power(audio, 1, 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * audio.nbytes


def test_audio_of_another_length_is_refused():
    with pytest.raises(ValueError, match="context"):
        TRANSFORM.power(noise(1, 2 * TRANSFORM.context), 512, 1)


def test_an_excerpts_tones_lie_in_their_own_bands():
    expected = np.zeros(len(TRANSFORM.frequencies))
    expected[[36, 48]] = 0.5
    magnitudes = np.abs(TRANSFORM.analytic(tone(440) + tone(880))[0])
    np.testing.assert_allclose(magnitudes, np.broadcast_to(expected[:, None], magnitudes.shape), atol=1e-4)


def test_music_looks_as_in_librosa():
    """librosa's windows are Hann in time, ours in frequency, so even at equal −6 dB widths the two differ a little."""
    import librosa

    transform, hop, frames = ConstantQ(RATE, 110, 3520, 24), 64, 1400
    centre = -(-transform.context // hop) * hop
    audio = demo(seconds=8)[:1]
    ours = transform.power(block(audio, transform, centre, hop, frames), hop, frames)[0].T ** 0.5
    lengths = librosa.filters.wavelet_lengths(freqs=transform.frequencies, sr=RATE, filter_scale=2)[0]
    theirs = librosa.cqt(
        audio[0], sr=RATE, hop_length=hop, fmin=110, n_bins=120, bins_per_octave=24, filter_scale=2, scale=False
    )
    assert snr_db(2 * np.abs(theirs[:, centre // hop :][:, :frames]) / lengths[:, None], ours) > 30
