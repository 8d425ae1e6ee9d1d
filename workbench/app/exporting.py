"""Exports in the background. Each works on the project as it was when asked for, so editing can go on."""

import uuid
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.app.monitor import Monitor
from workbench.app.session import Notice, Session
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.rendition import Rendition
from workbench.engine.scan import THREADS
from workbench.engine.signals import Signal
from workbench.engine.threads import Priority
from workbench.io.encoding.choice import SAME, Encoding
from workbench.io.encoding.encoder import FORMATS, Format
from workbench.io.folders import state_folder
from workbench.io.reading import stat_key
from workbench.methods.failures import MethodError
from workbench.project.practice import AS_RECORDED, Practice
from workbench.spectrograms.figure import Figure
from workbench.tasks.export import (
    Destination,
    Exported,
    FilesExist,
    export,
    export_to_folder,
    format_for_song,
    refuse_to_replace,
)
from workbench.tasks.file_names import SONG_AND_STEM, file_names
from workbench.tasks.karaoke import has_karaoke, without_vocals

if TYPE_CHECKING:
    from workbench.spatial.virtual_room import VirtualRoom

Choose = Callable[[Rendition], Mapping[str, Signal]]
"""Picks what to export, by file name less the suffix. It runs on a worker."""


def refusal(rendition: Rendition) -> str:
    """Say why nothing may be exported, or return "". The input of a step that cannot run would pass for its result."""
    problems = rendition.problems()
    return f"Nothing can be exported until you fix, switch off or remove {problems[0]}." if problems else ""


def likely_content(rendition: Rendition) -> str:
    """Guess what the user wants to export. Whoever has muted a stem wants the rest in one file.

    A solo is mostly for listening, and says no such thing. Nor does removed sound, which mutes itself, unless there is
    only one stem beside it.
    """
    project, lanes = rendition.project, rendition.lanes
    stems = [lane for lane in lanes if not rendition.graph.is_removed_sound(lane)]
    faders = [project.fader(lane) for lane in lanes]
    if any(fader.solo for fader in faders) or all(fader.muted for fader in faders):
        return "stems"
    if has_karaoke(rendition) and faders == list(map(without_vocals(rendition).project.fader, lanes)):
        return "karaoke"
    return "mix" if any(project.fader(lane).muted for lane in (stems if len(stems) > 1 else lanes)) else "stems"


def export_threads(monitor: Monitor) -> int:
    """While the user plays and tunes, half the processor is left to that."""
    return THREADS // 2 if monitor.playing else THREADS


