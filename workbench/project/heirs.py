"""What a step takes in place of a stem that is gone, because the step that made it was bypassed, removed or changed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Layout
from workbench.project.regions import adjusted
from workbench.project.steps import Input, Step, producer, stem_address

NOMINAL_LAYOUT = Layout(44_100, 2, 1)
"""For questions about a chain that are asked without its audio."""


def stem_names(step: Step, layout: Layout) -> list[str]:
    """What a step gives if each of its inputs has this layout. A region's settings may add stems of their own."""
    layout = replace(layout, inputs=len(step.inputs), guides=len(step.guides))
    separators = [step.separator, *(step.separator_in(region) for region in step.regions if not region.off)]
    return list(dict.fromkeys(name for separator in separators for name in separator.stems(layout)))


def stems_of(step: Step, layout: Layout = NOMINAL_LAYOUT) -> tuple[str, ...]:
    """The addresses of a step's stems. A step that cannot even name them gets one, so that the chain stays editable."""
    try:
        names = stem_names(step, layout)
    except WorkbenchError:  # The engine asks again, and puts the failure on the step's card.
        names = []
    return tuple(stem_address(step.id, name) for name in names or ["unknown"])


def successors(old_stems: Sequence[str], new_stems: Sequence[str]) -> dict[str, str]:
    """Pair a step's old stems with its new ones: those of one name first, then the others in order."""
    kept = {stem: stem for stem in old_stems if stem in new_stems}
    gone = (stem for stem in old_stems if stem not in kept)
    added = (stem for stem in new_stems if stem not in kept)
    return kept | dict(zip(gone, added, strict=False))


def repairs_stems(step: Step) -> bool:
    """Whether its n-th stem is its n-th input, mended. With a single input, most such steps cut a new stem out."""
    return step.separator.repairs and (len(step.inputs) > 1 or step.separator.repairs_one_input)


def outlasts_inputs(step: Step) -> bool:
    """Whether it repairs stems, and can go on with the others when one of them is gone."""
    return step.separator.repairs and step.separator.provides("keeping_inputs")


def with_inputs_at(step: Step, kept: Sequence[int]) -> Step:
    """The step with only the inputs at these positions, and with settings that suit them."""
    if len(kept) == len(step.inputs):
        return step
    step = adjusted(step, lambda separator: separator.keeping_inputs(kept))
    return replace(step, inputs=tuple(step.inputs[index] for index in kept))


