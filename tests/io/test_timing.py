"""Audio stays where its timestamps put it, and has the length that its container states."""

import numpy as np
import pytest
from mutagen.mp4 import MP4
from numpy.testing import assert_array_equal

from tests.io.media import SAMPLES, encoded
from workbench.io.decoding.decoded_file import read_audio

RATE = 48000
FILMS = [("a.mp4", "aac"), ("a.mkv", "aac"), ("a.mkv", "libopus"), ("a.mkv", "pcm_s16le"), ("a.ts", "mp2")]


@pytest.fixture(scope="module")
def clicks():
    """Two seconds, with a click at 0.25 s and a louder one at 1.75 s."""
    audio = np.zeros((1, 2 * RATE), np.float32)
    audio[0, [RATE // 4, 7 * RATE // 4]] = 0.4, 0.9
    return audio


def last_click_s(audio):
    return np.abs(audio[0]).argmax() / RATE


@pytest.mark.parametrize(("name", "codec"), FILMS)
def test_audio_that_starts_after_the_picture_keeps_its_place(tmp_path, clicks, name, codec):
    path = encoded(tmp_path / name, clicks, codec, RATE, picture_s=3, retime=lambda _, time_s: time_s + 0.7)
    audio, _, notice = read_audio(path)
    assert notice == "" and last_click_s(audio) == pytest.approx(2.45, abs=0.002)


def test_a_lone_stream_starts_at_once_whatever_its_first_timestamp(tmp_path, clicks):
    path = encoded(tmp_path / "a.mka", clicks, "pcm_s16le", RATE, retime=lambda _, time_s: time_s + 100)
    audio, _, notice = read_audio(path)
    assert (audio.shape, notice, last_click_s(audio)) == (clicks.shape, "", 1.75)


@pytest.mark.parametrize(("name", "codec"), FILMS[:4])
def test_single_dropped_frames_do_not_add_up(tmp_path, clicks, name, codec):
    def dropping(index, time_s):
        return None if index in (20, 23, 40, 60) else time_s

    whole = read_audio(encoded(tmp_path / f"whole-{name}", clicks, codec, RATE, picture_s=2))[0]
    audio, _, notice = read_audio(encoded(tmp_path / name, clicks, codec, RATE, picture_s=2, retime=dropping))
    assert last_click_s(audio) == pytest.approx(last_click_s(whole), abs=0.002)
    assert "has a gap in its timestamps in 4 places, first at 0:00." in notice and "damaged" not in notice


def test_a_long_gap_is_filled(tmp_path, clicks):
    path = encoded(tmp_path / "a.mka", clicks, "pcm_s16le", RATE, retime=lambda _, time_s: time_s + 20 * (time_s > 1))
    audio, _, notice = read_audio(path)
    assert last_click_s(audio) == pytest.approx(21.75, abs=0.001) and "20.000 s of silence" in notice


def test_timestamps_that_wobble_change_no_sample(tmp_path, song):
    def in_bursts(index, time_s):
        return time_s + (0, 0.04, 0.02)[index % 3]

    audio, _, notice = read_audio(encoded(tmp_path / "a.mkv", song[:, :102_400], "pcm_s16le", 44100, 3, in_bursts))
    assert notice == ""
    assert_array_equal(audio, song[:, :102_400])


@pytest.mark.parametrize("picture_s", [0, 2])
def test_overlapping_audio_is_cut_only_to_follow_a_picture(tmp_path, clicks, picture_s):
    def hurried(index, time_s):
        return time_s - 0.015 * np.clip(index - 30, 0, 6).item()

    audio, _, notice = read_audio(encoded(tmp_path / "a.mkv", clicks, "pcm_s16le", RATE, picture_s, hurried))
    assert last_click_s(audio) == pytest.approx(1.66 if picture_s else 1.75, abs=0.002)
    assert ("overlaps" in notice) == bool(picture_s)


@pytest.mark.parametrize("length", [500, 44_134, 65_536, 65_400])
@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.mov", "aac"), ("a.m4a", "alac")])
def test_an_mp4_has_the_length_that_was_encoded(tmp_path, song, name, codec, length):
    audio, _, notice = read_audio(encoded(tmp_path / name, song[:1, :length], codec))
    assert (audio.shape[1], notice) == (length, "")


def test_the_length_in_an_itunes_tag_counts(tmp_path, song):
    path = encoded(tmp_path / "a.m4a", song[:1, :20_480], "aac")
    tags = MP4(path)
    tags["----:com.apple.iTunes:iTunSMPB"] = [b" 00000000 00000400 000001E0 %016X" % 20_000]
    tags.save()
    assert read_audio(path)[0].shape == (1, 20_000)


def test_files_from_another_version_of_ffmpeg():
    assert read_audio(SAMPLES / "two-seconds.m4a")[0].shape == (2, 96_000)
    late = read_audio(SAMPLES / "late-audio.mp4")[0]
    assert np.argmax(np.abs(late[0]) > 0.2) / RATE == pytest.approx(1, abs=0.005)
