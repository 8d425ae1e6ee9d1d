"""Keeps each window's unsaved state on disk, so that the next start can offer it after a kill.

Each window has a folder with its state and a lock file. The system drops the lock when the process ends, however it
ends, so a state whose lock can be taken is abandoned. Process ids would not do: they are reused.
"""

import shutil
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.io.folders import state_folder
from workbench.project.file_versions import FileVersion
from workbench.project.json_files import Entries
from workbench.project.model import Project
from workbench.project.storage import Document, read_document, write_document

if TYPE_CHECKING:
    from filelock import BaseFileLock

_STATE = "state.json"


class Recovery:
    """One for each running window. Any thread may call it; it touches the disk only from the first `write` on."""

    def __init__(self) -> None:
        self._folder = _recovery_folder() / uuid.uuid4().hex
        self._busy = threading.Lock()

    @cached_property
    def _lock(self) -> "BaseFileLock":
        return _lock_of(self._folder)

    def write(
        self, project: Project, view: Mapping[str, Any], project_path: Path | None, version: FileVersion | None = None
    ) -> None:
        """`version` is that of the project's file, so that restored work is not saved over a newer one."""
        window = {
            "view": dict(view),
            "project_path": str(project_path.absolute()) if project_path else "",
            **asdict(version or FileVersion()),
        }
        with self._busy:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                if not self._lock.is_locked:
                    self._lock.acquire()
            except OSError as error:
                raise cannot_write(self._folder, error) from error
            # This file never moves and comes from no stranger, so its paths are kept as they are.
            write_document(self._folder / _STATE, Document(project, window), store=str)

    def discard(self) -> None:
        """Remove the state, after a save or at a clean exit. A later `write` starts again."""
        with self._busy:
            with suppress(OSError):  # The state goes first: without its lock it would look abandoned.
                (self._folder / _STATE).unlink()
            self._lock.release()
            shutil.rmtree(self._folder, ignore_errors=True)


@dataclass(frozen=True)
class Abandoned:
    project: Project
    view: dict[str, Any]
    project_path: Path | None
    file_version: FileVersion
    saved_at: datetime
    """It is in local time."""
    folder: Path

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def find_abandoned() -> list[Abandoned]:
    """The states whose windows are gone, oldest first. An unreadable one is left alone: a newer version may read it."""
    found = []
    with suppress(OSError):
        for state in _recovery_folder().glob(f"*/{_STATE}"):
            with suppress(OSError, WorkbenchError), _lock_of(state.parent):
                found.append(_read(state))
    return sorted(found, key=lambda abandoned: abandoned.saved_at)


def _recovery_folder() -> Path:
    return state_folder() / "recovery"


def _read(state: Path) -> Abandoned:
    document = read_document(state, locate=Path)
    window = Entries(document.view, "view", ("view", "project_path", "digest", "folder_inode"))
    path, saved_at = window.get("project_path", str), datetime.fromtimestamp(state.stat().st_mtime).astimezone()
    version = FileVersion(window.get("digest", str, ""), window.get("folder_inode", str, ""))
    view, project_path = window.get("view", dict), Path(path) if path else None
    return Abandoned(document.project, view, project_path, version, saved_at, state.parent)


def _lock_of(folder: Path) -> "BaseFileLock":
    """Acquiring it raises OSError at once if it is taken, even by this process. Any thread may release it."""
    from filelock import FileLock  # The window opens sooner without it.

    return FileLock(folder / "lock", timeout=0, thread_local=False)
