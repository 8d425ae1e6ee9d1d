"""The export formats, and a streaming writer for them."""

from __future__ import annotations

import io
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from workbench.core.arrays import Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.io.decoding.container import open_container
from workbench.io.encoding.quantising import Quantiser
from workbench.io.encoding.speakers import Arrangement, LfeGuard, arrange, has_low_passed_lfe
from workbench.io.encoding.tags import NO_TAGS, Tags
from workbench.io.limits import MAX_CHANNELS, MAX_RATE

if TYPE_CHECKING:
    from soundfile import SoundFile

    from workbench.io.encoding.m4a import M4aFile

# Vorbis puts a whole write on the stack, and crashes on long ones.
BLOCK_SAMPLES = 32_768
# RIFF counts bytes in 32 bits. This leaves room for the header and the INFO list.
MAX_WAV_DATA_BYTES = 2**32 - 2**16
# FLAC counts a block's bytes in 24 bits, and a picture's block also holds its type and size.
MAX_FLAC_COVER_BYTES = 2**24 - 1024

BIT_RATES_KBPS = (64, 96, 128, 160, 192, 256, 320)
# Vorbis takes a quality from 0 to 10. These have the bit rates above as their nominal ones, in stereo at 44.1 kHz.
_VORBIS_QUALITIES = dict(zip(BIT_RATES_KBPS, (0, 2, 4, 5, 6, 8, 9), strict=True))
# At a constant bit rate, LAME turns its input down by these factors (`abr_switch_map` in its presets.c).
_LAME_GAINS = {64: 0.95, 96: 0.95, 128: 0.95, 160: 0.95, 192: 0.97, 256: 1.0, 320: 1.0}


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
    rate: int | None = None
    """The rate that the user asks for, in place of the audio's own."""
    bit_rate_kbps: int | None = None
    """One of `BIT_RATES_KBPS`. Only a lossy format has one."""

    @property
    def is_lossy(self) -> bool:
        return self.subtype in ("MPEG_LAYER_III", "VORBIS", "AAC")

    @property
    def description(self) -> str:
        return f"{self.label} at {self.bit_rate_kbps} kbit/s" if self.bit_rate_kbps else self.label

    def arrangement(self, rate: int, channels: int, speakers: Sequence[str] = ()) -> Arrangement:
        """How the format stores such audio. Raises if it cannot hold every channel whole, on its own speaker."""
        try:
            self._check_limits(rate, channels, speakers)
            return arrange(self.container, channels, speakers)
        except WorkbenchError as cause:
            advice = "; use WAV" if channels <= MAX_CHANNELS and rate <= MAX_RATE else ""
            raise WorkbenchError(f"{self.label} {cause}{advice}.") from None

    def holds_cover(self, tags: Tags) -> bool:
        if tags.cover and self.container == "M4A":
            return tags.cover.mime_type in ("image/jpeg", "image/png")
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
        rate = self.rate or rate
        return min((fit for fit in self.only_rates if fit >= rate), default=max(self.only_rates, default=rate))

    def stored_bit_rate(self, rate: int, channels: int) -> int | None:
        """The bit rate that is asked for, or the highest that the codec has for such audio."""
        if self.bit_rate_kbps and self.container == "MP3":
            return min(self.bit_rate_kbps, _mp3_bit_rate_range(rate)[1])
        if self.bit_rate_kbps and self.container == "M4A":
            return min(self.bit_rate_kbps, _MAX_AAC_BITS_PER_SAMPLE * rate * channels // 1000)
        return self.bit_rate_kbps


_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_AAC_RATES = (*_MP3_RATES, 64000, 88200, 96000)
_MAX_AAC_BITS_PER_SAMPLE = 6
# Lossy codecs decode to higher peaks than they were given. docs/export.md has the measurements.
_LOSSY_CEILING = 10 ** (-2.5 / 20)

_WAV16 = Format("wav16", "WAV (16-bit, dithered)", ".wav", 1 - 2**-15, "WAV", "PCM_16", integer_bits=16)
_WAV24 = Format("wav24", "WAV (24-bit)", ".wav", 1 - 2**-23, "WAV", "PCM_24", integer_bits=24)


def _flac(name: str, wav: Format) -> Format:
    label = wav.label.replace("WAV", "FLAC")
    return replace(wav, name=name, label=label, suffix=".flac", container="FLAC", max_channels=8, max_rate=655_350)


def _lossy(name: str, label: str, subtype: str, **limits: Any) -> Format:
    return Format(name, label, f".{name}", _LOSSY_CEILING, name.upper(), subtype, **limits)


FORMATS: dict[str, Format] = {
    format.name: format
    for format in (
        Format("wav", "WAV (32-bit float)", ".wav", None, "WAV", "FLOAT"),
        _WAV24,
        _WAV16,
        _flac("flac", _WAV24),
        _flac("flac16", _WAV16),
        _lossy("mp3", "MP3", "MPEG_LAYER_III", max_channels=2, only_rates=_MP3_RATES, bit_rate_kbps=320),
        _lossy("m4a", "M4A (AAC)", "AAC", max_channels=2, only_rates=_AAC_RATES, bit_rate_kbps=256),
        _lossy("ogg", "Ogg Vorbis", "VORBIS", max_rate=200_000, bit_rate_kbps=320),
    )
}


class AudioWriter:
    """Writes one file, from one thread at a time. The rate must be one that the format stores.

    `length`, in samples, only decides between WAV and RF64. `speakers` names the channels, if they have speakers.
    `while_tagging` is called often while the finished file is tagged, and may raise to cancel that.
    The dither follows from the audio's `name`, so an export can be repeated exactly, and stems do not share theirs.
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
        name: str = "",
    ) -> None:
        self._arrangement = format.arrangement(rate, channels, speakers)
        self._path = path
        self._format = format
        self._channels = channels
        self._tags = tags if format.holds_cover(tags) else replace(tags, cover=None)
        self._while_tagging = while_tagging
        self._lfe_guard = LfeGuard(rate) if has_low_passed_lfe(format.container, rate, channels) else None
        self._container = _container(format, channels * length, self._arrangement, self._tags)
        self._rate = rate
        self._quantiser = (
            Quantiser(format.integer_bits, zlib.crc32(ascii(name).encode())) if format.integer_bits else None
        )
        self._bit_rate_kbps = format.stored_bit_rate(rate, channels)
        self._gain = 1 / _LAME_GAINS[self._bit_rate_kbps] if self._bit_rate_kbps and format.container == "MP3" else 1.0
        with ExitStack() as opened:
            try:
                # Opened here because libsndfile calls every failure of the system "System error".
                self._file = opened.enter_context(path.open("w+b", buffering=0))
                self._sound = self._open_encoder()
            except OSError as error:
                raise cannot_write(path, error) from error
            except _encoder_errors() as error:
                raise self._failure(error) from error
            opened.pop_all()

    def _open_encoder(self) -> SoundFile | M4aFile:
        import soundfile

        from workbench.io.encoding.tagging import set_wav_info

        if self._container == "M4A":
            from workbench.io.encoding.m4a import M4aFile

            return M4aFile(self._path, self._rate, self._channels, self._bit_rate_kbps, self._format.integer_bits)
        with ExitStack() as opened:
            sound = soundfile.SoundFile(
                self._file.fileno(),
                "w",
                self._rate,
                self._channels,
                self._format.subtype,
                format=self._container,
                closefd=False,
                compression_level=_compression_level(self._container, self._rate, self._bit_rate_kbps),
                bitrate_mode="CONSTANT" if self._container == "MP3" else None,
            )
            opened.callback(sound.close)
            if self._format.container == "WAV":
                set_wav_info(sound, self._tags)
            opened.pop_all()
        return sound

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        with self._file:
            try:
                self._sound.close()
            except _encoder_errors() as closing_error:
                if error is None:
                    raise self._failure(closing_error) from closing_error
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
            if self._gain != 1:
                frames *= self._gain
            try:
                self._sound.write(self._quantiser.integers(frames) if self._quantiser else frames)
            except _encoder_errors() as error:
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
                write_tags(file, self._format.container, self._tags, self._rate, mask)
        except OSError as error:
            raise cannot_write(self._path, error) from error
        except MutagenError as error:
            # mutagen wraps the system's errors in its own.
            cause = error.__context__ if isinstance(error.__context__, OSError) else f"tagging it failed ({error})"
            raise cannot_write(self._path, cause) from error

    def _failure(self, error: Exception) -> WorkbenchError:
        self._require_room()
        cause = getattr(error, "error_string", None) or getattr(error, "strerror", "short write")
        return cannot_write(self._path, f"the encoder failed ({cause})")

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


def _encoder_errors() -> tuple[type[Exception], ...]:
    import av
    import soundfile

    return soundfile.LibsndfileError, av.FFmpegError, AssertionError  # soundfile asserts on a short write.


def _mp3_bit_rate_range(rate: int) -> tuple[int, int]:
    """The lowest and highest bit rate of MPEG-1, MPEG-2 or MPEG-2.5, whichever has this rate."""
    if rate >= 32_000:
        return 32, 320
    return (8, 160) if rate >= 16_000 else (8, 64)


def _compression_level(container: str, rate: int, bit_rate_kbps: int | None) -> float | None:
    """libsndfile takes a bit rate as a level from 0, which is the codec's best, to 1."""
    if bit_rate_kbps is None:
        return None
    if container == "OGG":
        return 1 - _VORBIS_QUALITIES[bit_rate_kbps] / 10
    lowest, highest = _mp3_bit_rate_range(rate)
    return (highest - bit_rate_kbps) / (highest - lowest)


def decoded_peak(path: Path, progress: Progress) -> float:
    """Measure the largest magnitude that a finished lossy file decodes to. All our lossy codecs decode to floats."""
    peak, size = 0.0, path.stat().st_size
    with open_container(path) as container:
        for packet in container.demux(audio=0):
            progress((packet.pos or 0) / size)
            for frame in packet.decode():
                peak = max(peak, float(np.abs(frame.to_ndarray()).max(initial=0)))
    return peak
