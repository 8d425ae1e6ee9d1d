"""Plug-in files for tests, and a fixture that takes their methods out of the registry afterwards."""

import os
from pathlib import Path

import pytest

from workbench.methods.registry import PLUGIN_OF, register
from workbench.tasks.plugins import load_installed

SHARE = """\
from dataclasses import dataclass
from typing import Annotated

from workbench.plugin import Number, Separator


@dataclass(frozen=True)
class Share(Separator):
    name = "share"
    title = "Share"
    summary = "Takes a share of the sound."

    amount: Annotated[float, Number("Amount", "Higher takes more.", 0, 1)] = 0.25

    def stems(self, layout):
        return ("taken", "left")

    def render(self, block):
        taken = self.amount * block.inputs[0]
        return [taken, block.inputs[0] - taken]
"""


def line_of(words: str, source: str = SHARE) -> int:
    return next(number for number, line in enumerate(source.splitlines(), 1) if words in line)


def write_plugin(path: Path, source: str = SHARE) -> Path:
    """Each version gets a later time, however coarse the file system's clock is."""
    saved_at = path.stat().st_mtime + 1 if path.exists() else None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source, encoding="utf-8")
    if saved_at:
        os.utime(path, (saved_at, saved_at))
    return path


@pytest.fixture(autouse=True)
def no_plugins_left():
    load_installed.cache_clear()
    yield
    for plugin in set(PLUGIN_OF.values()):
        register(plugin, [])
    load_installed.cache_clear()
