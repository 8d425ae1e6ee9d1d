"""Shows `Plot`s. pyqtgraph is loaded in the background, and a plot appears once it is there."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from workbench.core.plots import Plot
from workbench.ui import warm_up
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import column, describe, discard, label, row, show_text
from workbench.ui.widgets.timing import single_shot

if TYPE_CHECKING:
    from workbench.ui.widgets.plot_canvas import PlotCanvas

_LOADING_RETRY_MS = 100
# Plots that follow a drag are redrawn at this pace, which leaves the thread free for the sound and the lanes.
_REDRAW_MS = 40

StemColour = Callable[[str, str], str]
"""Gives the colour of the stem that a curve names, or else its second argument."""


def _plain(stem: str, otherwise: str) -> str:
    return otherwise


class PlotView(QWidget):
    def __init__(
        self,
        height: int | None = None,
        picked: Callable[[float, float], object] | None = None,
        captioned: bool = False,
    ) -> None:
        """With a `height` it is a fixed thumbnail; without, it fills its room and can be zoomed."""
        super().__init__()
        self.plot: Plot | None = None
        self.canvas: PlotCanvas | None = None
        self._picked, self._captioned = picked, captioned
        self._stem_colour: StemColour = _plain
        self._zoomable = height is None
        self._title, self._caption, self._room = label("", "muted"), label("", "muted", wrap=True), QWidget()
        self._title.setMinimumWidth(40)
        self._canvas_layout = column()
        self._room.setLayout(self._canvas_layout)
        self._room.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        if height:
            self._room.setFixedHeight(height)
        layout = column(self._title, self._room, self._caption, spacing=2)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._timer = single_shot(self, _REDRAW_MS, self._draw)

    def show_plot(self, plot: Plot, stem_colour: StemColour = _plain) -> None:
        if plot is not self.plot:
            self.plot, self._stem_colour = plot, stem_colour
            describe(self, plot.title or "Plot", plot.caption)
            show_text(self._title, plot.title)
            show_text(self._caption, plot.caption if self._captioned else "")
            self._schedule()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._schedule()

    def showEvent(self, event: QShowEvent) -> None:
        self._schedule()

    def _schedule(self) -> None:
        if self.plot and not self._timer.isActive():
            self._timer.start(_REDRAW_MS)

    def _draw(self) -> None:
        if not self.plot or not self.isVisible():
            return
        if not warm_up.plots_ready.is_set():
            self._timer.start(_LOADING_RETRY_MS)
            return
        if not self.canvas:
            from workbench.ui.widgets.plot_canvas import PlotCanvas

            self.canvas = PlotCanvas(self._zoomable, self._picked)
            self._canvas_layout.addWidget(self.canvas)
        self.canvas.setAccessibleName(self.accessibleName())
        self.canvas.draw(self.plot, current_theme(), self._stem_colour)


class PlotList(QWidget):
    """Any number of plots: thumbnails one above the other, or large ones side by side."""

    def __init__(
        self,
        height: int | None = None,
        picked: Callable[[int, float, float], object] | None = None,
    ) -> None:
        super().__init__()
        self.views: list[PlotView] = []
        self._height, self._picked = height, picked
        self._layout: QBoxLayout = column() if height else row(spacing=10)
        self.setLayout(self._layout)

    def show_plots(self, plots: Sequence[Plot], stem_colour: StemColour = _plain) -> None:
        while len(self.views) > len(plots):
            discard(self.views.pop())
        while len(self.views) < len(plots):
            picked = partial(self._picked, len(self.views)) if self._picked else None
            self.views.append(PlotView(self._height, picked, captioned=not self._height))
            self._layout.addWidget(self.views[-1], 1)
        for view, plot in zip(self.views, plots, strict=True):
            view.show_plot(plot, stem_colour)
        self.setVisible(bool(plots) or not self._height)
