"""The strip along the right edge, whose tabs unfold the panels and fold them away."""

from collections.abc import Iterable

from PySide6.QtCore import QSize
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QStyle, QStyleOptionButton, QStylePainter, QToolBar, QWidget

from workbench.ui.shell.docks import Dock
from workbench.ui.widgets.basics import STRETCH, Button, column

_TAB_WIDTH = 24
_TAB_PADDING = 12


class _Tab(Button):
    """A button that reads from top to bottom."""

    def __init__(self, dock: Dock, number: int) -> None:
        title = dock.windowTitle()
        super().__init__(
            title, dock.toggle, f"{dock.purpose} Click to show or hide it (Ctrl+{number} goes there).", "tab"
        )
        self.setAccessibleName(f"{title} panel")
        self.setCheckable(True)
        dock.visibilityChanged.connect(self.setChecked)

    def sizeHint(self) -> QSize:
        return QSize(_TAB_WIDTH, self.fontMetrics().horizontalAdvance(self.text()) + _TAB_PADDING)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionButton()
        self.initStyleOption(option)
        option.rect = self.rect().transposed()
        painter = QStylePainter(self)
        with painter:
            painter.translate(self.width(), 0)
            painter.rotate(90)
            painter.drawControl(QStyle.ControlElement.CE_PushButton, option)


class Rail(QToolBar):
    def __init__(self, docks: Iterable[Dock]) -> None:
        super().__init__("Panels", movable=False)
        self.setObjectName("rail")
        self.toggleViewAction().setVisible(False)
        self.tabs = {dock.windowTitle(): _Tab(dock, number) for number, dock in enumerate(docks, start=1)}
        holder = QWidget()
        holder.setLayout(column(*self.tabs.values(), STRETCH, spacing=2))
        self.addWidget(holder)
