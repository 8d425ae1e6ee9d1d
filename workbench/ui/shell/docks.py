"""The panels' docks, and their default layout."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from workbench.ui.widgets.focus import ReadingOrder, focus_first

Area = Qt.DockWidgetArea
PLACES = {
    "To the left": Area.LeftDockWidgetArea,
    "To the right": Area.RightDockWidgetArea,
    "To the bottom": Area.BottomDockWidgetArea,
    "To its own window": Area.NoDockWidgetArea,
}
_SIDES = (Area.LeftDockWidgetArea, Area.RightDockWidgetArea)
_SIDE_WIDTH = 286
_WIDTH_FOR_BOTH_SIDES = 1200
_BOTTOM_HEIGHT = 260
_TALL_WINDOW = QSize(340, 600)
_WIDE_WINDOW = QSize(900, 340)


class Dock(ReadingOrder, QDockWidget):
    """It stays closed until there is a project, and its content is built when it is first opened."""

    def __init__(self, title: str, purpose: str, build: Callable[[], QWidget], home: Area, window: QMainWindow) -> None:
        super().__init__(title, window)
        self.purpose = purpose
        self.home, self._build, self._window = home, build, window
        self.setObjectName(title)
        self.hide()
        self.visibilityChanged.connect(self._show_content)

    @property
    def content(self) -> QWidget:
        return self.widget() or self.fill()

    def fill(self) -> QWidget:
        """Build the content now."""
        content = self._build()
        content.setMinimumWidth(max(content.minimumWidth(), _SIDE_WIDTH - 6))
        policy = content.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        content.setSizePolicy(policy)
        self.setWidget(content)
        return content

    def _show_content(self, is_seen: bool) -> None:
        """Behind another's tab a dock counts as visible, so its content would go on refreshing and take the focus."""
        if is_seen or self.widget():
            self.content.setVisible(is_seen)

    def bring_up(self) -> None:
        for other in self._window.findChildren(Dock):
            if other is not self and self._replaces(other):
                other.hide()
        self.content.show()
        self.show()
        self.raise_()

    def _replaces(self, other: "Dock") -> bool:
        """The right side shows one panel at a time, and a narrow window has room for only one side."""
        if self._window.width() < _WIDTH_FOR_BOTH_SIDES and {self._area, other._area} == set(_SIDES):
            return True
        return self._area == other._area == Area.RightDockWidgetArea

    @property
    def _area(self) -> Area:
        return Area.NoDockWidgetArea if self.isFloating() else self._window.dockWidgetArea(self)

    @property
    def is_open_at_a_side(self) -> bool:
        return self.isVisible() and self._area in _SIDES

    def toggle(self) -> None:
        if self.content.isVisible():
            self.hide()
        else:
            self.bring_up()

    def enter(self) -> None:
        self.bring_up()
        self.activateWindow()
        focus_first(self.content)

    def move_to(self, area: Area) -> None:
        """Where other panels are already, it becomes one more tab."""
        window = self._window
        self.setFloating(area == Area.NoDockWidgetArea)
        if self.isFloating():  # Behind another's tab it was parked off the screen.
            size = _WIDE_WINDOW if self.home == Area.BottomDockWidgetArea else _TALL_WINDOW
            place = QRect(QPoint(), size.boundedTo(window.size()))
            place.moveCenter(window.geometry().center())
            self.setGeometry(place)
        else:
            there = next((dock for dock in window.findChildren(Dock) if dock is not self and dock._area == area), None)
            window.addDockWidget(area, self)
            if there:
                window.tabifyDockWidget(there, self)
        self.enter()


def arrange(window: QMainWindow, docks: Iterable[Dock]) -> None:
    """Docks on one side share it as tabs, and all but the left one stay folded until wanted."""
    leaders: dict[Area, Dock] = {}
    for dock in docks:
        dock.setFloating(False)
        window.addDockWidget(dock.home, dock)
        if leaders.setdefault(dock.home, dock) is not dock:
            window.tabifyDockWidget(leaders[dock.home], dock)
        dock.setVisible(dock.home == Area.LeftDockWidgetArea)
    for area, dock in leaders.items():
        dock.raise_()
        if area == Area.BottomDockWidgetArea:
            window.resizeDocks([dock], [_BOTTOM_HEIGHT], Qt.Orientation.Vertical)
        else:
            window.resizeDocks([dock], [_SIDE_WIDTH], Qt.Orientation.Horizontal)
