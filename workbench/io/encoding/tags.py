"""Reads what a file says about its music, as far as that is also true of a stem.

Only the fields listed here are read. That leaves out whatever describes the input's own samples or identifies the
recording: ReplayGain, gapless data, checksums, length, encoder, fingerprints, ISRC and UMID.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from workbench.core.messages import cannot_read
from workbench.io.decoding.container import open_container
from workbench.io.decoding.tracks import is_cover

if TYPE_CHECKING:
    from av.container import InputContainer
    from mutagen.id3 import ID3

Value = TypeVar("Value")

_DAY_S = 24 * 3600
_COVER_TYPES = {
    "mjpeg": "image/jpeg",
    "png": "image/png",
    "gif": "image/gif",
    "bmp": "image/bmp",
    "tiff": "image/tiff",
    "webp": "image/webp",
}


@dataclass(frozen=True)
class Field:
    id3_frame: str
    aliases: tuple[str, ...] = ()
    """The names under which FFmpeg reports it, besides its Vorbis name and its ID3 frame."""


FIELDS = {
    "title": Field("TIT2"),
    "subtitle": Field("TIT3"),
    "artist": Field("TPE1", ("author",)),
    "album": Field("TALB"),
    "albumartist": Field("TPE2", ("album_artist", "album artist")),
    "composer": Field("TCOM"),
    "lyricist": Field("TEXT"),
    "performer": Field("TPE3"),
    "remixer": Field("TPE4"),
    "genre": Field("TCON"),
    "date": Field("TDRC", ("year", "date_released", "wm/year")),
    "originaldate": Field("TDOR", ("tory",)),
    "tracknumber": Field("TRCK", ("track",)),
    "discnumber": Field("TPOS", ("disc",)),
    "discsubtitle": Field("TSST", ("disc_subtitle",)),
    "compilation": Field("TCMP"),
    "grouping": Field("TIT1"),
    "bpm": Field("TBPM", ("tempo",)),
    "initialkey": Field("TKEY", ("key",)),
    "copyright": Field("TCOP"),
    "publisher": Field("TPUB", ("label", "organization")),
    "language": Field("TLAN"),
    "artistsort": Field("TSOP", ("artist-sort", "sort_artist")),
    "albumsort": Field("TSOA", ("album-sort", "sort_album")),
    "albumartistsort": Field("TSO2", ("sort_album_artist",)),
    "comment": Field("COMM", ("description", "comments")),
    "lyrics": Field("USLT", ("unsyncedlyrics",)),
    "conductor": Field("TXXX", ("wm/conductor",)),
    "license": Field("TXXX"),
    "catalognumber": Field("TXXX"),
    "tracktotal": Field("TXXX", ("totaltracks",)),
    "disctotal": Field("TXXX", ("totaldiscs",)),
}
"""The keys are Vorbis comment names. ID3 has no frame for those marked TXXX, and stores them under that name."""


@dataclass(frozen=True)
class Cover:
    data: bytes
    mime_type: str


@dataclass(frozen=True)
class Tags:
    text: Mapping[str, str] = field(default_factory=dict)
    """Its keys are those of `FIELDS`."""
    cover: Cover | None = None
    time_reference_s: Fraction | None = None
    """Broadcast WAV's position of the first sample, after midnight. A fraction stays exact at every sample rate."""
    origination_time: str | None = None
    """Broadcast WAV's time of day at which the recording was made, as hh:mm:ss."""

    def for_stem(self, name: str) -> Tags:
        """Add a stem's name to the title. Without a title, players show the file's name, which is the stem's."""
        if "title" not in self.text:
            return self
        return replace(self, text={**self.text, "title": f"{self.text['title']} ({name})"})

    def starting_later(self, seconds: Fraction) -> Tags:
        """Move the time reference, for audio that begins this much later than the file's."""
        if self.time_reference_s is None:
            return self
        moved = self.time_reference_s + seconds
        return replace(self, time_reference_s=moved if moved >= 0 else moved % _DAY_S)


NO_TAGS = Tags()


