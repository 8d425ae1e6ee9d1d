"""The entries for following a sound in the lanes' right-click menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from workbench.app.following import Following
from workbench.ui.timeline.lane_part import Spot


def add_follow_entries(following: Following, menu: QMenu, spot: Spot) -> None:
    place = spot.address, (spot.seconds, spot.hertz)
    start = menu.addAction("Follow this sound", partial(following.start, *place))
    start.setToolTip("Give the voice or instrument that plays this note a stem of its own.")
    if following.step_on(spot.address):
        menu.addAction("This note too", partial(following.add, *place, "marks"))
        menu.addAction("Not this note", partial(following.add, *place, "not_marks"))
