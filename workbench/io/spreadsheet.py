"""CSV in which users' names stay text."""

import csv
import io
from collections.abc import Iterable

from workbench.core.messages import shown

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    cells = ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


def _as_text(name: str) -> str:
    """Put a quote before a name that looks like a formula, since a spreadsheet would run it."""
    name = shown(name)
    return f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
