"""Remembers a file as it was read or written, so that a later save knows what it would replace."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from workbench.io.digest import file_digest
from workbench.io.folders import real


@dataclass(frozen=True)
class FileVersion:
    """The default is an unknown version, which no file on disk matches."""

    digest: str = ""
    folder_inode: str = ""
    """It identifies the file's folder, whatever that is called. It is empty on a file system that has none."""


def version_of(path: Path) -> FileVersion:
    return FileVersion(file_digest(path), _inode(real(path).parent))


def was_changed(path: Path, version: FileVersion) -> bool:
    """Whether replacing the file would destroy something other than this version."""
    return path.is_file() and file_digest(path) != version.digest


def find_renamed(path: Path, version: FileVersion) -> Path | None:
    """Where a file is now, if it is gone because its folder or one above it was renamed."""
    if path.exists() or version.folder_inode in ("", _inode(path.parent)):
        return None
    # If no folder is missing, a new one has taken the old name.
    renamed = next((folder for folder in reversed(path.parents) if not folder.exists()), path.parent)
    with suppress(OSError):
        for sibling in renamed.parent.iterdir():
            candidate = sibling / path.relative_to(renamed)
            if _inode(candidate.parent) == version.folder_inode and candidate.is_file():
                return candidate
    return None


def path_for_copy(path: Path) -> Path:
    """The first of "name (2)", "name (3)" and so on that is free."""
    candidates = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    return next(candidate for candidate in candidates if not candidate.exists())


def _inode(folder: Path) -> str:
    """As text, since it is stored in JSON and may not fit a float."""
    with suppress(OSError):
        return str(folder.stat().st_ino or "")
    return ""
