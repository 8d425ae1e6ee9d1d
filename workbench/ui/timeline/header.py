"""The controls at the left of a lane."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QDrag,
    QGuiApplication,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QLayout, QMenu, QSizePolicy, QWidget

from workbench.app.events import Event
from workbench.app.lane_layout import LOOKS
from workbench.app.monitor import Monitor
from workbench.app.session import Notice, Session
from workbench.app.stem_colours import StemColours
from workbench.app.viewport import Viewport
from workbench.core.parameters import Number
from workbench.project.model import LOUDEST_GAIN_DB, QUIETEST_GAIN_DB
from workbench.ui.theme import current_theme
from workbench.ui.timeline.pan_slider import PanSlider
from workbench.ui.widgets.bar import Meter
from workbench.ui.widgets.basics import STRETCH, Picker, column, row, set_role, tip, toggle
from workbench.ui.widgets.icons import IconButton
from workbench.ui.widgets.number import InlineEdit, NumberEdit, Slider

WIDTH = 148
GRIP_WIDTH = 7
_BUTTON_PIXELS = 21
_GAIN = Number(
    "Gain", "How loud this stem plays. Exported stems are not affected.", QUIETEST_GAIN_DB, LOUDEST_GAIN_DB, unit="dB"
)


class DragHandle(IconButton):
    """Drags the stem out as a file. The drag begins once the file is written, so that no drop finds half of it."""

    def __init__(self, dragged: Callable[[], object]) -> None:
        help = "Drag this into a DAW or a folder, to get the stem as a WAV file: the selected time, or else all of it."
        super().__init__("mdi6.file-export-outline", "Drag out as a file", None, help, _BUTTON_PIXELS)
        self.setObjectName("drag-handle")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._dragged = dragged
        self._pressed: QPoint | None = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and (event.position().toPoint() - self._pressed).manhattanLength() > 4:
            self._pressed = None
            self._dragged()


def drag_file(source: QWidget, session: Session, path: Path) -> None:
    if not QGuiApplication.mouseButtons() & Qt.MouseButton.LeftButton:
        session.noticed.emit(Notice(f"“{path.name}” is ready now. Drag it again.", fleeting=True))
        return
    drag, data = QDrag(source), QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    drag.setMimeData(data)
    drag.exec(Qt.DropAction.CopyAction)


class NameEdit(InlineEdit):
    """A name that is too long is shortened in the middle, since names often differ only at their ends."""

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.rect().adjusted(3, 0, -3, 0)
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, room.width())
        if self.hasFocus() or shown == self.text():
            super().paintEvent(event)
            return
        with QPainter(self) as painter:
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, shown)


class Header(QWidget):
    """It never makes its lane taller: controls that do not fit are left out. All of them are in a menu or panel too."""

    SPACING = 2

    def __init__(self, session: Session, viewport: Viewport, address: str) -> None:
        super().__init__()
        self.session, self.viewport, self.address = session, viewport, address
        self.height_stepped: Event[[int]] = Event()
        """With 1 for taller, and −1 for shorter."""
        self.setFixedWidth(WIDTH)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.setContentsMargins(GRIP_WIDTH, 0, 2, 0)
        self.fold = IconButton("mdi6.chevron-down", "Collapse or expand", self._toggle_fold, size=_BUTTON_PIXELS)
        help = "What this lane shows, its size and its place."
        self.more = IconButton("mdi6.dots-vertical", "Lane menu", self._show_menu, help, _BUTTON_PIXELS)
        self.restore = IconButton("mdi6.arrow-collapse", "Show all lanes", self._toggle_maximised, size=_BUTTON_PIXELS)
        self.restore.hide()
        self.look = Picker("Show as", LOOKS, self._show_as, "Show this lane as a spectrogram, a waveform or both (Y).")
        set_role(self.look, "slim")
        self.body = QWidget()
        self.body.setContentsMargins(3, 0, 0, 0)

    def set_title(self, title: QLayout) -> None:
        self.setLayout(column(title, self.body, STRETCH, spacing=0))

    def optional_controls(self) -> dict[QWidget, bool]:
        """From the most needed to the least, with whether each applies at present."""
        return {self.look: True}

    def add_own_entries(self, menu: QMenu) -> None:
        """Subclasses add to the lane's menu here."""

    def fixed_height(self) -> int:
        """The height of the controls that are always there."""
        return _BUTTON_PIXELS

    def refresh(self) -> None:
        collapsed, layout = self.viewport.is_collapsed(self.address), self.viewport.lanes
        self.fold.show_icon("mdi6.chevron-right" if collapsed else "mdi6.chevron-down")
        self.body.setVisible(not collapsed)
        self.restore.setVisible(layout.maximised == self.address)
        self.look.choose(layout.look(self.address))
        self._fit_controls()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_controls()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._toggle_maximised()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._menu().popup(event.globalPos())

    def _fit_controls(self) -> None:
        room = self.height() - self.fixed_height()
        for control, applies in self.optional_controls().items():
            if applies:
                room -= control.sizeHint().height() + self.SPACING
            control.setVisible(applies and room >= -self.SPACING)

    def _toggle_fold(self) -> None:
        is_collapsed = self.viewport.is_collapsed(self.address)
        self.viewport.lanes.maximise(None)
        others = self.viewport.collapsed - {self.address}
        self.viewport.restyle(collapsed=others if is_collapsed else others | {self.address})

    def _toggle_maximised(self) -> None:
        self.viewport.lanes.toggle_maximised(self.address)

    def _show_as(self, look: str) -> None:
        self.viewport.lanes.show_as(self.address, look)

    def _show_menu(self) -> None:
        self._menu().popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _menu(self) -> QMenu:
        layout, address = self.viewport.lanes, self.address
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for look, text in LOOKS.items():
            action = menu.addAction(text, partial(self._show_as, look))
            action.setCheckable(True)
            action.setChecked(look == layout.look(address))
        self.add_own_entries(menu)
        menu.addSeparator()
        menu.addAction("Show all lanes\tShift+M" if layout.maximised else "Maximise\tShift+M", self._toggle_maximised)
        if layout.maximised:
            return menu
        if not self.viewport.is_collapsed(address):
            menu.addAction("Taller\tAlt+↓", partial(self.height_stepped.emit, 1))
            menu.addAction("Shorter\tAlt+↑", partial(self.height_stepped.emit, -1))
        if layout.arrangement.heights:
            menu.addAction("Fit all lanes to the window", layout.fit)
        if address in layout.stems[1:]:
            menu.addAction("Move up\tCtrl+↑", partial(layout.shift, address, -1))
        if address in layout.stems[:-1]:
            menu.addAction("Move down\tCtrl+↓", partial(layout.shift, address, 1))
        return menu


