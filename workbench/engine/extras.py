"""Installs an optional part of the app, with pip, into the very Python that is running."""

import importlib
import re
import subprocess
import sys
from importlib.util import find_spec
from tempfile import TemporaryFile

from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.cancellation import POLL_S
from workbench.io.folders import APP_NAME
from workbench.methods.contract import Weights


def lacks_extra(weights: Weights) -> bool:
    return not all(map(find_spec, weights.modules))


def can_install() -> bool:
    """The self-contained app has no pip."""
    return not getattr(sys, "frozen", False)


def requirements_of(extra: str) -> list[str]:
    """What pyproject.toml lists for it, as in `demucs>=4.1`."""
    from importlib.metadata import requires  # It is slow to import, and few jobs need it.

    entries = [entry.partition(";") for entry in requires(APP_NAME) or ()]
    return [requirement.strip() for requirement, _, marker in entries if f'extra == "{extra}"' in marker]


def install_extra(weights: Weights, progress: Progress) -> None:
    """pip tells no fraction, so `progress` serves only to cancel."""
    command = [sys.executable, "-m", "pip", "install", "--no-input", *requirements_of(weights.extra)]
    with TemporaryFile() as log:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log) as pip:
            try:
                while not _has_ended(pip):
                    progress(0.0)
            finally:
                pip.terminate()
        log.seek(0)
        lines = log.read().decode(errors="replace").splitlines()
    importlib.invalidate_caches()
    if pip.returncode or lacks_extra(weights):
        errors = [line for line in lines if line.lower().startswith("error")] or lines or ["It gave no reason."]
        typed = " ".join(word if re.fullmatch(r"[\w./-]+", word) else f'"{word}"' for word in command)
        raise WorkbenchError(f"pip did not install it. {shown(errors[-1]):.300} To see more, run: {typed}")


def _has_ended(process: "subprocess.Popen[bytes]") -> bool:
    try:
        process.wait(POLL_S)
    except subprocess.TimeoutExpired:
        return False
    return True
