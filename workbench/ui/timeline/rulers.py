"""The waveform, the time ruler and the overview of the whole file."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent

from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.app.waveforms import WaveformPicture, Waveforms
from workbench.core.messages import clock
from workbench.spectrograms.axes import time_ticks
from workbench.spectrograms.waveform import Waveform
from workbench.ui.theme import current_theme
from workbench.ui.timeline.strip import GUTTER, Strip

_DOTS_FROM_PIXELS_PER_SAMPLE = 7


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


class WaveformStrip(Strip):
    def __init__(self, monitor: Monitor, viewport: Viewport, waveforms: Waveforms, name: str = "Waveform") -> None:
        super().__init__(monitor, viewport, name)
        self._picture = WaveformPicture(waveforms)
        self._picture.arrived.connect(self.update)

    @property
    def waveform(self) -> Waveform | None:
        return self._picture.waveform

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.request()

    def request(self) -> None:
        if self.isVisible():
            ratio = self.devicePixelRatioF()
            self._picture.request(*self.extent(), round((self.width() - GUTTER) * ratio), round(self.height() * ratio))
        else:
            self._picture.forget()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(current_theme().panel))
            painter.setClipRect(event.rect() & self.picture_rect)
            if self.waveform and self.waveform.samples is not None:
                self._paint_samples(painter, self.waveform)
            elif self.waveform:
                self._paint_coverage(painter, self.waveform)
            self.paint_marks(painter)

    def paint_marks(self, painter: QPainter) -> None:
        self.paint_time_selection(painter, 40)
        self.paint_playhead(painter, current_theme().text)

    def _paint_coverage(self, painter: QPainter, waveform: Waveform) -> None:
        assert waveform.coverage is not None
        height, width = waveform.coverage.shape
        image = QImage(waveform.coverage.data, width, height, width, QImage.Format.Format_Indexed8)
        theme = current_theme()
        image.setColorTable([QColor(theme.panel).rgb(), QColor(theme.waveform).rgb()])
        left, right = self.visible_x(waveform.start), self.visible_x(waveform.stop)
        first, last = (
            (self.sample_at(x) - waveform.start) / (waveform.stop - waveform.start) * width for x in (left, right)
        )
        painter.drawImage(QRectF(left, 0, right - left, self.height()), image, QRectF(first, 0, last - first, height))

    def _paint_samples(self, painter: QPainter, waveform: Waveform) -> None:
        assert waveform.samples is not None
        clip, theme = painter.clipBoundingRect(), current_theme()
        first = max(waveform.start, int(self.sample_at(clip.left() - 4)))
        samples = waveform.samples[
            :, first - waveform.start : max(0, int(self.sample_at(clip.right() + 4)) + 2 - waveform.start)
        ]
        spacing = self.x_of(1) - self.x_of(0)
        xs = (self.x_of(first) + spacing * np.arange(samples.shape[1])).tolist()
        scale = (self.height() / 2 - 3) / (float(np.abs(waveform.samples).max()) or 1)
        painter.fillRect(0, self.height() // 2, self.width(), 1, QColor(theme.line))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, channel in enumerate(samples):
            colour = QColor(theme.waveform if index else theme.accent)
            points = [QPointF(x, y) for x, y in zip(xs, (self.height() / 2 - scale * channel).tolist(), strict=True)]
            painter.setPen(QPen(colour, 1))
            painter.drawPolyline(points)
            if spacing >= _DOTS_FROM_PIXELS_PER_SAMPLE:
                painter.setPen(QPen(colour, 4, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
                painter.drawPoints(points)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def hover(self, point: QPointF) -> None:
        super().hover(point)
        waveform, sample = self.waveform, round(self.sample_at(point.x()))
        if waveform and waveform.start <= sample < waveform.stop:
            values = () if waveform.samples is None else waveform.samples[:8, sample - waveform.start]
            parts = [clock(sample / self.viewport.rate, 5 if len(values) else 3), f"sample {sample:,}"]
            self.viewport.pointed.emit("     ".join(parts + [f"{value:+.5f}" for value in values]))


class OverviewStrip(WaveformStrip):
    """The whole file, with the part in view as a frame that can be dragged."""

    def __init__(self, monitor: Monitor, viewport: Viewport, waveforms: Waveforms) -> None:
        super().__init__(monitor, viewport, waveforms, "Overview")
        self.setToolTip("The whole file. Drag to move the view; double-click to fit.")
        self.setFixedHeight(22)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._grip = 0.0

    def extent(self) -> tuple[float, float]:
        return 0, self.viewport.length

    def paint_marks(self, painter: QPainter) -> None:
        super().paint_marks(painter)
        left, right = self.x_of(self.viewport.start), self.x_of(self.viewport.stop)
        shade = QColor(current_theme().panel)
        shade.setAlpha(150)
        painter.fillRect(QRectF(0, 0, left, self.height()), shade)
        painter.fillRect(QRectF(right, 0, self.width(), self.height()), shade)
        painter.setPen(QColor(current_theme().accent if right - left < self.width() - GUTTER else current_theme().line))
        painter.drawRect(QRectF(left, 0, max(2.0, right - left - 1), self.height() - 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        offset = self.sample_at(event.position().x()) - self.viewport.start
        self._grip = offset if 0 <= offset <= self.viewport.span else self.viewport.span / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.viewport.show(self.sample_at(event.position().x()) - self._grip, self.viewport.span)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.viewport.fit()
