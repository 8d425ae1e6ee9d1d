"""The time ruler."""

from PySide6.QtGui import QColor, QPainter, QPaintEvent

from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.spectrograms.axes import time_ticks
from workbench.ui.theme import current_theme
from workbench.ui.timeline.strip import GUTTER, Strip


class Ruler(Strip):
    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport) -> None:
        super().__init__(monitor, viewport, "Time ruler")
        self.session = session
        self.setFixedHeight(20)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, rendition = current_theme(), self.session.rendition
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.panel))
            if not rendition:
                return
            painter.setClipRect(event.rect() & self.picture_rect)
            self.paint_time_selection(painter, 110 if self.monitor.player.controls.loop else 60)
            rate = rendition.mixture.rate
            painter.setPen(QColor(theme.muted))
            most = (self.width() - GUTTER) / (60 if self.viewport.span > rate else 90)
            for seconds, text in time_ticks(self.viewport.start / rate, self.viewport.stop / rate, most):
                x = int(self.x_of(seconds * rate))
                painter.fillRect(x, 4, 1, 16, QColor(theme.line))
                if x + 6 + painter.fontMetrics().horizontalAdvance(text) < self.width():
                    painter.drawText(x + 4, 14, text)
            self.paint_playhead(painter, theme.text)
