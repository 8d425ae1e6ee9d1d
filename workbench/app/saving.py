"""Saves the open project in the background, and never over work that it has not seen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.app.events import Event
from workbench.app.session import Notice, Session, Work
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.library import Library
from workbench.engine.threads import Priority
from workbench.io.folders import real
from workbench.project.file_versions import FileVersion, find_renamed, path_for_copy, version_of, was_changed
from workbench.project.model import Project
from workbench.project.source_paths import moved_along, with_moved_files
from workbench.project.storage import save_project
from workbench.tasks.export import refuse_to_replace
from workbench.tasks.show import keep_shown_audio


@dataclass(frozen=True)
class _Request:
    """What a worker needs in order to save."""

    work: Work
    view: Mapping[str, Any]
    library: Library
    own_path: Path | None
    own_version: FileVersion
    new_path: Path | None
    """It comes from "Save as", whose dialog has asked about replacing it. None means the project's own file."""


@dataclass(frozen=True)
class _Saved:
    path: Path
    version: FileVersion
    moves: Mapping[Path, Path]
    """The files that have moved along with the project's folder."""
    spared: Path | None
    """The project's own file, if it was changed elsewhere and `path` is a copy beside it."""


class Saving:
    def __init__(self, session: Session) -> None:
        self.jobs = session.jobs.queue(Priority.INTERACTIVE, outlives_project=True)
        self.saved: Event[[Path, Mapping[str, Any]]] = Event()
        """A save has succeeded. Listeners get the file, and the view that it holds."""
        self.moved: Event[[Path]] = Event()
        """The project's file is now here, since a folder was renamed."""
        self.name_needed: Event[[]] = Event()
        """The user wants to choose another place for the project."""
        self._session = session
        self._following = session.jobs.queue(Priority.BACKGROUND)
        self._is_saving = False
        self._waiting: list[Callable[[], object]] = []

    def save(self, path: Path, view: Mapping[str, Any], then: Callable[[], object]) -> None:
        """`then` is not called if the user has to be told something first."""
        session, viewed = self._session, self._session.work
        new_path = None if session.path and real(path) == real(session.path) else path

        def start() -> None:
            # An earlier save may have moved the project and its audio meanwhile. The view is still that of the call.
            work = replace(viewed, project=session.project)
            request = _Request(work, view, session.library, session.path, session.file_version, new_path)
            self._is_saving = True
            self._waiting.append(then)
            self.jobs.add(Job(lambda _: _write(request), partial(self._finish, request), self._fail))

        self.when_done(start)

    def when_done(self, proceed: Callable[[], object]) -> None:
        """Go on once the save that is under way, if any, has succeeded."""
        if self._is_saving:
            self._waiting.append(proceed)
        else:
            proceed()

    def follow_renamed_folder(self, then: Callable[[], object]) -> None:
        """Go where renaming a folder has taken the project's file and its audio, if that has happened."""
        session = self._session
        project = session.project
        library = session.library
        old_path = session.path
        version = session.file_version

        def look(_: Progress) -> tuple[Path, Mapping[Path, Path]] | None:
            if old_path and (new_path := find_renamed(real(old_path), version)):
                return new_path, _follow_audio(project, library, old_path, new_path)
            return None

        def follow(found: tuple[Path, Mapping[Path, Path]] | None) -> None:
            # A save follows the folder by itself.
            if found and session.path == old_path and not self._is_saving:
                session.relocate(*found)
                self._tell_of_move(found[0])
            then()

        if not self._following.busy:
            self._following.add(Job(look, follow, lambda _: then()))

    def _tell_of_move(self, path: Path) -> None:
        self._session.noticed.emit(Notice(f"A folder was renamed, so the project is now in {path.parent}."))
        self.moved.emit(path)

    def _finish(self, request: _Request, saved: _Saved) -> None:
        session = self._session
        waiting = self._waiting
        self._waiting = []
        self._is_saving = False
        session.mark_saved(request.work, saved.path, saved.version, saved.moves)
        self.saved.emit(saved.path, request.view)
        if saved.spared:
            text = (
                f"“{saved.spared.name}” was changed by another window or program, and is left as it is. "
                f"Your work is saved beside it as “{saved.path.name}”."
            )
            session.noticed.emit(Notice(text))
            return
        if request.new_path is None and saved.path != request.own_path:
            self._tell_of_move(saved.path)
        for proceed in waiting:
            self.when_done(proceed)

    def _fail(self, problem: WorkbenchError) -> None:
        self._waiting = []
        self._is_saving = False
        self._session.noticed.emit(Notice(str(problem), True, (("Save project as…", self.name_needed.emit),)))


def _write(request: _Request) -> _Saved:
    project = request.work.project
    library = request.library
    own_path = request.own_path
    renamed = own_path and find_renamed(real(own_path), request.own_version)
    path = request.new_path or renamed or _require_folder(own_path)
    moves = _follow_audio(project, library, own_path, renamed or path) if own_path and not own_path.exists() else {}
    project = with_moved_files(project, moves)
    project = replace(project, sources=library.with_digests(project.sources))
    # This check comes after the slow digests, so that next to no time passes between it and the write.
    spared = path if request.new_path is None and was_changed(path, request.own_version) else None
    if spared:
        path = path_for_copy(spared)
    refuse_to_replace([source.path for source in project.sources], [path])
    save_project(path, project, request.view)
    keep_shown_audio(project)
    return _Saved(path, version_of(path), moves, spared)


def _follow_audio(project: Project, library: Library, old_path: Path, new_path: Path) -> dict[Path, Path]:
    """Find the files that have moved along with the project's own. The library then knows them under both paths."""
    moves = moved_along(project, library.paths, real(old_path).parent, real(new_path).parent)
    library.follow(moves)
    return moves


def _require_folder(own_path: Path | None) -> Path:
    """Return the project's file, provided that its folder is still there."""
    assert own_path
    path = real(own_path)
    if not path.parent.is_dir():
        # Making the folder again would hide the new work in a place that the user believes to be gone.
        raise WorkbenchError(f"“{path.name}” was not saved: its folder {path.parent} was moved or deleted.")
    return own_path
