import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

import workbench
from workbench.core.errors import WorkbenchError
from workbench.io.decoding.decoded_file import read_audio
from workbench.io.encoding.encoder import FORMATS, AudioWriter


@pytest.fixture
def written(tmp_path):
    def write(name, audio, rate=44100, length=None):
        path = tmp_path / "out.part"
        with AudioWriter(path, FORMATS[name], rate, len(audio), length or audio.shape[1]) as writer:
            for block in np.split(audio, [0, 1, 777], axis=1):
                writer.write(block)
        return path

    return write


def tones(frequencies_hz, rate, length):
    return (0.3 * np.sin(2 * np.pi * np.outer(frequencies_hz, np.arange(length) / rate))).astype(np.float32)


def snr_db(reference, estimate):
    return 10 * np.log10(np.sum(reference**2) / np.sum((reference - estimate) ** 2))


@pytest.mark.parametrize(("name", "step"), [("wav", 0), ("wav24", 2**-23), ("flac", 2**-23)])
def test_undithered_formats_round_to_the_nearest_step_up_to_their_ceiling(written, name, step):
    ceiling = FORMATS[name].ceiling or 50
    audio = np.random.default_rng(0).uniform(-ceiling, ceiling, (2, 70_000)).astype(np.float32)
    audio[:, 0] = ceiling, -ceiling
    stored, rate = soundfile.read(written(name, audio))
    assert rate == 44100
    assert_allclose(stored.T, audio, rtol=0, atol=step / 2)


@pytest.mark.parametrize("name", ["wav16", "flac16"])
def test_16_bits_hold_a_tone_of_less_than_a_step_without_distortion(written, name):
    """Plain rounding would give silence. Triangular dither leaves white noise of half a step, and nothing else."""
    steps = tones([1000], 44100, 44100) * np.float32(0.4 / 0.3)
    error = soundfile.read(written(name, steps * 2**-15), dtype="int16")[0] - steps[0]
    spectrum = np.abs(np.fft.rfft(error))
    assert error.std() == pytest.approx(0.5, abs=0.01) and np.abs(error).max() <= 1.5
    assert spectrum.max() < 4 * np.sqrt(np.mean(spectrum**2))


def test_dither_leaves_digital_silence_and_16_bit_audio_alone(written):
    steps = np.random.default_rng(0).integers(-32768, 32768, (2, 9000))
    steps[:, 3000:6000] = 0
    stored = soundfile.read(written("wav16", (steps / 32768).astype(np.float32)), dtype="int16")[0]
    assert_array_equal(stored.T, steps)


def test_integer_formats_clip_and_never_wrap(written):
    stored = soundfile.read(written("wav16", np.array([[3, 1, -1, -3]], np.float32)), dtype="int16")[0]
    assert_array_equal(stored, [32767, 32767, -32768, -32768])


@pytest.mark.parametrize("length", [3001, 70_001])
@pytest.mark.parametrize("name", ["ogg", "mp3"])
def test_lossy_formats_keep_length_and_timing(written, song, name, length):
    path = written(name, song[:, :length])
    for stored in (read_audio(path)[0], soundfile.read(path)[0].T):
        assert stored.shape == (2, length)
        assert snr_db(song[:, :length], stored) > 30  # One sample of delay would give 25 dB.


@pytest.mark.parametrize("length", [3001, 70_001])
def test_m4a_keeps_length_and_timing(written, song, length):
    stored = read_audio(written("m4a", song[:, :length]))[0]
    assert stored.shape == (2, length)
    assert snr_db(song[:, :length], stored) > max(snr_db(song[:, :length], np.roll(stored, n, 1)) for n in (-1, 1))
    assert snr_db(song[:, :length], stored) > 20


@pytest.mark.parametrize("name", ["ogg", "mp3"])
def test_a_clipped_master_at_the_ceiling_decodes_below_full_scale(written, song, name):
    loud = np.clip(8 * song[:, :44100], -1, 1) * np.float32(FORMATS[name].ceiling)
    assert FORMATS[name].ceiling < np.abs(read_audio(written(name, loud))[0]).max() < 1


def test_vorbis_survives_one_long_write(written):
    assert soundfile.info(written("ogg", np.zeros((1, 60 * 44100), np.float32))).frames == 60 * 44100


@pytest.mark.parametrize(("rate", "stored_rate"), [(96_000, 48_000), (39_000, 44_100), (6000, 8000), (22_050, 22_050)])
@pytest.mark.filterwarnings("ignore:MP3 h")
def test_mp3_is_resampled_without_delay(tmp_path, rate, stored_rate):
    assert FORMATS["mp3"].stored_rate(rate) == stored_rate and FORMATS["flac"].stored_rate(rate) == rate
    workbench.save(tmp_path / "out.mp3", tones([440], rate, rate // 2), rate)
    audio, found_rate, _ = read_audio(tmp_path / "out.mp3")
    assert (found_rate, audio.shape[1]) == (stored_rate, stored_rate // 2)
    assert snr_db(tones([440], stored_rate, stored_rate // 2), audio) > 35


@pytest.mark.parametrize("channels", range(3, 9))
@pytest.mark.parametrize("name", ["wav", "wav24", "wav16", "flac", "ogg"])
def test_channel_order_survives(written, name, channels):
    frequencies_hz = 1000 + 200 * np.arange(channels)
    audio = read_audio(written(name, tones(frequencies_hz, 32_000, 8000), 32_000))[0]
    assert_array_equal(4 * np.abs(np.fft.rfft(audio)).argmax(axis=1), frequencies_hz)


@pytest.mark.parametrize(("length", "magic"), [(2**29 - 10_000, b"RIFF"), (2**29, b"RF64")])
def test_rf64_when_a_wav_would_pass_4_gib(written, song, length, magic):
    path = written("wav", song, length=length)
    assert path.read_bytes()[:4] == magic
    assert_array_equal(read_audio(path)[0], song)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "cause"),
    [
        ("mp3", 44100, 3, "2 channels, not 3"),
        ("flac", 44100, 9, "8 channels, not 9"),
        ("ogg", 384_000, 2, "384000 Hz"),
        ("flac", 768_000, 2, "768000 Hz"),
        ("flac", 65_537, 2, "65537 Hz"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_with_advice(written, name, rate, channels, cause):
    audio = np.zeros((channels, 10), np.float32)
    with pytest.raises(WorkbenchError, match=f"{cause}; use WAV"):
        written(name, audio, rate)
    assert read_audio(written("wav", audio, rate))[1] == rate


def test_nan_is_refused(written):
    with pytest.raises(WorkbenchError, match="NaN"):
        written("wav16", np.full((1, 10), np.nan, np.float32))


@pytest.mark.parametrize("fraction", [0, 0.5, 0.9999], ids=["header", "middle", "last bytes"])
@pytest.mark.parametrize("name", FORMATS)
def test_a_full_disk_is_named(written, song, disk_full_after, name, fraction):
    size = written(name, song[:, :30_000]).stat().st_size
    with disk_full_after(int(size * fraction)) as cause, pytest.raises(WorkbenchError, match=f"out.part: {cause}"):
        written(name, song[:, :30_000])
