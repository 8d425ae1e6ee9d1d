"""Where the app keeps its own files, and where a path really leads. Nothing here creates a folder."""

import os
from pathlib import Path

import platformdirs

APP_NAME = "stem-workbench"


def cache_folder() -> Path:
    """For what can be computed again, and so may be deleted."""
    return Path(os.environ.get("STEM_WORKBENCH_CACHE") or platformdirs.user_cache_dir(APP_NAME))


def state_folder() -> Path:
    """For settings, the user's recipes and recovery files."""
    return Path(os.environ.get("STEM_WORKBENCH_STATE") or platformdirs.user_state_dir(APP_NAME))


def real(path: Path) -> Path:
    """Resolve all links. Unlike `Path.resolve`, this does not raise on a loop of them."""
    return Path(os.path.realpath(path))
