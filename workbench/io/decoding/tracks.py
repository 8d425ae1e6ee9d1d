"""Lists the audio tracks of a file, such as the languages of a film or the stems of a .stem.mp4.

Code and project files count a file's audio *streams* from 0. Users choose a *track*, counted from 1 as players do.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.messages import cannot_read, shown
from workbench.io.decoding.container import open_container

if TYPE_CHECKING:
    from av.audio.stream import AudioStream
    from av.stream import Stream

# An MP4 has a "handler name" for each track. It is often the title, but most muxers fill it with words like these.
_STOCK_HANDLER = re.compile(r"handler|sound|media|apple|gpac|google|^audio$|^stereo$|^mono$", re.IGNORECASE)


@dataclass(frozen=True)
class Track:
    stream: int
    title: str
    language: str
    is_default: bool
    """Exactly one track of a file is its default: the one that a player would choose."""
    duration_s: float | None
    """FFmpeg's estimate, made without decoding."""

    @property
    def number(self) -> int:
        return self.stream + 1

    @property
    def label(self) -> str:
        """For example "track 2 (Commentary, eng)"."""
        details = ", ".join(detail for detail in (self.title, self.language) if detail)
        return f"track {self.number} ({details})" if details else f"track {self.number}"


def audio_tracks(path: Path) -> tuple[Track, ...]:
    """The file's audio tracks, in its own order. A file without any is refused."""
    with open_container(path) as container:
        streams = container.streams.audio
        if not streams:
            raise cannot_read(path, "it holds no audio")
        default = max(streams, key=_preference)
        stem_names = _stem_names(container.metadata)
        return tuple(
            Track(
                stream=index,
                title=shown(stem_names.get(index) or _title(stream.metadata)).strip(),
                language=shown(stream.language) if stream.language and stream.language != "und" else "",
                is_default=stream is default,
                duration_s=stated_duration_s(stream),
            )
            for index, stream in enumerate(streams)
        )


def chosen_stream(path: Path, track: int | None = None) -> int:
    """The stream for the track with this number, or for the file's default track."""
    tracks = audio_tracks(path)
    if track is None:
        return next(entry.stream for entry in tracks if entry.is_default)
    for entry in tracks:
        if entry.number == track:
            return entry.stream
    raise cannot_read(path, f"it has no audio track {track!r}, only {', '.join(entry.label for entry in tracks)}")


def track_notice(path: Path, stream: int) -> str:
    """A sentence that says which of several tracks is read, or "" if the file has only one."""
    tracks = audio_tracks(path)
    others = ", ".join(track.label for track in tracks if track.stream != stream)
    if not others or stream >= len(tracks):
        return ""
    return f"{shown(path.name)} has {len(tracks)} audio tracks: {tracks[stream].label} is read, and not {others}."


def stated_duration_s(stream: AudioStream) -> float | None:
    """FFmpeg's idea of the stream's duration, which may be a guess from the bit rate."""
    if stream.duration and stream.time_base:
        return max(0.0, float(stream.duration * stream.time_base)) or None
    microseconds = getattr(stream.container, "duration", None) or 0
    return max(0.0, microseconds / 1e6) or None


def is_cover(stream: Stream) -> bool:
    """FFmpeg presents a cover picture as a video stream."""
    from av.stream import Disposition

    return bool(stream.disposition & Disposition.attached_pic)


def is_alone(stream: AudioStream) -> bool:
    """Whether the file holds nothing else that lasts, so that the file's duration is the stream's."""
    return all(other.index == stream.index or is_cover(other) for other in stream.container.streams)


def _preference(stream: AudioStream) -> tuple[bool, bool, bool]:
    """Rank a stream by how likely a player is to choose it. Of equal ones, `max` takes the first."""
    from av.stream import Disposition

    is_extra = bool(stream.disposition & (Disposition.comment | Disposition.visual_impaired))
    return stream.codec_context is not None, bool(stream.disposition & Disposition.default), not is_extra


def _title(tags: Mapping[str, str]) -> str:
    tags = {key.lower(): value for key, value in tags.items()}
    handler = tags.get("handler_name", "")
    return tags.get("title") or tags.get("name") or ("" if _STOCK_HANDLER.search(handler) else handler)


def _stem_names(tags: Mapping[str, str]) -> dict[int, str]:
    """The names in Native Instruments' `stem` tag, by stream. Stream 0 is the mixture, which has no name there."""
    with suppress(KeyError, TypeError, ValueError):  # Most files have no such tag, and its JSON may be anything.
        return {stream: str(stem["name"]) for stream, stem in enumerate(json.loads(tags["stem"])["stems"], 1)}
    return {}
