"""Passes over long spans, in order, on all cores, in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

import numpy as np

from workbench.core.arrays import Audio, Progress, no_progress
from workbench.engine.cancellation import POLL_S, cancellable, cancelled_by, check_cancelled
from workbench.engine.plan import SHORTEST_SPAN, efficient_span, needs_chunks, round_up
from workbench.engine.signals import Scope, Signal, read_together, steps_behind
from workbench.engine.spool import Spool
from workbench.engine.threads import THREADS

Item = TypeVar("Item")
Result = TypeVar("Result")


def span_length(signals: Sequence[Signal]) -> int:
    """How much of these signals is worth a read."""
    steps = steps_behind(signals)
    if not needs_chunks(steps):
        return efficient_span(max(signal.context for signal in signals))
    # The steps share their context from span to span. Only what comes after the last of them does not.
    later_context = min(use.reach for use in steps.values())
    chunk = max(use.chunk for use in steps.values())
    return round_up(efficient_span(later_context) if later_context else SHORTEST_SPAN, chunk)


def spans(start: int, stop: int, length: int) -> list[tuple[int, int]]:
    """The span, cut at the multiples of `length`."""
    return [(max(first, start), min(first + length, stop)) for first in range(start - start % length, stop, length)]


def in_order(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress = no_progress, threads: int = THREADS
) -> Generator[Result, None, None]:
    """Like `map`, on several threads, and only a few items ahead of the consumer.

    `progress` is also called while an item is under way, so that a cancellation need not wait for it.
    """
    if len(items) == 1 or threads == 1:
        for done, item in enumerate(items):
            with cancellable(partial(progress, done / len(items))):
                result = function(item)
            yield result
            progress((done + 1) / len(items))
        return
    abandoned = threading.Event()

    def work(item: Item) -> Result:
        with cancelled_by(abandoned):
            return function(item)

    pool = ThreadPoolExecutor(threads, thread_name_prefix="scan")
    try:
        pending: deque[Future[Result]] = deque(pool.submit(work, item) for item in items[: 2 * threads])
        for done in range(len(items)):
            check_cancelled()
            while not wait([pending[0]], POLL_S).done:
                check_cancelled()
                progress(done / len(items))
            result = pending.popleft().result()
            if done + 2 * threads < len(items):
                pending.append(pool.submit(work, items[done + 2 * threads]))
            yield result
            progress((done + 1) / len(items))
    finally:
        # Threads that are still at work stop at their next check, and the consumer need not wait for that.
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def scan(
    signals: Sequence[Signal],
    start: int,
    stop: int,
    progress: Progress = no_progress,
    threads: int = THREADS,
    spool: Spool | None = None,
) -> Generator[list[Audio], None, None]:
    """Consecutive pieces of all the signals. Two scans of the same signals that share a `spool` render only once."""
    if not any(use.context for use in steps_behind(signals).values()):
        spool = None  # Such signals are quicker to compute than to store.

    def read(span: tuple[int, int]) -> list[Audio]:
        pieces = spool.get(span) if spool else None
        if pieces is None:
            pieces = read_together(signals, *span, Scope(keep=False, passes="one"))
            if spool:
                spool.put(span, pieces)
        return pieces

    return in_order(read, spans(start, stop, span_length(signals)), progress, threads)


def read_long(
    signals: Sequence[Signal], start: int, stop: int, keep: bool, progress: Progress = no_progress, threads: int = 1
) -> list[Audio]:
    """Like `read_together`, into new arrays and piece by piece: a step's temporaries are many times what it gives."""
    results = [np.empty((signal.channels, stop - start), np.float32) for signal in signals]
    is_whole = start <= 0 and stop >= signals[0].length

    def fill(span: tuple[int, int]) -> None:
        scope = Scope(keep, passes="one" if is_whole else "unknown")
        for result, audio in zip(results, read_together(signals, *span, scope), strict=True):
            result[:, span[0] - start : span[1] - start] = audio

    deque(in_order(fill, spans(start, stop, span_length(signals)), progress, threads), maxlen=0)
    return results


def read_whole(signals: Sequence[Signal]) -> list[Audio]:
    """Signals of one length, each as a new array."""
    return read_long(signals, 0, signals[0].length, keep=False, threads=THREADS)
