"""Finds the card for a file that the user has named: the card itself, or an ONNX file that has one nearby."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.messages import in_words, shown
from workbench.methods.large_models.card import ModelCard, make_card, read_card, read_small_json

# Ultimate Vocal Remover knows a model by the MD5 digest of this much of its end.
_UVR_HASHED_BYTES = 10_000 * 1024


@dataclass(frozen=True)
class OwnModel:
    """The model that a step names. One whose card is unusable keeps its path, so that a project still opens."""

    path: str = ""
    card: ModelCard | None = None
    problem: str = "it has no model yet: choose a model card or an MDX-Net file as its “model”"
    named_by_user: bool = field(default=False, compare=False, repr=False)
    """Whether the user has just typed this path. A path that comes from a project or a recipe permits nothing."""

    @property
    def file(self) -> Path:
        assert self.card
        return Path(self.path).parent / self.card.file


def names_a_file(name: str) -> bool:
    """Tell a model's path from a method's name."""
    return name.lower().endswith((".json", ".onnx"))


def find_model(name: str | os.PathLike[str]) -> OwnModel:
    """Read the card, and not yet the model."""
    if name == "":
        return OwnModel()
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path.expanduser raises for an unknown user.)
    try:
        return OwnModel(str(path), _card_of_file(path) if path.suffix.lower() == ".onnx" else read_card(path), "")
    except WorkbenchError as error:
        return OwnModel(str(path), None, str(error))
    except OSError as error:
        return OwnModel(str(path), None, f"the model {shown(path)} cannot be read: {in_words(error)}")


def _card_of_file(path: Path) -> ModelCard:
    if not path.is_file():
        raise WorkbenchError(f"there is no file {shown(path)}")
    beside = path.with_suffix(".json")
    if beside.exists():
        return read_card(beside).changed({"file": path.name})
    try:
        if settings := _uvr_settings(path):
            return _card_from_uvr(path, settings)
    except (WorkbenchError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise WorkbenchError(
            f"Ultimate Vocal Remover's settings for {shown(path.name)} are unusable: {error}"
        ) from None
    raise WorkbenchError(
        f"the file {shown(path.name)} needs a model card: write {shown(beside.name)} beside it, as the manual's page "
        "on larger models shows. A file from Ultimate Vocal Remover needs none while it lies in that program's folder"
    )


def _uvr_settings(path: Path) -> Any:
    """Look the file up in the `model_data` folder that Ultimate Vocal Remover keeps beside its models."""
    folder = path.parent / "model_data"
    if not folder.is_dir():
        return None
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _UVR_HASHED_BYTES))
        digest = hashlib.md5(file.read(), usedforsecurity=False).hexdigest()
    # What the user has entered there for a model goes before the program's own table.
    if (entered := folder / f"{digest}.json").exists():
        return read_small_json(entered)
    return read_small_json(table).get(digest) if (table := folder / "model_data.json").exists() else None


def _card_from_uvr(path: Path, settings: dict[str, Any]) -> ModelCard:
    stem = settings["primary_stem"].lower()
    entries = {
        "file": path.name,
        "layout": "mdx-net",
        "stems": [stem, stem.removeprefix("no ")] if stem.startswith("no ") else [stem],
        "fft_size": settings["mdx_n_fft_scale_set"],
        "bins": settings["mdx_dim_f_set"],
        "frames": 2 ** min(settings["mdx_dim_t_set"], 16),
        "gain": settings["compensate"],
    }
    return make_card(entries)
