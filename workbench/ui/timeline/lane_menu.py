"""The lanes' right-click menu: what one can do with the selection, or with the sound under the pointer.

To add an entry, write a function that ends in `(menu, spot)`, and list it in `Timeline._menu_entries`, which hands it
the controllers that it needs. It adds nothing to the menu if it cannot work on that spot.
"""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from workbench.app.markers import Markers
from workbench.app.monitor import Monitor
from workbench.app.viewport import Viewport
from workbench.ui.timeline.lane_part import LanePart, Spot

AddEntries = Callable[[QMenu, Spot], object]


def add_loop(monitor: Monitor, menu: QMenu, spot: Spot) -> None:
    if spot.selection:
        text = "Stop looping" if monitor.looping else "Loop"
        menu.addAction(text, partial(monitor.set_looping, not monitor.looping))


def add_export(export: Callable[[], object], menu: QMenu, spot: Spot) -> None:
    if spot.selection:
        menu.addAction("Export selection…", export)


def add_marker(markers: Markers, viewport: Viewport, menu: QMenu, spot: Spot) -> None:
    menu.addAction("Add a marker here", partial(markers.add, viewport.sample_of(spot.seconds)))


def show_lane_menu(entries: Iterable[AddEntries], strip: LanePart, spot: Spot, place: QPoint) -> None:
    """`place` is on the screen."""
    menu = QMenu(strip)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.setToolTipsVisible(True)
    for add_entries in entries:
        add_entries(menu, spot)
    if menu.isEmpty():
        menu.deleteLater()
    else:
        menu.popup(place)
