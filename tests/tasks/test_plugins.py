"""Where plug-ins come from, and what their authors are told when they cannot be loaded."""

import numpy as np
import pytest

import workbench
from tests.plugins import SHARE, line_of, no_plugins_left, write_plugin  # noqa: F401
from tests.support import RATE, noise
from workbench.core.errors import WorkbenchError
from workbench.methods.registry import METHODS
from workbench.tasks.plugins import load_installed, load_plugin, plugin_folder

CLASS_LINE = line_of("@dataclass")


def test_a_method_from_a_file_separates_by_its_name(tmp_path):
    load_plugin(write_plugin(tmp_path / "my method.py"))
    audio = noise()
    np.testing.assert_allclose(workbench.separate(audio, RATE, "share", amount=0.5)["taken"], audio / 2)
    assert [path.name for path in tmp_path.iterdir()] == ["my method.py"]


def test_loading_a_file_again_replaces_its_methods(tmp_path):
    path = write_plugin(tmp_path / "mine.py")
    load_plugin(path)
    load_plugin(write_plugin(path, SHARE.replace('"share"', '"portion"')))
    assert "portion" in METHODS
    assert "share" not in METHODS


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("self, layout):", "self, layout)", line_of("def stems"), "SyntaxError: expected ':'"),
        ("from typing", "from typping", 2, "ModuleNotFoundError: No module named 'typping'"),
        ("from typing import Annotated", "raise SystemExit(3)", 2, "SystemExit: 3"),
        (", 0, 1)]", ")]", line_of("amount:"), "missing 2 required positional arguments"),
        ('"share"', '"hpss"', CLASS_LINE, "the name 'hpss' is taken by a built-in method"),
        ('"share"', '"My/Share"', CLASS_LINE, "lower-case letters"),
        ('title = "Share"', "", CLASS_LINE, "Share needs a title"),
        ("def render", "def rendre", CLASS_LINE, "Share must define render"),
        ("@dataclass(frozen=True)", "", CLASS_LINE + 1, "needs @dataclass(frozen=True)"),
        ("= 0.25", "= 2", CLASS_LINE, "amount must be a number from 0 to 1"),
        ("= 0.25", "= 0.25\n    size: int = 3", CLASS_LINE, "size needs an annotation"),
        ("amount:", "context:", CLASS_LINE, "a parameter cannot be called 'context'"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line_and_changes_nothing(tmp_path, old, new, line, words):
    path = write_plugin(tmp_path / "mine.py")
    load_plugin(path)
    before = dict(METHODS)
    with pytest.raises(WorkbenchError) as refusal:
        load_plugin(write_plugin(path, SHARE.replace(old, new)))
    assert f"{path}, line {line}: " in str(refusal.value)
    assert words in str(refusal.value)
    assert before == METHODS


def test_a_file_that_is_missing_or_has_no_method_is_refused(tmp_path):
    with pytest.raises(WorkbenchError, match=r"Cannot read .*absent\.py"):
        load_plugin(tmp_path / "absent.py")
    with pytest.raises(WorkbenchError, match="no subclass of Separator"):
        load_plugin(write_plugin(tmp_path / "mine.py", "from workbench.methods.hpss import Hpss"))


def test_the_folder_loads_past_a_broken_file_and_the_first_file_keeps_a_name():
    first = write_plugin(plugin_folder() / "b.py")
    write_plugin(plugin_folder() / "a.py", "1 / 0")
    write_plugin(plugin_folder() / "c.py", SHARE.replace('"Share"', '"Second"'))
    write_plugin(plugin_folder() / ".#b.py", "an editor's lock")
    broken, clash = map(str, load_installed())
    assert "a.py, line 1: ZeroDivisionError" in broken
    assert f"c.py, line {CLASS_LINE}: the name 'share' is taken by {first}" in clash
    assert METHODS["share"].title == "Share"


def test_entry_points_name_a_class_or_a_module(tmp_path, monkeypatch):
    write_plugin(tmp_path / "lab_one.py")
    write_plugin(tmp_path / "lab_two.py", SHARE.replace('"share"', '"portion"'))
    write_plugin(tmp_path / "lab_three.py", "\n1 / 0")
    write_plugin(tmp_path / "lab-1.dist-info/METADATA", "Name: lab\nVersion: 1\n")
    entries = "[stem_workbench.methods]\nbroken = lab_three\none = lab_one:Share\ntwo = lab_two\n"
    write_plugin(tmp_path / "lab-1.dist-info/entry_points.txt", entries)
    monkeypatch.syspath_prepend(tmp_path)
    (problem,) = load_installed()
    assert "lab_three.py, line 2: ZeroDivisionError" in str(problem)
    assert list(METHODS)[-2:] == ["share", "portion"]
