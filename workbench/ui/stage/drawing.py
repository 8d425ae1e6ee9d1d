"""Paints the stage from above: the floor, the sounds and the head."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QRadialGradient

from workbench.project.stage import UNITY_DISTANCE_M
from workbench.ui.stage.moves import Floor
from workbench.ui.theme import Theme

_MARGIN = 4
_MAX_NAME_WIDTH = 96
# In radii of a puck.
HEAD_RADIUS = 1.35
HANDLE_DISTANCE = 3.2


@dataclass(frozen=True)
class Projection:
    """Maps the floor to pixels, so that ahead is up."""

    area: QRectF
    reach_m: float

    @property
    def radius(self) -> float:
        return max(1.0, min(self.area.width(), self.area.height()) / 2 - _MARGIN)

    @property
    def puck_radius(self) -> float:
        return min(max(self.radius / 14, 7), 14)

    def pixel(self, point: Floor) -> QPointF:
        return self.area.center() - QPointF(point[1], point[0]) * (self.radius / self.reach_m)

    def floor(self, pixel: QPointF) -> Floor:
        offset = (self.area.center() - pixel) * (self.reach_m / self.radius)
        return offset.y(), offset.x()


@dataclass(frozen=True)
class Puck:
    centre: QPointF
    name: str
    colour: QColor
    glow: float
    """From 0 to 1."""
    audible: bool
    selected: bool
    elevation_deg: float
    orbiting: bool
    spread: Sequence[QPointF]
    """Along the arc between a pair's emitters; empty for a point."""


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def _disc(painter: QPainter, centre: QPointF, radius: float, fill: QColor | None, pen: QPen | None = None) -> None:
    painter.setPen(pen or Qt.PenStyle.NoPen)
    painter.setBrush(fill or Qt.BrushStyle.NoBrush)
    painter.drawEllipse(centre, radius, radius)


def paint_floor(painter: QPainter, view: Projection, theme: Theme) -> None:
    centre, radius, line = view.area.center(), view.radius, QPen(faded(theme.line, 0.8))
    _disc(painter, centre, radius, QColor(theme.field), line)
    painter.setPen(faded(theme.line, 0.35))
    for across in (QPointF(radius, 0), QPointF(0, radius)):
        painter.drawLine(centre - across, centre + across)
    step = UNITY_DISTANCE_M * math.ceil(view.reach_m / 6)
    for ring in range(1, math.ceil(view.reach_m / step)):
        size = radius * ring * step / view.reach_m
        _disc(painter, centre, size, None, line)
        painter.setPen(QColor(theme.faint))
        painter.drawText(centre + QPointF(4, size - 5), f"{ring * step:g} m")
    for text, side in (("L", 9 - radius), ("R", radius - 9)):
        painter.drawText(QRectF(centre.x() + side - 8, centre.y() - 8, 16, 16), Qt.AlignmentFlag.AlignCenter, text)


def paint_hint(painter: QPainter, text: str, view: Projection, theme: Theme) -> None:
    """Write the text behind the listener, if the floor has room for it."""
    box = QRectF(painter.fontMetrics().boundingRect(0, 0, 0, 0, Qt.AlignmentFlag.AlignCenter, text))
    if box.width() < 1.25 * view.radius:
        box.moveCenter(view.area.center() + QPointF(0, 0.3 * view.radius))
        painter.setPen(QColor(theme.muted))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def paint_puck(painter: QPainter, puck: Puck, view: Projection, theme: Theme) -> None:
    size, centre, colour = view.puck_radius, puck.centre, puck.colour
    if puck.orbiting:
        offset = centre - view.area.center()
        track = QPen(faded(colour, 0.55), 1, Qt.PenStyle.DashLine)
        _disc(painter, view.area.center(), math.hypot(offset.x(), offset.y()), None, track)
    if puck.spread:
        painter.setPen(QPen(faded(colour, 0.45), 3, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawPolyline(list(puck.spread))
        for end in (puck.spread[0], puck.spread[-1]):
            _disc(painter, end, 0.45 * size, colour)
    if puck.audible:
        reach = size * (1.8 + 2.4 * puck.glow)
        glow = QRadialGradient(centre, reach)
        glow.setStops([(0, faded(colour, 0.5 + 0.4 * puck.glow)), (0.5, faded(colour, 0.25)), (1, faded(colour, 0))])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(glow)
        painter.drawEllipse(centre, reach, reach)
    _disc(painter, centre, size - 0.75, colour if puck.audible else QColor(theme.field), QPen(colour, 1.5))
    if puck.selected:
        _disc(painter, centre, size + 3, None, QPen(QColor(theme.text), 1.3))


def paint_names(painter: QPainter, pucks: Sequence[Puck], head: QPointF, view: Projection) -> None:
    """Write each name beside its puck, on the side where it covers the least."""
    metrics, size = painter.fontMetrics(), view.puck_radius
    taken = [_square(puck.centre, size) for puck in pucks] + [_square(head, 1.7 * size)]
    taken += [_square(point, size / 2) for puck in pucks for point in puck.spread[::4]]
    for puck in sorted(pucks, key=lambda puck: not puck.selected):
        text = metrics.elidedText(puck.name, Qt.TextElideMode.ElideMiddle, _MAX_NAME_WIDTH)
        if height := round(puck.elevation_deg):
            text += f" {'↑' if height > 0 else '↓'}{abs(height)}°"
        half = QPointF(metrics.horizontalAdvance(text) / 2 + 1, metrics.height() / 2)
        down, across = QPointF(0, size + 3 + half.y()), QPointF(size + 5 + half.x(), 0)
        outwards = -1 if puck.centre.y() < head.y() - size else 1
        boxes = [
            _inside(QRectF(puck.centre + offset - half, puck.centre + offset + half), view.area)
            for offset in (down * outwards, down * -outwards, across, -across, down - across, down + across)
        ]
        box = min(boxes, key=lambda box: sum((part := box & other).width() * part.height() for other in taken))
        taken.append(box)
        painter.setPen(puck.colour)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _square(centre: QPointF, half: float) -> QRectF:
    return QRectF(centre.x() - half, centre.y() - half, 2 * half, 2 * half)


def _inside(box: QRectF, area: QRectF) -> QRectF:
    across = max(0, area.left() - box.left()) + min(0, area.right() - box.right())
    return box.translated(across, max(0, area.top() - box.top()) + min(0, area.bottom() - box.bottom()))


def paint_head(
    painter: QPainter, centre: QPointF, facing_deg: float, selected: bool, view: Projection, theme: Theme
) -> None:
    """Draw the head, and in front of its nose the handle by which it is turned."""
    painter.save()
    painter.translate(centre)
    painter.rotate(-facing_deg)
    size, handle = HEAD_RADIUS * view.puck_radius, QPointF(0, -HANDLE_DISTANCE * view.puck_radius)
    colour = QColor(theme.text if selected else theme.muted)
    painter.setPen(QPen(faded(colour, 0.6), 1, Qt.PenStyle.DotLine))
    painter.drawLine(QPointF(0, -size), handle)
    _disc(painter, handle, 3.5, QColor(theme.field), QPen(colour, 1.3))
    shape = QPainterPath()
    shape.setFillRule(Qt.FillRule.WindingFill)
    shape.addEllipse(QPointF(), 0.92 * size, size)
    for side in (-1, 1):
        shape.addEllipse(QPointF(side * size, 0), 0.22 * size, 0.36 * size)
    shape.addPolygon([QPointF(x, y) * size for x, y in ((-0.36, -0.8), (0, -1.45), (0.36, -0.8))])
    painter.fillPath(shape, colour)
    painter.restore()
