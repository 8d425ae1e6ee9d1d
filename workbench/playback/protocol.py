"""What the player and the audio process say to each other, and the timeline arithmetic that both need."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workbench.core.arrays import Array
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.scene import SoundScene

BLOCK = 8192
SEAM = 64
"""The end of a loop blends, over this many samples, into what leads up to its start."""


@dataclass(frozen=True)
class Controls:
    """All that the listener has set. It is sent whole on every change."""

    length: int = 0
    playing: bool = False
    loop: tuple[int, int] | None = None
    seek_number: int = 0
    seek_to: int = 0
    volume: float = 1.0
    gains: Mapping[tuple[str, ...], tuple[float, ...]] = field(default_factory=dict)
    """Each recent set of lanes has an entry, so that old audio keeps its balance until the new has arrived."""
    scene: SoundScene | None = None
    """If there is one, the lanes that have a place in it are heard from there."""
    pans: Mapping[str, float] = field(default_factory=dict)
    """By lane, for those that are off centre."""
    speed: float = 1.0
    semitones: float = 0.0

    def runs(self, position: int, count: int) -> list[tuple[int, int]]:
        """The spans of the file that the next `count` samples come from."""
        if not self.loop:
            return [(position, position + count)]
        runs = []
        while count:
            position = position if position < self.loop[1] else self.loop[0]
            runs.append((position, min(position + count, self.loop[1])))
            count -= runs[-1][1] - position
            position = runs[-1][1]
        return runs

    def blocks(self, position: int, count: int) -> list[int]:
        """The numbers of the blocks that those samples need, in the order of need."""
        spans = []
        for start, stop in self.runs(position, count):
            spans.append((start, min(stop, self.length)))
            if self.loop and self.loop[0] >= SEAM and stop > self.loop[1] - SEAM:
                spans.append((self.loop[0] - SEAM, self.loop[0]))
        numbers = (n for start, stop in spans if start < stop for n in range(start // BLOCK, (stop - 1) // BLOCK + 1))
        return list(dict.fromkeys(numbers))


@dataclass(frozen=True, eq=False)
class Delivery:
    generation: int
    """It rises whenever any lane's content changes."""
    lanes: tuple[str, ...]
    blocks: Mapping[int, Array]
    """By number, each shaped (lanes, 2, BLOCK), or for the stage (lanes, 3, BLOCK) with the channels of `Feed`."""
    still_needed: frozenset[int]


Command = Controls | Delivery | BinauralFilters
"""All that the player sends."""


@dataclass(frozen=True)
class DeviceStatus:
    callbacks: int = 0
    seek_number: int = -1
    position: int = 0
    """The next sample to be mixed."""
    heard: int = 0
    """The sample now leaving the device."""
    ended: bool = False
    starved: int = 0
    """How often sound broke off because the next block was late."""
    limited: int = 0
    """How many blocks went over full scale."""
    peaks: Mapping[str, float] = field(default_factory=dict)
    levels: tuple[float, float] = (0.0, 0.0)
    """The recent peaks of left and right before the limiter. They fall slowly, so that a meter misses none."""


@dataclass(frozen=True)
class Devices:
    names: tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    message: str
