"""Finds the files that were joined end to end into one, such as the songs of a recorded radio stream.

FFmpeg would decode an Ogg's later parts with the first one's codebooks, which gives noise. It would take the cover
picture between two MP3s for audio, and it would stop after the first of two WAVs. So it is given each part by itself.
"""

from __future__ import annotations

import mmap
import re
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from workbench.files.container import Part, part_between
from workbench.files.headers import chunked_file_start, next_wav
from workbench.files.reading import reading

# Each of these is too long to turn up by chance in compressed audio.
_OGG_FIRST_PAGE = re.compile(rb"OggS\x00\x02\x00{8}")
_ID3_TAG = re.compile(rb"ID3[\x02-\x04]\x00[\x00\x40\x80\xc0\x10][\x00-\x7f]{4}")
# The first pages of an Ogg's picture and sound follow each other at once, and belong to one part.
_LEAST_PART_BYTES = 128


def find_parts(path: Path, demuxer: str) -> list[Part]:
    """Most files are one part."""
    with reading(path) as file:
        bounds = [*_starts(file, demuxer), file.seek(0, 2)]
        return [part_between(file, start, stop, demuxer) for start, stop in pairwise(bounds)]


def _starts(file: BinaryIO, demuxer: str) -> list[int]:
    starts = [chunked_file_start(file)]
    if demuxer == "wav":
        while following := next_wav(file, starts[-1]):
            starts.append(following)
    elif demuxer in ("ogg", "mp3"):
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if demuxer == "mp3":
                return sorted({0, *(match.start() for match in _ID3_TAG.finditer(data))})
            pages = [match.start() for match in _OGG_FIRST_PAGE.finditer(data)]
        starts = pages[:1] + [page for before, page in pairwise(pages) if page - before > _LEAST_PART_BYTES]
    return starts or [0]
