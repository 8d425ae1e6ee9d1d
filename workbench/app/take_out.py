"""Taking vocals, drums, bass, noise or one sound out of a song. These tasks add to the chain, so they combine.

Instruments come from one step that gives four stems, so its network runs once. A Merge step joins those that were not
asked for. New steps go in front of the user's other steps, which then work on what is left.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace

from workbench.app import chain
from workbench.app.session import Session
from workbench.evaluation.meanings import meaning_of
from workbench.methods.contract import Separator
from workbench.methods.merge import Merge
from workbench.methods.registry import METHODS
from workbench.project.edits import with_stems_carried_over
from workbench.project.heirs import repairs_stems, stems_of
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input, Step, output_name, producer, stem_address

FOUR_STEMS = ("vocals", "drums", "bass", "other")
NOISE_RECIPE = "remove-noise"
_CLEANERS = ("declick", "dehum", "denoise")
_TAKE_SOMETHING_OUT = ("follow", "paint")


def instruments_out(project: Project) -> set[str]:
    """Those of the four stems that the playing chain gives apart."""
    if not (model := _model(project)):
        return set()
    merge = _merge_after(project, model)
    return set(FOUR_STEMS) - {output_name(entry.address) for entry in (merge.inputs if merge else ())}


def is_noise_out(project: Project) -> bool:
    return any(step.separator.name == "denoise" for step in _playing(project))


def is_sound_out(project: Project) -> bool:
    return any(step.separator.name == "follow" for step in _playing(project))


def take_out_instruments(session: Session, instruments: Collection[str]) -> None:
    """Give each of these stems a lane, and select the step that makes them. It is one edit to undo."""
    project = session.project
    model = _model(project)
    if model and set(instruments) <= instruments_out(project):
        session.select_branch(model.id)
        return
    if not model:
        project, model = _with_model(session)
    if merge := _merge_after(project, model):
        project = _releasing(session, project, merge, instruments)
    session.edit(project.selecting(model.id))


def take_out_sound(session: Session, separator: Separator) -> None:
    """Take a sound that was clicked on the mixture out of the cleaned song. It may be in any of the later stems."""
    address = _left_of(MIXTURE, _playing(session.project))
    project = chain.editor(session).add_step(separator, (Input(address),))
    new_steps = project.steps[-1:]
    session.edit(_in_front(project, new_steps, address, _left_of(address, new_steps)))


def take_out_noise(session: Session, recipe: Project) -> None:
    """Clean the soloed stem, or else the song, with this recipe. What has been cleaned already is not cleaned again."""
    project = session.project
    lanes = project.graph.lanes(project.graph.playing(project.branches))
    address = next((lane for lane in lanes if project.fader(lane).solo), MIXTURE)
    for step in _playing(project):
        if step.separator.name == "denoise" and (address == MIXTURE or _is_part_of_cleaning(project, address, step)):
            session.select_branch(step.id)
            return
    cleaned = chain.editor(session).add_recipe(recipe, address)
    new_steps = cleaned.steps[len(project.steps) :]
    session.edit(_in_front(cleaned, new_steps, address, _left_of(address, new_steps)))


def _is_part_of_cleaning(project: Project, address: str, denoise: Step) -> bool:
    """Whether a lane has passed this step, or holds what a cleaning step removed."""
    cleaner_ids = {step.id for step in project.steps if step.separator.name in _CLEANERS}
    return producer(address) in cleaner_ids or project.graph.lineage.descends(address, denoise.id)


def _playing(project: Project) -> list[Step]:
    """The steps that play, with the inputs that they really take."""
    graph = project.graph
    return [graph.wirings[each.id].step for each in graph.playing(project.branches) if each.id in graph.wirings]


def _model(project: Project) -> Step | None:
    """The playing step that gives the four stems, by whichever method."""
    return next((step for step in _playing(project) if set(map(output_name, stems_of(step))) >= set(FOUR_STEMS)), None)


def _merge_after(project: Project, model: Step) -> Step | None:
    """The playing step that joins the model's last stem with others of its stems."""
    for step in _playing(project):
        joins_the_rest = isinstance(step.separator, Merge) and Input(stem_address(model.id, "other")) in step.inputs
        if joins_the_rest and all(producer(entry.address) == model.id for entry in step.inputs):
            return step
    return None


def _with_model(session: Session) -> tuple[Project, Step]:
    """Add the model, and a step that joins all its stems again, so that nothing is taken out yet."""
    address = _left_of(MIXTURE, _playing(session.project))
    project = chain.editor(session).add_step(METHODS["four-stems"](), (Input(address),))
    model = project.steps[-1]
    project = chain.editor(session, project).add_step(Merge(), tuple(map(Input, stems_of(model))))
    return _in_front(project, project.steps[-2:], address, stems_of(project.steps[-1])[0]), model


def _releasing(session: Session, project: Project, merge: Step, instruments: Collection[str]) -> Project:
    """Take these stems out of the merge. They start with its fader, so what is heard stays the same."""
    (merged,) = stems_of(merge)
    released = set(instruments) - {"other"}
    kept = tuple(entry for entry in merge.inputs if output_name(entry.address) not in released)
    fader, name = project.fader(merged), project.name(merged)
    for entry in merge.inputs:
        if entry not in kept or len(kept) == 1:
            project = project.changing_fader(entry.address, **asdict(fader))
    project = chain.editor(session, project).rewire(merge.id, kept)
    if len(kept) == 1:
        return chain.editor(session, project).remove_step(merge.id)
    if name in (output_name(merged), "rest") or meaning_of(name).inverted:  # Any other name is the user's own.
        is_instrumental = {output_name(entry.address) for entry in kept} == set(FOUR_STEMS) - {"vocals"}
        project = project.renaming(merged, "").renaming(merged, "instrumental" if is_instrumental else "rest")
    return project


def _left_of(address: str, steps: Sequence[Step]) -> str:
    """Follow a stem through the steps that repair it or take something out of it, to what they leave."""
    for step in steps:
        if repairs_stems(step) and Input(address) in step.inputs:
            address = stems_of(step)[step.inputs.index(Input(address))]
        elif step.inputs == (Input(address),) and step.separator.name in _TAKE_SOMETHING_OUT:
            address = stems_of(step)[step.separator.idle_stem]
    return address


def _in_front(project: Project, new_steps: Sequence[Step], taken: str, left: str) -> Project:
    """Move the last steps in front of the earlier ones that also take this stem. Those get what the new ones leave."""
    old_steps = project.steps[: -len(new_steps)]
    takers = [index for index, step in enumerate(old_steps) if any(entry.address == taken for entry in step.inputs)]
    first = min(takers, default=len(old_steps))
    later = []
    for step in old_steps[first:]:
        inputs = tuple(replace(entry, address=left) if entry.address == taken else entry for entry in step.inputs)
        later.append(replace(step, inputs=inputs))
    reordered = replace(project, steps=(*old_steps[:first], *new_steps, *later))
    return with_stems_carried_over(reordered, replace(project, steps=old_steps))
