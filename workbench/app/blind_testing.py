"""Runs a listening test: prepares its trials, plays their stimuli, and saves every rating as it is given."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.app.comparing import Comparing
from workbench.app.events import Event
from workbench.app.monitor import Audition, Monitor
from workbench.app.session import Notice, Session
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.signals import Signal
from workbench.engine.threads import Priority
from workbench.evaluation.listening_tests.file_format import new_test_path, save_test, saved_tests
from workbench.evaluation.listening_tests.model import (
    HIDDEN_REFERENCE,
    MAX_LISTENERS,
    MAX_RUNS,
    BlindTest,
    ListenerRun,
    Rating,
)
from workbench.evaluation.listening_tests.ratings import Results, results_of
from workbench.evaluation.listening_tests.record import Record
from workbench.io.atomic import replacing
from workbench.tasks.export import refuse_to_replace


@dataclass(frozen=True)
class Trial:
    """One listener on one item. The window knows stimuli only by their place in `order`."""

    run: ListenerRun
    number: int
    """Its place in this run's order of items."""
    item: int
    order: list[str]
    stimuli: Mapping[str, Signal] = field(default_factory=dict)
    """This is empty while they are being prepared."""
    heard: int | None = None
    """The place of the stimulus that is heard. None means the open reference."""


class BlindTesting:
    def __init__(self, session: Session, monitor: Monitor, comparing: Comparing) -> None:
        self.test: BlindTest | None = None
        self.path: Path | None = None
        self.trial: Trial | None = None
        self.notice = Notice("")
        self.changed: Event[[]] = Event()
        self._record: Record | None = None
        self._next_listener = ""
        """This listener begins once the file has been read again, unless the test is left before that."""
        self._session = session
        self._monitor = monitor
        self._comparing = comparing
        # There are two queues, so that no rating waits for audio to be rendered.
        self._preparing = session.jobs.queue(Priority.INTERACTIVE)
        self._file_jobs = session.jobs.queue(Priority.INTERACTIVE, outlives_project=True)
        session.opened.connect(lambda _: self.leave())

    def list_tests(self, listed: Callable[[list[Path]], object]) -> None:
        self._add_file_job(lambda _: saved_tests(), listed)

    def create(self, draft: BlindTest, find_reference: bool = False) -> None:
        """Every item is rendered first, so that no listener meets one that cannot be played.

        With `find_reference`, the reference is what the snapshots should sound like, whatever the draft says.
        """
        renderer = self._comparing.renderer
        path = new_test_path(self._session.name, draft.seed)

        def work(progress: Progress) -> Record:
            test = replace(draft, project=replace(draft.project, sources=renderer.sources_with_digests(progress)))
            if find_reference:
                test = replace(test, reference_sources=renderer.true_reference(test, progress), reference_snapshot="")
            for item in range(len(test.items)):
                renderer.stimuli(test, item, progress)
            save_test(path, test)
            return Record(path)

        self._preparing.replace([Job(work, self._adopt, self.fail)])
        self._tell(Notice("Checking the items…"))

    def open(self, path: Path) -> None:
        self._add_file_job(lambda _: Record(path), self._adopt)

    def close(self) -> None:
        self._adopt(None)

    def catch_up(self, then: Callable[[], object] = lambda: None) -> None:
        """Take in the ratings that other windows have saved."""
        record = self._record
        assert record

        def caught_up(_: None) -> None:
            self._synchronised(record)
            if record is self._record:
                then()

        def not_saved(problem: WorkbenchError) -> None:
            self._not_saved(problem)
            if record is self._record:
                then()

        self._file_jobs.add(Job(lambda _: record.synchronise(), caught_up, not_saved))

    def begin(self, listener: str) -> None:
        """A listener who has been here before goes on at their first unfinished item, or else repeats the test."""
        if listener.strip():
            self._next_listener = listener.strip()
            self.catch_up(self._begin)
        else:
            self.fail(WorkbenchError("Type the listener's name first."))

    def _begin(self) -> None:
        test = self.test
        listener = self._next_listener
        self._next_listener = ""
        if not test or not listener:
            return
        run = test.next_run(listener)
        if run.listener not in test.listeners and len(test.listeners) >= MAX_LISTENERS:
            self.fail(WorkbenchError(f"A test can have at most {MAX_LISTENERS} listeners."))
        elif run.number > MAX_RUNS:
            self.fail(WorkbenchError(f"A listener can take a test at most {MAX_RUNS} times."))
        else:
            order = test.item_order(run)
            finished = test.finished(run)
            self._prepare(run, next(number for number, item in enumerate(order) if item not in finished))

    def move(self, by: int) -> None:
        assert self.test and self.trial
        if (number := self.trial.number + by) < len(self.test.items):
            self._prepare(self.trial.run, number)
        else:
            self.leave()
            self._tell(Notice("That was the last item. Thank you."))

    def hear(self, place: int | None) -> None:
        if self.test and self.trial and self.trial.stimuli:
            self.trial = trial = replace(self.trial, heard=place)
            signal = trial.stimuli[HIDDEN_REFERENCE if place is None else trial.order[place]]
            loop = self.test.items[trial.item].span(signal.rate)
            self._monitor.hold_audition(Audition(list(trial.stimuli.values()), signal, blind_loop=loop))
            self.changed.emit()

    def rate(self, place: int, score: int) -> None:
        record, trial = self._record, self.trial
        assert record and trial
        record.add(Rating(trial.run, trial.item, trial.order[place], score))
        self.test = record.test
        # Each job saves all that is unsaved, so it may replace one that waits, and makes up for one that failed.
        job = Job(
            lambda _: record.synchronise(),
            lambda _: self._synchronised(record),
            self._not_saved,
            grace_s=0,
            essential=True,
        )
        self._file_jobs.replace([job], owner=record)
        self.changed.emit()

    def leave(self) -> None:
        self._preparing.cancel()
        self.trial = None
        self._next_listener = ""
        if self._monitor.blind:
            self._monitor.player.pause()
            self._monitor.hold_audition(None)
        self.changed.emit()

    def analyse(self, screening: bool, done: Callable[[Results], object]) -> None:
        if test := self.test:
            self._add_file_job(
                lambda _: results_of(test, screening), lambda results: test is self.test and done(results)
            )

    def exporter(self, table: Callable[[BlindTest], str]) -> Callable[[Path], None]:
        """Make a function that exports this test, even if another is open by the time a file is chosen."""
        record = self._record
        audio = [source.path for source in self._session.project.sources]
        assert record

        def write(path: Path, _: Progress) -> Notice:
            refuse_to_replace([record.path, *audio], [path])
            # The export is also the way to rescue ratings that cannot be saved.
            with suppress(WorkbenchError):
                record.synchronise()
            with replacing(path) as (temporary,):
                # Without the byte-order mark, Excel misreads names that are not ASCII.
                temporary.write_text(table(record.test), "utf-8-sig")
            return Notice(f"Saved {path}.")

        return lambda path: self._add_file_job(partial(write, path), self._tell)

    def fail(self, problem: WorkbenchError) -> None:
        self._tell(Notice(str(problem), is_problem=True))

    def dismiss_notice(self) -> None:
        self._tell(Notice(""))

    def _tell(self, notice: Notice) -> None:
        # Word of unsaved ratings stays until they are saved, or their test is closed.
        if notice.lasting or not self.notice.lasting:
            self.notice = notice
        self.changed.emit()

    def _synchronised(self, record: Record) -> None:
        if record is not self._record:
            return
        if self.notice.lasting:
            self.notice = Notice("")
        if record.path != self.path:
            apart = f"so your ratings are saved apart, in “{record.path.name}”"
            self.notice = Notice(f"The test's file has been damaged or given other sounds, {apart}.", is_problem=True)
        self.path = record.path
        self.test = record.test
        self.changed.emit()

    def _not_saved(self, problem: WorkbenchError) -> None:
        self._tell(Notice(f"Ratings are not being saved: {problem}", is_problem=True, lasting=True))

    def _add_file_job(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        self._file_jobs.add(Job(work, done, self.fail))

    def _adopt(self, record: Record | None) -> None:
        self._record = record
        self.notice = Notice("")
        self.path, self.test = (record.path, record.test) if record else (None, None)
        self.leave()

    def _prepare(self, run: ListenerRun, number: int) -> None:
        test, renderer = self.test, self._comparing.renderer
        assert test
        item = test.item_order(run)[number]
        self.trial = trial = Trial(run, number, item, test.stimulus_order(run, item))
        self._monitor.player.pause()

        def render(progress: Progress) -> Mapping[str, Signal]:
            return renderer.for_test(test, progress).stimuli(test, item, progress)

        def ready(stimuli: Mapping[str, Signal]) -> None:
            reference = stimuli[HIDDEN_REFERENCE]
            rendition = self._session.rendition
            if not rendition or rendition.mixture.rate != reference.rate:
                failed(WorkbenchError("This test is for another song. Open the project that it was made in."))
                return
            self._monitor.hear(None)
            self.trial = replace(trial, stimuli=stimuli)
            self.hear(None)
            self._monitor.player.seek(test.items[item].span(reference.rate)[0])

        def failed(problem: WorkbenchError) -> None:
            self.leave()
            self.fail(problem)

        self._preparing.replace([Job(render, ready, failed)])
        self.dismiss_notice()
