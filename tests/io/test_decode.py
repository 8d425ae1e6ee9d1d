import base64
import struct
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from mutagen.flac import Picture
from mutagen.oggvorbis import OggVorbis
from numpy.testing import assert_allclose, assert_array_equal

from workbench.core.errors import WorkbenchError
from workbench.io.decoding.decoded_file import read_audio
from workbench.io.decoding.tracks import audio_tracks


def oracle(path):
    return soundfile.read(path, dtype="float32", always_2d=True)[0].T


def wav_header(data_bytes, rate=8000, channels=1):
    form = struct.pack("<HHIIHH", 1, channels, rate, rate * channels * 2, channels * 2, 16)
    return b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0" + form + b"data" + struct.pack("<I", data_bytes)


def refusal(path, stream=0):
    with pytest.raises(WorkbenchError) as caught:
        read_audio(path, stream)
    message = str(caught.value)
    assert path.name in message and "\n" not in message
    return message


@pytest.mark.parametrize(
    ("name", "subtype"),
    [
        *(("a.wav", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")),
        *((f"a.{suffix}", "PCM_24") for suffix in ("aiff", "flac", "rf64", "w64", "caf", "au")),
        ("a.flac", "PCM_16"),
    ],
)
def test_lossless_files_are_exact(saved, name, subtype):
    path = saved(name, subtype=subtype)
    audio, rate, notice = read_audio(path)
    assert (audio.dtype, audio.flags.c_contiguous, rate, notice) == (np.float32, True, 44100, "")
    assert_array_equal(audio, oracle(path))


@pytest.mark.parametrize("length", [100, 5000, 200_001])
@pytest.mark.parametrize("name", ["a.ogg", "a.mp3"])
def test_lossy_files_keep_length_and_timing(saved, song, name, length):
    path = saved(name, song[:, :length])
    audio, _, notice = read_audio(path)
    assert (audio.shape, notice) == ((2, length), "")
    assert_allclose(audio, oracle(path), atol=1e-5)


@pytest.mark.parametrize("length", [100, 5000])
def test_a_short_ogg_with_a_cover_keeps_its_length(saved, song, length):
    path = saved("a.ogg", song[:, :length])
    cover, tags = Picture(), OggVorbis(path)
    cover.mime, cover.data = "image/png", b"\x89PNG\r\n\x1a\n" + bytes(100)
    tags["metadata_block_picture"] = base64.b64encode(cover.write()).decode()
    tags.save()
    assert_allclose(read_audio(path)[0], oracle(path), atol=1e-5)


def test_eight_planar_channels(saved):
    source = np.random.default_rng(1).uniform(-0.2, 0.2, (8, 10_000)).astype(np.float32)
    path = saved("a.ogg", source)
    vorbis_to_wav_order = [0, 2, 1, 7, 5, 6, 3, 4]
    assert_allclose(read_audio(path)[0], oracle(path)[vorbis_to_wav_order], atol=1e-5)


@pytest.mark.parametrize("name", ["two.m4a", "two.mka"])
def test_streams_are_chosen_and_aac_priming_is_no_fault(tmp_path, song, name):
    path = tmp_path / name
    with av.open(str(path), "w") as container:
        streams = [container.add_stream("aac", rate=44100, layout="mono") for _ in song]
        for stream, channel in zip(streams, song, strict=True):
            frame = av.AudioFrame.from_ndarray(channel[None, :20_000], format="fltp", layout="mono")
            frame.sample_rate, frame.pts = 44100, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    assert len(audio_tracks(path)) == 2
    for index in range(2):
        audio, _, notice = read_audio(path, index)
        assert notice == ""
        assert np.corrcoef(audio[0, :20_000], song[index, :20_000])[0, 1] > 0.99
    assert "no audio track 3" in refusal(path, 2)


@pytest.mark.parametrize("stated", [0, 0xFFFFFFFF, 0x7FFFF000])
def test_wav_of_unstated_length(tmp_path, stated):
    samples = np.arange(-4000, 4000, dtype="<i2")
    (tmp_path / "a.wav").write_bytes(wav_header(stated) + samples.tobytes())
    audio, _, notice = read_audio(tmp_path / "a.wav")
    assert notice == ""
    assert_array_equal(audio[0], samples / 32768)


def test_tags_need_not_be_utf8(tmp_path):
    tags = b"LIST\x12\0\0\0INFOINAM\6\0\0\0caf\xe9\0\0"
    (tmp_path / "a.wav").write_bytes(wav_header(200).replace(b"data", tags + b"data") + bytes(200))
    assert read_audio(tmp_path / "a.wav")[0].shape == (1, 100)


def test_vbr_mp3_without_header(saved, song):
    path = saved("a.mp3", bitrate_mode="VARIABLE", compression_level=0.3)
    path.write_bytes(path.read_bytes().replace(b"Xing", bytes(4), 1))
    audio, _, notice = read_audio(path)
    assert notice == ""
    assert 0 <= audio.shape[1] - song.shape[1] <= 4 * 1152


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_big_endian_wav(saved, subtype):
    path = saved("a.wav", subtype=subtype, endian="BIG")
    assert path.read_bytes().startswith(b"RIFX")
    assert_array_equal(read_audio(path)[0], oracle(path))


def test_alac_in_caf_keeps_its_last_samples(saved, song):
    assert_array_equal(read_audio(saved("a.caf", song[:, :20_011], subtype="ALAC_16"))[0], song[:, :20_011])


@pytest.mark.parametrize(
    ("name", "subtype", "endian", "cause"),
    [
        ("a.wav", "G721_32", "FILE", "codec is not supported (G.721"),
        ("a.wav", "NMS_ADPCM_16", "FILE", "codec is not supported (NMS"),
        ("a.au", "G723_24", "FILE", "codec is not supported (G.72x"),
        ("a.wav", "IMA_ADPCM", "BIG", "feature of its format"),
        ("a.au", "PCM_16", "LITTLE", "codec is not supported (little-endian AU"),
        ("a.aiff", "PCM_24", "LITTLE", "codec is not supported (little-endian AIFF"),
        ("a.aiff", "PCM_32", "LITTLE", "codec is not supported (little-endian AIFF"),
        ("a.aiff", "DWVW_16", "FILE", "codec is not supported (DWVW"),
    ],
)
def test_what_ffmpeg_would_misread_is_refused(saved, song, name, subtype, endian, cause):
    assert cause in refusal(saved(name, song[:1, :8000], 8000, subtype, endian=endian))


def test_floats_over_full_scale_are_kept(saved, song):
    assert_array_equal(read_audio(saved("a.wav", song * 100, subtype="FLOAT"))[0], song * 100)


@pytest.mark.parametrize(("name", "subtype"), [("a.wav", "FLOAT"), ("a.caf", "DOUBLE")])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_samples_that_are_not_numbers_become_zero_with_a_notice(saved, song, value, name, subtype):
    spoilt, mended = song.copy(), song.copy()
    spoilt[1, 44100 * 9 // 2], mended[1, 44100 * 9 // 2] = value, 0
    audio, _, notice = read_audio(saved(name, spoilt, subtype=subtype))
    assert_array_equal(audio, mended)
    assert notice == f"{name} has a sample that is NaN or infinite, at 0:04.500: zero is read there."


@pytest.mark.parametrize("name", ["Ünï 曲.wav", "100%d.wav", *(["take:1.wav"] if sys.platform != "win32" else [])])
def test_awkward_relative_names(saved, song, tmp_path, monkeypatch, name):
    saved(name)
    monkeypatch.chdir(tmp_path)
    assert_array_equal(read_audio(Path(name))[0], song)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear diary,\n" * 500, "not audio"),
        (np.random.default_rng(0).bytes(50_000), "not audio"),
        (wav_header(100)[:30], "damaged"),
        (wav_header(0), "no samples"),
        (wav_header(1300, channels=65) + bytes(1300), "limit is 64"),
        (wav_header(100, rate=768_001) + bytes(100), "limit is 768000 Hz"),
        (wav_header(200_000, rate=1) + bytes(200_000), "24 hours"),
    ],
    ids=["empty", "text", "noise", "half a header", "no samples", "channels", "rate", "length"],
)
@pytest.mark.parametrize("name", ["bad.wav", "bad.mp3", "bad.flac"])
def test_bad_files_are_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path / name)


