"""Runs a listening test: prepares its trials, plays their stimuli, and saves every rating as it is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.analysis.ratings import Results, results_of
from workbench.arrays import Progress
from workbench.engine.jobs import Job
from workbench.engine.signals import Signal
from workbench.errors import WorkbenchError
from workbench.files.atomic import replacing
from workbench.output.export import refuse_to_replace
from workbench.project.blind_test import HIDDEN_REFERENCE, MOST_LISTENERS, BlindTest
from workbench.project.blind_test_file import load_test, new_test_path, save_test, saved_tests
from workbench.session.comparing import Comparing
from workbench.session.events import Event
from workbench.session.listening import Audition, Listening
from workbench.session.session import Notice, Session
from workbench.session.stimuli import with_file_digests


@dataclass(frozen=True)
class Trial:
    """One listener on one item. The window knows stimuli only by their place in `order`."""

    listener: str
    number: int
    """Its place in this listener's order of items."""
    item: int
    order: list[str]
    stimuli: Mapping[str, Signal] = field(default_factory=dict)
    """Empty while they are being prepared."""
    heard: int | None = None
    """None is the open reference."""


class BlindTesting:
    def __init__(self, session: Session, listening: Listening, comparing: Comparing) -> None:
        self.test: BlindTest | None = None
        self.path: Path | None = None
        self.trial: Trial | None = None
        self.notice = Notice("")
        self.changed: Event[[]] = Event()
        self._session, self._listening, self._comparing = session, listening, comparing
        # Apart, so that no rating waits for audio to be rendered.
        self._preparing, self._filing = session.pool("trials", polite=False), session.pool("ratings", polite=False)
        session.opened.connect(lambda _: self.leave())

    def list_tests(self, listed: Callable[[list[Path]], object]) -> None:
        self._file(lambda _: saved_tests(), listed)

    def create(self, draft: BlindTest) -> None:
        """Every item is rendered first, so that no listener meets one that cannot be played."""
        studio, path = self._comparing.studio, new_test_path(self._session.name, draft.seed)

        def work(progress: Progress) -> BlindTest:
            for item in range(len(draft.items)):
                studio.stimuli(draft, item, progress)
            test = replace(draft, project=replace(draft.project, sources=with_file_digests(draft.project.sources)))
            save_test(path, test)
            return test

        self._preparing.want([Job(work, partial(self._adopt, path), self.fail)])
        self._tell(Notice("Checking the items…"))

    def open(self, path: Path) -> None:
        self._file(lambda _: load_test(path), partial(self._adopt, path))

    def close(self) -> None:
        self._adopt(None, None)

    def begin(self, listener: str) -> None:
        """A listener who has been here before goes on at their first unfinished item."""
        assert self.test
        if not (listener := listener.strip()):
            self.fail(WorkbenchError("Type the listener's name first."))
        elif listener not in self.test.ratings and len(self.test.ratings) >= MOST_LISTENERS:
            self.fail(WorkbenchError(f"A test can have at most {MOST_LISTENERS} listeners."))
        else:
            order, finished = self.test.item_order(listener), self.test.finished(listener)
            if unfinished := [number for number, item in enumerate(order) if item not in finished]:
                self._prepare(listener, unfinished[0])
            else:
                self.fail(WorkbenchError(f"“{listener}” has rated every item. Use another name for another run."))

    def move(self, by: int) -> None:
        assert self.test and self.trial
        if (number := self.trial.number + by) < len(self.test.items):
            self._prepare(self.trial.listener, number)
        else:
            self.leave()
            self._tell(Notice("That was the last item. Thank you."))

    def hear(self, place: int | None) -> None:
        if self.test and self.trial and self.trial.stimuli:
            self.trial = trial = replace(self.trial, heard=place)
            signal = trial.stimuli[HIDDEN_REFERENCE if place is None else trial.order[place]]
            loop = self.test.items[trial.item].span(signal.rate)
            self._listening.hold_audition(Audition(list(trial.stimuli.values()), signal, blind_loop=loop))
            self.changed.emit()

    def rate(self, place: int, score: int) -> None:
        assert self.test and self.trial and self.path
        self.test = test = self.test.rating(self.trial.listener, self.trial.item, self.trial.order[place], score)
        path = self.path
        # Each write holds all ratings, so a later one may replace one that waits, and makes up for one that failed.
        self._filing.want([Job(lambda _: save_test(path, test), self._saved, self._not_saved)], owner=path)
        self.changed.emit()

    def leave(self) -> None:
        self._preparing.cancel()
        self.trial = None
        if self._listening.blind:
            self._listening.player.pause()
            self._listening.hold_audition(None)
        self.changed.emit()

    def analyse(self, screening: bool, done: Callable[[Results], object]) -> None:
        if test := self.test:
            self._file(lambda _: results_of(test, screening), lambda results: test is self.test and done(results))

    def exporter(self, table: Callable[[BlindTest], str]) -> Callable[[Path], None]:
        """For this test as it is now, even if another is open by the time a file is chosen."""
        test, own = self.test, self.path
        assert test and own
        inputs = [own, *(source.path for source in self._session.project.sources)]

        def write(path: Path, _: Progress) -> Notice:
            refuse_to_replace(inputs, [path])
            with replacing(path) as (temporary,):
                # Without the byte-order mark, Excel misreads names that are not ASCII.
                temporary.write_text(table(test), "utf-8-sig")
            return Notice(f"Saved {path}.")

        return lambda path: self._file(partial(write, path), self._tell)

    def fail(self, problem: WorkbenchError) -> None:
        self._tell(Notice(str(problem), is_problem=True))

    def dismiss_notice(self) -> None:
        self._tell(Notice(""))

    def _tell(self, notice: Notice) -> None:
        # Word of unsaved ratings stays until they are saved, or their test is closed.
        if notice.lasting or not self.notice.lasting:
            self.notice = notice
        self.changed.emit()

    def _saved(self, _: None) -> None:
        if self.notice.lasting:
            self.notice = Notice("")
            self.changed.emit()

    def _not_saved(self, problem: WorkbenchError) -> None:
        self._tell(Notice(f"Ratings are not being saved: {problem}", is_problem=True, lasting=True))

    def _file(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        self._filing.add(Job(work, done, self.fail))

    def _adopt(self, path: Path | None, test: BlindTest | None) -> None:
        self.path, self.test, self.notice = path, test, Notice("")
        self.leave()

    def _prepare(self, listener: str, number: int) -> None:
        test, studio = self.test, self._comparing.studio
        assert test
        item = test.item_order(listener)[number]
        self.trial = trial = Trial(listener, number, item, test.stimulus_order(listener, item))
        self._listening.player.pause()

        def ready(stimuli: Mapping[str, Signal]) -> None:
            if self.trial is not trial:
                return
            reference, rendition = stimuli[HIDDEN_REFERENCE], self._session.rendition
            if not rendition or rendition.mixture.rate != reference.rate:
                failed(WorkbenchError("This test is for another song. Open the project that it was made in."))
                return
            self._listening.hear(None)
            self.trial = replace(trial, stimuli=stimuli)
            self.hear(None)
            self._listening.player.seek(test.items[item].span(reference.rate)[0])

        def failed(problem: WorkbenchError) -> None:
            self.leave()
            self.fail(problem)

        self._preparing.want([Job(lambda progress: studio.for_test(test).stimuli(test, item, progress), ready, failed)])
        self.dismiss_notice()
