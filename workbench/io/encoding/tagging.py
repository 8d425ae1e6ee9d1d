"""Writes tags into the files that libsndfile has encoded, with mutagen."""

from __future__ import annotations

import base64
import io
from typing import TYPE_CHECKING, BinaryIO

from workbench.io.encoding.tags import FIELDS, Cover, Tags
from workbench.io.encoding.wav_chunks import append_chunk

if TYPE_CHECKING:
    from mutagen.flac import Picture
    from mutagen.id3 import ID3

# FLAC counts a block's bytes in 24 bits, and a picture's block also holds its type and size.
MAX_FLAC_COVER_BYTES = 2**24 - 1024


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
    else:
        # mutagen's own WAVE class cannot open RF64.
        chunk = io.BytesIO()
        _id3(fields, tags.cover).save(chunk, padding=lambda _: 0)
        append_chunk(file, b"id3 ", chunk.getvalue())


def _write_vorbis_comments(file: BinaryIO, container: str, fields: dict[str, str], cover: Cover | None) -> None:
    from mutagen.flac import FLAC
    from mutagen.oggvorbis import OggVorbis

    stream = FLAC(file) if container == "FLAC" else OggVorbis(file)
    stream.update({name.upper(): value for name, value in fields.items()})
    if cover and isinstance(stream, FLAC):
        stream.add_picture(_picture(cover))
    elif cover:
        stream["METADATA_BLOCK_PICTURE"] = base64.b64encode(_picture(cover).write()).decode("ascii")
    file.seek(0)
    stream.save(file)


def _picture(cover: Cover) -> Picture:
    from mutagen.flac import Picture
    from mutagen.id3 import PictureType

    picture = Picture()
    picture.type, picture.mime, picture.data = PictureType.COVER_FRONT, cover.mime_type, cover.data
    return picture


def _id3(fields: dict[str, str], cover: Cover | None) -> ID3:
    from mutagen import id3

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
