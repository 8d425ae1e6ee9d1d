"""Typed access to JSON that anyone may have edited. A fault raises a WorkbenchError that says where it is."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Parameters

Value = TypeVar("Value", str, bool, list[Any], dict[str, Any])
Declared = TypeVar("Declared", bound=Parameters)

_KINDS = {str: "text", bool: "true or false", list: "a list", dict: "an object"}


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
