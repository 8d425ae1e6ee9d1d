"""An editable install with the dev extra hides what a wheel would lack."""

import re
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
SETUPTOOLS = PYPROJECT["tool"]["setuptools"]
SOURCES = sorted((ROOT / "workbench").rglob("*.py"))
COMES_WITH_PYSIDE = {"shiboken6"}
NEURAL_EXTRA = {"demucs", "safetensors", "torch"}


def provided_by(requirement):
    record = distribution(re.match(r"[\w.-]+", requirement)[0]).read_text("RECORD")
    return set(re.findall(r"^(\w+)(?:/|\.py,)", record, re.MULTILINE))


def imported_by(source):
    """ruff keeps each import on a line of its own."""
    return re.findall(r"^ *(?:import|from(?= \S+ import )) (\w+)", source.read_text("utf-8"), re.MULTILINE)


def test_every_package_is_listed():
    found = {".".join(source.parent.relative_to(ROOT).parts) for source in SOURCES}
    assert set(SETUPTOOLS["packages"]) == found | {"workbench.docs", "workbench.resources"}


def test_every_file_that_is_not_code_is_package_data():
    patterns = SETUPTOOLS["package-data"]["workbench.resources"]
    shipped = {path for pattern in patterns for path in (ROOT / "resources").glob(pattern)}
    files = {path for tree in ("resources", "workbench") for path in (ROOT / tree).rglob("[!.]*") if path.is_file()}
    assert {path for path in files - shipped if path.suffix != ".py" and "__pycache__" not in path.parts} == set()


def test_every_import_is_a_declared_dependency():
    provided = set().union(*map(provided_by, PYPROJECT["project"]["dependencies"]))
    allowed = provided | sys.stdlib_module_names | COMES_WITH_PYSIDE | NEURAL_EXTRA | {"workbench"}
    assert [(source.name, name) for source in SOURCES for name in imported_by(source) if name not in allowed] == []
