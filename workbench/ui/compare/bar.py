"""The A and B buttons of the transport bar."""

from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.app.comparing import SIDES, Comparing
from workbench.app.monitor import Monitor
from workbench.ui.widgets.basics import describe, label, row, toggle
from workbench.ui.widgets.timing import keep_fresh

_BUTTON_HEIGHT = 26


class CompareBar(QWidget):
    def __init__(self, monitor: Monitor, comparing: Comparing) -> None:
        super().__init__()
        self._monitor, self._comparing = monitor, comparing
        self.buttons = {side: toggle(side, partial(self._press, side), role="small") for side in SIDES}
        for button in self.buttons.values():
            button.setFixedHeight(_BUTTON_HEIGHT)
        self.title = label("Compare", "muted")
        self.setLayout(row(self.title, *self.buttons.values(), spacing=3))
        keep_fresh(self, self._refresh, comparing.changed, monitor.changed)

    def _press(self, side: str, _: bool) -> None:
        self._comparing.press(side)
        self._refresh()

    def _refresh(self) -> None:
        comparing, choices = self._comparing, self._comparing.choices
        self.setEnabled(not self._monitor.blind and self._monitor.player.rate is not None)
        for side, key in comparing.sides.items():
            help = "Keep a snapshot of the present work, to compare later changes with (K)."
            if len(choices) > 1:
                help = f"Hear “{choices[key].name}” at matched loudness; again to stop comparing. C switches A and B."
            describe(self.buttons[side], f"Compare {side}", help)
            self.buttons[side].setChecked(comparing.wanted == key)
