"""What there is to score in a project."""

from workbench.analysis.scoring.comparison import Comparison
from workbench.analysis.scoring.signals import Spans
from workbench.engine.rendition import Rendition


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
    chosen = {stem: group for stem, group in rendition.project.pairings.items() if stem in stems}
    wanted, given = ({address: rendition.signals[address] for address in names} for names in (references, stems))
    descent = {stem: tuple(key for key in references if key in rendition.descends_from(stem)) for stem in stems}
    return Comparison(wanted, given, chosen, rendition.mixture, spans, names=references | stems, descent=descent)


def against_inputs(rendition: Rendition, step_id: str, spans: Spans = ()) -> Comparison | None:
    """Each of a step's stems against the input that it is closest to. The step must be playing."""
    state = rendition.steps.get(step_id)
    if not state or not state.node:
        return None
    entries = rendition.project.step(step_id).inputs
    keys = [entry.address + f" ({entry.channel})" * (entry.channel != "all") for entry in entries]
    stems = {address: rendition.signals[address] for address in state.stems}
    return Comparison(dict(zip(keys, state.node.sources, strict=False)), stems, {}, spans=spans, against_truth=False)
