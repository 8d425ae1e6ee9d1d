"""The only mutable document state. It takes edits, and hands complete renditions to playback and views."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.app.events import Event
from workbench.app.history import History
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.engine import Engine
from workbench.engine.jobs import Dispatch, Job, Scheduler
from workbench.engine.library import Library
from workbench.engine.rendition import Rendition
from workbench.engine.threads import Priority
from workbench.methods.contract import Report
from workbench.project.edits import with_earlier_chain
from workbench.project.file_versions import FileVersion
from workbench.project.model import Project
from workbench.project.source_paths import with_moved_files
from workbench.project.steps import MIXTURE

# A fit that a drag has outdated may finish if it is this quick, so that the drag is heard along the way.
_FIT_GRACE_S = 0.25


@dataclass(frozen=True)
class Notice:
    """Something that users must be told, with what they can do about it."""

    text: str
    is_problem: bool = False
    actions: tuple[tuple[str, Callable[[], object]], ...] = ()
    fleeting: bool = False
    """A mere confirmation, which may go away by itself."""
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
    """All that is worth asking about before it is given up. See `Session` for the fields."""

    project: Project
    style: object
    marks: object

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
        self.reports: Mapping[str, Report] = {}
        self.path: Path | None = None
        self.file_version = FileVersion()
        """What the file at `path` held when it was opened or last saved."""
        self.saved = self.project
        """The project as it was opened or last saved."""
        self.style: object = None
        """How the window draws the sound. It is no edit to undo, but a project's file keeps it."""
        self.saved_style: object = None
        self.marks: object = None
        """The selection and the loop, which a project's file keeps in the same way."""
        self.saved_marks: object = None

        self.opened: Event[[Mapping[str, Any]]] = Event()
        """Another project has taken over; with its stored view."""
        self.edited: Event[[]] = Event()
        self.rendered: Event[[]] = Event()
        self.reported: Event[[]] = Event()
        self.reloaded: Event[[]] = Event()
        """Files were read from disk, so a source may sound different although the project is the same."""
        self.noticed: Event[[Notice]] = Event()
        self.withdrawn: Event[[str]] = Event()
        """With the text of a notice that no longer holds."""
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
        return Work(self.project, self.style, self.marks)

    @property
    def has_unsaved_work(self) -> bool:
        """Looking at a song that has no project file is no work, but a project's style and marks are part of it."""
        if self.path is None:
            return not self.work.is_like(replace(self.work, project=self.saved))
        return not self.work.is_like(Work(self.saved, self.saved_style, self.saved_marks))

    @property
    def name(self) -> str:
        """The project's or the song's. Stems, and a mixture that is merely called so, go by their folder's."""
        if self.path or not self.project.sources:
            return self.path.stem if self.path else ""
        first = self.project.sources[0]
        return first.path.stem if first.id == MIXTURE and first.path.stem.lower() != MIXTURE else first.path.parent.name

    @property
    def busy(self) -> bool:
        return self.jobs.busy

    def fail(self, problem: WorkbenchError) -> None:
        self.noticed.emit(Notice(str(problem), is_problem=True))

    def adopt(
        self,
        project: Project,
        library: Library,
        view: Mapping[str, Any],
        path: Path | None,
        version: FileVersion | None = None,
    ) -> None:
        """Start on another project, whose files `library` has open."""
        outgoing, self.library = self.library, library
        self.jobs.end_project()
        self._closing_files.add(Job(lambda _: self._close_after_exports(outgoing), essential=True))
        self.history, self.saved, self.path = History(project), project, path
        self.file_version, self.saved_marks = version or FileVersion(), self.marks
        self.rendition, self.reports = None, {}
        self._engine.cache.clear()
        self.opened.emit(view)
        self._changed()

    def edit(self, project: Project, gesture: Hashable = None) -> None:
        """Successive edits with the same gesture undo as one."""
        if project != self.project:
            self.history.record(project, gesture)
            self._changed()

    def restyle(self, style: object) -> None:
        was_unsaved, self.style = self.has_unsaved_work, style
        if self.has_unsaved_work != was_unsaved:
            self.edited.emit()

    def mark(self, marks: object) -> None:
        self.marks = marks
        if self.path or self.has_unsaved_work:  # The title and the recovery file have to follow.
            self.edited.emit()

    def mark_saved(self, work: Work, path: Path, version: FileVersion, moves: Mapping[Path, Path]) -> None:
        """`work` is what was written, so later edits stay unsaved. `moves` are files that went with its folder."""
        self.file_version = version
        self.saved, self.saved_style, self.saved_marks = work.project, work.style, work.marks
        self.relocate(path, moves)

    def relocate(self, path: Path, moves: Mapping[Path, Path]) -> None:
        """The project's file now lies at `path`, and these files have moved with it. That is no edit."""
        self.path, self.saved = path, with_moved_files(self.saved, moves)
        if moves:
            self.history.rewrite(partial(with_moved_files, moves=moves))
            self.refresh()
        self.edited.emit()

    def mark_unsaved(self) -> None:
        """The project differs from its file in a way that no undo can take back."""
        self.saved = Project()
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
        project = self.project
        if not project.sources:
            return
        render, publish = partial(_render, self._engine, self.library), self._publish
        jobs = [Job(partial(render, project), publish, grace_s=_FIT_GRACE_S)]
        if not self.rendition and any(step.separator.provides("fit") for step in project.steps):
            # The mixture shows and plays while the first fits run. It must not displace lanes that arrive before it.
            unseparated = replace(project, steps=tuple(replace(step, bypassed=True) for step in project.steps))
            stand_in = Job(
                partial(render, unseparated), lambda mixture: self.rendition or publish(mixture), grace_s=_FIT_GRACE_S
            )
            jobs.insert(0, stand_in)
        self.fitting.replace(jobs)

    def final_rendition(self) -> Callable[[Progress], Rendition]:
        """A function for a worker: the present project, once its files are decoded and its fits are done."""
        engine, library, project = self._engine, self.library, self.project

        def render(progress: Progress) -> Rendition:
            library.finish(project.sources, progress)
            return _render(engine, library, project, progress)

        return render

    def close(self) -> None:
        self.library.close()
        self.jobs.close()

    def _close_after_exports(self, library: Library) -> None:
        """Exports outlive their project, and go on reading its files."""
        self.exports.wait()
        library.close()

    def _changed(self) -> None:
        self.refresh()
        self.edited.emit()

    def _publish(self, rendition: Rendition) -> None:
        self.rendition = rendition
        self.rendered.emit()
        nodes = {step_id: state.node for step_id, state in self.rendition.steps.items() if state.node}
        report = Job(
            lambda _: {step_id: node.report() for step_id, node in nodes.items()}, self._show_reports, grace_s=0
        )
        self._reporting.replace([report])

    def _show_reports(self, reports: Mapping[str, Report]) -> None:
        self.reports = reports
        self.reported.emit()


def _render(engine: Engine, library: Library, project: Project, progress: Progress) -> Rendition:
    return engine.render(project, library.signals(project.sources), progress)
