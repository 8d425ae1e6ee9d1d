"""Opens a file with FFmpeg, or says why it cannot be opened."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from workbench.files.messages import cannot_read
from workbench.files.reading import reading

if TYPE_CHECKING:
    from av.container import InputContainer

NOT_AUDIO = "it is damaged, or not audio in a known format"

# FFmpeg goes by content, not by suffix, and its playlist formats (concat, hls, dash, sdp…) open whatever they name.
# Each of these holds its own audio.
_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,eac3,flac,flv,iff,ircam,loas,matroska,mlp,mov,mp3,mpc,mpc8,"
    "mpeg,mpegts,mxf,nistsphere,ogg,oma,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wv"
)
_OPTIONS = {
    "format_whitelist": _DEMUXERS,
    "protocol_whitelist": "file",
    "export_all": "1",  # An MP4 then shows all of its tags, among them the names of its stems.
    # WAV packets this large make the cost per packet vanish, and still fit the processor's cache.
    "max_size": str(2**19),
}
# FFmpeg searches 32 packets of a 16-bit WAV for compressed audio in disguise, which is slow with large packets.
_WAV_OPTIONS = {"max_probe_packets": "1"}


def open_container(path: Path, unparsed: bool = False) -> InputContainer:
    """`unparsed` gives the packets as the demuxer found them, with their true positions in the file."""
    import av

    with reading(path) as file:
        magic, size = file.read(4), file.seek(0, 2)
    if not magic:
        raise cannot_read(path, "the file is empty")

    options = _OPTIONS | (_WAV_OPTIONS if magic in (b"RIFF", b"RF64") else {})
    if magic == b"RIFF" and size > 2**32 + 8:
        options["ignore_length"] = "1"  # Its 32-bit length has wrapped around.
    if unparsed:
        options["fflags"] = "+noparse"
    try:
        # Without the prefix, a name with a colon reads as a protocol.
        return av.open(f"file:{path}", container_options=options, metadata_errors="surrogateescape")
    except av.FFmpegError as error:
        raise cannot_read(path, NOT_AUDIO) from error
