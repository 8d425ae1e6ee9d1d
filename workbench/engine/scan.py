"""Scans: passes over long spans, which run in order, on all cores and in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import TypeVar

import numpy as np

from workbench.core.arrays import Audio, Progress, no_progress
from workbench.engine.allocator import reuse_large_blocks
from workbench.engine.cancellation import POLL_S, cancellable, cancelled_by, check_cancelled
from workbench.engine.plan import SHORTEST_SPAN, efficient_span, needs_chunks, round_up
from workbench.engine.sharing import Holds, separate_holds
from workbench.engine.signals import Scope, Signal, read_together, steps_behind
from workbench.engine.spool import Spool
from workbench.engine.threads import THREADS, scan_threads, this_thread

_PATIENCE_S = 0.005
"""How long a consumer waits for a scan thread to begin its next item."""

Item = TypeVar("Item")
Result = TypeVar("Result")


def span_length(signals: Sequence[Signal]) -> int:
    """The number of samples in which these signals are read most efficiently."""
    steps = steps_behind(signals)
    if not needs_chunks(steps):
        return efficient_span(max(signal.context for signal in signals))
    # The steps share their context from span to span. Only what comes after the last of them does not.
    later_context = min(use.reach for use in steps.values())
    chunk = max(use.chunk for use in steps.values())
    return round_up(efficient_span(later_context) if later_context else SHORTEST_SPAN, chunk)


def spans(start: int, stop: int, length: int) -> list[tuple[int, int]]:
    """Cut a span at the multiples of `length`."""
    return [(max(first, start), min(first + length, stop)) for first in range(start - start % length, stop, length)]


def in_order(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress = no_progress, threads: int = THREADS
) -> Generator[Result, None, None]:
    """Like `map`, but on the scan threads of the caller's priority, and only a few items ahead of the consumer.

    `progress` is also called while an item is under way, so that a cancellation need not wait for it.
    """
    reuse_large_blocks()
    if len(items) > 1 and threads > 1:
        yield from _in_parallel(function, items, progress, ahead=threads if threads < THREADS else 2 * threads)
        return
    for done, item in enumerate(items):
        with cancellable(partial(progress, done / len(items))):
            result = function(item)
        yield result
        progress((done + 1) / len(items))


def _in_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress, ahead: int
) -> Generator[Result, None, None]:
    """The consumer computes its next item itself if no thread is free, so no scan waits for another, nested or not."""
    abandoned = threading.Event()

    def work(item: Item) -> tuple[Result, Holds]:
        with cancelled_by(abandoned), separate_holds() as holds:
            return function(item), holds

    executor = scan_threads()
    patience_s = 0.0 if this_thread.is_scan_thread else _PATIENCE_S
    pending = deque(executor.submit(work, item) for item in items[:ahead])
    # Shared work is released in the order of the items, so that memory does not depend on how the threads take turns.
    latest_holds = Holds()
    try:
        for done, item in enumerate(items):
            check_cancelled()
            future = pending.popleft()
            wait([future], patience_s)
            with cancellable(partial(progress, done / len(items))):
                result, holds = work(item) if future.cancel() else _result_of(future)
            latest_holds.update(holds)
            if done + ahead < len(items):
                pending.append(executor.submit(work, items[done + ahead]))
            yield result
            progress((done + 1) / len(items))
    finally:
        # Threads that are still at work stop at their next check, and the consumer need not wait for that.
        abandoned.set()
        for future in pending:
            future.cancel()


def _result_of(future: "Future[Result]") -> Result:
    while not wait([future], POLL_S).done:
        check_cancelled()
    return future.result()


def scan(
    signals: Sequence[Signal],
    start: int,
    stop: int,
    progress: Progress = no_progress,
    threads: int = THREADS,
    spool: Spool | None = None,
) -> Generator[list[Audio], None, None]:
    """Yield consecutive pieces of the signals. Two scans of the same signals that share a `spool` render only once."""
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
    """Read signals of one length, each into a new array."""
    return read_long(signals, 0, signals[0].length, keep=False, threads=THREADS)
