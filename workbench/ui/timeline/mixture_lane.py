"""The mixture's lane, which also shows what the steps draw on it: cutoffs that can be dragged, and traces."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF

from workbench.app.monitor import Monitor
from workbench.app.pane import Pane
from workbench.app.regions import Regions
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.core.parameters import Number
from workbench.core.plots import Trace
from workbench.project.regions import pieces
from workbench.project.steps import MIXTURE, Span, Step
from workbench.ui.timeline.lane import LaneStrip
from workbench.ui.timeline.strip import GRAB_DISTANCE, GUTTER, finite_runs
from workbench.ui.widgets.number import number_text

_TAG_HEIGHT = 17
_UNIT_TRACE_SHARE = 0.25
# Dark edges make a trace show on the bright partial that it follows. Qt draws thin lines much faster than a wide one.
_TRACE_STRANDS = (("black", -1.5), ("black", 1.5), ("white", -0.5), ("white", 0.5))


@dataclass(frozen=True)
class _Cutoff:
    step_id: str
    name: str
    number: Number
    hertz: float
    span: Span
    """The time over which it has this value."""
    in_region: bool


def _cutoffs_of(step: Step, end_s: float) -> Iterator[_Cutoff]:
    """Each frequency that the step shows on the spectrogram, in and between its regions."""
    for name, number in step.separator.declared().items():
        if isinstance(number, Number) and number.on_spectrogram:
            for piece in pieces(step, (0.0, end_s)):
                separator = step.separator_in(piece)
                if not piece.off and number.applies_to(separator):
                    yield _Cutoff(step.id, name, number, getattr(separator, name), piece.span, name in piece.changes)


class MixtureStrip(LaneStrip):
    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport, pane: Pane, regions: Regions) -> None:
        super().__init__(session, monitor, viewport, pane, MIXTURE)
        self._regions = regions
        self._grabbed: tuple[_Cutoff, Span | None, float, object] | None = None
        """The cutoff, the span that dragging it changes, the height at which it was grabbed, and the gesture."""

    def _cutoffs(self) -> Iterator[_Cutoff]:
        session, axis = self.session, self.pane.axis
        playing = session.rendition.playing if session.rendition else ()
        for step in (step for step in session.project.steps if step.id in playing):
            for cutoff in _cutoffs_of(step, self.viewport.length / self.viewport.rate):
                if axis.low_hz <= cutoff.hertz <= axis.high_hz:
                    yield cutoff

    def _ends_of(self, span: Span) -> tuple[float, float]:
        left, right = (min(max(self.x_of(edge * self.viewport.rate), GUTTER), self.width()) for edge in span)
        return left, right

    def paint_overlays(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for trace in self.pane.traces():
            self._paint_trace(painter, trace)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        tags_begin: dict[float, float] = {}
        """By the right end of some lines, where the tags that they have so far begin."""
        for cutoff in self._cutoffs():
            left, right = self._ends_of(cutoff.span)
            painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DashLine))
            ys = self.ys_of(cutoff.hertz)
            for y in ys:
                painter.drawLine(round(left), round(y), round(right), round(y))
            text = f"{cutoff.number.label.lower()} {number_text(cutoff.hertz)} Hz"
            tag_right = tags_begin.get(right, right) - 6
            if tag_right - left > painter.fontMetrics().horizontalAdvance(text):
                tags_begin[right] = tag_right - self._paint_tag(painter, text, tag_right, ys[0])

    def _paint_trace(self, painter: QPainter, parts: list[Trace]) -> None:
        seconds, values = (np.concatenate([getattr(part, name) for part in parts]) for name in ("seconds", "values"))
        xs = np.clip(self.x_of(0) + seconds * (self.x_of(self.pane.rate) - self.x_of(0)), -1e4, 1e4)
        if parts[0].in_hertz:
            ys = (1 - np.clip(self.pane.axis.position(values), -1, 2)) * self.height() / self.planes
        else:
            # On real music an index stays near zero, where the root spreads it out.
            ys = 3 + (1 - np.sqrt(values)) * _UNIT_TRACE_SHARE * self.height()
            painter.fillRect(
                QRectF(GUTTER, 0, self.width(), 6 + _UNIT_TRACE_SHARE * self.height()), QColor(0, 0, 0, 130)
            )
        clip = painter.clipBoundingRect()
        first, last = np.searchsorted(xs, [clip.left(), clip.right()])
        near = slice(max(0, first - 2), last + 2)
        for run in finite_runs(ys[near]):
            line = QPolygonF(
                [QPointF(x, y) for x, y in zip(xs[near][run].tolist(), ys[near][run].tolist(), strict=True)]
            )
            for colour, shift in _TRACE_STRANDS:
                painter.setPen(QPen(QColor(colour), 1))
                painter.drawPolyline(line.translated(0, shift))
        known = ys[np.isfinite(ys) & (xs <= self.width())]
        if len(known):
            y = float(known[-20:].min()) if parts[0].in_hertz else 26 + _UNIT_TRACE_SHARE * self.height()
            self._paint_tag(
                painter, parts[0].label + ("" if parts[0].in_hertz else " (0 to 1, √ scale)"), self.width() - 6, y
            )

    def _paint_tag(self, painter: QPainter, text: str, right: float, line_y: float) -> float:
        width = painter.fontMetrics().horizontalAdvance(text) + 12
        box = QRectF(right - width, max(1, line_y - _TAG_HEIGHT - 3), width, _TAG_HEIGHT)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(28, 31, 38, 225))
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(QColor("white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        return width

    def _cutoff_at(self, point: QPointF) -> _Cutoff | None:
        seconds = self.sample_at(point.x()) / self.viewport.rate
        here = [cutoff for cutoff in self._cutoffs() if cutoff.span[0] <= seconds <= cutoff.span[1]]
        distances = [(min(abs(y - point.y()) for y in self.ys_of(cutoff.hertz)), cutoff) for cutoff in here]
        distance, nearest = min(distances, key=lambda pair: pair[0], default=(0, None))
        return nearest if distance <= GRAB_DISTANCE and point.x() >= GUTTER and not self.collapsed else None

    def _dragged_span(self, cutoff: _Cutoff, x: float) -> Span | None:
        """A line that is grabbed in the span which the sliders act on, or in its own region, changes there alone."""
        chosen = self._regions.span(self.session.project.step(cutoff.step_id))
        if chosen and chosen[0] <= self.sample_at(x) / self.viewport.rate <= chosen[1]:
            return chosen
        return cutoff.span if cutoff.in_region else None

    def hover(self, point: QPointF) -> None:
        super().hover(point)
        if self._grabbed or self._cutoff_at(point):
            self.setCursor(Qt.CursorShape.SizeVerCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (cutoff := self._cutoff_at(event.position())):
            self._grabbed = (cutoff, self._dragged_span(cutoff, event.position().x()), event.position().y(), object())
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grabbed:
            cutoff, span, pressed_y, gesture = self._grabbed
            hertz = float(f"{self.pane.axis.hertz(self.position_at(event.position().y(), pressed_y)):.3g}")
            hertz = min(max(hertz, cutoff.number.minimum, self.pane.axis.low_hz), self.pane.axis.high_hz)
            self._regions.tune_span(cutoff.step_id, span, {cutoff.name: min(hertz, cutoff.number.maximum)}, gesture)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grabbed = None
        super().mouseReleaseEvent(event)
