"""Background work, as the status bar shows it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Activity:
    text: str = ""
    fraction: float | None = None
    cancel: Callable[[], object] | None = None
