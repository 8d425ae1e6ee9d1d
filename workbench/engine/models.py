"""Gets a step's large model ready: installs it when the user asks, loads it, and checks it on first use.

A model that has passed leaves a record in the state folder, named after its digest and its card. That spares the next
check. For a user's own model it is also the permission, without which a project that names the model cannot load it.
"""

import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.arrays import Progress, no_progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, in_words, shown
from workbench.engine import weights
from workbench.engine.download import fetch
from workbench.engine.extras import can_install, install_extra, lacks_extra
from workbench.engine.model_check import check_model
from workbench.engine.onnx_network import OnnxNetwork
from workbench.engine.signals import content_key
from workbench.engine.weights import MissingWeights, missing_weights, require_extra, weights_of, weights_path
from workbench.io.atomic import replacing
from workbench.io.digest import file_digest
from workbench.io.reading import stat_key
from workbench.methods.contract import Separator
from workbench.methods.large_models.large_model import LargeModel
from workbench.methods.large_models.onnx_models import CardModel, Onnx

_DOWNLOAD_SHARE = 0.7
_refusals: dict[Path, str] = {}
"""By record, why a model has failed. Otherwise every edit of the project would repeat its check."""


class ReadyModel(NamedTuple):
    model: Any = None
    remarks: tuple[str, ...] = ()
    """What the step's card says of it."""


def model_key(separator: Separator) -> str:
    """A key that changes whenever the step's model does. It is empty if there is none."""
    path = _file_of(separator)
    return _digest(path) if path and path.is_file() else ""


def ready_model(separator: Separator, progress: Progress = no_progress) -> ReadyModel:
    """Give the step's model, if it has one, or raise with what the user can do about it."""
    if isinstance(separator, Onnx):
        return _ready_own_model(separator, progress)
    if not separator.weights:
        return ReadyModel()
    method, path = type(separator), weights_path(type(separator))
    require_extra(method)
    if not path.is_file():
        raise missing_weights(method, "its weights are not installed")
    try:
        return _ready(separator, path, progress)
    except WorkbenchError as error:
        raise missing_weights(method, f"its weights are unusable: {error}") from error


def download_weights(method: type[Separator], progress: Progress = no_progress, with_extra: bool = False) -> None:
    """Fetch and check the method's weights. With `with_extra`, first install the packages that it lacks."""
    if with_extra and can_install() and lacks_extra(weights_of(method)):
        install_extra(weights_of(method), progress)
    require_extra(method)
    fetch(weights_of(method), weights_path(method), part_of(progress, 0, _DOWNLOAD_SHARE))
    try:
        _ready(method(), weights_path(method), part_of(progress, _DOWNLOAD_SHARE, 1))
    except WorkbenchError as error:
        raise WorkbenchError(f"{method.title} has arrived whole, but is refused: {error}.") from error


def import_weights(method: type[Separator], folder: Path, progress: Progress = no_progress) -> None:
    """Copy the weights from a folder, if they load and pass the check."""
    require_extra(method)
    path = weights.file_in(folder, weights_of(method))
    try:
        _ready(method(), path, progress)
    except WorkbenchError as error:
        raise cannot_read(path, str(error)) from error
    with replacing(weights_path(method)) as (temporary,):
        shutil.copyfile(path, temporary)


def add_own_model(path: Path | str, progress: Progress = no_progress, download: bool = False) -> Onnx:
    """Check a model that the user has named, and let projects load it from now on. Give the method that runs it."""
    separator = Onnx().given({"model": path})
    if download and not separator.model.file.exists():
        source = separator.card().download
        if not source:
            raise WorkbenchError(f"{shown(path)} names no repository to download from")
        fetch(source, separator.model.file, part_of(progress, 0, _DOWNLOAD_SHARE))
        progress = part_of(progress, _DOWNLOAD_SHARE, 1)
    ready_model(separator, progress)
    return separator


def _ready_own_model(separator: Onnx, progress: Progress) -> ReadyModel:
    card, path = separator.card(), separator.model.file
    command = f'stem-workbench weights "{shown(separator.model.path)}"'
    if not path.is_file():
        cause = f"there is no file {shown(path)}"
        raise MissingWeights(cause, f"run `{command} --download`") if card.download else WorkbenchError(cause)
    if card.sha256 and card.sha256 != _file_digest(path, stat_key(path)):
        raise WorkbenchError(f"the file {shown(path)} is not the one that its card describes, by its SHA-256 digest")
    if not separator.model.named_by_user and not _record(separator, path).is_file():
        cause = f"the file {shown(path.name)} is new here or has changed, and a project loads no model by itself"
        raise MissingWeights(cause, f"if you trust it, run `{command}`")
    try:
        return _ready(separator, path, progress)
    except WorkbenchError as error:
        raise WorkbenchError(f"the file {shown(path.name)} is refused: {error}") from error


def _ready(separator: Separator, path: Path, progress: Progress) -> ReadyModel:
    model = _loaded(type(separator), path, _digest(path))
    if not isinstance(separator, LargeModel):  # A plug-in's model may be for anything, so we cannot judge it.
        return ReadyModel(model)
    terms = separator.card().terms if isinstance(separator, CardModel) else weights_of(type(separator)).terms
    remarks = (terms, _verdict(separator, model, _record(separator, path), progress), f"Runs on: {model.device}.")
    return ReadyModel(model, tuple(filter(None, remarks)))


def _verdict(separator: LargeModel, model: Any, record: Path, progress: Progress) -> str:
    """Recall or make the check on first use."""
    with suppress(OSError, ValueError):
        return record.read_text("utf-8")
    if record in _refusals:
        raise WorkbenchError(_refusals[record])
    verdict = "Its card skips the check on the demo."
    if not isinstance(separator, CardModel) or separator.card().check:
        try:
            verdict = check_model(separator, model, progress)
        except WorkbenchError as error:
            way_round = ' (a card with "check": false skips this)' if isinstance(separator, Onnx) else ""
            _refusals[record] = f"in the check on the demo, {error}{way_round}"
            raise WorkbenchError(_refusals[record]) from error
    with suppress(WorkbenchError), replacing(record) as (temporary,):  # A full disk costs only another check.
        temporary.write_text(verdict, "utf-8")
    return verdict


def _record(separator: Separator, path: Path) -> Path:
    card = separator.card() if isinstance(separator, CardModel) else None
    return weights.weights_folder() / "checked" / f"{content_key(separator.name, _digest(path), card)}.txt"


def _file_of(separator: Separator) -> Path | None:
    if isinstance(separator, Onnx):
        return separator.model.file
    return weights_path(type(separator)) if separator.weights else None


def _digest(path: Path) -> str:
    """It also covers the file in which PyTorch's exporter puts a model's weights, beside its graph."""
    data = path.with_name(f"{path.name}.data")
    return "".join(_file_digest(file, stat_key(file)) for file in ([path, data] if data.is_file() else [path]))


@lru_cache(maxsize=64)
def _file_digest(path: Path, version: str) -> str:
    return file_digest(path)


@lru_cache(maxsize=4)
def _loaded(method: type[Separator], path: Path, digest: str) -> Any:
    try:
        return OnnxNetwork(path) if issubclass(method, CardModel) else method.load(path)
    except WorkbenchError:
        raise
    except Exception as error:  # Other people's loaders raise all sorts of exceptions for a damaged file.
        cause = in_words(error) if isinstance(error, OSError) else str(error) or type(error).__name__
        raise WorkbenchError(" ".join(cause.split())[:160]) from error
