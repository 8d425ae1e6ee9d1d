"""The small slider that pans a stem."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from workbench.core.parameters import Number
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import tip
from workbench.ui.widgets.number import Edited, Slider

_STEPS = 10
_PAN = Number("Pan", "Where this stem sits in the mix. Exported stems are not affected.", -_STEPS, _STEPS, integer=True)
_WIDTH = 50
_LETTER_WIDTH = 8


class PanSlider(Slider):
    """It has an L and an R at its ends, and is filled from its middle."""

    def __init__(self, edited: Edited) -> None:
        super().__init__(_PAN, 0, lambda steps, gesture: edited(steps / _STEPS, gesture))
        self.setFixedWidth(_WIDTH)
        self._pan = 0.0

    def show_pan(self, pan: float) -> None:
        self._pan = pan
        self.show_value(pan * _STEPS)
        place = f"{abs(pan):.0%} {'left' if pan < 0 else 'right'}" if pan else "centre"
        self.setToolTip(tip(f"Pan: {place}. {_PAN.help} Double-click to reset."))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, middle, y = current_theme(), self.width() / 2, self.height() / 2
        reach = middle - _LETTER_WIDTH - 1
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSizeF(7)
            painter.setFont(font)
            painter.setPen(QColor(theme.muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, "L")
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, "R")
            painter.fillRect(QRectF(middle - reach, y - 2, 2 * reach, 4), QColor(theme.line))
            painter.fillRect(QRectF(middle, y - 2, self._pan * reach, 4).normalized(), QColor(theme.accent))
            handle = QColor(theme.accent if self.hasFocus() else theme.handle)
            painter.fillRect(QRectF(middle + self._pan * reach - 1.5, y - 5, 3, 10), handle)
