"""The only mutable document state. It takes edits, and hands complete renditions to playback and views."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.app.events import Event
from workbench.app.history import History
from workbench.core.arrays import Progress
from workbench.engine.engine import Engine
from workbench.engine.jobs import Dispatch, Job, Scheduler, as_problem
from workbench.engine.library import Library
from workbench.engine.node import Node
from workbench.engine.rendition import Rendition
from workbench.engine.threads import Priority
from workbench.methods.contract import Report
from workbench.methods.failures import MethodError
from workbench.project.edits import with_earlier_chain
from workbench.project.file_versions import FileVersion
from workbench.project.model import Project
from workbench.project.source_paths import with_moved_files
from workbench.project.steps import MIXTURE, Span

# A fit that a drag has outdated may finish if it is this quick, so that the drag is heard along the way.
_FIT_GRACE_S = 0.25

ReportKey = str | tuple[str, Span]
"""A step's id, alone or with the span of one of its regions."""


@dataclass(frozen=True)
class Notice:
    """Something that users must be told, with what they can do about it."""

    text: str
    is_problem: bool = False
    actions: tuple[tuple[str, Callable[[], object]], ...] = ()
    fleeting: bool = False
    """It is a mere confirmation, which may go away by itself."""
    lasting: bool = False
    """It still holds after another project is opened."""


@dataclass(frozen=True)
class Choice:
    """A question that users answer by picking from a list."""

    question: str
    options: tuple[tuple[str, Callable[[], object]], ...]
    preselected: int = 0


@dataclass(frozen=True)
class Work:
    """Everything that the user must be asked about before it is given up."""

    project: Project
    style: object = None
    """How the window draws the sound. It cannot be undone, but a project's file keeps it."""
    marks: object = None
    """The selection and the loop, which a project's file keeps in the same way."""

    def is_like(self, other: "Work") -> bool:
        """Whether they differ at most in which branch plays."""
        return replace(self, project=replace(self.project, branches=other.project.branches)) == other


