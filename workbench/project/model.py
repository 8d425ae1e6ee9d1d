"""The immutable document: audio sources, a graph of steps, names and the mix.

Every signal has an address that never changes: a source's id, or "step-id/output". Display names are only labels.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

from workbench.errors import WorkbenchError
from workbench.project.stage import Stage
from workbench.separators.base import Separator

MIXTURE = "mixture"
MOST_STEPS = 64
MOST_SNAPSHOTS = 24
CHANNEL_PICKS = {"all": "All", "left": "Left", "right": "Right", "mono": "Mono"}
QUIETEST_GAIN_DB = -48.0
LOUDEST_GAIN_DB = 12.0

Role = Literal["mixture", "microphone", "reference", "imported", "stage"]
STEM_ROLES: tuple[Role, ...] = ("reference", "imported")


def stem_address(step_id: str, output: str) -> str:
    return f"{step_id}/{output}"


def producer(address: str) -> str:
    """The id of the step or source behind an address."""
    return address.partition("/")[0]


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

    def distinct(self, inputs: Iterable[Input]) -> tuple[Input, ...]:
        """For when one signal stands in for several inputs: a method whose stems add up would count it twice."""
        return tuple(dict.fromkeys(inputs) if self.separator.adds_up else inputs)


@dataclass(frozen=True)
class Fader:
    gain_db: float = 0.0
    muted: bool = False
    solo: bool = False


@dataclass(frozen=True)
class Snapshot:
    id: str
    name: str
    state: "Project"
    """Without sources, which it shares with its project, and without snapshots."""
    binaural: bool = False
    """It is heard from the stage."""


@dataclass(frozen=True)
class Project:
    """A recipe is a project without sources. A step's inputs are sources or outputs of earlier steps."""

    sources: tuple[Source, ...] = ()
    steps: tuple[Step, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    """The users' own names for addresses."""
    faders: Mapping[str, Fader] = field(default_factory=dict)
    branches: tuple[str, ...] = ()
    """Step ids and stem roles, most recently selected first. Among alternatives, the first one listed plays."""
    stage: Stage = field(default_factory=Stage)
    pairings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By address, the references whose sum the user says a stem should be. Other stems are paired automatically."""
    snapshots: tuple[Snapshot, ...] = ()

    @classmethod
    def of(cls, separator: Separator) -> "Project":
        return cls(steps=(Step("step-1", separator),))

    def step(self, step_id: str) -> Step:
        return next(step for step in self.steps if step.id == step_id)

    def fader(self, address: str) -> Fader:
        return self.faders.get(address, Fader())

    def with_step(self, separator: Separator, inputs: tuple[Input, ...]) -> "Project":
        if len(self.steps) >= MOST_STEPS:
            raise WorkbenchError(f"a chain can have at most {MOST_STEPS} steps")
        step = Step(unused_id("step", (step.id for step in self.steps)), separator, inputs)
        return replace(self, steps=(*self.steps, step)).selecting(step.id)

    def changing_step(self, step_id: str, **changes: Any) -> "Project":
        steps = tuple(replace(step, **changes) if step.id == step_id else step for step in self.steps)
        return replace(self, steps=steps)

    def changing_source(self, source_id: str, **changes: Any) -> "Project":
        sources = tuple(replace(source, **changes) if source.id == source_id else source for source in self.sources)
        return replace(self, sources=sources)

    def changing_fader(self, address: str, **changes: Any) -> "Project":
        """Muting a stem ends its solo, and soloing it ends its mute: the last button pressed has its way."""
        opposite = {"solo": False} if changes.get("muted") else {"muted": False} if changes.get("solo") else {}
        return self._with_faders({**self.faders, address: replace(self.fader(address), **(opposite | changes))})

    def _with_faders(self, faders: Mapping[str, Fader]) -> "Project":
        """Untouched faders are not stored, so that a change and its reversal give an equal project."""
        return replace(self, faders={address: fader for address, fader in faders.items() if fader != Fader()})

    def soloing(self, address: str | None) -> "Project":
        """With only this address soloed, or none."""
        cleared = self._with_faders({key: replace(fader, solo=False) for key, fader in self.faders.items()})
        return cleared if address is None else cleared.changing_fader(address, solo=True)

    def renaming(self, address: str, name: str) -> "Project":
        """An empty name restores the default."""
        names = {**self.names, address: name.strip()}
        return replace(self, names={key: value for key, value in names.items() if value})

    def pairings_of(self, addresses: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """The references that the user has chosen for those of these stems that are not paired automatically."""
        return {address: self.pairings[address] for address in addresses if address in self.pairings}

    def pairing(self, address: str, references: tuple[str, ...] | None) -> "Project":
        """With a stem scored against the sum of these references. None has it paired automatically."""
        others = {key: group for key, group in self.pairings.items() if key != address}
        return replace(self, pairings=others if references is None else {**others, address: references})

    def selecting(self, branch: str) -> "Project":
        return replace(self, branches=(branch, *(other for other in self.branches if other != branch)))

    def without(self, removed_id: str) -> "Project":
        """Without a step or source. Steps that it fed take the removed step's first input, or else the mixture."""
        is_source = any(source.id == removed_id for source in self.sources)
        heir = next((step.inputs[0] for step in self.steps if step.id == removed_id), Input())

        def rewired(step: Step) -> Step:
            inputs = [heir if producer(entry.address) == removed_id else entry for entry in step.inputs]
            return step if tuple(inputs) == step.inputs else replace(step, inputs=step.distinct(inputs))

        return Project(
            tuple(source for source in self.sources if source.id != removed_id),
            tuple(rewired(step) for step in self.steps if step.id != removed_id),
            {address: name for address, name in self.names.items() if producer(address) != removed_id},
            {address: fader for address, fader in self.faders.items() if producer(address) != removed_id},
            tuple(branch for branch in self.branches if branch != removed_id),
            self.stage.keeping(lambda address: producer(address) != removed_id),
            {
                address: tuple(reference for reference in references if reference != removed_id)
                for address, references in self.pairings.items()
                if producer(address) != removed_id and references != (removed_id,)
            },
            tuple(replace(s, state=s.state.without(removed_id)) if is_source else s for s in self.snapshots),
        )

    def with_recipe(self, recipe: "Project") -> "Project":
        """These sources under another chain."""
        own = {source.id for source in self.sources}
        names = {address: name for address, name in self.names.items() if address in own}
        added = {source.id for source in self.sources if source.role == "stage"}
        faders = {**recipe.faders, **{address: fader for address, fader in self.faders.items() if address in added}}
        branches = tuple(branch for branch in recipe.branches if branch not in STEM_ROLES)
        chain = Project(self.sources, recipe.steps, {**recipe.names, **names}, faders, branches, self.stage)
        return replace(chain, snapshots=self.snapshots)

    def gains(self, lanes: Iterable[str]) -> dict[str, float]:
        """The linear gain of each lane in the audible mix. Solo wins over mute."""
        faders = {address: self.fader(address) for address in lanes}
        soloing = any(fader.solo for fader in faders.values())
        return {
            address: 10 ** (fader.gain_db / 20) if (fader.solo if soloing else not fader.muted) else 0.0
            for address, fader in faders.items()
        }
