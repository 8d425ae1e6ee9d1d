"""A step whose segments take seconds each: every one is computed once, kept on disk, and faded into the next."""

import atexit
import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, no_progress
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.parameters import MethodStage
from workbench.engine.cache import Cache
from workbench.engine.cancellation import acquired, check_cancelled
from workbench.engine.node import Node
from workbench.engine.plan import Plan, efficient_span, round_up
from workbench.engine.signals import Scope, Signal, content_key
from workbench.engine.weights import load_model, weights_key
from workbench.io.disk_cache import load_array, save_array
from workbench.methods.contract import Block
from workbench.methods.pretrained import Pretrained

MAX_AT_ONCE = 4
"""Each run of a model takes a gigabyte or so."""
_RUNS = threading.BoundedSemaphore(MAX_AT_ONCE)
_COST_OF_LOOKING_BACK = 4
_exiting = threading.Event()


@atexit.register
def _end_all_runs() -> None:
    """The process aborts if it exits while a daemon thread is inside PyTorch."""
    _exiting.set()
    for _ in range(MAX_AT_ONCE):
        _RUNS.acquire()


@dataclass
class _Ledger:
    """By segment. It outlives a node, since every edit makes new ones."""

    keys: dict[int, str] = field(default_factory=dict)
    """Of those that are done."""
    locks: dict[int, threading.Lock] = field(default_factory=dict)


class PretrainedNode(Node):
    def __init__(
        self,
        separator: Pretrained,
        inputs: Sequence[Signal],
        origin: Signal | None,
        cache: Cache,
        guides: Sequence[Signal] = (),
    ) -> None:
        self._pretrained, self._weights_key = separator, ""
        self._problem: WorkbenchError | None = None
        try:
            self._weights_key = weights_key(type(separator))
        except WorkbenchError as problem:  # Raised by `fit`, so that later steps keep their inputs and merely wait.
            self._problem = problem
        super().__init__(separator, inputs, origin, cache, guides)
        # A span also reads the estimates of both its neighbours, so it should be several segments long.
        self.chunk = round_up(efficient_span(self.context), self.segment)
        self._segments = range(-(-self.layout.length // self.segment))
        # Only the inner part of the context is used, since a model is least sure near the ends of what it sees.
        self._fade = self.context // 4
        self._ledger = _Ledger()

    def _key(self, stage: MethodStage) -> str:
        return content_key(super()._key(stage), self._weights_key)

    def fit(self, fits: Cache, progress: Progress) -> None:
        if self._problem:
            raise self._problem
        self.fitted = load_model(type(self._pretrained), self._weights_key)
        self._ledger = fits.get(self._key("analyse")) or self._ledger
        fits.put(self._key("analyse"), self._ledger)

    @property
    def fraction_done(self) -> float:
        return len(self._ledger.keys) / len(self._segments)

    def is_ready(self, start: int, stop: int) -> bool:
        """Whether reading this span would not have to wait for the model. Quick enough for the GUI thread."""
        return all(index in self._ledger.keys for index in self._touching(start, stop))

    def compute_nearest(self, sample: int, progress: Progress = no_progress) -> bool:
        """Compute the most urgent segment that nobody has begun, and tell whether there was one."""
        here = sample // self.segment
        for index in sorted(self._segments, key=lambda i: max(i - here, _COST_OF_LOOKING_BACK * (here - i))):
            if index not in self._ledger.keys and (lock := self._lock(index)).acquire(blocking=False):
                try:
                    self._estimate(index, progress)
                finally:
                    lock.release()
                return True
        return False

    def wait_for_all(self, progress: Progress) -> None:
        """Finish the segments that other threads have begun."""
        for index in self._segments:
            progress(self.fraction_done)
            if index not in self._ledger.keys:
                with acquired(self._lock(index)):
                    self._estimate(index, progress)

    def _lock(self, index: int) -> threading.Lock:
        return self._ledger.locks.setdefault(index, threading.Lock())

    def _touching(self, start: int, stop: int) -> range:
        first, last = (start - self._fade) // self.segment, (stop - 1 + self._fade) // self.segment
        return self._segments[max(first, 0) : max(last + 1, 0)]

    def _renders_chunks(self, length: int, scope: Scope, plan: Plan) -> bool:
        """Estimates are shared already, and a chunk would wait for segments that `is_ready` has not vouched for."""
        return False

    def _gather(self, start: int, stop: int, scope: Scope) -> tuple[int, int, Sequence[Audio]]:
        total: Array | float = 0.0
        weights = np.zeros(stop - start, np.float32)
        # Segments that another thread is computing come last, so that this one does not idle meanwhile.
        for index in sorted(self._touching(start, stop), key=lambda index: self._lock(index).locked()):
            with acquired(self._lock(index)):
                estimate = self._estimate(index, plan=scope.plan)
            begins, ends = index * self.segment - self._fade, (index + 1) * self.segment + self._fade
            first, last = max(start, begins), min(stop, ends)
            samples = np.arange(first, last)
            ramp = np.minimum(np.minimum(samples - begins + 1, ends - samples), 2 * self._fade + 1).astype(np.float32)
            if isinstance(total, float):
                total = np.zeros((*estimate.shape[:-1], stop - start), np.float32)
            total[..., first - start : last - start] += estimate[..., first - begins : last - begins] * ramp
            weights[first - start : last - start] += ramp
        return start, stop, self.separator.render(replace(self.block(start, stop, scope), analysis=total / weights))

    def _estimate(self, index: int, progress: Progress = no_progress, plan: Plan | None = None) -> Array:
        """Over a segment and its fades. The caller holds the segment's lock."""
        if index in self._ledger.keys and (known := self._find(self._ledger.keys[index])) is not None:
            return known
        block = self.block(index * self.segment, (index + 1) * self.segment, Scope(keep=False, plan=plan))
        # Named after the samples themselves, so that it also serves a moved file, or an array from Python.
        samples = [hashlib.blake2b(np.ascontiguousarray(audio).data).digest() for audio in block.inputs]
        settings = self.separator.values_up_to("analyse")
        key = content_key(
            self._weights_key, self.separator.version, settings, self.layout.rate, self.segment, self._fade, samples
        )
        estimate = self._find(key)
        if estimate is None:
            estimate = self._run(block, progress)
            try:
                save_array(key, estimate)
            except WorkbenchError:  # A full disk costs only time.
                self._cache.put(key, estimate)
        self._ledger.keys[index] = key
        return estimate

    def _run(self, block: Block, progress: Progress) -> Array:
        def report(share_of_segment: float) -> None:
            if _exiting.is_set():
                raise Cancelled
            check_cancelled()
            progress(self.fraction_done + share_of_segment / len(self._segments))

        with acquired(_RUNS):
            whole = self._pretrained.estimate(block, report)
        unused = self.context - self._fade
        return whole[..., unused : whole.shape[-1] - unused].copy()

    def _find(self, key: str) -> Array | None:
        estimate = self._cache.get(key)
        return load_array(key) if estimate is None else estimate
