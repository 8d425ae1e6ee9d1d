"""The strokes that have been made: which show on a lane, which one is selected, and deleting or changing that one."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from workbench.app.events import Event
from workbench.app.overlay import Marks, Overlay
from workbench.app.session import Session
from workbench.app.stem_colours import StemColours
from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.methods.paint.edit import Edit, StemKey
from workbench.methods.paint.edits import Edits
from workbench.methods.paint.method import Paint
from workbench.methods.paint.strokes import Stroke
from workbench.project.hand_edits import StrokeEditor, stem_of, strokes_of
from workbench.project.model import Project
from workbench.project.steps import Step
from workbench.spectrograms.axes import FrequencyAxis
from workbench.spectrograms.wand import Click

_PICKED_COLOUR = "#ffffff"
_CLICK_PIXELS = 6


class Pick(NamedTuple):
    step_id: str
    position: int
    """Among the step's strokes."""
    stroke: Stroke


class Strokes:
    def __init__(self, session: Session, colours: StemColours) -> None:
        self.picked: Pick | None = None
        self.shows_outlines = True
        self.changed: Event[[]] = Event()
        self._session, self._colours = session, colours
        self._jobs = session.jobs.queue(Priority.INTERACTIVE)
        self._editor = StrokeEditor(session.project, {})
        self._known: tuple[object, object] = (None, None)
        session.edited.connect(self._follow_edit)

    @property
    def editor(self) -> StrokeEditor:
        """An editor of the present project."""
        session, (project, rendition) = self._session, self._known
        if project is not session.project or rendition is not session.rendition:
            self._editor, self._known = self.editor_of(session.project), (session.project, session.rendition)
        return self._editor

    def editor_of(self, project: Project) -> StrokeEditor:
        if not (rendition := self._session.rendition):
            return StrokeEditor(project, {})
        broken = [step_id for step_id, state in rendition.steps.items() if state.problem]
        return StrokeEditor(project, rendition.graph.source_layouts, broken)

    @property
    def picked_stroke(self) -> Stroke | None:
        return self.picked.stroke if self.picked else None

    @property
    def exist(self) -> bool:
        return any(map(strokes_of, self.editor.steps))

    def on_lane(self, address: str) -> list[Pick]:
        """The playing strokes that move sound from or to a lane, in the order in which they act."""
        picks = []
        for step in self.editor.steps:
            strokes = strokes_of(step)
            picks += [Pick(step.id, position, strokes[position]) for position in self.editor.shown_on(step, address)]
        return picks

    def marks_on(self, address: str) -> tuple[Marks, ...]:
        """What a lane shows: the strokes of each route, in the colour of its end, and last the selected one."""
        if not self.shows_outlines:
            return ()
        groups: dict[tuple[str, object, StemKey], list[Stroke]] = {}
        picks = self.on_lane(address)
        for step_id, _, stroke in picks:
            source = stroke.source if isinstance(stroke, Edit) else ()
            if stroke.tool != "eraser":
                groups.setdefault((step_id, source, stroke.into), []).append(stroke)
                continue
            for (owner, _, _), strokes in groups.items():
                if owner == step_id and strokes[0].touches(source):
                    strokes.append(stroke)
        marks = []
        for (step_id, _, into), strokes in groups.items():
            step = self._session.project.step(step_id)
            assert isinstance(step.separator, Edits | Paint)
            marks.append(Marks(tuple(strokes), self._colours.of(stem_of(step, into)), step.separator.softness))
        if self.picked and self.picked in picks:
            marks.append(Marks((self.picked.stroke.as_brush(),), _PICKED_COLOUR))
        return tuple(marks)

    def request_overlay(self, overlay: Overlay, lane: Hashable, done: Callable[[Array], object]) -> None:
        """Compute the overlay's pixels, in place of any that this lane asked for before."""
        self._jobs.replace([Job(overlay.pixels, done, grace_s=0)], lane)

    def pick(self, pick: Pick | None) -> None:
        if pick != self.picked:
            self.picked = pick
            self.shows_outlines |= pick is not None
            self.changed.emit()

    def pick_at(self, address: str, click: Click, axis: FrequencyAxis) -> None:
        """Select the latest stroke that shows within a click. Another click takes the one beneath."""
        picks = self.on_lane(address) if self.shows_outlines else []
        rendition = self._session.rendition
        if not picks or not rendition:
            self.pick(None)
            return
        rate, (low_hz, high_hz) = rendition.mixture.rate, click.band_hz
        start, stop = (seconds * rate for seconds in click.span_s)
        axis = replace(axis, low_hz=low_hz, high_hz=high_hz)
        around = Overlay((), rate, start, stop, axis, _CLICK_PIXELS, _CLICK_PIXELS)

        def choose(hits: list[Pick]) -> None:
            self.pick(_neighbour(hits, self.picked, -1))
            self._follow_edit()

        def search(_: object) -> list[Pick]:
            return [pick for pick in picks if around.shows(pick.stroke.as_brush())]

        self._jobs.replace([Job(search, choose, grace_s=0)], "pick")

    def pick_next(self, address: str, step: int) -> None:
        """Select the stroke of a lane that starts next, or with a `step` of −1 the previous one."""
        in_time = sorted(self.on_lane(address), key=lambda pick: pick.stroke.span_s[0])
        self.pick(_neighbour(in_time, self.picked, step))

    def change_picked(self, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        if not (pick := self.picked):
            return
        try:
            project = self.editor.change(pick.step_id, pick.position, changes)
        except WorkbenchError as problem:
            self._session.fail(problem)
            return
        self.picked = pick._replace(stroke=strokes_of(project.step(pick.step_id))[pick.position])
        self._session.edit(project, gesture)

    def delete_picked(self) -> None:
        if pick := self.picked:
            self.picked = None
            self._session.edit(self.editor.delete(pick.step_id, [pick.position]))

    def show_outlines(self, wanted: bool) -> None:
        if wanted != self.shows_outlines:
            self.shows_outlines, self.picked = wanted, None
            self.changed.emit()

    def _follow_edit(self) -> None:
        """A stroke that an undo has taken away or changed is selected no longer."""
        if pick := self.picked:
            strokes = next((strokes_of(step) for step in self.editor.steps if step.id == pick.step_id), ())
            if strokes[pick.position : pick.position + 1] != (pick.stroke,):
                self.pick(None)


def route_text(project: Project, step: Step, stroke: Stroke) -> str:
    """Say what a stroke does, as in "other → drums"."""
    if stroke.tool == "eraser":
        return "eraser"
    into = project.name(stem_of(step, stroke.into))
    if isinstance(stroke, Edit) and len(stroke.source) == 1:
        return f"{project.name(stem_of(step, stroke.source[0]))} → {into}"
    return f"mixture → {into}" if isinstance(stroke, Edit) else f"→ {into}"


def _neighbour(picks: list[Pick], present: Pick | None, step: int) -> Pick | None:
    """Go round the list, from its end if none of it is selected."""
    if not picks:
        return None
    if present not in picks:
        return picks[0 if step > 0 else -1]
    return picks[(picks.index(present) + step) % len(picks)]
