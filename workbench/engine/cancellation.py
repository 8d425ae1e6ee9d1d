"""Lets a cancellation reach into a read, however many steps lie behind it.

Whoever runs the work installs a check for its thread, and the engine calls that check between pieces of work.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from workbench.core.errors import Cancelled

POLL_S = 0.05
"""How often a thread that waits for another one looks for a cancellation."""

_checks: ContextVar[tuple[Callable[[], object], ...]] = ContextVar("cancellation_checks", default=())


@contextmanager
def cancellable(check: Callable[[], object]) -> Iterator[None]:
    """Have the engine call `check` often on this thread. It cancels the work by raising `Cancelled`."""
    token = _checks.set((*_checks.get(), check))
    try:
        yield
    finally:
        _checks.reset(token)


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """Cancel this thread's work once the event is set."""

    def check() -> None:
        if event.is_set():
            raise Cancelled

    with cancellable(check):
        yield


def check_cancelled() -> None:
    """Raise `Cancelled` if this thread's work is no longer wanted."""
    for check in _checks.get():
        check()


@contextmanager
def acquired(lock: "threading.Lock | threading.Semaphore") -> Iterator[None]:
    """Like `with lock`, but the wait can be cancelled."""
    while not lock.acquire(timeout=POLL_S):
        check_cancelled()
    try:
        yield
    finally:
        lock.release()
