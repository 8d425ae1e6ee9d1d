"""The level of all that is heard, with a mark that stays lit once it has gone over full scale."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from workbench.app.monitor import Monitor
from workbench.ui.theme import current_theme
from workbench.ui.widgets.bar import Meter
from workbench.ui.widgets.basics import STRETCH, Button, column, row, set_role

_WIDTH = 56


class MasterMeter(QWidget):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._player = monitor.player
        self.meters = [
            Meter(f"{side} level", f"The peak level of the {side.lower()} channel") for side in ("Left", "Right")
        ]
        for meter in self.meters:
            meter.setFixedWidth(_WIDTH)
        help = "Lights once the mix has gone over full scale, and the limiter has turned it down. Click to clear it."
        self.clip = Button("CLIP", self.clear, help, "unlit", "Clip mark")
        self.setLayout(row(column(STRETCH, *self.meters, STRETCH, spacing=2), self.clip, spacing=3))
        self._limited = 0
        monitor.ticked.connect(self._tick)

    def clear(self) -> None:
        set_role(self.clip, "unlit")

    def _tick(self) -> None:
        status, theme = self._player.status, current_theme()
        for meter, level in zip(self.meters, status.levels, strict=True):
            meter.colour = QColor(theme.bad if level > 1 else theme.good)
            meter.show_peak(level)
        if status.limited > self._limited:
            set_role(self.clip, "lit")
        self._limited = status.limited
