"""What the parts of the stage panel share: who is on the stage, who is selected, and the edits to them."""

from collections.abc import Hashable, Mapping
from typing import Any

from workbench.app.events import Event
from workbench.project.stage import Place, wrapped_deg
from workbench.spatial.scene import orbiting_deg
from workbench.ui.widgets.number import field_spelling
from workbench.ui.workspace import Workspace

LISTENER = "listener/"
"""Stands where an address would. No source or stem can have it."""


def side_text(value: float, unit: str) -> str:
    """30° L for 30, and 30° R for −30."""
    side = "" if value == 0 or (unit == "°" and abs(value) == 180) else " L" if value > 0 else " R"
    return f"{field_spelling().format(abs(value))}{'' if unit.startswith('°') else ' '}{unit}{side}"


class Cast:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.staging = workspace, workspace.monitor.staging
        self.changed: Event[[]] = Event()
        self._selected = ""

    @property
    def selected(self) -> str:
        """An address, or the listener."""
        members = (*self.staging.addresses, LISTENER)
        return self._selected if self._selected in members else members[0]

    def select(self, member: str) -> None:
        self._selected = member
        self.changed.emit()

    @property
    def seconds(self) -> float:
        rendition = self.workspace.session.rendition
        return self.workspace.monitor.player.position / rendition.mixture.rate if rendition else 0.0

    def name(self, member: str) -> str:
        rendition = self.workspace.session.rendition
        return rendition.name(member) if rendition and member != LISTENER else "You, the listener"

    def azimuth_now(self, place: Place) -> float:
        return wrapped_deg(orbiting_deg(place, self.seconds))

    def move(self, member: str, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        """An azimuth is the one at the play position."""
        self.listen()
        if member == LISTENER:
            self.staging.move_listener(changes, gesture)
        elif member in self.staging.addresses:
            self.staging.move_in_orbit(member, changes, self.seconds, gesture)
        self.changed.emit()

    def listen(self) -> None:
        """Every edit of the stage switches to hearing it, or it would seem to do nothing."""
        if not self.workspace.monitor.hears_stage:
            self.workspace.monitor.hear_binaural(True)
