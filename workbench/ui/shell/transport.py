"""The bar along the top: open, play, speed and pitch, what to hear, volume and export."""

from collections.abc import Callable, Hashable

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QSizePolicy, QToolBar, QWidget

from workbench.app.beats import Beats
from workbench.app.monitor import Alone, Binaural, Lanes, Monitor, Patch
from workbench.app.practising import Practising
from workbench.app.session import Session
from workbench.app.viewport import Viewport
from workbench.core.messages import clock
from workbench.core.parameters import Number
from workbench.project.practice import SEMITONES, SPEED_PERCENT
from workbench.project.steps import MIXTURE
from workbench.ui.compare.bar import CompareBar
from workbench.ui.practice.beat_dialog import BeatDialog
from workbench.ui.practice.stepper import Stepper
from workbench.ui.shell.file_commands import FileCommands
from workbench.ui.shell.master_meter import MasterMeter
from workbench.ui.widgets.basics import STRETCH, Button, label, row, set_role, toggle
from workbench.ui.widgets.icons import IconButton
from workbench.ui.widgets.number import NumberEdit, Slider

_VOLUME = Number("Volume", "The level of playback only.", -48, 6, unit="dB")
_WIDEST_BAR = "bar 188.8 · 188 bpm"
_GAP = 4


class _ShrinkingRow(QWidget):
    """Hides as many of its optional parts as it must. A tool bar would hide whatever comes last, and that is Export."""

    def __init__(self, layout: QLayout, optional: list[tuple[QWidget, ...]]) -> None:
        """The first of the `optional` groups are the first to go."""
        super().__init__()
        self._optional = optional
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def fit(self) -> None:
        for group in self._optional:
            for widget in group:
                widget.show()
        for group in self._optional:
            for layout in self.findChildren(QLayout):  # An inner layout would keep the size that it last worked out.
                layout.invalidate()
            if self.sizeHint().width() <= self.width():
                break
            for widget in group:
                widget.hide()


