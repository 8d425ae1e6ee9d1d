"""Names, formats, rates and bit rates, as other programs find them in the files."""

from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile

import workbench
from tests.labelled import TEN_HOURS, broadcast_wav, probe, tagged
from tests.support import RATE, noise, snr_db, tone
from workbench.core.errors import WorkbenchError
from workbench.engine.signals import ArraySignal
from workbench.io.encoding.choice import Encoding
from workbench.project.practice import Practice
from workbench.project.steps import MIXTURE, Source
from workbench.tasks.export import Destination, export_to_folder

QUIET = tone(440, level=0.2)


def write(folder, audio=QUIET, stems=("bass",), song="Song", source=None, template="{stem}", **choices):
    options = {key: choices.pop(key) for key in ("span", "practice") if key in choices}
    destination = Destination(folder, Encoding(**choices), template, keep_both=True)
    sources = [Source(MIXTURE, "mixture", "song", source)] if source else []
    signals = dict.fromkeys(stems, ArraySignal(audio, RATE))
    return export_to_folder(signals, destination, song, sources, **options)


def stream_of(path):
    with av.open(str(path)) as container:
        decoder = container.streams.audio[0].codec_context
        return decoder.codec.canonical_name, decoder.sample_rate, (decoder.bit_rate or 0) // 1000


@pytest.mark.parametrize(
    ("template", "song", "expected"),
    [
        ("{song} - {stem}", "AC/DC {stem}", "AC_DC {stem} - bass.wav"),
        ("{song}/parts/{stem}", "..", "untitled/parts/bass.wav"),
        ("My take v1.2", "Song", "My take v1.2.wav"),
        ("take.WAV", "Song", "take.wav"),
        ("{song} - {stem}", "x" * 300, f"{'x' * 119} - bass.wav"),
    ],
)
def test_a_template_names_the_file(tmp_path, template, song, expected):
    assert write(tmp_path, song=song, template=template).paths == (tmp_path / expected,)
    assert (tmp_path / expected).is_file()


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{title} {stem}", "not “{title}”"),
        ("{stem", "not “{stem”"),
        ("../{stem}", "inside the folder"),
        ("/{stem}", "inside the folder"),
        (" ", "need a name"),
        ("{song}", "put {stem} into it"),
        ("{stem}.mp3", "chosen format writes .wav"),
        ("{stem}.aiff", "chosen format writes .wav"),
    ],
)
def test_a_template_that_will_not_do_is_refused(tmp_path, template, cause):
    with pytest.raises(WorkbenchError, match=cause):
        write(tmp_path / "out", stems=("bass", "drums"), template=template)
    assert not list(tmp_path.iterdir())


def test_keeping_both_gives_the_whole_set_one_free_number(tmp_path):
    for name in ("bass.wav", "drums (2).wav"):
        (tmp_path / name).write_text("old")
    assert [path.name for path in write(tmp_path, stems=("bass", "drums")).paths] == ["bass (3).wav", "drums (3).wav"]
    assert (tmp_path / "bass.wav").read_text() == (tmp_path / "drums (2).wav").read_text() == "old"


@pytest.mark.parametrize(
    ("name", "subtype", "expected"),
    [
        ("song.wav", "PCM_16", ("WAV", "PCM_16")),
        ("song.wav", "PCM_24", ("WAV", "PCM_24")),
        ("song.wav", "FLOAT", ("WAV", "FLOAT")),
        ("song.flac", "PCM_16", ("FLAC", "PCM_16")),
        ("song.flac", "PCM_24", ("FLAC", "PCM_24")),
        ("song.ogg", "VORBIS", ("OGG", "VORBIS")),
        ("song.aiff", "PCM_24", ("AIFF", "PCM_24")),
        ("song.caf", "PCM_24", ("WAV", "PCM_24")),
    ],
)
def test_the_same_format_as_the_source_or_a_notice(tmp_path, name, subtype, expected):
    soundfile.write(tmp_path / name, QUIET.T, RATE, subtype)
    exported = write(tmp_path, source=tmp_path / name, format="same")
    found = soundfile.info(exported.paths[0])
    assert (found.format, found.subtype) == expected
    assert bool(exported.notices) == name.endswith("caf")


@pytest.mark.parametrize(
    ("name", "codec", "samples"), [("a.aif", "pcm_s16be", "s16"), ("a.m4a", "alac", "s16p"), ("a.m4a", "alac", "s32p")]
)
def test_aiff_and_apple_lossless_are_written_again_exactly_and_with_their_tags(tmp_path, name, codec, samples):
    with av.open(str(tmp_path / name), "w", options={"write_id3v2": "1"} if name.endswith("aif") else {}) as container:
        container.metadata["title"] = "Jóga"
        stream = container.add_stream(codec, RATE, layout="stereo", format=samples)
        frame = av.AudioFrame.from_ndarray(noise(2, 9001), "fltp", "stereo")
        frame.rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    audio, _ = workbench.load(tmp_path / name)
    exported = write(tmp_path, audio, source=tmp_path / name, format="same")
    (path,) = exported.paths
    assert (stream_of(path)[0], path.suffix, exported.notices) == (codec, name[1:], ())
    assert probe(path).tags["title"] == "Jóga (bass)"
    np.testing.assert_array_equal(workbench.load(path)[0], audio)


