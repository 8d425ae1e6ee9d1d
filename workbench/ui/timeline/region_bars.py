"""The bars under the ruler: a row for each step that has regions. They can be selected, moved, resized and deleted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu

from workbench.app.monitor import Monitor
from workbench.app.regions import Regions
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.project.regions import SHORTEST_S, changed_labels, room_for, span_text
from workbench.project.steps import Region, Span, Step
from workbench.ui.theme import current_theme
from workbench.ui.timeline.strip import DRAG_THRESHOLD, GRAB_DISTANCE, GUTTER, Strip
from workbench.ui.widgets.basics import ARROWS, CONFIRM_KEYS, tip
from workbench.ui.widgets.number import RESET_KEYS

KEYS = {
    "Enter, ↑ ↓": "Next or previous region",
    "← →": "Move it",
    "Shift+← →": "Move its end",
    "Ctrl+← →": "Move its start",
    "Delete": "Delete it",
}
_ROW_HEIGHT = 17
_MIN_WIDTH = 5.0
_KEY_STEPS_IN_VIEW = 100

Grip = Literal["start", "stop", "whole"]


@dataclass(frozen=True)
class _Bar:
    step: Step
    number: int
    """The step's, counted from 1."""
    row: int
    region: Region

    @property
    def text(self) -> str:
        what = "off" if self.region.off else ", ".join(changed_labels(self.step, self.region))
        return f"Step {self.number}: {what}"

    def edge_s(self, grip: Grip) -> float:
        """The edge that leads, and snaps, when this part is moved."""
        return self.region.stop_s if grip == "stop" else self.region.start_s

    def dragged(self, grip: Grip, reached_s: float, end_s: float) -> Span:
        """Where the region lies once that edge has reached this time. It stops at its neighbours and the ends."""
        (start_s, stop_s), (earliest_s, latest_s) = self.region.span, room_for(self.step, self.region, end_s)
        if grip == "start":
            return max(min(reached_s, stop_s - SHORTEST_S), earliest_s), stop_s
        if grip == "stop":
            return start_s, min(max(reached_s, start_s + SHORTEST_S), latest_s)
        shift_s = min(max(reached_s - start_s, earliest_s - start_s), latest_s - stop_s)
        return max(start_s + shift_s, earliest_s), min(stop_s + shift_s, latest_s)


@dataclass
class _Drag:
    bar: _Bar
    grip: Grip
    pressed_x: float
    span: Span | None = None
    """Where the bar is drawn, once it has moved."""


