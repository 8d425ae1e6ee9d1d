"""Decides which song is meant when several files or a folder are opened, and asks where that is not clear."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from workbench.app.session import Choice
from workbench.project.songs import song_name, songs_in
from workbench.project.stem_files import audio_files, grouping, is_folder


def song_question(
    paths: Sequence[Path], open_as_stems: Callable[[], object], open_one: Callable[[Path], object]
) -> Choice | None:
    """What the user must answer before these can be opened, or None if they are one song. It runs on a worker."""
    if len(paths) == 1 and is_folder(paths[0]) and not audio_files(paths):
        folders = [folder for folder in songs_in(paths[0]).values() if audio_files([folder])]
        return which_one(folders, open_one) if folders else None
    kind = grouping(paths)
    if kind == "one song":
        return None
    songs = audio_files(paths) if len(paths) == 1 else [path for path in paths if audio_files([path])]
    if kind == "separate songs":
        return which_one(songs, open_one)
    question = (
        f"Are these {len(audio_files(paths))} files the stems of one song, or separate songs? "
        "A window holds one song, so choose what to open."
    )
    return Choice(question, (("All of them, as the stems of one song", open_as_stems), *_options(songs, open_one)), 1)


def which_one(songs: Sequence[Path], open_one: Callable[[Path], object]) -> Choice:
    return Choice("A window holds one song. Which one do you want to open?", _options(songs, open_one))


def _options(songs: Sequence[Path], open_one: Callable[[Path], object]) -> tuple[tuple[str, Callable[[], object]], ...]:
    names = [song_name(song) for song in songs]
    if len(set(names)) < len(names):
        names = [f"{song.absolute().parent.name}/{song.name}" for song in songs]
    return tuple((f"Only “{name}”", partial(open_one, song)) for name, song in zip(names, songs, strict=True))
