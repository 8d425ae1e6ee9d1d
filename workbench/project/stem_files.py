"""Turns what the user opens (files, folders of stems, a .stem.mp4) into sources."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, shown
from workbench.io.decoding.tracks import audio_tracks, chosen_stream, track_notice
from workbench.project.source_paths import demo_folder
from workbench.project.steps import MAX_SOURCES, MIXTURE, Role, Source, unused_id

# The usual suffixes of every format that the decoder admits. The Open dialog and folders both go by this list.
_AUDIO_SUFFIX_LIST = (
    ".3g2 .3gp .8svx .aa3 .aac .ac3 .adts .aif .aifc .aiff .amr .ape .asf .au .avi .awb .bwf .caf .dff .dsf .dts "
    ".dtshd .eac3 .ec3 .f4a .f4v .flac .flv .ircam .latm .loas .m2a .m2ts .m4a .m4b .m4r .m4v .mka .mkv .mlp .mogg "
    ".mov .mp1 .mp2 .mp3 .mp4 .mpa .mpc .mpeg .mpg .mts .mxf .nist .oga .ogg .ogv .oma .opus .ra .rf64 .rm .rmvb "
    ".shn .snd .sox .sph .spx .tak .thd .ts .tta .vob .voc .w64 .wav .wave .weba .webm .wma .wmv .wv"
)
AUDIO_SUFFIXES = tuple(_AUDIO_SUFFIX_LIST.split())

Grouping = Literal["one song", "separate songs", "unclear"]

_STEM_MP4_SUFFIXES = (".stem.mp4", ".stem.m4a")
_MUSDB_STEMS = ("drums", "bass", "other", "vocals")
_ACCOMPANIMENT_PARTS = {"drums", "bass", "other"}
# The stems of a song differ in length by no more than a lossy codec's padding.
_SAME_LENGTH_S = 0.1
_STEM_WORD = re.compile(
    r"(?<![a-z])(accompaniment|back(ing)?|bass|brass|cello|centre|choir|drum|flute|fx|guitar|gtr|harmonic|hat|high|"
    r"image|instrument(al)?|key|kick|lead|low|melody|mid|noise|organ|other|pad|perc(ussion|ussive)?|piano|residual|"
    r"rest|rhythm|sax|side|snare|source|speaker|speech|stem|string|synth|talker|tom|tonal|transient|trumpet|violin|"
    r"vocal|voice|vox|background|foreground)s?(?![a-z])"
)


@dataclass(frozen=True)
class _Entry:
    """A mixture or a stem, before it has a role and an id."""

    name: str
    path: Path
    stream: int
    is_mixture: bool = False


def grouping(paths: Sequence[Path]) -> Grouping:
    """What these files or folders are when opened together. Where it is "unclear", the user must be asked.

    They are one song if one of them is its mixture, or if they are of one length and named like stems.
    """
    paths = _absolute(paths)
    if _is_one_plain_file(paths):
        return "one song"
    entries = _entries(paths)
    mixtures = [entry for entry in entries if entry.is_mixture]
    if len(mixtures) > 1:
        return "separate songs"
    if len({entry.path for entry in entries}) == 1:
        return "one song"
    if mixtures:
        return "unclear" if _is_stem_mp4(mixtures[0].path) else "one song"
    named_like_stems = sum(bool(_STEM_WORD.search(entry.name.casefold())) for entry in entries)
    return "one song" if 2 * named_like_stems > len(entries) and _are_of_one_length(entries) else "unclear"


def audio_files(paths: Sequence[Path]) -> list[Path]:
    """The audio among these files and directly in these folders.

    The suffix decides, not the content: a damaged stem must be reported, not passed over.
    """
    files = dict.fromkeys(file for path in paths for file in (_files_in(path) if is_folder(path) else [path]))
    return [file for file in files if file.suffix.lower() in AUDIO_SUFFIXES and not file.name.startswith(".")]


def file_source(source_id: str, role: Role, path: Path, track: int | None = None) -> Source:
    """One file as a source: the track with this number, or else its default track."""
    return Source(source_id, role, path.name, path, chosen_stream(path, track))


def unread_tracks_notice(source: Source) -> str:
    """A sentence on the other audio tracks of the file, or "". A .stem.mp4 gets none: all its tracks are read."""
    return "" if _is_stem_mp4(source.path) else track_notice(source.path, source.stream)


def sources_for_opening(paths: Sequence[Path]) -> tuple[Source, ...]:
    """The mixture, if there is one, and then the references. See `grouping` for whether the paths are one song."""
    paths = _absolute(paths)
    if _is_one_plain_file(paths):
        entries = [_Entry(paths[0].name, paths[0], _default_stream(paths[0]), is_mixture=True)]
    else:
        entries = _entries(paths)
    mixtures = [
        Source(MIXTURE, "mixture", entry.name, entry.path, entry.stream) for entry in entries if entry.is_mixture
    ]
    if len(mixtures) > 1:
        first, second = (shown(source.path) for source in mixtures[:2])
        raise WorkbenchError(f"Both {first} and {second} hold a mixture: open one song at a time.")
    stems = [entry for entry in entries if not entry.is_mixture]
    return (*mixtures, *_as_sources(stems, "reference", mixtures))


def stem_sources(paths: Sequence[Path], role: Role, existing: Sequence[Source]) -> tuple[Source, ...]:
    """The stems that `existing` does not yet have in this role."""
    paths = _absolute(paths)
    if _is_one_plain_file(paths):
        entries, skipped_roles = [_stem(paths[0])], {role}
    else:
        entries, skipped_roles = [entry for entry in _entries(paths) if not entry.is_mixture], {role, "mixture"}
    known = {(source.path, source.stream) for source in existing if source.role in skipped_roles}
    new = [entry for entry in entries if (entry.path, entry.stream) not in known]
    if not new:
        cause = "the project already has all that is there" if entries else "there is only a mixture"
        raise WorkbenchError(f"No stems to add from {_listed(paths)}: {cause}.")
    return _as_sources(new, role, existing)


def microphone_sources(paths: Sequence[Path]) -> tuple[Source, ...]:
    """One file for each microphone, in the order of the numbers in their names. A folder stands for its files."""

    def natural_order(path: Path) -> list[str]:
        return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", path.name.casefold())]

    files = [file for path in _absolute(paths) for file in (audio_files([path]) if is_folder(path) else [path])]
    if not files:
        raise _no_audio_in(paths)
    return _as_sources([_stem(file) for file in sorted(files, key=natural_order)], "microphone", ())


def demo_sources() -> tuple[Source, ...]:
    return sources_for_opening([demo_folder()])


def _absolute(paths: Sequence[Path]) -> list[Path]:
    if not paths:
        raise WorkbenchError("No file was given.")
    return list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in paths))


def _listed(paths: Sequence[Path]) -> str:
    return shown(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


def _is_one_plain_file(paths: Sequence[Path]) -> bool:
    return len(paths) == 1 and not is_folder(paths[0]) and not _is_stem_mp4(paths[0])


def is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError as error:
        raise cannot_read(path, error) from error


def _no_audio_in(paths: Sequence[Path]) -> WorkbenchError:
    return WorkbenchError(f"There are no audio files in {_listed(paths)}.")


def _default_stream(path: Path) -> int:
    with suppress(WorkbenchError):  # The decoder reports a bad file, if it is ever needed.
        return chosen_stream(path)
    return 0


def _stem(path: Path) -> _Entry:
    return _Entry(path.stem, path, _default_stream(path))


def _are_of_one_length(entries: Sequence[_Entry]) -> bool:
    durations_s = []
    for entry in entries:
        with suppress(WorkbenchError):  # A bad file is reported when it is decoded.
            durations_s.append(audio_tracks(entry.path)[entry.stream].duration_s or 0.0)
    return max(durations_s, default=0.0) - min(durations_s, default=0.0) <= _SAME_LENGTH_S


def _is_stem_mp4(path: Path) -> bool:
    return bool(_stem_mp4_names(path))


def _stem_mp4_names(path: Path) -> Sequence[str]:
    """The names of the stems that follow the mixture in a .stem.mp4. Any other file has none."""
    if not path.name.lower().endswith(_STEM_MP4_SUFFIXES):
        return ()
    titles = [track.title for track in audio_tracks(path)[1:]]
    # MUSDB's .stem.mp4 files say "Vox" where its folders of the same songs say "vocals". Both get the folders' names.
    folded = tuple(title.casefold().replace("vox", "vocals") for title in titles)
    if folded in (_MUSDB_STEMS, ("",) * len(_MUSDB_STEMS)):
        return _MUSDB_STEMS
    return [title or f"stem {number}" for number, title in enumerate(titles, 1)]


def _entries(paths: Sequence[Path]) -> list[_Entry]:
    audio = audio_files(paths)
    if not audio:
        raise _no_audio_in(paths)
    # MUSDB adds sums of its stems, which would count those twice.
    names = {file.stem.lower() for file in audio}
    sums = {"linear_mixture"} if len(names) > 1 else set()
    if names >= _ACCOMPANIMENT_PARTS:
        sums.add("accompaniment")
    return [entry for file in audio if file.stem.lower() not in sums for entry in _entries_in(file)]


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted((path for path in folder.iterdir() if not path.is_dir()), key=lambda path: path.name.casefold())
    except OSError as error:
        raise cannot_read(folder, error) from error


def _entries_in(file: Path) -> list[_Entry]:
    if names := _stem_mp4_names(file):
        stems = [_Entry(name, file, stream) for stream, name in enumerate(names, 1)]
        return [_Entry(file.name, file, 0, is_mixture=True), *stems]
    if file.stem.lower() == MIXTURE:
        return [_Entry(file.name, file, _default_stream(file), is_mixture=True)]
    return [_stem(file)]


def _as_sources(entries: Sequence[_Entry], role: Role, existing: Sequence[Source]) -> tuple[Source, ...]:
    if (count := len(existing) + len(entries)) > MAX_SOURCES:
        raise cannot_read(entries[0].path.parent, f"that makes {count} sources, and the limit is {MAX_SOURCES}")
    sources = list(existing)
    for entry in entries:
        fresh = unused_id(role, (source.id for source in sources))
        sources.append(Source(fresh, role, entry.name, entry.path, entry.stream))
    return tuple(sources[len(existing) :])
