"""Decodes a stream's packets into frames, going on past damage, and finds the formats that its frames have."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, Self, cast

import av
import numpy as np
from av import AudioCodecContext, AudioFrame, AudioLayout, Packet
from av.audio.stream import AudioStream
from av.container import InputContainer

from workbench.core.arrays import Array
from workbench.core.messages import cannot_read
from workbench.io.decoding.container import UNSUPPORTED_CODEC, Part
from workbench.io.decoding.tracks import is_alone

_DEMUXER_RETRIES = 1000
# These streams have no container. Each frame follows the one before at once, unless a tag or damage lies between.
_BARE_DEMUXERS = {"aac", "mp3"}
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_LONGEST_PADDING_BYTES = 4096
# FFmpeg takes these WAV codecs for others, and decodes them to noise.
_MISTAKEN_WAV_CODECS = {b"\x38\0": "NMS ADPCM", b"\x40\0": "G.721 ADPCM"}
# Each frame of these states its own rate and channels, and broadcasts and joined files change them on the way.
_CHANGEABLE_CODECS = {"aac", "aac_latm", "ac3", "dts", "eac3", "mp2", "mp3"}
_SPOT_CHECKS = 48
_MAX_SPOT_CHECKS = 500
_CLOSEST_SPOT_CHECKS_S = 0.25
_SPOT_CHECK_PACKETS = 5


def frames_of(path: Path, part: Part, stream: AudioStream) -> Iterator[AudioFrame | None]:
    """Yield the stream's frames, and None wherever it is damaged. A None at the end means that it breaks off."""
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
    """Set up the stream's decoder, around the cases that FFmpeg gets wrong."""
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
            swapped = cast(AudioCodecContext, av.CodecContext.create(codec.name.removesuffix("le") + "be", "r"))
            swapped.sample_rate, swapped.layout = codec.sample_rate, codec.layout
            return swapped
    return codec


def _packets(stream: AudioStream) -> Iterator[Packet | None]:
    """Yield the stream's packets, and None wherever the demuxer failed."""
    failures = 0
    while failures < _DEMUXER_RETRIES:
        try:
            for packet in cast(InputContainer, stream.container).demux(stream):
                failures = 0
                yield packet
            return
        except av.FFmpegError as error:
            if isinstance(error, OSError) and not isinstance(error, PermissionError):  # FFmpeg's bare −1 is EPERM.
                raise
            failures += 1
            yield None


def _decoded(codec: AudioCodecContext, packet: Packet | None) -> list[AudioFrame] | list[None]:
    if packet is None:
        return [None]
    try:
        return codec.decode(packet)
    except av.FFmpegError:
        # GSM's frames are 33 bytes long, and some writers count the byte that pads an odd chunk as audio.
        is_padding = codec.name == "gsm" and packet.size == 1
        return [] if is_padding else [None]


def _bare_frames(path: Path, part: Part, stream: AudioStream) -> Iterator[AudioFrame | None]:
    """FFmpeg passes over some damage in these without an error, but the positions of its packets give that away.

    AAC must have been opened `to_decode`.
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
    name = packet.stream.codec_context.name
    return name.startswith("mp") and not av.CodecContext.create(name, "r").parse(bytes(packet))


class FrameFormat(NamedTuple):
    rate: int
    layout: AudioLayout
    sample_type: str
    """FFmpeg's name for it, such as "s16" or "fltp"."""

    @classmethod
    def of(cls, frame: AudioFrame) -> Self:
        return cls(frame.sample_rate, frame.layout, frame.format.name)

    @property
    def channels(self) -> int:
        return self.layout.nb_channels

    @property
    def dtype(self) -> np.dtype:
        """The type of a block's samples: int16 where the source is, since that halves the cache, or else float32."""
        return np.dtype(np.int16 if self.sample_type == "s16" else np.float32)


def widest(formats: Sequence[FrameFormat]) -> FrameFormat:
    """The format that holds any of these without loss."""
    fits_int16 = all(format.sample_type.removesuffix("p") in ("u8", "s16") for format in formats)
    layout = max(formats, key=lambda format: format.channels).layout
    return FrameFormat(max(format.rate for format in formats), layout, "s16" if fits_int16 else "flt")


def later_formats(stream: AudioStream, duration_s: float) -> Iterator[FrameFormat]:
    """Yield the formats at places all through the stream. Seeking there is far quicker than decoding it all."""
    if stream.codec_context.codec.canonical_name not in _CHANGEABLE_CODECS or not stream.time_base:
        return
    container = cast(InputContainer, stream.container)
    spacing_s = max(_CLOSEST_SPOT_CHECKS_S, duration_s / _SPOT_CHECKS)
    for time_s in islice(count(spacing_s, spacing_s), _MAX_SPOT_CHECKS):
        wanted_pts = (stream.start_time or 0) + int(time_s / stream.time_base)
        frames: list[AudioFrame] = []
        with suppress(av.FFmpegError):
            container.seek(wanted_pts, stream=stream, any_frame=True)
            for packet in islice(container.demux(stream), _SPOT_CHECK_PACKETS):
                with suppress(av.FFmpegError):  # A seek may land inside a frame.
                    frames += stream.codec_context.decode(packet)
        formats = [FrameFormat.of(frame) for frame in frames[-3:]]
        if (
            len(formats) == 3 and formats[0] == formats[1] == formats[2]
        ):  # Damage can look like one frame of any format.
            yield formats[0]
        # The duration may be that of the first of several joined files.
        has_more = bool(frames) and (frames[-1].pts or 0) >= wanted_pts
        if time_s >= duration_s and not has_more:
            return


def as_block(frame: AudioFrame) -> Array:
    """View a frame as a block shaped (samples, channels). Its format must have come from `widest`."""
    format = FrameFormat.of(frame)
    samples = np.frombuffer(cast(bytes, frame.planes[0]), format.dtype, frame.samples * format.channels)
    return samples.reshape(-1, format.channels)
