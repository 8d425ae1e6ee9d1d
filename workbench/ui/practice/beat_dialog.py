"""Corrects the beat grid. The window stays usable, so that the ruler and the sound can be checked meanwhile."""

from PySide6.QtWidgets import QWidget

from workbench.app.beats import Beats
from workbench.app.monitor import Monitor
from workbench.project.beat_grid import BEATS_PER_BAR, SHIFT_MS, TEMPO
from workbench.ui.widgets.basics import STRETCH, Button, column, describe, label, row, set_role
from workbench.ui.widgets.focus import Dialog
from workbench.ui.widgets.number import NumberControl, NumberEdit
from workbench.ui.widgets.timing import keep_fresh

_WIDTH = 350


class BeatDialog(Dialog):
    def __init__(self, beats: Beats, monitor: Monitor, parent: QWidget) -> None:
        super().__init__("Beat grid", parent)
        self._beats = beats
        self.state = label("", "muted", wrap=True)
        self.state.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.tempo = NumberEdit(TEMPO, lambda bpm, _: beats.set_tempo(bpm))
        describe(self.tempo, TEMPO.label, TEMPO.help)
        set_role(self.tempo, "stepper")
        self.halve = Button("Half", beats.halve, "Count every other beat.")
        self.double = Button("Double", beats.double, "Count twice as many beats.")
        self.beats_per_bar = NumberControl(BEATS_PER_BAR, 4, beats.set_beats_per_bar)
        self.shift = NumberControl(SHIFT_MS, 0, lambda ms, gesture: beats.set_shift(ms / 1000, gesture))
        help = "Make the beat that is nearest to the playhead the first of its bar. This works while playing."
        self.downbeat = Button("Start a bar at the playhead", beats.start_bar_at_playhead, help)
        self.reset = Button("Reset", beats.forget_corrections, "Go back to the grid that is found in the audio.")
        self.setLayout(
            column(
                self.state,
                row(label(TEMPO.label, "muted"), self.tempo, self.halve, self.double),
                self.beats_per_bar,
                self.shift,
                self.downbeat,
                row(self.reset, STRETCH, Button("Close", self.close)),
                margin=14,
                spacing=10,
            )
        )
        self.setMinimumWidth(_WIDTH)
        self.downbeat.setFocus()  # In the tempo's field, Space would not play.
        keep_fresh(self, self._refresh, beats.changed, monitor.changed)

    def present(self) -> None:
        self._beats.find()
        super().present()

    def _refresh(self) -> None:
        beats, grid = self._beats, self._beats.grid
        for control in (self.halve, self.double, self.beats_per_bar, self.shift, self.downbeat):
            control.setEnabled(grid is not None)
        self.reset.setEnabled(beats.is_corrected)
        if not grid:
            self.state.setText(f"{beats.absence} Type a tempo to start a grid at the playhead.")
            self.tempo.show_value("")
            return
        found = "These beats were found in the audio. Where the bars begin is a guess."
        self.state.setText(
            "This grid has your corrections, and is saved with the project." if beats.is_corrected else found
        )
        self.tempo.show_number(round(grid.tempo_at(beats.playhead_s), 2))
        self.beats_per_bar.show_value(grid.beats_per_bar)
        self.shift.show_value(round(1000 * grid.shift_s, 3))
