"""Adds the edits that a user has typed, in which stems go by their names, to a recipe."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.methods.paint.edit import REMOVED, Edit
from workbench.project.hand_edits import NEW_STEM, TURN_DOWN, StrokeEditor
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

TypedEdits = Iterable[Mapping[str, Any]] | str
"""Strokes as dictionaries, or a JSON list of them."""
_EXAMPLE = '{"tool":"rectangle","points":[[1,4000],[2,16000]],"source":"other","into":"drums"}'


def with_edits(recipe: Project, edits: TypedEdits) -> Project:
    try:
        entries = [dict(entry) for entry in (json.loads(edits) if isinstance(edits, str) else edits)]
    except (TypeError, ValueError, RecursionError):
        raise WorkbenchError(f"the edits must be a list of strokes, such as [{_EXAMPLE}]") from None
    for number, entry in enumerate(entries, start=1):
        try:
            recipe = _with_edit(recipe, entry)
        except WorkbenchError as error:
            raise WorkbenchError(f"edit {number}: {error}") from None
    return recipe


def _with_edit(recipe: Project, entry: dict[str, Any]) -> Project:
    source, into = str(entry.pop("source", MIXTURE)), str(entry.pop("into", REMOVED))
    try:
        stroke = Edit(**entry)
    except (TypeError, ValueError, OverflowError) as error:
        raise WorkbenchError(f"{str(error) or 'its points are malformed'}; a stroke looks like {_EXAMPLE}") from None
    editor = StrokeEditor(recipe, {})
    if not editor.lanes:
        raise WorkbenchError("no step gives any stem to edit")
    lanes = {name: lane for lane, name in recipe.unique_names(editor.lanes.values()).items()}
    if source != MIXTURE and source not in lanes:
        raise WorkbenchError(f"there is no stem {source!r:.60}; there are: {', '.join([*lanes, MIXTURE])}")
    lane = lanes.get(source, MIXTURE)
    if stroke.tool == "eraser":
        return editor.erase(stroke, lane)
    return editor.add(stroke, lane, lanes.get(into, TURN_DOWN if into == REMOVED else NEW_STEM), new_name=into)
