"""Passes over long spans, in order, on all cores, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from workbench.arrays import Audio, Progress, no_progress
from workbench.engine.signals import Scope, Signal, read_together

THREADS = max(2, min(8, os.cpu_count() or 2))
_SPAN = 2**17

Item = TypeVar("Item")
Result = TypeVar("Result")


def span_length(signals: Sequence[Signal]) -> int:
    """Short enough to stay in the processor's cache, long enough that context is a small part of the work."""
    length = max(_SPAN, *(min(16 * signal.context, 2**20) for signal in signals), *(2 * s.context for s in signals))
    unit = max(signal.segment for signal in signals) or _SPAN // 2
    return -(-length // unit) * unit


def spans(start: int, stop: int, length: int) -> list[tuple[int, int]]:
    """The span, cut at the multiples of `length`."""
    return [(max(first, start), min(first + length, stop)) for first in range(start - start % length, stop, length)]


def in_order(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress = no_progress, threads: int = THREADS
) -> Generator[Result, None, None]:
    """Like `map`, on several threads, and only a few items ahead of the consumer."""
    if len(items) == 1 or threads == 1:
        for done, item in enumerate(items, start=1):
            yield function(item)
            progress(done / len(items))
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="scan")
    try:
        pending: deque[Future[Result]] = deque(pool.submit(function, item) for item in items[: 2 * threads])
        for done in range(1, len(items) + 1):
            result = pending.popleft().result()
            pending.extend(pool.submit(function, item) for item in items[done + len(pending) :][:1])
            yield result
            progress(done / len(items))
    finally:
        pool.shutdown(cancel_futures=True)


def scan(
    signals: Sequence[Signal], start: int, stop: int, progress: Progress = no_progress, threads: int = THREADS
) -> Generator[list[Audio], None, None]:
    """Consecutive pieces of all the signals."""
    pieces = spans(start, stop, span_length(signals))
    return in_order(lambda span: read_together(signals, *span, Scope(keep=False)), pieces, progress, threads)


def read_long(
    signals: Sequence[Signal], start: int, stop: int, keep: bool, progress: Progress = no_progress, threads: int = 1
) -> list[Audio]:
    """Like `read_together`, into new arrays and piece by piece: a step's temporaries are many times what it gives."""
    results = [np.empty((signal.channels, stop - start), np.float32) for signal in signals]

    def fill(span: tuple[int, int]) -> None:
        for result, audio in zip(results, read_together(signals, *span, Scope(keep)), strict=True):
            result[:, span[0] - start : span[1] - start] = audio

    deque(in_order(fill, spans(start, stop, span_length(signals)), progress, threads), maxlen=0)
    return results


def read_whole(signals: Sequence[Signal]) -> list[Audio]:
    """Signals of one length, each as a new array."""
    return read_long(signals, 0, signals[0].length, keep=False, threads=THREADS)
