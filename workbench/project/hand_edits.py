"""Puts strokes into the chain. The Edits step appears with the first stroke, and takes each stem that one touches."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.methods.contract import Layout
from workbench.methods.paint.edit import REMOVED, Edit, StemKey
from workbench.methods.paint.edits import Edits, stem_name
from workbench.methods.paint.method import Paint
from workbench.methods.paint.strokes import Stroke
from workbench.project.edits import ChainEditor
from workbench.project.graph import Graph
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Input, Step, output_name, producer, stem_address, unused_id

NEW_STEM = "/new"
TURN_DOWN = "/removed"
"""These two destinations are no lanes yet. No address looks like them."""


def strokes_of(step: Step) -> tuple[Stroke, ...]:
    return step.separator.strokes if isinstance(step.separator, Edits | Paint) else ()


def stem_of(step: Step, key: StemKey) -> str:
    """The address of the stem that the strokes of this step call `key`."""
    if isinstance(step.separator, Edits):
        return stem_address(step.id, stem_name(key))
    return stem_address(step.id, step.separator.stems(Layout(1, 1, 1, len(step.inputs)))[int(key) - 1])


class StrokeEditor:
    """Each edit returns the edited project. A stem may be given by any of its addresses."""

    def __init__(self, project: Project, layouts: Mapping[str, Layout], broken: Collection[str] = ()) -> None:
        """The arguments are those of a `ChainEditor`."""
        self._project, self._layouts, self._broken = project, layouts, broken
        self._graph = graph = Graph(project.sources, project.steps, layouts)
        playing = graph.playing(project.branches, broken)
        self.lanes = {graph.identity(lane): lane for lane in graph.lanes(playing)}
        """By identity."""
        self.steps = [project.step(junction.id) for junction in playing if junction.id in graph.wirings]
        """Those that play."""

    @property
    def removed_lane(self) -> str | None:
        """The lane that holds what has been turned down, if there is one."""
        bins = {stem_of(step, REMOVED) for step in self.steps if isinstance(step.separator, Edits)}
        return next((lane for identity, lane in self.lanes.items() if identity in bins), None)

    def shown_on(self, step: Step, address: str) -> list[int]:
        """The positions of the step's strokes that concern a lane. All concern the mixture."""
        strokes = strokes_of(step)
        if address == MIXTURE or not strokes:
            return list(range(len(strokes)))
        keys = self._keys_in(step, address)
        return [position for position, stroke in enumerate(strokes) if keys and stroke.touches(keys)]

    def add(self, stroke: Edit, source: str, destination: str, new_name: str = "") -> Project:
        """Move a stroke's sound from a lane, or if `source` is the mixture, from all but those of removed sound.

        The destination is a lane, `TURN_DOWN`, or `NEW_STEM`, which gets `new_name` if there is one.
        """
        target = self.removed_lane if destination == TURN_DOWN else None
        if destination not in (NEW_STEM, TURN_DOWN):
            target = self._lane(destination)
        everything = [lane for lane in self.lanes.values() if not self._graph.is_removed_sound(lane)] or [MIXTURE]
        sources = [lane for lane in (everything if source == MIXTURE else [self._lane(source)]) if lane != target]
        if not sources:
            raise WorkbenchError(f"That sound is in “{self._project.name(target or source)}” already.")
        touched = [*sources, target] if target else sources
        step = self._step_that_can_take(touched)
        if step:
            try:
                return self._adding(self._project, step, stroke, sources, target, destination, new_name)
            except WorkbenchError:
                pass  # The step is full, so another one goes on from there.
        project = self._project.with_step(Edits(), (Input(touched[0]),))
        step = project.steps[-1]
        # The card that the user has selected stays selected.
        project = replace(project, branches=(*self._project.branches, step.id))
        return self._adding(project, step, stroke, sources, target, destination, new_name)

    def erase(self, eraser: Edit, address: str) -> Project:
        """Add an eraser to each step that has strokes under it on this lane."""
        project, (start_s, stop_s) = self._project, eraser.span_s
        for step in self.steps:
            shown = (strokes_of(step)[position] for position in self.shown_on(step, address))
            if any(s.tool != "eraser" and s.span_s[0] < stop_s and s.span_s[1] > start_s for s in shown):
                is_paint = isinstance(step.separator, Paint)
                added = eraser.plain(1) if is_paint else replace(eraser, source=self._keys_in(step, address))
                project = project.replacing_step(self.append(step.id, added).step(step.id))
        return project

    def append(self, step_id: str, stroke: Stroke) -> Project:
        """Add a stroke that names the step's stems as the step does."""
        step = self._project.step(step_id)
        try:
            separator = step.separator.changed({"strokes": (*strokes_of(step), stroke)})
        except WorkbenchError:
            raise WorkbenchError("This step is full of strokes. Delete some, or choose another destination.") from None
        return self._project.changing_step(step_id, separator=separator)

    def change(self, step_id: str, index: int, changes: Mapping[str, Any]) -> Project:
        step = self._project.step(step_id)
        strokes = list(strokes_of(step))
        strokes[index] = replace(strokes[index], **changes)
        return self._project.changing_step(step_id, separator=step.separator.changed({"strokes": strokes}))

    def delete(self, step_id: str, indices: Collection[int]) -> Project:
        """A new stem goes with its last stroke, and so does an Edits step, unless something else still needs them."""
        step, editor = self._project.step(step_id), ChainEditor(self._project, self._layouts, self._broken)
        strokes = [stroke for index, stroke in enumerate(strokes_of(step)) if index not in indices]
        if all(stroke.tool == "eraser" for stroke in strokes):
            strokes = []
        if not isinstance(step.separator, Edits):
            return editor.tune(step_id, step.separator.changed({"strokes": strokes}))
        taken = {entry.address for other in self._project.steps for entry in (*other.inputs, *other.guides)}
        sources = {key for stroke in strokes if isinstance(stroke, Edit) for key in stroke.source}
        kept = [name for name in step.separator.new_stems if name in sources or stem_of(step, name) in taken]
        if not strokes and not kept:
            return editor.remove_step(step_id)
        return editor.tune(step_id, step.separator.changed({"strokes": strokes, "kept_stems": kept}))

    def _lane(self, address: str) -> str:
        lane = self.lanes.get(self._graph.identity(address))
        if not lane:
            raise WorkbenchError(f"The stem “{self._project.name(address)}” has no lane any more.")
        return lane

    def _keys_in(self, step: Step, address: str) -> tuple[StemKey, ...]:
        """What a step's strokes call this stem, if it is one of the step's."""
        keys = step.separator.keys(len(step.inputs)) if isinstance(step.separator, Edits) else (1, 2)
        identity = self._graph.identity
        return tuple(key for key in keys if identity(stem_of(step, key)) == identity(address))

    def _step_that_can_take(self, lanes: Sequence[str]) -> Step | None:
        """Find a playing Edits step from whose stems no other step has made any of these lanes."""
        for step in reversed(self.steps):
            takes_whole_stems = all(entry.channel == "all" for entry in step.inputs)
            if isinstance(step.separator, Edits) and takes_whole_stems and not step.regions:
                makers = {producer(lane) for lane in lanes} - {step.id}
                if step.id not in _with_feeders(self._project.steps, makers):
                    return step
        return None

    def _adding(
        self,
        project: Project,
        step: Step,
        stroke: Edit,
        sources: Sequence[str],
        target: str | None,
        destination: str,
        new_name: str,
    ) -> Project:
        edits = step.separator
        assert isinstance(edits, Edits)
        touched = [*sources, target] if target else sources
        inputs = dict.fromkeys([*step.inputs, *(Input(lane) for lane in touched if producer(lane) != step.id)])
        step = replace(step, inputs=tuple(inputs))
        keys: dict[str, StemKey] = {stem_of(step, key): key for key in edits.keys(len(inputs))}
        keys |= {entry.address: key for entry, key in zip(inputs, edits.keys(len(inputs)), strict=False)}
        if target:
            into = keys[target]
        elif destination == TURN_DOWN and REMOVED not in edits.new_stems:
            into = REMOVED
        else:
            into = unused_id(output_name(destination), edits.new_stems)
        stroke = replace(stroke, source=tuple(keys[lane] for lane in sources), into=into)
        edits = edits.changed({"strokes": (*edits.strokes, stroke)})

        newly_taken = {lane: stem_of(step, keys[lane]) for lane in touched if producer(lane) != step.id}
        project, stem = _with_step_in_place(project, step, newly_taken), stem_of(step, into)
        if not target:
            # A stem that was deleted earlier may have left its name and fader at this address.
            project = project.keeping(lambda address: address != stem).renaming(stem, new_name)
            fader = self._project.fader(sources[0] if len(sources) == 1 else stem)
            fader = replace(fader, solo=False, muted=fader.muted or destination == TURN_DOWN)
            project = project.changing_fader(stem, **asdict(fader))
        return ChainEditor(project, self._layouts, self._broken).tune(step.id, edits)


