"""How the lanes are arranged: their order, their heights, what each shows, and which one is maximised."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from workbench.app.events import Event
from workbench.app.resuming import DAMAGE
from workbench.app.session import Session
from workbench.project.steps import MIXTURE

LOOKS = {"spectrogram": "Spectrogram", "waveform": "Waveform", "both": "Show both"}
MAX_HEIGHT = 4000


@dataclass(frozen=True)
class Arrangement:
    """Lanes go by their stem's identity, so each keeps its place when a step hands the stem on."""

    order: tuple[str, ...] = ()
    heights: Mapping[str, int] = field(default_factory=dict)
    """In pixels. The lanes that have none share what is left."""
    looks: Mapping[str, str] = field(default_factory=dict)
    maximised: str = ""


class LaneLayout:
    """Its methods take the addresses of lanes."""

    def __init__(self, session: Session) -> None:
        self.arrangement = Arrangement()
        self.changed: Event[[]] = Event()
        self._session = session

    @property
    def stems(self) -> list[str]:
        """From the top down. Stems that have never been moved come last, in their own order."""
        rendition, order = self._session.rendition, self.arrangement.order
        places = {stem: place for place, stem in enumerate(order)}
        return sorted(rendition.lanes if rendition else (), key=lambda lane: places.get(self._stem(lane), len(order)))

    @property
    def addresses(self) -> list[str]:
        """The mixture is always on top."""
        return [MIXTURE, *self.stems]

    @property
    def maximised(self) -> str | None:
        return next((lane for lane in self.addresses if self._stem(lane) == self.arrangement.maximised), None)

    def height(self, address: str) -> int | None:
        return self.arrangement.heights.get(self._stem(address))

    def look(self, address: str) -> str:
        return self.arrangement.looks.get(self._stem(address), "both" if address == MIXTURE else "spectrogram")

    def move(self, address: str, place: int) -> None:
        """Put a stem at this place among the stems, counted from 0."""
        stems = [lane for lane in self.stems if lane != address]
        stems.insert(max(place, 0), address)
        if address != MIXTURE and stems != self.stems:
            self._change(order=tuple(map(self._stem, stems)))

    def shift(self, address: str, downwards: int) -> None:
        if address in self.stems:
            self.move(address, self.stems.index(address) + downwards)

    def resize(self, heights: Mapping[str, int]) -> None:
        changes = {self._stem(address): min(height, MAX_HEIGHT) for address, height in heights.items()}
        self._change(heights={**self.arrangement.heights, **changes})

    def fit(self) -> None:
        """Let all lanes share the window again."""
        self._change(heights={}, maximised="")

    def show_as(self, address: str, look: str) -> None:
        self._change(looks={**self.arrangement.looks, self._stem(address): look})

    def show_next_look(self, address: str) -> None:
        looks = list(LOOKS)
        self.show_as(address, looks[(looks.index(self.look(address)) + 1) % len(looks)])

    def maximise(self, address: str | None) -> None:
        self._change(maximised=self._stem(address) if address else "")

    def toggle_maximised(self, address: str) -> None:
        self.maximise(None if self.maximised == address else address)

    def stored(self) -> dict[str, Any]:
        return asdict(self.arrangement) | {"order": list(self.arrangement.order)}

    def restore(self, stored: Any) -> None:
        """`stored` comes from a project's file, where anyone may have edited it."""
        self.arrangement = Arrangement()
        with suppress(*DAMAGE):
            self.arrangement = Arrangement(
                tuple(map(str, stored["order"])),
                {stem: min(max(int(height), 1), MAX_HEIGHT) for stem, height in dict(stored["heights"]).items()},
                {stem: look for stem, look in dict(stored["looks"]).items() if look in LOOKS},
                str(stored["maximised"]),
            )

    def _stem(self, address: str) -> str:
        """A lane whose stem is the mixture, repaired, must not be taken for the mixture's own lane."""
        rendition = self._session.rendition
        identity = rendition.graph.identity(address) if rendition else address
        return address if identity == MIXTURE else identity

    def _change(self, **changes: Any) -> None:
        if (arrangement := replace(self.arrangement, **changes)) != self.arrangement:
            self.arrangement = arrangement
            self.changed.emit()
