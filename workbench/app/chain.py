"""Edits of the open project's chain. Each is one step to undo."""

from collections.abc import Hashable, Mapping
from typing import Any

from workbench.app.session import Notice, Session
from workbench.methods.contract import Separator
from workbench.project.edits import ChainEditor
from workbench.project.model import Project
from workbench.project.steps import Input


def editor(session: Session, project: Project | None = None) -> ChainEditor:
    """An editor that knows what the last rendition found out: the sources' channels, and which steps cannot run."""
    project, rendition = project or session.project, session.rendition
    if not rendition:
        return ChainEditor(project, {})
    broken = [step_id for step_id, state in rendition.steps.items() if state.problem]
    return ChainEditor(project, rendition.graph.source_layouts, broken)


def add_step(session: Session, separator: Separator, inputs: tuple[Input, ...] | None = None) -> None:
    """Without inputs, the step takes those that the lanes suggest."""
    edits = editor(session)
    session.edit(edits.add_step(separator, inputs or edits.suggested_inputs(type(separator))))


def remove_step(session: Session, step_id: str) -> None:
    session.edit(editor(session).remove_step(step_id))


def bypass(session: Session, step_id: str, bypassed: bool) -> None:
    session.edit(editor(session).bypass(step_id, bypassed))


def change_method(session: Session, step_id: str, method: type[Separator]) -> None:
    before = session.project.step(step_id).regions
    session.edit(editor(session).change_method(step_id, method))
    kept = {region.span: region.changes for region in session.project.step(step_id).regions}
    if any(region.changes != kept.get(region.span, {}) for region in before):
        text = (
            f"This step's regions had settings that “{method.title}” lacks, so those are gone. Undo brings them back."
        )
        session.noticed.emit(Notice(text))


def rewire(session: Session, step_id: str, inputs: tuple[Input, ...]) -> None:
    session.edit(editor(session).rewire(step_id, inputs))


def guide(session: Session, step_id: str, guides: tuple[Input, ...]) -> None:
    session.edit(editor(session).guide(step_id, guides))


def tune(session: Session, step_id: str, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
    separator = session.project.step(step_id).separator.changed(changes)
    session.edit(editor(session).tune(step_id, separator), gesture)


def apply_recipe(session: Session, recipe: Project) -> None:
    """The recipe replaces the whole chain."""
    session.edit(session.project.with_recipe(recipe))


def add_recipe(session: Session, recipe: Project, address: str) -> None:
    session.edit(editor(session).add_recipe(recipe, address))


def replace_step(session: Session, step_id: str, recipe: Project) -> None:
    """The recipe takes the step's place, on its first input."""
    address = session.project.step(step_id).inputs[0].address
    session.edit(editor(session, editor(session).remove_step(step_id)).add_recipe(recipe, address))
