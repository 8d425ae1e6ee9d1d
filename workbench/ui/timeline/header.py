"""The controls at the left of a lane."""

from collections.abc import Callable, Hashable
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QColor, QDrag, QGuiApplication, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from workbench.app.monitor import Monitor
from workbench.app.session import Notice, Session
from workbench.app.stem_colours import StemColours
from workbench.app.viewport import Viewport
from workbench.core.parameters import Number
from workbench.project.model import LOUDEST_GAIN_DB, QUIETEST_GAIN_DB
from workbench.project.steps import MIXTURE
from workbench.ui.theme import current_theme
from workbench.ui.timeline.pan_slider import PanSlider
from workbench.ui.widgets.bar import Meter
from workbench.ui.widgets.basics import STRETCH, Button, Check, column, describe, label, row, set_role, toggle
from workbench.ui.widgets.number import InlineEdit, NumberEdit, Slider

WIDTH = 132
_GAIN = Number(
    "Gain", "How loud this stem plays. Exported stems are not affected.", QUIETEST_GAIN_DB, LOUDEST_GAIN_DB, unit="dB"
)


class DragHandle(QLabel):
    """Drags the stem out as a file. The drag begins once the file is written, so that no drop finds half of it."""

    def __init__(self, dragged: Callable[[], object]) -> None:
        super().__init__("⠿")
        describe(
            self,
            "Drag out as a file",
            "Drag this into a DAW or a folder, to get the stem as a WAV file: the selected time, or else all of it.",
        )
        set_role(self, "muted")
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


class Header(QWidget):
    def __init__(self, session: Session, viewport: Viewport, address: str) -> None:
        super().__init__()
        self.session, self.viewport, self.address = session, viewport, address
        self.setFixedWidth(WIDTH)
        self.fold = Button("▾", self._toggle_fold, "Collapse or expand this lane.", "flat", "Collapse")
        self.body = QWidget()

    def _toggle_fold(self) -> None:
        self.viewport.restyle(collapsed=self.viewport.collapsed ^ {self.address})

    def refresh(self) -> None:
        collapsed = self.address in self.viewport.collapsed
        self.fold.setText("▸" if collapsed else "▾")
        self.body.setVisible(not collapsed)


class MixtureHeader(Header):
    def __init__(self, session: Session, viewport: Viewport) -> None:
        super().__init__(session, viewport, MIXTURE)
        help = "Colour the mixture by the stem that dominates each place."
        self.by_stem = Check("By stem", lambda wanted: viewport.restyle(by_stem=wanted), help)
        self.body.setLayout(row(self.by_stem, margin=5))
        self.setLayout(
            column(row(self.fold, label("mixture", "heading"), STRETCH, spacing=0), self.body, STRETCH, spacing=0)
        )
        self.setContentsMargins(5, 0, 0, 0)

    def refresh(self) -> None:
        super().refresh()
        rendition = self.session.rendition
        self.by_stem.setChecked(self.viewport.by_stem)
        self.by_stem.setVisible(bool(rendition and rendition.lanes))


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
        self.name = InlineEdit(
            "Stem name", lambda text: session.edit(session.project.renaming(self.address, text)), "Click to rename."
        )
        self.name.setMaxLength(100)
        self.mute = toggle("M", lambda on: self._change(muted=on), "Mute this stem.", "small", "Mute")
        self.solo = toggle(
            "S", lambda on: self._change(solo=on), "Hear only the soloed stems. Keys 1–9 solo one.", "solo", "Solo"
        )
        self.gain_field, self.gain = NumberEdit(_GAIN, self._set_gain), Slider(_GAIN, 0.0, self._set_gain)
        self.pan = PanSlider(self._set_pan)
        self.meter, self.handle = Meter("Level meter", "The stem's peak level as heard"), DragHandle(dragged)
        self.body.setLayout(
            column(
                row(self.mute, self.solo, self.gain_field, spacing=3), row(self.gain, self.pan), self.meter, spacing=1
            )
        )
        self.body.setContentsMargins(4, 0, 0, 0)
        self.setLayout(column(row(self.fold, self.name, self.handle, spacing=0), self.body, STRETCH, spacing=1))
        self.setContentsMargins(5, 0, 2, 0)
        self._colour = QColor()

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
        colour = current_theme().ink(self.colours.of(self.address))
        self.name.show_value(rendition.names.get(self.address, "") if rendition else "")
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
            painter.fillRect(0, 0, 3, self.height(), self._colour)
