"""Writes tags into the files that libsndfile encodes: Vorbis comments, ID3, and WAV's INFO, bext and channel mask."""

import base64
import io
import re
import struct
from typing import BinaryIO

import soundfile
from mutagen import id3
from mutagen.aiff import AIFF
from mutagen.flac import FLAC, Picture
from mutagen.oggvorbis import OggVorbis

from workbench.io.encoding.tags import FIELDS, Cover, Tags

# soundfile calls these INFO fields as Vorbis does.
_INFO_FIELDS = ("title", "artist", "album", "genre", "date", "tracknumber", "copyright", "comment")
# libsndfile stops reading an INFO list at a text of 2 KiB. Longer texts are in the ID3 chunk alone.
_MAX_INFO_BYTES = 2000
_SFC_SET_BROADCAST_INFO = 0x10F1
# libsndfile's SF_BROADCAST_INFO: description, originator, its reference (skipped), date, time, and the time reference's
# low and high words. The rest (version, UMID, loudness and coding history) is left empty.
_BROADCAST_INFO = struct.Struct("=256s32s32x10s8s2xII516x")
# From the start of an extensible "fmt " chunk to its channel mask.
_MASK_OFFSET = 28
# RF64 keeps its size in the ds64 chunk, which always comes first.
_RF64_SIZE_OFFSET = 20


def write_tags(file: BinaryIO, container: str, tags: Tags, rate: int, channel_mask: int | None) -> None:
    """Add tags to a complete file of this sample rate. FLAC's channel mask is a tag too."""
    fields = dict(tags.text)
    # A WAV has its time reference in the bext chunk. Elsewhere it is a text field, under the name that FFmpeg gives it.
    if tags.time_reference_s is not None and container != "WAV":
        fields["time_reference"] = str(round(tags.time_reference_s * rate))
    if channel_mask is not None and container == "FLAC":
        fields["waveformatextensible_channel_mask"] = f"0x{channel_mask:04X}"
    if not fields and not tags.cover:
        return
    file.seek(0)
    if container in ("FLAC", "OGG"):
        _write_vorbis_comments(file, container, fields, tags.cover)
    elif container == "MP3":
        _id3(fields, tags.cover).save(file)
    elif container == "AIFF":
        song = AIFF(file)
        song.add_tags()
        song.update(_id3(fields, tags.cover))
        file.seek(0)
        song.save(file)
    elif container == "M4A":
        from workbench.io.encoding.m4a import write_m4a_tags  # It loads FFmpeg, which the other formats do without.

        write_m4a_tags(file, fields, tags.cover)
    else:
        # mutagen's own WAVE class cannot open RF64.
        chunk = io.BytesIO()
        _id3(fields, tags.cover).save(chunk, padding=lambda _: 0)
        append_chunk(file, b"id3 ", chunk.getvalue())


def _write_vorbis_comments(file: BinaryIO, container: str, fields: dict[str, str], cover: Cover | None) -> None:
    stream = FLAC(file) if container == "FLAC" else OggVorbis(file)
    stream.update({name.upper(): value for name, value in fields.items()})
    if cover and isinstance(stream, FLAC):
        stream.add_picture(_picture(cover))
    elif cover:
        stream["METADATA_BLOCK_PICTURE"] = base64.b64encode(_picture(cover).write()).decode("ascii")
    file.seek(0)
    stream.save(file)


def _picture(cover: Cover) -> Picture:
    picture = Picture()
    picture.type, picture.mime, picture.data = id3.PictureType.COVER_FRONT, cover.mime_type, cover.data
    return picture


def _id3(fields: dict[str, str], cover: Cover | None) -> id3.ID3:
    tag, utf8 = id3.ID3(), id3.Encoding.UTF8
    for name, value in fields.items():
        frame = FIELDS[name].id3_frame if name in FIELDS else "TXXX"
        if frame == "TXXX":
            tag.add(id3.TXXX(encoding=utf8, desc=name.upper(), text=value))
        else:
            tag.add(id3.Frames[frame](encoding=utf8, text=value))
    if cover:
        tag.add(id3.APIC(encoding=utf8, mime=cover.mime_type, type=id3.PictureType.COVER_FRONT, data=cover.data))
    return tag


def set_wav_info(sound: soundfile.SoundFile, tags: Tags) -> None:
    """Have libsndfile put INFO and bext chunks into the header. Call this before writing any audio."""
    for name in _INFO_FIELDS:
        if 0 < len(tags.text.get(name, "").encode()) <= _MAX_INFO_BYTES:
            setattr(sound, name, tags.text[name])
    if tags.time_reference_s is not None:
        _set_broadcast_info(sound, tags, round(tags.time_reference_s * sound.samplerate))


def _set_broadcast_info(sound: soundfile.SoundFile, tags: Tags, time_reference: int) -> None:
    description = tags.text.get("comment", "").encode()[:256].decode(errors="ignore")
    date = re.match(r"[0-9]{4}.[0-9]{2}.[0-9]{2}", tags.text.get("date", ""))
    high_word, low_word = divmod(time_reference % 2**64, 2**32)
    texts = (description, "Stem Workbench", date[0] if date else "", tags.origination_time or "")
    info = _BROADCAST_INFO.pack(*(text.encode() for text in texts), low_word, high_word)
    # soundfile has no method for this command of libsndfile.
    if not soundfile._snd.sf_command(sound._file, _SFC_SET_BROADCAST_INFO, info, len(info)):
        raise soundfile.LibsndfileError(soundfile._snd.sf_error(sound._file))


def set_channel_mask(file: BinaryIO, mask: int) -> None:
    """Replace the mask in a finished extensible header. libsndfile cannot write zero, and guesses 5.1 for six."""
    file.seek(0)
    file.seek(file.read(128).index(b"fmt ") + _MASK_OFFSET)
    file.write(struct.pack("<I", mask))


def append_chunk(file: BinaryIO, name: bytes, data: bytes) -> None:
    """Add a chunk after the audio, which therefore need not be moved."""
    # Chunks start at even offsets.
    file.write(bytes(file.seek(0, 2) % 2))
    file.write(name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2))
    size = file.tell() - 8
    file.seek(0)
    if file.read(4) == b"RF64":
        file.seek(_RF64_SIZE_OFFSET)
        file.write(struct.pack("<Q", size))
    else:
        file.write(struct.pack("<I", size))
