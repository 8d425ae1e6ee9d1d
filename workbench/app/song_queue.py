"""The queue of songs: runs one chain on many files in the background, one after another, whatever song is open."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from workbench.app.events import Event
from workbench.app.exporting import export_threads
from workbench.app.monitor import Monitor
from workbench.app.session import Notice, Session
from workbench.core.arrays import Progress
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.messages import shown
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.project.model import Project
from workbench.project.other_songs import chain_for_other_songs
from workbench.project.recipes import mixture_chain
from workbench.project.songs import Song, songs_to_separate
from workbench.project.stem_files import audio_files
from workbench.project.steps import MIXTURE
from workbench.tasks.chains import Chain
from workbench.tasks.export import Destination, Exported
from workbench.tasks.karaoke import require_karaoke
from workbench.tasks.mixes import practice_for
from workbench.tasks.reporter import PhaseProgress, Reporter
from workbench.tasks.separate import Batch, named_apart, require_names_for

State = Literal["listed", "waiting", "running", "done", "failed", "cancelled"]


@dataclass(eq=False)
class Entry:
    """One song of the queue. A worker sets its `state` to running and updates its `phase` and `fraction`."""

    song: Song
    state: State = "listed"
    phase: str = ""
    fraction: float = 0.0
    """Of the phase."""
    files: tuple[Path, ...] = ()
    message: str = ""
    """Why it failed, or the notices about its files."""
    unwanted: threading.Event = field(default_factory=threading.Event)

    @property
    def is_under_way(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def can_start(self) -> bool:
        return self.state in ("listed", "failed", "cancelled")


class _Notes(Reporter):
    """Collects the notices about one song."""

    def __init__(self, progress: PhaseProgress) -> None:
        super().__init__(progress)
        self.notices: list[str] = []

    def notice(self, text: str) -> None:
        self.notices.append(text)


class SongQueue:
    def __init__(self, session: Session, monitor: Monitor) -> None:
        self.entries: list[Entry] = []
        self.changed: Event[[]] = Event()
        self.wanted: Event[[]] = Event()
        """The user should be shown the queue."""
        self.jobs = session.jobs.queue(Priority.BACKGROUND, outlives_project=True)
        self._searching = session.jobs.queue(Priority.INTERACTIVE, outlives_project=True)
        self._session, self._monitor = session, monitor
        self._started: list[Entry] = []
        """The songs that were started since the queue was last idle."""

    @property
    def fraction(self) -> float:
        """The share of the started songs that have ended."""
        return sum(not entry.is_under_way for entry in self._started) / max(1, len(self._started))

    def add(self, paths: Sequence[Path], output: Path | None = None) -> None:
        """List the songs in these files and folders, except for those that lie in the `output` folder below them."""

        def search(_: Progress) -> list[Entry]:
            found: list[Entry] = []
            for path in paths:
                try:
                    found += map(Entry, songs_to_separate(path.absolute(), output or path))
                except WorkbenchError as problem:
                    found.append(Entry(Song(path.name, path), "failed", message=str(problem)))
            return found

        self._searching.add(Job(search, self._list))
        self.wanted.emit()

    def remove(self, entries: Sequence[Entry]) -> None:
        """Take songs off the list, and stop them. Files that are written stay."""
        self.cancel(entries)
        self.entries = [entry for entry in self.entries if entry not in entries]
        self.changed.emit()

    def cancel(self, entries: Sequence[Entry] | None = None) -> None:
        """Stop these songs, or all. A song that is stopped leaves no files."""
        for entry in self.entries if entries is None else entries:
            entry.unwanted.set()

    def start(self, destination: Destination, content: str = "stems", recipe: Project | None = None) -> None:
        """Start every song that is not done, with a recipe or else the present chain. Later edits do not affect them.

        What was drawn on the open song applies to that song alone.
        """
        project = recipe or self._session.project
        for_others = chain_for_other_songs(project).recipe
        if not for_others.steps:
            raise WorkbenchError("there is no step that can run on other songs; add one, or choose a recipe")
        if content == "karaoke":
            graph = for_others.graph
            require_karaoke(for_others, graph.lanes(graph.playing(for_others.branches)))
        require_names_for(len(self.entries), destination)
        open_song = next((source.path for source in project.sources if source.id == MIXTURE), None)
        inputs = [*(entry.song.path for entry in self.entries), *self._session.library.paths]
        practice = practice_for(project, is_mix=content != "stems")
        songs = named_apart([entry.song for entry in self.entries])
        for entry, song in zip(self.entries, songs, strict=True):
            if entry.can_start:
                chain = Chain(mixture_chain(project) if song.path == open_song else for_others)
                entry.state, entry.message = "waiting", ""
                entry.unwanted.clear()
                self._started.append(entry)
                batch = Batch(chain, destination, Reporter(), content, practice=practice)
                work = partial(self._separate, entry, song, batch, inputs)
                self.jobs.add(Job(work, partial(self._finish, entry), partial(self._fail, entry)))
        self.changed.emit()

    def _list(self, found: Sequence[Entry]) -> None:
        """A song that is added again can be run again, unless it is under way."""
        by_path = {entry.song.path: entry for entry in self.entries}
        for entry in found:
            if not by_path.setdefault(entry.song.path, entry).is_under_way:
                by_path[entry.song.path] = entry
        self.entries = list(by_path.values())
        self.changed.emit()

    def _separate(
        self, entry: Entry, song: Song, batch: Batch, inputs: Sequence[Path], progress: Progress
    ) -> tuple[Exported, list[str]] | None:
        """This runs on a worker. It returns None if the song was cancelled."""

        def report(phase: str, fraction: float) -> None:
            if entry.unwanted.is_set():
                raise Cancelled
            entry.state, entry.phase, entry.fraction = "running", phase, fraction
            progress(fraction)

        notes = _Notes(report)
        batch = replace(batch, reporter=notes, threads=export_threads(self._monitor))
        try:
            report("Reading", 0.0)
            return batch.separate_song(song, audio_files([song.path]) + list(inputs)), notes.notices
        except Cancelled:
            return None

    def _finish(self, entry: Entry, outcome: tuple[Exported, list[str]] | None) -> None:
        if outcome is None:
            self._end(entry, "cancelled")
            return
        exported, notices = outcome
        entry.files = exported.paths
        self._end(entry, "done", " ".join([*notices, *exported.notices]))

    def _fail(self, entry: Entry, problem: WorkbenchError) -> None:
        self._end(entry, "failed", shown(str(problem)))

    def _end(self, entry: Entry, state: State, message: str = "") -> None:
        entry.state, entry.message = state, message
        if not any(other.is_under_way for other in self._started):
            self._sum_up(list(dict.fromkeys(self._started)))
            self._started = []
        self.changed.emit()

    def _sum_up(self, ended: Sequence[Entry]) -> None:
        states = [entry.state for entry in ended]
        counts = ", ".join(
            f"{states.count(state)} {state}" for state in ("done", "failed", "cancelled") if state in states
        )
        show = ("Show the queue", self.wanted.emit)
        self._session.noticed.emit(Notice(f"The queue of songs has ended: {counts}.", "failed" in states, (show,)))