class StemHeader(Header):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        viewport: Viewport,
        colours: StemColours,
        address: str,
        dragged: Callable[[], object],
    ) -> None:
        super().__init__(session, viewport, address)
        self.monitor, self.colours = monitor, colours
        self.name = NameEdit("Stem name", lambda text: session.edit(session.project.renaming(self.address, text)))
        self.name.setMaxLength(100)
        self.setToolTip(tip("Drag up or down to move this lane. Double-click to maximise it."))
        self.mute = toggle("M", lambda on: self._change(muted=on), "Mute this stem.", "lane-mute", "Mute")
        self.solo = toggle(
            "S", lambda on: self._change(solo=on), "Hear only the soloed stems. Keys 1–9 solo one.", "lane-solo", "Solo"
        )
        self.gain_field, self.gain = NumberEdit(_GAIN, self._set_gain), Slider(_GAIN, 0.0, self._set_gain)
        self.pan = PanSlider(self._set_pan)
        self.meter, self.handle = Meter("Level meter", "The stem's peak level as heard"), DragHandle(dragged)
        buttons = row(self.mute, self.solo, self.gain_field, self.handle, spacing=3)
        controls = column(buttons, row(self.gain, self.pan), self.meter, spacing=1)
        self.body.setLayout(column(controls, self.look, spacing=2 * self.SPACING))
        self.set_title(row(self.fold, self.name, self.restore, self.more, spacing=0))
        self._controls = controls
        self._colour = QColor()
        self.dragged_to: Event[[QPoint]] = Event()
        """The user is moving the lane, and the pointer is at this place on the screen."""
        self.setMouseTracking(True)

    def fixed_height(self) -> int:
        return super().fixed_height() + self._controls.sizeHint().height() + 2 * self.SPACING

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """The lane is moved by its coloured bar, or by any free part of its header."""
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.dragged_to.emit(event.globalPosition().toPoint())
        elif event.position().x() < GRIP_WIDTH:
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            self.unsetCursor()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def _set_gain(self, gain_db: float, gesture: Hashable) -> None:
        self._change(gesture, gain_db=gain_db)

    def _set_pan(self, pan: float, gesture: Hashable) -> None:
        self._change(gesture, pan=pan)

    def _change(self, gesture: Hashable = None, **changes: object) -> None:
        self.session.edit(self.session.project.changing_fader(self.address, **changes), gesture)
        self.monitor.hear_lanes()

    def refresh(self) -> None:
        super().refresh()
        fader, rendition = self.session.project.fader(self.address), self.session.rendition
        theme = current_theme()
        is_silenced = self.monitor.is_silenced(self.address)
        colour = QColor(theme.faint) if is_silenced else theme.ink(self.colours.of(self.address))
        name = rendition.names.get(self.address, "") if rendition else ""
        self.name.show_value(name)
        self.name.setToolTip(tip(f"{name}. Click to rename it."))
        self.mute.setChecked(fader.muted)
        self.solo.setChecked(fader.solo)
        self.pan.show_pan(fader.pan)
        self.gain.show_value(fader.gain_db)
        self.gain_field.show_number(fader.gain_db)
        if colour != self._colour:
            self._colour = self.meter.colour = colour
            self.name.setStyleSheet(f"color: {colour.name()}; font-weight: bold")
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, 0, GRIP_WIDTH - 1, self.height(), self._colour)
            for offset in (-5, -1, 3):
                painter.fillRect(2, self.height() // 2 + offset, 2, 2, QColor(current_theme().panel))
