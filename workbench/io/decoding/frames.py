"""Decodes a stream's packets into frames, going on past damage."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, cast

from workbench.core.messages import cannot_read
from workbench.io.decoding.container import UNSUPPORTED_CODEC, Part
from workbench.io.decoding.tracks import is_alone

if TYPE_CHECKING:
    from av import AudioCodecContext, AudioFrame, Packet
    from av.audio.stream import AudioStream
    from av.container import InputContainer

_DEMUXER_RETRIES = 1000
# Streams with no container. Each frame follows the one before at once, unless a tag or damage lies between.
_BARE_DEMUXERS = {"aac", "mp3"}
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_LONGEST_PADDING_BYTES = 4096
# FFmpeg takes these WAV codecs for others, and decodes them to noise.
_MISTAKEN_WAV_CODECS = {b"\x38\0": "NMS ADPCM", b"\x40\0": "G.721 ADPCM"}


def frames_of(path: Path, part: Part, stream: AudioStream) -> Iterator[AudioFrame | None]:
    """The stream's frames, with None wherever it is damaged. A None at the end means that it breaks off."""
    codec = _decoder(path, part, stream)
    if part.demuxer in _BARE_DEMUXERS:
        return _bare_frames(path, part, stream)
    frames = (frame for packet in _packets(stream) for frame in _decoded(codec, packet))
    if is_untrimmed_vorbis(part, stream):
        codec.options = {"flags2": "+skip_manual"}
        return islice(frames, 1, None)  # The first frame is the codec's priming.
    return frames


def is_untrimmed_vorbis(part: Part, stream: AudioStream) -> bool:
    """FFmpeg trims a short Ogg Vorbis up to a block wrongly. So where the length is known, it is told not to trim."""
    is_ogg_vorbis = part.demuxer == "ogg" and stream.codec_context.name == "vorbis"
    return is_ogg_vorbis and is_alone(stream) and not stream.start_time


def _decoder(path: Path, part: Part, stream: AudioStream) -> AudioCodecContext:
    import av

    codec = stream.codec_context
    if codec.name == "flac":
        codec.options = {"err_detect": "crccheck+explode"}  # Otherwise a damaged frame decodes to loud noise.
    elif codec.name == "alac" and part.demuxer == "caf":
        codec.options = {"flags2": "+skip_manual"}  # FFmpeg would cut off padding that ALAC does not have.
    elif codec.codec.canonical_name == "adpcm_g726le" and part.demuxer == "au":
        raise cannot_read(path, f"{UNSUPPORTED_CODEC} (G.72x ADPCM)")  # FFmpeg decodes it heavily distorted.
    elif part.demuxer == "wav":
        if name := _MISTAKEN_WAV_CODECS.get(codec.codec_tag.encode("latin-1", "replace")[:2]):
            raise cannot_read(path, f"{UNSUPPORTED_CODEC} ({name})")
        with path.open("rb") as file:
            file.seek(part.start)
            is_big_endian = file.read(4) == b"RIFX"
        if is_big_endian and codec.name.endswith("le"):  # FFmpeg swaps the bytes of the header, but not the samples.
            swapped = cast("AudioCodecContext", av.CodecContext.create(codec.name.removesuffix("le") + "be", "r"))
            swapped.sample_rate, swapped.layout = codec.sample_rate, codec.layout
            return swapped
    return codec


def _packets(stream: AudioStream) -> Iterator[Packet | None]:
    """The stream's packets, with None wherever the demuxer stumbled."""
    import av

    failures = 0
    while failures < _DEMUXER_RETRIES:
        try:
            for packet in cast("InputContainer", stream.container).demux(stream):
                failures = 0
                yield packet
            return
        except av.FFmpegError as error:
            if isinstance(error, OSError) and not isinstance(error, PermissionError):  # FFmpeg's bare −1 is EPERM.
                raise
            failures += 1
            yield None


def _decoded(codec: AudioCodecContext, packet: Packet | None) -> list[AudioFrame] | list[None]:
    import av

    try:
        return [None] if packet is None else codec.decode(packet)
    except av.FFmpegError:
        return [None]


def _bare_frames(path: Path, part: Part, stream: AudioStream) -> Iterator[AudioFrame | None]:
    """FFmpeg passes over some damage in these without an error, but the positions of its packets give that away.

    AAC must have been opened unparsed.
    """
    last: Packet | None = None
    end = 0

    def bytes_at(position: int) -> bytes:
        with path.open("rb") as file:
            file.seek(part.start + position)
            return file.read(min(8, max(0, part.stop - file.tell())))

    for packet in _packets(stream):
        frames = _decoded(stream.codec_context, packet)
        if packet is None or not packet.size or (frames and frames[0] is None):
            continue
        position = end if packet.pos is None else packet.pos
        begins_with_a_frame = memoryview(packet)[0] == 0xFF
        if last is not None and (position > end or not begins_with_a_frame) and not bytes_at(end).startswith(_TAGS):
            yield None
        yield from frames
        if frames or begins_with_a_frame:
            last, end = packet, position + packet.size
    rest = bytes_at(end)
    has_unread_audio = rest.startswith(b"\xff") or part.stop - part.start - end > _LONGEST_PADDING_BYTES
    if last is not None and not rest.startswith(_TAGS) and (has_unread_audio or _is_partial(last)):
        yield None


def _is_partial(packet: Packet) -> bool:
    """FFmpeg decodes an MP3 frame that was cut off, but its parser holds such a frame back and waits for the rest."""
    import av

    name = packet.stream.codec_context.name
    return name.startswith("mp") and not av.CodecContext.create(name, "r").parse(bytes(packet))
