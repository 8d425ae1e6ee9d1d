"""The disk cache of what large models have computed: one array per file, evicted least recently used first."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.io.atomic import replacing
from workbench.io.eviction import evict
from workbench.io.folders import cache_folder

CAP_BYTES = 4 * 10**9


def estimates_folder() -> Path:
    return cache_folder() / "estimates"


def find_estimate(key: str) -> Array | None:
    """The array, mapped and now marked as recently used. A damaged file counts as missing."""
    path = estimates_folder() / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        estimate = np.load(path, mmap_mode="r", allow_pickle=False)
        with suppress(OSError):
            os.utime(path)
        return estimate
    return None


def keep_estimate(key: str, estimate: Array) -> None:
    """Raises WorkbenchError if it cannot be written."""
    with suppress(OSError):
        evict(estimates_folder().iterdir(), estimate.nbytes, CAP_BYTES)
    with replacing(estimates_folder() / f"{key}.npy") as (temporary,), temporary.open("wb") as file:
        np.save(file, estimate)
