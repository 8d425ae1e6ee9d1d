"""Decodes audio of any format, with PyAV."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from workbench.arrays import Array, Audio
from workbench.files import ogg
from workbench.files.container import NOT_AUDIO, open_container
from workbench.files.frames import Gap, timed_frames
from workbench.files.headers import demuxer_name, estimated_length, promised_length
from workbench.files.limits import MAX_CHANNELS, MAX_HOURS, MAX_RATE
from workbench.files.messages import cannot_read, clock, shown
from workbench.files.mpeg import counted_frames
from workbench.files.samples import BLOCK_SAMPLES, block_dtype, copy_block, gathered

if TYPE_CHECKING:
    from av import AudioFrame
    from av.audio.stream import AudioStream


def audio_streams(path: Path) -> int:
    """How many audio streams the file holds: five for a .stem.mp4, none for a silent film."""
    with open_container(path) as container:
        return len(container.streams.audio)


def read_audio(path: Path, stream: int = 0) -> tuple[Audio, int, str]:
    """One whole stream, its rate, and a notice: a sentence on what is missing from the file, or ""."""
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
    """One pass over one stream, on one thread at a time. Making it decodes a frame, so a bad file fails at once."""

    def __init__(self, path: Path, stream: int = 0) -> None:
        self.path = path
        self.length = 0
        self.notice = ""
        """Set when `blocks` ends."""
        self._gaps: list[tuple[int, Gap]] = []
        self._trimmed_length: int | None = None
        with ExitStack() as self._opened, self._reporting():
            audio = self._chosen(stream)
            self._demuxer = demuxer_name(audio)
            self._first, self._pieces = self._start(audio)
            self.rate: int = self._first.sample_rate
            self.channels: int = self._first.layout.nb_channels
            self._check_shape(self.rate, self.channels)
            names = tuple(channel.name for channel in self._first.layout.channels)
            self.channel_names = () if "NONE" in names else names
            self.dtype = block_dtype(self._first)
            self._promise = promised_length(path, audio, self.rate)
            self.expected_length = estimated_length(audio, self.rate)
            # A guess from the bit rate can be wrong many times over, so it is no ground for refusal.
            if self._promise or self._demuxer not in ("mp3", "aac"):
                self._check_length(self.expected_length or 0)
            self._opened = self._opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def blocks(self) -> Iterator[Array]:
        """The audio in blocks shaped (samples, channels), of `dtype`, with silence in place of what is damaged."""
        pending: list[Gap] = []
        with self._reporting():
            for piece in gathered(self._pieces, self._first):
                if isinstance(piece, Gap):
                    pending.append(piece)
                    continue
                for gap in pending:
                    self._gaps.append((self.length, gap))
                    for done in range(0, gap.samples, BLOCK_SAMPLES):
                        size = min(BLOCK_SAMPLES, gap.samples - done)
                        yield self._counted(np.zeros((size, self.channels), self.dtype))
                pending.clear()
                block = piece[: self._trimmed_length - self.length] if self._trimmed_length else piece
                if len(block):
                    yield self._counted(block)
            faults = [fault for fault in (self._damage(), self._shortfall(broke_off=bool(pending))) if fault]
        self.notice = f"{shown(self.path.name)} {', and '.join(faults)}." if faults else ""

    def _chosen(self, index: int, unparsed: bool = False) -> AudioStream:
        streams = self._opened.enter_context(open_container(self.path, unparsed)).streams.audio
        if not streams:
            raise cannot_read(self.path, "it holds no audio")
        if not 0 <= index < len(streams):
            raise cannot_read(self.path, f"it has no audio stream {index}; they run from 0 to {len(streams) - 1}")
        codec = streams[index].codec_context
        if codec is None:
            raise cannot_read(self.path, "its audio codec is not supported")
        self._check_shape(codec.sample_rate, codec.layout.nb_channels)
        if codec.name == "flac":
            codec.options = {"err_detect": "crccheck+explode"}  # Otherwise a damaged frame decodes to loud noise.
        return streams[index]

    def _start(self, audio: AudioStream) -> tuple[AudioFrame, Iterator[AudioFrame | Gap]]:
        """The first frame, which knows the rate and layout better than a header does; and every piece, it included."""
        if self._demuxer == "mp3":
            pieces = counted_frames(self.path, audio)
        elif self._demuxer == "aac":
            pieces = counted_frames(self.path, self._chosen(0, unparsed=True))
        elif self._demuxer == "ogg" and audio.codec_context.name == "vorbis" and ogg.has_one_audio_page(self.path):
            # FFmpeg cuts such a clip up to a block too short or too long, so its priming and padding are cut here.
            audio.codec_context.options = {"flags2": "+skip_manual"}
            self._trimmed_length = audio.duration
            pieces = islice(timed_frames(audio, starts_at_zero=False), 1, None)
        else:
            pieces = timed_frames(audio, starts_at_zero=self._demuxer == "flac" and bool(audio.duration))
        gaps: list[Gap] = []
        for piece in pieces:
            if isinstance(piece, Gap):
                gaps.append(piece)
            elif piece.samples:
                return piece, chain(gaps, [piece], pieces)
        is_sound = audio.codec_context.sample_rate and not gaps
        raise cannot_read(self.path, "it holds no samples" if is_sound else NOT_AUDIO)

    def _check_shape(self, rate: int, channels: int) -> None:
        if channels > MAX_CHANNELS:
            raise cannot_read(self.path, f"it has {channels} channels, and the limit is {MAX_CHANNELS}")
        if rate > MAX_RATE:
            raise cannot_read(self.path, f"its sample rate is {rate} Hz, and the limit is {MAX_RATE} Hz")

    def _check_length(self, samples: int) -> None:
        if samples > MAX_HOURS * 3600 * self.rate:
            raise cannot_read(self.path, f"it is longer than the limit of {MAX_HOURS} hours")

    def _counted(self, block: Array) -> Array:
        if block.dtype.kind == "f" and not np.isfinite(block).all():
            position = self.length + int(np.isfinite(block).all(axis=1).argmin())
            raise cannot_read(self.path, f"the sample at {clock(position / self.rate)} is NaN or infinite")
        self.length += len(block)
        self._check_length(self.length)
        return block

    def _damage(self) -> str:
        if not self._gaps:
            if self._demuxer == "ogg" and not ogg.starts_properly(self.path):
                return "is damaged near its start: audio is missing there, so the rest comes early"
            return ""
        first = clock(self._gaps[0][0] / self.rate)
        where = f"at {first}" if len(self._gaps) == 1 else f"in {len(self._gaps)} places, first at {first}"
        seconds = sum(gap.samples for _, gap in self._gaps) / self.rate
        if seconds < 0.001:
            return f"is damaged {where}: audio may be missing there, and what follows shifted"
        doubt = "" if all(gap.exact for _, gap in self._gaps) else " (an estimate, so what follows may be shifted)"
        return f"is damaged {where}: {seconds:.3f} s of silence stands in for what is missing{doubt}"

    def _shortfall(self, broke_off: bool) -> str:
        read = clock(self.length / self.rate)
        if self._promise:
            if self.length < self._promise.samples - self._promise.slack:
                return f"is cut short: {read} of the promised {clock(self._promise.samples / self.rate)} could be read"
            if self.length >= self._promise.samples:
                return ""
        if broke_off or (self._demuxer == "ogg" and not ogg.ends_properly(self.path)):
            return f"is cut short: it breaks off after {read}"
        return ""

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        import av

        try:
            yield
        except OSError as error:
            raise cannot_read(self.path, error) from error
        except av.FFmpegError as error:
            raise cannot_read(self.path, NOT_AUDIO) from error
