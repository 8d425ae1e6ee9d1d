"""The immutable document: audio sources, a chain of steps, and what the user has said about each stem."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.names import claim_name
from workbench.methods.contract import Separator
from workbench.project.beat_grid import BeatGrid
from workbench.project.graph import Graph
from workbench.project.heirs import Heirs
from workbench.project.markers import Marker
from workbench.project.practice import Practice
from workbench.project.stage import Place, Stage
from workbench.project.steps import (
    MIXTURE,
    STEM_ROLES,
    Input,
    Source,
    Step,
    output_name,
    producer,
    unused_id,
)

MAX_STEPS = 64
MAX_SNAPSHOTS = 24
QUIETEST_GAIN_DB = -48.0
LOUDEST_GAIN_DB = 12.0


@dataclass(frozen=True)
class Fader:
    gain_db: float = 0.0
    muted: bool = False
    solo: bool = False
    pan: float = 0.0
    """From −1, left, to 1, right. The stage has places instead."""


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
    """A recipe is a project without sources. A step's inputs are sources or outputs of earlier steps.

    Names, faders, places and pairings are stored by a stem's `identity`. The methods take any address of the stem.
    """

    sources: tuple[Source, ...] = ()
    steps: tuple[Step, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    """The users' own names for stems."""
    faders: Mapping[str, Fader] = field(default_factory=dict)
    branches: tuple[str, ...] = ()
    """Step ids and stem roles, most recently selected first. Among alternatives, the first one listed plays."""
    stage: Stage = field(default_factory=Stage)
    pairings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The references whose sum the user says a stem should be. Other stems are paired automatically."""
    snapshots: tuple[Snapshot, ...] = ()
    first_names: Mapping[str, str] = field(default_factory=dict)
    """The first of `names` that a stem had, such as its recipe's, once it has another. Scores fall back on it."""
    practice: Practice = field(default_factory=Practice)
    beat_grid: BeatGrid | None = None
    """Only once the user has corrected the one that is found in the audio."""
    markers: tuple[Marker, ...] = ()
    """In the order of time."""

    @classmethod
    def of(cls, separator: Separator) -> "Project":
        return cls(steps=(Step("step-1", separator),))

    def step(self, step_id: str) -> Step:
        return next(step for step in self.steps if step.id == step_id)

    @property
    def selected_step_id(self) -> str:
        """The step that was selected last, or else the last one. It is empty if there are no steps."""
        step_ids = [step.id for step in self.steps]
        return next((branch for branch in (*self.branches, *step_ids[-1:]) if branch in step_ids), "")

    @cached_property
    def graph(self) -> Graph:
        """The chain as far as it is known without the audio."""
        return Graph(self.sources, self.steps)

    def identity(self, address: str) -> str:
        return self.graph.identity(address)

    def name(self, address: str) -> str:
        """The user's name for a stem, or else the source's or the method's."""
        identity = self.identity(address)
        sources = (source.name for source in self.sources if source.id == identity != MIXTURE)
        return self.names.get(identity) or next(sources, "") or output_name(identity)

    def unique_names(self, addresses: Iterable[str]) -> dict[str, str]:
        """Names that differ, also as file names. Of stems that are called alike, the later ones get a number."""
        taken: set[str] = set()
        return {address: claim_name(self.name(address), taken) for address in addresses}

    def fader(self, address: str) -> Fader:
        return self.faders.get(self.identity(address), Fader())

    def stage_of(self, addresses: Sequence[str]) -> Stage:
        """The stage with only these sounds' places, under these addresses."""
        places, identities = self.stage.places, {address: self.identity(address) for address in addresses}
        return replace(self.stage, places={a: places[stem] for a, stem in identities.items() if stem in places})

    def placing(self, places: Mapping[str, Place]) -> "Project":
        return replace(self, stage=self.stage.placing({self.identity(a): place for a, place in places.items()}))

    def default_guides(self, method: type[Separator]) -> tuple[Input, ...]:
        """A method that cannot do without guides starts with the references."""
        references = [Input(source.id) for source in self.sources if source.role == "reference"]
        return tuple(references[: method.guide_counts[-1]]) if method.guide_counts[0] else ()

    def with_step(self, separator: Separator, inputs: tuple[Input, ...], guides: tuple[Input, ...] = ()) -> "Project":
        if len(self.steps) >= MAX_STEPS:
            raise WorkbenchError(f"a chain can have at most {MAX_STEPS} steps")
        step = Step(unused_id("step", (step.id for step in self.steps)), separator, inputs, guides=guides)
        return replace(self, steps=(*self.steps, step)).selecting(step.id)

    def changing_step(self, step_id: str, **changes: Any) -> "Project":
        steps = tuple(replace(step, **changes) if step.id == step_id else step for step in self.steps)
        return replace(self, steps=steps)

    def replacing_step(self, step: Step) -> "Project":
        return replace(self, steps=tuple(step if other.id == step.id else other for other in self.steps))

    def changing_source(self, source_id: str, **changes: Any) -> "Project":
        sources = tuple(replace(source, **changes) if source.id == source_id else source for source in self.sources)
        return replace(self, sources=sources)

    def changing_fader(self, address: str, **changes: Any) -> "Project":
        """Muting a stem ends its solo, and soloing it ends its mute: the last button pressed has its way."""
        opposite = {"solo": False} if changes.get("muted") else {"muted": False} if changes.get("solo") else {}
        fader = replace(self.fader(address), **(opposite | changes))
        return self._with_faders({**self.faders, self.identity(address): fader})

    def _with_faders(self, faders: Mapping[str, Fader]) -> "Project":
        """Untouched faders are not stored, so that a change and its reversal give an equal project."""
        return replace(self, faders={address: fader for address, fader in faders.items() if fader != Fader()})

    def soloing(self, address: str | None) -> "Project":
        """With only this address soloed, or none."""
        cleared = self._with_faders({key: replace(fader, solo=False) for key, fader in self.faders.items()})
        return cleared if address is None else cleared.changing_fader(address, solo=True)

    def renaming(self, address: str, name: str) -> "Project":
        """An empty name restores the default."""
        identity, name = self.identity(address), name.strip()
        first = self.first_names.get(identity, self.names.get(identity, ""))
        names = {**self.names, identity: name}
        first_names = {**self.first_names, identity: "" if name in ("", first) else first}
        return replace(
            self,
            names={key: value for key, value in names.items() if value},
            first_names={key: value for key, value in first_names.items() if value},
        )

    def pairings_of(self, addresses: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """The references that the user has chosen for those of these stems that are not paired automatically."""
        identities = {address: self.identity(address) for address in addresses}
        return {address: self.pairings[stem] for address, stem in identities.items() if stem in self.pairings}

    def pairing(self, address: str, references: tuple[str, ...] | None) -> "Project":
        """With a stem scored against the sum of these references. None has it paired automatically."""
        identity = self.identity(address)
        others = {stem: group for stem, group in self.pairings.items() if stem != identity}
        return replace(self, pairings=others if references is None else {**others, identity: references})

    def selecting(self, branch: str) -> "Project":
        return replace(self, branches=(branch, *(other for other in self.branches if other != branch)))

    def keeping(self, wanted: Callable[[str], bool]) -> "Project":
        """With the names, faders, places and pairings of only those addresses."""
        return replace(
            self,
            names={address: name for address, name in self.names.items() if wanted(address)},
            first_names={address: name for address, name in self.first_names.items() if wanted(address)},
            faders={address: fader for address, fader in self.faders.items() if wanted(address)},
            stage=self.stage.keeping(wanted),
            pairings={address: group for address, group in self.pairings.items() if wanted(address)},
        )

    def without(self, removed_id: str) -> "Project":
        """Without a step or source. The steps that it fed take what they would if it were bypassed, or the mixture."""
        heirs, snapshots = Heirs(self.steps), self.snapshots
        if any(step.id == removed_id for step in self.steps):
            heirs.skip(self.step(removed_id))
        else:
            heirs.forget_source(removed_id)
            snapshots = tuple(replace(snapshot, state=snapshot.state.without(removed_id)) for snapshot in snapshots)
        rest = self.keeping(lambda address: producer(address) != removed_id)
        return replace(
            rest,
            sources=tuple(source for source in self.sources if source.id != removed_id),
            steps=heirs.rewire_all(step for step in self.steps if step.id != removed_id),
            branches=tuple(branch for branch in self.branches if branch != removed_id),
            pairings={
                address: tuple(reference for reference in references if reference != removed_id)
                for address, references in rest.pairings.items()
                if references != (removed_id,)
            },
            snapshots=snapshots,
        )

    def with_recipe(self, recipe: "Project") -> "Project":
        """These sources under another chain. What was said about the sources themselves stays."""
        own = {MIXTURE, *(source.id for source in self.sources)}
        kept = self.keeping(own.__contains__)
        steps = [
            replace(step, guides=step.guides or self.default_guides(type(step.separator))) for step in recipe.steps
        ]
        return replace(
            kept,
            steps=tuple(steps),
            names={**recipe.names, **kept.names},
            faders={**recipe.faders, **kept.faders},
            branches=tuple(branch for branch in recipe.branches if branch not in STEM_ROLES),
        )

    def gains(self, lanes: Iterable[str]) -> dict[str, float]:
        """The linear gain of each lane in the audible mix. Solo wins over mute."""
        faders = {address: self.fader(address) for address in lanes}
        soloing = any(fader.solo for fader in faders.values())
        return {
            address: 10 ** (fader.gain_db / 20) if (fader.solo if soloing else not fader.muted) else 0.0
            for address, fader in faders.items()
        }