def _with_feeders(steps: Sequence[Step], step_ids: Collection[str]) -> set[str]:
    """These ids, with those of all steps that they take or read, however indirectly, and whether bypassed or not."""
    found = set(step_ids)
    for step in reversed(steps):
        if step.id in found:
            found |= {producer(entry.address) for entry in (*step.inputs, *step.guides)}
    return found


def _with_step_in_place(project: Project, edits: Step, edited: Mapping[str, str]) -> Project:
    """Put an Edits step after the steps that feed it, and before those that take its stems.

    `edited` has the stem that each of its new inputs becomes. A step that is bypassed or cannot run may take such an
    input too. It gets the edited stem, so that it does not become an alternative to the edits once it runs.
    """
    feeders = _with_feeders(project.steps, {producer(entry.address) for entry in edits.inputs})
    earlier, later, dependent = [], [], {edits.id}
    for step in project.steps:
        if step.id == edits.id:
            continue
        if step.id not in feeders:
            step = replace(
                step, inputs=tuple(replace(e, address=edited.get(e.address, e.address)) for e in step.inputs)
            )
        if any(producer(entry.address) in dependent for entry in (*step.inputs, *step.guides)):
            dependent.add(step.id)
            later.append(step)
        else:
            earlier.append(step)
    return replace(project, steps=(*earlier, edits, *later))
