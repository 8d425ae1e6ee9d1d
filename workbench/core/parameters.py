"""Declarations of ranges, choices, units and help, from which forms, options, validation and JSON are derived.

A set of parameters is a frozen dataclass whose fields are annotated with a `Parameter`:

    cutoff_hz: Annotated[float, Number("Cutoff", "Where low ends.", 20, 20_000, unit="Hz", log=True)] = 200.0
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, Literal, Self, get_args, get_type_hints

from workbench.core.errors import WorkbenchError
from workbench.core.typed_text import AmbiguousNumber, Spelling, parse_choice, parse_number

MethodStage = Literal["fit", "analyse", "render"]
"""The stages of a method's work, in order. See `methods.contract`."""
_YES = ("true", "1", "yes", "on")
_NO = ("false", "0", "no", "off")


@dataclass(frozen=True)
class Parameter(ABC):
    """Declares one field: its label and help, and which values it takes."""

    label: str
    help: str
    _: KW_ONLY
    stage: MethodStage = "fit"
    """The first stage of a method that reads it. A change repeats that stage and the later ones."""
    more: bool = False
    """Whether it is rarely needed, and so folded under "More"."""
    when: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """It has an effect only while each of these other fields holds one of the listed values."""
    of_one_song: bool = False
    """Whether it names times of one song. It returns to its default when the window takes the chain to another."""

    @abstractmethod
    def parse(self, value: Any) -> Any:
        """Turn a Python, JSON or command-line value into its canonical form. Raises ValueError or TypeError."""

    @abstractmethod
    def domain(self) -> str:
        """Describe the permitted values in words."""

    def stored(self, value: Any) -> Any:
        """Turn the canonical form into one that JSON can hold, and that `parse` takes back."""
        return value

    def applies_to(self, values: "Parameters") -> bool:
        return all(getattr(values, name) in allowed for name, allowed in self.when.items())


@dataclass(frozen=True)
class Number(Parameter):
    minimum: float
    maximum: float
    _: KW_ONLY
    unit: str = ""
    log: bool = False
    integer: bool = False
    snap_to_powers_of_two: bool = False
    """The slider stops only at sizes that transform quickly. Any other can be typed."""
    on_spectrogram: bool = False
    """A frequency that is drawn, and can be dragged, on the spectrogram."""
    zero: str = ""
    """What the window shows for a 0 that is no amount, such as "automatic"."""
    ends: tuple[str, str] | None = None
    """What the slider's left and right ends do, in a word or two each, such as ("cleaner", "fuller")."""
    follows: str = ""
    """The name of another field. When only that one is changed, this one keeps its ratio to it."""

    def parse(self, value: Any) -> float:
        number = self.read(value) if isinstance(value, str) else float(value)
        if isinstance(value, bool) or not self.allows(number):
            raise ValueError
        return int(number) if self.integer else number

    def read(self, text: str, spelling: Spelling | None = None) -> float:
        """The number that typed text stands for, which may lie outside the range. Raises ValueError."""
        if self.zero and text.strip().casefold() == self.zero.casefold():
            return 0.0
        return parse_number(text, self.unit, spelling, self.allows)

    def allows(self, number: float) -> bool:
        return self.minimum <= number <= self.maximum and (not self.integer or number.is_integer())

    def domain(self) -> str:
        kind = "a whole number" if self.integer else "a number"
        return f"{kind} from {self.minimum:g} to {self.maximum:g} {self.unit}".rstrip()


