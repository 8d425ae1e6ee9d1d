"""Scores that follow the sliders, for the selection or else the whole file. Nothing runs while nobody looks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from workbench.app.events import Event
from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.core.arrays import Array, Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.cache import Cache, Share
from workbench.engine.jobs import Job
from workbench.engine.signals import Signal
from workbench.engine.threads import Priority
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.flags import Flag, flags_of
from workbench.evaluation.measures import SCALE_INVARIANT, Table, Variant
from workbench.evaluation.renditions import against_inputs, against_references

# Scores that a drag has outdated may finish if they are this quick, so that figures move along the way.
_GRACE_S = 0.15
_SHORT_SPAN_S, _SHORT_FRAME_S = 20.0, 0.25


def part_address(stem: str, part: str) -> str:
    return f"{stem}/parts/{part}"


@dataclass(frozen=True, eq=False)
class Scoreboard:
    comparison: Comparison
    """Its stems are paired with their references, and it covers one span."""
    variant: Variant
    flags: Mapping[str, tuple[Flag, ...]]
    over_time: Mapping[str, Array]
    """The variant's leading measure in each frame. It is empty until that is known."""
    parts: Mapping[str, Signal]
    """Each stem's reference, and the parts that its scores weigh, by `part_address`."""
    tables: Mapping[str, Table]
    """The tables that are known so far, out of "stems", "floor" and "ceiling"."""


class Scoring:
    def __init__(self, session: Session, monitor: Monitor) -> None:
        self.variant = SCALE_INVARIANT
        self.against_step = ""
        """The id of a step whose stems are scored against its inputs, in place of the lanes against the references."""
        self.watched = False
        self.board: Scoreboard | None = None
        self.outdated = False
        self.problem: WorkbenchError | None = None
        self.changed: Event[[]] = Event()
        # There are two queues, so that the solve of a slow variant, which cannot be interrupted, never holds up a drag.
        self.quick = session.jobs.queue(Priority.VIEW)
        self.slow = session.jobs.queue(Priority.BACKGROUND)
        self._session = session
        self._monitor = monitor
        self._cache = Cache(Share.SCORES)
        session.opened.connect(lambda _: self._forget())
        session.rendered.connect(self._follow)
        monitor.changed.connect(self._follow)

    def watch(self, watched: bool) -> None:
        self.watched = watched
        self._follow()
        self.changed.emit()

    def use(self, variant: Variant) -> None:
        self.variant = variant
        self._follow()
        self.changed.emit()

    def compare_with_inputs(self, step_id: str) -> None:
        self.against_step = step_id
        self._follow()

    def pair(self, stem: str, references: Sequence[str] | None) -> None:
        """None makes the pairing automatic again."""
        self._session.edit(self._session.project.pairing(stem, None if references is None else tuple(references)))

    def _forget(self) -> None:
        self.board = None
        self.problem = None
        self.against_step = ""
        self.changed.emit()

    def _comparison(self) -> Comparison | None:
        rendition, selection = self._session.rendition, self._monitor.selection
        if not rendition:
            return None
        start, stop = (selection.start, selection.stop) if selection else (0, rendition.mixture.length)
        if start >= stop:
            return None
        comparison = against_inputs(rendition, self.against_step)
        if not comparison:
            self.against_step = ""
            comparison = against_references(rendition)
        frame_s = _SHORT_FRAME_S if stop - start <= _SHORT_SPAN_S * rendition.mixture.rate else 1.0
        return comparison and replace(comparison, spans=((start, stop),), frame_s=self.variant.frame_s or frame_s)

    def _follow(self) -> None:
        needed = self.watched or self._monitor.hears_computed
        comparison = self._comparison() if needed else None
        key = comparison and (comparison.key, self.variant)
        if key == self.quick.latest_key:
            return
        self.outdated = comparison is not None
        self.problem = None
        self.slow.cancel()
        if comparison:
            work = partial(self._quick_scores, comparison, self.variant)
            self.quick.request(Job(work, partial(self._show, key), partial(self._fail, key), key, _GRACE_S))
        else:
            self.quick.cancel()
            self.board = None
            self._monitor.offer({})
        self.changed.emit()

    def _quick_scores(self, comparison: Comparison, variant: Variant, progress: Progress) -> Scoreboard:
        """Compute what one pass over the audio gives, and add what is cached. This runs on a worker."""
        comparison = comparison.paired(progress)
        parts = comparison.parts(progress) if comparison.scored else {}
        if variant is SCALE_INVARIANT:
            self._table(comparison, variant, progress)
            self._over_time(comparison, variant, progress)
        known = {kind: self._cache.get((entry.key, variant, "table")) for kind, entry in _kinds(comparison).items()}
        tables = {kind: table for kind, table in known.items() if table}
        over_time = self._cache.get((comparison.key, variant, "frames")) or {}
        signals = {part_address(stem, part): signal for stem in parts for part, signal in parts[stem].items()}
        return Scoreboard(comparison, variant, flags_of(comparison, progress), over_time, signals, tables)

    def _over_time(self, comparison: Comparison, variant: Variant, progress: Progress) -> Mapping[str, Array]:
        frames = variant.over_time(comparison, progress)
        self._cache.put((comparison.key, variant, "frames"), frames)
        return frames

    def _table(self, comparison: Comparison, variant: Variant, progress: Progress) -> Table:
        table = variant.table(comparison, progress)
        self._cache.put((comparison.key, variant, "table"), table)
        return table

    def _show(self, key: object, board: Scoreboard) -> None:
        self.board = board
        self.outdated = key != self.quick.latest_key
        self.slow.replace([] if self.outdated else self._missing(key, board))
        self._monitor.offer(board.parts)
        self.changed.emit()

    def _missing(self, key: object, board: Scoreboard) -> list[Job]:
        """Make the jobs that complete a board, with the stems' own figures first."""
        variant = board.variant
        fail = partial(self._fail, key)
        jobs = [
            Job(partial(self._table, entry, variant), partial(self._add_table, kind), fail)
            for kind, entry in _kinds(board.comparison).items()
            if kind not in board.tables
        ]
        if board.comparison.scored and not board.over_time:
            jobs.append(Job(partial(self._over_time, board.comparison, variant), self._add_frames, fail))
        return jobs

    def _add_table(self, kind: str, table: Table) -> None:
        assert self.board
        self.board = replace(self.board, tables={**self.board.tables, kind: table})
        self.changed.emit()

    def _add_frames(self, over_time: Mapping[str, Array]) -> None:
        assert self.board
        self.board = replace(self.board, over_time=over_time)
        self.changed.emit()

    def _fail(self, key: object, problem: WorkbenchError) -> None:
        if key == self.quick.latest_key:
            self.problem = problem
            self.changed.emit()


def _kinds(comparison: Comparison) -> dict[str, Comparison]:
    """Against a step's own inputs there is no mixture to take a floor and a ceiling from."""
    bounded = comparison.mixture and comparison.scored
    return {"stems": comparison} | ({"floor": comparison.floor(), "ceiling": comparison.ceiling()} if bounded else {})