class Transport(QToolBar):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        viewport: Viewport,
        practising: Practising,
        beats: Beats,
        files: FileCommands,
        export: Callable[[], object],
        compare: CompareBar,
    ) -> None:
        super().__init__("Transport", movable=False)
        self.setObjectName("transport")
        self.toggleViewAction().setVisible(False)
        self._session, self._monitor, self._practising, self._beats = session, monitor, practising, beats
        self._beat_dialog: BeatDialog | None = None
        open_ = IconButton("mdi6.folder-open-outline", "Open", files.open, "Open a song, a project or stems (Ctrl+O)")
        save = IconButton("mdi6.content-save-outline", "Save project", files.save, "Save the project (Ctrl+S)")
        home = IconButton("mdi6.skip-previous", "To the start", viewport.go_to_start, "To the start (Home)")
        self.play = IconButton("mdi6.play", "Play", viewport.toggle_play, "Play or pause (Space)")
        set_role(self.play, "primary-icon")
        self.play.setFixedWidth(44)
        self.loop = toggle("Loop", monitor.set_looping, "Loop the selection, or else the whole file (L)")
        self.clock, self._length = label("", "clock"), label("", "muted")
        self.clock.setAccessibleName("Position")
        help = "The bar and beat at the playhead, and the tempo of the recording. Click to correct them."
        self.bar = Button("", self.show_beat_grid, help, "flat", "Beat grid")
        self.bar.setFixedWidth(self.fontMetrics().horizontalAdvance(_WIDEST_BAR) + 2)
        self.speed = Stepper(SPEED_PERCENT, 100, practising.set_percent, practising.step_speed, ("Slower", "Faster"))
        self.pitch = Stepper(SEMITONES, 0, practising.set_semitones, practising.step_pitch, ("Lower", "Higher"))
        self.stems = toggle(
            "Stems", lambda _: monitor.hear_binaural(False), "Hear the stems with their gain, pan, mute and solo"
        )
        self.mixture = toggle("Original", lambda _: monitor.hear(MIXTURE), "Hear the mixture, unseparated (0)")
        self.binaural = toggle("Binaural", monitor.hear_binaural, "Hear the stems around your head, on headphones (G)")
        self.selection = toggle("Selection", monitor.hear_selection, "Hear only the selected time and frequencies (H)")
        self.volume, self._volume_field = Slider(_VOLUME, 0.0, self._set_volume), NumberEdit(_VOLUME, self._set_volume)
        self.volume.setFixedWidth(56)
        self._volume_field.setFixedWidth(62)
        self._volume_field.show_number(0)
        self.meter = MasterMeter(monitor)
        self.export = Button("Export…", export, "Write stems or the mix to files (Ctrl+E)", "primary")

        # Without stems or a selection their buttons are absent, but keep their room so that nothing else moves.
        self._room_for_stems = QWidget()
        self._room_for_stems.setFixedSize(self.stems.sizeHint())
        selection_slot = QWidget()
        selection_slot.setLayout(row(self.selection))
        selection_slot.setFixedSize(self.selection.sizeHint())
        hear_title, volume_title = label("Hear", "muted"), label("Volume", "muted")
        self.hear = row(
            self._room_for_stems, hear_title, self.stems, self.mixture, self.binaural, selection_slot, spacing=3
        )
        layout = row(
            row(open_, save, spacing=0),
            STRETCH,
            row(home, self.play, self.loop, self.clock, self._length, self.bar, spacing=4),
            STRETCH,
            self.speed.line,
            self.pitch.line,
            STRETCH,
            self.hear,
            STRETCH,
            compare,
            STRETCH,
            row(volume_title, self.volume, self._volume_field, self.meter, spacing=4),
            self.export,
            spacing=_GAP,
        )
        # What goes is also in the menus.
        optional: list[tuple[QWidget, ...]] = [
            (self._length, self._volume_field),
            (compare.title,),
            (volume_title, hear_title),
            (selection_slot,),
            (open_, save),
            (compare,),
            (*self.speed.buttons, *self.pitch.buttons),
            (self.bar,),
            (home,),
        ]
        self._row = _ShrinkingRow(layout, optional)
        self.addWidget(self._row)
        self._for_audio = [
            *(save, home, self.play, self.loop, self.clock, self.bar, self.mixture, self.binaural, self.export),
            *(self.speed, *self.speed.buttons, self.pitch, *self.pitch.buttons),
        ]
        session.opened.connect(lambda _: self.meter.clear())
        session.edited.connect(self._show_practice)
        monitor.changed.connect(self._refresh)
        monitor.ticked.connect(self._tick)
        self._refresh()
        self._show_practice()
        self._tick()

    def show_beat_grid(self) -> None:
        self._beat_dialog = self._beat_dialog or BeatDialog(self._beats, self._monitor, self.window())
        self._beat_dialog.present()

    def _set_volume(self, gain_db: float, gesture: Hashable) -> None:
        self._monitor.player.set_volume(10 ** (gain_db / 20))
        self.volume.show_value(gain_db)
        self._volume_field.show_number(gain_db)

    def _show_practice(self) -> None:
        self.speed.show_number(self._practising.percent)
        self.pitch.show_number(self._practising.practice.semitones)

    def _refresh(self) -> None:
        monitor, rendition = self._monitor, self._session.rendition
        for widget in self._for_audio:
            widget.setEnabled(rendition is not None)
        heard, has_stems = monitor.heard, bool(rendition and rendition.lanes)
        self.loop.setChecked(monitor.looping)
        self.stems.setVisible(has_stems)
        self._room_for_stems.setVisible(not has_stems)
        self.stems.setChecked(heard == Lanes() and has_stems)
        self.mixture.setChecked(isinstance(heard, Lanes | Alone) and tuple(monitor.gains) == (MIXTURE,))
        self.binaural.setChecked(heard == Binaural())
        self.selection.setVisible(monitor.selection is not None)
        self.selection.setChecked(isinstance(heard, Patch))
        length = clock(rendition.mixture.length / rendition.mixture.rate if rendition else 0)
        if self._length.text() != f"/ {length}":
            self._length.setText(f"/ {length}")
            self.clock.ensurePolished()
            # A fixed size spares the whole bar a new layout at every tick.
            self.clock.setFixedSize(self.clock.fontMetrics().horizontalAdvance(f" {length}"), 26)
            self._row.fit()

    def _tick(self) -> None:
        playing, rendition = self._monitor.playing, self._session.rendition
        self.clock.setText(clock(self._monitor.player.position / rendition.mixture.rate if rendition else 0))
        self.play.show_icon("mdi6.pause" if playing else "mdi6.play")
        self.play.setAccessibleName("Pause" if playing else "Play")
        absence = "finding the beat…" if self._beats.is_finding else "no beat grid"
        self.bar.setText((self._beats.position_text() or absence) if rendition else "")
