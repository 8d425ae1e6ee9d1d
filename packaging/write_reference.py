"""Writes docs/reference.md from the parameter declarations. A test checks that it is up to date."""

from pathlib import Path

from workbench.cli.common import entries
from workbench.core.parameters import Parameters
from workbench.methods.registry import METHODS
from workbench.spectrograms.settings import DEFAULT_VIEW

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"


def table(defaults: Parameters) -> str:
    rows = [f"| `{name}` | `{default}` | {domain} | {help} |" for name, default, domain, help in entries(defaults)]
    return "\n".join(["| Parameter | Default | Values | Effect |", "|---|---|---|---|", *rows]) if rows else ""


def page() -> str:
    parts = ["# Parameter reference", "Generated from the declarations by `packaging/write_reference.py`."]
    for name, method in METHODS.items():
        parts += [f"## `{name}`", method.summary, table(method())]
    parts += ["## Spectrogram", "With the defaults of the window and of `stem-workbench picture`.", table(DEFAULT_VIEW)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
