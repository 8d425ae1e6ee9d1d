"""Replaces files whole or not at all."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write, shown

_TEMPORARY = ".stem-workbench-{}.part"
# A temporary that nothing has written to for this long was left by a killed process.
_ABANDONED_AFTER_S = 3600

_unfinished: set[Path] = set()


@contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Yields an empty, hidden file beside each target, and renames them all into place if the block succeeds.

    If it fails, they are removed and the targets stay as they were. The block must close what it opens.
    """
    temporaries = [path.parent / _TEMPORARY.format(os.urandom(8).hex()) for path in paths]
    pairs = list(zip(temporaries, paths, strict=True))
    for folder in {path.parent for path in paths}:
        _remove_abandoned(folder)
    _unfinished.update(temporaries)
    try:
        for temporary, target in pairs:
            with _failing_as(target):
                _prepare(temporary, target)
        try:
            yield list(temporaries)
        except OSError as error:
            named = [target for temporary, target in pairs if str(temporary) == str(error.filename)]
            raise cannot_write(", ".join(map(str, named or paths)), error) from error
        except WorkbenchError as error:
            # A writer knows only the temporary's name, which means nothing to the user.
            for temporary, target in pairs:
                error.args = (str(error).replace(shown(temporary), shown(target)),)
            raise
        # A full disk may show only at the sync, so every file is synced before the first is renamed.
        for temporary, target in pairs:
            with _failing_as(target), temporary.open("r+b") as file:
                os.fsync(file.fileno())
        for temporary, target in pairs:
            with _failing_as(target):
                temporary.replace(target)
    finally:
        _remove(temporaries)


@contextmanager
def leaving_no_empty_folders(*paths: Path) -> Iterator[None]:
    """Remove the folders that the block makes for these files, if it fails or is cancelled before it fills them."""
    new_folders = {folder for path in paths for folder in path.parents if not os.path.lexists(folder)}
    try:
        yield
    finally:
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # A folder that holds anything stays.
                folder.rmdir()


def remove_unfinished() -> None:
    """Remove the hidden files of every `replacing` under way, for a process that is about to end without unwinding."""
    _remove(list(_unfinished))


def _remove(temporaries: list[Path]) -> None:
    for temporary in temporaries:
        with suppress(OSError):
            temporary.unlink()
        _unfinished.discard(temporary)


def _remove_abandoned(folder: Path) -> None:
    with suppress(OSError):
        for path in folder.glob(_TEMPORARY.format("*")):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_S:
                    path.unlink()


def _prepare(temporary: Path, target: Path) -> None:
    """Create the temporary file, and raise now what would otherwise fail after some targets are replaced."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise cannot_write(target, f"{shown(error.filename)} is not a folder") from error
    with suppress(FileNotFoundError):
        target.lstat()  # Raises if the name is too long.
    if target.is_dir():
        raise cannot_write(target, "a folder has that name")
    # A rename would go through in both these cases.
    if target.exists() and not target.is_file():
        raise cannot_write(target, "it is not a regular file")
    if target.exists() and not os.access(target, os.W_OK):
        raise cannot_write(target, "it is read-only")
    if target.exists():
        target.open("r+b").close()  # On Windows, this fails while another program holds it.
    temporary.touch(exist_ok=False)
    with suppress(OSError):  # The target may be new, or on a file system without permissions.
        shutil.copymode(target, temporary)


@contextmanager
def _failing_as(target: Path) -> Iterator[None]:
    """Report an OSError as a failure to write this target."""
    try:
        yield
    except OSError as error:
        raise cannot_write(target, error) from error
