"""Keeps rendered audio in a temporary file, for a later pass over a signal that is too long for memory."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import IO

import numpy as np

from workbench.core.arrays import Audio
from workbench.io.folders import cache_folder

MAX_BYTES = 4 * 10**9
_MAX_SHARE_OF_FREE_SPACE = 0.1
"""A spool only saves time, so it leaves the disk to the files that are being exported."""


class Spool:
    """Any thread may use it. What cannot be stored is not found later, and so is rendered again.

    The system deletes the file when the spool is dropped or the process ends, even by a kill.
    """

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._used_bytes = 0
        self._entries: dict[Hashable, tuple[int, list[tuple[int, ...]]]] = {}
        """Each entry has its offset in the file, and the shapes of its arrays."""
        self._lock = threading.Lock()

    @property
    def is_empty(self) -> bool:
        return not self._entries

    def put(self, key: Hashable, arrays: Sequence[Audio]) -> None:
        size = sum(audio.nbytes for audio in arrays)
        with self._lock, suppress(OSError):
            if key in self._entries or not self._has_room(size):
                return
            file = self._file = self._file or self._create_file()
            file.seek(self._used_bytes)
            for audio in arrays:
                file.write(np.ascontiguousarray(audio, np.float32).data)
            file.flush()
            self._entries[key] = (self._used_bytes, [audio.shape for audio in arrays])
            self._used_bytes = file.tell()

    def get(self, key: Hashable) -> list[Audio] | None:
        if key not in self._entries or self._file is None:
            return None
        offset, shapes = self._entries[key]
        arrays = [np.empty(shape, np.float32) for shape in shapes]
        with self._lock:
            self._file.seek(offset)
            for audio in arrays:
                self._file.readinto(audio.data)  # type: ignore[attr-defined]
        return arrays

    def _has_room(self, size: int) -> bool:
        cache_folder().mkdir(parents=True, exist_ok=True)
        free_bytes = shutil.disk_usage(cache_folder()).free
        return self._used_bytes + size <= min(MAX_BYTES, _MAX_SHARE_OF_FREE_SPACE * free_bytes)

    def _create_file(self) -> IO[bytes]:
        # The system's temporary folder often lies in memory, so this goes beside the other caches.
        file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115
        weakref.finalize(self, _discard, file)
        return file


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing fails to write what nobody needs any more.
        file.close()
