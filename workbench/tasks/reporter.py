"""How a task tells its caller what it is doing."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from workbench.core.arrays import Progress, no_progress

PhaseProgress = Callable[[str, float], None]
"""Is told the name of a phase, such as "Separating", and the fraction of it that is done. It may raise to cancel."""


class Reporter:
    """The reporter of Python programs: notices become warnings. The command line has a subclass that prints."""

    def __init__(self, progress: PhaseProgress | None = None) -> None:
        self._progress = progress

    def notice(self, text: str) -> None:
        """Pass on something that the user should know, though the task goes on."""
        warnings.warn(text, stacklevel=2)

    @contextmanager
    def phase(self, name: str) -> Iterator[Progress]:
        """Yield the progress callback for one part of a task."""
        yield partial(self._progress, name) if self._progress else no_progress

    @contextmanager
    def song(self, path: Path) -> Iterator[None]:
        """Enclose the work on one song of a batch. A subclass may catch its failure, so that the batch goes on."""
        yield