class Heirs:
    def __init__(self, steps: Sequence[Step]) -> None:
        """`steps` is the whole chain, which tells who takes each stem."""
        self._steps = steps
        self._heirs: dict[str, Input] = {}
        """By address."""
        self._yielding: dict[str, str | None] = {}
        """The addresses whose heir is only for a step that would be left with no input, since its sound is wanted
        elsewhere. Each has the stem that inherits in its place, if there is one."""
        self._skipped: dict[str, Input] = {}
        """By step, its first input."""

    def skip(self, step: Step, layout: Layout = NOMINAL_LAYOUT) -> None:
        """The step hands on its n-th input as its n-th stem, and its last input as any further ones."""
        stems = stems_of(step, layout)
        if repairs_stems(step):
            inputs = tuple(map(self._heir, step.inputs))
            self._yielding |= {
                stem: None for stem, entry in zip(stems, step.inputs, strict=False) if self._yields(entry, step)
            }
        else:
            inputs = self.rewired(step).inputs
        self._heirs |= {stem: inputs[min(index, len(inputs) - 1)] for index, stem in enumerate(stems)}
        self._skipped[step.id] = inputs[0]
        for heir in set(inputs):
            self._choose_among([stem for stem in stems if self._heirs[stem] == heir and stem not in self._yielding])

    def forget_source(self, source_id: str) -> None:
        self._heirs[source_id], self._yielding[source_id] = Input(), None

    def hand_on(self, stem: str, heir: Input) -> None:
        self._heirs[stem] = heir

    def replace_stems(self, old_stems: Sequence[str], new_stems: Sequence[str]) -> None:
        paired = successors(old_stems, new_stems)
        self._heirs |= {stem: Input(paired.get(stem, new_stems[-1])) for stem in old_stems}
        self._yielding |= {stem: None for stem in old_stems if stem not in paired}

    def follow_lost_inputs(self, given: Step, narrowed: Step, layout: Layout = NOMINAL_LAYOUT) -> None:
        """Find heirs for the stems of a step that goes on with fewer inputs than it was given."""
        old_stems, new_stems = stems_of(given, layout), stems_of(narrowed, layout)
        if not outlasts_inputs(given):
            self.replace_stems(old_stems, new_stems)
            return
        repaired = dict(zip(narrowed.inputs, map(Input, new_stems), strict=False))
        for stem, heir in zip(old_stems, map(self._heir, given.inputs), strict=False):
            self._heirs[stem] = repaired.get(heir, heir)
            if heir not in repaired:
                self._yielding[stem] = None
        for heir in repaired.values():
            self._choose_among([stem for stem in old_stems if self._heirs.get(stem) == heir])

    def rewired(self, step: Step) -> Step:
        """The step on the heirs of its inputs. Unless it is a remix, it takes no signal twice."""
        kept = [index for index, entry in enumerate(step.inputs) if not self._yields(entry, step)] or [0]
        heirs = [self._heir(step.inputs[index]) for index in kept]
        if step.separator.adds_up:
            kept = [kept[heirs.index(heir)] for heir in dict.fromkeys(heirs)]
        step = with_inputs_at(step, kept)
        # A guide whose stem has no successor is dropped: any other signal in its place would mislead the method.
        guides = tuple(self._heir(guide) for guide in step.guides if self._yielding.get(guide.address, "") is not None)
        return replace(step, inputs=tuple(map(self._heir, step.inputs)), guides=guides)

    def given_up(self, step: Step) -> tuple[Input, ...]:
        """The heirs that the step does without, since other steps take their sound."""
        taken = self.rewired(step).inputs
        return tuple(heir for heir in map(self._heir, step.inputs) if heir not in taken)

    def rewire_all(self, steps: Iterable[Step]) -> tuple[Step, ...]:
        """A step that loses an input may have other stems then, and those get heirs in their turn."""
        rewired = []
        for step in steps:
            new = self.rewired(step)
            lost_inputs = len(new.inputs) < len(step.inputs)
            if lost_inputs and repairs_stems(step) and not outlasts_inputs(step):
                # With fewer inputs, strokes would hit other stems. With one input twice it is idle, and keeps them.
                new = replace(new, inputs=(new.inputs * len(step.inputs))[: len(step.inputs)])
                self.skip(step)
            elif lost_inputs:
                self.follow_lost_inputs(step, new)
            rewired.append(new)
        return tuple(rewired)

    def _choose_among(self, stems: Sequence[str]) -> None:
        """Of stems with one heir, only one inherits. Otherwise the steps that take them would become alternatives.

        That is the last of those which a step takes alone, or else the last that any step takes.
        """
        taken = [
            (len(step.inputs) == 1, stems.index(entry.address))
            for step in self._steps
            for entry in step.inputs
            if entry.address in stems
        ]
        if taken:
            chosen = stems[max(taken)[1]]
            self._yielding |= {stem: chosen for stem in stems if stem != chosen}

    def _yields(self, entry: Input, step: Step) -> bool:
        """Whether the step does without this input. A remix keeps each that it can, since its matrix counts on them."""
        if entry.address not in self._yielding:
            return False
        chosen = self._yielding[entry.address]
        return chosen is None or (step.separator.adds_up and all(other.address != chosen for other in step.inputs))

    def _heir(self, entry: Input) -> Input:
        # A skipped step may have stems that only some channel counts give, which the nominal layout did not foresee.
        heir = self._heirs.get(entry.address) or self._skipped.get(producer(entry.address))
        return _picking(heir, entry.channel) if heir else entry


def _picking(heir: Input, channel: str) -> Input:
    """An heir that is one channel already has no left or right to pick."""
    return replace(heir, channel=channel) if heir.channel == "all" else heir
