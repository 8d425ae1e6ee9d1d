"""The page on which a listener rates. It knows stimuli by their place alone, so it cannot give one away."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from workbench.app.blind_testing import BlindTesting
from workbench.app.monitor import Monitor
from workbench.evaluation.listening_tests.model import MAX_STIMULI, TOP_SCORE
from workbench.ui.compare.scale import Grades, Scale
from workbench.ui.widgets.basics import STRETCH, Button, column, label, row, toggle

_INSTRUCTIONS = (
    "Rate how close each numbered sound comes to the reference. One of them is the reference, so give at least one "
    f"{TOP_SCORE}. Keys: 0 is the reference, 1–9 or ← → choose a sound, ↑ ↓ rate it, Space pauses."
)


class RatingPage(QWidget):
    def __init__(self, monitor: Monitor, toggle_play: Callable[[], object], testing: BlindTesting) -> None:
        super().__init__()
        self._monitor, self._toggle_play, self._testing = monitor, toggle_play, testing
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.heading, self.state = label("", "heading", wrap=True), label("", "muted")
        self.reference = toggle("Reference", partial(self._hear, None), "Hear the reference (0).", "solo")
        self.reference.setMinimumHeight(30)
        self._board, grid = QWidget(), QGridLayout()
        self._board.setLayout(grid)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(4)
        grid.setRowStretch(1, 1)
        grid.addWidget(Grades(), 1, 0)
        grid.addWidget(self.reference, 2, 0)
        self.scales, self.buttons, self.figures = [], [], []
        for place in range(MAX_STIMULI):
            name = f"sound {place + 1}"
            self.figures.append(figure := label("", "heading"))
            self.scales.append(scale := Scale(f"Rating of {name}", partial(self._rate, place)))
            self.buttons.append(
                button := toggle(str(place + 1), partial(self._hear, place), "", "solo", f"Hear {name}")
            )
            figure.setAlignment(Qt.AlignmentFlag.AlignCenter)
            button.setMinimumHeight(30)
            # Equal columns, whatever their figures.
            for line, widget in enumerate((figure, scale, button)):
                widget.setSizePolicy(QSizePolicy.Policy.Ignored, widget.sizePolicy().verticalPolicy())
                grid.addWidget(widget, line, place + 1)
        self._grid = grid
        self.play = Button("Play", toggle_play, "Play or pause (Space).")
        self.play.setMinimumWidth(70)
        self.leave = Button("Stop for now", testing.leave, "Your ratings are kept. Use the same name to go on later.")
        self.back = Button("Back", partial(testing.move, -1), "Return to the item before this one.")
        self.next = Button("Next", partial(testing.move, 1), "Go on, once every sound is rated.", "primary")
        bottom = row(self.play, self.leave, STRETCH, self.state, self.back, self.next)
        layout = column(self.heading, label(_INSTRUCTIONS, "muted", wrap=True), self._board, bottom, spacing=10)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        monitor.ticked.connect(self._show_playing)

    def refresh(self) -> None:
        test, trial = self._testing.test, self._testing.trial
        assert test and trial
        given = test.scores(trial.run, trial.item)
        scores = [given.get(condition) for condition in trial.order]
        self.heading.setText(f"{trial.run.title}: item {trial.number + 1} of {len(test.items)}")
        for place, (figure, scale, button) in enumerate(zip(self.figures, self.scales, self.buttons, strict=True)):
            used = place < len(scores)
            self._grid.setColumnStretch(place + 1, int(used))
            for widget in (figure, scale, button):
                widget.setVisible(used)
            if used:
                figure.setText("–" if scores[place] is None else str(scores[place]))
                scale.show_score(scores[place], trial.heard == place)
                button.setChecked(trial.heard == place)
        self.reference.setChecked(trial.heard is None)
        ready, unrated = bool(trial.stimuli), scores.count(None)
        if not ready:
            self.setFocus()
        self._board.setEnabled(ready)
        self.play.setEnabled(ready)
        self.back.setEnabled(ready and trial.number > 0)
        self.next.setEnabled(ready and not unrated)
        self.next.show_text("Finish" if trial.number + 1 == len(test.items) else "Next")
        self.state.setText("Preparing the sounds…" if not ready else f"{unrated} still to rate" if unrated else "")

    def _show_playing(self) -> None:
        if self.isVisible():
            self.play.show_text("Pause" if self._monitor.playing else "Play")

    def _hear(self, place: int | None, _: bool = True) -> None:
        self._testing.hear(place)
        if self._monitor.blind and not self._monitor.playing:
            self._toggle_play()
        (self if place is None else self.scales[place]).setFocus()

    def _rate(self, place: int, score: int) -> None:
        """What is rated is always what is heard."""
        if self._testing.trial and self._testing.trial.heard != place:
            self._hear(place)
        self._testing.rate(place, score)

    def event(self, event: QEvent) -> bool:
        """The main window's keys, such as the digits and Undo, would edit the project unseen."""
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and event.key() != Qt.Key.Key_Space:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        trial = self._testing.trial
        if not trial or not trial.stimuli:
            event.ignore()
            return
        places, digit = [None, *range(len(trial.order))], event.key() - Qt.Key.Key_0
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = 1 if event.key() == Qt.Key.Key_Right else -1
            self._hear(places[(places.index(trial.heard) + step) % len(places)])
        elif 0 <= digit < min(10, len(places)):
            self._hear(places[digit])
        else:
            event.ignore()
