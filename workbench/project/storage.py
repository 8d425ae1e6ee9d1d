"""Reads and writes project files. Reading runs no code and opens no audio."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from workbench.project.document import Document, from_json, to_json
from workbench.project.json_files import read_json, write_json
from workbench.project.model import Project
from workbench.project.source_paths import located_path, real, stored_path

PROJECT_SUFFIX = ".stemproject"


def is_project_file(path: Path) -> bool:
    return path.suffix.lower() in (PROJECT_SUFFIX, ".json")


def save_project(path: Path, project: Project, view: Mapping[str, Any]) -> None:
    write_document(path, Document(project, view))


def load_project(path: Path) -> tuple[Project, dict[str, Any]]:
    """The project, with absolute paths, and its view, which is unchecked but for being a JSON object."""
    document = read_document(path)
    return document.project, dict(document.view)


def write_document(path: Path, document: Document, store: Callable[[Path], str] | None = None) -> None:
    values = to_json(document, store or partial(stored_path, folder=real(path).parent))
    write_json(path, values, partial(from_json, locate=Path))


def read_document(path: Path, locate: Callable[[str], Path] | None = None) -> Document:
    return read_json(path, partial(from_json, locate=locate or partial(located_path, folder=real(path).parent)))
