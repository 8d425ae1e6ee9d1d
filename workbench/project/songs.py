"""Finds the songs in a folder of songs, such as MUSDB's or the output of `stem-workbench separate`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, shown
from workbench.core.names import safe_name
from workbench.project.stem_files import AUDIO_SUFFIXES, audio_files, grouping, is_folder
from workbench.project.steps import MIXTURE


@dataclass(frozen=True)
class Song:
    name: str
    """It is safe as the name of a folder, which `song_name` then knows as this song."""
    path: Path
    """Its file, or else a folder of stems whose sum is the song."""

    @classmethod
    def at(cls, path: Path) -> "Song":
        is_mixture = path.stem.lower() == MIXTURE
        return cls(song_name(path) if is_mixture or is_folder(path) else safe_name(path.stem), path)


def song_name(path: Path) -> str:
    """The name "x" for each of `x.wav`, `x/mixture.wav`, `x.stem.mp4`, and the folders `x` and `x.stem`.

    It is made safe for any file system, so that a song's references and the folder of its stems have one name.
    """
    path = Path(os.path.normpath(path.absolute()))
    is_file = path.suffix.lower() in AUDIO_SUFFIXES and not path.is_dir()
    name = path.stem if is_file else path.name
    return safe_name(path.parent.name if is_file and name.lower() == MIXTURE else name.removesuffix(".stem"))


def songs_in(folder: Path) -> Mapping[str, Path]:
    """A folder's subfolders and .stem.mp4 files, by name. A folder with stems of its own is one song, and has none."""
    try:
        paths = [] if folder.is_file() else sorted(p for p in folder.iterdir() if not p.name.startswith("."))
        songs = [path for path in paths if path.is_dir() or path.stem.lower().endswith(".stem")]
    except OSError as error:
        raise cannot_read(folder, error) from error
    has_stems = any(path.suffix.lower() in AUDIO_SUFFIXES and path not in songs for path in paths)
    return {} if has_stems else {song_name(path): path for path in songs}


def songs_to_separate(path: Path, output: Path) -> list[Song]:
    """The song in a file, or every song in a folder and its subfolders. The `output` folder is not searched."""
    if not is_folder(path):
        return [Song.at(path)]
    songs = list(_search(path, visited={output.resolve()}))
    if not songs:
        raise WorkbenchError(f"There are no audio files in {shown(path)}.")
    return songs


def _search(folder: Path, visited: set[Path]) -> Iterator[Song]:
    visited.add(folder.resolve())  # Links may lead in a circle.
    files = audio_files([folder])
    if mixtures := [file for file in files if file.stem.lower() == MIXTURE]:
        yield from map(Song.at, mixtures)
    elif _are_stems(files):
        yield Song.at(folder)
    else:
        yield from map(Song.at, files)
        # A folder with the name of a file beside it holds the stems of that file.
        names = {song_name(file) for file in files}
        for entry in sorted(folder.iterdir()):
            is_candidate = entry.is_dir() and not entry.name.startswith(".") and song_name(entry) not in names
            if is_candidate and entry.resolve() not in visited:
                yield from _search(entry, visited)


def _are_stems(files: Sequence[Path]) -> bool:
    with suppress(WorkbenchError):  # A damaged .stem.mp4 must not keep the songs beside it from being separated.
        return len(files) > 1 and grouping(files) == "one song"
    return False
