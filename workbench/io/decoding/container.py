"""Opens a file, or a part of it, with FFmpeg, or says why it cannot be opened."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from workbench.core.messages import cannot_read
from workbench.io.decoding.headers import Corrections, audio_chunk, chunked_file_start
from workbench.io.reading import reading

if TYPE_CHECKING:
    from av.container import InputContainer

NOT_AUDIO = "it is damaged, or not audio in a known format"
UNSUPPORTED_CODEC = "its audio codec is not supported"
_NO_INDEX = "it is an MP4 whose index is damaged or missing, as when a recording or a copy was cut short"

# FFmpeg goes by content, not by suffix, and its playlist formats (concat, hls, dash, sdp…) open whatever they name.
# Each of these holds its own audio.
_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,eac3,flac,flv,iff,ircam,loas,matroska,mlp,mov,mp3,mpc,mpc8,"
    "mpeg,mpegts,mxf,nistsphere,ogg,oma,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wv"
)
_OPTIONS = {
    "format_whitelist": _DEMUXERS,
    "protocol_whitelist": "file",
    "export_all": "1",  # An MP4 then shows all of its tags, among them the names of its stems.
    # WAV packets this large make the cost per packet vanish, and still fit the processor's cache.
    "max_size": str(2**19),
}
# FFmpeg searches 32 packets of a 16-bit WAV for compressed audio in disguise, which is slow with large packets.
_WAV_OPTIONS = {"max_probe_packets": "1"}


@dataclass(frozen=True)
class Part:
    """A range of a file's bytes that FFmpeg is given as a file of its own."""

    start: int
    stop: int
    demuxer: str
    """FFmpeg's name for the format, or "" where it is still to be found."""
    corrections: Corrections = ()
    """What FFmpeg finds in place of the file's own bytes."""


@contextmanager
def open_container(path: Path, part: Part | None = None, unparsed: bool = False) -> Iterator[InputContainer]:
    """The whole file, or this part of it. `unparsed` gives packets as they were found, with their true positions."""
    with reading(path) as file:
        magic, size = file.read(4), file.seek(0, 2)
        part = part or part_between(file, chunked_file_start(file), size)
    if not magic:
        raise cannot_read(path, "the file is empty")

    options = _WAV_OPTIONS.copy() if magic in (b"RIFF", b"RF64") else {}
    if magic == b"RIFF" and part.stop - part.start > 2**32 + 8:
        options["ignore_length"] = "1"  # Its 32-bit length has wrapped around.
    if unparsed:
        options["fflags"] = "+noparse"
    with ExitStack() as opened:
        if part == Part(0, size, part.demuxer):
            # Without the prefix, a name with a colon reads as a protocol.
            yield opened.enter_context(_open(path, f"file:{path}", None, options))
        else:
            reader = _PartReader(opened.enter_context(path.open("rb")), part)
            yield opened.enter_context(_open(path, reader, part.demuxer or None, options))


def part_between(file: BinaryIO, start: int, stop: int, demuxer: str = "") -> Part:
    """The size in a header that was never brought up to date is corrected."""
    chunk = audio_chunk(file, start, stop)
    return Part(start, stop, demuxer, chunk.corrections if chunk else ())


def demuxer_name(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def _open(path: Path, source: str | _PartReader, demuxer: str | None, options: dict[str, str]) -> InputContainer:
    import av

    try:
        return av.open(source, "r", demuxer, container_options=_OPTIONS | options, metadata_errors="surrogateescape")
    except av.error.PatchWelcomeError as error:
        raise cannot_read(path, "it uses a feature of its format that is not supported") from error
    except av.FFmpegError as error:
        with reading(path) as file:
            is_mp4 = file.read(8).endswith(b"ftyp")
        raise cannot_read(path, _NO_INDEX if is_mp4 else NOT_AUDIO) from error


class _PartReader(io.RawIOBase):
    def __init__(self, file: BinaryIO, part: Part) -> None:
        self._file, self._part = file, part
        self._position = part.start

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (self._part.start, self._position, self._part.stop)[whence]
        return self._position - self._part.start

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(max(0, min(len(buffer), self._part.stop - self._position)))
        buffer[: len(data)] = data
        for position, correction in self._part.corrections:
            for index, byte in enumerate(correction, position - self._position):
                if 0 <= index < len(data):
                    buffer[index] = byte
        self._position += len(data)
        return len(data)
