"""A chain, checked: what each step really takes and gives, which steps play, and which stem each output is.

This is the one place that keeps sound from being counted twice or dropped. It needs no audio.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Layout
from workbench.project.heirs import NOMINAL_LAYOUT, Heirs, outlasts_inputs, repairs_stems, stems_of, with_inputs_at
from workbench.project.lineage import Junction, Lineage, Origin, lanes_of
from workbench.project.steps import MIXTURE, STEM_ROLES, Input, Role, Source, Step, output_name, producer, stem_address

_INPUT_ROLES: tuple[Role, ...] = (*STEM_ROLES, "microphone")
_REMOVED_SOUND = ("noise", "hum", "clicks", "blemishes", "removed")
"""What the methods that repair a stem call the sound that they take out of it."""


@dataclass(frozen=True)
class Wiring:
    step: Step
    """With the inputs that it really takes: none is the stem of a bypassed step, and none overlaps another."""
    layout: Layout
    stems: tuple[str, ...]
    extras: tuple[str, ...]
    left_out: tuple[Input, ...] = ()
    """Inputs whose sound is in the other inputs already, or goes to another step."""
    idle: bool = False
    """Its inputs pass through, because it is bypassed or has nothing to do."""
    origin: Origin | None = None
    problem: str = ""


class Graph:
    def __init__(
        self, sources: Sequence[Source], steps: Sequence[Step], layouts: Mapping[str, Layout] | None = None
    ) -> None:
        """`layouts` describes the sources' audio, by id. Without it, stems that depend on the channels are a guess."""
        self.wirings: dict[str, Wiring] = {}
        self.lineage = Lineage()
        self.source_layouts = layouts or {}
        self._layouts = dict(self.source_layouts)
        self._heirs = Heirs(steps)
        self._identities: dict[str, str] = {}
        self._staged = {source.id for source in sources if source.role == "stage"}
        has_mixture = any(source.role == "mixture" for source in sources)
        self._summed_role = sources[0].role if sources and not has_mixture and sources[0].role in STEM_ROLES else None
        for role in _INPUT_ROLES:
            if source_ids := [source.id for source in sources if source.role == role]:
                self.lineage.add_sources(role, source_ids)
        for step in steps:
            self.wirings[step.id] = self._wire(step)

    def identity(self, address: str) -> str:
        """The address at which this stem began. Its name, colour, fader, place and pairing are kept under that.

        A step that repairs stems hands each on as the same stem. All other outputs are stems of their own.
        """
        return self._identities.get(address, address)

    def is_removed_sound(self, address: str) -> bool:
        """Whether this stem holds what was cleaned away or turned down, and is kept only so that nothing is lost."""
        identity = self.identity(address)
        maker = self.wirings.get(producer(identity))
        return maker is not None and repairs_stems(maker.step) and output_name(identity) in _REMOVED_SOUND

    def layout_of(self, step: Step) -> Layout:
        """What such a step would work with, if it used all its inputs."""
        return replace(self._layout(self._heirs.rewired(step).inputs), inputs=len(step.inputs), guides=len(step.guides))

    def playing(self, branches: Sequence[str], broken: Iterable[str] = ()) -> list[Junction]:
        """The junctions behind the lanes. Where no branch was selected, the latest step plays."""
        stopped = {step_id for step_id, wiring in self.wirings.items() if wiring.problem}.union(broken)
        return self.lineage.playing([*branches, *reversed(self.wirings)], stopped)

    def needed_by(self, playing: Sequence[Junction]) -> list[str]:
        """The ids of the playing steps and of those that make their guides, in the order of the chain."""
        needed = frozenset[str]().union(*(self.lineage.needed_for(junction.id) for junction in playing))
        return [step_id for step_id in self.wirings if step_id in needed]

    def lanes(self, playing: Sequence[Junction]) -> tuple[str, ...]:
        """The stems that no playing step consumes. A repaired stem keeps its position, and removed sound is last."""
        stems = [stem for junction in playing for stem in junction.stems]
        lanes = sorted(lanes_of(playing), key=lambda lane: stems.index(self.identity(lane)))
        return tuple(sorted(lanes, key=self.is_removed_sound))

    def adds_up(self, playing: Sequence[Junction]) -> bool:
        """Whether the lanes provably sum to the mixture."""
        lanes = set(lanes_of(playing))
        roles = {junction.id for junction in playing if junction.id not in self.wirings}
        is_exact = all(junction.exact for junction in playing if not lanes.isdisjoint(junction.stems))
        return bool(lanes) and is_exact and roles <= {self._summed_role}

    def unused_inputs(self, step: Step) -> int:
        """How many of its inputs such a step would leave out, because their sound is in the others."""
        return len(step.inputs) - len(self._usable(step)[0].inputs)

    def _layout(self, inputs: Sequence[Input]) -> Layout:
        mixture = self._layouts.get(MIXTURE, NOMINAL_LAYOUT)
        channels = (self._layouts.get(e.address, mixture).channels if e.channel == "all" else 1 for e in inputs)
        return replace(mixture, channels=max(channels), inputs=len(inputs))

    def _usable(self, given: Step) -> tuple[Step, tuple[Input, ...]]:
        """The step with the inputs that it can use, and those that overlap them."""
        step, given_up = self._heirs.rewired(given), self._heirs.given_up(given)
        if outlasts_inputs(step) and (made := [n for n, entry in enumerate(step.inputs) if self._is_made(entry)]):
            step = with_inputs_at(step, made)
        if step.allows_overlap or not step.separator.sums_inputs():
            return step, given_up
        kept = self.lineage.without_overlap(step.inputs)
        overlapping = (entry for entry in step.inputs if entry not in kept)
        return with_inputs_at(step, [step.inputs.index(entry) for entry in kept]), (*given_up, *overlapping)

    def _is_made(self, entry: Input) -> bool:
        """Whether it is a source, or an output that its step gives with its present settings."""
        maker = self.wirings.get(producer(entry.address))
        return not maker or entry.address in maker.stems + maker.extras

    def _wire(self, given: Step) -> Wiring:
        step, left_out = self._usable(given)
        separator, layout = step.separator, self._layout(step.inputs)
        lost_inputs = len(step.inputs) < len(given.inputs)
        extras: tuple[str, ...] = ()
        with suppress(WorkbenchError):  # The engine asks again, and puts the failure on the step's card.
            extras = tuple(stem_address(step.id, extra) for extra in separator.extras())
        if step.bypassed or (separator.repairs and lost_inputs and not outlasts_inputs(step)):
            self._heirs.skip(given, layout)
            return Wiring(step, layout, stems_of(given, layout), extras, left_out, idle=True)

        origin = self.lineage.origin(step.inputs) if separator.uses_origin and len(step.inputs) > 1 else None
        if origin:
            layout = replace(self._layout([*step.inputs, *map(Input, origin.weights)]), inputs=layout.inputs)
        layout = replace(layout, guides=len(step.guides))
        stems = stems_of(step, layout)
        if lost_inputs:
            self._heirs.follow_lost_inputs(given, step, layout)
        self._layouts |= dict.fromkeys(stems, layout)
        self._hand_on_identities(step, stems)
        self.lineage.add_step(step, stems, origin)
        return Wiring(step, layout, stems, extras, left_out, origin=origin, problem=self._problem(step))

    def _hand_on_identities(self, step: Step, stems: Sequence[str]) -> None:
        if repairs_stems(step) and not step.allows_overlap:
            for stem, entry in zip(stems, step.inputs, strict=False):
                if entry.channel == "all" and entry.address in self._all_stems():
                    self._identities[stem] = self.identity(entry.address)

    def _all_stems(self) -> set[str]:
        return {stem for junction in self.lineage.junctions.values() for stem in junction.stems}

    def _problem(self, step: Step) -> str:
        for role, entries, counts in (
            ("input", step.inputs, step.separator.input_counts),
            ("guide", step.guides, step.separator.guide_counts),
        ):
            if len(entries) > counts[-1]:
                return f"it takes at most {counts[-1]} {role}(s), not {len(entries)}"
            if len(entries) < counts[0]:
                return f"it needs at least {counts[0]} {role}(s), and has {len(entries)}"
        for entry in (*step.inputs, *step.guides):
            maker, name = self.wirings.get(producer(entry.address)), output_name(entry.address)
            if entry in step.inputs and entry.address in self._staged:
                return "its input is a file that is only on the stage, and no part of the song"
            if entry in step.inputs and maker and entry.address in maker.extras:
                return (
                    f"its input {name!r} is an extra, which can only be heard and exported; choose a stem as the input"
                )
            if maker and not self._is_made(entry):
                number = list(self.wirings).index(maker.step.id) + 1
                return f"step {number} gives no stem {name!r} with its present settings, so choose another input"
        return ""
