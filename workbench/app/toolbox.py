"""What all lanes share while painting: the step that is painted on, the tool in hand and its settings."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.app import chain
from workbench.app.events import Event
from workbench.app.monitor import Monitor
from workbench.app.overlay import Overlay
from workbench.app.session import Notice, Session
from workbench.app.stem_colours import StemColours
from workbench.core.arrays import Array, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number, Parameters
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.methods.paint.method import Paint
from workbench.methods.paint.strokes import MAX_HARMONICS, Stroke
from workbench.project.steps import Step
from workbench.spectrograms.wand import wand_stroke

SELECT = "select"


@dataclass(frozen=True)
class ToolSettings(Parameters):
    """They shape the next stroke, and are no part of the project."""

    size: Annotated[int, Number("Size", "The width of the brush on the screen.", 2, 60, unit="px", integer=True)] = 14
    harmonics: Annotated[
        int,
        Number("Partials", "How many partials the next stroke takes.", 1, MAX_HARMONICS, log=True, integer=True),
    ] = 20
    tolerance_db: Annotated[
        int,
        Number(
            "Tolerance", "How much weaker than the clicked spot the region may get.", 1, 60, unit="dB", integer=True
        ),
    ] = 10


def _load_brushes(progress: Progress) -> None:
    """Compile the brushes' kernels, which the first stroke would otherwise wait for."""
    strokes = tuple(Stroke(tool, ((0, 440),)) for tool in ("brush", "harmonic"))
    Paint(strokes).canvas(np.zeros(1), 1.0, np.arange(2.0), 44_100)


class Toolbox:
    def __init__(self, session: Session, monitor: Monitor, colours: StemColours) -> None:
        self.step: Step | None = None
        """The selected step, if it paints and plays."""
        self.tool, self.settings = SELECT, ToolSettings()
        self.into = 0
        """With two inputs, the stem that gets the material: 1 or 2, or 0 for the one whose lane is not painted on."""
        self.stems: dict[str, str] = {}
        """The names of the step's two stems, by address."""
        self.changed: Event[[]] = Event()
        self._session, self._monitor, self._colours = session, monitor, colours
        self._jobs = session.jobs.queue(Priority.INTERACTIVE)
        session.edited.connect(self._follow_session)
        session.rendered.connect(self._follow_session)

    @property
    def paint(self) -> Paint | None:
        return self.step.separator if self.step and isinstance(self.step.separator, Paint) else None

    @property
    def moves(self) -> bool:
        """Whether material goes between two stems, and not into a new one."""
        return self.step is not None and len(self.step.inputs) > 1

    def destination(self, lane: str) -> int:
        """Return the `into` of a stroke that is made on the lane with this address."""
        if not self.moves:
            return 1
        return self.into or (2 if lane == next(iter(self.stems)) else 1)

    def colour(self, into: int) -> str:
        return self._colours.of(list(self.stems)[into - 1])

    def take(self, tool: str) -> None:
        self.tool = tool
        self.changed.emit()

    def adjust(self, name: str, value: float) -> None:
        self.settings = self.settings.changed({name: value})
        self.changed.emit()

    def add(self, step_id: str, stroke: Stroke, replaced: Stroke | None = None, gesture: Hashable = None) -> None:
        """`replaced` is the same stroke as far as it was drawn before. Nothing happens if the step has been left."""
        if self.step and self.paint and self.step.id == step_id:
            kept = (other for other in self.paint.strokes if other is not replaced)
            try:
                chain.tune(self._session, step_id, {"strokes": (*kept, stroke)}, gesture)
            except WorkbenchError:
                full = "This step is full of strokes. Add another Paint step to go on."
                self._session.fail(WorkbenchError(full))
            self._monitor.hear_lanes()

    def fill_selection(self) -> None:
        selection, rendition = self._monitor.selection, self._session.rendition
        if self.step and selection and rendition:
            rate = rendition.mixture.rate
            low_hz, high_hz = selection.band or (0, rate / 2)
            corners = (selection.start / rate, low_hz), (selection.stop / rate, high_hz)
            self.add(self.step.id, Stroke("rectangle", corners, into=self.destination(selection.address)))

    def wave_wand(self, lane: str, seconds: float, band_hz: tuple[float, float], into: int) -> None:
        """Paint all that is connected to the sound at this place in a lane."""
        rendition = self._session.rendition
        if not (rendition and self.step and self.paint):
            return
        step_id, signal = self.step.id, rendition.signals[lane]
        stft, tolerance_db = self.paint.stft(signal.rate), self.settings.tolerance_db

        def found(stroke: Stroke | None) -> None:
            if stroke:
                self.add(step_id, stroke)
            else:
                self._session.noticed.emit(Notice("There is no sound where you clicked.", fleeting=True))

        self._jobs.add(Job(lambda _: wand_stroke(signal, stft, seconds, band_hz, tolerance_db, into), found))

    def request_overlay(self, overlay: Overlay, lane: Hashable, done: Callable[[Array], object]) -> None:
        """Compute the overlay's pixels, in place of any that this lane asked for before."""
        self._jobs.replace([Job(overlay.pixels, done, grace_s=0)], lane)

    def _follow_session(self) -> None:
        project, rendition, before = self._session.project, self._session.rendition, self.step
        playing = rendition.playing if rendition else ()
        selected = (step for step in project.steps if project.branches[:1] == (step.id,) and step.id in playing)
        self.step = next((step for step in selected if isinstance(step.separator, Paint)), None)
        stems = rendition.steps[self.step.id].stems if rendition and self.step else ()
        self.stems = {stem: rendition.name(stem) for stem in stems} if rendition else {}
        if (before and before.id) != (self.step and self.step.id):
            # A new step is there to be painted on. Returning to an old one must not turn the next click into a stroke.
            self.tool = "brush" if self.paint and not self.paint.strokes else SELECT
            if self.step:
                self._jobs.replace([Job(_load_brushes)])
        if before or self.step:
            self.changed.emit()
