"""A lane's waveform with its amplitude axis, and the overview of the whole file."""

import math
import time

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent

from workbench.app.monitor import Monitor, Selection
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.app.waveforms import WaveformPicture, Waveforms
from workbench.core.messages import clock
from workbench.spectrograms.waveform import Waveform
from workbench.ui.theme import current_theme
from workbench.ui.timeline.lane_part import DIM_AFTER_S, LanePart
from workbench.ui.timeline.strip import GUTTER, Strip

_DOTS_FROM_PIXELS_PER_SAMPLE = 7
_TICK_SPACING = 11
_ROOMY_TICK_SPACING = 30
_LABEL_MARGIN = 5


def amplitude_ticks(amplitude: float, half_height: float) -> list[float]:
    """Choose round sample values for an axis that reaches this far above and below zero."""
    per_pixel = amplitude / half_height
    spacing = min(max(half_height / 4, _TICK_SPACING), _ROOMY_TICK_SPACING)
    decade = 10.0 ** math.floor(math.log10(spacing * per_pixel))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= spacing * per_pixel)
    if step > amplitude:  # A low picture gets the largest value of one digit, near its edges.
        decade = 10.0 ** math.floor(math.log10(amplitude))
        step = math.floor(amplitude / decade) * decade
    count = max(1, int(amplitude / step))
    return [number * step for number in range(-count, count + 1)]


def _amplitude_label(value: float) -> str:
    """It has to fit beside the picture, so tiny values get an exponent."""
    text = f"{value:.0e}".replace("e-0", "e-") if 0 < abs(value) < 0.01 else f"{value:.3g}"
    return text.replace("-", "−")


def _request(strip: Strip, picture: WaveformPicture) -> None:
    if strip.isVisible():
        size = strip.picture_rect.size() * strip.devicePixelRatioF()
        picture.request(strip.address, *strip.extent(), size.width(), size.height())
    else:
        picture.forget()


def _paint_waveform(painter: QPainter, strip: Strip, waveform: Waveform, colour: QColor) -> None:
    if waveform.samples is not None:
        _paint_samples(painter, strip, waveform, colour)
        return
    assert waveform.coverage is not None
    height, width = waveform.coverage.shape
    image = QImage(waveform.coverage.data, width, height, width, QImage.Format.Format_Indexed8)
    outline = QColor(colour)
    outline.setAlpha(130)
    image.setColorTable([0, outline.rgba(), colour.rgba()])
    left, right = (min(max(strip.x_of(edge), GUTTER), strip.width()) for edge in (waveform.start, waveform.stop))
    first, last = (
        (strip.sample_at(x) - waveform.start) / (waveform.stop - waveform.start) * width for x in (left, right)
    )
    if left < right:
        painter.drawImage(QRectF(left, 0, right - left, strip.height()), image, QRectF(first, 0, last - first, height))


