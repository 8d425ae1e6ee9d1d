"""The time ruler with bars and beats below the times, and the choice of what edges snap to."""

import math

from PySide6.QtGui import QColor, QPainter, QPaintEvent

from workbench.app.beats import SNAPS, Beats
from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.project.beat_grid import BeatGrid
from workbench.ui.theme import current_theme
from workbench.ui.timeline.rulers import Ruler
from workbench.ui.widgets.basics import Picker

_BARS_HEIGHT = 13
_BEAT_HEIGHT = 5
_MIN_BEAT_PIXELS = 6
_MIN_BAR_PIXELS = 34


class BeatRuler(Ruler):
    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport, beats: Beats) -> None:
        super().__init__(session, monitor, viewport)
        self._beats = beats
        # The room is kept from the start, so that the lanes stay put when the grid arrives.
        self.setFixedHeight(self.height() + _BARS_HEIGHT)
        beats.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.session.rendition and (grid := self._beats.grid):
            with QPainter(self) as painter:
                painter.setClipRect(event.rect() & self.picture_rect)
                self._paint_grid(painter, grid)

    def _paint_grid(self, painter: QPainter, grid: BeatGrid) -> None:
        """Zoomed out, the beats are left away, and then all but every second, fourth or eighth bar."""
        theme, rate, bottom = current_theme(), self.viewport.rate, self.height()
        origin, per_bar = grid.first_downbeat, grid.beats_per_bar
        first, last = (grid.beat_at(sample / rate) - origin for sample in self.extent())
        beat_pixels = self.picture_rect.width() / (last - first)
        numbered = per_bar * 2 ** max(0, math.ceil(math.log2(_MIN_BAR_PIXELS / (per_bar * beat_pixels))))
        step = 1 if beat_pixels >= _MIN_BEAT_PIXELS else numbered
        painter.setPen(QColor(theme.text))
        for beat in range(math.ceil(first / step - 0.25) * step, math.floor(last) + 1, step):
            x = max(int(self.visible_x(grid.time_of(origin + beat) * rate)), self.picture_rect.left() - 10)
            height = _BARS_HEIGHT if beat % per_bar == 0 else _BEAT_HEIGHT
            painter.fillRect(x, bottom - height, 1, height, QColor(theme.muted))
            if beat % numbered == 0 and x >= self.picture_rect.left() - 3:
                painter.drawText(x + 4, bottom - _BEAT_HEIGHT + 1, str(beat // per_bar + 1))


def snap_picker(beats: Beats) -> Picker:
    options = {snap: f"Snap: {text}" for snap, text in SNAPS.items()}
    picker = Picker("Snap", options, beats.snap_to, "What the edges of selections, loops and regions jump to.")

    def refresh() -> None:
        picker.choose(beats.snap)
        picker.setEnabled(beats.can_snap)

    beats.changed.connect(refresh)
    refresh()
    return picker
