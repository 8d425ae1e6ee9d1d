"""The checks themselves must be able to fail."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TESTS = ROOT / "tests"
NOT_MIRRORED = {"benchmarks", "packaging"}


def folders_with(pattern, root):
    return {path.parent.relative_to(root) for path in root.rglob(pattern)}


def test_the_tests_mirror_the_source_tree():
    """Every folder of tests is a package of the source, and every top package has one. Subpackages need not."""
    packages = folders_with("__init__.py", ROOT / "workbench")
    tested = folders_with("test_*.py", TESTS) - set(map(Path, NOT_MIRRORED))
    assert tested - packages == set()
    assert {package for package in packages if len(package.parts) == 1} - tested == set()


def test_no_other_test_imports_from_the_benchmarks():
    importing = re.compile(r"^ *(from|import) tests(\.| import )benchmarks", re.MULTILINE)
    files = [path for path in TESTS.rglob("*.py") if TESTS / "benchmarks" not in path.parents]
    assert [path.name for path in files if importing.search(path.read_text("utf-8"))] == []


def test_with_cis_switch_only_an_expected_skip_passes(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "from tests.skips import EXPECTED\nEXPECTED.update({'expected here': True, 'expected elsewhere': False})"
    )
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    (tmp_path / "test_functions.py").write_text(
        "import pytest\n"
        "def test_here(): pytest.skip('expected here')\n"
        "def test_elsewhere(): pytest.skip('expected elsewhere')\n"
        "@pytest.mark.skip(reason='not listed')\n"
        "def test_marked(): pass\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "tests.skips", "--continue-on-collection-errors"]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "1 failed, 1 skipped, 2 errors" in result.stdout
