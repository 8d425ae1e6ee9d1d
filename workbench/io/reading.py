"""Opens the files that users name, and tells when one has changed."""

import hashlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read


@contextmanager
def reading(path: Path) -> Iterator[BufferedReader]:
    """Open a file. The block raises a WorkbenchError with only the cause, and this adds the file's name."""
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):  # Opening a pipe would wait for ever.
            raise WorkbenchError("it is a folder" if stat.S_ISDIR(mode) else "it is not a regular file")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise cannot_read(path, error) from error
    except WorkbenchError as error:
        raise cannot_read(path, str(error)) from error


def stat_key(path: Path, *details: object) -> str:
    """A key that changes whenever the file or a detail does. The file is not read.

    The change time catches tools that restore the modification time.
    """
    try:
        status = path.stat()
    except OSError as error:
        raise cannot_read(path, error) from error
    identity = (str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, details)
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
