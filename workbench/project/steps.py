"""The parts of a chain: sources, steps, and the addresses by which a step names its inputs.

An address is a source's id, or "step-id/output". It never changes. Display names are only labels.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal

from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Separator
from workbench.methods.missing import MissingMethod

MIXTURE = "mixture"
MAX_SOURCES = 128
MAX_REGIONS = 256
CHANNEL_PICKS = {"all": "All channels", "left": "Left only", "right": "Right only", "mono": "Mono mix"}

Role = Literal["mixture", "microphone", "reference", "imported", "stage"]
STEM_ROLES: tuple[Role, ...] = ("reference", "imported")
Span = tuple[float, float]
SetAside = Mapping[str, tuple[Any, Any]]
"""By a parameter's name, the value that was refused and the one that took its place, if any."""


def stem_address(step_id: str, output: str) -> str:
    return f"{step_id}/{output}"


def producer(address: str) -> str:
    """The id of the step or source behind an address."""
    return address.partition("/")[0]


def output_name(address: str) -> str:
    """What the method calls this output. For a source, it is the id."""
    return address.rpartition("/")[2]


def unused_id(prefix: str, taken: Iterable[str]) -> str:
    taken = set(taken)
    return next(name for number in count(1) if (name := f"{prefix}-{number}") not in taken)


@dataclass(frozen=True)
class Source:
    id: str
    role: Role
    name: str
    path: Path
    stream: int = 0
    offset_s: float = 0.0
    """How much later than in its file it sounds in the project."""
    digest: str = ""
    """The SHA-256 of the file."""
    sound_digest: str = ""
    """The SHA-256 of the decoded samples, which tags do not change."""


@dataclass(frozen=True)
class Input:
    address: str = MIXTURE
    channel: str = "all"


@dataclass(frozen=True)
class Region:
    """A span of time over which a step has other settings, or is off."""

    start_s: float
    stop_s: float
    changes: Mapping[str, Any] = field(default_factory=dict)
    """The settings that differ here, as JSON holds them. All others follow the step's own."""
    off: bool = False

    @property
    def span(self) -> Span:
        return self.start_s, self.stop_s

    @property
    def has_effect(self) -> bool:
        return self.off or bool(self.changes)


@dataclass(frozen=True)
class Step:
    id: str
    separator: Separator
    inputs: tuple[Input, ...] = (Input(),)
    """The material, which the step consumes."""
    bypassed: bool = False
    allows_overlap: bool = False
    """Its inputs may hold the same sound, which then counts twice. Only a project file can ask for that."""
    guides: tuple[Input, ...] = ()
    """Signals that the step only reads. They keep their lanes."""
    regions: tuple[Region, ...] = ()
    """In order of time, and without overlap."""
    saved_version: int | None = field(default=None, compare=False)
    """The version that the method had when the step was saved."""
    set_aside: Mapping[Span | None, SetAside] = field(default_factory=dict, compare=False, repr=False)
    """The settings that a reloaded plug-in has refused: the step's own under None, and a region's under its span."""

    def __post_init__(self) -> None:
        edges = [edge for region in self.regions for edge in (region.start_s, region.stop_s)]
        if edges != sorted(edges) or not all(0 <= region.start_s < region.stop_s for region in self.regions):
            raise WorkbenchError("each region must end after it starts, and start no earlier than the last one ends")

    def separator_in(self, region: Region) -> Separator:
        """The stand-in for a method that is not loaded keeps its regions, but has no settings for them to change."""
        if not region.changes or isinstance(self.separator, MissingMethod):
            return self.separator
        return self.separator.changed(region.changes)
