"""Snapshots, and hearing them against each other at matched loudness. Hearing one never edits the project."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module

from workbench.app.events import Event
from workbench.app.monitor import Audition, Monitor
from workbench.app.session import Notice, Session
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.cache import Cache, Share
from workbench.engine.engine import Engine
from workbench.engine.jobs import Job
from workbench.engine.signals import Signal, content_key
from workbench.engine.threads import Priority
from workbench.evaluation.loudness import Level, matching_gains
from workbench.project import snapshots
from workbench.project.model import Project, Snapshot
from workbench.tasks.stimuli import SnapshotRenderer, level_of

PRESENT = "/present"
"""This stands for the present work among the snapshots' ids, which hold no slash."""
SIDES = ("A", "B")


@dataclass(frozen=True)
class Match:
    """The snapshots at matched loudness. Each mapping goes by the snapshot's id."""

    signals: Mapping[str, Signal] = field(default_factory=dict)
    levels: Mapping[str, Level] = field(default_factory=dict)
    gains: Mapping[str, float] = field(default_factory=dict)
    problems: Mapping[str, str] = field(default_factory=dict)


class Comparing:
    def __init__(self, session: Session, monitor: Monitor) -> None:
        self.wanted: str | None = None
        """What is heard, or will be as soon as it is matched. With None, the lanes play at their own level."""
        self.match = Match()
        self.changed: Event[[]] = Event()
        self._session = session
        self._monitor = monitor
        # The priority is low, since measuring takes every core while the song plays.
        self._jobs = session.jobs.queue(Priority.VIEW)
        self._engine = Engine(Share.SNAPSHOTS)
        self._levels = Cache(Share.LOUDNESS)
        self._assigned: dict[str, str] = {}
        self._work = self._present_work()
        session.opened.connect(lambda _: self._reset())
        session.edited.connect(self._follow_edit)
        session.reloaded.connect(self.stop)
        monitor.changed.connect(self._request_match)
        monitor.redirected.connect(self.stop)

    @property
    def renderer(self) -> SnapshotRenderer:
        return SnapshotRenderer(self._engine, self._session.library, self._session.project.sources)

    @property
    def choices(self) -> dict[str, Snapshot]:
        present = Snapshot(PRESENT, "Present work", snapshots.state_of(self._session.project), self._monitor.binaural)
        return {snapshot.id: snapshot for snapshot in (present, *self._session.project.snapshots)}

    @property
    def sides(self) -> dict[str, str]:
        """By default, A is the last snapshot that differs from the present work, and B is that work."""
        choices = self.choices
        present = choices[PRESENT]
        newest_first = list(reversed(choices.values()))
        differing = (s for s in newest_first if (s.state, s.binaural) != (present.state, present.binaural))
        assigned = {side: key for side, key in self._assigned.items() if key in choices}
        return {"A": next(differing, newest_first[0]).id, "B": PRESENT, **assigned}

    def take(self) -> None:
        if self._edit(partial(snapshots.taking, binaural=self._monitor.binaural)):
            # The meter brings in scipy.signal, which the first switch would otherwise have to wait for.
            self._jobs.add(Job(lambda _: import_module("pyloudnorm")))
            name = self._session.project.snapshots[-1].name
            self._tell(f"Kept “{name}” in the Compare panel. Change something, and press C to switch between the two.")

    def rename(self, snapshot_id: str, name: str) -> None:
        self._edit(partial(snapshots.renaming, snapshot_id=snapshot_id, name=name))

    def delete(self, snapshot_id: str) -> None:
        self._edit(partial(snapshots.deleting, snapshot_id=snapshot_id))

    def return_to(self, snapshot_id: str) -> None:
        snapshot = self.choices[snapshot_id]
        before = self._session.project
        self._edit(partial(snapshots.returning_to, snapshot=snapshot))
        self._monitor.hear_binaural(snapshot.binaural)
        if self._session.project != before:
            self._tell(f"Editing from “{snapshot.name}”. Undo brings back the work that it replaced.")

    def assign(self, side: str, key: str) -> None:
        sides = self.sides
        self._assigned = {**sides, side: key}
        if self.wanted == sides[side]:
            self.hear(key)
        self.changed.emit()

    def press(self, side: str) -> None:
        """Hear a side, or the lanes again if it is heard already. With nothing to compare yet, keep a snapshot."""
        if self._session.project.snapshots:
            self.hear(None if self.wanted == self.sides[side] else self.sides[side])
        else:
            self.take()

    def switch(self) -> None:
        self.press("B" if self.wanted == self.sides["A"] else "A")

    def hear(self, key: str | None) -> None:
        if key is None or self._monitor.blind:
            self.stop()
            return
        if self.wanted is None:
            self._monitor.hear(None)
        self.wanted = key
        self._request_match()
        self._play()

    def stop(self) -> None:
        if self.wanted is not None:
            self.wanted = None
            self.match = Match()
            self._jobs.cancel()
            self._monitor.hold_audition(None)
        self.changed.emit()

    def _tell(self, text: str) -> None:
        self._session.noticed.emit(Notice(text, fleeting=True))

    def _edit(self, change: Callable[[Project], Project]) -> bool:
        try:
            self._session.edit(change(self._session.project))
        except WorkbenchError as problem:
            self._session.fail(problem)
            return False
        return True

    def _reset(self) -> None:
        self._engine.cache.clear()
        self._assigned = {}
        self.stop()

    def _present_work(self) -> Project:
        return replace(self._session.project, snapshots=())

    def _follow_edit(self) -> None:
        """An edit has to be heard, so it ends the comparison."""
        before = self._work
        self._work = self._present_work()
        choices = self.choices
        self._assigned = {side: key for side, key in self._assigned.items() if key in choices}
        if before != self._work or self.wanted not in choices:
            self.stop()
        else:
            self._request_match()
            self.changed.emit()

    def _request_match(self) -> None:
        rendition, selection = self._session.rendition, self._monitor.selection
        if self.wanted is None or not rendition:
            return
        span = (selection.start, selection.stop) if selection else (0, rendition.mixture.length)
        choices = self.choices
        work = partial(self._matched, self.renderer, choices, span)
        self._jobs.request(Job(work, self._adopt, self._fail, key=(choices, span)))

    def _matched(
        self, renderer: SnapshotRenderer, choices: Mapping[str, Snapshot], span: tuple[int, int], progress: Progress
    ) -> Match:
        """Match all snapshots together, so that any two can follow each other. This runs on a worker."""
        signals = {}
        levels = {}
        problems = {}
        for key, snapshot in choices.items():
            try:
                signal = renderer.snapshot(snapshot, progress)
                measured = content_key(signal.key, span)
                levels[key] = self._levels.get(measured) or level_of(signal, span, progress)
                self._levels.put(measured, levels[key])
                signals[key] = signal
            except WorkbenchError as problem:
                problems[key] = str(problem)
        return Match(signals, levels, matching_gains(levels), problems)

    def _adopt(self, match: Match) -> None:
        self.match = match
        self._play()

    def _fail(self, problem: WorkbenchError) -> None:
        self.stop()
        self._session.fail(problem)

    def _play(self) -> None:
        match = self.match
        key = self.wanted or ""
        if key in match.problems:
            self._fail(WorkbenchError(f"“{self.choices[key].name}” cannot be played: {match.problems[key]}"))
        elif key in match.signals:
            ready = [match.signals[k] for k in match.signals if k == key or k in self.sides.values()]
            self._monitor.hold_audition(Audition(ready, match.signals[key], match.gains[key]))
        self.changed.emit()
