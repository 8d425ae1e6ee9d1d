"""A stroke while it is being drawn: in pixels for the screen, and in seconds and hertz for the project."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from workbench.app.toolbox import Toolbox
from workbench.methods.paint.strokes import Stroke
from workbench.ui.timeline.lane import LaneStrip

_SPACING = 3
_MAX_POINTS = 1000
_SHAPE_EDGE = 6
_PITCH_REACH = 5
# Below this, a mel axis is close to linear, and above it to logarithmic.
_MEL_KNEE_HZ = 1000


class Draft:
    def __init__(self, toolbox: Toolbox, strip: LaneStrip, pressed: QPointF) -> None:
        assert toolbox.step
        self.step_id, self.tool, self.into = toolbox.step.id, toolbox.tool, toolbox.destination(strip.address)
        self._settings, self._colour = toolbox.settings, toolbox.colour(self.into)
        self._strip, self._pressed = strip, pressed
        # Kept in seconds and hertz, so that the view may scroll or zoom in the middle of a stroke.
        self.points = [self._place(pressed)]
        self.sent: Stroke | None = None
        """The part of the stroke that the project has already."""

    @property
    def is_brushed(self) -> bool:
        return self.tool in ("brush", "harmonic", "eraser")

    @property
    def is_empty(self) -> bool:
        """A mere click encloses nothing."""
        return len(self.points) < {"rectangle": 2, "lasso": 3}.get(self.tool, 1)

    def extend(self, point: QPointF, spacing: float = _SPACING) -> None:
        if QLineF(point, self._pixel(*self.points[-1])).length() >= spacing:
            if self.tool == "rectangle":
                del self.points[1:]
            self.points.append(self._place(point))

    def band_hz(self, pixels: float) -> tuple[float, float]:
        """The frequencies this far below and above the first point."""
        axis, share = self._strip.pane.axis, pixels * self._strip.planes / self._strip.height()
        low, high = axis.hertz(axis.position(self.points[0][1]) + np.array([-share, share])).tolist()
        return max(low, 0.0), high

    def stroke(self) -> Stroke:
        strip, warp = self._strip, self._strip.pane.axis.warp
        sizes = {"harmonic": _PITCH_REACH, "rectangle": _SHAPE_EDGE, "lasso": _SHAPE_EDGE}
        pixels = sizes.get(self.tool, self._settings.size / 2)
        hertz, above_hz = self.points[0][1], self.band_hz(pixels)[1]
        linear = warp == "linear" or (warp != "log" and hertz < _MEL_KNEE_HZ)
        return Stroke(
            self.tool,
            tuple(self.points[:: math.ceil(len(self.points) / _MAX_POINTS)]),
            radius_s=_rounded((strip.sample_at(pixels) - strip.sample_at(0)) / strip.pane.rate),
            radius_hz=_rounded(above_hz - hertz) if linear else 0.0,
            radius_octaves=0.0 if linear else _rounded(math.log2(above_hz / hertz)),
            into=self.into,
            harmonics=self._settings.harmonics,
        )

    def paint(self, painter: QPainter) -> None:
        points = [self._pixel(*point) for point in self.points]
        fill = QColor("white" if self.tool == "eraser" else self._colour)
        fill.setAlpha(120)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if self.tool in ("rectangle", "lasso"):
            painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DashLine))
            painter.setBrush(fill)
            if self.tool == "lasso":
                painter.drawPolygon(points)
            else:
                painter.drawRect(QRectF(points[0], points[-1]))
            return
        width = self._settings.size if self.tool in ("brush", "eraser") else _PITCH_REACH
        painter.setPen(QPen(fill, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline([points[0] + QPointF(0.1, 0), *points])

    def _place(self, point: QPointF) -> tuple[float, float]:
        strip = self._strip
        hertz = strip.pane.axis.hertz(strip.position_at(point.y(), self._pressed.y()))
        return round(strip.sample_at(point.x()) / strip.pane.rate, 5), round(float(hertz), 2)

    def _pixel(self, seconds: float, hertz: float) -> QPointF:
        strip = self._strip
        plane = min(int(self._pressed.y() * strip.planes / strip.height()), strip.planes - 1)
        return QPointF(min(max(strip.x_of(seconds * strip.pane.rate), -1e4), 1e4), strip.ys_of(hertz)[plane])


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
