"""The scheduler: queues of jobs that run on the worker threads, and hand their results to the thread that owns them.

Most queues only hold the latest request, so that nothing falls behind a drag.
"""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from workbench.core.arrays import Progress
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.engine.cancellation import cancellable
from workbench.engine.sharing import separate_holds
from workbench.engine.threads import Priority, job_threads

Dispatch = Callable[[Callable[[], object]], None]
"""Arranges for a function to run on the thread that owns the scheduler. Any thread may call it."""

_ADDED = object()
"""The owner of the jobs that come from `JobQueue.add`."""
_CLOSING_TIMEOUT_S = 5.0


def as_problem(error: BaseException) -> WorkbenchError:
    """Put any failure in words for users. The traceback of an unforeseen one goes to the log."""
    if isinstance(error, WorkbenchError):
        return error
    if isinstance(error, MemoryError):
        return WorkbenchError("There is not enough memory for this. Try a shorter selection or lighter settings.")
    logging.getLogger("workbench").error("Unexpected failure", exc_info=error)
    return WorkbenchError(f"Something unexpected went wrong ({type(error).__name__}: {error}). Your work is intact.")


@dataclass(eq=False)
class Job:
    work: Callable[[Progress], Any]
    """This runs on a worker. `done` and `failed` run on the thread that owns the scheduler."""
    done: Callable[[Any], object] = lambda result: None
    failed: Callable[[WorkbenchError], object] | None = None
    """By default, the scheduler tells the user."""
    key: object = field(default_factory=object)
    """A job with the same key as a running one is not started, because that one's result serves for both."""
    grace_s: float | None = None
    """With None, a job that has been replaced stops, and its result is dropped.

    With a number, it may run until it is this old and its result is still delivered, so that a drag shows results.
    """
    essential: bool = False
    """It is never cancelled, and closing waits for it. This is for a quick write of something that the user made."""


@dataclass(eq=False)
class _Run:
    job: Job
    owner: Hashable
    started_at: float
    fraction: float | None = None
    cancelled: bool = False
    ending: bool = False
    """It has finished or is unwinding, so a new job with its key has to start afresh."""
    dropped: bool = False
    """Its result must not be delivered."""


