"""Reads a step's inputs for its fit, so that the earlier steps use all cores and need not render again afterwards."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future

from workbench.core.arrays import Audio
from workbench.engine.allocator import reuse_large_blocks
from workbench.engine.cancellation import cancelled_by, check_cancelled
from workbench.engine.plan import SHORTEST_SPAN
from workbench.engine.sharing import Holds, separate_holds
from workbench.engine.signals import Scope, Signal, read_together, steps_behind
from workbench.engine.threads import THREADS, scan_threads


class FitReader:
    """A fit reads on one thread, either excerpts or straight through. This predicts its next reads and runs them."""

    def __init__(self, signals: Sequence[Signal]) -> None:
        reuse_large_blocks()
        self._signals = signals
        steps = steps_behind(signals).values()
        self._chunk = max((use.chunk for use in steps if use.context or use.segmented), default=0)
        self._segmented = any(use.segmented for use in steps)
        self._previous = (0, 0)
        self._unbroken = 0
        """How many samples the latest reads have covered without a gap."""
        self._requested: set[int] = set()
        self._recent: deque[Future[Holds]] = deque(maxlen=3 * THREADS)
        """The latest chunks hold the work of earlier steps that the next chunks share."""
        self._closed = threading.Event()

    def read(self, start: int, stop: int) -> list[Audio]:
        check_cancelled()
        previous_start, previous_stop = self._previous
        self._previous = (start, stop)
        continues = previous_start <= start <= previous_stop
        self._unbroken = self._unbroken + stop - previous_stop if continues else 0
        is_scan = self._chunk > 0 and self._unbroken >= SHORTEST_SPAN
        if is_scan or (self._segmented and start > previous_start):
            self._read_ahead(start, stop, self._chunk if is_scan else start - previous_start, is_scan)
        return read_together(self._signals, start, stop, _scope(is_scan))

    def close(self) -> None:
        self._closed.set()
        self._recent.clear()

    def _read_ahead(self, start: int, stop: int, stride: int, is_scan: bool) -> None:
        shifts = range(0, (2 * THREADS if is_scan else THREADS) * stride, stride)
        for shift in shifts:
            for index in range(max(0, start + shift) // self._chunk, (stop + shift - 1) // self._chunk + 1):
                if index not in self._requested:
                    self._requested.add(index)
                    self._recent.append(scan_threads().submit(self._render_chunk, index, is_scan))

    def _render_chunk(self, index: int, is_scan: bool) -> Holds:
        """A failure is ignored here, because the fit meets it again if it reads this span."""
        with cancelled_by(self._closed), separate_holds() as holds:
            check_cancelled()
            read_together(self._signals, index * self._chunk, (index + 1) * self._chunk, _scope(is_scan))
        return holds


def _scope(is_scan: bool) -> Scope:
    """Excerpts are cached, so that the next fit finds them. A scan would evict what playback needs."""
    return Scope(keep=not is_scan, passes="several")
