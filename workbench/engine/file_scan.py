"""Lets a fit choose its excerpts from a scan of the files behind its inputs, without running the earlier steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.core.arrays import Progress
from workbench.dsp.excerpts import ExcerptPlan, Span
from workbench.engine.cache import Cache
from workbench.engine.signals import Scope, Signal, Stacked
from workbench.methods.contract import Block, Reader


@dataclass(frozen=True)
class ScanningReader:
    """A `Reader` that is also a `methods.fit_excerpts.FileScanner`."""

    read: Reader
    files: Sequence[Signal]
    """The signals from which the inputs descend, and which no step computes."""
    cache: Cache

    def __call__(self, start: int, stop: int) -> Block:
        return self.read(start, stop)

    def scan_files(self, plan: ExcerptPlan, rate: int, progress: Progress) -> list[Span]:
        """The result is cached by the files' content, so a slider before the step does not scan them again."""
        files = self.files[0] if len(self.files) == 1 else Stacked(self.files)
        plan = replace(plan, spread=tuple(_resampled(plan.spread, rate, files.rate)))
        key = (files.key, plan)
        spans = self.cache.get(key)
        if spans is None:
            spans = plan.spans(lambda a, b: files.read(a, b, Scope(keep=False)), files.length, files.rate, progress)
            self.cache.put(key, spans)
        return _resampled(spans, files.rate, rate)


def _resampled(spans: Sequence[Span], rate: int, new_rate: int) -> list[Span]:
    return [(start * new_rate // rate, stop * new_rate // rate) for start, stop in spans]