def read_tags(path: Path) -> Tags:
    import av

    with open_container(path) as container:
        if not container.streams.audio:
            return NO_TAGS
        audio = container.streams.audio[0]
        found, of_stream = _plain(container.metadata), _plain(audio.metadata)
        # Ogg keeps a song's tags in its stream, and so do files converted from Ogg. Otherwise a stream's title is that
        # of a track, such as "Commentary".
        if container.format.name == "ogg" or of_stream.keys() & {"artist", "album"}:
            found = of_stream | found
        rate = audio.codec_context.sample_rate if audio.codec_context else 0
        try:
            cover = _front_cover(container)
        except av.FFmpegError as error:
            raise cannot_read(path, "its cover is damaged") from error

    text = {}
    for name, entry in FIELDS.items():
        keys = (name, *entry.aliases, entry.id3_frame.lower())
        if value := next(filter(None, map(found.get, keys)), None):
            text[name] = value
    samples, time_of_day = found.get("time_reference", ""), found.get("creation_time", "")
    return Tags(
        text | _missed_by_ffmpeg(path),
        cover,
        Fraction(int(samples), rate) if rate and re.fullmatch(r"[0-9]{1,18}", samples) else None,
        time_of_day if re.fullmatch(r"[0-9]{2}.[0-9]{2}.[0-9]{2}", time_of_day) else None,
    )


def shared_tags(several: Sequence[Tags]) -> Tags:
    """The tags of a mix of files: each field that the files which have it agree on."""
    text = {}
    for name in FIELDS:
        values = [tags.text[name] for tags in several if name in tags.text]
        if name == "title" and len(set(values)) > 1:
            # "Song (bass)" and "Song (drums)" are stems of "Song".
            values = [re.sub(r" \([^()]*\)$", "", title) for title in values]
        if value := _unanimous(values):
            text[name] = value
    return Tags(
        text,
        _unanimous(tags.cover for tags in several),
        _unanimous(tags.time_reference_s for tags in several),
        _unanimous(tags.origination_time for tags in several),
    )


def _unanimous(values: Iterable[Value | None]) -> Value | None:
    stated = {value for value in values if value is not None}
    return stated.pop() if len(stated) == 1 else None


def _plain(metadata: Mapping[str, str]) -> dict[str, str]:
    """FFmpeg keeps the letter case of the file's own keys, and appends a language to that of ID3's lyrics."""
    return {re.sub(r"^lyrics-.*", "lyrics", key.lower()): _as_text(value) for key, value in metadata.items()}


def _as_text(value: str) -> str:
    """WAV, AIFF and ID3v1 do not say how their text is encoded. What is not UTF-8 is nearly always Windows-1252."""
    stored = value.encode(errors="surrogateescape")
    try:
        return stored.decode().strip()
    except UnicodeDecodeError:
        return stored.decode("cp1252", errors="replace").strip()


def _front_cover(container: InputContainer) -> Cover | None:
    """The picture that is marked as the front cover, or else the first."""
    pictures = [
        stream
        for stream in container.streams.video
        if is_cover(stream) and stream.codec_context and stream.codec_context.name in _COVER_TYPES
    ]
    if not pictures:
        return None
    front = next((stream for stream in pictures if stream.metadata.get("comment") == "Cover (front)"), pictures[0])
    data = bytes(next(container.demux(front)))
    return Cover(data, _COVER_TYPES[front.codec_context.name]) if data else None


def _missed_by_ffmpeg(path: Path) -> dict[str, str]:
    """FFmpeg skips MP4's tempo, all but the first of an ID3 frame's values, and a WAV's ID3 chunk if it has INFO."""
    import mutagen
    from mutagen.aiff import AIFF
    from mutagen.id3 import ID3
    from mutagen.mp3 import MP3
    from mutagen.mp4 import MP4, MP4Tags
    from mutagen.wave import WAVE

    stored = None
    with suppress(mutagen.MutagenError):  # mutagen is stricter than FFmpeg, whose reading then stands.
        stored = getattr(mutagen.File(path, [AIFF, MP3, MP4, WAVE]), "tags", None)
    if isinstance(stored, MP4Tags):
        tempos = stored.get("tmpo", [])
        return {"bpm": str(tempos[0])} if any(tempos) else {}
    if isinstance(stored, ID3):
        return {name: text for name in FIELDS if (text := _id3_text(stored, name))}
    return {}


def _id3_text(stored: ID3, name: str) -> str:
    frame_id = FIELDS[name].id3_frame
    # A comment with a description is some program's private data, such as iTunes' loudness.
    description = name if frame_id == "TXXX" else ""
    for frame in stored.getall(frame_id):
        if getattr(frame, "desc", "").lower() == description:
            # FFmpeg joins repeated Vorbis comments with a semicolon too.
            return frame.text if frame_id == "USLT" else ";".join(map(str, frame.text))
    return ""
