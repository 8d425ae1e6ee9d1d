"""Keeps the selection and loop of songs that have no project file to keep them in."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.io.folders import real, state_folder
from workbench.project.json_files import read_json, write_json

MAX_SONGS = 200


def remember(song: Path, place: dict[str, Any]) -> None:
    """Store this for the song, and forget the songs that were used longest ago."""
    file = _file_for(song)
    with suppress(OSError, WorkbenchError):  # Listening goes on without a state folder that can be written.
        write_json(file, place, lambda _: None)
        oldest_first = sorted(file.parent.glob("*.json"), key=os.path.getmtime)
        for outdated in oldest_first[:-MAX_SONGS]:
            outdated.unlink()


def recall(song: Path) -> Any:
    """What was stored for the song, unchecked, or None."""
    with suppress(WorkbenchError):
        return read_json(_file_for(song), lambda place: place)
    return None


def _file_for(song: Path) -> Path:
    return state_folder() / "selections" / f"{hashlib.sha256(os.fsencode(real(song))).hexdigest()}.json"