@dataclass(frozen=True)
class Choice(Parameter):
    options: Mapping[str, str]
    """Each value with its label."""

    def parse(self, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError
        return parse_choice(str(value), self.options)

    def domain(self) -> str:
        return "one of " + ", ".join(self.options)


@dataclass(frozen=True)
class Switch(Parameter):
    def parse(self, value: Any) -> bool:
        word = str(value).strip().lower()
        if word not in _YES + _NO:
            raise ValueError
        return word in _YES

    def domain(self) -> str:
        return "true or false"


Rows = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Matrix(Parameter):
    _: KW_ONLY
    largest_size: int = 16
    largest_entry: float = 1e6

    def parse(self, value: Any) -> Rows:
        rows = tuple(tuple(map(float, row)) for row in (json.loads(value) if isinstance(value, str) else value))
        if len(rows) > self.largest_size or not all(0 < len(row) == len(rows[0]) <= self.largest_size for row in rows):
            raise ValueError
        if not all(math.fabs(entry) <= self.largest_entry for row in rows for entry in row):
            raise ValueError
        return rows

    def domain(self) -> str:
        return f"up to {self.largest_size} rows of equally many numbers, such as [[1,0.5],[0.3,1]]"


@dataclass(frozen=True)
class Drawn(Parameter):
    """A parameter that is edited on a picture, and so is left out of the generated form."""

    holds_times: ClassVar[bool] = True
    """Whether it is drawn along the time axis, as strokes are. The window gives a region no value of its own then."""


Intervals = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Ranges(Drawn):
    holds_times = False

    minimum: float
    maximum: float
    most: int

    def parse(self, value: Any) -> Intervals:
        ranges = tuple((low, high) for low, high in Matrix("", "", largest_size=self.most).parse(value))
        if not ranges or not all(self.minimum <= low < high <= self.maximum for low, high in ranges):
            raise ValueError
        return ranges

    def domain(self) -> str:
        return f"1 to {self.most} rising pairs from {self.minimum:g} to {self.maximum:g}, such as [[-1,-0.5],[0,0.2]]"


@dataclass(frozen=True)
class Spans(Drawn):
    """Spans of time in seconds, which are selected on the lanes. They are kept in order, and joined where they meet."""

    _: KW_ONLY
    most: int
    shortest_s: float = 0.0
    longest_s: float = math.inf

    def parse(self, value: Any) -> Intervals:
        spans: list[tuple[float, float]] = []
        for start, stop in sorted(Matrix("", "", largest_size=self.most).parse(value)):
            if not 0 <= start < stop:
                raise ValueError
            if spans and start <= spans[-1][1]:
                spans[-1] = (spans[-1][0], max(spans[-1][1], stop))
            else:
                spans.append((start, stop))
        if not all(self.allows(start, stop) for start, stop in spans):
            raise ValueError
        return tuple(spans)

    def allows(self, start: float, stop: float) -> bool:
        return self.shortest_s <= round(stop - start, 9) <= self.longest_s

    def lengths(self) -> str:
        return f"at least {self.shortest_s:g} s" if self.shortest_s else f"at most {self.longest_s:g} s"

    def domain(self) -> str:
        return f"up to {self.most} spans of {self.lengths()} each, in seconds, such as [[1.5,1.6],[4,4.2]]"

    def require_within(self, spans: Intervals, duration_s: float) -> None:
        if spans and spans[-1][0] >= duration_s:
            raise WorkbenchError(f"the span at {spans[-1][0]:g} s lies beyond the audio's end, at {duration_s:g} s")


def _either(values: tuple[Any, ...]) -> str:
    return " or ".join(str(value).lower() for value in values)


@dataclass(frozen=True)
class Parameters:
    """A validated, hashable set of values."""

    def __post_init__(self) -> None:
        for name, parameter in self.declared().items():
            object.__setattr__(self, name, self._parse(name, parameter, getattr(self, name)))

    @staticmethod
    def _parse(name: str, parameter: Parameter, value: Any) -> Any:
        try:
            return parameter.parse(value)
        except AmbiguousNumber as error:
            raise WorkbenchError(f"{name}: {error}") from None
        except (TypeError, ValueError, OverflowError, RecursionError):
            raise WorkbenchError(f"{name} must be {parameter.domain()}, not {value!r:.60}") from None

    @classmethod
    @cache
    def declared(cls) -> dict[str, Parameter]:
        hints = get_type_hints(cls, include_extras=True)
        declared = {}
        for entry in fields(cls):
            parameter = getattr(hints[entry.name], "__metadata__", [None])[0]
            if not isinstance(parameter, Parameter):
                example = "Annotated[float, Number(...)]"
                raise WorkbenchError(f"{cls.__name__}.{entry.name} must be declared as a parameter, as in {example}")
            declared[entry.name] = parameter
        return declared

    def values(self) -> dict[str, Any]:
        return {name: parameter.stored(getattr(self, name)) for name, parameter in self.declared().items()}

    def values_up_to(self, stage: MethodStage) -> tuple[Any, ...]:
        """The values on which the result of a stage depends."""
        order = get_args(MethodStage)
        stages = order[: order.index(stage) + 1]
        return tuple(getattr(self, name) for name, parameter in self.declared().items() if parameter.stage in stages)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Make a copy with some values replaced, along with the values that follow from them."""
        declared = self.declared()
        for name in changes:
            if name not in declared:
                raise WorkbenchError(f"there is no parameter {name!r}; there are: {', '.join(declared) or 'none'}")
        parsed = {name: self._parse(name, declared[name], value) for name, value in changes.items()}
        return replace(self, **(self.dependent_defaults(parsed) | self.implied_by(parsed) | parsed))

    def given(self, settings: Mapping[str, Any]) -> Self:
        """Do as `changed` does, for settings that a user typed. A setting that would have no effect is an error."""
        result = self.changed(settings)
        for name in settings:
            unmet = []
            for other, allowed in self.declared()[name].when.items():
                if getattr(result, other) not in allowed:
                    unmet.append(f"{other} is {_either(allowed)}")
            if unmet and getattr(result, name) != getattr(self, name):
                raise WorkbenchError(f"{name} has no effect unless {' and '.join(unmet)}")
        return result

    @classmethod
    def dependent_defaults(cls, stated: Mapping[str, Any]) -> dict[str, Any]:
        """Give the defaults that depend on which other settings are stated. They also hold when a file is read."""
        return {}

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Give the values that an edit changes along with those that it states, unless it states them too."""
        implied = {}
        for name, parameter in self.declared().items():
            if isinstance(parameter, Number) and parameter.follows in changes and getattr(self, parameter.follows):
                scaled = getattr(self, name) * changes[parameter.follows] / getattr(self, parameter.follows)
                scaled = min(max(scaled, parameter.minimum), parameter.maximum)
                implied[name] = round(scaled) if parameter.integer else scaled
        return implied
