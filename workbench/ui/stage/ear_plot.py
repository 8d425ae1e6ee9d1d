"""Shows the selected sound's responses at the two ears."""

from PySide6.QtWidgets import QWidget

from workbench.app.cast import Cast
from workbench.app.ear_responses import EarResponses
from workbench.app.monitor import Monitor
from workbench.core.plots import Plot
from workbench.ui.widgets.basics import Picker, column, label
from workbench.ui.widgets.plot import PlotView

_VIEWS = {"time": "Ear responses in time", "frequency": "Ear responses by frequency"}


class EarPlot(QWidget):
    def __init__(self, cast: Cast, responses: EarResponses, monitor: Monitor) -> None:
        super().__init__()
        self._cast, self._responses = cast, responses
        self.picker = Picker("Ear responses", _VIEWS, lambda _: self._follow(), "How the two responses are plotted.")
        self.view, self.summary = PlotView(150), label("", "muted", wrap=True)
        self.setLayout(column(self.summary, self.picker, self.view, spacing=4))
        self.setVisible(False)
        cast.changed.connect(self._follow)
        responses.arrived.connect(self._show)
        monitor.ticked.connect(self._follow_orbit)

    def _follow_orbit(self) -> None:
        place = self._cast.staging.chosen_place(self._cast.selected)
        if place and place.orbit_deg_s and not self.visibleRegion().isEmpty():
            self._follow()

    def _follow(self) -> None:
        self.setVisible(self._responses.request(self.picker.currentData()))

    def _show(self, plot: Plot) -> None:
        self.view.show_plot(plot)
        self.view.setAccessibleName("Responses at the left and right ear")
        self.summary.setText(plot.caption)
