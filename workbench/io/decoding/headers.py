"""Compares the size that a WAV, AIFF, CAF, Wave64 or AU file states for its audio with what the file holds.

FFmpeg believes the size. It reads a file that was cut short without a word, and it stops early in one whose recorder
died before it could update the header.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import BinaryIO, Literal, NamedTuple

ByteOrder = Literal["little", "big"]
Corrections = tuple[tuple[int, bytes], ...]
"""Positions in a file, each with the bytes that should be there."""

# What recorders write when they cannot come back to fill in the size. SoX rounds its own down to whole samples.
_UNKNOWN_SIZES = {0x7FFFFFFF, 0x80000000, 2**32 - 1, 2**63 - 1, 2**64 - 1}
_UNKNOWN_SOX_SIZES = range(0x7FFFF000 - 512, 0x7FFFF000 + 1)
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
# Fewer stray bytes than this after the audio are a writer's padding.
_MIN_SURPLUS_BYTES = 256


class _Format(NamedTuple):
    """How a format lays out its chunks, in bytes."""

    byte_order: ByteOrder
    first_chunk: int
    audio_name: bytes = b"data"
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    preamble: int = 0
    """What comes before the samples in the audio chunk."""
    counted_header: int = 0
    """How much of a chunk's own header its size includes."""
    is_one_chunk: bool = True
    """Whether the file as a whole is a chunk, with a size of its own."""


_FORMATS = {
    b"RIFF": _Format("little", 12),
    b"RF64": _Format("little", 12, is_one_chunk=False),
    b"BW64": _Format("little", 12, is_one_chunk=False),
    b"RIFX": _Format("big", 12),
    b"FORM": _Format("big", 12, b"SSND", preamble=8),
    b"caff": _Format("big", 8, size_bytes=8, alignment=1, preamble=4, is_one_chunk=False),
    b"riff": _Format("little", 40, name_bytes=16, size_bytes=8, alignment=8, counted_header=24),
}
_AU = _Format("big", 0, alignment=1, is_one_chunk=False)
_AU_SIZE_AT = 8
_RF64_SIZE_AT = 28


@dataclass(frozen=True)
class AudioChunk:
    stated_bytes: int | None
    """None where the writer has left the size open."""
    held_bytes: int
    corrections: Corrections = ()
    """They make the header state all that the file holds, where it states less."""

    @property
    def is_cut_short(self) -> bool:
        return self.held_bytes < (self.stated_bytes or 0)


def audio_chunk(file: BinaryIO, start: int, stop: int) -> AudioChunk | None:
    """Measure the audio of the file that lies between these positions. Return None if it is of another format."""
    magic = _read(file, start, 4)
    if magic == b".snd":
        layout, size_at = _AU, start + _AU_SIZE_AT
        samples_at = start + int.from_bytes(_read(file, start + 4, 4), "big")
    elif magic in _FORMATS and (body := _find_audio(file, _FORMATS[magic], start, stop)):
        layout = _FORMATS[magic]
        size_at, samples_at = body - layout.size_bytes, body + layout.preamble
    else:
        return None
    size_bytes = layout.size_bytes
    if magic in (b"RF64", b"BW64"):
        size_at, size_bytes = start + _RF64_SIZE_AT, 8

    size = int.from_bytes(_read(file, size_at, size_bytes), layout.byte_order)
    held = stop - samples_at
    overhead = layout.preamble + layout.counted_header
    if stop - start >= 256**size_bytes:  # The size has wrapped around, which `open_container` allows for.
        return AudioChunk(None, held)
    stated = None if size in _UNKNOWN_SIZES or size in _UNKNOWN_SOX_SIZES else max(0, size - overhead)
    if stated is not None and not _is_audio(file, layout, samples_at + stated, stop):
        return AudioChunk(stated, min(stated, held))

    sizes = {size_at: max(0, held) + overhead}
    if layout.is_one_chunk:
        sizes[start + layout.name_bytes] = stop - start - layout.name_bytes - size_bytes + layout.counted_header
    corrections = tuple((at, right.to_bytes(size_bytes, layout.byte_order)) for at, right in sizes.items())
    return AudioChunk(stated or None, held, corrections)


def next_chunked_file(file: BinaryIO, start: int, stop: int) -> int | None:
    """Where another file of the same format begins, if one was joined to the end of the one at `start`."""
    magic = _read(file, start, 4)
    if magic not in _FORMATS or not _FORMATS[magic].is_one_chunk:
        return None
    _, _, end = _chunk_at(file, _FORMATS[magic], start)
    return end if end < stop and _read(file, end, 4) == magic else None


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _chunk_at(file: BinaryIO, layout: _Format, position: int) -> tuple[bytes, int, int]:
    """A chunk's name, and the positions of its body and of its end."""
    header = _read(file, position, layout.name_bytes + layout.size_bytes)
    body = position + layout.name_bytes + layout.size_bytes
    size = int.from_bytes(header[layout.name_bytes :], layout.byte_order) - layout.counted_header
    return header[:4], body, body + max(0, size)


def _find_audio(file: BinaryIO, layout: _Format, start: int, stop: int) -> int | None:
    position = start + layout.first_chunk
    while position < stop:
        name, body, end = _chunk_at(file, layout, position)
        if name == layout.audio_name:
            return body
        position = end + (body - end) % layout.alignment
    return None


def _is_audio(file: BinaryIO, layout: _Format, position: int, stop: int) -> bool:
    """Whether the bytes from here on are samples, and not further chunks, tags or padding."""
    if stop - position < _MIN_SURPLUS_BYTES:
        return False
    for padding in range(layout.alignment):  # Writers disagree on whether to pad a chunk.
        name, _, end = _chunk_at(file, layout, position + padding)
        if _read(file, position + padding, 8).startswith((*_TAGS, b"LIST", b"id3 ")):
            return False
        if re.fullmatch(rb"[\w ]{4}", name) and end <= stop + layout.alignment:
            return False
    file.seek(position)
    return any(block.strip(b"\0") for block in iter(lambda: file.read(min(2**20, stop - file.tell())), b""))
