"""Files that were joined end to end, as recorders of radio streams and `cat` make them."""

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from tests.io.media import SAMPLES, encoded, id3_tag
from workbench.io.decoding.decoded_file import read_audio


def oracle(path):
    return soundfile.read(path, dtype="float32", always_2d=True)[0].T


def joined(*paths, between=b""):
    path = paths[0].with_stem("joined")
    path.write_bytes(between.join(part.read_bytes() for part in paths))
    return path


def test_oggs_of_two_qualities(tmp_path):
    data = (SAMPLES / "joined-quality.ogg").read_bytes()
    join = data.rindex(b"OggS\0\2")
    for name, part in (("a.ogg", data[:join]), ("b.ogg", data[join:])):
        (tmp_path / name).write_bytes(part)
    audio, _, notice = read_audio(SAMPLES / "joined-quality.ogg")
    assert notice == ""
    assert_allclose(audio, np.hstack([oracle(tmp_path / "a.ogg"), oracle(tmp_path / "b.ogg")]), atol=1e-5)


@pytest.mark.parametrize("mono_first", [True, False])
@pytest.mark.parametrize(
    ("suffix", "subtype", "between"),
    [
        ("ogg", "VORBIS", b""),
        ("ogg", "OPUS", b""),
        ("wav", "PCM_16", b""),
        ("flac", "PCM_16", b""),
        ("mp3", None, b"TAG" + bytes(125) + id3_tag()),
    ],
    ids=["vorbis", "opus", "wav", "flac", "mp3"],
)
def test_mono_and_stereo_give_stereo_with_each_part_whole(saved, song, suffix, subtype, between, mono_first):
    parts = [saved(f"{count}.{suffix}", song[:count, :30_011], 48000, subtype) for count in (1, 2)]
    parts = parts if mono_first else parts[::-1]
    audio, _, notice = read_audio(joined(*parts, between=between))
    assert notice == ""
    expected = np.hstack([np.broadcast_to(oracle(part), (2, 30_011)) for part in parts])
    assert_allclose(audio, expected, atol=0.01 if subtype == "OPUS" else 1e-4)  # Decoders of Opus may differ.


@pytest.mark.parametrize("rates", [(22050, 44100), (44100, 22050)])
@pytest.mark.parametrize("suffix", ["ogg", "mp3", "wav", "flac", "caf", "au"])
def test_the_higher_rate_is_taken_and_each_part_keeps_its_pitch(saved, suffix, rates):
    tones = [0.5 * np.sin(2 * np.pi * 1000 * np.arange(2 * rate)[None] / rate) for rate in rates]
    parts = [saved(f"{rate}.{suffix}", tone, rate) for rate, tone in zip(rates, tones, strict=True)]
    audio, rate, notice = read_audio(joined(*parts))
    assert (rate, notice) == (44100, "") and audio.shape[1] / rate == pytest.approx(4, abs=0.15)
    for start in (rate // 2, 5 * rate // 2):
        assert np.abs(np.fft.rfft(audio[0, start : start + rate])).argmax() == 1000


@pytest.mark.parametrize(
    ("suffix", "codec", "counts"),
    [("mp3", "mp3", (1, 2)), ("aac", "aac", (1, 2)), ("ac3", "ac3", (2, 6)), ("ts", "ac3", (2, 6))],
)
def test_a_stream_that_gains_channels_on_the_way_keeps_them(tmp_path, song, suffix, codec, counts):
    source = np.tile(song[:, :66_150], (3, 1))
    parts = [encoded(tmp_path / f"{count}.{suffix}", source[:count], codec) for count in counts]
    if suffix == "mp3":  # Without a tag, nothing marks the join.
        parts[1].write_bytes(parts[1].read_bytes()[parts[1].read_bytes().index(b"\xff\xfb") :])
    audio, rate, notice = read_audio(joined(*parts))
    assert (len(audio), notice) == (counts[1], "") and audio.shape[1] / rate == pytest.approx(3, abs=0.15)
    last = read_audio(parts[1])[0][1, rate // 2 : rate]
    assert np.correlate(audio[1, -rate - rate // 8 : -rate // 4], last).max() > 0.99 * last @ last


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("flac", "flac"),
        ("aiff", "pcm_s16be"),
        ("w64", "pcm_s16le"),
        ("m4a", "alac"),
        ("caf", "pcm_s16le"),
        ("au", "pcm_s16be"),
    ],
)
def test_lossless_files_are_whole(tmp_path, song, suffix, codec):
    first = encoded(tmp_path / f"a.{suffix}", song[:, :50_000], codec)
    second = encoded(tmp_path / f"b.{suffix}", song[:, 50_000:100_000], codec)
    audio, _, notice = read_audio(joined(first, second))
    assert notice == ""
    assert_array_equal(audio, song[:, :100_000])


@pytest.mark.parametrize(("suffix", "codec"), [("flv", "aac"), ("wv", "wavpack"), ("tta", "tta")])
def test_the_second_of_two_files_is_not_lost(tmp_path, song, suffix, codec):
    part = encoded(tmp_path / f"a.{suffix}", song[:, :50_000], codec)
    audio, _, notice = read_audio(joined(part, part))
    assert notice == ""
    assert_array_equal(audio, np.tile(read_audio(part)[0], 2))


def test_tags_between_the_segments_of_an_aac_stream_are_no_damage(tmp_path, song):
    segment = encoded(tmp_path / "a.aac", song[:1, :20_000], "aac")
    audio, _, notice = read_audio(joined(segment, segment, segment, between=id3_tag()))
    assert (audio.shape[1], notice) == (3 * read_audio(segment)[0].shape[1], "")


def test_a_part_that_cannot_be_read_is_reported(saved, song):
    good, bad = saved("a.ogg", song[:, :44100]), saved("b.ogg", song[:, :44100])
    bad.write_bytes(bad.read_bytes()[:1000])
    audio, _, notice = read_audio(joined(good, bad, good))
    assert audio.shape == (2, 88200) and "damaged at 0:01.000" in notice


def test_mp3s_from_ffmpeg_lose_their_priming_and_padding_at_the_join():
    audio, rate, notice = read_audio(SAMPLES / "joined-mono-stereo.mp3")
    assert (audio.shape, notice) == ((2, 4 * rate), "")
    assert_array_equal(audio[0, : 2 * rate], audio[1, : 2 * rate])
    assert np.std(audio[0, 2 * rate :] - audio[1, 2 * rate :]) > 0.01