class Session:
    def __init__(self, dispatch: Dispatch) -> None:
        self.dispatch = dispatch
        self.history = History(Project())
        self.library = Library()
        self.rendition: Rendition | None = None
        """The last complete state. It lags behind `project` while a fit runs."""
        self.reports: Mapping[ReportKey, Report] = {}
        self._style: object = None
        self._marks: object = None
        self._path: Path | None = None
        self._file_version = FileVersion()
        self._saved = self.work
        self._requested = self.project
        """The project that was last sent to the engine."""

        self.opened: Event[[Mapping[str, Any]]] = Event()
        """Another project has taken over. Listeners get its stored view."""
        self.edited: Event[[]] = Event()
        self.rendered: Event[[]] = Event()
        self.reported: Event[[]] = Event()
        self.reloaded: Event[[]] = Event()
        """Files were read from disk, so a source may sound different although the project is the same."""
        self.noticed: Event[[Notice]] = Event()
        self.withdrawn: Event[[str]] = Event()
        """A notice no longer holds. Listeners get its text."""
        self.asked: Event[[Choice]] = Event()

        self._engine = Engine()
        self.jobs = Scheduler(dispatch, self.fail)
        self._closing_files = self.jobs.queue(Priority.BACKGROUND, outlives_project=True)
        self.fitting = self.jobs.queue(Priority.INTERACTIVE)
        self.exports = self.jobs.queue(Priority.BACKGROUND, outlives_project=True)
        self._reporting = self.jobs.queue(Priority.VIEW)

    @property
    def project(self) -> Project:
        return self.history.present

    @property
    def work(self) -> Work:
        return Work(self.project, self._style, self._marks)

    @property
    def path(self) -> Path | None:
        """The project's file, if it has one."""
        return self._path

    @property
    def file_version(self) -> FileVersion:
        """What the project's file held when it was opened or last saved."""
        return self._file_version

    @property
    def has_unsaved_work(self) -> bool:
        """Looking at a song that has no project file is no work, but a project's style and marks are part of it."""
        if self.path is None:
            return not self.work.is_like(replace(self.work, project=self._saved.project))
        return not self.work.is_like(self._saved)

    @property
    def name(self) -> str:
        """The project's or the song's name. Stems, and a file that is merely called "mixture", go by their folder."""
        if self.path:
            return self.path.stem
        if not self.project.sources:
            return ""
        first = self.project.sources[0]
        names_the_song = first.id == MIXTURE and first.path.stem.lower() != MIXTURE
        return first.path.stem if names_the_song else first.path.parent.name

    @property
    def busy(self) -> bool:
        return self.jobs.busy

    def fail(self, error: Exception) -> None:
        """Tell the user. A step whose method has raised shows that on its card, once the rest plays without it."""
        if isinstance(error, MethodError) and error.node_key:
            self.refresh()
            if any(step.separator.name == error.separator.name for step in self.project.steps):
                return
        self.noticed.emit(Notice(str(as_problem(error)), is_problem=True))

    def adopt(
        self,
        project: Project,
        library: Library,
        view: Mapping[str, Any],
        path: Path | None,
        version: FileVersion | None = None,
    ) -> None:
        """Start on another project, whose files `library` has open."""
        self.jobs.end_project()
        self._closing_files.add(Job(partial(self._close_after_exports, self.library), essential=True))
        self._engine.cache.clear()
        self.library = library
        self.history = History(project)
        self.rendition = None
        self.reports = {}
        self._path = path
        self._file_version = version or FileVersion()
        self._saved = self.work
        self.opened.emit(view)
        self._saved = replace(self._saved, style=self._style)  # The listeners have restored the stored style.
        self.refresh()
        self.edited.emit()

    def edit(self, project: Project, gesture: Hashable = None) -> None:
        """Successive edits with the same gesture undo as one."""
        if project != self.project:
            self.history.record(project, gesture)
            self._changed()

    def restyle(self, style: object) -> None:
        was_unsaved = self.has_unsaved_work
        self._style = style
        if self.has_unsaved_work != was_unsaved:
            self.edited.emit()

    def mark(self, marks: object) -> None:
        self._marks = marks
        if self.path or self.has_unsaved_work:  # The title and the recovery file have to follow.
            self.edited.emit()

    def restore_marks(self, marks: object) -> None:
        """Take these as the marks with which the project was opened."""
        self._marks = marks
        self._saved = replace(self._saved, marks=marks)

    def mark_saved(self, work: Work, path: Path, version: FileVersion, moves: Mapping[Path, Path]) -> None:
        """`work` is what was written, so later edits stay unsaved. `moves` are files that went with its folder."""
        self._file_version = version
        self._saved = work
        self.relocate(path, moves)

    def relocate(self, path: Path, moves: Mapping[Path, Path]) -> None:
        """The project's file now lies at `path`, and these files have moved with it. That is no edit."""
        self._path = path
        if moves:
            self.rewrite(partial(with_moved_files, moves=moves))
        self.edited.emit()

    def rewrite(self, change: Callable[[Project], Project]) -> None:
        """Change the project, all that undo can reach, and the saved state alike. That is no edit."""
        before = self.project
        self._saved = replace(self._saved, project=change(self._saved.project))
        self.history.rewrite(change)
        if self.project != before:
            self._changed()

    def mark_unsaved(self) -> None:
        """The project differs from its file in a way that no undo can take back."""
        self._saved = replace(self._saved, project=Project())
        self.edited.emit()

    def select_branch(self, branch: str, wanted: bool = True) -> None:
        """Make a step, or a role's stems, play, or no longer prefer it. Choosing what to hear is no edit to undo."""
        others = tuple(other for other in self.project.branches if other != branch)
        project = self.project.selecting(branch) if wanted else replace(self.project, branches=others)
        if project != self.project:
            self.history.present = project
            self._changed()

    def undo(self) -> None:
        self._travel(self.history.undo)

    def redo(self) -> None:
        self._travel(self.history.redo)

    def _travel(self, move: Callable[[], None]) -> None:
        """The branch that was chosen keeps playing, unless the chain itself changes."""
        before = self.project
        move()
        if (self.project.steps, self.project.sources) == (before.steps, before.sources):
            self.history.present = replace(self.project, branches=before.branches)
        self._changed()

    def abandon_fit(self) -> None:
        """Return to the state that is playing. Undo starts the fit again."""
        if self.rendition:
            self.edit(with_earlier_chain(self.project, self.rendition.project))

    def refresh(self) -> None:
        """Render the project again, as when a file has turned out longer or shorter than its header said."""
        project = self._requested = self.project
        if not project.sources:
            return
        render = partial(_render, self._engine, self.library)
        jobs = [Job(partial(render, project), self._publish, grace_s=_FIT_GRACE_S)]
        if not self.rendition and any(step.separator.provides("fit") for step in project.steps):
            # The mixture shows and plays while the first fits run.
            unseparated = replace(project, steps=tuple(replace(step, bypassed=True) for step in project.steps))
            jobs.insert(0, Job(partial(render, unseparated), self._publish_if_first, grace_s=_FIT_GRACE_S))
        self.fitting.replace(jobs)

    def final_rendition(self) -> Callable[[Progress], Rendition]:
        """Return a function for a worker, which renders the present project once its files are decoded."""
        engine = self._engine
        library = self.library
        project = self.project

        def render(progress: Progress) -> Rendition:
            library.finish(project.sources, progress)
            return _render(engine, library, project, progress)

        return render

    def close(self) -> None:
        self.library.close()
        self.jobs.close()

    def _close_after_exports(self, library: Library, progress: Progress) -> None:
        """Exports outlive their project, and go on reading its files."""
        self.exports.wait()
        library.close()

    def _changed(self) -> None:
        if not _has_same_signals(self.project, self._requested):
            self.refresh()
            self.edited.emit()
            return
        # A fader or a place has moved. The signals stay as they are, and a fit that is under way goes on.
        self.edited.emit()
        if self.rendition and _has_same_signals(self.project, self.rendition.project):
            self.rendition = replace(self.rendition, project=self.project)
            self.rendered.emit()

    def _publish_if_first(self, rendition: Rendition) -> None:
        if not self.rendition:
            self._publish(rendition)

    def _publish(self, rendition: Rendition) -> None:
        if _has_same_signals(self.project, rendition.project):
            rendition = replace(rendition, project=self.project)
        self.rendition = rendition
        self.rendered.emit()

        def report(_: Progress) -> dict[ReportKey, Report]:
            nodes: dict[ReportKey, Node | None] = {step_id: state.node for step_id, state in rendition.steps.items()}
            for step_id, wiring in rendition.graph.wirings.items():
                nodes |= {(step_id, region.span): rendition.node_in(step_id, region) for region in wiring.step.regions}
            return {key: node.report() for key, node in nodes.items() if node}

        self._reporting.replace([Job(report, self._show_reports, grace_s=0)])

    def _show_reports(self, reports: Mapping[ReportKey, Report]) -> None:
        self.reports = reports
        self.reported.emit()


def _has_same_signals(one: Project, other: Project) -> bool:
    """Whether two projects differ only in what the engine does not read."""
    unread = ("faders", "stage", "pairings", "snapshots", "practice", "beat_grid", "markers")
    return replace(one, **{name: getattr(other, name) for name in unread}) == other


def _render(engine: Engine, library: Library, project: Project, progress: Progress) -> Rendition:
    return engine.render(project, library.signals(project.sources), progress)
