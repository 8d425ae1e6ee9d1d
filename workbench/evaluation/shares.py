"""Which references each lane can hold, by the names of the stems that it was made from. It needs no audio."""

from dataclasses import dataclass

from workbench.engine.rendition import Rendition
from workbench.evaluation.meanings import REST, meaning_of
from workbench.evaluation.pairing import Names, Pairs, Share, share_out
from workbench.project.lineage import Junction
from workbench.project.steps import output_name


@dataclass(frozen=True)
class Shares:
    telling_names: Names
    """Of references and stems, the name that each is paired by."""
    within: Pairs
    """For each stem that a step makes, the references of its inputs that the step's other stems leave it."""


def shares_of(rendition: Rendition, references: Names) -> Shares:
    """Follow the references down the steps that play."""
    tracer = _Tracer(rendition, references)
    for junction in rendition.graph.lineage.junctions.values():
        if junction.id in rendition.playing:
            tracer.add(junction)
    return Shares({**tracer.references, **tracer.names}, tracer.within)


class _Tracer:
    def __init__(self, rendition: Rendition, references: Names) -> None:
        self._rendition = rendition
        lane_names = {rendition.name(lane).casefold() for lane in rendition.lanes if lane not in references}
        self.references = {key: self._reference_name(key, lane_names) for key in references}
        self.names: dict[str, str] = {}
        self.within: dict[str, tuple[str, ...]] = {}
        self._shares = {key: Share((key,), is_certain=True) for key in references}
        self._everything = Share(tuple(references), is_certain=False)

    def add(self, junction: Junction) -> None:
        """A microphone hears every source, whatever it is called."""
        if junction.id in ("reference", "microphone"):
            return
        graph = self._rendition.graph
        for stem in junction.stems:
            if (identity := graph.identity(stem)) != stem:
                self._continue(identity, stem)
        names = {stem: self._stem_name(stem) for stem in junction.stems if graph.identity(stem) == stem}
        inputs = [self._shares.get(address, self._everything) for address in junction.consumed]
        pool = tuple(key for key in self.references if any(key in share.references for share in inputs))
        is_certain = all(share.is_certain for share in inputs)
        if is_certain and len(junction.stems) == 1:
            # A merge of stems whose targets are known is all of those, although its name may say nothing.
            names = {stem: name if self._tells(name) else REST for stem, name in names.items()}
        self.names |= names
        pools = dict.fromkeys(names, pool) if junction.id in graph.wirings else {}
        shares = share_out(self.references, names, self._rendition.project.pairings_of(names), pools)
        self._shares |= shares
        settled = {key for share in shares.values() if share.is_certain for key in share.references}
        for stem in pools:
            self.within[stem] = tuple(key for key in pool if key in shares[stem].references or key not in settled)

    def _continue(self, identity: str, repaired: str) -> None:
        self.names[repaired] = self._stem_name(repaired)
        self._shares[repaired] = self._shares.get(identity, self._everything)
        if identity in self.within:
            self.within[repaired] = self.within[identity]

    def _reference_name(self, key: str, lane_names: set[str]) -> str:
        name = self._rendition.name(key)
        if meaning_of(name).source or name.casefold() in lane_names:
            return name
        return next((earlier for earlier in self._earlier_names(key) if meaning_of(earlier).source), name)

    def _stem_name(self, stem: str) -> str:
        name = self._rendition.name(stem)
        return next(filter(self._tells, [name, *self._earlier_names(stem)]), name)

    def _earlier_names(self, address: str) -> list[str]:
        """What its recipe called it, and what its file or method did."""
        project, identity = self._rendition.project, self._rendition.graph.identity(address)
        first = next((source.name for source in project.sources if source.id == identity), output_name(identity))
        return [project.first_names.get(identity, first), first]

    def _tells(self, name: str) -> bool:
        """Whether the name says which of these references a stem should be."""
        meaning = meaning_of(name)
        return meaning.is_collective or any(
            other.casefold() == name.casefold() or (meaning.source and meaning.source == meaning_of(other).source)
            for other in self.references.values()
        )
