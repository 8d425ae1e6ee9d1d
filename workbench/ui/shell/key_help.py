"""The list of keys and gestures. Those of the menus are read from the menus."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QGridLayout, QMenu, QWidget

from workbench.ui.painting.bar import KEYS as PAINT_KEYS
from workbench.ui.timeline.lane_row import KEYS as LAYOUT_KEYS
from workbench.ui.timeline.marker_bar import KEYS as MARKER_KEYS
from workbench.ui.timeline.region_bars import KEYS as REGION_KEYS
from workbench.ui.widgets.basics import STRETCH, column, label, row, scrolling, set_role
from workbench.ui.widgets.focus import Dialog

_WIDTH_FOR_THREE_COLUMNS = 1100
_CONTROLS = {
    "Tab, Shift+Tab": "Next control, and back",
    "Enter": "Press, open or choose it",
    "Arrows": "Move a slider",
    "Delete": "Reset it (or double-click)",
}
_LANES = {
    "← →": "Move the playhead",
    "↑ ↓": "Lane above, below",
    "Page Up, Down": "Scroll in time",
    "Shift+← →": "Select time from the playhead",
    "Shift+↑ ↓": "Move the selection's top",
    "Ctrl+Shift+↑ ↓": "Move its bottom",
    "Menu, Shift+F10": "The right-click menu",
    **LAYOUT_KEYS,
}
_STAGE = {
    "Enter": "Next sound, or the head",
    "← → ↑ ↓": "Turn and move it",
    "Page Up, Down": "Raise and lower a sound",
    "Shift+← →": "Step sideways",
}
_PLOTS = {"+ − F": "Zoom in, out, and fit", "Arrows": "Scroll"}
_MOUSE = {
    "Click": "Move the playhead",
    "Drag": "Select time and frequency",
    "Wheel": "Zoom time at the pointer",
    "Alt+wheel": "Zoom frequency",
    "Shift+wheel": "Scroll (or middle drag)",
    "Pinch, two fingers": "Zoom, scroll",
}


def _keys_of(menu: QMenu) -> dict[str, str]:
    actions = (action for part in (menu, *menu.findChildren(QMenu)) for action in part.actions() if action.shortcuts())
    native = QKeySequence.SequenceFormat.NativeText
    return {action.shortcut().toString(native): action.text().rstrip("…") for action in actions}


def _sections(sections: Mapping[str, Mapping[str, str]]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(3)
    for title, keys in sections.items():
        heading = label(title, "section")
        heading.setContentsMargins(0, 9, 0, 0)
        grid.addWidget(heading, grid.rowCount(), 0, 1, 2)
        for line, (key, meaning) in enumerate(keys.items(), grid.rowCount()):
            grid.addWidget(label(key, "heading"), line, 0)
            grid.addWidget(label(meaning, "muted"), line, 1)
    return grid


class KeyHelp(Dialog):
    def __init__(self, menus: Mapping[str, QMenu], parent: QWidget) -> None:
        super().__init__("Keys and gestures", parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        file, edit, play, view, help = (_keys_of(menus[title]) for title in ("File", "Edit", "Play", "View", "Help"))
        play = {key: meaning for key, meaning in play.items() if key not in "123456789"}
        columns = [
            {"Files": file | help, "Editing": edit, "Listening": play | {"1 – 9": "Solo that stem; again for all"}},
            {"View": view, "Painting": PAINT_KEYS, "On the regions": REGION_KEYS, "In a plot": _PLOTS},
            {
                "Controls": _CONTROLS,
                "In a lane": _LANES,
                "On the markers": MARKER_KEYS,
                "On the stage": _STAGE,
                "Mouse, in a lane": _MOUSE,
            },
        ]
        if parent.width() < _WIDTH_FOR_THREE_COLUMNS:
            columns = [columns[0] | columns[2], columns[1]]
        page = QWidget()
        set_role(page, "panel")
        page.setLayout(row(*(column(_sections(sections), STRETCH) for sections in columns), spacing=30))
        page.setContentsMargins(18, 4, 18, 14)
        area = scrolling(page)
        area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setLayout(column(area))
        self.resize((page.sizeHint() + area.verticalScrollBar().sizeHint()).boundedTo(parent.size()))
