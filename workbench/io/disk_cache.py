"""The disk cache: decoded audio and the results of slow analyses, under one budget.

Each entry is one file, and the least recently used is evicted first. Several instances of the app can share the cache
without a lock, because a complete file is never changed. Evicting a file that is in use is harmless too: POSIX keeps an
open file alive, and Windows refuses to delete it.
"""

from __future__ import annotations

import json
import os
import shutil
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.io.atomic import replacing
from workbench.io.folders import cache_folder

MAX_BYTES = 8 * 10**9
_SIZE_FIELD_BYTES = 2


def decoded_folder() -> Path:
    return cache_folder() / "decoded"


def arrays_folder() -> Path:
    return cache_folder() / "estimates"


def load_array(key: str) -> Array | None:
    """Map the array that was saved under this key, and mark it as recently used. A damaged file counts as missing."""
    path = arrays_folder() / f"{key}.npy"
    with suppress(OSError):
        os.utime(path)
    with suppress(OSError, ValueError, EOFError):
        return np.load(path, mmap_mode="r", allow_pickle=False)
    return None


def save_array(key: str, array: Array) -> None:
    """Keep an array under a key that can serve as a file name. Raises WorkbenchError if it cannot be written."""
    with suppress(OSError):
        make_room(array.nbytes)
    with replacing(arrays_folder() / f"{key}.npy") as (temporary,), temporary.open("wb") as file:
        np.save(file, array)


def make_room(wanted_bytes: int, spared: Path | None = None) -> None:
    """Evict files until one of this size fits. `spared` is that file, if it has been begun.

    On a nearly full disk the cache takes at most half of what it could have, which leaves room for exports.
    """
    files = []
    for path in {*decoded_folder().glob("*"), *arrays_folder().glob("*")}:
        with suppress(OSError):  # Another instance may have removed it.
            status = path.stat()
            if path != spared:
                files.append((status.st_mtime, status.st_size, path))
    held = sum(size for _, size, _ in files)
    allowed_by_disk = (held + shutil.disk_usage(cache_folder()).free) // 2 - wanted_bytes
    # A file over the budget will not be kept, so the budget is no reason to empty the cache for it.
    allowed_by_budget = MAX_BYTES - wanted_bytes if wanted_bytes <= MAX_BYTES else MAX_BYTES
    for _, size, path in sorted(files):
        if held <= min(allowed_by_disk, allowed_by_budget):
            break
        with suppress(OSError):  # Windows refuses while it is open.
            path.unlink(missing_ok=True)
            held -= size


@dataclass
class Description:
    """What is known about a file of decoded samples."""

    rate: int
    channels: int
    channel_names: tuple[str, ...]
    dtype: str
    expected_length: int | None
    length: int = 0
    notice: str = ""

    def bytes_of(self, samples: int) -> int:
        return samples * self.channels * np.dtype(self.dtype).itemsize


class SampleFile:
    """Decoded audio in the cache. One thread may append while any others read. Failures are `OSError`s.

    The file holds the raw samples. Once they are complete, their description follows as JSON, and then its size.
    """

    def __init__(self, path: Path, description: Description, complete: bool) -> None:
        self.description = description
        self._path = path
        self._kept = complete
        # The writer has a handle of its own, so that a slow write keeps no reader waiting.
        self._writer = None if complete else path.open("xb", buffering=0)
        self._reader = path.open("rb", buffering=0)
        self._lock = threading.Lock()  # It guards the reader's position: Windows has no pread.

    @classmethod
    def create(cls, key: str, description: Description) -> SampleFile:
        """Begin a file under a name that no other writer shares."""
        decoded_folder().mkdir(parents=True, exist_ok=True)
        return cls(decoded_folder() / f"{key}-{os.urandom(6).hex()}.pcm", description, complete=False)

    @classmethod
    def find(cls, key: str) -> SampleFile | None:
        """Open a complete file, and mark it as recently used. One that is half written or damaged is passed over."""
        for path in decoded_folder().glob(f"{key}-*.pcm"):
            with suppress(OSError, ValueError, TypeError), path.open("rb") as file:
                json_stop = file.seek(-_SIZE_FIELD_BYTES, os.SEEK_END)
                json_start = file.seek(json_stop - int.from_bytes(file.read()))
                description = Description(**json.loads(file.read(json_stop - json_start)))
                if json_start == description.bytes_of(description.length):
                    os.utime(path)
                    return cls(path, description, complete=True)
        return None

    def append(self, data: bytes | memoryview) -> None:
        assert self._writer
        rest = memoryview(data).cast("B")
        while rest:
            rest = rest[self._writer.write(rest) :]

    def read_into(self, block: Array, start: int) -> None:
        with self._lock:
            self._reader.seek(self.description.bytes_of(start))
            if self._reader.readinto(block.data) != block.nbytes:
                raise OSError("a file there was cut short")

    def reserve(self, samples: int) -> None:
        make_room(self.description.bytes_of(samples), spared=self._path)

    def finish(self) -> None:
        """Mark the file as complete. If it is over the budget by itself, it lasts only until `close`."""
        self.reserve(self.description.length)
        if self.description.bytes_of(self.description.length) <= MAX_BYTES:
            text = json.dumps(asdict(self.description)).encode()
            self.append(text + len(text).to_bytes(_SIZE_FIELD_BYTES))
            self._kept = True

    def close(self) -> None:
        with self._lock:
            self._reader.close()
        if self._writer:
            self._writer.close()
        if not self._kept:
            with suppress(OSError):
                self._path.unlink()
