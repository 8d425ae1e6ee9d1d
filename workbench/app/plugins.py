"""Loads plug-ins in the background, reloads each file when it is saved, and keeps the project on their new code."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from workbench.app.events import Event
from workbench.app.session import Notice, Session
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.methods.contract import Layout, Separator
from workbench.methods.registry import METHODS, PLUGIN_OF, register
from workbench.project.plugins import with_current_methods
from workbench.tasks.plugins import Plugin, entry_point_readers, files_in_folder, read_file

Stamp = tuple[int, int]
"""A file's time of modification and size."""


class Plugins:
    def __init__(self, session: Session) -> None:
        self.changed: Event[[]] = Event()
        """The registry has other methods."""
        self.jobs = session.jobs.queue(Priority.BACKGROUND, outlives_project=True)
        self._session = session
        self._rounds = 0
        self._named: list[Path] = []
        self._stamps: dict[Path, Stamp] = {}
        self._problems: dict[Path, str] = {}
        """The notice that is up for each file that cannot be loaded."""
        session.edited.connect(self._replace_outdated_steps)

    def load(self, path: Path) -> None:
        """Load a file that the user has named, and reload it from now on whenever it is saved."""
        path = path.resolve()
        if path not in self._named:
            self._named.append(path)
        self.jobs.add(Job(lambda _: _stamps([path]), lambda stamps: self._read(path, stamps.get(path), "Loaded")))

    def watch(self) -> None:
        """Load what is new or has changed. The owner calls this about once a second, from when the window is up."""
        if self.jobs.busy:
            return
        self._rounds += 1
        if self._rounds == 2:  # Searching the installed packages any sooner would slow the launch.
            self.jobs.add(Job(lambda _: entry_point_readers(), self._read_entry_points))
        named = list(self._named)
        self.jobs.add(Job(lambda _: _stamps([*files_in_folder(), *named]), self._follow_files))

    def _read_entry_points(self, readers: Iterable[Callable[[], Plugin]]) -> None:
        def run(read: Callable[[], Plugin]) -> None:
            self.jobs.add(Job(lambda _: read(), partial(self._offer, refused=self._tell_of), self._tell_of))

        for read in readers:
            run(read)

    def _follow_files(self, stamps: dict[Path, Stamp]) -> None:
        for path in self._stamps.keys() - stamps.keys():
            del self._stamps[path]
            self._withdraw_problem(path)
            register(str(path), [])
            self._follow_registry()
        for path, stamp in stamps.items():
            if stamp != self._stamps.get(path):
                self._read(path, stamp, "Reloaded" if path in self._stamps else "")

    def _read(self, path: Path, stamp: Stamp | None, confirmation: str) -> None:
        """The stamp is taken before the file is read, so a save that comes in between leads to another reading."""

        def offer(plugin: Plugin) -> None:
            if not self._offer(plugin, refuse):
                return
            self._withdraw_problem(path)
            if confirmation:
                titles = ", ".join(f"“{method.title}”" for method in plugin.methods)
                text = f"{confirmation} {titles} from {shown(path.name)}."
                self._session.noticed.emit(Notice(text, fleeting=True, lasting=True))

        if stamp:
            self._stamps[path] = stamp
        refuse = partial(self._refuse, path)
        self.jobs.add(Job(lambda _: read_file(path), offer, refuse))

    def _offer(self, plugin: Plugin, refused: Callable[[WorkbenchError], None]) -> bool:
        try:
            plugin.register()
        except WorkbenchError as problem:
            refused(problem)
            return False
        self._follow_registry()
        return True

    def _refuse(self, path: Path, problem: WorkbenchError) -> None:
        """The file's earlier code must no longer be heard or exported, but its steps keep their forms and settings."""
        earlier = [METHODS[name] for name, origin in PLUGIN_OF.items() if origin == str(path)]
        register(str(path), [_out_of_order(method, str(problem).removesuffix(".")) for method in earlier])
        self._follow_registry()
        self._withdraw_problem(path)
        self._problems[path] = str(problem)
        self._tell_of(problem)

    def _tell_of(self, problem: WorkbenchError) -> None:
        self._session.noticed.emit(Notice(str(problem), is_problem=True, lasting=True))

    def _withdraw_problem(self, path: Path) -> None:
        if path in self._problems:
            self._session.withdrawn.emit(self._problems.pop(path))

    def _follow_registry(self) -> None:
        self._session.rewrite(with_current_methods)
        self.changed.emit()

    def _replace_outdated_steps(self) -> None:
        """A project, a recipe or a tuner's result may have been made before a plug-in was loaded or last saved."""
        project = self._session.project
        states = [project, *(snapshot.state for snapshot in project.snapshots)]
        separators = [step.separator for state in states for step in state.steps]
        if any(each.name in PLUGIN_OF and type(each) is not METHODS[each.name] for each in separators):
            self._session.rewrite(with_current_methods)


def _stamps(paths: Iterable[Path]) -> dict[Path, Stamp]:
    """Files that are gone are left out."""
    stamps = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps


def _out_of_order(method: type[Separator], reason: str) -> type[Separator]:
    """Make a method that looks like this one, but that refuses every input."""

    def check(self: Separator, layout: Layout) -> None:
        raise WorkbenchError(reason)

    # Its type hints could not be read again, since its module has been replaced by the broken one.
    return type(method.__name__, (method,), {"check": check, "declared": method.declared})