class Exporting:
    def __init__(self, session: Session, monitor: Monitor) -> None:
        self._session, self._monitor = session, monitor
        self.jobs = session.exports
        self._looking = session.jobs.queue(Priority.VIEW)
        self._dragged: dict[Hashable, tuple[Path, Hashable]] = {}
        """By their content, the files written for dragging, each with its stamp from just after it was written."""

    def audio(
        self,
        choose: Choose,
        destination: Destination,
        span: tuple[int, int] | None,
        done: Callable[[Exported], object],
        taken: Callable[[list[Path]], object],
        failed: Callable[[WorkbenchError], None] | None = None,
        practice: Practice = AS_RECORDED,
    ) -> None:
        """If files are in the way that may not be replaced, nothing is written and `taken` gets them all."""
        render, song, threads = self._complete_rendition(), self._session.name, export_threads(self._monitor)

        def work(progress: Progress) -> Callable[[], object]:
            rendition = render(lambda _: progress(0.0))
            chosen = choose(rendition)
            if not chosen:
                raise WorkbenchError("There is nothing to export. Tick at least one stem.")
            sources = rendition.project.sources
            try:
                exported = export_to_folder(chosen, destination, song, sources, (), span, progress, threads, practice)
            except FilesExist as conflict:
                return partial(taken, conflict.paths)
            return partial(done, exported)

        self._start(work, lambda finish: finish(), failed)

    def find_source_format(self, found: Callable[[Format], object]) -> None:
        """Look up what "same as the source" stands for. If the file cannot be read, an export will say so."""
        sources = self._session.project.sources
        if sources:
            self._looking.replace([Job(lambda _: format_for_song(Encoding(SAME), sources)[0], found, lambda _: None)])

    def for_dragging(self, address: str, done: Callable[[Path], object]) -> None:
        """Write a stem, over the time of the selection if there is one, to a file that stays and is never replaced.

        A DAW may refer to that file instead of copying it. It may also edit it in place, so the file is handed out
        again only while it is as it was written.
        """
        render, song = self._complete_rendition(), self._session.name
        selection = self._monitor.selection
        span = (selection.start, selection.stop) if selection else None

        def work(progress: Progress) -> Path:
            rendition = render(progress)
            if address not in rendition.signals:
                raise WorkbenchError("That stem no longer exists, since the steps have changed.")
            signal, stem = rendition.signals[address], rendition.names[address]
            sources = rendition.project.sources
            # The sources' stamps stand for their tags.
            content = (signal.key, span, song, stem, *(_stamp(source.path) for source in sources))
            if content in self._dragged:
                path, stamp = self._dragged[content]
                if _stamp(path) == stamp:
                    return path
            times = " to ".join(f"{sample / signal.rate:.2f}" for sample in span or ())
            template = f"{SONG_AND_STEM} ({times} s)" if span else SONG_AND_STEM
            path = _new_drag_folder() / file_names(template, song, [stem], ".wav")[0]
            export({path: signal}, FORMATS["wav"], span, progress=progress, sources=sources, names=[stem])
            self._dragged[content] = (path, _stamp(path))
            return path

        self._start(work, done)

    def recording(self, room: "VirtualRoom", addresses: list[str], folder: Path, done: Callable[[], object]) -> None:
        render = self._complete_rendition()

        def work(progress: Progress) -> None:
            from workbench.tasks.virtual_room import record  # The simulator is not needed to show the window.

            rendition = render(lambda _: progress(0.0))
            signals = rendition.signals
            stems = [(rendition.name(address), signals[address]) for address in addresses if address in signals]
            record(room, stems, folder, progress, rendition.project.sources)

        self._start(work, lambda _: done())

    def figure(self, figure: Figure, path: Path) -> None:
        inputs = [source.path for source in self._session.project.sources]

        def work(progress: Progress) -> Notice:
            refuse_to_replace(inputs, [path])
            figure.save(path, progress)
            return Notice(f"Saved {path}.", fleeting=True)

        self._start(work, self._session.noticed.emit)

    def _start(
        self,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        failed: Callable[[WorkbenchError], object] | None = None,
    ) -> None:
        def report(problem: WorkbenchError) -> None:
            # The session would show a method's failure only on its card, but the user is waiting for files.
            if isinstance(problem, MethodError):
                self._session.refresh()
                problem = WorkbenchError(f"Nothing was exported: {problem}")
            (failed or self._session.fail)(problem)

        self.jobs.add(Job(work, done, report))

    def _complete_rendition(self) -> Callable[[Progress], Rendition]:
        """Return a function for a worker, which renders the present project or refuses if a step cannot run."""
        render = self._session.final_rendition()

        def render_complete(progress: Progress) -> Rendition:
            rendition = render(progress)
            if reason := refusal(rendition):
                raise WorkbenchError(reason)
            return rendition

        return render_complete


def _new_drag_folder() -> Path:
    """Each dragged file has a folder of its own, so that its name needs no number. Writing the file creates it."""
    return state_folder() / "dragged" / f"{datetime.now():%Y-%m-%d %H.%M} {uuid.uuid4().hex[:8]}"


def _stamp(path: Path) -> Hashable:
    """Return a value that changes whenever the file is edited, replaced or removed."""
    with suppress(WorkbenchError):
        return stat_key(path)
    return None