class JobQueue:
    """Jobs of one kind. They start in order, and at most `at_once` of them run at a time."""

    def __init__(self, scheduler: "Scheduler", priority: Priority, at_once: int) -> None:
        self.latest_key: object = None
        """The key of the latest `request`, until that is cancelled."""
        self._scheduler = scheduler
        self._priority = priority
        self._at_once = at_once
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, list[Job]] = {}
        self._wanted_keys: dict[Hashable, list[object]] = {}
        self._running: list[_Run] = []
        self._undelivered: set[_Run] = set()
        self._workers = 0

    def add(self, job: Job) -> None:
        """Queue a job that no later one replaces, such as an export."""
        with self._changed:
            self._waiting.setdefault(_ADDED, []).append(job)
            self._start_workers()

    def replace(self, jobs: Iterable[Job], owner: Hashable = None) -> None:
        """Run these jobs in place of the owner's earlier ones. Owners take turns."""
        jobs = list(jobs)
        with self._changed:
            running = [run for run in self._running if run.owner == owner and not (run.cancelled or run.ending)]
            running_keys = [run.job.key for run in running]
            self._wanted_keys[owner] = [job.key for job in jobs]
            self._waiting[owner] = [job for job in jobs if job.key not in running_keys]
            self._start_workers()

    def request(self, job: Job) -> None:
        """Like `replace`, but do nothing if the latest request had the same key, even if that one has finished."""
        if job.key != self.latest_key:
            self.latest_key = job.key
            self.replace([job])

    def cancel(self) -> None:
        """Stop all jobs and drop their results. Only an added job that finishes all the same still reports it."""
        with self._changed:
            self.latest_key = None
            self._waiting = {owner: [job for job in jobs if job.essential] for owner, jobs in self._waiting.items()}
            for run in self._undelivered:
                run.cancelled = True
                run.dropped |= run.owner is not _ADDED
            self._changed.notify_all()

    def abandon(self) -> None:
        """Stop all jobs, and deliver no result at all."""
        with self._changed:
            self.cancel()
            for run in self._undelivered:
                run.dropped = True

    def limit(self, at_once: int) -> None:
        """Change how many jobs may run at a time. Those that run already are left to finish."""
        with self._changed:
            self._at_once = at_once
            self._start_workers()

    @property
    def busy(self) -> bool:
        with self._changed:
            return bool(self._running) or any(self._waiting.values())

    @property
    def fraction(self) -> float | None:
        """The progress of the oldest running job, if it has reported any."""
        with self._changed:
            return self._running[0].fraction if self._running else None

    def wait(self, timeout_s: float | None = None) -> bool:
        """Wait until the queue is idle, and tell whether it is."""
        with self._changed:
            return self._changed.wait_for(lambda: not self.busy, timeout_s)

    def _start_workers(self) -> None:
        jobs = len(self._running) + sum(map(len, self._waiting.values()))
        while self._workers < min(jobs, self._at_once):
            self._workers += 1
            job_threads(self._priority).submit(self._work)

    def _work(self) -> None:
        with separate_holds():
            while run := self._take():
                self._execute(run)
                with self._changed:
                    self._running.remove(run)
                    self._changed.notify_all()

    def _take(self) -> _Run | None:
        """Give a worker its next job, or else dismiss it."""
        with self._changed:
            owners = [owner for owner, jobs in self._waiting.items() if jobs]
            if not owners or self._workers > self._at_once:
                self._workers -= 1
                return None
            # This moves the owner to the back of the line.
            jobs = self._waiting[owners[0]] = self._waiting.pop(owners[0])
            run = _Run(jobs.pop(0), owners[0], time.monotonic())
            self._running.append(run)
            self._undelivered.add(run)
            return run

    def _execute(self, run: _Run) -> None:
        job = run.job

        def progress(fraction: float) -> None:
            run.fraction = fraction
            self._stop_if_unwanted(run)

        outcome: Callable[[], object] | None = None
        try:
            with cancellable(partial(self._stop_if_unwanted, run)):
                outcome = partial(job.done, job.work(progress))
        except Cancelled:
            pass
        except BaseException as error:  # A plug-in may even call sys.exit.
            outcome = partial(job.failed or self._scheduler.failed, as_problem(error))
        with self._changed:
            run.ending = True
            if outcome is None or run.dropped:
                self._undelivered.remove(run)
                return
        self._scheduler.dispatch(partial(self._deliver, run, outcome))

    def _is_replaced(self, run: _Run) -> bool:
        return run.owner is not _ADDED and run.job.key not in self._wanted_keys[run.owner]

    def _stop_if_unwanted(self, run: _Run) -> None:
        if run.job.essential:
            return
        # Under the lock, a new request comes either in time to keep this run going, or late enough to start another.
        with self._changed:
            deadline = run.started_at + (run.job.grace_s or 0.0)
            if run.cancelled or run.ending or (self._is_replaced(run) and time.monotonic() >= deadline):
                run.ending = True
                raise Cancelled

    def _deliver(self, run: _Run, outcome: Callable[[], object]) -> None:
        """This runs on the owning thread, so no request or other project can come between the check and the call."""
        with self._changed:
            self._undelivered.remove(run)
            is_stale = run.dropped or (self._is_replaced(run) and run.job.grace_s is None)
        if not is_stale:
            outcome()


class Scheduler:
    """Makes the queues of one session, and ends their jobs when the project or the session ends."""

    def __init__(self, dispatch: Dispatch, failed: Callable[[WorkbenchError], object]) -> None:
        self.dispatch = dispatch
        self.failed = failed
        self._queues: list[JobQueue] = []
        self._project_queues: list[JobQueue] = []
        self._awaited_queues: list[JobQueue] = []

    def queue(
        self, priority: Priority, at_once: int = 1, outlives_project: bool = False, is_awaited: bool = True
    ) -> JobQueue:
        """Make a queue. It has no threads of its own. By default, no result of it reaches a later project.

        Work that the user has not asked for is not awaited, and does not make the scheduler `busy`.
        """
        queue = JobQueue(self, priority, at_once)
        self._queues.append(queue)
        if is_awaited:
            self._awaited_queues.append(queue)
        if not outlives_project:
            self._project_queues.append(queue)
        return queue

    @property
    def busy(self) -> bool:
        return any(queue.busy for queue in self._awaited_queues)

    def end_project(self) -> None:
        for queue in self._project_queues:
            queue.abandon()

    def close(self) -> None:
        """Finish the essential jobs, and give the others a moment to remove what they have half written."""
        self.dispatch = lambda deliver: None
        for queue in self._queues:
            queue.abandon()
        deadline = time.monotonic() + _CLOSING_TIMEOUT_S
        for queue in self._queues:
            queue.wait(deadline - time.monotonic())
