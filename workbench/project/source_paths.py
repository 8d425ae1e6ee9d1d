"""How a project file refers to its audio, so that both can move together, also to another system."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path, PureWindowsPath

from workbench.io.folders import real
from workbench.project.model import Project

_DEMO_PREFIX = "stem-workbench:demo/"


def demo_folder() -> Path:
    return Path(str(files("workbench.resources") / "demo"))


def stored_path(audio: Path, folder: Path) -> str:
    """The text under which a project in `folder` refers to a file.

    The folder must be free of links, so that ".." means the same however the project is reached.
    """
    audio_folder = real(audio.parent)
    if audio_folder == real(demo_folder()):
        return _DEMO_PREFIX + audio.name
    try:
        return Path(os.path.relpath(audio_folder / audio.name, folder)).as_posix()
    except ValueError:  # Windows has no relative path to another drive.
        return audio.absolute().as_posix()


def located_path(stored: str, folder: Path) -> Path:
    """Turn stored text back into a path, without touching the disk. Raises ValueError if it cannot be one."""
    if not stored or b"\0" in os.fsencode(stored):
        raise ValueError
    # Merely looking for //host/share makes Windows log in to that host. Such audio counts as moved, to be located.
    if re.match(r"[\\/]{2}", stored):
        return folder / _file_name(stored)
    if stored.startswith(_DEMO_PREFIX):
        return demo_folder() / _file_name(stored)
    return Path(os.path.normpath(folder / stored))


def moved_along(project: Project, audio: Iterable[Path], old_folder: Path, new_folder: Path) -> dict[Path, Path]:
    """The new paths of those files that have moved with the project: its audio, and the SOFA files of its stages."""
    states = (project, *(snapshot.state for snapshot in project.snapshots))
    paths = {*audio, *(state.stage.hrtf for state in states if state.stage.hrtf)}
    guesses = {path: located_path(stored_path(path, old_folder), new_folder) for path in paths if not path.exists()}
    return {old: new for old, new in guesses.items() if new.exists()}


def with_moved_files(project: Project, moves: Mapping[Path, Path]) -> Project:
    hrtf = project.stage.hrtf
    return replace(
        project,
        sources=tuple(replace(source, path=moves.get(source.path, source.path)) for source in project.sources),
        stage=replace(project.stage, hrtf=hrtf and moves.get(hrtf, hrtf)),
        snapshots=tuple(replace(each, state=with_moved_files(each.state, moves)) for each in project.snapshots),
    )


def _file_name(stored: str) -> str:
    return PureWindowsPath(re.split(r"[\\/]", stored)[-1]).name or "audio"
