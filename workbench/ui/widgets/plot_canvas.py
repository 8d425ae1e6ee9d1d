"""Draws a `Plot` with pyqtgraph. Import it through `warm_up`: loading takes a quarter of a second."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent
from shiboken6 import delete

from workbench.core.arrays import Array
from workbench.core.plots import Axis, Curve, Image, Plot
from workbench.spectrograms.axes import hertz_label
from workbench.spectrograms.colours import colour_table
from workbench.ui.theme import Theme
from workbench.ui.widgets.basics import ARROWS

_PLAIN_COLOURS = ("#6aa8ff", "#f0a330", "#2fc49a", "#dd85c2", "#f0e442", "#f0703c", "#8f8ff5")
_LABELLED_AXIS_HEIGHT = 29
_FEW_DOTS = 20
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.5, Qt.Key.Key_Equal: 0.5, Qt.Key.Key_Minus: 2.0}
_FIT_KEY = Qt.Key.Key_F
_PAN_PER_KEY = 0.1


def _placed(axis: Axis, values: Any) -> Array:
    return np.log10(np.maximum(values, 1e-30)) if axis.log else np.asarray(values, float)


class _AxisItem(pg.AxisItem):
    """A logarithmic axis holds logarithms, and is labelled with round values."""

    is_log = False

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        room = 42 if self.orientation == "bottom" else 22
        most = max(2.0, size / room)
        if not self.is_log:
            decade = math.floor(math.log10(max(high - low, 1e-30) / most))
            step = next(m * 10.0**decade for m in (1, 2, 5, 10) if m * 10.0**decade * most >= high - low)
            return [(step, [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)])]
        decades = range(math.floor(max(low, -30)), math.ceil(min(high, 30)) + 1)
        for mantissas in ((1, 1.5, 2, 3, 4, 5, 7), (1, 2, 5), (1,)):
            ticks = [tick for d in decades for m in mantissas if low <= (tick := d + math.log10(m)) <= high]
            if len(ticks) <= most:
                break
        return [(1.0, ticks[:: math.ceil(len(ticks) / (most + 1)) or 1])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        numbers = [float(f"{10**value if self.is_log else value:.6g}") + 0.0 for value in values]
        return [hertz_label(number).replace("-", "−") for number in numbers]


class PlotCanvas(pg.PlotWidget):
    def __init__(self, zoomable: bool, picked: Callable[[float, float], object] | None) -> None:
        super().__init__(axisItems={side: _AxisItem(side) for side in ("left", "bottom")}, enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if zoomable else Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(zoomable, zoomable)
        self._zoomable, self._picked = zoomable, picked
        self._plot: Plot | None = None
        self._theme: Theme | None = None
        self._curves: list[pg.GraphicsObject] = []
        self._image = pg.ImageItem(axisOrder="row-major")
        self._bar: pg.ColorBarItem | None = None
        self._legend = self.addLegend(offset=(-4, 2), labelTextSize="8pt", verSpacing=-7)
        self.addItem(self._image)
        self.hideButtons()
        self.getPlotItem().setContentsMargins(0, 6, 8, 0)
        self.scene().sigMouseClicked.connect(self._clicked)
        self._adopt_menu(self.getPlotItem())

    def _adopt_menu(self, item: pg.PlotItem) -> None:
        """Even with menus off each has one, without a parent, which would stay until the interpreter shuts down."""
        menu = item.ctrlMenu
        self.destroyed.connect(lambda: delete(menu))

    def wheelEvent(self, event: Any) -> None:
        if self._zoomable:
            super().wheelEvent(event)
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        """While a plot has the focus, the keys that zoom are its own and not the lanes'."""
        is_offered = event.type() == QEvent.Type.ShortcutOverride
        if is_offered and isinstance(event, QKeyEvent) and event.key() in (*_ZOOM_KEYS, _FIT_KEY):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, box = Qt.Key(event.key()), self.getViewBox()
        if key in _ZOOM_KEYS:
            box.scaleBy((_ZOOM_KEYS[key],) * 2)
        elif key in ARROWS:
            spans = np.diff(box.viewRange())[:, 0]
            box.translateBy(tuple(_PAN_PER_KEY * spans * ARROWS[key]))
        elif key == _FIT_KEY:
            self._fit()
        else:
            event.ignore()

    def draw(self, plot: Plot, theme: Theme, stem_colour: Callable[[str, str], str]) -> None:
        previous, self._plot = self._plot, plot
        reframed = not previous or (previous.x, previous.y, previous.title) != (plot.x, plot.y, plot.title)
        if reframed or theme is not self._theme:
            self._theme = theme
            self.setBackground(theme.field)
            self._style_axis("bottom", plot.x, theme)
            self._style_axis("left", plot.y, theme)
            self._legend.setLabelTextColor(theme.muted)
            self._legend.setBrush(theme.field)
        self._draw_image(plot, theme)
        for item in self._curves:
            self.removeItem(item)
        self._curves = []
        for index, curve in enumerate(plot.curves):
            plain = (
                theme.muted
                if curve.style == "dots" and not curve.label
                else _PLAIN_COLOURS[index % len(_PLAIN_COLOURS)]
            )
            colour = QColor("white") if plot.image else theme.ink(stem_colour(curve.stem, plain))
            self._curves.append(self._curve(plot, curve, colour))
            self.addItem(self._curves[-1])
        if reframed or not (plot.x.limits and plot.y.limits):
            self._fit()

    def _style_axis(self, side: str, axis: Axis, theme: Theme) -> None:
        item, font = self.getAxis(side), QFont(self.font())
        font.setPointSizeF(7.5)
        item.is_log = axis.log
        item.enableAutoSIPrefix(False)
        item.setStyle(tickFont=font, tickLength=3, hideOverlappingLabels=False)
        item.setPen(theme.line)
        item.setTextPen(theme.muted)
        text = f"{axis.label} ({axis.unit})" if axis.label and axis.unit else axis.label or axis.unit
        item.setLabel(text or None, **{"font-size": "7.5pt", "color": theme.muted})
        self.showAxis(side, bool(text) or self._zoomable)
        if side == "bottom" and item.isVisible():
            item.setHeight(_LABELLED_AXIS_HEIGHT)

    def _curve(self, plot: Plot, curve: Curve, colour: QColor) -> pg.GraphicsObject:
        x, y = _placed(plot.x, curve.x), _placed(plot.y, curve.y)
        name = curve.label if self._zoomable or not curve.stem else None
        if curve.style == "dots":
            colour.setAlpha(170 if len(x) > _FEW_DOTS else 255)
            size = 2.5 if len(x) > _FEW_DOTS else 8
            return pg.ScatterPlotItem(x, y, pen=None, brush=colour, size=size, name=name or None)
        style = Qt.PenStyle.DashLine if curve.style == "dashes" else Qt.PenStyle.SolidLine
        # Antialiased lines wider than a pixel are hundreds of times slower.
        pen = pg.mkPen(colour, width=1, style=style)
        return pg.PlotCurveItem(x, y, pen=pen, antialias=True, connect="finite", name=name or None)

    def _draw_image(self, plot: Plot, theme: Theme) -> None:
        self._image.setVisible(plot.image is not None)
        if plot.image:
            (left, right), (bottom, top) = _placed(plot.x, plot.image.x_edges), _placed(plot.y, plot.image.y_edges)
            self._image.setImage(plot.image.values, levels=plot.image.levels)
            self._image.setRect(QRectF(left, bottom, right - left, top - bottom))
            self._show_bar(plot.image, theme)
        if self._bar:
            self._bar.setVisible(plot.image is not None)

    def _show_bar(self, image: Image, theme: Theme) -> None:
        if not self._bar:
            colours = pg.ColorMap(None, (colour_table("magma") * 255).astype(np.uint8))
            self._bar = pg.ColorBarItem(image.levels, width=8, colorMap=colours, interactive=False, colorMapMenu=False)
            self._adopt_menu(self._bar)
            self._bar.setImageItem(self._image, insert_in=self.getPlotItem())
        self._bar.setLevels(image.levels)
        axis = self._bar.getAxis("right")
        axis.setStyle(tickFont=self.getAxis("left").style["tickFont"])
        axis.setTextPen(theme.muted)
        axis.setWidth(40)
        axis.setLabel(image.unit or None, **{"font-size": "7.5pt", "color": theme.muted})

    def _fit(self) -> None:
        plot = self._plot
        assert plot
        self.autoRange(padding=0 if plot.image else 0.03, items=[self._image] if plot.image else self._curves)
        for axis, set_range in ((plot.x, self.setXRange), (plot.y, self.setYRange)):
            if axis.limits:
                set_range(*_placed(axis, axis.limits), padding=0)

    def _clicked(self, event: Any) -> None:
        if event.double():
            self._fit()
        elif self._picked and self._plot:
            point = self.getViewBox().mapSceneToView(event.scenePos())
            axes = ((self._plot.x, point.x()), (self._plot.y, point.y()))
            self._picked(*(10 ** min(value, 30) if axis.log else value for axis, value in axes))
