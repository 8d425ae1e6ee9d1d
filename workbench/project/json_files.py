"""Reads and writes the JSON files that hold projects, recipes and listening tests.

Anyone may have edited them, so each entry is checked, and a fault raises a WorkbenchError that says where it is.
"""

import json
import math
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.core.parameters import Parameters
from workbench.io.atomic import replacing
from workbench.io.folders import real
from workbench.io.reading import reading

Content = TypeVar("Content")
Value = TypeVar("Value", str, bool, list[Any], dict[str, Any])
Declared = TypeVar("Declared", bound=Parameters)

_KINDS = {str: "text", bool: "true or false", list: "a list", dict: "an object"}
MAX_BYTES = 64 * 2**20
# Text in JSON holds no line breaks, so this cannot match inside it.
_PAIR_OF_NUMBERS = re.compile(r"\[\n +([-+.\de]+),\n +([-+.\de]+)\n +\]")


def read_json(path: Path, interpret: Callable[[Any], Content]) -> Content:
    with reading(path) as file:
        _check_size(path.stat().st_size)
        return interpret(_parsed(file.read()))


def write_json(path: Path, values: dict[str, Any], interpret: Callable[[Any], object]) -> None:
    """Refuses what `read_json` would refuse, so that a good file is never replaced by one that does not open."""
    try:
        # With each point on one line, a painting takes less than half the room.
        text = _PAIR_OF_NUMBERS.sub(r"[\1, \2]", json.dumps(values, indent=2, ensure_ascii=False))
        # File names that are not Unicode hold lone surrogates, which this turns into JSON's own escapes.
        content = f"{text}\n".encode(errors="backslashreplace")
        _check_size(len(content))
        interpret(_parsed(content))
    except (WorkbenchError, TypeError, ValueError) as error:
        raise cannot_write(path, str(error)) from error
    with replacing(real(path)) as (temporary,):
        temporary.write_bytes(content)


def check_format(value: Any, format: str, newest_version: int, kind: str) -> None:
    """Comes before all other checks, so that a newer file is called newer and not damaged."""
    if not isinstance(value, dict) or value.get("format") != format:
        raise WorkbenchError(f"it is not a Stem Workbench {kind}")
    version = value.get("version")
    if not isinstance(version, int | float) or isinstance(version, bool) or version < 1:
        raise WorkbenchError(f"version must be a number from 1 up, not {version!r:.60}")
    if version > newest_version:
        versions = f"format {version!r:.20}; this one reads {newest_version}"
        raise WorkbenchError(f"it was saved by a newer Stem Workbench ({versions}), so update")


def _check_size(size: int) -> None:
    if not size:
        raise WorkbenchError("the file is empty")
    if size > MAX_BYTES:
        raise WorkbenchError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB")


def _parsed(content: bytes) -> Any:
    """Stricter than `json.loads` where that would lose a value or make one that cannot be saved again."""
    try:
        return json.loads(content, object_pairs_hook=_without_repeats, parse_float=_finite, parse_constant=_finite)
    except json.JSONDecodeError as error:
        raise WorkbenchError(f"it is damaged or not JSON, at line {error.lineno}, column {error.colno}") from None
    except UnicodeError:
        raise WorkbenchError("it is damaged, or not text in UTF-8 or UTF-16") from None
    except (ValueError, RecursionError):
        raise WorkbenchError("it holds a value that is too long or too deeply nested") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise WorkbenchError(f"{key!r:.60} is given twice in one object")
        values[key] = value
    return values


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise WorkbenchError(f"{text:.60} is not a finite number")
    return number


def checked(value: Any, kind: type[Value], place: str) -> Value:
    if not isinstance(value, kind):
        raise WorkbenchError(f"{place} must be {_KINDS[kind]}, not {value!r:.60}")
    return value


def parameters(kind: type[Declared], value: Any, place: str) -> Declared:
    Entries(value, place, kind.declared())
    try:
        return kind(**value)
    except WorkbenchError as error:
        raise WorkbenchError(f"in {place}, {error}") from None


class Entries:
    """One JSON object. An entry that is read without a default must be there."""

    def __init__(self, value: Any, place: str, keys: Collection[str]) -> None:
        """An unknown key is refused: it is a typing slip, or something that the next save would drop."""
        self._values = checked(value, dict, place or "the content")
        self._prefix = f"{place}." if place else ""
        for key in self._values:
            if key not in keys:
                known = ", ".join(keys) or "none"
                raise WorkbenchError(f"{place or 'it'} has an unknown entry {key!r:.60}; there are: {known}")

    def place(self, key: str) -> str:
        return self._prefix + key

    def fault(self, key: str, expected: str) -> WorkbenchError:
        return WorkbenchError(f"{self.place(key)} must be {expected}, not {self._values.get(key)!r:.60}")

    def get(self, key: str, kind: type[Value], default: Value | None = None) -> Value:
        if default is None and key not in self._values:
            raise WorkbenchError(f"{self.place(key)} is missing")
        return checked(self._values.get(key, default), kind, self.place(key))

    def choice(self, key: str, options: Collection[str], default: str | None = None) -> str:
        if (value := self.get(key, str, default)) not in options:
            raise self.fault(key, "one of " + ", ".join(options))
        return value

    def number(self, key: str, minimum: float, maximum: float) -> float:
        """Zero by default."""
        value = self._values.get(key, 0)
        if type(value) not in (int, float) or not minimum <= value <= maximum:
            raise self.fault(key, f"a number from {minimum:g} to {maximum:g}")
        return float(value)

    def whole(self, key: str, minimum: int, maximum: int) -> int:
        if not (number := self.number(key, minimum, maximum)).is_integer():
            raise self.fault(key, "a whole number")
        return int(number)

    def path(self, key: str, locate: Callable[[str], Path]) -> Path:
        try:
            return locate(self.get(key, str))
        except ValueError:
            raise self.fault(key, "the path of a file") from None

    def objects(self, key: str, keys: Collection[str], most: int) -> list["Entries"]:
        """Empty by default."""
        values = self.get(key, list, [])
        if len(values) > most:
            raise WorkbenchError(f"there are {len(values)} {self.place(key)}, and the limit is {most}")
        return [Entries(value, f"{self.place(key)}[{index}]", keys) for index, value in enumerate(values)]
