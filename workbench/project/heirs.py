"""What a step takes in place of a stem that is gone, because the step that made it was bypassed, removed or changed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from workbench.project.steps import Input, Step, producer, stem_address
from workbench.separators.base import Layout

NOMINAL_LAYOUT = Layout(44_100, 2, 1)
"""For questions about a chain that are asked without its audio."""


def stems_of(step: Step, layout: Layout = NOMINAL_LAYOUT) -> tuple[str, ...]:
    """The addresses of a step's stems, if each of its inputs has this layout."""
    names = step.separator.stems(replace(layout, inputs=len(step.inputs)))
    return tuple(stem_address(step.id, name) for name in names)


def successors(old_stems: Sequence[str], new_stems: Sequence[str]) -> dict[str, str]:
    """Pair a step's old stems with its new ones: those of one name first, then the others in order."""
    kept = {stem: stem for stem in old_stems if stem in new_stems}
    gone = (stem for stem in old_stems if stem not in kept)
    added = (stem for stem in new_stems if stem not in kept)
    return kept | dict(zip(gone, added, strict=False))


class Heirs:
    def __init__(self) -> None:
        self._heirs: dict[str, Input | None] = {}
        """By address. None marks a stem whose sound is now spread over others."""
        self._last_resorts: dict[str, Input] = {}
        """By producer, what a step takes if it would be left with no input."""
        self._skipped: set[str] = set()

    def skip(self, step: Step, layout: Layout = NOMINAL_LAYOUT) -> None:
        """The step hands on its n-th input as its n-th stem, and its last input as any further ones."""
        inputs = self.rewired(step).inputs
        for index, stem in enumerate(stems_of(step, layout)):
            self._heirs[stem] = inputs[min(index, len(inputs) - 1)]
        self._last_resorts[step.id] = inputs[0]
        self._skipped.add(step.id)

    def forget_source(self, source_id: str) -> None:
        self._heirs[source_id] = None
        self._last_resorts[source_id] = Input()

    def replace_stems(self, old_stems: Sequence[str], new_stems: Sequence[str]) -> None:
        paired = successors(old_stems, new_stems)
        self._heirs |= {stem: Input(paired[stem]) if stem in paired else None for stem in old_stems}
        self._last_resorts[producer(new_stems[-1])] = Input(new_stems[-1])

    def rewired(self, step: Step) -> Step:
        """The step on the heirs of its inputs. Unless it is a remix, it takes no signal twice."""
        heirs = {index: heir for index, entry in enumerate(step.inputs) if (heir := self._heir(entry))}
        if not heirs:
            first = step.inputs[0]
            heirs = {0: _picking(self._last_resorts[producer(first.address)], first.channel)}
        inputs = tuple(dict.fromkeys(heirs.values()) if step.separator.adds_up else heirs.values())
        if len(heirs) < len(step.inputs):
            return replace(step, inputs=inputs, separator=step.separator.keeping_inputs(list(heirs)))
        return step if inputs == step.inputs else replace(step, inputs=inputs)

    def rewire_all(self, steps: Iterable[Step]) -> tuple[Step, ...]:
        """A step that loses an input may have other stems then, and those get heirs in their turn."""
        rewired = []
        for step in steps:
            new = self.rewired(step)
            lost_inputs = len(new.inputs) < len(step.inputs)
            if lost_inputs and step.separator.repairs:
                # With one input it would cut a new stem out. With the same one twice it is idle, and keeps its strokes.
                new = replace(new, inputs=new.inputs * len(step.inputs))
            elif lost_inputs:
                self.replace_stems(stems_of(step), stems_of(new))
            rewired.append(new)
        return tuple(rewired)

    def _heir(self, entry: Input) -> Input | None:
        if entry.address in self._heirs:
            heir = self._heirs[entry.address]
        elif producer(entry.address) in self._skipped:
            # A stem that only some channel counts give, which the nominal layout did not foresee.
            heir = self._last_resorts[producer(entry.address)]
        else:
            return entry
        return heir and _picking(heir, entry.channel)


def _picking(heir: Input, channel: str) -> Input:
    """An heir that is one channel already has no left or right to pick."""
    return replace(heir, channel=channel) if heir.channel == "all" else heir
