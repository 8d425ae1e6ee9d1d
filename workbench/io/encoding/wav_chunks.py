"""The parts of a WAV or RF64 file that describe its audio: INFO, bext, the channel mask and the ID3 chunk."""

from __future__ import annotations

import re
import struct
from typing import TYPE_CHECKING, BinaryIO

from workbench.io.encoding.tags import Tags

if TYPE_CHECKING:
    from soundfile import SoundFile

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


def describe(sound: SoundFile, tags: Tags) -> None:
    """Have libsndfile put INFO and bext chunks into the header. Call this before writing any audio."""
    for name in _INFO_FIELDS:
        if 0 < len(tags.text.get(name, "").encode()) <= _MAX_INFO_BYTES:
            setattr(sound, name, tags.text[name])
    if tags.time_reference_s is not None:
        _set_broadcast_info(sound, tags, round(tags.time_reference_s * sound.samplerate))


def _set_broadcast_info(sound: SoundFile, tags: Tags, time_reference: int) -> None:
    import soundfile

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
