"""Decodes audio of any format, with PyAV. Importing this module loads FFmpeg."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av import AudioFrame
from av.audio.stream import AudioStream

from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read
from workbench.io.decoding.container import NOT_AUDIO, UNSUPPORTED_CODEC, Part, open_container
from workbench.io.decoding.faults import Faults, Jump
from workbench.io.decoding.frames import FrameFormat, frames_of, later_formats, widest
from workbench.io.decoding.parts import find_parts
from workbench.io.decoding.stated_length import StatedLength, stated_length
from workbench.io.decoding.timing import Timekeeper, lead_in_s
from workbench.io.decoding.tracks import stated_duration_s
from workbench.io.limits import MAX_CHANNELS, MAX_HOURS, MAX_RATE

# FFmpeg's duration for these can be wrong many times over, so it is no ground for refusal.
_GUESSING_DEMUXERS = {"aac", "mp3", "w64"}
_MAX_PADDING_SAMPLES = 4608


class Decoder:
    """One pass over one stream, on one thread at a time. Making it decodes a frame, so a bad file fails at once.

    `stream` counts the file's audio streams from 0. If the rate or the channels change along it, the most are taken.
    """

    def __init__(self, path: Path, stream: int = 0) -> None:
        self.path = path
        self.length = 0
        self.notice = ""
        """It is set when `blocks` ends."""
        self._stream = stream
        self._faults = Faults()
        self._stated: dict[Part, StatedLength] = {}
        """Only the parts that can be read have an entry."""
        with self._reporting():
            self._parts = find_parts(path)
            formats, duration_s = self._survey()
        self._format = widest(formats)
        self.rate, self.channels, self.dtype = self._format.rate, self._format.channels, self._format.dtype
        self._check_limits(self.rate, self.channels)
        names = tuple(channel.name for channel in self._format.layout.channels)
        self.channel_names = () if "NONE" in names else names
        self.expected_length = round(duration_s * self.rate) or None
        if self._parts[0].demuxer not in _GUESSING_DEMUXERS:
            self._check_length(self.expected_length or 0)
        self._blocks = self._all_blocks()

    def close(self) -> None:
        self._blocks.close()

    def blocks(self) -> Iterator[Array]:
        """Yield blocks shaped (samples, channels), of `dtype`, with silence in place of what is missing."""
        return self._blocks

    def _survey(self) -> tuple[list[FrameFormat], float]:
        """Find the formats of the parts' frames, which know better than a header does, and the likely duration."""
        formats: list[FrameFormat] = []
        duration_s = 0.0
        refusals = []
        for part in self._parts:
            try:
                with self._opened(part) as audio:
                    first = self._first_frame(part, audio)
                    stated_s = stated_duration_s(audio) or 0.0
                    duration_s += lead_in_s(audio) + stated_s
                    formats += [FrameFormat.of(first), *later_formats(audio, stated_s)]
                    self._stated[part] = stated_length(self.path, part, audio, first)
            except WorkbenchError as error:
                refusals.append(error)
        if not formats:
            raise refusals[0]
        return formats, duration_s

    def _first_frame(self, part: Part, audio: AudioStream) -> AudioFrame:
        is_intact = bool(audio.codec_context.sample_rate)
        for frame in frames_of(self.path, part, audio):
            if frame is None:
                is_intact = False
            elif frame.samples:
                return frame
        raise cannot_read(self.path, "it holds no samples" if is_intact else NOT_AUDIO)

    @contextmanager
    def _opened(self, part: Part, to_decode: bool = False) -> Iterator[AudioStream]:
        with open_container(self.path, part, to_decode) as container:
            streams = container.streams.audio
            if not streams:
                raise cannot_read(self.path, "it holds no audio")
            if not 0 <= self._stream < len(streams):
                raise cannot_read(self.path, f"it has no audio track {self._stream + 1}; the last is {len(streams)}")
            codec = streams[self._stream].codec_context
            if codec is None:
                raise cannot_read(self.path, UNSUPPORTED_CODEC)
            self._check_limits(codec.sample_rate, codec.layout.nb_channels)
            yield streams[self._stream]

    def _all_blocks(self) -> Generator[Array]:
        with self._reporting():
            for part in self._parts:
                if part in self._stated:
                    with self._opened(part, to_decode=True) as audio:
                        yield from self._part_blocks(part, audio)
                elif part.demuxer != "mp3":  # There, a part with no audio is a tag that stands alone.
                    self._faults.damage.append(Jump(self.length / self.rate, 0.0, is_exact=False))
        self.notice = self._faults.notice(self.path)

    def _part_blocks(self, part: Part, audio: AudioStream) -> Iterator[Array]:
        offset_s = self.length / self.rate
        stated = self._stated[part]
        stated_s = lead_in_s(audio) + stated.duration_s if stated.duration_s else None
        timekeeper = Timekeeper(audio, part.demuxer, self._faults, offset_s)
        starts_at_zero = stated.lost_its_start or (part.demuxer == "flac" and bool(audio.duration))
        blocks = timekeeper.blocks(frames_of(self.path, part, audio), self._format, starts_at_zero)
        if stated_s and stated.is_followed_by_padding:
            blocks = _without_padding(blocks, round(stated_s * self.rate))
        for block in blocks:
            yield self._counted(block)

        read_s = self.length / self.rate
        missing_s = offset_s + stated_s - read_s - 0.5 / self.rate if stated_s else math.inf
        # Damage of unknown length accounts for a shortfall too.
        is_accounted_for = not timekeeper.ends_in_damage and not all(jump.is_exact for jump in self._faults.damage)
        if stated_s and missing_s > stated.slack_s and not is_accounted_for:
            self._faults.add_cut(read_s, offset_s + stated_s)
        elif stated.breaks_off or (timekeeper.ends_in_damage and missing_s > 0):
            self._faults.add_cut(read_s, None)
        if stated.stale_duration_s is not None:
            self._faults.add_stale_header(read_s, offset_s + stated.stale_duration_s)

    def _counted(self, block: Array) -> Array:
        """Add a block to the length, and replace its NaN and infinite samples with zero."""
        if block.dtype.kind == "f" and not (is_finite := np.isfinite(block)).all():
            if not self._faults.bad_samples:
                self._faults.first_bad_sample_s = (self.length + int(is_finite.all(axis=1).argmin())) / self.rate
            self._faults.bad_samples += int(np.count_nonzero(~is_finite))
            block = np.where(is_finite, block, np.float32(0))
        self.length += len(block)
        self._check_length(self.length)
        return block

    def _check_limits(self, rate: int, channels: int) -> None:
        if channels > MAX_CHANNELS:
            raise cannot_read(self.path, f"it has {channels} channels, and the limit is {MAX_CHANNELS}")
        if rate > MAX_RATE:
            raise cannot_read(self.path, f"its sample rate is {rate} Hz, and the limit is {MAX_RATE} Hz")

    def _check_length(self, samples: int) -> None:
        if samples > MAX_HOURS * 3600 * self.rate:
            raise cannot_read(self.path, f"it is longer than the limit of {MAX_HOURS} hours")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise cannot_read(self.path, error) from error
        except av.FFmpegError as error:
            raise cannot_read(self.path, NOT_AUDIO) from error


def _without_padding(blocks: Iterable[Array], length: int) -> Iterator[Array]:
    """Cut the blocks to `length` samples. If more follows than a codec pads with, the length was wrong: keep all."""
    surplus: list[Array] = []
    position = 0
    for block in blocks:
        wanted = max(0, length - position)
        position += len(block)
        if wanted:
            yield block[:wanted]
        if position > length:
            surplus.append(block[wanted:])
        if position > length + _MAX_PADDING_SAMPLES:
            yield from surplus
            surplus.clear()
