"""What a lane's spectrogram and its waveform share: the focus, the menu, the markers' lines, and dimming."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QFocusEvent, QKeyEvent, QPainter, QPen, QResizeEvent

from workbench.app.events import Event
from workbench.app.monitor import Monitor, Selection
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.ui.theme import current_theme
from workbench.ui.timeline.strip import GRAB_DISTANCE, GUTTER, Strip

DIM_AFTER_S = 0.25
"""Pictures that are replaced sooner than this would only flicker."""
_SILENCE = QColor(16, 17, 20, 170)
_MARKER_LINE = QColor(255, 255, 255, 130)


@dataclass(frozen=True)
class Spot:
    """Where in a lane its menu was asked for."""

    address: str
    """The lane's."""
    seconds: float
    hertz: float
    """It is 0 on a waveform, whose menu has no entries that need it."""
    selection: Selection | None
    """The selection, with this lane's address, if the spot lies within its time. Start and stop are in samples."""


class LanePart(Strip):
    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport, name: str, address: str) -> None:
        super().__init__(monitor, viewport, name, address)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.session = session
        self.menu_wanted: Event[[Spot, QPoint]] = Event()
        """With the place on the screen at which the menu opens."""
        self.resized: Event[[]] = Event()
        self.is_silenced = False
        self._framed = False

    @property
    def collapsed(self) -> bool:
        return self.viewport.is_collapsed(self.address)

    def hertz_at(self, y: float) -> float:
        return 0.0

    def middle_y(self) -> float:
        """The height at which the keyboard opens the menu."""
        return self.height() / 2

    def paint_silence(self, painter: QPainter) -> None:
        if self.is_silenced:
            painter.fillRect(self.picture_rect, _SILENCE)

    def paint_markers(self, painter: QPainter) -> None:
        painter.setPen(QPen(_MARKER_LINE, 1, Qt.PenStyle.DotLine))
        for marker in self.session.project.markers:
            x = int(self.visible_x(self.viewport.sample_of(marker.time_s)))
            if GUTTER <= x < self.width():
                painter.drawLine(x, 0, x, self.height())

    def paint_focus(self, painter: QPainter) -> None:
        if self._framed and self.hasFocus():
            painter.setPen(QPen(QColor(current_theme().accent), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.picture_rect.adjusted(1, 1, -1, -1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.viewport.pointed.emit("")

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Only those who came by the keyboard need to be shown where they are."""
        if event.reason() not in (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason):
            self._framed = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_F10 and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            # This is for lack of a Menu key.
            self.contextMenuEvent(QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint()))
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_pointer = event.reason() == QContextMenuEvent.Reason.Mouse
        point = QPointF(event.pos()) if by_pointer else self._keyboard_point()
        if self.collapsed or (by_pointer and point.x() < GUTTER):
            return
        selection = self.monitor.selection
        if selection and by_pointer:
            left, right = self.x_of(selection.start) - GRAB_DISTANCE, self.x_of(selection.stop) + GRAB_DISTANCE
            selection = selection if left <= point.x() <= right else None
        seconds = min(max(self.sample_at(point.x()), 0), self.viewport.length) / self.viewport.rate
        if selection and selection.address != self.address:  # Here it shows without its band.
            selection = replace(selection, band=None, address=self.address)
        spot = Spot(self.address, seconds, self.hertz_at(point.y()), selection)
        x = min(max(point.x(), GUTTER), self.width())
        self.menu_wanted.emit(spot, self.mapToGlobal(QPointF(x, point.y())).toPoint())

    def _keyboard_point(self) -> QPointF:
        """Return the middle of the selection, or else of the playhead."""
        selection = self.monitor.selection
        sample = (selection.start + selection.stop) / 2 if selection else self.monitor.player.position
        return QPointF(self.x_of(sample), self.middle_y())
