"""The inspector: other views of the selection, and the pictures that the selected step makes of it."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.app.monitor import Selection
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.node import Node
from workbench.engine.signals import Scope
from workbench.engine.threads import Priority
from workbench.methods.contract import Report
from workbench.spectrograms.inspector import INSPECTIONS, Inspection, SelectedAudio
from workbench.ui.widgets.basics import STRETCH, Picker, clear, column, label, panel, row, scrolling, sentence
from workbench.ui.widgets.form import ParameterForm
from workbench.ui.widgets.plot import PlotList
from workbench.ui.workspace import Workspace

_LONGEST_FOR_STEPS_S = 10
_GRACE_S = 0.3


def _inspect_step(node: Node, start: int, stop: int, progress: Progress) -> Report:
    return node.separator.inspect(
        node.blocks(start, min(stop, start + _LONGEST_FOR_STEPS_S * node.layout.rate), Scope())
    )


class Inspector(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._jobs = workspace.session.jobs.queue(Priority.VIEW)
        self._settings: dict[str, Inspection] = {kind.title: kind() for kind in INSPECTIONS}
        self._choice = INSPECTIONS[0].title
        self.picker = Picker("Inspect", {}, self.choose, "What to show of the selection.")
        self._subject, self.remarks = label("", wrap=True), label("", "muted", wrap=True)
        self._form: ParameterForm | None = None
        self._form_room = column()
        side = panel()
        side.setLayout(column(self.picker, self._subject, self._form_room, self.remarks, STRETCH, margin=8))
        controls = scrolling(side)
        controls.setFixedWidth(215)
        self.plots = PlotList(workspace, picked=self._pick)
        self.plots.setContentsMargins(0, 6, 8, 4)
        body = panel()
        body.setLayout(row(controls, self.plots))
        self.setLayout(column(body))
        self.setMinimumSize(480, 190)
        changes = (workspace.viewport.moved, workspace.viewport.restyled)
        workspace.keep_fresh(self, self._request, workspace.session.rendered, workspace.monitor.changed, *changes)

    def choose(self, choice: str) -> None:
        """The title of an inspection, or the id of a step."""
        self._choice, self._form = choice, None
        clear(self._form_room)
        if choice in self._settings:
            self._form = ParameterForm(type(self._settings[choice])(), self._change)
            self._form_room.addWidget(self._form)
        self._request()

    def _change(self, changes: Mapping[str, Any], gesture: Hashable) -> None:
        self._settings[self._choice] = self._settings[self._choice].changed(changes)
        self._request()

    def _pick(self, plot_index: int, x: float, y: float) -> None:
        if self._choice in self._settings:
            self._settings[self._choice] = self._settings[self._choice].picked(plot_index, x, y)
            self._request()

    def _request(self) -> None:
        workspace, rendition = self._workspace, self._workspace.session.rendition
        if not rendition:
            return
        nodes = {step_id: state.node for step_id, state in rendition.steps.items() if state.node}
        steps = {
            step_id: f"{number} · {nodes[step_id].separator.title}"
            for number, step_id in enumerate(rendition.steps, start=1)
            if step_id in nodes and nodes[step_id].separator.provides("inspect")
        }
        if self._choice not in self._settings and self._choice not in steps:
            self.choose(INSPECTIONS[0].title)
            return
        self.picker.offer({title: title for title in self._settings} | steps)
        self.picker.choose(self._choice)

        viewport, rate = workspace.viewport, rendition.mixture.rate
        selection = workspace.monitor.selection or Selection(int(viewport.start), int(viewport.stop), viewport.band)
        start, stop = selection.start, selection.stop
        work: Callable[[Progress], Report]
        if self._choice in steps:
            wish: Hashable = (nodes[self._choice].key, start, stop)
            work = partial(_inspect_step, nodes[self._choice], start, stop)
            subject = f"Up to the first {_LONGEST_FOR_STEPS_S} s"
        else:
            settings, signal = self._settings[self._choice], rendition.signals.get(selection.address, rendition.mixture)
            low_hz, high_hz = selection.band or (0, rate / 2)
            wish = (settings, signal.key, selection, viewport.view.stft)
            work = partial(settings.show, SelectedAudio(signal, start, stop, low_hz, high_hz, viewport.view.stft))
            subject = f"“{rendition.name(selection.address)}”, {(stop - start) / rate:.3g} s"
            if self._form:
                self._form.show_values(settings, rate / 2)
        where = "of the selection." if workspace.monitor.selection else "in view. Drag in a lane to select."
        self._subject.setText(f"{subject} {where}")
        step_id = self._choice if self._choice in steps else ""
        self._jobs.request(Job(work, partial(self._show, step_id), self._explain, key=wish, grace_s=_GRACE_S))

    def _show(self, step_id: str, report: Report) -> None:
        self.plots.show_plots(report.plots, step_id)
        self.remarks.setText(" ".join(report.remarks))

    def _explain(self, problem: WorkbenchError) -> None:
        self._show("", Report(remarks=(sentence(str(problem)),)))
