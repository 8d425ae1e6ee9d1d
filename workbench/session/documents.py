"""Opening, saving and recovering projects, and adding stems to them, all in the background."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.arrays import Progress
from workbench.engine.engine import Engine
from workbench.engine.jobs import Job
from workbench.engine.library import Library
from workbench.engine.signals import common_channels
from workbench.output.export import refuse_to_replace
from workbench.project.model import MIXTURE, STEM_ROLES, Project, Role, Source
from workbench.project.recipes import Recipe, find_recipe, list_recipes, save_recipe, user_recipe_path
from workbench.project.recovery import Abandoned, Recovery, find_abandoned
from workbench.project.stem_files import demo_sources, microphone_sources, sources_for_opening, stem_sources
from workbench.project.storage import is_project_file, load_project, save_project
from workbench.session.chain import apply_recipe
from workbench.session.events import Event
from workbench.session.session import Notice, Session
from workbench.session.source_checks import changed_audio, misfits

_DEMO_RECIPE = "drums-bass-rest"
# Most songs decode within this, and then open at their true length straight away.
_DECODE_WAIT_S = 0.03


@dataclass(frozen=True, eq=False)
class Opening:
    project: Project
    view: Mapping[str, Any]
    path: Path | None = None
    unsaved: bool = False
    """It differs from what is on disk."""
    recovered_from: Abandoned | None = None


class Documents:
    def __init__(self, session: Session) -> None:
        self.locate: Event[[Source, Callable[[Path], None]]] = Event()
        """Asks the user where a source has gone, and passes on the answer."""
        self.used: Event[[Path]] = Event()
        """A song or project was opened or saved."""
        self.recipes_listed: Event[[list[Recipe]]] = Event()
        self.opening = session.pool("open", polite=False)
        self.checking = session.pool("check")
        self.saving = session.pool("save")
        self._watching = session.pool("watch")
        self._told: set[Path] = set()
        session.opened.connect(lambda _: self._told.clear())
        self._session = session
        self._recovery = Recovery()

    def open(self, paths: Sequence[Path]) -> None:
        """A song, a project, or stems. If that fails, the present project stays."""
        self._open(partial(_read, paths), paths[0] if len(paths) == 1 else None)

    def open_microphones(self, paths: Sequence[Path]) -> None:
        """Their channels, side by side, make the mixture."""
        self._open(lambda: Opening(Project(microphone_sources(paths)), {}))

    def open_demo(self) -> None:
        self._open(lambda: Opening(Project(demo_sources()).with_recipe(find_recipe(_DEMO_RECIPE).chain), {}))

    def recover(self, abandoned: Abandoned) -> None:
        self._open(lambda: Opening(abandoned.project, abandoned.view, abandoned.project_path, True, abandoned))

    def find_abandoned(self, found: Callable[[Abandoned], object]) -> None:
        self.saving.add(Job(lambda _: find_abandoned(), lambda state: state and found(state)))

    def discard(self, abandoned: Abandoned) -> None:
        self.saving.add(Job(lambda _: abandoned.discard(), lambda _: None))

    def list_recipes(self) -> None:
        self.saving.add(Job(lambda _: list_recipes(), self.recipes_listed.emit))

    def use_recipe(self, name: str) -> None:
        self.opening.add(Job(lambda _: find_recipe(name).chain, partial(apply_recipe, self._session)))

    def save_recipe(
        self, title: str, description: str, done: Callable[[], object], taken: Callable[[], object] | None
    ) -> None:
        """If the user has one of that title, `taken` is called instead. Without `taken`, it is replaced."""
        project = self._session.project

        def write(_: Progress) -> Callable[[], object]:
            path = user_recipe_path(title)
            if taken and path.exists():
                return taken
            save_recipe(path, title, description, project)
            return done

        self.saving.add(Job(write, lambda finish: finish()))
        self.list_recipes()

    def add_stems(self, paths: Sequence[Path], role: Role) -> None:
        session, library, present = self._session, self._session.library, self._session.project.sources

        def probe(_: Progress) -> tuple[Source, ...]:
            added = stem_sources(paths, role, present)
            _require_fit(library, (*present, *added))
            return added

        def add(added: tuple[Source, ...]) -> None:
            if library is session.library:
                project = replace(session.project, sources=session.project.sources + added)
                session.edit(project.selecting(role) if role == "imported" else project)
                self._check(added)

        self.opening.add(Job(probe, add))

    def save(self, path: Path, view: Mapping[str, Any], then: Callable[[], object] = lambda: None) -> None:
        session, project, library = self._session, self._session.project, self._session.library
        style = session.style

        def write(_: Progress) -> None:
            refuse_to_replace([source.path for source in project.sources], [path])
            save_project(path, replace(project, sources=library.with_digests(project.sources)), view)
            self._recovery.discard()

        def saved(_: None) -> None:
            if library is session.library:
                session.path, session.saved, session.saved_style = path, project, style
                session.edited.emit()
            self.used.emit(path)
            then()

        self.saving.add(Job(write, saved))

    def keep_for_recovery(self, view: Mapping[str, Any], then: Callable[[], object] = lambda: None) -> None:
        """Put unsaved work where the next start finds it after a kill."""
        session = self._session
        write = partial(self._recovery.write, session.project, view, session.path)
        keep = write if session.has_unsaved_work else self._recovery.discard

        def work(_: Progress) -> None:
            keep()
            then()

        log = logging.getLogger("workbench").warning
        self.saving.want([Job(work, lambda _: None, lambda problem: log("No recovery file: %s", problem))])

    def watch_files(self) -> None:
        """Tell, once for each, of inputs that were changed or deleted while open. Call it every few seconds."""
        session, library = self._session, self._session.library
        sources = [source for source in session.project.sources if source.path not in self._told]

        def tell(altered: dict[Path, bool]) -> None:
            for path, exists in altered.items() if library is session.library else ():
                self._told.add(path)
                fate = "has changed on disk" if exists else "was moved or deleted"
                text = f"“{path.name}” {fate}. You still hear it as it was opened."
                session.noticed.emit(Notice(text, actions=(("Reload", self._reload),) if exists else ()))

        def look(_: Progress) -> dict[Path, bool]:
            return {source.path: source.path.exists() for source in sources if not library.is_unchanged(source)}

        self._watching.want([Job(look, tell, lambda _: None)])

    def _reload(self) -> None:
        session = self._session
        opening = Opening(session.project, {}, session.path, unsaved=True)
        self._open(lambda: opening)

    def close(self) -> None:
        """After the session has closed, on a clean exit."""
        self._recovery.discard()

    def _open(self, read: Callable[[], Opening], path: Path | None = None) -> None:
        def work(_: Progress) -> Callable[[], None]:
            opening = read()
            stored = opening.path or opening.recovered_from
            if stored and (lost := [source for source in opening.project.sources if not source.path.exists()]):
                return partial(self._report_lost, opening, lost[0])
            library = Library()
            try:
                _require_fit(library, opening.project.sources)
                library.file(opening.project.sources[0]).wait(_DECODE_WAIT_S)
            except BaseException:
                library.close()
                raise
            return partial(self._adopt, opening, library, path)

        self.opening.want([Job(work, lambda finish: finish())])

    def _adopt(self, opening: Opening, library: Library, path: Path | None) -> None:
        self._session.adopt(opening.project, library, opening.view, opening.path)
        if opening.unsaved:
            self._session.saved = Project()
            self._session.edited.emit()
        if opening.recovered_from:
            self.keep_for_recovery(opening.view, then=opening.recovered_from.discard)
        if path:
            self.used.emit(path.absolute())
        self._check(opening.project.sources)

    def _report_lost(self, opening: Opening, lost: Source) -> None:
        def found(path: Path) -> None:
            self._open(lambda: replace(opening, project=_relocated(opening.project, lost, path), unsaved=True))

        action = ("Locate…", lambda: self.locate.emit(lost, found))
        text = f"The project's audio “{lost.path.name}” is no longer in {lost.path.parent}."
        self._session.noticed.emit(Notice(text, True, (action,)))

    def _check(self, sources: Sequence[Source]) -> None:
        """Once these sources are decoded, tell what is wrong with them."""
        session, library, project = self._session, self._session.library, self._session.project

        def decoded(notices: list[str]) -> None:
            if library is session.library:
                session.refresh()
                tell([Notice(text) for text in notices])
                self.checking.add(Job(inspect, tell))

        def inspect(progress: Progress) -> list[Notice]:
            return changed_audio(sources) + misfits(session, library, project, sources, progress)

        def tell(notices: list[Notice]) -> None:
            for notice in notices if library is session.library else ():
                session.noticed.emit(notice)

        self.checking.add(Job(partial(library.finish, sources), decoded))


def _read(paths: Sequence[Path]) -> Opening:
    if len(paths) == 1 and is_project_file(paths[0]):
        return Opening(*load_project(paths[0]), paths[0].absolute())
    sources = sources_for_opening(paths)
    return Opening(Project(sources, branches=() if sources[0].role == "mixture" else (sources[0].role,)), {})


def _require_fit(library: Library, sources: Sequence[Source]) -> None:
    """Open them all, and refuse stems that cannot be mixed with the rest. The stage takes any channels."""
    signals = Engine(0).render(Project(tuple(sources)), library.signals(sources)).signals
    common_channels([signals[MIXTURE], *(signals[source.id] for source in sources if source.role in STEM_ROLES)])


def _relocated(project: Project, lost: Source, path: Path) -> Project:
    """Other lost files are looked for beside the one that was found."""
    for source in project.sources:
        beside = path.parent / source.path.name
        if source.path == lost.path:
            project = project.changing_source(source.id, path=path)
        elif not source.path.exists() and beside.exists():
            project = project.changing_source(source.id, path=beside)
    return project
