"""The checkout's virtual environment, and whether it is up to date."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from launcher import console


class SetupError(Exception):
    """Installation cannot go on. The message tells the user what to do."""


@dataclass(frozen=True)
class Environment:
    checkout: Path

    @property
    def folder(self) -> Path:
        return self.checkout / ".venv"

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def receipt(self) -> Path:
        """Exists only after an installation that finished."""
        return self.folder / "launcher-receipt"

    def fingerprint(self, dev: bool) -> bytes:
        # An editable install also goes stale when the checkout moves or the system replaces its Python.
        places = os.fsencode(self.checkout) + os.fsencode(self.python.resolve())
        digest = hashlib.sha256((self.checkout / "pyproject.toml").read_bytes() + places).hexdigest()
        return f"{digest} {'dev' if dev else 'app'}".encode()

    def is_current(self, dev: bool) -> bool:
        if not (self.python.exists() and self.receipt.exists()):
            return False
        return self.receipt.read_bytes() in (self.fingerprint(dev), self.fingerprint(dev=True))

    def install(self, dev: bool) -> None:
        self.receipt.unlink(missing_ok=True)
        pip = [str(self.python), "-P", "-m", "pip", "--disable-pip-version-check"]
        if not console.succeeds([*pip, "--version"], quiet=True):
            self.create()
        console.say(f"Installing Stem Workbench into {self.folder}. The first time takes a few minutes.")
        if not console.succeeds([*pip, "install", "--editable", f"{self.checkout}{'[dev]' if dev else ''}"]):
            raise SetupError("pip could not install the project; its reason is above. Run this command again to retry.")
        self.receipt.write_bytes(self.fingerprint(dev))

    def create(self) -> None:
        # venv's own advice would name one package, and bury the command that installs all that is missing.
        if not console.succeeds([sys.executable, "-P", "-c", "import ensurepip"], quiet=True):
            raise SetupError("Python's venv package is missing. Install it as shown above, then run this again.")
        # venv does not replace a link to a Python that is gone.
        clear = ["--clear"] if self.python.is_symlink() and not self.python.exists() else []
        if not console.succeeds([sys.executable, "-P", "-m", "venv", *clear, str(self.folder)]):
            raise SetupError(f"Could not create {self.folder}; the reason is above.")
