"""Background work. A consumer replaces what it wants instead of queueing, so nothing falls behind a drag."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from workbench.core.arrays import Progress
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.engine.cancellation import cancellable

Dispatch = Callable[[Callable[[], object]], None]
"""Arranges for a function to run on the thread that owns the session. Callable from any thread."""

_QUEUE = object()
# Much more, and on a busy machine a worker that holds the GIL waits so long for a core that it stalls the window.
_POLITENESS = 7


def as_problem(error: Exception) -> WorkbenchError:
    """Any failure in words for users. The traceback of an unforeseen one goes to the log."""
    if isinstance(error, WorkbenchError):
        return error
    if isinstance(error, MemoryError):
        return WorkbenchError("There is not enough memory for this. Try a shorter selection or lighter settings.")
    logging.getLogger("workbench").error("Unexpected failure", exc_info=error)
    return WorkbenchError(f"Something unexpected went wrong ({type(error).__name__}: {error}). Your work is intact.")


@dataclass(eq=False)
class Job:
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[WorkbenchError], object] | None = None
    """By default the pool's."""
    key: Hashable = field(default_factory=object)
    """A job that is wanted again while one with its key runs is not started twice."""
    grace_s: float = 0.0
    """Once unwanted, it may still run until it is this old, so that a drag shows results instead of restarting."""
    essential: bool = False
    """Closing the pool waits for it. This is for a quick write of something that the user made."""
    fraction: float | None = None
    """The progress last reported."""


@dataclass(eq=False)
class _Run:
    owner: Hashable
    job: Job
    stands_in: bool = True
    """Whether its result is still to come, so that a new wish with its key need not start another job."""


class Pool:
    def __init__(
        self,
        name: str,
        dispatch: Dispatch,
        failed: Callable[[WorkbenchError], object],
        threads: int = 1,
        polite: bool = True,
    ) -> None:
        """Polite threads yield the processor to playback and the window."""
        self._dispatch, self._failed, self._polite = dispatch, failed, polite
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, list[Job]] = {}
        self._wanted: dict[Hashable, set[Hashable]] = {}
        self._running: list[_Run] = []
        self._closed = False
        self._most_at_once = threads
        self._threads = [threading.Thread(target=self._serve, name=name, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def want(self, jobs: Iterable[Job], owner: Hashable = None) -> None:
        """Replace this owner's wishes. They start in order, and owners take turns."""
        jobs = list(jobs)
        with self._changed:
            running = {run.job.key for run in self._running if run.owner == owner and run.stands_in}
            self._wanted[owner] = {job.key for job in jobs}
            self._waiting[owner] = [job for job in jobs if job.key not in running]
            self._changed.notify_all()

    def add(self, job: Job) -> None:
        """Queue a job that no later wish replaces, such as saving."""
        with self._changed:
            self._wanted.setdefault(_QUEUE, set()).add(job.key)
            self._waiting.setdefault(_QUEUE, []).append(job)
            self._changed.notify_all()

    def spare(self, threads: int) -> None:
        """Leave this many of the threads idle, from their next job on."""
        with self._changed:
            self._most_at_once = len(self._threads) - threads
            self._changed.notify_all()

    def cancel(self) -> None:
        """Want nothing any more, for any owner. A job that still runs will not stand in for a later one."""
        with self._changed:
            for run in self._running:
                run.stands_in = False
            self._waiting.clear()
            self._wanted.clear()

    @property
    def busy(self) -> bool:
        with self._changed:
            return bool(self._running) or any(self._waiting.values())

    @property
    def fraction(self) -> float | None:
        """The progress of the oldest running job, if it has reported any."""
        with self._changed:
            return self._running[0].job.fraction if self._running else None

    def close(self) -> None:
        """Cancel all but the essential jobs, and give the others a moment to remove what they have half written."""
        with self._changed:
            self._closed = True
            self._waiting = {owner: [job for job in jobs if job.essential] for owner, jobs in self._waiting.items()}
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(5)

    def _serve(self) -> None:
        if self._polite and sys.platform == "linux":  # Elsewhere this call would slow the whole process.
            os.nice(_POLITENESS)
            with suppress(OSError):  # Batch threads do not push the window off its core each time they wake.
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        while run := self._take():
            self._run(run)
            with self._changed:
                self._running.remove(run)
            del run

    def _take(self) -> _Run | None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._closed or (any(self._waiting.values()) and len(self._running) < self._most_at_once)
            )
            if not any(self._waiting.values()):
                return None
            owner = next(owner for owner, jobs in self._waiting.items() if jobs)
            jobs = self._waiting[owner] = self._waiting.pop(owner)
            self._running.append(_Run(owner, jobs.pop(0)))
            return self._running[-1]

    def _run(self, run: _Run) -> None:
        job = run.job
        deadline = time.monotonic() + job.grace_s

        def stop_if_unwanted() -> None:
            # Under the lock, a new wish comes either in time to keep this run going, or late enough to start another.
            with self._changed:
                is_wanted = run.stands_in and job.key in self._wanted.get(run.owner, ())
                if (self._closed and not job.essential) or (not is_wanted and time.monotonic() >= deadline):
                    run.stands_in = False
                    raise Cancelled

        def progress(fraction: float) -> None:
            job.fraction = fraction
            stop_if_unwanted()

        try:
            with cancellable(stop_if_unwanted):
                outcome = partial(job.done, job.work(progress))
        except Cancelled:
            return
        except Exception as error:
            outcome = partial(job.failed or self._failed, as_problem(error))
        # Whoever receives the outcome may want the same key again at once.
        with self._changed:
            run.stands_in = False
        if not self._closed:
            self._dispatch(outcome)
