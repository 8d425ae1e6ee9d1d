"""Slips a cleaning step into the chain, for a span that the user has selected on a lane or on the mixture."""

from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Spans
from workbench.methods.contract import Separator
from workbench.methods.denoise.method import SAMPLES, Denoise
from workbench.methods.fill import SPANS, Fill
from workbench.project.edits import with_stems_carried_over
from workbench.project.heirs import repairs_stems, stems_of
from workbench.project.model import Project
from workbench.project.steps import Input, Span, Step, producer


def with_noise_learnt(project: Project, address: str, span: Span) -> Project:
    """Make the span the noise sample of the step that denoises this lane, which is added if there is none."""
    _require_length(SAMPLES, span, "A sample of the noise")
    step = _denoising(project, address)
    if not step:
        return _slipped_in(project, Denoise(learn_from=(span,)), address)
    return _changed(project, step, step.separator.changed({"learn_from": [span]}))


def with_span_filled(project: Project, address: str, span: Span) -> Project:
    """Add the span to the step that fills this lane in, which is added if there is none."""
    _require_length(SPANS, span, "A span that is filled in")
    step = _filling(project, address)
    if not step:
        return _slipped_in(project, Fill((span,)), address)
    assert isinstance(step.separator, Fill)
    try:
        return _changed(project, step, Fill((*step.separator.spans, span)))
    except WorkbenchError:
        limits = f"up to {SPANS.most} spans of {SPANS.lengths()}"
        raise WorkbenchError(f"A step fills in {limits}, and spans that touch count as one.") from None


def _require_length(spans: Spans, span: Span, subject: str) -> None:
    if not spans.allows(*span):
        raise WorkbenchError(f"{subject} lasts {spans.lengths()}, and the selection lasts {span[1] - span[0]:.3g} s.")


def _denoising(project: Project, address: str) -> Step | None:
    """Find the step that denoises this sound, before or after other repairs. Any of their lanes stands for it."""
    same_sound = {project.identity(address)}
    for step in project.steps:
        if repairs_stems(step) and len(step.inputs) == 1:
            stems = [project.identity(stem) for stem in (*stems_of(step), step.inputs[0].address)]
            if not same_sound.isdisjoint(stems):
                if isinstance(step.separator, Denoise) and not step.bypassed:
                    return step
                same_sound.add(stems[0])
    return None


def _filling(project: Project, address: str) -> Step | None:
    """Find a step that fills in right before or after this address. One further off would see other sound."""
    for step in project.steps:
        is_next_to_it = step.id == producer(address) or step.inputs == (Input(address),)
        if isinstance(step.separator, Fill) and is_next_to_it and not step.bypassed:
            return step
    return None


def _changed(project: Project, step: Step, separator: Separator) -> Project:
    return project.changing_step(step.id, separator=separator).selecting(step.id)


def _slipped_in(project: Project, separator: Separator, address: str) -> Project:
    """Put a step right after the maker of `address`, so that the steps which took that get the clean sound."""
    added = project.with_step(separator, (Input(address),))
    new = added.steps[-1]
    clean, removed = stems_of(new)

    def rewired(step: Step) -> Step:
        inputs = (replace(entry, address=clean) if entry.address == address else entry for entry in step.inputs)
        return replace(step, inputs=tuple(inputs))

    ids = [step.id for step in project.steps]
    position = ids.index(producer(address)) + 1 if producer(address) in ids else 0
    steps = (*project.steps[:position], new, *map(rewired, project.steps[position:]))
    return with_stems_carried_over(replace(added, steps=steps).changing_fader(removed, muted=True), project)
