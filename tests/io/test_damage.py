import re
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.io.media import encoded, id3_tag
from workbench.core.errors import WorkbenchError
from workbench.io.decoding.decoded_file import read_audio


def overwrite(path, start, content):
    data = bytearray(path.read_bytes())
    data[start : start + len(content)] = content
    path.write_bytes(data)


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])


@pytest.mark.parametrize("name", ["a.wav", "a.rf64", "a.aiff", "a.flac", "a.mp3", "a.ogg", "a.w64", "a.au"])
def test_a_truncated_file_gives_its_start_and_a_notice(saved, name):
    path = saved(name)
    whole = read_audio(path)[0]
    cut_in_half(path)
    audio, rate, notice = read_audio(path)
    assert 1.5 < audio.shape[1] / rate < 4
    assert_array_equal(audio, whole[:, : audio.shape[1]])
    assert notice.startswith(f"{name} is cut short") and f"0:{audio.shape[1] / rate:06.3f}" in notice
    assert "promised 0:06.000" in notice or name == "a.ogg"


def test_truncated_files_that_state_no_exact_length(saved, song):
    mp3 = saved("a.mp3", bitrate_mode="VARIABLE", compression_level=0.3)
    mp3.write_bytes(mp3.read_bytes().replace(b"Xing", bytes(4), 1))
    for path in (mp3, saved("a.wav", subtype="MS_ADPCM"), encoded(mp3.with_suffix(".aac"), song[:1, :44100], "aac")):
        cut_in_half(path)
        assert "cut short" in read_audio(path)[2]


def test_a_truncated_film_says_so(tmp_path, song):
    mkv, mp4 = (encoded(tmp_path / name, song[:1, :88200], "aac", picture_s=3) for name in ("a.mkv", "a.mp4"))
    assert read_audio(mkv)[2] == ""
    cut_in_half(mkv)
    cut_in_half(mp4)
    assert "of the promised 0:02.0" in read_audio(mkv)[2]
    with pytest.raises(WorkbenchError, match="MP4 whose index"):
        read_audio(mp4)


def test_random_bytes_in_aac_give_no_burst_of_noise(tmp_path, song):
    path = encoded(tmp_path / "a.m4a", song[:, :88200], "aac")
    for seed in range(20):
        overwrite(path, 10_000, np.random.default_rng(seed).bytes(6000))
        audio, _, notice = read_audio(path)
        assert audio.shape == (2, 88200) and "damaged" in notice and np.abs(audio).max() <= 2


@pytest.mark.parametrize(("name", "codec"), [("a.aiff", "pcm_s16be"), ("a.w64", "pcm_s16le"), ("a.caf", "pcm_s16le")])
def test_a_file_that_was_written_to_a_pipe_has_no_sizes_and_is_whole(tmp_path, song, name, codec):
    with (tmp_path / name).open("wb") as file:
        encoded(SimpleNamespace(name=name, write=file.write), song[:, :20_000], codec)
    audio, _, notice = read_audio(tmp_path / name)
    assert notice == ""
    assert_array_equal(audio, song[:, :20_000])


JUNK = pytest.mark.parametrize("junk", [bytes(3000), np.random.default_rng(0).bytes(3000)], ids=["zeros", "noise"])


