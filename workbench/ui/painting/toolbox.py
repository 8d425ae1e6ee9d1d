"""What all lanes share while painting: the step that is painted on, the tool in hand and its settings."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.app import chain
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number, Parameters
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.methods.paint.method import Paint
from workbench.methods.paint.strokes import MAX_HARMONICS, Stroke
from workbench.project.steps import Step
from workbench.ui.workspace import Workspace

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
    """Ahead of the first stroke, which would otherwise wait for its kernel."""
    strokes = tuple(Stroke(tool, ((0, 440),)) for tool in ("brush", "harmonic"))
    Paint(strokes).canvas(np.zeros(1), 1.0, np.arange(2.0), 44_100)


class Toolbox(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self._session = workspace, workspace.session
        self.step: Step | None = None
        """The selected step, if it paints and plays."""
        self.tool, self.settings = SELECT, ToolSettings()
        self.into = 0
        """With two inputs, the stem that gets the material: 1 or 2, or 0 for the one whose lane is not painted on."""
        self.jobs = self._session.jobs.queue(Priority.INTERACTIVE)
        self._session.edited.connect(self._follow_session)
        self._session.rendered.connect(self._follow_session)

    @property
    def paint(self) -> Paint | None:
        return self.step.separator if self.step and isinstance(self.step.separator, Paint) else None

    @property
    def stems(self) -> tuple[str, ...]:
        """The addresses of the step's two stems."""
        assert self.step and self._session.rendition
        return self._session.rendition.steps[self.step.id].stems

    @property
    def moves(self) -> bool:
        """Whether material goes between two stems, and not into a new one."""
        return self.step is not None and len(self.step.inputs) > 1

    def destination(self, lane: str) -> int:
        """The `into` of a stroke made on the lane with this address."""
        return (self.into or (2 if lane == self.stems[0] else 1)) if self.moves else 1

    def colour(self, into: int) -> str:
        return self.workspace.colours.of(self.stems[into - 1])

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
            self.workspace.hear_lanes()

    def fill_selection(self) -> None:
        selection, rendition = self.workspace.monitor.selection, self._session.rendition
        if self.step and selection and rendition:
            rate = rendition.mixture.rate
            low_hz, high_hz = selection.band or (0, rate / 2)
            corners = (selection.start / rate, low_hz), (selection.stop / rate, high_hz)
            self.add(self.step.id, Stroke("rectangle", corners, into=self.destination(selection.address)))

    def _follow_session(self) -> None:
        project, rendition, before = self._session.project, self._session.rendition, self.step
        playing = rendition.playing if rendition else ()
        selected = (step for step in project.steps if project.branches[:1] == (step.id,) and step.id in playing)
        self.step = next((step for step in selected if isinstance(step.separator, Paint)), None)
        if (before and before.id) != (self.step and self.step.id):
            # A new step is there to be painted on. Returning to an old one must not turn the next click into a stroke.
            self.tool = "brush" if self.paint and not self.paint.strokes else SELECT
            if self.step:
                self.jobs.replace([Job(_load_brushes, lambda _: None)])
        if before or self.step:
            self.changed.emit()
