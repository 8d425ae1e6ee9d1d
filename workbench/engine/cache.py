"""The memory budget, and the least-recently-used caches that share it."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from enum import IntEnum
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from workbench.engine.sharing import SharedWork

BUDGET_BYTES = 640 * 2**20
"""The most that all the caches of a window hold together."""
_OVERHEAD_BYTES = 200


class Share(IntEnum):
    """The bytes of the budget that each use gets. None can take from another, so nothing evicts what is playing."""

    PLAYBACK = BUDGET_BYTES * 0.5
    TUNING = BUDGET_BYTES * 0.25
    SNAPSHOTS = BUDGET_BYTES * 0.146
    TILES = BUDGET_BYTES * 0.1
    SCORES = BUDGET_BYTES * 0.003
    LOUDNESS = BUDGET_BYTES * 0.001


def size_of(value: Any) -> int:
    """Estimate the bytes of a value, with all the arrays in its containers and attributes."""
    size = 0
    seen = set[int]()
    pending = [value]
    while pending:
        part = pending.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        size += _OVERHEAD_BYTES
        if isinstance(part, np.ndarray):
            size += part.nbytes
        elif isinstance(part, tuple | list):
            pending += part
        elif isinstance(part, Mapping):
            pending += part.values()
        elif not isinstance(part, type | ModuleType):
            pending += getattr(part, "__dict__", {}).values()
    return size


class Cache:
    """Any thread may use it. Its values are shared, so nobody may write to them."""

    def __init__(self, limit_bytes: int) -> None:
        self.limit_bytes = limit_bytes
        self.used_bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._shared: WeakValueDictionary[str, SharedWork] = WeakValueDictionary()
        self._lock = threading.Lock()

    def shared_work(self, key: str) -> SharedWork:
        """Give the same object to all who use this key at one time, such as the nodes before and after an edit."""
        with self._lock:
            return self._shared.setdefault(key, SharedWork())

    def get(self, key: Hashable) -> Any:
        """Return the value, or None if the cache lacks it."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Any) -> None:
        size = size_of(value)
        with self._lock:
            _, replaced_size = self._entries.pop(key, (None, 0))
            self.used_bytes += size - replaced_size
            self._entries[key] = (value, size)
            self._evict()

    def resize(self, limit_bytes: int) -> None:
        with self._lock:
            self.limit_bytes = limit_bytes
            self._evict()

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.used_bytes = 0

    def _evict(self) -> None:
        # The newest value stays even if it is over the limit by itself, since it is the one in use.
        while self.used_bytes > self.limit_bytes and len(self._entries) > 1:
            _, (_, size) = self._entries.popitem(last=False)
            self.used_bytes -= size


class SplitCache:
    """Divides one limit evenly among the owners that store something, so that none evicts another's latest value."""

    def __init__(self, limit_bytes: int) -> None:
        self._limit_bytes = limit_bytes
        self._parts: dict[str, Cache] = {}

    def __getitem__(self, owner: str) -> Cache:
        own = self._parts.setdefault(owner, Cache(self._limit_bytes))
        in_use = [part for part in list(self._parts.values()) if part.used_bytes]
        for part in in_use:
            part.resize(self._limit_bytes // len(in_use))
        return own
