"""The inspector's panel: a choice of view with its settings, and the plots."""

from collections.abc import Hashable, Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.app.inspecting import Inspecting
from workbench.app.stem_colours import StemColours
from workbench.methods.contract import Report
from workbench.ui.widgets.basics import STRETCH, Picker, clear, column, label, panel, row, scrolling, sentence
from workbench.ui.widgets.form import ParameterForm
from workbench.ui.widgets.plot import PlotList
from workbench.ui.widgets.timing import keep_fresh


class Inspector(QWidget):
    def __init__(self, inspecting: Inspecting, colours: StemColours) -> None:
        super().__init__()
        self._inspecting, self._colours = inspecting, colours
        self.picker = Picker("Inspect", {}, self.choose, "What to show of the selection.")
        self._subject, self.remarks = label("", wrap=True), label("", "muted", wrap=True)
        self._form: ParameterForm | None = None
        self._form_room = column()
        side = panel()
        side.setLayout(column(self.picker, self._subject, self._form_room, self.remarks, STRETCH, margin=8))
        controls = scrolling(side)
        controls.setFixedWidth(215)
        self.plots = PlotList(picked=self._pick)
        self.plots.setContentsMargins(0, 6, 8, 4)
        body = panel()
        body.setLayout(row(controls, self.plots))
        self.setLayout(column(body))
        self.setMinimumSize(480, 190)
        keep_fresh(self, self._refresh, inspecting.outdated)
        inspecting.arrived.connect(self._show)
        inspecting.failed.connect(lambda problem: self._show(Report(remarks=(sentence(str(problem)),)), ""))

    def choose(self, choice: str) -> None:
        """Take the title of an inspection, or the id of a step."""
        self._inspecting.choice, self._form = choice, None
        clear(self._form_room)
        if settings := self._inspecting.settings.get(choice):
            self._form = ParameterForm(type(settings)(), self._change)
            self._form_room.addWidget(self._form)
        self._refresh()

    def _change(self, changes: Mapping[str, Any], gesture: Hashable) -> None:
        self._inspecting.change(changes)
        self._refresh()

    def _pick(self, plot_index: int, x: float, y: float) -> None:
        self._inspecting.pick(plot_index, x, y)
        self._refresh()

    def _refresh(self) -> None:
        inspecting, chosen = self._inspecting, self._inspecting.choice
        inspecting.request()
        if inspecting.choice != chosen:  # The step that was inspected has gone.
            self.choose(inspecting.choice)
        self.picker.offer(inspecting.options)
        self.picker.choose(inspecting.choice)
        self._subject.setText(inspecting.subject)
        if self._form:
            self._form.show_values(inspecting.settings[inspecting.choice], inspecting.highest_hz)

    def _show(self, report: Report, step_id: str) -> None:
        self.plots.show_plots(report.plots, self._colours.of_step(step_id) if step_id else self._colours.of)
        self.remarks.setText(" ".join(report.remarks))
