"""The parts of a chain: sources, steps, and the addresses by which a step names its inputs.

An address is a source's id, or "step-id/output". It never changes. Display names are only labels.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from workbench.methods.contract import Separator

MIXTURE = "mixture"
CHANNEL_PICKS = {"all": "All", "left": "Left", "right": "Right", "mono": "Mono"}

Role = Literal["mixture", "microphone", "reference", "imported", "stage"]
STEM_ROLES: tuple[Role, ...] = ("reference", "imported")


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
class Step:
    id: str
    separator: Separator
    inputs: tuple[Input, ...] = (Input(),)
    bypassed: bool = False
    allows_overlap: bool = False
    """Its inputs may hold the same sound, which then counts twice. Only a project file can ask for that."""
