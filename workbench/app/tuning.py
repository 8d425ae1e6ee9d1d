"""Auto-tune and sweeps of the open project, in the background. One runs at a time."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from workbench.app.events import Event
from workbench.app.monitor import Monitor
from workbench.app.regions import Regions
from workbench.app.session import Session
from workbench.core.arrays import Array, Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.evaluation.tuning.tuner import Candidate, Tuner, TuningSong, with_tuned
from workbench.methods.contract import Separator
from workbench.project.model import Project
from workbench.project.regions import settings_in
from workbench.project.steps import Span


@dataclass(frozen=True, eq=False)
class Sweep:
    name: str
    values: Array
    scores_db: Array


@dataclass(eq=False)
class TuningRun:
    step_id: str
    project: Project
    span: tuple[int, int] | None
    region: Span | None
    """The span whose settings alone are searched. With None, they are the whole song's."""
    swept: str = ""
    """The parameter that a sweep varies. It is empty for auto-tune."""
    running: bool = True
    tuner: Tuner | None = None
    """The worker sets it. It is released at the end, and its cache with it."""
    trials: tuple[Candidate, Candidate] | None = None
    """Where auto-tune began and ended."""
    aim: str = ""
    """The pairs that were judged, in words."""
    notes: tuple[str, ...] = ()
    """Reasons to doubt the result."""
    sweep: Sweep | None = None
    problem: WorkbenchError | None = None

    def is_valid_for(self, project: Project, stems: Collection[str]) -> bool:
        """Whether the result is still valid: only the swept parameter may have changed, or the tuned ones as found."""
        if not any(step.id == self.step_id for step in project.steps):
            return False
        then = settings_in(self.project.step(self.step_id), self.region)
        now = settings_in(project.step(self.step_id), self.region)
        expected: Separator = self.trials[1].separator if self.trials else then
        if self.swept and type(now) is type(then):
            expected = then.changed({self.swept: getattr(now, self.swept)})
        before = with_tuned(self.project, self.step_id, self.region, expected)
        paired_alike = before.pairings_of(stems) == project.pairings_of(stems)
        return paired_alike and (before.steps, before.sources) == (project.steps, project.sources)


class Tuning:
    def __init__(self, session: Session, monitor: Monitor, regions: Regions) -> None:
        self.run: TuningRun | None = None
        """The latest run, for as long as it is valid. An edit that outdates it also cancels it."""
        self.changed: Event[[]] = Event()
        self.jobs = session.jobs.queue(Priority.BACKGROUND)
        self._session = session
        self._monitor = monitor
        self._regions = regions
        session.opened.connect(lambda _: self.dismiss())
        session.reloaded.connect(self.dismiss)
        session.edited.connect(self._follow_edit)

    def tune(self, step_id: str) -> None:
        self._start(step_id, "", Tuner.tune)

    def sweep(self, step_id: str, name: str) -> None:
        self._start(step_id, name, lambda tuner: Sweep(name, *tuner.sweep(name)))

    def use_swept_value(self, value: float) -> None:
        if run := self.run:
            self._regions.tune_span(run.step_id, run.region, {run.swept: value})

    def stop(self) -> None:
        """Stop the run. Auto-tune keeps the best settings that it has found so far."""
        run = self.run
        if run and run.running and run.tuner and not run.swept:
            self.jobs.cancel()
            self._finish(run, run.tuner.best)
        else:
            self.dismiss()

    def dismiss(self) -> None:
        self.jobs.cancel()
        self.run = None
        self.changed.emit()

    def _start(self, step_id: str, swept: str, action: Callable[[Tuner], Any]) -> None:
        session = self._session
        library = self._session.library
        selection = self._monitor.selection
        session.select_branch(step_id)
        span = (selection.start, selection.stop) if selection else None
        region = self._regions.span(session.project.step(step_id))
        run = self.run = TuningRun(step_id, session.project, span, region, swept)

        def work(progress: Progress) -> Any:
            library.finish(run.project.sources, lambda _: progress(0.0))
            song = TuningSong(run.project, library.signals(run.project.sources), run.span)
            tuner = run.tuner = Tuner([song], step_id, progress, region=region)
            return action(tuner)

        self.jobs.replace([Job(work, partial(self._finish, run), partial(self._finish, run))])
        self.changed.emit()

    def _finish(self, run: TuningRun, outcome: Candidate | Sweep | WorkbenchError) -> None:
        tuner = run.tuner
        run.tuner = None
        run.running = False
        if tuner:
            run.aim = tuner.aims[0]
            run.notes = tuple(tuner.notes)
        if isinstance(outcome, Candidate):
            assert tuner
            run.trials = (tuner.first, outcome)
            self._session.edit(with_tuned(self._session.project, run.step_id, run.region, outcome.separator))
        elif isinstance(outcome, Sweep):
            run.sweep = outcome
        else:
            run.problem = outcome
        self.changed.emit()

    def _follow_edit(self) -> None:
        rendition = self._session.rendition
        if self.run and not self.run.is_valid_for(self._session.project, rendition.lanes if rendition else ()):
            self.dismiss()
