"""The bar along the top: open, play, what to hear, volume and export."""

import time
from collections.abc import Callable, Hashable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolBar, QWidget

from workbench.app.monitor import Alone, Binaural, Lanes, Monitor, Patch
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.core.messages import clock
from workbench.core.parameters import Number
from workbench.project.steps import MIXTURE
from workbench.ui.shell.file_commands import FileCommands
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import STRETCH, Button, describe, label, row, set_role, toggle
from workbench.ui.widgets.number import NumberEdit, Slider

_VOLUME = Number("Volume", "The level of playback only.", -48, 6, unit="dB")
_CLIP_LIGHT_S = 1.0
_SHAPES = {
    "play": [[(4, 2), (14, 8), (4, 14)]],
    "pause": [[(3, 2), (7, 2), (7, 14), (3, 14)], [(9, 2), (13, 2), (13, 14), (9, 14)]],
    "start": [[(3, 3), (5, 3), (5, 13), (3, 13)], [(13, 3), (5, 8), (13, 13)]],
}


def _icon(shape: str, colour: str) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        for polygon in _SHAPES[shape]:
            painter.drawPolygon([QPointF(4 * x, 4 * y) for x, y in polygon])
    return QIcon(pixmap)


class Transport(QToolBar):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        viewport: Viewport,
        files: FileCommands,
        export: Callable[[], object],
        compare: QWidget,
    ) -> None:
        super().__init__("Transport", movable=False)
        self.setObjectName("transport")
        self.toggleViewAction().setVisible(False)
        self._session, self._monitor = session, monitor
        self._home = Button("", viewport.go_to_start, "To the start (Home)", name="To the start")
        self.play = Button("", viewport.toggle_play, "Play or pause (Space)", "primary", "Play")
        self.play.setFixedWidth(52)
        self.loop = toggle("Loop", monitor.set_looping, "Loop the selection, or else the whole file (L)")
        self.clock, self._length = label("", "clock"), label("", "muted")
        self.clock.setAccessibleName("Position")
        self.stems = toggle(
            "Stems", lambda _: monitor.hear_binaural(False), "Hear the lanes with their gain, mute and solo"
        )
        self.mixture = toggle("Mixture", lambda _: monitor.hear(MIXTURE), "Hear the untouched mixture (0)")
        self.binaural = toggle("Binaural", monitor.hear_binaural, "Hear the lanes from the stage, on headphones")
        self.selection = toggle("Selection", monitor.hear_selection, "Hear only the selected time and frequencies (H)")
        self.hear = row(label("Hear", "muted"), self.stems, self.mixture, self.binaural, self.selection, spacing=4)
        self.volume, self._volume_field = Slider(_VOLUME, 0.0, self._set_volume), NumberEdit(_VOLUME, self._set_volume)
        self.volume.setFixedWidth(56)
        self._volume_field.setFixedWidth(62)
        self._volume_field.show_number(0)
        self.clip = label(" CLIP ", "muted")
        describe(self.clip, "Clip light", "Lights while the mix is over full scale and the limiter turns it down.")
        self.clip.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.export = Button("Export…", export, "Write stems or the mix to files (Ctrl+E)", "primary")

        self._for_audio = QWidget()
        playing = (self._home, self.play, self.loop, self.clock, self._length)
        level = (self.volume, self._volume_field, self.clip)
        self._for_audio.setLayout(
            row(STRETCH, *playing, STRETCH, self.hear, STRETCH, compare, STRETCH, *level, STRETCH, self.export)
        )
        self._for_audio.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._save = Button("Save", files.save, "Save the project (Ctrl+S)")
        for widget in (
            Button("Open", files.open, "Open a song, a project or stems (Ctrl+O)"),
            self._save,
            self._for_audio,
        ):
            self.addWidget(widget)
        self._limited, self._lit_until = 0, 0.0
        self._icons: object = None
        monitor.changed.connect(self._refresh)
        monitor.ticked.connect(self._tick)
        self._refresh()
        self._tick()

    def _set_volume(self, gain_db: float, gesture: Hashable) -> None:
        self._monitor.player.set_volume(10 ** (gain_db / 20))
        self.volume.show_value(gain_db)
        self._volume_field.show_number(gain_db)

    def _refresh(self) -> None:
        monitor, rendition = self._monitor, self._session.rendition
        for widget in (self._for_audio, self._save):
            widget.setEnabled(rendition is not None)
        heard, has_stems = monitor.heard, bool(rendition and rendition.lanes)
        self.loop.setChecked(monitor.looping)
        self.stems.setEnabled(has_stems)
        self.stems.setChecked(heard == Lanes() and has_stems)
        self.mixture.setChecked(isinstance(heard, Lanes | Alone) and tuple(monitor.gains) == (MIXTURE,))
        self.binaural.setChecked(heard == Binaural())
        self.selection.setEnabled(monitor.selection is not None)
        self.selection.setChecked(isinstance(heard, Patch))
        length = clock(rendition.mixture.length / rendition.mixture.rate if rendition else 0)
        self._length.setText(f"/ {length}")
        self.clock.ensurePolished()
        # A fixed size spares the whole bar a new layout at every tick.
        self.clock.setFixedSize(self.clock.fontMetrics().horizontalAdvance(f" {length}"), 26)

    def _tick(self) -> None:
        player, rendition, theme = self._monitor.player, self._session.rendition, current_theme()
        self.clock.setText(clock(player.position / rendition.mixture.rate if rendition else 0))
        if (icons := (self._monitor.playing, theme)) != self._icons:
            self._icons = icons
            self.play.setIcon(_icon("pause" if self._monitor.playing else "play", theme.on_accent))
            self.play.setAccessibleName("Pause" if self._monitor.playing else "Play")
            self._home.setIcon(_icon("start", theme.text))
        if player.status.limited > self._limited:
            self._lit_until = time.monotonic() + _CLIP_LIGHT_S
        self._limited = player.status.limited
        set_role(self.clip, "lit" if time.monotonic() < self._lit_until else "unlit")
