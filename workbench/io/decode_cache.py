"""The disk cache of decoded audio.

An entry is a file of raw samples, under a name that no other writer shares, and a description that is written once
they are complete. Nothing is renamed or changed later, so instances need no lock. Evicting an entry that is in use
is harmless too: POSIX keeps an open file alive, and Windows refuses to delete it.
"""

from __future__ import annotations

import hashlib
import json
import os
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.core.messages import cannot_read
from workbench.io.eviction import evict
from workbench.io.folders import cache_folder

CAP_BYTES = 4 * 10**9
# A running decoder writes many times a second, so an unfinished entry this old was left by a killed process.
ABANDONED_AFTER_S = 600
# Raise this when the layout changes, or when a file would decode to other samples than before.
_VERSION = 3


@dataclass
class Description:
    rate: int
    channels: int
    channel_names: tuple[str, ...]
    dtype: str
    expected_length: int | None
    length: int = 0
    notice: str = ""

    @property
    def frame_bytes(self) -> int:
        return self.channels * np.dtype(self.dtype).itemsize


def content_key(path: Path, stream: int) -> str:
    """Changes whenever the file does, without reading it. The change time catches tools that restore the mtime."""
    try:
        status = path.stat()
    except OSError as error:
        raise cannot_read(path, error) from error
    identity = (_VERSION, str(path.resolve()), stream, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]


def entries_folder() -> Path:
    return cache_folder() / "decoded"


class Entry:
    """One thread may append while any others read. Failures are `OSError`s."""

    def __init__(self, path: Path, description: Description, complete: bool) -> None:
        self.description = description
        self._path = path
        self._kept = complete
        # With a handle of its own, a slow write keeps no reader waiting.
        self._writer = None if complete else path.open("xb", buffering=0)
        self._file = path.open("rb", buffering=0)
        self._lock = threading.Lock()  # For the file position: Windows has no pread.

    @classmethod
    def create(cls, key: str, description: Description) -> Entry:
        entries_folder().mkdir(parents=True, exist_ok=True)
        return cls(entries_folder() / f"{key}-{os.urandom(6).hex()}.pcm", description, complete=False)

    @classmethod
    def find(cls, key: str) -> Entry | None:
        """A complete entry, now marked as recently used. One that is half written or damaged is passed over."""
        with suppress(OSError):
            for path in entries_folder().glob(f"{key}-*.pcm"):
                with suppress(OSError, ValueError, TypeError):
                    description = Description(**json.loads(path.with_suffix(".json").read_bytes()))
                    if path.stat().st_size == description.length * description.frame_bytes:
                        os.utime(path)
                        return cls(path, description, complete=True)
        return None

    def append(self, block: Array) -> None:
        data = block.data.cast("B")
        assert self._writer
        while data:
            data = data[self._writer.write(data) :]

    def read_into(self, block: Array, start: int) -> None:
        with self._lock:
            self._file.seek(start * self.description.frame_bytes)
            if self._file.readinto(block.data) != block.nbytes:
                raise OSError("a file there was cut short")

    def keep(self) -> None:
        """Marks the entry as complete, unless it is over the cap by itself: then it lasts only until `close`."""
        if self.description.length * self.description.frame_bytes <= CAP_BYTES:
            self._path.with_suffix(".json").write_text(json.dumps(asdict(self.description)), encoding="ascii")
            self._kept = True

    def make_room(self, length: int) -> None:
        """Removes what killed processes left, and evicts others until this entry fits with `length` samples."""
        others = set(self._path.parent.glob("*.pcm")) - {self._path}
        for path in others:
            with suppress(OSError):
                if not path.with_suffix(".json").exists() and time.time() - path.stat().st_mtime > ABANDONED_AFTER_S:
                    path.unlink()
        evict(others, length * self.description.frame_bytes, CAP_BYTES)
        for path in self._path.parent.glob("*.json"):
            with suppress(OSError):
                if not path.with_suffix(".pcm").exists():
                    path.unlink()

    def close(self) -> None:
        with self._lock:
            self._file.close()
        if self._writer:
            self._writer.close()
        if not self._kept:
            with suppress(OSError):
                self._path.unlink()
