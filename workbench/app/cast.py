"""What the parts of the stage panel share: who is on the stage, who is selected, and the edits to them."""

from collections.abc import Hashable, Mapping
from typing import Any

from workbench.app.events import Event
from workbench.app.monitor import Binaural, Monitor
from workbench.app.session import Session
from workbench.core.typed_text import Spelling
from workbench.project.model import Fader
from workbench.project.stage import Place, wrapped_deg
from workbench.spatial.scene import orbiting_deg

LISTENER = "listener/"
"""This stands for the listener where an address is expected. No source or stem can have it."""


def side_text(value: float, unit: str, spelling: Spelling) -> str:
    """Write 30 as "30° L", and −30 as "30° R"."""
    amount = f"{spelling.format(abs(value))} {unit}".replace(" °", "°")
    if value == 0 or (unit == "°" and abs(value) == 180):
        return amount
    return f"{amount} {'L' if value > 0 else 'R'}"


class Cast:
    def __init__(self, session: Session, monitor: Monitor) -> None:
        self.staging = monitor.staging
        self.changed: Event[[]] = Event()
        self._session, self._monitor = session, monitor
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
        rendition = self._session.rendition
        return self._monitor.player.position / rendition.mixture.rate if rendition else 0.0

    def name(self, member: str) -> str:
        rendition = self._session.rendition
        return rendition.name(member) if rendition and member != LISTENER else "You, the listener"

    def azimuth_now(self, place: Place) -> float:
        return wrapped_deg(orbiting_deg(place, self.seconds))

    def move(self, member: str, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        """Edit a member's place. For a sound in orbit, an azimuth means the one at the playhead."""
        self.listen()
        if member == LISTENER:
            self.staging.move_listener(changes, gesture)
        elif member in self.staging.addresses:
            self.staging.move_in_orbit(member, changes, self.seconds, gesture)
        self.changed.emit()

    @property
    def fader(self) -> Fader:
        """The fader of the selected sound."""
        return self._session.project.fader(self.selected)

    def change_fader(self, gesture: Hashable = None, **changes: object) -> None:
        self.listen()
        self._session.edit(self._session.project.changing_fader(self.selected, **changes), gesture)

    def remove_selected(self) -> None:
        self._session.edit(self._session.project.without(self.selected))

    @property
    def has_solos(self) -> bool:
        """Whether some of the sounds are soloed, but not all."""
        solos = [self._session.project.fader(address).solo for address in self.staging.addresses]
        return any(solos) and not all(solos)

    def end_solos(self) -> None:
        self._session.edit(self._session.project.soloing(None))
        self.listen()

    def listen(self) -> None:
        """Every edit of the stage switches to hearing it, or it would seem to do nothing."""
        if self._monitor.heard != Binaural():
            self._monitor.hear_binaural(True)
