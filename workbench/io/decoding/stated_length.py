"""What a file says about its own length, against which the decoded audio is checked.

FFmpeg's duration will not do: for a WAV that is cut short it is the shortened length, and for an MP3 without a header
it is a guess from the bit rate.
"""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

import av
from av import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer

from workbench.io.decoding.container import Part
from workbench.io.decoding.frames import is_untrimmed_vorbis
from workbench.io.decoding.headers import AudioChunk, audio_chunk
from workbench.io.decoding.timing import start_s
from workbench.io.decoding.tracks import is_alone, stated_duration_s

_COUNTING_DEMUXERS = {"ape", "flac", "mov", "tak", "tta", "wv"}
# These fill their last packet with padding, and leave it to the container to say where the audio ends.
_PADDED_CODECS = {"aac", "ac3", "eac3", "mp2", "mp3", "opus", "vorbis"}
# Headers differ on whether they count a codec's priming and padding.
_PRIMING_SAMPLES = 4096
_ROUGH_SLACK_S = 0.25
_MP4_ROUNDING_S = 1 / 600
_LAST_PACKETS = 8
_OGG_PAGE = b"OggS\0"
_OGG_TAIL_BYTES = 2**18  # Four pages of the largest size.


@dataclass(frozen=True)
class StatedLength:
    duration_s: float | None = None
    slack_s: float = 0.0
    """How much less a healthy file may hold."""
    is_followed_by_padding: bool = False
    """Whether a little more than the duration is the codec's padding, and no audio."""
    breaks_off: bool = False
    """Whether the file is known to end too early, though not by how much."""
    lost_its_start: bool = False
    stale_duration_s: float | None = None
    """What the header states, where the file holds more."""


def stated_length(path: Path, part: Part, stream: AudioStream, first: AudioFrame) -> StatedLength:
    """Read what the file states. `first` is the stream's first frame. This may seek in the stream."""
    duration_s, codec, rate = stated_duration_s(stream), stream.codec_context, first.sample_rate
    priming_s = max(0.1, _PRIMING_SAMPLES / rate)
    is_padded = codec.codec.canonical_name in _PADDED_CODECS
    with path.open("rb") as file:
        if chunk := audio_chunk(file, part.start, part.stop):
            return _chunk_length(chunk, stream)
        if part.demuxer == "mp3":
            counted_s = _counted_mp3_duration_s(file, part)
            return StatedLength(min(counted_s, duration_s or 0.0), priming_s) if counted_s else StatedLength()
        if part.demuxer == "ogg":
            lost_its_start = is_alone(stream) and bool(stream.start_time) and _has_bad_first_pages(file, part)
            if not _has_last_page(file, part):
                return StatedLength(breaks_off=True, lost_its_start=lost_its_start)
            if is_untrimmed_vorbis(part, stream) and duration_s:
                before_zero_s = max(0, -(first.pts or 0)) / rate  # As in a file that was cut without encoding anew.
                return StatedLength(before_zero_s + duration_s, priming_s, is_followed_by_padding=True)
            return StatedLength(lost_its_start=lost_its_start)
    if part.demuxer in ("matroska", "flv"):
        # Their own duration is that of the longest stream, counted from time zero.
        end_s = duration_s if is_alone(stream) and not stream.duration else _tagged_end_s(stream)
        return StatedLength(end_s - start_s(stream), _ROUGH_SLACK_S) if end_s else StatedLength()
    if part.demuxer == "mov" and is_padded and duration_s:
        exact_s = _itunes_duration_s(stream, duration_s, rate) or _exact_duration_s(stream, duration_s)
        return StatedLength(exact_s, priming_s, is_followed_by_padding=True)
    if part.demuxer in _COUNTING_DEMUXERS:
        return StatedLength(duration_s, 0.0 if part.demuxer == "flac" else priming_s)
    return StatedLength()


def _tagged_end_s(stream: AudioStream) -> float | None:
    """Muxers of Matroska give each track a tag such as DURATION=00:03:21.500000000."""
    found = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
    return 3600 * int(found[1]) + 60 * int(found[2]) + float(found[3]) if found else None


def _itunes_duration_s(stream: AudioStream, duration_s: float, rate: int) -> float | None:
    """Apple's encoders put the true length in a tag. A converter may have copied the tag from other audio."""
    with suppress(IndexError, ValueError):
        samples = int(stream.container.metadata.get("iTunSMPB", "").split()[3], 16)
        if 0 <= duration_s * rate - samples <= _PRIMING_SAMPLES:
            return samples / rate
    return None


def _exact_duration_s(stream: AudioStream, duration_s: float) -> float:
    """An MP4 rounds its duration, mostly to milliseconds. The end of its last packet is exact, where the two agree."""
    container, start = cast(InputContainer, stream.container), stream.start_time or 0
    with suppress(av.FFmpegError):
        container.seek(start + (stream.duration or 0), stream=stream)
        for packet in islice(container.demux(stream), _LAST_PACKETS):
            end_s = float(((packet.pts or 0) + (packet.duration or 0) - start) * (stream.time_base or 0))
            if abs(end_s - duration_s) <= _MP4_ROUNDING_S:
                return end_s
    return duration_s


def _chunk_length(chunk: AudioChunk, stream: AudioStream) -> StatedLength:
    codec = stream.codec_context
    if chunk.stated_bytes is None:
        return StatedLength()
    if not codec.name.startswith("pcm_"):
        return StatedLength(breaks_off=chunk.is_cut_short)
    bits = re.search(r"\d+", codec.name)  # A-law and µ-law have 8.
    samples = chunk.stated_bytes // (codec.layout.nb_channels * (int(bits[0]) // 8 if bits else 1))
    if chunk.held_bytes > chunk.stated_bytes:
        return StatedLength(stale_duration_s=samples / codec.sample_rate)
    return StatedLength(samples / codec.sample_rate) if chunk.is_cut_short else StatedLength()


def _counted_mp3_duration_s(file: BinaryIO, part: Part) -> float | None:
    """Read the header that encoders put in the first frame. Without one, mutagen knows no bit rate mode."""
    from mutagen import MutagenError
    from mutagen.mp3 import BitrateMode, MPEGInfo

    with suppress(MutagenError):
        info = MPEGInfo(file, part.start)
        if info.bitrate_mode != BitrateMode.UNKNOWN:
            return float(info.length)
    return None


def _has_last_page(file: BinaryIO, part: Part) -> bool:
    """Whether an Ogg ends with a whole page that marks the end of a stream."""
    from mutagen import MutagenError
    from mutagen.ogg import OggPage

    file.seek(max(part.start, part.stop - _OGG_TAIL_BYTES))
    tail = file.read(part.stop - file.tell())
    with suppress(MutagenError, EOFError):
        return bool(OggPage(io.BytesIO(tail[tail.rfind(_OGG_PAGE) :])).last)
    return False


def _has_bad_first_pages(file: BinaryIO, part: Part) -> bool:
    """Tells an Ogg that starts late because FFmpeg dropped its first audio from one cut out of a live stream."""
    from mutagen import MutagenError
    from mutagen.ogg import OggPage

    file.seek(part.start)
    with suppress(MutagenError, EOFError):
        while True:
            position, page = file.tell(), OggPage(file)
            file.seek(position)
            if file.read(page.size) != page.write():  # Writing computes the checksum anew.
                return True
            if page.position > 0:
                return False
    return True