def test_paths_that_are_no_readable_file(tmp_path, saved, monkeypatch):
    assert "folder" in refusal(tmp_path)
    assert "no such file" in refusal(tmp_path / "missing.wav") or sys.platform == "win32"

    def denied(*_):
        raise PermissionError(13, "Permission denied")

    path = saved("a.wav")
    monkeypatch.setattr(Path, "open", denied)  # Taking away permissions would not stop root.
    assert "permission denied" in refusal(path)


@pytest.mark.parametrize("name", ["list.wav", "list.m3u8"])
@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile real.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:6,\nreal.mp3\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_playlists_are_not_followed(saved, song, tmp_path, name, script):
    saved("real.mp3", song[:, :20_000])
    (tmp_path / name).write_text(script)
    assert "not audio" in refusal(tmp_path / name)


def test_importing_loads_no_codec_library():
    code = (
        "import sys, workbench.io.decoding.decoded_file, workbench.io.encoding.encoder;"
        "assert not {'av', 'soundfile', 'soxr'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_corpus_file_opens_without_a_notice(corpus):
    exact = 0
    for path in sorted((corpus / "formats").iterdir()):
        audio, rate, notice = read_audio(path)
        assert notice == "" and audio.size, path.name
        beyond_libsndfile = path.name in ("flac_12bit.flac", "flac_unknown_length.flac")
        if path.suffix.lower() in (".wav", ".aif", ".flac") and not beyond_libsndfile:
            assert rate == soundfile.info(path).samplerate
            assert_array_equal(audio, oracle(path), path.name)
            exact += 1
    assert exact >= 25
    assert len(audio_tracks(corpus / "formats" / "mp4_stems_5streams_art.stem.mp4")) == 5
