"""Keeps a folder of cached files within bounds."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def evict(paths: Iterable[Path], wanted_bytes: int, cap_bytes: int) -> None:
    """Removes the least recently used of these files until a new one fits under the cap.

    On a nearly full disk the cache takes at most half of what it could have, which leaves room for exports.
    """
    entries = []
    for path in paths:
        with suppress(OSError):  # Another instance may have removed it.
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    if not entries:
        return
    held = sum(size for _, size, _ in entries)
    room = (held + shutil.disk_usage(entries[0][2].parent).free) // 2 - wanted_bytes
    # A file over the cap will not be kept, so the cap is no reason to empty the cache for it.
    room = min(room, cap_bytes - wanted_bytes if wanted_bytes <= cap_bytes else cap_bytes)
    for _, size, path in sorted(entries):
        if held > room:
            with suppress(OSError):  # Windows refuses while it is open.
                path.unlink(missing_ok=True)
                held -= size
