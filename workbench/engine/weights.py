"""The weights of large models. They belong to the computer and not to a project, which can name none.

They arrive only through `download_weights` or `import_weights`, which nothing calls unless the user asks.
"""

import os
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from workbench.core.arrays import Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, in_words, shown
from workbench.io.atomic import replacing
from workbench.io.folders import state_folder
from workbench.io.reading import stat_key
from workbench.methods.contract import Separator, Weights
from workbench.methods.registry import METHODS

_CHUNK_BYTES = 2**18
_models: dict[str, tuple[object, Any]] = {}
"""By method name, the model that was loaded last, after a key for its code and its file."""


class MissingWeights(WorkbenchError):
    """The method could run once its weights are downloaded or imported."""

    def __init__(self, method: type[Separator], cause: str) -> None:
        self.cause = cause
        command = f"stem-workbench weights {method.name}"
        super().__init__(f"{cause}; run `{command} --download` for {offer(method)}, or `{command} --from FOLDER`")


def offer(method: type[Separator]) -> str:
    """Describe the download that users are asked to agree to."""
    weights = _weights_of(method)
    return f"about {weights.megabytes} MB from huggingface.co/{weights.repository}"


def pretrained_method(name: str) -> type[Separator]:
    methods = {name: method for name, method in METHODS.items() if method.weights}
    if name not in methods:
        raise WorkbenchError(f"{name!r} is no method that takes weights; those are: {', '.join(methods)}")
    return methods[name]


def weights_path(method: type[Separator]) -> Path:
    return state_folder() / "weights" / method.name / _weights_of(method).file


def installed_key(method: type[Separator]) -> str:
    """A key that changes whenever the method's weights do. It is empty if there are none."""
    if method.weights and weights_path(method).is_file():
        return stat_key(weights_path(method))
    return ""


def require_weights(method: type[Separator]) -> None:
    """Raise, with what to do about it, if the method's weights or the modules that run them are not installed."""
    _require_extra(method)
    if not installed_key(method):
        raise MissingWeights(method, "its weights are not installed")


def load_model(method: type[Separator]) -> Any:
    """Give the installed model. It stays loaded until the weights are replaced."""
    require_weights(method)
    key = (method, installed_key(method))
    loaded_key, model = _models.get(method.name, (None, None))
    if key != loaded_key:
        path = weights_path(method)
        model = _load(method, path, lambda why: MissingWeights(method, f"its weights are unusable ({why})"))
        _models[method.name] = (key, model)
    return model


def download_weights(method: type[Separator], progress: Progress = no_progress) -> None:
    """Fetch the pinned revision. The installed file is replaced only by one that has the pinned digest."""
    import pooch

    _require_extra(method)
    weights, path = _weights_of(method), weights_path(method)
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    url = f"{hub}/{weights.repository}/resolve/{weights.revision}/{weights.file}"
    bar = _DownloadProgress(progress, weights.megabytes * 10**6)
    downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=_CHUNK_BYTES)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, weights.sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = error if isinstance(error, OSError) else "what arrived is not the published file, by its SHA-256 digest"
        raise WorkbenchError(f"Cannot download {url}: {cause}. The weights can also be taken from a folder.") from error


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


def import_weights(method: type[Separator], folder: Path) -> None:
    """Copy the weights from a folder that holds them under their published name, or as its only file of that kind."""
    _require_extra(method)
    published = folder / _weights_of(method).file
    suffix = published.suffix
    try:
        candidates = (
            [published] if published.is_file() else [path for path in folder.iterdir() if path.suffix == suffix]
        )
    except OSError as error:
        raise cannot_read(folder, error) from error
    if len(candidates) != 1:
        raise WorkbenchError(f"{shown(folder)} must hold {published.name}, or just one other {suffix} file.")
    _load(method, candidates[0], lambda why: cannot_read(candidates[0], why))
    with replacing(weights_path(method)) as (temporary,):
        shutil.copyfile(candidates[0], temporary)


def _weights_of(method: type[Separator]) -> Weights:
    assert method.weights
    return method.weights


def _require_extra(method: type[Separator]) -> None:
    weights = _weights_of(method)
    if not all(map(find_spec, weights.modules)):
        raise WorkbenchError(
            f'it needs the optional "{weights.extra}" extra, which this installation lacks; to get it, install '
            f'Stem Workbench from its source folder with: pip install ".[{weights.extra}]"'
        )


def _load(method: type[Separator], path: Path, failure: Callable[[str], WorkbenchError]) -> Any:
    try:
        return method.load(path)
    except Exception as error:  # Other people's loaders raise all sorts of exceptions for a damaged file.
        cause = in_words(error) if isinstance(error, OSError) else str(error) or type(error).__name__
        raise failure(" ".join(cause.split())[:160]) from error
