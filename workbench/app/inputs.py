"""The audio files of the open project: adds them, checks them, and follows what happens to them on disk."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from workbench.app.session import Choice, Notice, Session
from workbench.core.arrays import Progress
from workbench.engine.jobs import Job
from workbench.engine.library import Library
from workbench.engine.threads import Priority
from workbench.io.decoding.tracks import Track, audio_tracks
from workbench.project.stem_files import stem_sources, unread_tracks_notice
from workbench.project.steps import Role, Source
from workbench.tasks.source_checks import Offsets, changed_audio, find_misfits, is_new, require_fit

_CHANGED = "has changed on disk"
_GONE = "was moved or deleted"


class Inputs:
    def __init__(self, session: Session) -> None:
        self.reading = session.jobs.queue(Priority.INTERACTIVE)
        self.checking = session.jobs.queue(Priority.BACKGROUND)
        self._session = session
        self._watching = session.jobs.queue(Priority.BACKGROUND)
        self._told: dict[Path, str] = {}
        """What the user was last told of each file that is no longer as it was opened."""
        session.opened.connect(lambda _: self._told.clear())

    def add(self, paths: Sequence[Path], role: Role) -> None:
        def use(added: tuple[Source, ...]) -> None:
            project = replace(self._session.project, sources=self._session.project.sources + added)
            self._session.edit(project.selecting(role) if role == "imported" else project)
            self.check(added)
            self.offer_tracks(added)

        self._read(partial(stem_sources, paths, role), use)

    def reload(self) -> None:
        """Read the files again that have changed on disk. The project and its undo history stay as they are."""
        session, library = self._session, self._session.library

        def changed(sources: Sequence[Source]) -> tuple[Source, ...]:
            return tuple(source for source in sources if source.path.exists() and not library.is_unchanged(source))

        def use(reloaded: tuple[Source, ...]) -> None:
            if reloaded and session.path:  # Its file still names the old audio.
                session.mark_unsaved()
            self.check([_without_digests(source) for source in session.project.sources])

        self._read(changed, use)

    def choose_track(self, source: Source) -> None:
        """Let the user pick another of its file's audio tracks."""

        def ask(found: tuple[Sequence[Track], str]) -> None:
            tracks, notice_text = found
            self._session.withdrawn.emit(notice_text)  # It names the track that is about to be replaced.
            options = tuple((track.label, partial(self._use_track, source, track.stream)) for track in tracks)
            question = f"Which audio track of “{source.path.name}” do you want?"
            self._session.asked.emit(Choice(question, options, source.stream))

        self.reading.add(Job(lambda _: (audio_tracks(source.path), unread_tracks_notice(source)), ask))

    def offer_tracks(self, sources: Sequence[Source]) -> None:
        """Report the files that have more audio tracks than the one that is read."""

        def find(_: Progress) -> list[Notice]:
            return [
                Notice(text, actions=(("Choose a track…", partial(self._choose_present_track, source)),))
                for source in sources
                if (text := unread_tracks_notice(source))
            ]

        self.checking.add(Job(find, self._tell))

    def check(self, sources: Sequence[Source]) -> None:
        """Once these sources are decoded, tell what is wrong with them."""
        session = self._session
        library = self._session.library
        project = self._session.project

        def decoded(notices: list[str]) -> None:
            session.refresh()
            self._tell([Notice(text) for text in notices])
            self.checking.add(Job(inspect, self._tell))

        def inspect(progress: Progress) -> list[Notice]:
            # The misfits of a saved project's stems were reported when they were added.
            new = [source for source in sources if is_new(source)]
            changes = [Notice(text) for text in changed_audio(library, sources, progress)]
            return changes + _misfit_notices(session, *find_misfits(library, project, new, progress))

        self.checking.add(Job(partial(library.finish, sources), decoded))

    def watch(self) -> None:
        """Report inputs whose sound has changed on disk, or that are gone. Call it every few seconds."""
        if self._watching.busy:  # Comparing a long file may outlast the interval.
            return
        session, library = self._session, self._session.library
        sources = session.project.sources
        told = dict(self._told)

        def look(progress: Progress) -> dict[Path, str]:
            statuses = {}
            for source in sources:
                if not source.path.exists():
                    statuses[source.path] = _GONE
                elif told.get(source.path) == _CHANGED or not library.is_unchanged(source, progress):
                    statuses[source.path] = _CHANGED
            return statuses

        def tell(statuses: dict[Path, str]) -> None:
            if self._told == told:
                self._tell_statuses(statuses)

        self._watching.replace([Job(look, tell, lambda _: None)])

    def _tell_statuses(self, statuses: dict[Path, str]) -> None:
        """Bring the notices about changed and vanished files up to date."""
        before = self._told
        self._told = statuses
        for path, status in before.items():
            if status != statuses.get(path):
                self._session.withdrawn.emit(_status_in_words(path, status))
        for path, status in statuses.items():
            if status != before.get(path):
                actions = (("Reload", self.reload),) if status == _CHANGED else ()
                self._session.noticed.emit(Notice(_status_in_words(path, status), actions=actions))

    def _read(
        self, choose: Callable[[Sequence[Source]], tuple[Source, ...]], use: Callable[[tuple[Source, ...]], object]
    ) -> None:
        """Read some sources as they are on disk now, and use them if they fit the project.

        `choose` gets the project's sources on a worker. Those that it returns join them, or replace them by id.
        """
        session = self._session
        library = self._session.library
        present = self._session.project.sources

        def read(_: Progress) -> tuple[tuple[Source, ...], Library]:
            chosen = choose(present)
            trial = library.reading_again(chosen)
            require_fit(trial, list({source.id: source for source in (*present, *chosen)}.values()))
            return chosen, trial

        def finish(result: tuple[tuple[Source, ...], Library]) -> None:
            chosen, trial = result
            if session.project.sources != present:  # The ids and the fit were worked out for other sources.
                self._read(choose, use)
                return
            library.take_over(trial, chosen)
            read_afresh = {source.path for source in chosen}
            self._tell_statuses({path: status for path, status in self._told.items() if path not in read_afresh})
            use(chosen)
            session.reloaded.emit()

        self.reading.add(Job(read, finish))

    def _present(self, source: Source) -> Source | None:
        """Find the source as the project has it now. The id alone would not do, since ids are used again."""
        sources = self._session.project.sources
        return next((other for other in sources if (other.id, other.path) == (source.id, source.path)), None)

    def _choose_present_track(self, source: Source) -> None:
        if present := self._present(source):
            self.choose_track(present)

    def _use_track(self, source: Source, stream: int) -> None:
        def use(chosen: tuple[Source, ...]) -> None:
            if self._present(source):
                project = self._session.project
                self._session.edit(project.changing_source(source.id, stream=stream, digest="", sound_digest=""))
                self.check(chosen)

        self._read(lambda _: (replace(_without_digests(source), stream=stream),), use)

    def _tell(self, notices: Sequence[Notice]) -> None:
        for notice in notices:
            self._session.noticed.emit(notice)


def _status_in_words(path: Path, status: str) -> str:
    return f"“{path.name}” {status}. You still hear it as it was opened."


def _without_digests(source: Source) -> Source:
    return replace(source, digest="", sound_digest="")


def _misfit_notices(session: Session, findings: list[str], offsets: Offsets) -> list[Notice]:
    def align() -> None:
        project = session.project
        for source in project.sources:
            if (source.id, source.path) in offsets:
                project = project.changing_source(source.id, offset_s=offsets[source.id, source.path])
        session.edit(project)

    listed = findings if len(findings) <= 6 else [*findings[:5], f"There are {len(findings) - 5} more like these."]
    return [Notice(" ".join(listed), actions=(("Align", align),) if offsets else ())] if findings else []
