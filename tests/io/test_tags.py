"""Reading what a file says about its music, and writing it into each format."""

from fractions import Fraction

import numpy as np
import pytest
import soundfile
from mutagen import id3
from mutagen.mp4 import MP4

from tests.labelled import COVER, TAGS, TEN_HOURS, broadcast_wav, probe, tagged
from tests.support import noise
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.io.decoding.decoded_file import read_audio
from workbench.io.encoding.encoder import FORMATS, AudioWriter
from workbench.io.encoding.tags import FIELDS, Cover, Tags, read_tags, shared_tags

AUDIO = noise(samples=4801)
SONG = Tags(TAGS, Cover(COVER, "image/png"), Fraction(36_000))


def written(path, format, tags, audio=AUDIO, rate=48_000, length=None, **options):
    with AudioWriter(path, FORMATS[format], rate, len(audio), length or audio.shape[1], tags=tags, **options) as writer:
        writer.write(audio)
    return path


@pytest.mark.parametrize("suffix", ["mp3", "flac", "m4a", "opus", "oga", "wav", "wma", "mka"])
def test_the_tags_of_each_kind_of_input_are_read(tmp_path, suffix):
    assert read_tags(tagged(tmp_path / f"song.{suffix}")).text == TAGS


@pytest.mark.parametrize("suffix", ["mp3", "flac", "mp4"])
def test_the_cover_of_each_kind_of_input_is_read(tmp_path, suffix):
    assert read_tags(tagged(tmp_path / f"song.{suffix}", cover=COVER)).cover == Cover(COVER, "image/png")


def test_the_tags_of_a_track_count_only_if_they_describe_a_song(tmp_path):
    assert read_tags(tagged(tmp_path / "converted.mka", {}, stream_tags=TAGS)).text == TAGS
    assert read_tags(tagged(tmp_path / "film.mka", {}, stream_tags={"title": "Commentary"})).text == {}


def test_a_second_artist_and_the_front_cover_are_found_and_loudness_data_is_not(tmp_path):
    path = tagged(tmp_path / "song.mp3", {})
    tag = id3.ID3()
    tag.add(id3.TPE1(text=["Ella", "Louis"]))
    tag.add(id3.APIC(mime="image/png", type=id3.PictureType.COVER_BACK, desc="back", data=COVER))
    tag.add(id3.APIC(mime="image/png", type=id3.PictureType.COVER_FRONT, desc="front", data=COVER + b"front"))
    tag.add(id3.COMM(desc="iTunNORM", lang="eng", text="00000A2F"))
    tag.add(id3.TXXX(desc="replaygain_track_gain", text="-7 dB"))
    tag.save(path)
    assert read_tags(path) == Tags({"artist": "Ella;Louis"}, Cover(COVER + b"front", "image/png"))


def test_the_tempo_of_an_mp4_is_read(tmp_path):
    song = MP4(tagged(tmp_path / "song.m4a", {}))
    song["tmpo"] = [300]
    song.save()
    assert read_tags(tmp_path / "song.m4a").text == {"bpm": "300"}


def test_a_time_reference_is_read_at_the_rate_of_its_file(tmp_path):
    assert read_tags(broadcast_wav(tmp_path / "take.wav", TEN_HOURS, 96_000)).time_reference_s == 5 * 3600


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_holds_tags_cover_and_time_reference_beside_the_same_audio(tmp_path, format):
    path, plain = written(tmp_path / "tagged", format, SONG), written(tmp_path / "plain", format, Tags())
    found = probe(path)
    assert found.tags.items() >= {**TAGS, "time_reference": str(TEN_HOURS)}.items()
    assert found.cover == COVER
    if format != "m4a":  # libsndfile cannot read it.
        np.testing.assert_array_equal(soundfile.read(path)[0], soundfile.read(plain)[0])
    audio, _, notices = read_audio(path)
    np.testing.assert_array_equal(audio, read_audio(plain)[0])
    assert not notices


@pytest.mark.parametrize("format", ["wav", "flac", "ogg", "mp3", "m4a"])
def test_every_field_survives_a_second_separation(tmp_path, format):
    text = {name: f"{name} é" for name in FIELDS} | {"date": "1997-09-22", "originaldate": "1996"}
    tags = Tags(text, SONG.cover, SONG.time_reference_s)
    assert read_tags(written(tmp_path / f"stem.{format}", format, tags)) == tags


def test_a_wav_has_its_time_reference_where_broadcast_wav_puts_it(tmp_path):
    late = Tags(time_reference_s=Fraction(23 * 3600))
    content = written(tmp_path / "stem.wav", "wav24", late, rate=192_000).read_bytes()
    # EBU Tech 3285: 64 bits, 338 bytes into the chunk's data.
    start = content.index(b"bext") + 8 + 338
    assert int.from_bytes(content[start : start + 8], "little") == 23 * 3600 * 192_000 > 2**32


def test_a_wav_keeps_the_date_and_time_of_a_recording(tmp_path):
    stated = {"time_reference": "1", "origination_date": "2020-01-05", "origination_time": "12:40:06"}
    tags = read_tags(tagged(tmp_path / "take.wav", stated, write_bext="1"))
    content = written(tmp_path / "stem.wav", "wav", tags).read_bytes()
    assert content[content.index(b"bext") + 8 + 320 :].startswith(b"2020-01-0512:40:06")


@pytest.mark.parametrize("length", [4801, 2**31], ids=["RIFF", "RF64"])
def test_a_wav_with_an_odd_number_of_bytes_of_audio_states_its_true_size(tmp_path, length):
    path = written(tmp_path / "stem.wav", "wav24", SONG, AUDIO[:1], length=length)
    content = path.read_bytes()
    size = content[20:28] if content.startswith(b"RF64") else content[4:8]
    assert int.from_bytes(size, "little") == len(content) - 8
    assert (probe(path).cover, soundfile.info(path).frames) == (COVER, 4801)


def test_a_long_comment_does_not_hide_the_other_tags_of_a_wav(tmp_path):
    tags = Tags({**TAGS, "comment": "la " * 2000 + "end"})
    with soundfile.SoundFile(written(tmp_path / "stem.wav", "wav", tags)) as file:
        assert (file.title, file.artist, file.album) == tuple(TAGS.values())
    assert read_tags(tmp_path / "stem.wav") == tags


def test_tagging_can_be_cancelled(tmp_path):
    def cancel():
        raise Cancelled

    with pytest.raises(Cancelled):
        written(tmp_path / "stem.flac", "flac", SONG, while_tagging=cancel)


@pytest.mark.parametrize("format", ["wav", "flac", "ogg", "mp3"])
def test_a_disk_that_the_cover_fills_is_named(tmp_path, disk_full_after, format):
    large = Tags(cover=Cover(bytes(200_000), "image/png"))
    with disk_full_after(100_000) as cause, pytest.raises(WorkbenchError, match=cause):
        written(tmp_path / "stem", format, large)


def test_a_mix_has_the_tags_that_its_parts_agree_on():
    bass, drums = SONG.for_stem("bass"), Tags({**TAGS, "album": "Another"}, time_reference_s=Fraction(0))
    mix = shared_tags([bass, drums.for_stem("drums"), Tags()])
    assert mix == Tags({"title": "Jóga", "artist": "Björk"}, SONG.cover)
