"""What all lanes share while painting: the tool in hand, its settings, and where the next stroke sends its sound."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from workbench.app.events import Event
from workbench.app.monitor import Monitor, Selection
from workbench.app.session import Notice, Session
from workbench.app.stem_colours import StemColours
from workbench.app.strokes import Strokes
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Number, Parameters, Switch
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.methods.paint.canvas import Grid, Ink, draw
from workbench.methods.paint.edit import PARTS, Edit
from workbench.methods.paint.method import Paint
from workbench.methods.paint.strokes import MAX_HARMONICS, TOOLS, Stroke
from workbench.project.hand_edits import NEW_STEM, TURN_DOWN, stem_of
from workbench.project.model import Project
from workbench.project.steps import Step
from workbench.spectrograms.wand import Click, wand_stroke

SELECT = "select"
PAINT_STEP = "/paint"
"""The destination that puts strokes into the selected Paint step, and not into an Edits step."""
_NO_STEM_COLOUR = "#ffffff"


@dataclass(frozen=True)
class ToolSettings(Parameters):
    """They shape the next stroke, and are no part of the project."""

    part: Annotated[
        str,
        Choice(
            "What to move", "Hits are drums, cymbals and noise. Notes are the held lines that run through them.", PARTS
        ),
    ] = "all"
    strength_percent: Annotated[
        int,
        Number(
            "Strength",
            "How much of the sound is moved or turned down.",
            1,
            100,
            unit="%",
            integer=True,
            ends=("some", "all"),
        ),
    ] = 100
    size: Annotated[
        int,
        Number("Size", "The width of the brush on the screen.", 2, 60, unit="px", integer=True, ends=("fine", "broad")),
    ] = 14
    harmonics: Annotated[
        int,
        Number(
            "Partials",
            "How many partials the next stroke takes.",
            1,
            MAX_HARMONICS,
            log=True,
            integer=True,
            ends=("lowest only", "all overtones"),
        ),
    ] = 20
    tolerance_db: Annotated[
        int,
        Number(
            "Tolerance",
            "How much weaker than the clicked spot the region may get.",
            1,
            60,
            unit="dB",
            integer=True,
            ends=("takes less", "takes more"),
        ),
    ] = 10
    overtones: Annotated[bool, Switch("Overtones", "A click on one line of a note takes all of its lines.")] = True


class _Drawing(NamedTuple):
    """A stroke that the project has while it is still being drawn."""

    gesture: Hashable
    destination: str
    before: Project
    after: Project


def _load_brushes(progress: Progress) -> None:
    """Compile the brushes' kernels, which the first stroke would otherwise wait for."""
    inks = [Ink(Stroke(tool, ((0, 440),))) for tool in ("brush", "harmonic")]
    draw(inks, Grid(np.zeros(1), 1.0, np.arange(2.0), 1.0), softness=1.0)


