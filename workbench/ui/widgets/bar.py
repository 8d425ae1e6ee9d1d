"""A thin bar that is filled to a share, for progress and levels."""

import math

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.ui.widgets.basics import describe

_METER_RANGE_DB = 60
_METER_FALL = 0.025


class Bar(QWidget):
    """Unlike QProgressBar, it does not force the whole window to paint whenever its value changes."""

    def __init__(self, name: str = "Progress", help: str = "") -> None:
        super().__init__()
        describe(self, name, help)
        self.setFixedHeight(5)
        self.colour: QColor | None = None
        self.share = 0.0

    def show_share(self, share: float) -> None:
        if share != self.share:
            self.share = share
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().button())
            painter.fillRect(
                0, 0, round(self.share * self.width()), self.height(), self.colour or self.palette().accent()
            )


class Meter(Bar):
    def __init__(self, name: str, help: str) -> None:
        super().__init__(name, f"{help}, over {_METER_RANGE_DB} dB.")

    def show_peak(self, peak: float) -> None:
        level = min(1.0, 1 + 20 * math.log10(peak + 1e-9) / _METER_RANGE_DB)
        self.show_share(max(0.0, self.share - _METER_FALL, level))
