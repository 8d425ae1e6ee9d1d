"""The shape of decoded audio, and the blocks that hold it.

A block is shaped (samples, channels), and is int16 where the source is, else float32. That is what the cache stores.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from workbench.core.arrays import Array, Audio

if TYPE_CHECKING:
    from av import AudioFrame, AudioLayout
    from av.audio.stream import AudioStream
    from av.container import InputContainer

BLOCK_SAMPLES = 65_536
_INT16_STEP = np.float32(2**-15)
# Each frame of these states its own rate and channels, and broadcasts and joined files change them on the way.
_CHANGEABLE_CODECS = {"aac", "aac_latm", "ac3", "dts", "eac3", "mp2", "mp3"}
_SPOT_CHECKS = 48
_MAX_SPOT_CHECKS = 500
_CLOSEST_SPOT_CHECKS_S = 0.25
_SPOT_CHECK_PACKETS = 5


class FrameFormat(NamedTuple):
    rate: int
    layout: AudioLayout
    format: str
    """FFmpeg's name for the type of the samples."""

    @classmethod
    def of(cls, frame: AudioFrame) -> FrameFormat:
        return cls(frame.sample_rate, frame.layout, frame.format.name)

    @property
    def channels(self) -> int:
        return self.layout.nb_channels


def widest(shapes: Sequence[FrameFormat]) -> FrameFormat:
    """The shape of a block that holds any of these without loss."""
    fits_int16 = all(shape.format.removesuffix("p") in ("u8", "s16") for shape in shapes)
    layout = max(shapes, key=lambda shape: shape.channels).layout
    return FrameFormat(max(shape.rate for shape in shapes), layout, "s16" if fits_int16 else "flt")


def later_formats(stream: AudioStream, duration_s: float) -> Iterator[FrameFormat]:
    """The shapes at places all through the stream, found by seeking, which is far quicker than decoding it all."""
    import av

    if stream.codec_context.codec.canonical_name not in _CHANGEABLE_CODECS or not stream.time_base:
        return
    container = cast("InputContainer", stream.container)
    spacing_s = max(_CLOSEST_SPOT_CHECKS_S, duration_s / _SPOT_CHECKS)
    for time_s in islice(count(spacing_s, spacing_s), _MAX_SPOT_CHECKS):
        wanted_pts = (stream.start_time or 0) + int(time_s / stream.time_base)
        frames: list[AudioFrame] = []
        with suppress(av.FFmpegError):
            container.seek(wanted_pts, stream=stream, any_frame=True)
            for packet in islice(container.demux(stream), _SPOT_CHECK_PACKETS):
                with suppress(av.FFmpegError):  # A seek may land inside a frame.
                    frames += stream.codec_context.decode(packet)
        shapes = [FrameFormat.of(frame) for frame in frames[-3:]]
        if len(shapes) == 3 and shapes[0] == shapes[1] == shapes[2]:  # Damage can look like one frame of any shape.
            yield shapes[0]
        # The duration may be that of the first of several joined files.
        has_more = bool(frames) and (frames[-1].pts or 0) >= wanted_pts
        if time_s >= duration_s and not has_more:
            return


def block_dtype(shape: FrameFormat) -> np.dtype:
    return np.dtype(np.int16 if shape.format == "s16" else np.float32)


def as_block(frame: AudioFrame) -> Array:
    """A view of a frame whose shape came from `widest`."""
    shape = FrameFormat.of(frame)
    samples = np.frombuffer(cast(bytes, frame.planes[0]), block_dtype(shape), frame.samples * shape.channels)
    return samples.reshape(-1, shape.channels)


def copy_block(block: Array, audio: Audio) -> None:
    """Fills `audio`, shaped (channels, samples), from a block of the same length."""
    np.copyto(audio, block.T)
    if block.dtype == np.int16:
        audio *= _INT16_STEP
