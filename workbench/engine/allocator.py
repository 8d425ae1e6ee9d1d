"""Settings of the C library's memory allocator. They hold for the whole process, so importing applies none of them."""

import ctypes
import sys
import threading
import time
from functools import cache

import numpy as np

_M_ARENA_MAX = -8
# This is often, so that each call is short: nothing else can allocate meanwhile.
_TRIM_INTERVAL_S = 5


@cache
def reuse_large_blocks() -> None:
    """Keep glibc from returning big temporaries to the system after each block, which doubles the time of a scan.

    Freeing one larger allocation raises its thresholds for good (see mallopt(3)). Other allocators ignore it.
    """
    np.empty(31 * 2**20, np.uint8)


@cache
def keep_heap_small() -> None:
    """Keep glibc from giving each thread a heap of its own, and from keeping the holes between cached blocks."""
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_ARENA_MAX, 1)

    def return_free_pages() -> None:
        while True:
            time.sleep(_TRIM_INTERVAL_S)
            libc.malloc_trim(0)

    threading.Thread(target=return_free_pages, name="trim", daemon=True).start()
