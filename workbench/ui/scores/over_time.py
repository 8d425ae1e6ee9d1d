"""The score over time, as a strip under the lanes."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QLabel

from workbench.app.monitor import Monitor
from workbench.app.scoring import Scoreboard, Scoring
from workbench.app.session import Session
from workbench.app.stem_colours import StemColours
from workbench.app.viewport import Viewport
from workbench.core.messages import clock
from workbench.ui.scores.drawing import Scale, draw_arrow, figure, tick, use_small_font, with_unit
from workbench.ui.theme import current_theme
from workbench.ui.timeline.strip import GUTTER, Strip, finite_runs
from workbench.ui.widgets.basics import label, tip

_HEIGHT = 64
_MARGIN = 6


def score_caption(scoring: Scoring) -> QLabel:
    """Names the measure that the strip shows."""
    caption = label("", "muted", wrap=True)
    scoring.changed.connect(lambda: caption.setText(with_unit(scoring.board.variant) if scoring.board else ""))
    return caption


class ScoreStrip(Strip):
    def __init__(
        self, session: Session, monitor: Monitor, viewport: Viewport, scoring: Scoring, colours: StemColours
    ) -> None:
        super().__init__(monitor, viewport, "Score over time")
        self.session, self.scoring, self.colours = session, scoring, colours
        help = "Each stem's score, frame by frame, by the measure that is chosen in the Scores panel."
        self.setToolTip(tip(f"{help} A silent frame leaves a gap, and an arrow marks one beyond the scale."))
        self.setFixedHeight(_HEIGHT)
        self._picture, self._drawn = QPixmap(), object()
        scoring.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The curves are kept as a picture, since the playhead repaints forty times a second."""
        theme, board, ratio = current_theme(), self.scoring.board, self.devicePixelRatioF()
        if (look := (board, theme, self.extent(), self.size(), ratio)) != self._drawn:
            self._picture, self._drawn = QPixmap(self.size() * ratio), look
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(QColor(theme.panel))
            with QPainter(self._picture) as painter:
                painter.fillRect(self.picture_rect, QColor(theme.field))
                if board and board.over_time:
                    self._draw(painter, board)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setClipRect(self.picture_rect)
            self.paint_time_selection(painter, 25)
            self.paint_playhead(painter, theme.text)

    def _draw(self, painter: QPainter, board: Scoreboard) -> None:
        theme, scale = current_theme(), Scale.of(board.over_time.values())
        levels, heights = (scale.low, scale.high), (self.height() - _MARGIN, _MARGIN)
        use_small_font(painter)
        painter.setPen(QColor(theme.muted))
        zero = float(np.interp(0, levels, heights))
        painter.fillRect(QRectF(GUTTER, zero, self.width(), 1), QColor(theme.line))
        for value, y in ((0, zero), *zip(levels, heights, strict=True)):
            if value == 0 or abs(y - zero) >= 10:
                flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(QRectF(0, y - 7, GUTTER - 5, 14), flags, tick(value))
        painter.setClipRect(self.picture_rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        (start, stop), frame = board.comparison.spans[0], board.comparison.frame
        first, last = (
            max(0, int((edge - start) // frame) + beyond) for edge, beyond in zip(self.extent(), (-1, 2), strict=True)
        )
        for stem, scores in board.over_time.items():
            edges = np.minimum(start + frame * np.arange(first, min(last, len(scores)) + 1), stop)
            centres = ((edges[:-1] + edges[1:]) / 2).tolist()
            xs, ys = list(map(self.x_of, centres)), np.interp(scores[first:last], levels, heights)
            painter.setPen(theme.ink(self.colours.of(stem)))
            painter.setBrush(painter.pen().color())
            for run in finite_runs(ys):
                points = [QPointF(x, y) for x, y in zip(xs[run], ys[run].tolist(), strict=True)]
                painter.drawPolyline(points)
                if len(points) == 1:
                    painter.drawEllipse(points[0], 1.5, 1.5)
            for x, y, score in zip(xs, ys.tolist(), scores[first:last].tolist(), strict=True):
                if side := scale.beyond(score):
                    draw_arrow(painter, QPointF(x, y), QPointF(0, -side), painter.pen().color())

    def hover(self, point: QPointF) -> None:
        super().hover(point)
        board, rendition = self.scoring.board, self.session.rendition
        sample = self.sample_at(point.x())
        if board and rendition and board.comparison.spans[0][0] <= sample < board.comparison.spans[0][1]:
            index = math.floor((sample - board.comparison.spans[0][0]) / board.comparison.frame)
            # BSS Eval v4 leaves out a last part of a second.
            framed = {stem: values[index] for stem, values in board.over_time.items() if index < len(values)}
            scores = [f"{rendition.name(stem)} {figure(framed[stem], board.variant.decimals)}" for stem in framed]
            time = clock(sample / board.comparison.rate, 3)
            self.viewport.pointed.emit("     ".join([time, f"{with_unit(board.variant)}:", *scores]))
