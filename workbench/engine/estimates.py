"""The slow analysis of a step. Each segment's estimate is computed once, kept on disk, and faded into the next."""

import atexit
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from workbench.core.arrays import Array, Progress, no_progress, trimmed
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.engine.cache import Cache
from workbench.engine.cancellation import acquired, check_cancelled
from workbench.engine.plan import Plan
from workbench.engine.signals import Scope, content_key
from workbench.io.disk_cache import load_array, save_array
from workbench.methods.contract import Block, Layout

MAX_AT_ONCE = 4
"""Each run of a model takes a gigabyte or so."""
_RUNS = threading.BoundedSemaphore(MAX_AT_ONCE)
_ALL_CORES = threading.Lock()
# A segment behind the playhead is as urgent as one that lies this many times as far ahead.
_COST_OF_LOOKING_BACK = 4
_exiting = threading.Event()


@atexit.register
def _end_all_runs() -> None:
    """Wait for all runs to stop, because the process aborts if it exits while a daemon thread is inside a model."""
    _exiting.set()
    for _ in range(MAX_AT_ONCE):
        _RUNS.acquire()


@dataclass(eq=False)
class Ledger:
    """The state of each segment, by index. It outlives a node, since every edit makes new nodes."""

    keys: dict[int, str] = field(default_factory=dict)
    """The disk cache's key of each segment that is done."""
    locks: dict[int, threading.Lock] = field(default_factory=dict)


@dataclass(frozen=True)
class Estimates:
    key: str
    """Identifies all that an estimate depends on, except for the samples of its block."""
    layout: Layout
    input_rate: int
    """The rate in which `is_ready` and `compute_nearest` count samples. All else is at the method's working rate."""
    segment: int
    context: int
    margin: int
    """How far `read` reaches beyond each end of its span."""
    uses_all_cores: bool
    read_block: Callable[[int, int, Scope], Block]
    compute: Callable[[Block, Progress], Array]
    ledger: Ledger
    cache: Cache

    @property
    def fraction_done(self) -> float:
        return len(self.ledger.keys) / len(self._segments)

    def is_ready(self, start: int, stop: int) -> bool:
        """Whether this span can be read without waiting for the model. This is quick enough for the GUI thread."""
        first, last = (sample * self.layout.rate // self.input_rate for sample in (start, stop))
        return all(index in self.ledger.keys for index in self._touching(first - self.margin, last + self.margin))

    def compute_nearest(self, playhead: int, progress: Progress = no_progress) -> bool:
        """Compute the most urgent segment that nobody has begun, and tell whether there was one."""
        here = playhead * self.layout.rate // self.input_rate // self.segment
        by_urgency = sorted(self._segments, key=lambda index: max(index - here, _COST_OF_LOOKING_BACK * (here - index)))
        for index in by_urgency:
            lock = self._lock(index)
            if index not in self.ledger.keys and lock.acquire(blocking=False):
                try:
                    self._estimate(index, progress)
                finally:
                    lock.release()
                return True
        return False

    def wait_for_all(self, progress: Progress) -> None:
        """Wait for the segments that other threads have begun, and compute any that they abandon."""
        for index in self._segments:
            progress(self.fraction_done)
            if index not in self.ledger.keys:
                with acquired(self._lock(index)):
                    self._estimate(index, progress)

    def read(self, start: int, stop: int, plan: Plan | None) -> Array:
        """Give the estimates of a span and its margins, and compute those that are missing."""
        first, last = max(start - self.margin, 0), min(stop + self.margin, self.layout.length)
        inside = self._crossfaded(first, last, plan)
        beyond_the_ends = (first - (start - self.margin), stop + self.margin - last)
        return np.pad(inside, [(0, 0)] * (inside.ndim - 1) + [beyond_the_ends]) if any(beyond_the_ends) else inside

    def _crossfaded(self, start: int, stop: int, plan: Plan | None) -> Array:
        total = None
        weights = np.zeros(stop - start, np.float32)
        # Segments that another thread is computing come last, so that this one does not idle meanwhile.
        for index in sorted(self._touching(start, stop), key=lambda index: self._lock(index).locked()):
            with acquired(self._lock(index)):
                estimate = self._estimate(index, plan=plan)
            if total is None:
                total = np.zeros((*estimate.shape[:-1], stop - start), np.float32)
            begins, ends = index * self.segment - self._fade, (index + 1) * self.segment + self._fade
            first, last = max(start, begins), min(stop, ends)
            samples = np.arange(first, last)
            to_nearest_end = np.minimum(samples - begins + 1, ends - samples)
            ramp = np.minimum(to_nearest_end, 2 * self._fade + 1).astype(np.float32)
            total[..., first - start : last - start] += estimate[..., first - begins : last - begins] * ramp
            weights[first - start : last - start] += ramp
        assert total is not None
        return total / weights

    @property
    def _segments(self) -> range:
        return range(-(-self.layout.length // self.segment))

    @property
    def _fade(self) -> int:
        """Only the inner part of the context is used, since a model is least sure near the ends of what it sees."""
        return self.context // 4

    def _lock(self, index: int) -> threading.Lock:
        return self.ledger.locks.setdefault(index, threading.Lock())

    def _touching(self, start: int, stop: int) -> range:
        first, last = (start - self._fade) // self.segment, (stop - 1 + self._fade) // self.segment
        return self._segments[max(first, 0) : max(last + 1, 0)]

    def _estimate(self, index: int, progress: Progress = no_progress, plan: Plan | None = None) -> Array:
        """Find or compute the estimate over a segment and its fades. The caller holds the segment's lock."""
        if index in self.ledger.keys and (known := self._find(self.ledger.keys[index])) is not None:
            return known
        block = self.read_block(index * self.segment, (index + 1) * self.segment, Scope(keep=False, plan=plan))
        # The key comes from the samples themselves, so that it also serves a moved file, or an array from Python.
        key = content_key(self.key, self.layout.rate, self.segment, block.inputs, block.origin, block.guides)
        estimate = self._find(key)
        if estimate is None:
            estimate = self._run(block, progress)
            try:
                save_array(key, estimate)
            except WorkbenchError:  # A full disk costs only time.
                self.cache.put(key, estimate)
        self.ledger.keys[index] = key
        return estimate

    def _run(self, block: Block, progress: Progress) -> Array:
        def report(share_of_segment: float) -> None:
            if _exiting.is_set():
                raise Cancelled
            check_cancelled()
            progress(self.fraction_done + share_of_segment / len(self._segments))

        with acquired(_ALL_CORES) if self.uses_all_cores else nullcontext(), acquired(_RUNS):
            whole = self.compute(block, report)
        return trimmed(whole, self.context - self._fade).copy()

    def _find(self, key: str) -> Array | None:
        estimate = self.cache.get(key)
        return load_array(key) if estimate is None else estimate
