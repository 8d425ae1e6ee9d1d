"""Decodes audio of any format, with PyAV."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read
from workbench.io.decoding.container import NOT_AUDIO, UNSUPPORTED_CODEC, Part, demuxer_name, open_container
from workbench.io.decoding.faults import Faults, Jump
from workbench.io.decoding.frames import frames_of
from workbench.io.decoding.parts import find_parts
from workbench.io.decoding.samples import FrameFormat, block_dtype, copy_block, later_formats, widest
from workbench.io.decoding.stated_length import StatedLength, stated_length
from workbench.io.decoding.timing import Timekeeper, lead_in_s
from workbench.io.decoding.tracks import stated_duration_s
from workbench.io.limits import MAX_CHANNELS, MAX_HOURS, MAX_RATE

if TYPE_CHECKING:
    from av import AudioFrame
    from av.audio.stream import AudioStream

# FFmpeg's duration for these can be wrong many times over, so it is no ground for refusal.
_GUESSING_DEMUXERS = {"aac", "mp3", "w64"}
_LONGEST_PADDING_SAMPLES = 4608


def read_audio(path: Path, stream: int = 0) -> tuple[Audio, int, str]:
    """One whole stream, its rate, and a notice: a sentence on what is wrong with the file, or ""."""
    try:
        with closing(Decoder(path, stream)) as decoder:
            blocks = list(decoder.blocks())
        audio = np.empty((decoder.channels, decoder.length), np.float32)
    except MemoryError as error:
        raise cannot_read(path, "it does not fit in memory") from error
    stop = decoder.length
    while blocks:  # Each block is freed as it is copied, so that the audio is never held twice.
        block = blocks.pop()
        copy_block(block, audio[:, stop - len(block) : stop])
        stop -= len(block)
    return audio, decoder.rate, decoder.notice


class Decoder:
    """One pass over one stream, on one thread at a time. Making it decodes a frame, so a bad file fails at once.

    `stream` counts the file's audio streams from 0. If the rate or the channels change along it, the most are taken.
    """

    def __init__(self, path: Path, stream: int = 0) -> None:
        self.path = path
        self.length = 0
        self.notice = ""
        """Set when `blocks` ends."""
        self._stream = stream
        self._faults = Faults()
        self._stated: dict[Part, StatedLength] = {}
        """Of each part that can be read."""
        with self._reporting():
            with open_container(path) as container:
                self._parts = find_parts(path, demuxer_name(container))
            shapes, duration_s = self._survey()
        self._shape = widest(shapes)
        self.rate, self.channels, self.dtype = self._shape.rate, self._shape.channels, block_dtype(self._shape)
        self._check_shape(self.rate, self.channels)
        names = tuple(channel.name for channel in self._shape.layout.channels)
        self.channel_names = () if "NONE" in names else names
        self.expected_length = round(duration_s * self.rate) or None
        if self._parts[0].demuxer not in _GUESSING_DEMUXERS:
            self._check_length(self.expected_length or 0)
        self._blocks = self._all_blocks()

    def close(self) -> None:
        self._blocks.close()

    def blocks(self) -> Iterator[Array]:
        """The audio in blocks shaped (samples, channels), of `dtype`, with silence in place of what is missing."""
        return self._blocks

    def _survey(self) -> tuple[list[FrameFormat], float]:
        """The shapes of the parts' frames, which know better than a header does; and the likely duration."""
        shapes: list[FrameFormat] = []
        duration_s = 0.0
        refusals = []
        for part in self._parts:
            try:
                with self._opened(part) as audio:
                    first = self._first_frame(part, audio)
                    stated_s = stated_duration_s(audio) or 0.0
                    duration_s += lead_in_s(audio) + stated_s
                    shapes += [FrameFormat.of(first), *later_formats(audio, stated_s)]
                    self._stated[part] = stated_length(self.path, part, audio, first)
            except WorkbenchError as error:
                refusals.append(error)
        if not shapes:
            raise refusals[0]
        return shapes, duration_s

    def _first_frame(self, part: Part, audio: AudioStream) -> AudioFrame:
        is_sound = bool(audio.codec_context.sample_rate)
        for frame in frames_of(self.path, part, audio):
            if frame is None:
                is_sound = False
            elif frame.samples:
                return frame
        raise cannot_read(self.path, "it holds no samples" if is_sound else NOT_AUDIO)

    @contextmanager
    def _opened(self, part: Part, unparsed: bool = False) -> Iterator[AudioStream]:
        with open_container(self.path, part, unparsed) as container:
            streams = container.streams.audio
            if not streams:
                raise cannot_read(self.path, "it holds no audio")
            if not 0 <= self._stream < len(streams):
                raise cannot_read(self.path, f"it has no audio track {self._stream + 1}; the last is {len(streams)}")
            codec = streams[self._stream].codec_context
            if codec is None:
                raise cannot_read(self.path, UNSUPPORTED_CODEC)
            self._check_shape(codec.sample_rate, codec.layout.nb_channels)
            yield streams[self._stream]

    def _all_blocks(self) -> Generator[Array]:
        with self._reporting():
            for part in self._parts:
                if part in self._stated:
                    with self._opened(part, unparsed=part.demuxer == "aac") as audio:
                        yield from self._part_blocks(part, audio)
                elif part.demuxer != "mp3":  # There, a part with no audio is a tag that stands alone.
                    self._faults.damage.append(Jump(self.length / self.rate, 0.0, is_exact=False))
        self.notice = self._faults.notice(self.path)

    def _part_blocks(self, part: Part, audio: AudioStream) -> Iterator[Array]:
        offset_s = self.length / self.rate
        stated = self._stated[part]
        promised_s = lead_in_s(audio) + stated.duration_s if stated.duration_s else None
        timekeeper = Timekeeper(audio, part.demuxer, self._faults, offset_s)
        starts_at_zero = stated.lost_its_start or (part.demuxer == "flac" and bool(audio.duration))
        blocks = timekeeper.blocks(frames_of(self.path, part, audio), self._shape, starts_at_zero)
        if promised_s and stated.is_followed_by_padding:
            blocks = _without_padding(blocks, round(promised_s * self.rate))
        for block in blocks:
            yield self._counted(block)

        read_s = self.length / self.rate
        missing_s = offset_s + promised_s - read_s - 0.5 / self.rate if promised_s else math.inf
        # Damage of unknown length accounts for a shortfall too.
        is_accounted_for = not timekeeper.ends_in_damage and not all(jump.is_exact for jump in self._faults.damage)
        if promised_s and missing_s > stated.slack_s and not is_accounted_for:
            self._faults.add_cut(read_s, offset_s + promised_s)
        elif stated.breaks_off or (timekeeper.ends_in_damage and missing_s > 0):
            self._faults.add_cut(read_s, None)
        if stated.stale_duration_s is not None:
            self._faults.add_stale_header(read_s, offset_s + stated.stale_duration_s)

    def _counted(self, block: Array) -> Array:
        if block.dtype.kind == "f" and not (is_finite := np.isfinite(block)).all():
            if not self._faults.bad_samples:
                self._faults.first_bad_sample_s = (self.length + int(is_finite.all(axis=1).argmin())) / self.rate
            self._faults.bad_samples += int(np.count_nonzero(~is_finite))
            block = np.where(is_finite, block, np.float32(0))
        self.length += len(block)
        self._check_length(self.length)
        return block

    def _check_shape(self, rate: int, channels: int) -> None:
        if channels > MAX_CHANNELS:
            raise cannot_read(self.path, f"it has {channels} channels, and the limit is {MAX_CHANNELS}")
        if rate > MAX_RATE:
            raise cannot_read(self.path, f"its sample rate is {rate} Hz, and the limit is {MAX_RATE} Hz")

    def _check_length(self, samples: int) -> None:
        if samples > MAX_HOURS * 3600 * self.rate:
            raise cannot_read(self.path, f"it is longer than the limit of {MAX_HOURS} hours")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        import av

        try:
            yield
        except OSError as error:
            raise cannot_read(self.path, error) from error
        except av.FFmpegError as error:
            raise cannot_read(self.path, NOT_AUDIO) from error


def _without_padding(blocks: Iterable[Array], length: int) -> Iterator[Array]:
    """The first `length` samples. If more follows than a codec pads with, the length was wrong: all is given."""
    surplus: list[Array] = []
    position = 0
    for block in blocks:
        wanted = max(0, length - position)
        position += len(block)
        if wanted:
            yield block[:wanted]
        if position > length:
            surplus.append(block[wanted:])
        if position > length + _LONGEST_PADDING_SAMPLES:
            yield from surplus
            surplus.clear()
