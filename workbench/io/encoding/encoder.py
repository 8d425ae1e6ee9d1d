"""The export formats, and a streaming writer for them."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.io.encoding.speakers import Arrangement, LfeGuard, arrange, has_low_passed_lfe
from workbench.io.encoding.tags import NO_TAGS, Tags
from workbench.io.limits import MAX_CHANNELS, MAX_RATE

# Vorbis puts a whole write on the stack, and crashes on long ones.
BLOCK_SAMPLES = 32_768
# RIFF counts bytes in 32 bits. This leaves room for the header and the INFO list.
MAX_WAV_DATA_BYTES = 2**32 - 2**16
# FLAC counts a block's bytes in 24 bits, and a picture's block also holds its type and size.
MAX_FLAC_COVER_BYTES = 2**24 - 1024


@dataclass(frozen=True)
class Format:
    name: str
    label: str
    suffix: str
    ceiling: float | None
    """The largest sample magnitude that is stored without clipping; None if there is no such limit."""
    container: str
    subtype: str
    integer_bits: int | None = None
    max_channels: int = MAX_CHANNELS
    max_rate: int = MAX_RATE
    only_rates: tuple[int, ...] = ()
    """If given, audio at any other rate is resampled."""
    compression_level: float | None = None

    def arrangement(self, rate: int, channels: int, speakers: Sequence[str] = ()) -> Arrangement:
        """How the format stores such audio. Raises if it cannot hold every channel whole, on its own speaker."""
        try:
            self._check_limits(rate, channels, speakers)
            return arrange(self.container, channels, speakers)
        except WorkbenchError as cause:
            advice = "; use WAV" if channels <= MAX_CHANNELS and rate <= MAX_RATE else ""
            raise WorkbenchError(f"{self.label} {cause}{advice}.") from None

    def holds_cover(self, tags: Tags) -> bool:
        return not (self.container == "FLAC" and tags.cover and len(tags.cover.data) > MAX_FLAC_COVER_BYTES)

    def _check_limits(self, rate: int, channels: int, speakers: Sequence[str]) -> None:
        if channels > self.max_channels:
            cause = f"holds at most {self.max_channels} channels, not {channels}"
        elif rate > self.max_rate:
            cause = f"holds sample rates up to {self.max_rate} Hz, not {rate} Hz"
        elif self.container == "FLAC" and rate > 65_535 and rate % 10:
            cause = f"holds sample rates above 65535 Hz only in steps of 10 Hz, not {rate} Hz"
        elif has_low_passed_lfe(self.container, rate, channels) and "LFE" not in speakers:
            cause = "would take the fourth of six channels for an LFE, and keep only its bass"
        else:
            return
        raise WorkbenchError(cause)

    def stored_rate(self, rate: int) -> int:
        """The rate of the file that audio at `rate` becomes: the nearest that loses no bandwidth, or the highest."""
        return min((fit for fit in self.only_rates if fit >= rate), default=max(self.only_rates, default=rate))


_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
# Lossy codecs decode to higher peaks than they were given. docs/export.md has the measurements.
_LOSSY_CEILING = 10 ** (-2.5 / 20)

FORMATS: dict[str, Format] = {
    format.name: format
    for format in (
        Format("wav", "WAV (32-bit float)", ".wav", None, "WAV", "FLOAT"),
        Format("wav24", "WAV (24-bit)", ".wav", 1 - 2**-23, "WAV", "PCM_24", integer_bits=24),
        Format("wav16", "WAV (16-bit)", ".wav", 1 - 2**-15, "WAV", "PCM_16", integer_bits=16),
        Format(
            "flac",
            "FLAC (24-bit)",
            ".flac",
            1 - 2**-23,
            "FLAC",
            "PCM_24",
            integer_bits=24,
            max_channels=8,
            max_rate=655_350,
        ),
        Format("ogg", "Ogg Vorbis", ".ogg", _LOSSY_CEILING, "OGG", "VORBIS", max_rate=200_000, compression_level=0.1),
        Format(
            "mp3",
            "MP3",
            ".mp3",
            _LOSSY_CEILING,
            "MP3",
            "MPEG_LAYER_III",
            max_channels=2,
            only_rates=_MP3_RATES,
            compression_level=0.0,
        ),
    )
}


class AudioWriter:
    """Writes one file, from one thread at a time.

    `length`, in samples, only decides between WAV and RF64. `speakers` names the channels, if they have speakers.
    `while_tagging` is called often while the finished file is tagged, and may raise to cancel that.
    """

    def __init__(
        self,
        path: Path,
        format: Format,
        rate: int,
        channels: int,
        length: int,
        speakers: Sequence[str] = (),
        tags: Tags = NO_TAGS,
        while_tagging: Callable[[], object] = lambda: None,
    ) -> None:
        import soundfile
        import soxr

        from workbench.io.encoding.tagging import set_wav_info

        self._arrangement = format.arrangement(rate, channels, speakers)
        self._path = path
        self._format = format
        self._channels = channels
        self._tags = tags if format.holds_cover(tags) else replace(tags, cover=None)
        self._while_tagging = while_tagging
        self._lfe_guard = LfeGuard(rate) if has_low_passed_lfe(format.container, rate, channels) else None
        self._container = _container(format, channels * length, self._arrangement, self._tags)
        stored_rate = format.stored_rate(rate)
        self._resampler = soxr.ResampleStream(rate, stored_rate, channels) if stored_rate != rate else None
        with ExitStack() as opened:
            try:
                # Opened here because libsndfile calls every failure of the system "System error".
                self._file = opened.enter_context(path.open("w+b", buffering=0))
                self._sound = soundfile.SoundFile(
                    self._file.fileno(),
                    "w",
                    stored_rate,
                    channels,
                    format.subtype,
                    format=self._container,
                    closefd=False,
                    compression_level=format.compression_level,
                    bitrate_mode=_bitrate_mode(format, stored_rate),
                )
                opened.callback(self._sound.close)
                if format.container == "WAV":
                    set_wav_info(self._sound, self._tags)
            except OSError as error:
                raise cannot_write(path, error) from error
            except soundfile.LibsndfileError as error:
                raise self._failure(error) from error
            opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        import soundfile

        with self._file:
            try:
                if error is None and self._resampler:
                    self._store(self._resampler.resample_chunk(np.empty((0, self._channels), np.float32), last=True))
            finally:
                with suppress(soundfile.LibsndfileError):
                    self._sound.close()
            if error is None:
                # libsndfile does not report a failure to write the encoder's last bytes.
                self._require_room()
                if self._lfe_guard:
                    self._lfe_guard.check()
                self._add_metadata()

    def write(self, audio: Audio) -> None:
        """Appends a block of any length. Integer formats clip what passes their ceiling."""
        if audio.ndim != 2 or len(audio) != self._channels:
            raise ValueError(f"Expected {self._channels} channels, got an array shaped {audio.shape}")
        for start in range(0, audio.shape[1], BLOCK_SAMPLES):
            block = audio[:, start : start + BLOCK_SAMPLES]
            frames = np.stack([block[channel] for channel in self._arrangement.order], axis=1, dtype=np.float32)
            if not np.isfinite(frames).all():
                raise cannot_write(self._path, "the audio holds samples that are NaN or infinite")
            if self._lfe_guard:
                self._lfe_guard.measure(frames[:, -1])
            self._store(self._resampler.resample_chunk(frames) if self._resampler else frames)

    def _store(self, frames: Array) -> None:
        import soundfile

        bits = self._format.integer_bits
        try:
            self._sound.write(_quantised(frames, bits) if bits else frames)
        except (soundfile.LibsndfileError, AssertionError) as error:  # soundfile asserts on a short write.
            raise self._failure(error) from error

    def _add_metadata(self) -> None:
        """Add the tags and the channel mask to the finished file."""
        from mutagen import MutagenError

        from workbench.io.encoding.tagging import set_channel_mask, write_tags

        mask = self._arrangement.mask
        try:
            with io.BufferedRandom(_PollingFile(self._file.fileno(), self._while_tagging)) as file:
                if mask is not None and self._container in ("WAVEX", "RF64"):
                    set_channel_mask(file, mask)
                write_tags(file, self._format.container, self._tags, self._sound.samplerate, mask)
        except OSError as error:
            raise cannot_write(self._path, error) from error
        except MutagenError as error:
            # mutagen wraps the system's errors in its own.
            cause = error.__context__ if isinstance(error.__context__, OSError) else f"tagging it failed ({error})"
            raise cannot_write(self._path, cause) from error

    def _failure(self, error: Exception) -> WorkbenchError:
        self._require_room()
        return cannot_write(self._path, f"the encoder failed ({getattr(error, 'error_string', 'short write')})")

    def _require_room(self) -> None:
        """Lets the system name the cause: a file that ran out of room cannot take one more byte."""
        try:
            size = self._file.seek(0, 2)
            self._file.write(b"\0")
            self._file.truncate(size)
        except OSError as error:
            raise cannot_write(self._path, error) from error


class _PollingFile(io.FileIO):
    """Calls `poll` before each read. Tags go in front of compressed audio, and moving hours of that takes seconds."""

    def __init__(self, descriptor: int, poll: Callable[[], object]) -> None:
        super().__init__(descriptor, "r+", closefd=False)
        self._poll = poll

    def readinto(self, buffer: Any) -> int:
        self._poll()
        return super().readinto(buffer)


def _container(format: Format, samples: int, arrangement: Arrangement, tags: Tags) -> str:
    """libsndfile's name for the container of this many samples, counted over all channels."""
    if format.container != "WAV":
        return format.container
    tag_bytes = sum(len(text.encode()) for text in tags.text.values()) + (len(tags.cover.data) if tags.cover else 0)
    if samples * (format.integer_bits or 32) // 8 + tag_bytes > MAX_WAV_DATA_BYTES:
        return "RF64"
    # Only the extensible header can name speakers, but some players refuse it, so it is used only for that.
    return "WAVEX" if arrangement.mask else "WAV"


def _bitrate_mode(format: Format, rate: int) -> str | None:
    """MP3 overshoots least at a constant 320 kbit/s. Low rates stop at 160, where that mode is 5% too quiet."""
    if format.container != "MP3":
        return None
    return "CONSTANT" if rate >= 32_000 else "VARIABLE"


def _quantised(frames: Array, bits: int) -> Array:
    """Rounds to the nearest step, where libsndfile would round down."""
    full_scale = 2 ** (bits - 1)
    steps = np.clip(frames, -1, 1 - 1 / full_scale)
    steps *= full_scale
    np.rint(steps, out=steps)
    return steps.astype(np.int16) if bits == 16 else steps.astype(np.int32) << (32 - bits)
