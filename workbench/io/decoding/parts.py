"""Finds the files that were joined end to end into one, such as the songs of a recorded radio stream.

FFmpeg would decode an Ogg's later parts with the first one's codebooks, which gives noise. It would take the cover
picture between two MP3s for audio, and it would stop after the first of two WAVs or MP4s, or of two FLACs of different
rates. So it is given each part by itself.
"""

import mmap
import re
import struct
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from workbench.io.decoding.container import Part, content_start, open_container, part_between
from workbench.io.decoding.headers import next_chunked_file
from workbench.io.reading import reading

# Each of these is too long to turn up by chance in compressed audio.
_OGG_FIRST_PAGE = re.compile(rb"OggS\x00\x02\x00{8}")
_ID3_TAG = re.compile(rb"ID3[\x02-\x04]\x00[\x00\x40\x80\xc0\x10][\x00-\x7f]{4}")
_FILE_HEADERS = {
    "asf": re.compile(re.escape(bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c"))),
    "au": re.compile(rb"\.snd\x00\x00.{6}\x00{3}[\x01-\x1b]", re.DOTALL),
    "caf": re.compile(rb"caff\x00\x01\x00\x00desc"),
    "flv": re.compile(rb"FLV\x01[\x04\x05]\x00{3}\x09"),
    "flac": re.compile(rb"fLaC[\x00\x80]\x00\x00\x22"),
    "tta": re.compile(rb"TTA1\x01\x00[\x01-\x10]\x00[\x08\x10\x18]\x00"),
    # The block of the first channels that begins at sample 0.
    "wv": re.compile(rb"wvpk.{5}\x04\x00.{5}\x00{4}.{5}[\x08-\x0f\x18-\x1f]", re.DOTALL),
}
# The first pages of an Ogg's picture and sound follow each other at once, and belong to one part.
_MIN_PART_BYTES = 128
_MP4_BOX = struct.Struct(">I4sQ")


def find_parts(path: Path) -> list[Part]:
    """Split a file into the files that it was joined from. Most files are one part."""
    with open_container(path) as container:
        demuxer = container.format.name.split(",")[0]
    with reading(path) as file:
        bounds = [*_starts(file, demuxer), file.seek(0, 2)]
        return [part_between(file, start, stop, demuxer) for start, stop in pairwise(bounds)]


def _starts(file: BinaryIO, demuxer: str) -> list[int]:
    first, size = content_start(file), file.seek(0, 2)
    if demuxer in _FILE_HEADERS:
        return [first, *_positions(_FILE_HEADERS[demuxer], file)[1:]]
    if demuxer == "ogg":
        pages = _positions(_OGG_FIRST_PAGE, file) or [0]
        return pages[:1] + [page for before, page in pairwise(pages) if page - before > _MIN_PART_BYTES]
    if demuxer == "mp3":  # MP3s that were joined with no tag between them are one stream, which FFmpeg reads rightly.
        return sorted({0, *_positions(_ID3_TAG, file)})
    if demuxer == "mov":
        return _mp4_starts(file, first, size)
    starts = [first]
    while following := next_chunked_file(file, starts[-1], size):
        starts.append(following)
    return starts


def _mp4_starts(file: BinaryIO, first: int, size: int) -> list[int]:
    """An MP4 is a row of boxes, each with its size and name, and begins with the one called "ftyp"."""
    starts, position = {first}, first
    while position + _MP4_BOX.size <= size:
        file.seek(position)
        box_size, name, long_size = _MP4_BOX.unpack(file.read(_MP4_BOX.size))
        if name == b"ftyp":
            starts.add(position)
        position += (long_size if box_size == 1 else box_size) or size
    return sorted(starts)


def _positions(signature: re.Pattern[bytes], file: BinaryIO) -> list[int]:
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return [match.start() for match in signature.finditer(data)]
