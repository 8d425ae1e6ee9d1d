"""What a method must add if it runs a large model whose weights do not come with the app."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from workbench.core.arrays import Array, Progress
from workbench.methods.contract import Block, Separator


@dataclass(frozen=True)
class Weights:
    repository: str
    """On Hugging Face."""
    file: str
    megabytes: int
    extra: str
    """The optional part of the app that runs them."""
    modules: tuple[str, ...]
    """What that extra installs."""


@dataclass(frozen=True)
class Pretrained(Separator):
    """The engine finds the weights, keeps each segment's estimate on disk, and crossfades between segments.

    So `render` may get any span, and its block's `analysis` holds the estimates of exactly that span.
    """

    weights: ClassVar[Weights]

    @classmethod
    @abstractmethod
    def load(cls, path: Path) -> Any:
        """The model, which blocks carry as `fitted`. It must run no code from the file, and may raise anything."""

    @abstractmethod
    def estimate(self, block: Block, progress: Progress) -> Array:
        """Float32 (estimates, channels, samples) over one segment and its context. It takes the place of `analyse`.

        Call `progress` several times a second, so that closing the window need not wait.
        """