def _paint_samples(painter: QPainter, strip: Strip, waveform: Waveform, colour: QColor) -> None:
    assert waveform.samples is not None
    clip, middle = painter.clipBoundingRect(), (strip.height() - 1) / 2
    first = max(waveform.start, int(strip.sample_at(clip.left() - 4)))
    last = max(waveform.start, int(strip.sample_at(clip.right() + 4)) + 2)
    samples = waveform.samples[:, first - waveform.start : last - waveform.start]
    spacing = strip.x_of(1) - strip.x_of(0)
    xs = (strip.x_of(first) + spacing * np.arange(samples.shape[1])).tolist()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for index, channel in enumerate(samples):
        ink = colour.darker(170) if index else colour
        ys = (middle * (1 - channel / waveform.amplitude)).tolist()
        points = [QPointF(x, y) for x, y in zip(xs, ys, strict=True)]
        painter.setPen(QPen(ink, 1))
        painter.drawPolyline(points)
        if spacing >= _DOTS_FROM_PIXELS_PER_SAMPLE:
            painter.setPen(QPen(ink, 4, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawPoints(points)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


class WaveformStrip(LanePart):
    """Like the spectrogram, it is drawn on black in both themes."""

    def __init__(
        self, session: Session, monitor: Monitor, viewport: Viewport, waveforms: Waveforms, address: str
    ) -> None:
        super().__init__(session, monitor, viewport, "Waveform", address)
        self.colour = QColor()
        self._picture = WaveformPicture(waveforms)
        self._picture.arrived.connect(self.update)
        self._outdated_since = 0.0

    @property
    def waveform(self) -> Waveform | None:
        return self._picture.waveform

    def request(self) -> None:
        if not self._picture.is_outdated:
            self._outdated_since = time.monotonic()
        _request(self, self._picture)

    def selected(self, start: int, stop: int, corner: QPointF, other_corner: QPointF) -> Selection:
        return Selection(start, stop, None, self.address)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(current_theme().panel))
            if self.waveform and event.rect().left() < GUTTER:
                self._paint_axis(painter, self.waveform.amplitude)
            painter.setClipRect(event.rect() & self.picture_rect)
            painter.fillRect(event.rect(), Qt.GlobalColor.black)
            painter.fillRect(0, self.height() // 2, self.width(), 1, QColor(255, 255, 255, 40))
            if self.waveform:
                is_stale = self._picture.is_outdated and time.monotonic() - self._outdated_since >= DIM_AFTER_S
                _paint_waveform(painter, self, self.waveform, self.colour.darker(200) if is_stale else self.colour)
            self.paint_silence(painter)
            self.paint_markers(painter)
            self.paint_time_selection(painter, 60)
            self.paint_playhead(painter, "white")
            self.paint_focus(painter)

    def _paint_axis(self, painter: QPainter, amplitude: float) -> None:
        middle = (self.height() - 1) / 2
        painter.setPen(QColor(current_theme().muted))
        for value in amplitude_ticks(amplitude, max(middle, 1)):
            y = middle * (1 - value / amplitude)
            label_y = min(max(y, _LABEL_MARGIN), self.height() - _LABEL_MARGIN)
            self.paint_tick(painter, y, _amplitude_label(value), label_y)

    def hover(self, point: QPointF) -> None:
        super().hover(point)
        waveform, sample = self.waveform, round(self.sample_at(point.x()))
        if waveform and waveform.start <= sample < waveform.stop:
            values = () if waveform.samples is None else waveform.samples[:8, sample - waveform.start]
            parts = [clock(sample / self.viewport.rate, 5 if len(values) else 3), f"sample {sample:,}"]
            self.viewport.pointed.emit("     ".join(parts + [f"{value:+.5f}" for value in values]))


class OverviewStrip(Strip):
    """The whole file, with the part in view as a frame that can be dragged."""

    def __init__(self, monitor: Monitor, viewport: Viewport, waveforms: Waveforms) -> None:
        super().__init__(monitor, viewport, "Overview")
        self.setToolTip("The whole file. Drag to move the view; double-click to see all of it.")
        self.setFixedHeight(22)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._picture = WaveformPicture(waveforms)
        self._picture.arrived.connect(self.update)
        self._grip = 0.0

    def extent(self) -> tuple[float, float]:
        return 0, self.viewport.length

    def request(self) -> None:
        _request(self, self._picture)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.request()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.panel))
            painter.setClipRect(event.rect() & self.picture_rect)
            if waveform := self._picture.waveform:
                _paint_waveform(painter, self, waveform, QColor(theme.waveform))
            self.paint_time_selection(painter, 40)
            self.paint_playhead(painter, theme.text)
            left, right = self.x_of(self.viewport.start), self.x_of(self.viewport.stop)
            shade = QColor(theme.panel)
            shade.setAlpha(150)
            painter.fillRect(QRectF(0, 0, left, self.height()), shade)
            painter.fillRect(QRectF(right, 0, self.width(), self.height()), shade)
            painter.setPen(QColor(theme.accent if right - left < self.width() - GUTTER else theme.line))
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