@pytest.mark.parametrize("kbps", [96, 192])
@pytest.mark.parametrize(("format", "codec"), [("mp3", "mp3"), ("m4a", "aac"), ("ogg", "vorbis")])
def test_a_bit_rate_is_met_at_the_true_level_and_passed_on_from_the_source(tmp_path, format, codec, kbps):
    tones = np.vstack([tone(440, level=0.2)[0], tone(660, level=0.2)[0]])
    audio = tones + noise(2, tones.shape[1]) / 20
    (first,) = write(tmp_path, audio, format=format, bit_rate_kbps=kbps).paths
    (second,) = write(tmp_path, audio, source=first, format="same").paths
    assert stream_of(first) == stream_of(second) == (codec, RATE, pytest.approx(kbps, rel=0.1))
    assert np.sum(workbench.load(first)[0] * tones) / np.sum(tones**2) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("rate", [22_050, 48_000])
def test_a_selection_is_resampled_in_place_with_its_time_reference(tmp_path, rate):
    source = broadcast_wav(tmp_path / "take.wav")
    (path,) = write(tmp_path, source=source, rate=rate, span=(RATE // 10, RATE // 2)).paths
    stored, found_rate = soundfile.read(path, always_2d=True)
    expected = 0.2 * np.sin(2 * np.pi * 440 * np.arange(rate // 10, rate // 2) / rate)
    assert (found_rate, len(stored)) == (rate, len(expected))
    assert snr_db(expected, stored[:, 0]) > 80
    assert probe(path).tags["time_reference"] == str(TEN_HOURS * rate // 48_000 + rate // 10)


def test_peaks_that_resampling_makes_are_not_clipped(tmp_path):
    """The samples of this tone lie 3 dB below its crests."""
    audio = (1.4 * np.sin(np.pi / 2 * np.arange(8000) + np.pi / 4)).astype(np.float32)[None]
    exact, integers = (write(tmp_path, audio, format=format, rate=96_000) for format in ("wav", "wav24"))
    reference, stored = (soundfile.read(exported.paths[0])[0] for exported in (exact, integers))
    assert snr_db(reference * np.abs(stored).max() / np.abs(reference).max(), stored) > 100
    assert "above full scale" in exact.notices[0] and "turned down" in integers.notices[0]


@pytest.mark.parametrize("format", ["mp3", "m4a", "ogg"])
def test_no_lossy_file_decodes_beyond_full_scale(tmp_path, format):
    """This overshoots by more than the headroom that lossy formats are given."""
    audio = 0.74 * np.sign(noise(2, RATE // 2))
    exported = write(tmp_path, audio, format=format, bit_rate_kbps=96)
    assert 0.7 < np.abs(workbench.load(exported.paths[0])[0]).max() < 1
    assert "turned down" in exported.notices[0]


def test_tempo_and_key_are_not_passed_on_once_they_are_untrue(tmp_path):
    source = tagged(tmp_path / "song.flac", {"bpm": "120", "initialkey": "Am"})
    slower = Practice(speed=0.5)
    for practice, kept in ((slower, {"initialkey"}), (replace(slower, speed=1, semitones=2), {"bpm"})):
        (path,) = write(tmp_path, source=source, format="flac", practice=practice).paths
        assert probe(path).tags.keys() & {"bpm", "initialkey"} == kept
        assert soundfile.info(path).frames == QUIET.shape[1] / practice.speed


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"rate": 44}, "from 8000"),
        ({"bit_rate_kbps": 128}, "no bit rate"),
        ({"format": "mp3", "bit_rate_kbps": 7}, "64"),
    ],
)
def test_choices_that_make_no_sense_are_refused(choices, cause):
    with pytest.raises(WorkbenchError, match=cause):
        Encoding(**choices)


def test_python_separates_a_folder_and_returns_each_songs_files_or_error(tmp_path):
    (tmp_path / "album").mkdir()
    soundfile.write(good := tmp_path / "album" / "Dawn.flac", QUIET.T, RATE)
    (bad := tmp_path / "album" / "Broken.wav").write_text("no audio")
    with pytest.warns(UserWarning, match="Broken.wav was not separated"):
        results = workbench.separate_files(
            tmp_path / "album", "filter-split", tmp_path, names="{song} - {stem}", format="same", to_rate=48_000
        )
    assert isinstance(results[bad], WorkbenchError)
    assert results[good] == (tmp_path / "Dawn - low.flac", tmp_path / "Dawn - high.flac")
    assert {(soundfile.info(path).subtype, soundfile.info(path).samplerate) for path in results[good]} == {
        ("PCM_16", 48_000)
    }


def test_no_template_replaces_an_input(tmp_path):
    soundfile.write(song := tmp_path / "Dawn.wav", QUIET.T, RATE)
    before = song.read_bytes()
    with pytest.warns(UserWarning, match="inputs are never replaced"):
        workbench.separate_files(song, "filter-split", tmp_path, "mix", names="{song}", overwrite=True)
    assert song.read_bytes() == before
