"""The files of large models. They belong to the computer and not to a project, and arrive only when the user asks."""

import os
from pathlib import Path

from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, shown
from workbench.engine.extras import can_install, lacks_extra
from workbench.io.folders import state_folder
from workbench.methods.contract import Separator, Weights
from workbench.methods.registry import METHODS

_CHUNK_BYTES = 2**18


class MissingWeights(WorkbenchError):
    """The step could run once the user agrees to something. The window shows `cause`, with buttons for `remedy`."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}; {remedy}")
        self.cause = cause


def missing_weights(method: type[Separator], cause: str) -> MissingWeights:
    command = f"stem-workbench weights {method.name}"
    return MissingWeights(cause, f"run `{command} --download` for {offer(method)}, or `{command} --from FOLDER`")


def offer(method: type[Separator]) -> str:
    """Describe the download that users are asked to agree to."""
    weights = weights_of(method)
    return f"about {weights.megabytes} MB from huggingface.co/{weights.repository}"


def pretrained_method(name: str) -> type[Separator]:
    methods = {name: method for name, method in METHODS.items() if method.weights}
    if name not in methods:
        raise WorkbenchError(f"{name!r} is neither a model card nor one of the methods {', '.join(methods)}")
    return methods[name]


def weights_of(method: type[Separator]) -> Weights:
    assert method.weights
    return method.weights


def weights_folder() -> Path:
    return state_folder() / "weights"


def weights_path(method: type[Separator]) -> Path:
    return weights_folder() / method.name / weights_of(method).file


def is_installed(method: type[Separator]) -> bool:
    """Whether the method has all that it needs from outside the app."""
    return not method.weights or (weights_path(method).is_file() and not lacks_extra(method.weights))


def require_extra(method: type[Separator]) -> None:
    weights = weights_of(method)
    if not lacks_extra(weights):
        return
    cause = f"it needs {' and '.join(weights.modules)}, which this installation lacks"
    if not can_install():
        raise WorkbenchError(f"{cause}; the self-contained app cannot add that, but one installed with pip can")
    raise MissingWeights(cause, f"run `stem-workbench weights {method.name} --install` to get that and its weights")


def fetch(weights: Weights, path: Path, progress: Progress) -> None:
    """Download the pinned revision. A file that is there is replaced only by one that has the pinned digest."""
    import pooch

    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    url = f"{hub}/{weights.repository}/resolve/{weights.revision}/{weights.file}"
    bar = _DownloadProgress(progress, weights.megabytes * 10**6)
    downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=_CHUNK_BYTES)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, weights.sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = _download_failure(error)
        raise WorkbenchError(f"Cannot download {url}: {cause}. The weights can also be taken from a folder.") from error


def _download_failure(error: Exception) -> str:
    """The exceptions of requests, which pooch passes on, are OSErrors whose text is meant for programmers."""
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code} {response.reason}"
    if not isinstance(error, OSError):
        return "what arrived is not the published file, by its SHA-256 digest"
    return error.strerror or f"the connection failed or broke off ({type(error).__name__})"


class _DownloadProgress:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self, progress: Progress, expected_bytes: int) -> None:
        self._progress, self._expected_bytes = progress, expected_bytes
        self._done_bytes = 0

    def update(self, count: int) -> None:
        self._done_bytes += count
        self._progress(min(self._done_bytes / self._expected_bytes, 1.0))

    def reset(self) -> None: ...

    def close(self) -> None: ...


def file_in(folder: Path, weights: Weights) -> Path:
    """Find the weights in a folder that holds them under their published name, or as its only file of that kind."""
    published = folder / weights.file
    try:
        if published.is_file():
            return published
        candidates = [path for path in folder.iterdir() if path.suffix == published.suffix]
    except OSError as error:
        raise cannot_read(folder, error) from error
    if len(candidates) != 1:
        raise WorkbenchError(f"{shown(folder)} must hold {published.name}, or just one other {published.suffix} file.")
    return candidates[0]
