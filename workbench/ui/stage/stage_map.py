"""The stage from above, on which sounds and the listener are dragged, wheeled and keyed about."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from workbench.app.cast import LISTENER, Cast
from workbench.app.monitor import Monitor
from workbench.app.stem_colours import StemColours
from workbench.project.stage import Listener, Place
from workbench.ui.stage import drawing, moves
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import CONFIRM_KEYS, describe
from workbench.ui.widgets.timing import single_shot

_HANDLE = "listener/facing"
_MIN_REACH_M = 2.4
_GLOW_RANGE_DB = 42
_GLOW_FALL = 0.04
_HINT = "Drag a sound or the head.\nThe wheel raises a sound."
_HELP = (
    "Drag a sound to place it, and turn the wheel to raise it. Drag the head to walk, and the ring before its nose to "
    "turn; double-click it to go back. Keys: Enter selects the next; ← → turn; ↑ ↓ move; Page Up and Down raise; "
    "Shift+← → step sideways."
)


class StageMap(QWidget):
    def __init__(self, cast: Cast, monitor: Monitor, colours: StemColours) -> None:
        super().__init__()
        describe(self, "Stage, seen from above", _HELP)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self._cast, self._staging = cast, cast.staging
        self._monitor, self._colours = monitor, colours
        self._reach_m = _MIN_REACH_M
        self._glows: dict[str, float] = {}
        self._orbit_time = 0.0
        self._held: tuple[str, QPointF, Place | None] | None = None
        """What is being dragged, where it is from the pointer, and the place that it had."""
        self._gesture = object()
        self._wheel_rest = single_shot(self, 500, self._end_gesture)
        cast.changed.connect(self._refit)
        monitor.ticked.connect(self._animate)

    @property
    def view(self) -> drawing.Projection:
        return drawing.Projection(QRectF(self.rect()), self._reach_m)

    def spots(self) -> dict[str, QPointF]:
        """Where each thing that can be dragged is drawn."""
        scene, view = self._staging.scene, self.view
        head = view.pixel((scene.listener.ahead_m, scene.listener.left_m))
        ahead, left = moves.on_floor(scene.listener.facing_deg, drawing.HANDLE_DISTANCE * view.puck_radius)
        sounds = {address: view.pixel(self._standing(place)) for address, place in scene.places.items()}
        return {**sounds, LISTENER: head, _HANDLE: head - QPointF(left, ahead)}

    def _standing(self, place: Place) -> moves.Floor:
        return moves.on_floor(self._cast.azimuth_now(place), moves.floor_radius(place))

    def _refit(self) -> None:
        """Zoom to hold everyone, but not during a drag, in which the floor would slide from under the pointer."""
        if not self._held:
            scene = self._staging.scene
            radii = [math.hypot(scene.listener.ahead_m, scene.listener.left_m)]
            farthest = max(radii + [moves.floor_radius(place) for place in scene.places.values()])
            self._reach_m = _MIN_REACH_M * 1.5 ** max(
                0, math.ceil(math.log(farthest / _MIN_REACH_M / 0.92 + 1e-9, 1.5))
            )
        self.update()

    def _animate(self) -> None:
        if not self.isVisible():
            return
        peaks, places = self._monitor.player.status.peaks, self._staging.scene.places
        glows = {}
        for address in places:
            level = 1 + 20 * math.log10(peaks.get(address, 0) + 1e-9) / _GLOW_RANGE_DB
            glows[address] = max(0, min(level, 1), self._glows.get(address, 0) - _GLOW_FALL)
        orbit_time = self._cast.seconds if any(place.orbit_deg_s for place in places.values()) else 0.0
        if (glows, orbit_time) != (self._glows, self._orbit_time):
            self._glows, self._orbit_time = glows, orbit_time
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        scene, view, spots, theme = self._staging.scene, self.view, self.spots(), current_theme()
        gains, selected = self._staging.gains, self._cast.selected
        pucks = [self._puck(a, place, spots[a], bool(gains[a]), scene.listener) for a, place in scene.places.items()]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = QFont(self.font())
            font.setPointSizeF(0.88 * font.pointSizeF())
            painter.setFont(font)
            drawing.paint_floor(painter, view, theme)
            if not self._staging.stage.places and scene.listener == Listener():
                drawing.paint_hint(painter, _HINT, view, theme)
            if self.hasFocus():
                painter.setPen(drawing.faded(theme.accent, 0.7))
                painter.drawArc(QRectF(view.pixel((view.reach_m,) * 2), view.pixel((-view.reach_m,) * 2)), 0, 5760)
            drawing.paint_head(painter, spots[LISTENER], scene.listener.facing_deg, selected == LISTENER, view, theme)
            for puck in sorted(pucks, key=lambda puck: puck.selected):
                drawing.paint_puck(painter, puck, view, theme)
            drawing.paint_names(painter, pucks, spots[LISTENER], view)

    def _puck(self, address: str, place: Place, centre: QPointF, audible: bool, listener: Listener) -> drawing.Puck:
        cast, here, there = self._cast, (listener.ahead_m, listener.left_m), self._standing(place)
        bearing, radius = moves.bearing_deg(there, here), math.dist(there, here)
        offsets = [place.width_deg * (step / 24 - 0.5) for step in range(25)] if place.width_deg else []
        return drawing.Puck(
            centre,
            cast.name(address),
            current_theme().ink(self._colours.of(address)),
            self._glows.get(address, 0),
            audible,
            address == cast.selected,
            place.elevation_deg,
            bool(place.orbit_deg_s),
            [self.view.pixel(moves.on_floor(bearing + offset, radius, here)) for offset in offsets],
        )

    def _under(self, pixel: QPointF) -> str | None:
        """Return what is at this pixel. Of several things there, the selected one wins, since it is drawn on top."""
        distances = {name: math.hypot((spot - pixel).x(), (spot - pixel).y()) for name, spot in self.spots().items()}
        nearest = min(distances, key=lambda name: distances[name] - (name == self._cast.selected))
        return nearest if distances[nearest] <= self.view.puck_radius + 7 else None

    def _end_gesture(self) -> None:
        self._gesture = object()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (name := self._under(event.position())):
            self._end_gesture()
            self._held = name, self.spots()[name] - event.position(), self._staging.scene.places.get(name)
            self._cast.select(LISTENER if name == _HANDLE else name)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._held:
            self.setCursor(
                Qt.CursorShape.OpenHandCursor if self._under(event.position()) else Qt.CursorShape.ArrowCursor
            )
            return
        name, offset, place = self._held
        point, listener = self.view.floor(event.position() + offset), self._staging.stage.listener
        if place:
            self._cast.move(name, moves.dragged(place, point), self._gesture)
        elif name == LISTENER:
            self._cast.move(LISTENER, moves.walked(point), self._gesture)
        else:
            facing = round(moves.bearing_deg(point, (listener.ahead_m, listener.left_m)))
            self._cast.move(LISTENER, {"facing_deg": facing}, self._gesture)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None
        self._end_gesture()
        self._refit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._under(event.position()) in (LISTENER, _HANDLE):
            self._cast.move(LISTENER, Listener().values())

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A sound that rises moves out from under the pointer, so the wheel keeps to the one that it began on."""
        cast, steps, scene = self._cast, event.angleDelta().y() / 120, self._staging.scene
        if not self._wheel_rest.isActive() and (name := self._under(event.position())):
            cast.select(LISTENER if name == _HANDLE else name)
        self._wheel_rest.start()
        place = scene.places.get(cast.selected)
        changes = moves.raised(place, steps) if place else moves.turned(scene.listener, steps)
        cast.move(cast.selected, changes, self._gesture)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.key() in moves.KEYS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cast, key, scene = self._cast, Qt.Key(event.key()), self._staging.scene
        if not event.isAutoRepeat():
            self._end_gesture()
        if key in CONFIRM_KEYS:
            members = [*scene.places, LISTENER]
            cast.select(members[(members.index(cast.selected) + 1) % len(members)])
        elif key not in moves.KEYS:
            super().keyPressEvent(event)
        elif place := scene.places.get(cast.selected):
            cast.move(cast.selected, moves.sound_keyed(place, cast.azimuth_now(place), key), self._gesture)
        else:
            sidestep = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            cast.move(LISTENER, moves.listener_keyed(scene.listener, key, sidestep), self._gesture)
