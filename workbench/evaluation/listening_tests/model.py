"""A MUSHRA-like listening test and its ratings, after ITU-R BS.1534-3. Immutable, like a project."""

import random
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.project.model import Project
from workbench.project.steps import MIXTURE

HIDDEN_REFERENCE, LOW_ANCHOR, MID_ANCHOR = "hidden-reference", "anchor-3500", "anchor-7000"
CONTROLS = {HIDDEN_REFERENCE: "Hidden reference", MID_ANCHOR: "7 kHz anchor", LOW_ANCHOR: "3.5 kHz anchor"}
GRADES = ("Bad", "Poor", "Fair", "Good", "Excellent")
TOP_SCORE = 100
MAX_STIMULI = 12
MAX_ITEMS = 50
MAX_LISTENERS = 200
MAX_RUNS = 20
SHORTEST_ITEM_S, USUAL_ITEM_S, LONGEST_ITEM_S = 0.5, 10.0, 20.0

Scores = Mapping[str, int]
"""By condition: a snapshot's id, or one of the `CONTROLS`."""


class ListenerRun(NamedTuple):
    """One pass of one listener through all the items."""

    listener: str
    number: int = 1

    @property
    def title(self) -> str:
        return self.listener if self.number == 1 else f"{self.listener}, run {self.number}"


class Rating(NamedTuple):
    run: ListenerRun
    item: int
    condition: str
    score: int


@dataclass(frozen=True)
class Item:
    start_s: float
    stop_s: float

    def __post_init__(self) -> None:
        length_s = round(self.stop_s - self.start_s, 3)
        if not SHORTEST_ITEM_S <= length_s <= LONGEST_ITEM_S:
            limits = f"{SHORTEST_ITEM_S:g} to {LONGEST_ITEM_S:g} s"
            raise WorkbenchError(f"an item must last {limits}, and this one lasts {length_s:g} s")

    def span(self, rate: int) -> tuple[int, int]:
        return round(self.start_s * rate), round(self.stop_s * rate)


@dataclass(frozen=True)
class BlindTest:
    project: Project
    """The sources, and copies of the snapshots in the test, so that later work on the project changes no stimulus."""
    items: tuple[Item, ...]
    reference_sources: tuple[str, ...] = (MIXTURE,)
    """Their sum is the reference, unless a snapshot is."""
    reference_snapshot: str = ""
    seed: str = field(default_factory=lambda: random.randbytes(8).hex())
    ratings: Mapping[ListenerRun, Mapping[int, Scores]] = field(default_factory=dict)
    """They are keyed by run, and then by the item's index."""

    def __post_init__(self) -> None:
        snapshots = {snapshot.id for snapshot in self.project.snapshots}
        sources = {MIXTURE, *(source.id for source in self.project.sources)}
        max_snapshots = MAX_STIMULI - len(CONTROLS)
        if not self.project.sources or not snapshots.isdisjoint(CONTROLS):
            raise WorkbenchError("a test needs audio, and snapshots with ids of their own")
        if not 1 <= len(snapshots - {self.reference_snapshot}) <= max_snapshots:
            raise WorkbenchError(f"a test rates 1 to {max_snapshots} snapshots, not counting one that is the reference")
        if not 1 <= len(self.items) <= MAX_ITEMS:
            raise WorkbenchError(f"a test has 1 to {MAX_ITEMS} items")
        has_sources = self.reference_sources and sources.issuperset(self.reference_sources)
        if not (self.reference_snapshot in snapshots if self.reference_snapshot else has_sources):
            raise WorkbenchError("the reference must be the mixture, a snapshot, or at least one reference stem")

    @property
    def conditions(self) -> dict[str, str]:
        """The name of everything that is rated."""
        rated = (snapshot for snapshot in self.project.snapshots if snapshot.id != self.reference_snapshot)
        return {**{snapshot.id: snapshot.name for snapshot in rated}, **CONTROLS}

    @property
    def reference_name(self) -> str:
        if self.reference_snapshot:
            return next(f"the snapshot “{s.name}”" for s in self.project.snapshots if s.id == self.reference_snapshot)
        if self.reference_sources == (MIXTURE,):
            return "the mixture"
        return "the true " + " + ".join(s.name for s in self.project.sources if s.id in self.reference_sources)

    @property
    def listeners(self) -> list[str]:
        return list(dict.fromkeys(run.listener for run in self.ratings))

    def runs_of(self, listener: str) -> list[ListenerRun]:
        return sorted(run for run in self.ratings if run.listener == listener)

    def next_run(self, name: str) -> ListenerRun:
        """This listener's unfinished run, or else a new one. A name in another case is the same listener."""
        alike = [known for known in self.listeners if _normalised(known) == _normalised(name)]
        listener = alike[0] if alike and name not in alike else name
        runs = self.runs_of(listener)
        unfinished = (run for run in runs if len(self.finished(run)) < len(self.items))
        return next(unfinished, ListenerRun(listener, runs[-1].number + 1 if runs else 1))

    def item_order(self, run: ListenerRun) -> list[int]:
        """The order is random, but the same when a listener comes back to a run."""
        return self._random(run).sample(range(len(self.items)), len(self.items))

    def stimulus_order(self, run: ListenerRun, item: int) -> list[str]:
        return self._random(run, item).sample(list(self.conditions), len(self.conditions))

    def scores(self, run: ListenerRun, item: int) -> Scores:
        return self.ratings.get(run, {}).get(item, {})

    def finished(self, run: ListenerRun) -> dict[int, Scores]:
        """The items in which every stimulus has been rated."""
        trials, count = self.ratings.get(run, {}), len(self.conditions)
        return {item: scores for item, scores in trials.items() if len(scores) == count}

    def with_ratings(self, added: Iterable[Rating]) -> "BlindTest":
        ratings = dict(self.ratings)
        for run, item, condition, score in added:
            trials = ratings.get(run, {})
            ratings[run] = {**trials, item: {**trials.get(item, {}), condition: score}}
        return replace(self, ratings=ratings)

    def sounds_like(self, other: "BlindTest") -> bool:
        """Whether ratings of the one hold for the other. Names and the places of files may differ."""
        return self._stimuli() == other._stimuli()

    def _stimuli(self) -> tuple[object, ...]:
        sources = [(s.id, s.digest, s.sound_digest, s.stream, s.offset_s) for s in self.project.sources]
        snapshots = [replace(snapshot, name="") for snapshot in self.project.snapshots]
        return sources, snapshots, self.items, self.reference_sources, self.reference_snapshot, self.seed

    def _random(self, run: ListenerRun, *item: int) -> random.Random:
        """A first run is seeded by the name alone, as in the files of version 1, whose unfinished runs go on."""
        listener = run.listener if run.number == 1 else (run.listener, run.number)
        return random.Random(repr((self.seed, listener, *item)))


def _normalised(name: str) -> list[str]:
    return unicodedata.normalize("NFKC", name).casefold().split()