@JUNK
@pytest.mark.parametrize("name", ["a.flac", "a.ogg"])
def test_a_damaged_stretch_becomes_silence_and_shifts_nothing(saved, name, junk):
    path = saved(name)
    whole = read_audio(path)[0]
    overwrite(path, path.stat().st_size // 2, junk)
    audio, rate, notice = read_audio(path)
    assert_array_equal(audio[:, :rate], whole[:, :rate])
    assert_allclose(audio[:, 5 * rate : 6 * rate], whole[:, 5 * rate :], atol=1e-5)
    said = round(float(re.search(r"is damaged at 0:([\d.]+):", notice)[1]) * rate)
    assert not audio[:, said + 50 : said + 500].any()


@JUNK
@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.aac", "aac"), ("a.ac3", "ac3")])
def test_damage_in_a_stream_without_timestamps_is_reported_as_a_possible_shift(tmp_path, song, name, codec, junk):
    path = encoded(tmp_path / name, song[:, :132_300], codec)
    whole, rate, notice = read_audio(path)
    assert notice == ""
    overwrite(path, path.stat().st_size // 2, junk)
    audio, _, notice = read_audio(path)
    assert "is damaged at 0:01." in notice and "shifted" in notice and "cut short" not in notice
    assert_array_equal(audio[:, :rate], whole[:, :rate])
    assert whole.shape[1] - audio.shape[1] < rate / 2 and np.abs(audio).max() < 1
    late = whole[0, -6000:-3000]
    assert np.correlate(audio[0, -10_000:], late).max() > 0.99 * late @ late


def test_one_wrong_bit_in_a_flac_is_found(saved, song):
    path = saved("a.flac")
    middle = path.stat().st_size // 2
    overwrite(path, middle, bytes([path.read_bytes()[middle] ^ 1]))
    audio, _, notice = read_audio(path)
    assert "damaged" in notice
    assert ((audio == song) | (audio == 0)).all()


def test_a_flac_that_lost_its_first_frame_still_starts_on_time(saved, song):
    path = saved("a.flac")
    overwrite(path, path.read_bytes().index(b"\xff\xf8"), bytes(100))
    audio, _, notice = read_audio(path)
    assert "damaged at 0:00.000" in notice
    assert_array_equal(audio[:, 10_000:], song[:, 10_000:])


def test_an_ogg_that_lost_its_first_audio_page_still_starts_on_time(saved):
    path = saved("a.ogg")
    whole = read_audio(path)[0]
    pages = [found.start() for found in re.finditer(b"OggS", path.read_bytes())]
    overwrite(path, pages[2] + 500, bytes(100))
    audio, rate, notice = read_audio(path)
    assert "damaged at 0:00.000" in notice
    assert_allclose(audio[:, 2 * rate :], whole[:, 2 * rate :], atol=1e-5)


def test_an_ogg_cut_from_a_live_stream_is_not_damaged(saved):
    path = saved("a.ogg")
    whole, data = read_audio(path)[0], path.read_bytes()
    pages = [found.start() for found in re.finditer(b"OggS", data)]
    path.write_bytes(data[: pages[2]] + data[pages[5] :])
    audio, rate, notice = read_audio(path)
    assert notice == "" and audio.shape[1] < whole.shape[1] and audio[:, :1000].any()
    assert_allclose(audio[:, -rate:], whole[:, -rate:], atol=1e-5)


@pytest.mark.parametrize("name", ["a.ogg", "a.flac", "a.mp3", "a.wav", "a.aiff"])
def test_id3_tags_around_a_file_are_no_damage(saved, name):
    path = saved(name)
    whole = read_audio(path)[0]
    path.write_bytes(id3_tag() + path.read_bytes() + b"TAG" + bytes(125))
    audio, _, notice = read_audio(path)
    assert notice == ""
    assert_array_equal(audio, whole)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.m4a", "aac"), ("a.wv", "wavpack"), ("a.mka", "flac"), ("a.au", "pcm_s16be")]
)
def test_an_id3_tag_before_a_format_that_has_none_is_skipped(tmp_path, song, name, codec):
    path = encoded(tmp_path / name, song[:, :44100], codec)
    whole = read_audio(path)[0]
    path.write_bytes(id3_tag() + path.read_bytes())
    audio, _, notice = read_audio(path)
    assert notice == ""
    assert_array_equal(audio, whole)


def test_a_gsm_aiff_with_an_odd_number_of_frames_is_whole_until_it_is_cut(saved, song):
    path = saved("a.aiff", song[:1, : 97 * 160], 8000, "GSM610")
    audio, _, notice = read_audio(path)
    assert (audio.shape, notice) == ((1, 97 * 160), "")
    path.write_bytes(path.read_bytes()[:-33])
    assert "cut short" in read_audio(path)[2]


@pytest.mark.parametrize("stated_samples", [0, 8000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("name", ["a.wav", "a.wavex", "a.rf64", "a.w64", "a.aiff", "a.caf", "a.au"])
def test_a_recording_whose_header_was_not_brought_up_to_date_is_read_whole(saved, song, name, subtype, stated_samples):
    header = saved(name, song[:, :stated_samples], 8000, subtype).read_bytes()
    header = header[: len(header) - 2 * stated_samples * {"PCM_16": 2, "PCM_24": 3, "FLOAT": 4}[subtype]]
    path = saved(name, song[:, :32_000], 8000, subtype)
    overwrite(path, 0, header)
    audio, _, notice = read_audio(path)
    assert_array_equal(audio, song[:, :32_000])
    stale = f"{name} has an unfinished header, which states 0:01.000: all 0:04.000 is read."
    assert notice == (stale if stated_samples else "")


@pytest.mark.parametrize(
    "trailer",
    [b"JUNK\xe8\3\0\0" + b"x" * 1000, b"LIST\xff\xff\0\0" + b"x" * 1000, id3_tag(), bytes(5000)],
    ids=["chunk", "chunk cut short", "tag", "padding"],
)
@pytest.mark.parametrize("padding", [b"", b"\0"])
def test_what_follows_the_audio_of_a_healthy_wav_is_not_taken_for_more(saved, song, trailer, padding):
    path = saved("a.wav", song[:1, :1001], subtype="PCM_24")  # An odd number of bytes, which writers may pad.
    path.write_bytes(path.read_bytes()[:-1] + padding + trailer)
    audio, _, notice = read_audio(path)
    assert notice == ""
    assert_array_equal(audio, song[:1, :1001])
