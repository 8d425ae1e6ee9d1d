"""A least-recently-used store with a limit in bytes."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import fields, is_dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from workbench.engine.sharing import SharedWork

_OVERHEAD_BYTES = 200


def size_of(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes + _OVERHEAD_BYTES
    if isinstance(value, tuple | list):
        return sum(map(size_of, value)) + _OVERHEAD_BYTES
    if is_dataclass(value):
        return size_of([getattr(value, entry.name) for entry in fields(value)])
    return _OVERHEAD_BYTES


class Cache:
    """Safe to use from any thread. Values are shared, so nobody may write to them."""

    def __init__(self, limit_bytes: int) -> None:
        self.limit_bytes = limit_bytes
        self.used_bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._shared: WeakValueDictionary[str, SharedWork] = WeakValueDictionary()
        self._lock = threading.Lock()

    def shared_work(self, key: str) -> SharedWork:
        """The same object for all who use this key at one time. Every edit makes new nodes, and they meet here."""
        with self._lock:
            return self._shared.setdefault(key, SharedWork())

    def get(self, key: Hashable) -> Any:
        """The value, or None."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Any) -> None:
        size = size_of(value)
        with self._lock:
            self.used_bytes += size - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = (value, size)
            # The newest value stays even if it is over the limit by itself, since it is the one in use.
            while self.used_bytes > self.limit_bytes and len(self._entries) > 1:
                self.used_bytes -= self._entries.popitem(last=False)[1][1]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.used_bytes = 0
