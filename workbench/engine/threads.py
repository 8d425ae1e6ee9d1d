"""The worker threads of the process. Each priority has its own few, so that a lower one never holds up a higher one."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import Enum
from functools import cache

THREADS = max(2, min(8, os.cpu_count() or 2))
"""How many threads share one pass over a signal."""

# Much more, and on a busy machine a worker that holds the GIL waits so long for a core that it stalls the window.
_NICENESS = 7


class Priority(Enum):
    INTERACTIVE = "interactive"
    """The user waits for it: fits, opening, saving. Work outside any job also has this priority."""
    VIEW = "view"
    """It keeps the window up to date: tiles, plots, scores. It yields the processor to playback."""
    BACKGROUND = "background"
    """It may take minutes: exports, tuning, models, waiting for a decoder. It yields the processor too."""


# Tiles and models each take up to THREADS of these, which leaves some for the other jobs of their priority.
# Four interactive queues can be slow (fits, opening, adding stems, trials), so the fifth thread is there for saving.
MAX_JOB_THREADS = {Priority.INTERACTIVE: 5, Priority.VIEW: THREADS + 3, Priority.BACKGROUND: THREADS + 3}


class _ThisThread(threading.local):
    priority = Priority.INTERACTIVE
    is_scan_thread = False


this_thread = _ThisThread()


def job_threads(priority: Priority) -> ThreadPoolExecutor:
    return _executor("job", priority, MAX_JOB_THREADS[priority], os.getpid())


def scan_threads() -> ThreadPoolExecutor:
    """The threads over which the calling thread can spread a pass. They have its priority."""
    return _executor("scan", this_thread.priority, THREADS, os.getpid())


@cache
def _executor(kind: str, priority: Priority, max_threads: int, process_id: int) -> ThreadPoolExecutor:
    """Threads start when they are first needed. A forked process inherits none, so it needs executors of its own."""
    return ThreadPoolExecutor(max_threads, f"{kind}-{priority.value}", _prepare_thread, (kind, priority))


def _prepare_thread(kind: str, priority: Priority) -> None:
    this_thread.priority = priority
    this_thread.is_scan_thread = kind == "scan"
    # Only Linux applies these calls to one thread. Elsewhere they would slow the whole process.
    if priority is not Priority.INTERACTIVE and sys.platform == "linux":
        with suppress(OSError):
            main_niceness = os.getpriority(os.PRIO_PROCESS, os.getpid())
            os.setpriority(os.PRIO_PROCESS, 0, main_niceness + _NICENESS)
            # Batch threads do not push the window off its core each time they wake.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
