"""Opens the files that users name."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read


@contextmanager
def reading(path: Path) -> Iterator[BufferedReader]:
    """The open file. The block raises a WorkbenchError with only the cause, and this adds the file's name."""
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
