"""Stem Workbench from Python. Audio is float32, shaped (channels, samples). Nothing here imports Qt."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.api import (
        beats,
        download_weights,
        import_weights,
        istft,
        load,
        picture,
        render,
        run,
        save,
        score,
        separate,
        show,
        spatialize,
        spectrogram,
        stft,
        stretch,
        tune,
        virtual_room,
    )
    from workbench.file_api import render_files, separate_files

__all__ = [
    "WorkbenchError",
    "beats",
    "download_weights",
    "import_weights",
    "istft",
    "load",
    "picture",
    "render",
    "render_files",
    "run",
    "save",
    "score",
    "separate",
    "separate_files",
    "show",
    "spatialize",
    "spectrogram",
    "stft",
    "stretch",
    "tune",
    "virtual_room",
]


def __getattr__(name: str) -> Any:
    """Load the functions on first use, so that the window and the audio process start without them."""
    if name in __all__:
        return getattr(import_module("workbench.file_api" if name.endswith("_files") else "workbench.api"), name)
    raise AttributeError(f"module 'workbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
