"""The View panel: what the spectrogram measures and how it is drawn."""

from collections.abc import Hashable, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.app.waveforms import Waveforms
from workbench.core.parameters import Number
from workbench.core.plots import Axis, Curve, Plot
from workbench.dsp.windows import invertibility, window
from workbench.spectrograms.colours import Levels
from workbench.spectrograms.settings import DEFAULT_VIEW, Spectrogram, View
from workbench.ui.widgets.basics import STRETCH, Check, column, label, panel, row, scrolling, set_role, toggle
from workbench.ui.widgets.colour_bar import ColourBar
from workbench.ui.widgets.form import ParameterForm
from workbench.ui.widgets.number import NumberEdit
from workbench.ui.widgets.plot import PlotView

_BADGES = {
    "cola": (
        "good",
        "✓ Frames overlap evenly (COLA)",
        "The shifted windows add up to a constant, so it is invertible.",
    ),
    "invertible": ("good", "✓ Frames overlap, but unevenly", "It is invertible, since no gap is left, but not COLA."),
    "neither": ("bad", "Frames leave gaps: shorten the hop", "It is not invertible. Steps refuse such settings."),
}
_NAMES = list(Spectrogram.declared())
_TRANSFORM = _NAMES[: _NAMES.index("quantity")]


@lru_cache
def _window_plots(name: str) -> tuple[Plot, Plot]:
    """In bins, the response hardly depends on the length."""
    length, padding, bins = 64, 16, 12
    shape = window(name, length)
    response = np.abs(np.fft.rfft(shape, length * padding))[: bins * padding] / shape.sum()
    taper = Curve(np.arange(-1, length + 2).clip(0, length), np.concatenate([[0], shape, shape[:1], [0]]))
    leakage = Curve(np.arange(len(response)) / padding, 20 * np.log10(response + 1e-9))
    return (
        Plot("Shape", Axis(""), Axis("", limits=(0, 1.05)), (taper,), caption="The taper over one frame."),
        Plot(
            "Response",
            Axis("", limits=(0, bins)),
            Axis("", limits=(-120, 5)),
            (leakage,),
            caption=f"How a sine leaks into the next {bins} bins, from 0 down to −120 dB.",
        ),
    )


class ViewPanel(QWidget):
    def __init__(self, session: Session, viewport: Viewport, waveforms: Waveforms) -> None:
        super().__init__()
        self._viewport, self._waveforms = viewport, waveforms
        help = "Show a second view with its own settings. Time and frequency stay linked."
        self.compare = Check("Two views", self._viewport.compare, help)
        self.sides = [
            toggle(text, partial(self._edit_side, index), f"Edit the {text.lower()} view.", "small")
            for index, text in enumerate(("Left", "Right"))
        ]
        self.transform = ParameterForm(DEFAULT_VIEW, self._change, _TRANSFORM)
        self.colours = ParameterForm(
            DEFAULT_VIEW, self._change, {*_NAMES, "colour_map", "ticks", "zoomed_out"} - set(_TRANSFORM)
        )
        self.resolution, self.badge = label("", "muted", wrap=True), label()
        self._plots = [PlotView(46) for _ in range(2)]
        self._window_facts = QWidget()
        self._window_facts.setLayout(column(self.badge, row(*self._plots), spacing=4))
        self.bar = ColourBar(self._set_range, lambda: self._change({"auto_range": True}))
        self.limits = [self._limit_field(name) for name in ("floor", "ceiling")]
        self.limits[0].setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._unit = label("", "muted")
        colour_range = column(self.bar, row(self.limits[0], self._unit, self.limits[1]), spacing=0)
        content = panel()
        parts = (self.transform, self.resolution, self._window_facts, self.colours, colour_range)
        content.setLayout(
            column(*parts, row(self.compare, STRETCH, *self.sides, spacing=3), STRETCH, margin=10, spacing=7)
        )
        self.setLayout(column(scrolling(content)))
        for event in (self._viewport.restyled, waveforms.scanned, session.rendered):
            event.connect(self._refresh)
        self._shown: object = None
        self._refresh()

    def _limit_field(self, name: str) -> NumberEdit:
        number = View.declared()[name]
        assert isinstance(number, Number)

        def typed(value: float, gesture: Hashable) -> None:
            floor, ceiling = self._waveforms.levels(self._viewport.view)
            self._set_range((value, ceiling) if name == "floor" else (floor, value))

        return NumberEdit(number, typed)

    def _change(self, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        self._viewport.change_view(self._viewport.side, changes)

    def _set_range(self, levels: Levels) -> None:
        if levels[0] < levels[1]:
            self._change({"floor": levels[0], "ceiling": levels[1]})

    def _edit_side(self, index: int, checked: bool) -> None:
        self._shown = None
        self._viewport.restyle(side=index)

    def _refresh(self) -> None:
        view, rate, count = self._viewport.view, self._viewport.rate, len(self._viewport.views)
        if self._shown == (shown := (view, rate, count, self._viewport.side, self._waveforms.peak)):
            return
        self._shown = shown
        self.compare.setChecked(count > 1)
        for index, side in enumerate(self.sides):
            side.setVisible(count > 1)
            side.setChecked(index == self._viewport.side)
        for form in (self.transform, self.colours):
            form.show_values(view, rate / 2)
        framed, hop = view.scale != "constant-q", f"every {1000 * view.hop / rate:.3g} ms"
        bin_hz = rate / view.window_length / view.padding
        frame = f"{1000 * view.window_length / rate:.4g} ms {hop}, {bin_hz:.4g} Hz bins"
        self.resolution.setText(frame if framed else f"A frame {hop}")
        self._window_facts.setVisible(framed)
        role, text, help = _BADGES[invertibility(view.window, view.window_length, view.hop)]
        set_role(self.badge, role)
        self.badge.setText(text)
        self.badge.setToolTip(help)
        for plot_view, plot in zip(self._plots, _window_plots(view.window), strict=True):
            plot_view.show_plot(plot)
        levels = self._waveforms.levels(view)
        self.bar.show_range(levels, self._waveforms.levels(view.changed({"auto_range": True})), view.colour_map)
        for field, value in zip(self.limits, levels, strict=True):
            field.show_number(float(f"{value:.3g}"))
        self._unit.setText(view.unit)
