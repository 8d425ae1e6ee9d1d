"""Downloads a pinned file from Hugging Face, with progress. It can be cancelled even while the server is silent."""

import os
import shutil
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.cancellation import POLL_S
from workbench.methods.contract import Weights

_CHUNK_BYTES = 2**16


def fetch(weights: Weights, path: Path, progress: Progress) -> None:
    """Download the pinned revision. A file that is there is replaced only by one that has the pinned digest."""
    import pooch

    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    url = f"{hub}/{weights.repository}/resolve/{weights.revision}/{weights.file}"
    pooch.get_logger().setLevel("WARNING")
    try:
        transfer = _Transfer(progress, weights.megabytes * 10**6)
        pooch.retrieve(url, weights.sha256, path.name, path.parent, downloader=transfer)
    except (OSError, ValueError) as error:
        remedy = f"Try again, or get that file in another way and put it in {shown(path.parent)}."
        raise WorkbenchError(f"Cannot download {url}: {_cause(error)}. {remedy}") from error


def _cause(error: Exception) -> str:
    """The exceptions of requests, which pooch passes on, are OSErrors whose text is meant for programmers."""
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code} {response.reason}"
    if not isinstance(error, OSError):
        return "what arrived is not the published file, by its SHA-256 digest"
    return error.strerror or f"the connection failed or broke off ({type(error).__name__})"


class _Transfer:
    """A downloader for pooch. A socket cannot be interrupted, so it is read on a thread that can be left behind.

    That thread writes to a nameless file. A cancellation closes the file, which ends the thread at its next chunk.
    """

    def __init__(self, progress: Progress, expected_bytes: int) -> None:
        self._progress, self._expected_bytes = progress, expected_bytes
        self._done_bytes = 0

    def __call__(self, url: str, target: str, _: Any) -> None:
        received: Future[None] = Future()
        with TemporaryFile(dir=Path(target).parent) as file:
            threading.Thread(target=self._receive, args=(url, file, received), name="download", daemon=True).start()
            self._progress(0.0)
            while wait([received], POLL_S).not_done:
                self._progress(min(self._done_bytes / self._expected_bytes, 1.0))
            received.result()
            file.seek(0)
            with Path(target).open("wb") as whole:
                shutil.copyfileobj(file, whole)

    def _receive(self, url: str, file: IO[bytes], received: Future[None]) -> None:
        import pooch

        try:
            pooch.HTTPDownloader(progressbar=self, chunk_size=_CHUNK_BYTES)(url, file, None)
            received.set_result(None)
        except Exception as error:  # The thread that waits raises it.
            received.set_exception(error)

    # What pooch calls on its progress bar.

    def update(self, count: int) -> None:
        self._done_bytes += count

    def reset(self) -> None: ...

    def close(self) -> None: ...
