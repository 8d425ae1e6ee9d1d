"""A stroke while it is being drawn: in pixels for the screen, and in seconds and hertz for the project."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from workbench.app.toolbox import Toolbox
from workbench.methods.paint.edit import Edit
from workbench.spectrograms.wand import Click
from workbench.ui.timeline.lane import LaneStrip

_SPACING = 3
_MAX_POINTS = 1000
_SHAPE_EDGE = 6
_PITCH_REACH = 5
# Below this, a mel axis is close to linear, and above it to logarithmic.
_MEL_KNEE_HZ = 1000


def place_of(strip: LaneStrip, point: QPointF, pressed: QPointF) -> tuple[float, float]:
    """Return the seconds and hertz of a point, in the strip of the channel where the button was pressed."""
    hertz = strip.pane.axis.hertz(strip.position_at(point.y(), pressed.y()))
    return round(strip.sample_at(point.x()) / strip.pane.rate, 5), round(float(hertz), 2)


def around(strip: LaneStrip, place: tuple[float, float], pixels: float) -> Click:
    """Return the times and frequencies within so many pixels of a place."""
    seconds, hertz = place
    reach_s = (strip.sample_at(pixels) - strip.sample_at(0)) / strip.pane.rate
    axis, share = strip.pane.axis, pixels * strip.planes / strip.height()
    low, high = axis.hertz(axis.position(hertz) + np.array([-share, share])).tolist()
    return Click((seconds - reach_s, seconds + reach_s), (max(low, 0.0), high))


class Draft:
    def __init__(self, toolbox: Toolbox, strip: LaneStrip, pressed: QPointF) -> None:
        self.tool, self._settings, self._colour = toolbox.tool, toolbox.settings, toolbox.colour(strip.address)
        self._strip, self._pressed = strip, pressed
        # Kept in seconds and hertz, so that the view may scroll or zoom in the middle of a stroke.
        self.points = [place_of(strip, pressed, pressed)]
        self.sent: Edit | None = None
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
            self.points.append(place_of(self._strip, point, self._pressed))

    def stroke(self) -> Edit:
        strip, warp = self._strip, self._strip.pane.axis.warp
        sizes = {"harmonic": _PITCH_REACH, "rectangle": _SHAPE_EDGE, "lasso": _SHAPE_EDGE}
        pixels = sizes.get(self.tool, self._settings.size / 2)
        hertz, above_hz = self.points[0][1], around(strip, self.points[0], pixels).band_hz[1]
        linear = warp == "linear" or (warp != "log" and hertz < _MEL_KNEE_HZ)
        return Edit(
            self.tool,
            tuple(self.points[:: math.ceil(len(self.points) / _MAX_POINTS)]),
            radius_s=_rounded((strip.sample_at(pixels) - strip.sample_at(0)) / strip.pane.rate),
            radius_hz=_rounded(above_hz - hertz) if linear else 0.0,
            radius_octaves=0.0 if linear else _rounded(math.log2(above_hz / hertz)),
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

    def _pixel(self, seconds: float, hertz: float) -> QPointF:
        strip = self._strip
        plane = min(int(self._pressed.y() * strip.planes / strip.height()), strip.planes - 1)
        return QPointF(min(max(strip.x_of(seconds * strip.pane.rate), -1e4), 1e4), strip.ys_of(hertz)[plane])


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
