"""The weights of pretrained methods. They belong to the computer and not to a project, which can name none.

They arrive only through `download_weights` or `import_weights`, which nothing calls unless the user asks.
"""

import os
import shutil
from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from workbench.core.arrays import Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, in_words, shown
from workbench.io.atomic import replacing
from workbench.io.folders import state_folder
from workbench.io.reading import stat_key
from workbench.methods.pretrained import Pretrained
from workbench.methods.registry import METHODS

_CHUNK_BYTES = 2**18
_TIMEOUT_S = 30


class MissingWeights(WorkbenchError):
    """The method could run once its weights are downloaded or imported."""

    def __init__(self, method: type[Pretrained], cause: str) -> None:
        self.cause = cause
        command = f"stem-workbench weights {method.name}"
        super().__init__(f"{cause}; run `{command} --download` for {offer(method)}, or `{command} --from FOLDER`")


def offer(method: type[Pretrained]) -> str:
    """What users agree to."""
    return f"about {method.weights.megabytes} MB from huggingface.co/{method.weights.repository}"


def pretrained_method(name: str) -> type[Pretrained]:
    methods = {name: method for name, method in METHODS.items() if issubclass(method, Pretrained)}
    if name not in methods:
        raise WorkbenchError(f"{name!r} is no method that takes weights; those are: {', '.join(methods)}")
    return methods[name]


def weights_path(method: type[Pretrained]) -> Path:
    return state_folder() / "weights" / method.name / method.weights.file


def weights_key(method: type[Pretrained]) -> str:
    """Changes whenever the weights do. Raises if the method cannot run, with what to do about it."""
    _require_extra(method)
    if not weights_path(method).is_file():
        raise MissingWeights(method, "its weights are not installed")
    return stat_key(weights_path(method))


@lru_cache(maxsize=1)
def load_model(method: type[Pretrained], key: str) -> Any:
    """The installed model. `key` is its `weights_key`, so that replaced weights are loaded afresh."""
    return _load(method, weights_path(method), lambda why: MissingWeights(method, f"its weights are unusable ({why})"))


def download_weights(method: type[Pretrained], progress: Progress = no_progress) -> None:
    from http.client import HTTPException
    from urllib.request import urlopen

    _require_extra(method)
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    url = f"{hub}/{method.weights.repository}/resolve/main/{method.weights.file}"

    def failure(cause: object) -> WorkbenchError:
        return WorkbenchError(f"Cannot download {url}: {cause}. The weights can also be taken from a folder.")

    with replacing(weights_path(method)) as (temporary,):
        try:
            with urlopen(url, timeout=_TIMEOUT_S) as response, temporary.open("wb") as file:
                expected = response.length or method.weights.megabytes * 10**6
                while chunk := response.read(_CHUNK_BYTES):
                    file.write(chunk)
                    progress(min(file.tell() / expected, 1.0))
        except (OSError, HTTPException, ValueError) as error:
            raise failure(error) from error
        _load(method, temporary, lambda why: failure(f"what arrived is unusable ({why})"))


def import_weights(method: type[Pretrained], folder: Path) -> None:
    """Copy the weights from a folder that holds them under their published name, or as its only file of that kind."""
    _require_extra(method)
    source, suffix = folder / method.weights.file, Path(method.weights.file).suffix
    try:
        candidates = [source] if source.is_file() else [path for path in folder.iterdir() if path.suffix == suffix]
    except OSError as error:
        raise cannot_read(folder, error) from error
    if len(candidates) != 1:
        raise WorkbenchError(f"{shown(folder)} must hold {method.weights.file}, or just one other {suffix} file.")
    _load(method, candidates[0], lambda why: cannot_read(candidates[0], why))
    with replacing(weights_path(method)) as (temporary,):
        shutil.copyfile(candidates[0], temporary)


def _require_extra(method: type[Pretrained]) -> None:
    if not all(map(find_spec, method.weights.modules)):
        extra = method.weights.extra
        raise WorkbenchError(
            f'it needs the optional "{extra}" extra, which this installation lacks; to get it, install Stem Workbench '
            f'from its source folder with: pip install ".[{extra}]"'
        )


def _load(method: type[Pretrained], path: Path, failure: Callable[[str], WorkbenchError]) -> Any:
    try:
        return method.load(path)
    except Exception as error:  # Other people's loaders raise all sorts for a damaged file.
        cause = in_words(error) if isinstance(error, OSError) else str(error) or type(error).__name__
        raise failure(" ".join(cause.split())[:160]) from error
