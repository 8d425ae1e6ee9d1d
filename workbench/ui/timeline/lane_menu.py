"""The lanes' right-click menu: what one can do with the selection, or with the sound under the pointer.

To add an entry, write a function `(menu, workspace, spot)` and list it in `_ENTRIES`. It adds nothing to the menu if
it cannot work on that spot.
"""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from workbench.app.workspace import Workspace
from workbench.ui.painting.menu_entries import add_moves, add_stroke_entries
from workbench.ui.timeline.lane import LaneStrip, Spot


def _add_loop(menu: QMenu, workspace: Workspace, spot: Spot) -> None:
    monitor = workspace.monitor
    if spot.selection:
        text = "Stop looping" if monitor.looping else "Loop"
        menu.addAction(text, partial(monitor.set_looping, not monitor.looping))


def _add_export(menu: QMenu, workspace: Workspace, spot: Spot) -> None:
    if spot.selection:
        menu.addAction("Export selection…", workspace.selection_export_wanted.emit)


# In the order of the menu: Move to, Turn down, Follow this sound, Learn as noise, Fill in, Loop, Export selection.
_ENTRIES: tuple[Callable[[QMenu, Workspace, Spot], None], ...] = (
    add_moves,
    _add_loop,
    _add_export,
    add_stroke_entries,
)


def show_lane_menu(workspace: Workspace, strip: LaneStrip, spot: Spot, place: QPoint) -> None:
    """`place` is on the screen."""
    menu = QMenu(strip)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.setToolTipsVisible(True)
    for add_entry in _ENTRIES:
        add_entry(menu, workspace, spot)
    if menu.isEmpty():
        menu.deleteLater()
    else:
        menu.popup(place)