class RegionBars(Strip):
    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport, regions: Regions) -> None:
        super().__init__(monitor, viewport, "Regions")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._session, self._regions = session, regions
        self._drag: _Drag | None = None
        self._key_gesture = object()

    def refresh(self) -> None:
        self.setFixedHeight(_ROW_HEIGHT * len({bar.row for bar in self._bars()}))
        self.update()

    def _bars(self) -> Iterator[_Bar]:
        numbered = [(number, step) for number, step in enumerate(self._session.project.steps, 1) if step.regions]
        for row, (number, step) in enumerate(numbered):
            for region in step.regions:
                yield _Bar(step, number, row, region)

    def _chosen(self) -> _Bar | None:
        """The bar of the selected step's region that the settings act on."""
        selected_id = self._session.project.selected_step_id
        bars = [bar for bar in self._bars() if bar.step.id == selected_id]
        span = self._regions.span(bars[0].step) if bars else None
        return next((bar for bar in bars if bar.region.span == span), None)

    def rect_of(self, row: int, span: Span) -> QRectF:
        left, right = (self.visible_x(edge * self.viewport.rate) for edge in span)
        return QRectF(left, row * _ROW_HEIGHT + 1, max(_MIN_WIDTH, right - left), _ROW_HEIGHT - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, drag, chosen = current_theme(), self._drag, self._chosen()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.panel))
            painter.setClipRect(event.rect() & self.picture_rect)
            if self.hasFocus():
                painter.fillRect(self.picture_rect, QColor(theme.card))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for bar in self._bars():
                box = self.rect_of(bar.row, drag.span if drag and drag.span and drag.bar == bar else bar.region.span)
                is_chosen = bar == chosen
                painter.setPen(QColor(theme.muted if bar.region.off else theme.accent))
                resting = theme.control if bar.region.off else theme.selected
                painter.setBrush(QColor(theme.accent if is_chosen else resting))
                painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)
                box.setLeft(max(box.left(), GUTTER) + 5)
                text = painter.fontMetrics().elidedText(bar.text, Qt.TextElideMode.ElideRight, int(box.width()) - 3)
                painter.setPen(QColor(theme.on_accent if is_chosen else theme.text))
                painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
            self.paint_playhead(painter, theme.text)

    def _grip_at(self, point: QPointF) -> tuple[_Bar, Grip] | None:
        for bar in self._bars():
            box = self.rect_of(bar.row, bar.region.span)
            if point.x() >= GUTTER and box.adjusted(-1, -1, 1, 1).contains(point):
                reach = min(GRAB_DISTANCE, box.width() / 4)
                if point.x() <= box.left() + reach:
                    return bar, "start"
                return bar, "stop" if point.x() >= box.right() - reach else "whole"
        return None

    def hover(self, point: QPointF) -> None:
        if not (found := self._grip_at(point)):
            self.setToolTip("")
            super().hover(point)
            return
        bar, grip = found
        self.setCursor(Qt.CursorShape.OpenHandCursor if grip == "whole" else Qt.CursorShape.SizeHorCursor)
        self.setToolTip(
            tip(f"{span_text(bar.region.span)}. {bar.text}. Drag it or its ends; right-click to delete it.")
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (found := self._grip_at(event.position())):
            self._drag = _Drag(*found, event.position().x())
            self._select(self._drag.bar)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (drag := self._drag):
            super().mouseMoveEvent(event)
            return
        shift_x, rate = event.position().x() - drag.pressed_x, self.viewport.rate
        if drag.span or abs(shift_x) >= DRAG_THRESHOLD:
            reached_s = self._whole_sample(self.x_of(drag.bar.edge_s(drag.grip) * rate) + shift_x) / rate
            drag.span = drag.bar.dragged(drag.grip, reached_s, self.viewport.length / rate)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if not drag:
            super().mouseReleaseEvent(event)
        elif drag.span and drag.bar in self._bars():  # Undo may have taken the region away in the meantime.
            self._regions.move(drag.bar.step.id, drag.bar.region, drag.span)
        self.update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        found = self._grip_at(QPointF(event.pos()))
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        bar = self._chosen() if by_key else found and found[0]
        if not bar:
            return
        self._select(bar)
        region, target = bar.region, (bar.step.id, bar.region.span)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        switch = partial(self._regions.switch, *target, not region.off)
        menu.addAction("Switch the step on here" if region.off else "Switch the step off here", switch)
        if not region.off:
            menu.addAction("Use these settings everywhere", partial(self._regions.use_everywhere, *target))
        menu.addAction("Delete the region", partial(self._regions.clear, *target))
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        bars, key = list(self._bars()), Qt.Key(event.key())
        chosen = self._chosen()
        rightwards, upwards = ARROWS.get(key, (0, 0))
        if not event.isAutoRepeat():
            self._key_gesture = object()
        if bars and (upwards or key in CONFIRM_KEYS):
            bar = bars[(bars.index(chosen) + (-upwards or 1)) % len(bars)] if chosen else bars[0]
            self._select(bar)
            self.viewport.reveal(round(bar.region.start_s * self.viewport.rate))
        elif chosen and key in RESET_KEYS:
            self._regions.clear(chosen.step.id, chosen.region.span)
        elif chosen and rightwards:
            viewport, grip = self.viewport, _grip_of(event.modifiers())
            distance = rightwards * max(1, round(viewport.span / _KEY_STEPS_IN_VIEW))
            reached = viewport.snap.stepped(round(chosen.edge_s(grip) * viewport.rate), distance)
            span = chosen.dragged(grip, reached / viewport.rate, viewport.length / viewport.rate)
            self._regions.move(chosen.step.id, chosen.region, span, self._key_gesture)
        else:
            super().keyPressEvent(event)

    def _select(self, bar: _Bar) -> None:
        self._regions.select(bar.step.id, bar.region.span)


def _grip_of(modifiers: Qt.KeyboardModifier) -> Grip:
    if modifiers & Qt.KeyboardModifier.ControlModifier:
        return "start"
    return "stop" if modifiers & Qt.KeyboardModifier.ShiftModifier else "whole"