class Toolbox:
    def __init__(self, session: Session, monitor: Monitor, colours: StemColours) -> None:
        self.tool, self.settings = SELECT, ToolSettings()
        self.destination = NEW_STEM
        """One of `destinations`."""
        self.changed: Event[[]] = Event()
        self.strokes = Strokes(session, colours)
        self._session, self._monitor, self._colours = session, monitor, colours
        self._jobs = session.jobs.queue(Priority.INTERACTIVE)
        self._drawing: _Drawing | None = None
        self._paint_step: Step | None = None
        """The selected step, if it is a Paint step that plays."""
        session.opened.connect(lambda _: self._reset())
        session.edited.connect(self._follow_session)
        session.rendered.connect(self._follow_session)
        self.strokes.changed.connect(self.changed.emit)

    @property
    def stems(self) -> dict[str, str]:
        """The names of the lanes that sound can be moved to, by identity."""
        lanes, removed = self.strokes.editor.lanes, self.strokes.editor.removed_lane
        names = self._session.project.unique_names(lanes.values())
        return {identity: names[lane] for identity, lane in lanes.items() if lane != removed}

    @property
    def destinations(self) -> dict[str, str]:
        """Where strokes can send sound now, each with its label."""
        labels = {PAINT_STEP: "Into the Paint step"} if self._paint_step else {}
        labels |= {identity: f"Move to {name}" for identity, name in self.stems.items()}
        return labels | {NEW_STEM: "Move to new stem", TURN_DOWN: "Turn down"}

    @property
    def adds_lane(self) -> bool:
        """Whether the next stroke makes a lane, and so moves the others on the screen."""
        is_first_removal = self.destination == TURN_DOWN and not self.strokes.editor.removed_lane
        return self.tool != "eraser" and (self.destination == NEW_STEM or is_first_removal)

    def colour(self, lane: str) -> str:
        """The colour of the stem that gets the sound of a stroke on this lane."""
        destination = self.destination
        if self._paint_step and destination == PAINT_STEP:
            destination = stem_of(self._paint_step, self._into_paint_step(self._paint_step, lane))
        return self._colours.of(destination, _NO_STEM_COLOUR)

    def take(self, tool: str) -> None:
        self.tool = tool
        if tool in TOOLS:
            self._jobs.replace([Job(_load_brushes)])
            self.strokes.pick(None)
            self.strokes.show_outlines(True)
        self.changed.emit()

    def aim(self, destination: str) -> None:
        self.destination = destination
        self.changed.emit()

    @property
    def shown_settings(self) -> ToolSettings:
        """While a stroke is selected, the strength and the part are its own."""
        stroke = self.strokes.picked_stroke
        if not isinstance(stroke, Edit):
            return self.settings
        return replace(self.settings, part=stroke.part, strength_percent=max(1, round(100 * stroke.strength)))

    def adjust(self, name: str, value: Any, gesture: Hashable = None) -> None:
        """Change one of the `shown_settings`."""
        if isinstance(self.strokes.picked_stroke, Edit) and name in ("part", "strength_percent"):
            self.strokes.change_picked({"part": value} if name == "part" else {"strength": value / 100}, gesture)
        else:
            self.settings = self.settings.changed({name: value})
        self.changed.emit()

    def add(self, shape: Edit, lane: str, gesture: Hashable = None, destination: str | None = None) -> None:
        """Add a stroke that was made on a lane, to the chosen destination unless another is given.

        With the gesture of the last stroke, it is that stroke drawn further, and takes its place.
        """
        session, is_aimed = self._session, destination is None
        before, destination = session.project, destination or self.destination
        if self._drawing and self.is_drawing(gesture):
            before, destination = self._drawing.before, self._drawing.destination
        try:
            after = self._with_stroke(before, shape, lane, destination)
        except WorkbenchError as problem:
            session.noticed.emit(Notice(str(problem), fleeting=True))
            return
        if after == session.project:
            return
        self._drawing = _Drawing(gesture, destination, before, after)
        old_stems = self.stems
        session.edit(after, gesture)
        if is_aimed and self.destination == NEW_STEM and shape.tool != "eraser":
            # Further strokes add to the stem that this one has made. Without any stems before, it made the rest too.
            self.aim([self.destination, *(stem for stem in self.stems if stem not in old_stems)][-1])
        self._monitor.hear_lanes()

    def is_drawing(self, gesture: Hashable) -> bool:
        """Whether this gesture made the last edit. An undo or any other edit ends a stroke that is under way."""
        drawing = self._drawing
        return bool(drawing and gesture and drawing.gesture is gesture and drawing.after is self._session.project)

    def move_selection(self, selection: Selection | None = None, destination: str | None = None) -> None:
        """Make a stroke of a selection, by default of the present one."""
        selection, rendition = selection or self._monitor.selection, self._session.rendition
        if selection and rendition:
            rate = rendition.mixture.rate
            low_hz, high_hz = selection.band or (0, rate / 2)
            corners = (selection.start / rate, low_hz), (selection.stop / rate, high_hz)
            self.add(Edit("rectangle", corners), selection.address, destination=destination)

    def wave_wand(self, lane: str, click: Click) -> None:
        """Paint all that is connected to the sound at this place in a lane."""
        if not (rendition := self._session.rendition):
            return
        signal, settings, identity = rendition.signals[lane], self.settings, rendition.graph.identity(lane)

        def found(shape: Edit | None) -> None:
            if shape:
                self.add(shape, identity)
            else:
                self._session.noticed.emit(Notice("There is no sound where you clicked.", fleeting=True))

        self._jobs.add(Job(lambda _: wand_stroke(signal, click, settings.tolerance_db, settings.overtones), found))

    def _with_stroke(self, project: Project, shape: Edit, lane: str, destination: str) -> Project:
        editor, step = self.strokes.editor_of(project), self._paint_step
        # The lane's present address may be one that only the stroke under way has made.
        lane = self._session.project.identity(lane)
        if shape.tool == "eraser":
            return editor.erase(shape, lane)
        if step and destination == PAINT_STEP:
            return editor.append(step.id, shape.plain(self._into_paint_step(step, lane)))
        stroke = replace(shape, part=self.settings.part, strength=self.settings.strength_percent / 100)
        return editor.add(stroke, lane, destination)

    def _into_paint_step(self, step: Step, lane: str) -> int:
        """With two inputs, a stroke on the first one's lane goes to the second. Any other goes to the first stem."""
        identity = self._session.project.identity
        return 2 if len(step.inputs) > 1 and identity(lane) == identity(stem_of(step, 1)) else 1

    def _reset(self) -> None:
        self.tool, self.destination, self._drawing = SELECT, NEW_STEM, None

    def _follow_session(self) -> None:
        before, selected = self._paint_step, self._session.project.branches[:1]
        painting = (step for step in self.strokes.editor.steps if isinstance(step.separator, Paint))
        self._paint_step = step = next((step for step in painting if (step.id,) == selected), None)
        if step and step.id != (before and before.id):
            self.destination = PAINT_STEP
            # A new step is there to be painted on. Returning to an old one must not turn the next click into a stroke.
            if isinstance(step.separator, Paint) and not step.separator.strokes:
                self.take("brush")
        if self.destination not in self.destinations:
            self.destination = NEW_STEM
        self.changed.emit()
