"""What descends from what: which signals hold the same sound, which steps are alternatives, and what the lanes are."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from workbench.project.steps import MIXTURE, Input, Step, producer

_SIDES = {"left": ("left",), "right": ("right",)}
_BOTH_SIDES = ("left", "right")


class Claim(NamedTuple):
    """One side of a signal goes into a step."""

    address: str
    side: str
    taker: str


@dataclass(frozen=True)
class Junction:
    """A step as the flow of sound sees it. The sources of one role are a junction too, which the mixture feeds."""

    id: str
    consumed: tuple[str, ...]
    stems: tuple[str, ...]
    upstream: frozenset[str]
    """Its own id, and those of all junctions that feed it."""
    claims: frozenset[Claim]
    """Its own, and those of all junctions upstream."""
    dominators: tuple[str, ...]
    """The addresses that every path to it passes, in order."""
    roots: frozenset[str]
    """The sources whose sound reaches it."""
    exact: bool
    """Its stems are a true share of its roots: no step on the way has remixed, doubled or dropped any sound."""
    needs: frozenset[str] = frozenset()
    """The ids of all steps and sources that it reads, as material or as guides, however indirectly."""


@dataclass(frozen=True)
class Origin:
    """What the stems of a method such as ICA add up to: the sound from which its inputs were made."""

    weights: Mapping[str, float]
    """By address. Stems that were split off on the way, and keep their lanes, count negatively."""
    absorbed: tuple[str, ...]
    """Stems that were split off on the way but cannot be told apart from the inputs. They lose their lanes."""


class Lineage:
    def __init__(self) -> None:
        self.junctions: dict[str, Junction] = {}
        """Each comes after those that feed it."""
        self._roles: dict[str, Junction] = {}

    def add_sources(self, role: str, source_ids: Sequence[str]) -> None:
        claims = _claims([Input(MIXTURE)], role)
        junction = Junction(role, (MIXTURE,), tuple(source_ids), frozenset([role]), claims, (), frozenset(), True)
        self.junctions[role] = junction
        self._roles |= dict.fromkeys(source_ids, junction)

    def add_step(self, step: Step, stems: tuple[str, ...], origin: Origin | None) -> None:
        step_id, inputs, adds_up = step.id, step.inputs, step.separator.adds_up
        addresses = [entry.address for entry in inputs]
        makers = self._makers(addresses)
        if origin:
            taken = [*inputs, *map(Input, origin.absorbed)]
            exact = all(map(self._is_exact, origin.weights))
        else:
            taken = list(inputs)
            takes_all = all(entry.channel == "all" for entry in inputs)
            exact = adds_up and takes_all and not self.any_overlap(inputs) and all(map(self._is_exact, addresses))
        self.junctions[step_id] = Junction(
            step_id,
            tuple(entry.address for entry in taken),
            stems,
            frozenset([step_id]).union(*(maker.upstream for maker in makers)),
            _claims(taken, step_id).union(*(maker.claims for maker in makers)),
            self._common_dominators(addresses),
            frozenset().union(*map(self.roots, addresses)),
            exact,
            frozenset().union(*(self.needed_for(entry.address) for entry in (*inputs, *step.guides))),
        )

    def needed_for(self, address: str) -> frozenset[str]:
        """The ids of the steps and sources that a signal cannot be computed without, with its own producer's."""
        junction = self.junctions.get(producer(address))
        return frozenset([producer(address)]).union(junction.needs if junction else ())

    def roots(self, address: str) -> frozenset[str]:
        """The ids of the sources whose sound reaches this address."""
        junction = self.junctions.get(producer(address))
        return junction.roots if junction else frozenset([address])

    def descends(self, address: str, step_id: str) -> bool:
        """Whether this step makes the signal, or any that it is made from."""
        return any(step_id in maker.upstream for maker in self._makers([address]))

    def overlap(self, one: Input, other: Input) -> bool:
        """Whether the sum of two signals would hold some sound twice, because it reaches them by different steps."""
        first = _claims([one], "one").union(*(maker.claims for maker in self._makers([one.address])))
        second = _claims([other], "other").union(*(maker.claims for maker in self._makers([other.address])))
        return not (_claimed(first) & _claimed(second)).isdisjoint(_claimed(first ^ second))

    def any_overlap(self, inputs: Sequence[Input]) -> bool:
        return any(self.overlap(one, other) for one, other in combinations(inputs, 2))

    def without_overlap(self, inputs: Sequence[Input]) -> tuple[Input, ...]:
        """As many of these as can be summed. An input gives way to those made from it, so that their steps play on."""
        ancestors = {claim.address for maker in self._makers(e.address for e in inputs) for claim in maker.claims}
        kept: list[Input] = []
        for entry in sorted(inputs, key=lambda entry: entry.address in ancestors):
            if not any(self.overlap(entry, other) for other in kept):
                kept.append(entry)
        return tuple(sorted(kept, key=inputs.index))

    def origin(self, inputs: Sequence[Input]) -> Origin:
        """The nearest signal from which all these descend, or else the sum of their sources."""
        addresses = [entry.address for entry in inputs]
        upstream = frozenset[str]().union(*(maker.upstream for maker in self._makers(addresses)))
        between = [junction for junction in self.junctions.values() if junction.id in upstream]
        roots = frozenset[str]().union(*map(self.roots, addresses))
        if dominators := self._common_dominators(addresses):
            starts = [dominators[-1]]
            between = [junction for junction in between if dominators[-1] in junction.dominators]
        elif MIXTURE in roots:
            starts = [MIXTURE]
        else:
            starts = sorted(roots)
            between = [junction for junction in between if junction.roots]
        weights, absorbed = dict.fromkeys(starts, 1.0), []
        for stem in lanes_of(between):
            if stem in addresses:
                continue
            if self._is_exact(stem) and not any(self.overlap(Input(stem), entry) for entry in inputs):
                weights[stem] = -1.0
            else:
                absorbed.append(stem)
        return Origin(weights, tuple(absorbed))

    def playing(self, preference: Iterable[str], broken: Iterable[str] = ()) -> list[Junction]:
        """As many junctions as fit together, tried in order of preference, each with all that feeds it."""
        chosen: set[str] = set()
        for candidate in preference:
            if candidate not in self.junctions or not self.needed_for(candidate).isdisjoint(broken):
                continue
            added = self.junctions[candidate].upstream - chosen
            if not any(self._are_alternatives(new, old) for new in added for old in chosen):
                chosen |= added
        return [junction for junction in self.junctions.values() if junction.id in chosen]

    def _are_alternatives(self, one_id: str, other_id: str) -> bool:
        one, other = self.junctions[one_id], self.junctions[other_id]
        related = one_id in other.upstream or other_id in one.upstream
        return not related and not set(one.consumed).isdisjoint(other.consumed)

    def _makers(self, addresses: Iterable[str]) -> list[Junction]:
        makers = (self._roles.get(address) or self.junctions.get(producer(address)) for address in addresses)
        return [maker for maker in makers if maker]

    def _is_exact(self, address: str) -> bool:
        return all(maker.exact for maker in self._makers([address]))

    def _common_dominators(self, addresses: Sequence[str]) -> tuple[str, ...]:
        first, *others = map(self._dominators, addresses)
        return tuple(address for address in first if all(address in other for other in others))

    def _dominators(self, address: str) -> tuple[str, ...]:
        """The addresses that every path to this one passes, in order, ending with itself."""
        makers = self._makers([address])
        return (*makers[0].dominators, address) if makers else (address,)


def lanes_of(junctions: Sequence[Junction]) -> tuple[str, ...]:
    """The stems of these junctions that none of them consumes."""
    consumed = {address for junction in junctions for address in junction.consumed}
    return tuple(stem for junction in junctions for stem in junction.stems if stem not in consumed)


def _claims(inputs: Iterable[Input], taker: str) -> frozenset[Claim]:
    return frozenset(Claim(e.address, side, taker) for e in inputs for side in _SIDES.get(e.channel, _BOTH_SIDES))


def _claimed(claims: Iterable[Claim]) -> set[tuple[str, str]]:
    return {(claim.address, claim.side) for claim in claims}
