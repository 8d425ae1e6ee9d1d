"""The inspector's state: other views of the selection, and the pictures that a step makes of it."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from workbench.app.events import Event
from workbench.app.monitor import Monitor, Selection
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.node import Node
from workbench.engine.threads import Priority
from workbench.methods.contract import Report
from workbench.project.regions import main_piece, span_text
from workbench.spectrograms.inspector import INSPECTIONS, Inspection, SelectedAudio

_MAX_FOR_STEPS_S = 10
_GRACE_S = 0.3


def _inspect_step(node: Node, start: int, stop: int, progress: Progress) -> Report:
    stop = min(stop, start + _MAX_FOR_STEPS_S * node.input_layout.rate)
    return node.inspect(start, stop)


class Inspecting:
    """It computes nothing until `request` is called, which the panel does only while it is seen."""

    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport) -> None:
        self.choice = INSPECTIONS[0].title
        """The title of an inspection, or the id of a step."""
        self.settings: dict[str, Inspection] = {kind.title: kind() for kind in INSPECTIONS}
        self.options: dict[str, str] = {}
        """The label of each possible choice."""
        self.subject = ""
        """What is inspected, in words."""
        self.outdated: Event[[]] = Event()
        """Another `request` is due."""
        self.arrived: Event[[Report, str]] = Event()
        """With the id of the step that made the report, or else ""."""
        self.failed: Event[[WorkbenchError]] = Event()
        self._session, self._monitor, self._viewport = session, monitor, viewport
        self._jobs = session.jobs.queue(Priority.VIEW)
        for event in (session.rendered, monitor.changed, viewport.moved, viewport.restyled):
            event.connect(self.outdated.emit)

    @property
    def highest_hz(self) -> float:
        return self._viewport.rate / 2

    def change(self, changes: Mapping[str, Any]) -> None:
        self.settings[self.choice] = self.settings[self.choice].changed(changes)

    def pick(self, plot_index: int, x: float, y: float) -> None:
        """Take a click on a plot."""
        if self.choice in self.settings:
            self.settings[self.choice] = self.settings[self.choice].picked(plot_index, x, y)

    def request(self) -> None:
        """Bring `options` and `subject` up to date, and compute the report unless that has been asked for already."""
        rendition, viewport = self._session.rendition, self._viewport
        if not rendition:
            return
        nodes: dict[str, Node] = {}
        self.options = {title: title for title in self.settings}
        for number, (step_id, state) in enumerate(rendition.steps.items(), start=1):
            if state.node and state.node.separator.provides("inspect"):
                nodes[step_id] = state.node
                self.options[step_id] = f"{number} · {state.node.separator.title}"
        if self.choice not in self.options:
            self.choice = INSPECTIONS[0].title

        selection = self._monitor.selection or Selection(int(viewport.start), int(viewport.stop), viewport.band)
        start, stop = selection.start, selection.stop
        remark = ""
        work: Callable[[Progress], Report]
        if node := nodes.get(self.choice):
            extent = f"Up to the first {_MAX_FOR_STEPS_S} s"
            step, rate = rendition.graph.wirings[self.choice].step, rendition.mixture.rate
            piece = main_piece(step, (start / rate, stop / rate))  # One picture can show only one set of settings.
            node = rendition.node_in(step.id, piece) or node
            start, stop = round(piece.start_s * rate), round(piece.stop_s * rate)
            if (start, stop) != (selection.start, selection.stop):
                remark += f" The settings vary, so only {span_text(piece.span)} is shown."
            if piece.off:
                remark += " The step is off there, and this is what it would do."
            key: Hashable = (node.key, start, stop)
            work = partial(_inspect_step, node, start, stop)
        else:
            settings, signal = self.settings[self.choice], rendition.signals.get(selection.address, rendition.mixture)
            low_hz, high_hz = selection.band or (0, self.highest_hz)
            key = (settings, signal.key, selection, viewport.view.stft)
            work = partial(settings.show, SelectedAudio(signal, start, stop, low_hz, high_hz, viewport.view.stft))
            extent = f"“{rendition.name(selection.address)}”, {(stop - start) / signal.rate:.3g} s"
        where = "of the selection." if self._monitor.selection else "in view. Drag in a lane to select."
        self.subject = f"{extent} {where}{remark}"

        step_id = self.choice if node else ""
        self._jobs.request(
            Job(work, lambda report: self.arrived.emit(report, step_id), self.failed.emit, key, _GRACE_S)
        )
