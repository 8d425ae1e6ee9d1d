"""Recognises a file by its bytes, wherever it has been moved."""

import hashlib
from pathlib import Path

from workbench.files.reading import reading


def file_digest(path: Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    with reading(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
