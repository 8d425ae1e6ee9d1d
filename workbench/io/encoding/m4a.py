"""Writes AAC or Apple Lossless into an M4A file with FFmpeg, since libsndfile cannot, and tags it as iTunes does."""

import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from mutagen.mp4 import MP4, MP4Cover

from workbench.core.arrays import Array
from workbench.io.encoding.tags import Cover

_TEXT_ATOMS = {
    "title": "©nam",
    "artist": "©ART",
    "album": "©alb",
    "albumartist": "aART",
    "composer": "©wrt",
    "genre": "©gen",
    "date": "©day",
    "grouping": "©grp",
    "copyright": "cprt",
    "comment": "©cmt",
    "lyrics": "©lyr",
    "artistsort": "soar",
    "albumsort": "soal",
    "albumartistsort": "soaa",
}
_POSITION_ATOMS = {"tracknumber": "trkn", "discnumber": "disk"}
_POSITION = re.compile(r"([0-9]{1,4})(?:/([0-9]{1,4}))?")


class M4aFile:
    """Takes frames, shaped (samples, channels), as a `soundfile.SoundFile` does.

    With a bit rate it writes AAC, from floats. With a bit depth it writes Apple Lossless, from integers.
    """

    def __init__(self, path: Path, rate: int, channels: int, bit_rate_kbps: int | None, bits: int | None) -> None:
        self._rate = rate
        self._layout = "mono" if channels == 1 else "stereo"
        self._written = 0
        self._has_failed = False
        # The edit list hides the encoder's delay and padding. It is exact only if the file counts time in samples.
        self._container = av.open(f"file:{path}", "w", "ipod", container_options={"movie_timescale": str(rate)})
        self._samples = {None: "fltp", 16: "s16p", 24: "s32p"}[bits]
        if bit_rate_kbps:
            self._stream = self._container.add_stream("aac", rate, layout=self._layout, bit_rate=1000 * bit_rate_kbps)
        else:
            self._stream = self._container.add_stream("alac", rate, layout=self._layout, format=self._samples)

    def write(self, frames: Array) -> None:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(frames.T), self._samples, self._layout)
        frame.sample_rate = self._rate
        frame.pts = self._written
        self._written += len(frames)
        try:
            self._container.mux(self._stream.encode(frame))
        except av.FFmpegError:
            self._has_failed = True
            raise

    def close(self) -> None:
        with closing(self._container):
            if not self._has_failed:  # FFmpeg crashes if it is given more after it could not write the header.
                self._container.mux(self._stream.encode(None))


def write_m4a_tags(file: BinaryIO, fields: Mapping[str, str], cover: Cover | None) -> None:
    """A field that has no atom of its own, or whose text does not fit that atom, is stored under its name."""
    song = MP4(file)
    for name, text in fields.items():
        if name in _TEXT_ATOMS:
            song[_TEXT_ATOMS[name]] = [text]
        elif name in _POSITION_ATOMS and (position := _POSITION.fullmatch(text)):
            song[_POSITION_ATOMS[name]] = [(int(position[1]), int(position[2] or 0))]
        elif name == "bpm" and re.fullmatch(r"[0-9]{1,3}", text):
            song["tmpo"] = [int(text)]
        elif name == "compilation" and text in ("0", "1"):
            song["cpil"] = text == "1"
        else:
            song[f"----:com.apple.iTunes:{name.upper()}"] = [text.encode()]
    if cover:
        kind = MP4Cover.FORMAT_PNG if cover.mime_type == "image/png" else MP4Cover.FORMAT_JPEG
        song["covr"] = [MP4Cover(cover.data, kind)]
    file.seek(0)
    song.save(file)
