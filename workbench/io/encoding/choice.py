"""How a user wants files to be stored: in a format or like the source, at a rate, and at a bit rate."""

from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.io.decoding.container import open_container
from workbench.io.encoding.encoder import BIT_RATES_KBPS, FORMATS, Format
from workbench.io.limits import MAX_RATE

SAME = "same"
"""The name of the format that is the same as the source's."""
FORMAT_NAMES = (*FORMATS, SAME)
MIN_RATE = 8000

# For each lossy codec, the format that holds it, or else the nearest. The others become FLAC, and so lose no more.
_LOSSY_FORMATS = {"mp3": "mp3", "mp2": "mp3", "aac": "m4a", "vorbis": "ogg", "opus": "ogg"}


@dataclass(frozen=True)
class Encoding:
    format: str = "wav"
    rate: int | None = None
    """By default, the audio's own."""
    bit_rate_kbps: int | None = None
    """By default the format's own, or with `SAME` the source's."""

    def __post_init__(self) -> None:
        if self.format not in FORMAT_NAMES:
            raise WorkbenchError(f"there is no format {self.format!r}; there are: {', '.join(FORMAT_NAMES)}")
        if self.rate is not None and not (isinstance(self.rate, Integral) and MIN_RATE <= self.rate <= MAX_RATE):
            raise WorkbenchError(
                f"the rate must be a whole number of hertz from {MIN_RATE} to {MAX_RATE}, not {self.rate!r}"
            )
        if self.bit_rate_kbps is None:
            return
        if self.bit_rate_kbps not in BIT_RATES_KBPS:
            listed = ", ".join(map(str, BIT_RATES_KBPS))
            raise WorkbenchError(f"the bit rate must be one of {listed} kbit/s, not {self.bit_rate_kbps!r}")
        if self.format != SAME and not FORMATS[self.format].is_lossy:
            raise WorkbenchError(f"{FORMATS[self.format].label} has no bit rate to choose; only mp3, m4a and ogg do")

    def format_for(self, source: Path | None, stream: int = 0) -> tuple[Format, str]:
        """Return the format for what is made from this file, and a notice if it cannot be the same as asked."""
        if self.format != SAME:
            format, notice = FORMATS[self.format], ""
        elif source:
            format, notice = _format_like(source, stream)
        else:
            raise WorkbenchError(f"the format {SAME!r} needs a source file, and there is none")
        bit_rate_kbps = (self.bit_rate_kbps or format.bit_rate_kbps) if format.is_lossy else None
        return replace(format, rate=self.rate and int(self.rate), bit_rate_kbps=bit_rate_kbps), notice


def _format_like(path: Path, stream: int) -> tuple[Format, str]:
    """Find the file's own format, or else the nearest one that can be written."""
    with open_container(path) as container:
        decoder = container.streams.audio[stream].codec_context
        codec, samples = decoder.codec.canonical_name, decoder.format
        demuxer, is_stereo_at_most = container.format.name, decoder.channels <= 2
        stated_kbps = (decoder.bit_rate or container.bit_rate or 0) / 1000
    if codec in _LOSSY_FORMATS:
        format = replace(FORMATS[_LOSSY_FORMATS[codec]], bit_rate_kbps=_bit_rate_near(stated_kbps))
    elif codec == "alac" and is_stereo_at_most:
        format = _integers_in("M4A", "M4A (Apple Lossless, {})", ".m4a", samples.bits)
    elif demuxer == "aiff" and codec in ("pcm_s16be", "pcm_s16le", "pcm_s24be") and is_stereo_at_most:
        format = _integers_in("AIFF", "AIFF ({})", ".aif" if path.suffix.lower() == ".aif" else ".aiff", samples.bits)
    elif not codec.startswith(("pcm_", "adpcm_")):
        format = FORMATS["flac16" if samples.bits <= 16 else "flac"]
    elif samples.bits <= 16:
        format = FORMATS["wav16"]
    else:
        format = FORMATS["wav24" if "24" in codec else "wav"]
    if format.suffix == path.suffix.lower():
        return format, ""
    return format, f"The format of {shown(path.name)} cannot be written, so the files are {format.description}."


def _integers_in(container: str, label: str, suffix: str, decoded_bits: int) -> Format:
    """Make a lossless format that is written only to match a source. FFmpeg decodes 24 bits to 32."""
    wav, depth = (FORMATS["wav16"], "16-bit, dithered") if decoded_bits <= 16 else (FORMATS["wav24"], "24-bit")
    return replace(wav, name=SAME, label=label.format(depth), suffix=suffix, container=container, max_channels=2)


def _bit_rate_near(stated_kbps: float) -> int | None:
    """Return the lowest bit rate that is no worse. A file states a little more than its encoder was asked for."""
    if not stated_kbps:
        return None
    return min((kbps for kbps in BIT_RATES_KBPS if kbps >= 0.95 * stated_kbps), default=max(BIT_RATES_KBPS))
