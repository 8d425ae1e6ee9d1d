"""The small pictures of the Scores dock, and what they share with the score over time."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.app.stem_colours import StemColours
from workbench.core.arrays import Array
from workbench.evaluation.measures import SCALE_INVARIANT, Variant
from workbench.evaluation.score_text import score_text
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import describe

# Beyond these a frame is all but silent or all but perfect, and would only squeeze the others together.
_LOWEST_DB, _HIGHEST_DB = -30.0, 60.0
_MAX_INTERVALS = 5
_BOX_ROW = 15
_AXIS_HEIGHT = 15
_COUNT_WIDTH = 62
_ARROW_SIZE = 4.0
_Align = Qt.AlignmentFlag


def figure(value: float, decimals: int = 2) -> str:
    return score_text(value, decimals).replace("-", "−")


def tick(value: float) -> str:
    return f"{value:zg}".replace("-", "−")


def with_unit(variant: Variant) -> str:
    """The name of the leading measure, such as "SI-SDR, dB"."""
    return ", ".join(filter(None, (variant.labels[variant.lead], variant.unit)))


@dataclass(frozen=True)
class Scale:
    """Round limits for frame scores, with zero between them."""

    low: float
    high: float
    step: float

    @classmethod
    def of(cls, series: Iterable[Array]) -> "Scale":
        values = np.clip(np.concatenate([[0], *series]), _LOWEST_DB, _HIGHEST_DB)
        least, most = float(np.nanmin(values)), float(np.nanmax(values))
        if least == most:
            most = 1.0
        roughly = (most - least) / _MAX_INTERVALS
        decade = 10.0 ** math.floor(math.log10(roughly))
        step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= roughly)
        return cls(step * math.floor(least / step), step * math.ceil(most / step), step)

    @property
    def ticks(self) -> list[float]:
        return [count * self.step for count in range(round(self.low / self.step), round(self.high / self.step) + 1)]

    def beyond(self, value: float) -> int:
        """1 above the scale, −1 below it, and else 0."""
        return int(value > self.high) - int(value < self.low)


def use_small_font(painter: QPainter) -> None:
    font = painter.font()
    font.setPointSizeF(7.5)
    painter.setFont(font)


def draw_arrow(painter: QPainter, base: QPointF, direction: QPointF, colour: QColor) -> None:
    """Marks a value that lies beyond the end of a scale, where it would pass for the end itself."""
    across = QPointF(direction.y(), direction.x()) * _ARROW_SIZE
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon([base + across, base - across, base + direction * 1.3 * _ARROW_SIZE])
    painter.restore()


class Gauge(QWidget):
    """Where a score lies on the way from its floor to its ceiling."""

    def __init__(self, colours: StemColours, stem: str) -> None:
        super().__init__()
        self._colours, self._stem, self._variant = colours, stem, SCALE_INVARIANT
        self.values: tuple[float, float, float] | None = None
        """Floor, score and ceiling."""
        self.setFixedHeight(14)

    @property
    def share(self) -> float:
        """0 at the floor and 1 at the ceiling, also where lower is better. It may lie outside them, or be NaN."""
        floor, score, ceiling = self.values or (math.nan,) * 3
        return (score - floor) / (ceiling - floor or math.nan)

    def show_values(self, values: tuple[float, float, float] | None, variant: Variant) -> None:
        self.values, self._variant = values, variant
        measure = f"{variant.labels[variant.lead]} ({variant.title})"
        help = f"{measure}. Floor: the untouched mixture's. Ceiling: that of an oracle mask, which knows the true stem."
        describe(self, "Floor and ceiling", f"{help} An arrow marks a score beyond either.")
        figures = [figure(value, variant.decimals) for value in values or ()]
        self.setAccessibleDescription("floor {}, score {}, ceiling {}".format(*figures) if values else "")
        self.update()

    def _bound_text(self, index: int) -> str:
        if not self.values:
            return "…"
        return "–" if math.isnan(self.values[index]) else figure(self.values[index], self._variant.decimals)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, share = current_theme(), self.share
        ink, middle = theme.ink(self._colours.of(self._stem)), self.height() / 2
        with QPainter(self) as painter:
            use_small_font(painter)
            painter.setPen(QColor(theme.muted))
            painter.drawText(self.rect(), _Align.AlignLeft | _Align.AlignVCenter, f"floor {self._bound_text(0)}")
            painter.drawText(self.rect(), _Align.AlignRight | _Align.AlignVCenter, f"ceiling {self._bound_text(2)}")
            left, right = (
                painter.fontMetrics().horizontalAdvance(f"{word} −00.00   ") for word in ("floor", "ceiling")
            )
            track = QRectF(left, middle - 2, self.width() - left - right, 4)
            painter.fillRect(track, QColor(theme.line))
            if share < 0:
                draw_arrow(painter, QPointF(track.left(), middle), QPointF(-1, 0), QColor(theme.bad))
            elif share > 1:
                draw_arrow(painter, QPointF(track.right(), middle), QPointF(1, 0), ink)
            if share > 0:
                track.setWidth(track.width() * min(share, 1))
                painter.fillRect(track, ink)


class Distribution(QWidget):
    """A box plot of each stem's frame scores."""

    def __init__(self, colours: StemColours) -> None:
        super().__init__()
        self._colours = colours
        self.scale = Scale.of([])
        self.boxes: dict[str, tuple[Array, str]] = {}
        """By stem, its percentiles and its count of defined frames."""

    def show_frames(self, frames: Mapping[str, Array], variant: Variant) -> None:
        help = (
            "The mark is the median, the box holds half of the frames and the line nine in ten. An arrow marks scores "
            "beyond the scale. On the right: how many frames have a score. Silent ones are undefined."
        )
        describe(self, f"Distribution of {variant.labels[variant.lead]}", help)
        self.boxes = {}
        for stem, values in frames.items():
            defined = values[~np.isnan(values)]
            marks = np.percentile(defined, [5, 25, 50, 75, 95]) if len(defined) else defined
            self.boxes[stem] = (marks, f"{len(defined)} of {len(values)}")
        self.scale = Scale.of(marks for marks, _ in self.boxes.values())
        if frames:  # While new frames are on their way, the buttons below stay in place.
            self.setFixedHeight(_BOX_ROW * len(frames) + _AXIS_HEIGHT)
        self.update()

    def _x(self, value: float) -> float:
        share = (value - self.scale.low) / (self.scale.high - self.scale.low)
        return 12 + (self.width() - _COUNT_WIDTH - 20) * min(max(share, 0), 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.boxes:
            return
        theme, bottom = current_theme(), self.height() - _AXIS_HEIGHT
        with QPainter(self) as painter:
            use_small_font(painter)
            painter.setPen(QColor(theme.muted))
            for value in self.scale.ticks:
                painter.fillRect(QRectF(self._x(value), 0, 1, bottom), QColor(theme.line))
                painter.drawText(QRectF(self._x(value) - 15, bottom, 30, _AXIS_HEIGHT), _Align.AlignCenter, tick(value))
            right = _Align.AlignRight | _Align.AlignVCenter
            painter.drawText(QRectF(0, bottom, self.width(), _AXIS_HEIGHT), right, "frames")
            for index, (stem, (marks, count)) in enumerate(self.boxes.items()):
                top = index * _BOX_ROW
                painter.drawText(QRectF(0, top, self.width(), _BOX_ROW), right, count)
                if len(marks):
                    self._draw_box(painter, marks.tolist(), top, theme.ink(self._colours.of(stem)))

    def _draw_box(self, painter: QPainter, marks: list[float], top: int, ink: QColor) -> None:
        least, lower, median, upper, most = map(self._x, marks)
        painter.fillRect(QRectF(QPointF(least, top + 7), QPointF(most, top + 8)), ink)
        painter.fillRect(QRectF(QPointF(lower, top + 3), QPointF(upper, top + 12)), ink)
        if not self.scale.beyond(marks[2]):
            painter.fillRect(QRectF(median - 1, top + 1, 2, 13), QColor(current_theme().text))
        for end in (marks[0], marks[-1]):
            if side := self.scale.beyond(end):
                draw_arrow(painter, QPointF(self._x(end) + side, top + 7.5), QPointF(side, 0), ink)
