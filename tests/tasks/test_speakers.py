"""Each channel of an input reaches the same speaker in the export, or the export is refused."""

import numpy as np
import pytest
import soundfile

from tests.labelled import film_order_caf, probe, surround_wav
from tests.support import noise, snr_db
from workbench.core.errors import WorkbenchError
from workbench.engine.signals import ArraySignal, FileSignal
from workbench.io.decoding.decoded_file import DecodedAudio, read_audio
from workbench.io.encoding.encoder import FORMATS, AudioWriter
from workbench.tasks.export import export

MASKS = {"2.1": 0xB, "3.0": 0x7, "quad": 0x33, "5.1": 0x3F, "5.1(side)": 0x60F, "6.1": 0x70F, "7.1": 0x63F}
MASKS |= {"7.1(wide)": 0xFF, "surround pair": 0x600, "LFE alone": 0x8}
LFE_BIT = 0x8


def exported(signal, folder, format):
    """The path and the notices."""
    outcome = export({folder / f"stem{FORMATS[format].suffix}": signal}, FORMATS[format])
    return outcome.paths[0], outcome.notices


def opened(path):
    return FileSignal(DecodedAudio(path))


def layout_file(folder, layout):
    """A tone for each speaker, with bass on the LFE."""
    bits = [1 << place for place in range(18) if MASKS[layout] >> place & 1]
    pitches_hz = [60 if bit == LFE_BIT else 400 + 200 * index for index, bit in enumerate(bits)]
    return surround_wav(folder / "input.wav", MASKS[layout], pitches_hz)


def pitch_by_speaker(path):
    found = probe(path)
    return dict(zip(found.speakers, found.pitches_hz, strict=True))


@pytest.mark.parametrize("format", ["wav", "wav16", "flac"])
@pytest.mark.parametrize("layout", MASKS)
def test_wav_and_flac_keep_any_layout(tmp_path, layout, format):
    source = layout_file(tmp_path, layout)
    path, notices = exported(opened(source), tmp_path, format)
    assert (pitch_by_speaker(path), notices) == (pitch_by_speaker(source), ())


@pytest.mark.parametrize("layout", ["3.0", "quad", "5.1", "6.1", "7.1"])
def test_ogg_keeps_the_layouts_that_vorbis_has(tmp_path, layout):
    source = layout_file(tmp_path, layout)
    assert pitch_by_speaker(exported(opened(source), tmp_path, "ogg")[0]) == pitch_by_speaker(source)


@pytest.mark.parametrize(("layout", "format"), [("2.1", "ogg"), ("7.1(wide)", "ogg"), ("surround pair", "mp3")])
def test_a_layout_that_would_play_from_other_speakers_is_refused(tmp_path, layout, format):
    with pytest.raises(WorkbenchError, match=r"cannot hold the speaker layout .*; use WAV"):
        exported(opened(layout_file(tmp_path, layout)), tmp_path / "out", format)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("format", "surround"), [("wav", "S"), ("flac", "S"), ("ogg", "B")])
def test_film_order_is_put_into_the_order_of_the_format(tmp_path, format, surround):
    source = film_order_caf(tmp_path / "film.caf", [400, 600, 800, 1000, 1200, 60])
    expected = {"FL": 400, "FC": 600, "FR": 800, f"{surround}L": 1000, f"{surround}R": 1200, "LFE": 60}
    assert pitch_by_speaker(exported(opened(source), tmp_path, format)[0]) == expected


@pytest.mark.parametrize("length", [1000, 2**30], ids=["RIFF", "RF64"])
def test_a_wav_of_microphones_claims_no_speakers(tmp_path, length):
    with AudioWriter(tmp_path / "array.wav", FORMATS["wav"], 48_000, 6, length) as writer:
        writer.write(noise(6, 1000))
    assert probe(tmp_path / "array.wav").speakers == ["NONE"] * 6


@pytest.mark.parametrize("rate", [16_000, 39_999, 40_000, 48_000, 70_000, 70_001])
@pytest.mark.parametrize("channels", [5, 6, 7, 8])
def test_microphones_as_ogg_are_whole_or_refused(tmp_path, channels, rate):
    audio = noise(channels, 4000)
    if channels == 6 and 40_000 <= rate <= 70_000:
        with pytest.raises(WorkbenchError, match="for an LFE"):
            exported(ArraySignal(audio, rate), tmp_path, "ogg")
    else:
        path, (notice,) = exported(ArraySignal(audio, rate), tmp_path, "ogg")
        # A low-passed channel of white noise would give 0 dB.
        assert min(map(snr_db, audio, read_audio(path)[0])) > 10
        assert "surround speakers" in notice


def test_ogg_is_refused_if_the_lfe_holds_more_than_bass(tmp_path):
    source = surround_wav(tmp_path / "array.wav", MASKS["5.1"], [2000, 2400, 2800, 3200, 3600, 4000])
    with pytest.raises(WorkbenchError, match="LFE channel holds; use WAV or FLAC"):
        exported(opened(source), tmp_path, "ogg")
    assert list(tmp_path.iterdir()) == [source]
    stored = soundfile.read(exported(opened(source), tmp_path, "flac")[0])[0]
    np.testing.assert_allclose(stored, soundfile.read(source)[0], atol=2**-23)


def test_wav_keeps_height_speakers(tmp_path):
    source = surround_wav(tmp_path / "7.1.4.wav", 0x2D63F, range(400, 2800, 200))
    found = pitch_by_speaker(exported(opened(source), tmp_path, "wav24")[0])
    assert (found, found["TBR"]) == (pitch_by_speaker(source), 2600)


def test_channels_that_no_mask_can_name_stay_in_order_with_a_notice(tmp_path):
    audio = noise(4, 1000)
    signal = ArraySignal(audio, 48_000)
    signal.channel_names = ("AMBI0", "AMBI1", "AMBI2", "AMBI3")
    path, (notice,) = exported(signal, tmp_path, "wav")
    np.testing.assert_array_equal(soundfile.read(path)[0].T, audio)
    assert (probe(path).speakers, "AMBI0" in notice) == (["NONE"] * 4, True)
