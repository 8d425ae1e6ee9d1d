"""What there is to score in a project."""

from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.meanings import RESIDUAL, meaning_of
from workbench.evaluation.shares import shares_of
from workbench.evaluation.signals import Spans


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
    shares = shares_of(rendition, references)
    return Comparison(
        wanted,
        given,
        chosen,
        rendition.mixture,
        spans,
        names=references | stems,
        telling_names=shares.telling_names,
        within=shares.within,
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
    entries = rendition.project.step(step_id).inputs
    keys = [entry.address + f" ({entry.channel})" * (entry.channel != "all") for entry in entries]
    stems = {address: rendition.signals[address] for address in state.stems}
    return Comparison(dict(zip(keys, state.node.sources, strict=False)), stems, {}, spans=spans, against_truth=False)
