"""The files of large models. They belong to the computer and not to a project, and arrive only when the user asks."""

from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, shown
from workbench.engine.extras import can_install, lacks_extra
from workbench.io.folders import state_folder
from workbench.methods.contract import Separator, Weights
from workbench.methods.registry import METHODS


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
