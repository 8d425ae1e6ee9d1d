"""Opens a file, or a part of it, with FFmpeg, or says why it cannot be opened."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from workbench.core.messages import cannot_read
from workbench.io.decoding.headers import Corrections, audio_chunk
from workbench.io.reading import reading

if TYPE_CHECKING:
    from av.container import InputContainer

NOT_AUDIO = "it is damaged, or not audio in a known format"
UNSUPPORTED_CODEC = "its audio codec is not supported"
# FFmpeg calls all of these "invalid data". A file's first bytes tell the true cause.
_REFUSALS = {
    rb"....ftyp": "it is an MP4 whose index is damaged or missing, as when a recording or a copy was cut short",
    rb"dns\.": f"{UNSUPPORTED_CODEC} (little-endian AU)",
    rb"FORM....AIFC.*COMM.{22}(42n1|23ni)": f"{UNSUPPORTED_CODEC} (little-endian AIFF of 24 or 32 bits)",
    rb"FORM....AIFC.*COMM.{22}DWVW": f"{UNSUPPORTED_CODEC} (DWVW)",
}
# FFmpeg expects no ID3 tag before these: WAV, AIFF, CAF, Wave64, AU, MP4, WavPack, Matroska and WMA.
_UNTAGGED_FORMATS = re.compile(
    rb"RIF[FX]|RF64|BW64|FORM|caff|riff|\.snd|....ftyp|wvpk|\x1aE\xdf\xa3|0&\xb2u", re.DOTALL
)
_ID3_HEADER_BYTES = 10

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
}
# WAV packets this large make the cost per packet vanish, and still fit the processor's cache.
_DECODING_PACKET_BYTES = 2**19
# Opening searches the first packet, so it is eight times as quick with these.
_SURVEY_PACKET_BYTES = 2**16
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
def open_container(path: Path, part: Part | None = None, to_decode: bool = False) -> Iterator[InputContainer]:
    """Open the whole file, or this part. `to_decode` says that all of it will be decoded, and not just looked at."""
    with reading(path) as file:
        magic, size = file.read(4), file.seek(0, 2)
        part = part or part_between(file, content_start(file), size)
    if not magic:
        raise cannot_read(path, "the file is empty")

    options = _WAV_OPTIONS.copy() if magic in (b"RIFF", b"RF64") else {}
    if magic == b"RIFF" and part.stop - part.start > 2**32 + 8:
        options["ignore_length"] = "1"  # Its 32-bit length has wrapped around.
    if to_decode and part.demuxer == "aac":
        options["fflags"] = "+noparse"  # Packets then come as they were found, at their true positions.
    options["max_size"] = str(_DECODING_PACKET_BYTES if to_decode else _SURVEY_PACKET_BYTES)
    with ExitStack() as opened:
        if part == Part(0, size, part.demuxer):
            # Without the prefix, a name with a colon reads as a protocol.
            yield opened.enter_context(_open(path, f"file:{path}", None, options))
        else:
            reader = _PartReader(opened.enter_context(path.open("rb")), part)
            yield opened.enter_context(_open(path, reader, part.demuxer or None, options))


def content_start(file: BinaryIO) -> int:
    """Where FFmpeg must begin to read. That is 0, unless a tagger has put an ID3 tag where none belongs."""
    file.seek(0)
    tag = file.read(_ID3_HEADER_BYTES)
    if len(tag) < _ID3_HEADER_BYTES or not tag.startswith(b"ID3"):
        return 0
    tag_end = file.seek(_ID3_HEADER_BYTES + (tag[6] << 21 | tag[7] << 14 | tag[8] << 7 | tag[9]))
    return tag_end if _UNTAGGED_FORMATS.match(file.read(8)) else 0


def part_between(file: BinaryIO, start: int, stop: int, demuxer: str = "") -> Part:
    """Describe these bytes as a part, and correct the size in a header that was never brought up to date."""
    chunk = audio_chunk(file, start, stop)
    return Part(start, stop, demuxer, chunk.corrections if chunk else ())


def _open(path: Path, source: str | _PartReader, demuxer: str | None, options: dict[str, str]) -> InputContainer:
    import av

    try:
        return av.open(source, "r", demuxer, container_options=_OPTIONS | options, metadata_errors="surrogateescape")
    except av.error.PatchWelcomeError as error:
        raise cannot_read(path, "it uses a feature of its format that is not supported") from error
    except av.FFmpegError as error:
        with reading(path) as file:
            file.seek(content_start(file))
            head = file.read(256)
        causes = (cause for signature, cause in _REFUSALS.items() if re.match(signature, head, re.DOTALL))
        raise cannot_read(path, next(causes, NOT_AUDIO)) from error


class _PartReader:
    """The file object through which FFmpeg reads a part."""

    def __init__(self, file: BinaryIO, part: Part) -> None:
        self._file, self._part = file, part
        file.seek(part.start)

    def tell(self) -> int:
        return self._file.tell() - self._part.start

    def seek(self, offset: int, whence: int) -> int:
        self._file.seek(offset + (self._part.start, self._file.tell(), self._part.stop)[whence])
        return self.tell()

    def read(self, count: int) -> bytes:
        start = self._file.tell()
        data = bytearray(self._file.read(max(0, min(count, self._part.stop - start))))
        for position, correction in self._part.corrections:
            for index, byte in enumerate(correction, position - start):
                if 0 <= index < len(data):
                    data[index] = byte
        return bytes(data)
