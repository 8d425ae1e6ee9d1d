"""Lets threads share what a step renders, so that none repeats the work of another."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from workbench.engine.cancellation import acquired, check_cancelled
from workbench.engine.spool import Spool

Material = TypeVar("Material")
Result = TypeVar("Result")


class Task:
    """A result that several threads may want, and that only one of them computes."""

    def __init__(self) -> None:
        self.begun = False
        self._result: Any = None
        self._computing = threading.Lock()

    def result(
        self, find: Callable[[], Result | None], gather: Callable[[], Material], compute: Callable[[Material], Result]
    ) -> Result:
        """Return the result that is known already, or that `find` gets from some cache, or else compute it.

        Any number of threads may `gather` at once. That is how a second thread helps with the earlier steps.
        """
        self.begun = True
        with acquired(self._computing):
            if self._result is None:
                self._result = find()
        if self._result is None:
            material = gather()
            with acquired(self._computing):
                if self._result is None:
                    check_cancelled()
                    self._result = compute(material)
        return self._result


class SharedWork:
    """The tasks of one step. Each lasts while some reader holds it, so memory follows the readers through a file."""

    def __init__(self) -> None:
        self.spool = Spool()
        self._tasks: WeakValueDictionary[Hashable, Task] = WeakValueDictionary()
        self._lock = threading.Lock()

    def task(self, key: Hashable) -> Task:
        with self._lock:
            return self._tasks.setdefault(key, Task())

    def hold(self, keys: Iterable[Hashable]) -> None:
        """Keep these results, whoever computes them, until the present reader ends or holds others."""
        _reader.holds[self] = [self.task(key) for key in keys]


Holds = WeakKeyDictionary[SharedWork, list[Task]]
"""The tasks that one reader holds, by step."""


class _Reader(threading.local):
    def __init__(self) -> None:
        self.holds = Holds()


_reader = _Reader()


@contextmanager
def separate_holds() -> Iterator[Holds]:
    """Make the enclosed reads a reader of their own, so that a pooled thread holds nothing once it is idle."""
    outer = _reader.holds
    _reader.holds = Holds()
    try:
        yield _reader.holds
    finally:
        _reader.holds = outer
