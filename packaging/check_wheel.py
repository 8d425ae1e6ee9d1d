"""Builds the wheel, installs it without extras in a new environment, and tries it outside the checkout."""

import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # From a copy, since files that an earlier build left in the checkout would slip into the wheel.
        source = folder / "source"
        for tree in ("workbench", "resources", "docs"):
            shutil.copytree(CHECKOUT / tree, source / tree, ignore=shutil.ignore_patterns("__pycache__"))
        for file in ("pyproject.toml", "README.md"):
            shutil.copy(CHECKOUT / file, source)
        venv.create(folder / "environment")
        python = folder / "environment" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--python", str(python)]
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", name, str(source)], check=True, cwd=folder)
        (wheel,) = folder.glob("*.whl")
        subprocess.run([*pip, "install", "--no-compile", str(wheel)], check=True, cwd=folder)
        subprocess.run([str(python), "-I", str(CHECKOUT / "packaging" / "try_installed.py")], check=True, cwd=folder)


if __name__ == "__main__":
    main()
