"""What there is to score in a project, and which references each lane can hold.

That is traced down the chain by the names of the stems that a lane was made from, so it needs no audio.
"""

from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.meanings import RESIDUAL, REST, meaning_of
from workbench.evaluation.pairing import Names, Share, share_out
from workbench.evaluation.signals import Spans
from workbench.project.lineage import Junction
from workbench.project.steps import output_name


def reference_names(rendition: Rendition) -> dict[str, str]:
    return {source.id: rendition.name(source.id) for source in rendition.project.sources if source.role == "reference"}


def stem_names(rendition: Rendition) -> dict[str, str]:
    """The lanes, less any references that are playing."""
    references = reference_names(rendition)
    return {address: rendition.name(address) for address in rendition.lanes if address not in references}


def against_references(rendition: Rendition, spans: Spans = ()) -> Comparison | None:
    references, stems = reference_names(rendition), stem_names(rendition)
    if not references or not stems:
        return None
    chosen = rendition.project.pairings_of(stems)
    wanted, given = ({address: rendition.signals[address] for address in names} for names in (references, stems))
    descent = {stem: tuple(key for key in references if key in rendition.descends_from(stem)) for stem in stems}
    tracer = _Tracer(rendition, references)
    return Comparison(
        wanted,
        given,
        chosen,
        rendition.mixture,
        spans,
        names=references | stems,
        telling_names=tracer.references | tracer.names,
        within=tracer.within,
        descent=descent,
    )


def references_heard(rendition: Rendition, spans: Spans, progress: Progress) -> tuple[str, ...]:
    """The references whose sum the audible lanes should be. There are none if all lanes are heard, or no lane is."""
    heard = [lane for lane, gain in rendition.project.gains(rendition.lanes).items() if gain]
    references = reference_names(rendition)
    if not references or len(heard) in (0, len(rendition.lanes)):
        return ()
    comparison = against_references(rendition, spans)
    pairs = {key: (key,) for key in references} | dict(comparison.paired(progress).pairs if comparison else {})
    unpaired = [lane for lane in heard if not pairs[lane]]
    name = comparison.telling_name if comparison else rendition.name
    # A residual without references holds only shreds of what the other stems are meant to be.
    if unpaired == heard or any(meaning_of(name(lane)).source != RESIDUAL for lane in unpaired):
        raise WorkbenchError(f"“{rendition.name(unpaired[0])}” is paired with no reference stem")
    return tuple(key for key in references if any(key in pairs[lane] for lane in heard))


def against_inputs(rendition: Rendition, step_id: str, spans: Spans = ()) -> Comparison | None:
    """Each of a step's stems against the input that it is closest to. The step must be playing."""
    state = rendition.steps.get(step_id)
    if not state or not state.node:
        return None
    entries = rendition.graph.wirings[step_id].step.inputs  # Past a bypassed step, these are not the saved ones.
    keys = [entry.address if entry.channel == "all" else f"{entry.address} ({entry.channel})" for entry in entries]
    stems = {address: rendition.signals[address] for address in state.stems}
    return Comparison(dict(zip(keys, state.node.inputs, strict=True)), stems, {}, spans=spans, against_truth=False)


class _Tracer:
    """Follows the references down the steps that play."""

    def __init__(self, rendition: Rendition, references: Names) -> None:
        self._rendition = rendition
        lane_names = {rendition.name(lane).casefold() for lane in rendition.lanes if lane not in references}
        self.references = {key: self._reference_name(key, lane_names) for key in references}
        self.names: dict[str, str] = {}
        """The name that each stem is paired by, as `references` has for each reference."""
        self.within: dict[str, tuple[str, ...]] = {}
        """For each stem that a step makes, the references of its inputs that the step's other stems leave it."""
        self._shares = {key: Share((key,), is_certain=True) for key in references}
        self._everything = Share(tuple(references), is_certain=False)
        for junction in rendition.graph.lineage.junctions.values():
            if junction.id in rendition.playing:
                self._add(junction)

    def _add(self, junction: Junction) -> None:
        """Share the references of a step's inputs out among its stems."""
        # A microphone hears every source, whatever it is called.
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
            names = {stem: name if self._is_informative(name) else REST for stem, name in names.items()}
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
        return next(filter(self._is_informative, [name, *self._earlier_names(stem)]), name)

    def _earlier_names(self, address: str) -> list[str]:
        """The names that a stem had before the user's: from its recipe, and from its file or method."""
        project, identity = self._rendition.project, self._rendition.graph.identity(address)
        first = next((source.name for source in project.sources if source.id == identity), output_name(identity))
        return [project.first_names.get(identity, first), first]

    def _is_informative(self, name: str) -> bool:
        """Whether the name says which of these references a stem should be."""
        meaning = meaning_of(name)
        return meaning.is_collective or any(
            other.casefold() == name.casefold() or (meaning.source and meaning.source == meaning_of(other).source)
            for other in self.references.values()
        )
