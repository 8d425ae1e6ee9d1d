"""Loads other people's methods: from installed packages, from the user's plug-in folder, or from a named file."""

import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, get_type_hints

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_read, shown
from workbench.core.parameters import Parameter
from workbench.engine.signals import content_key
from workbench.io.folders import state_folder
from workbench.methods.contract import Separator
from workbench.methods.registry import METHODS, PLUGIN_OF, register

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "stem_workbench.methods"
_METHOD_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


@dataclass(frozen=True)
class Plugin:
    """Methods whose code has run, and which are not offered until `register` is called."""

    origin: str
    """The path of its file, or the name of its entry point."""
    methods: dict[type[Separator], str]
    """Each method with the file and line that define it."""

    def register(self) -> None:
        """Offer these methods in place of the plug-in's earlier ones. If a name is taken, nothing changes."""
        owners = {name: PLUGIN_OF.get(name, "a built-in method") for name in METHODS}
        taken = {name: owner for name, owner in owners.items() if owner != self.origin}
        for method, place in self.methods.items():
            if method.name in taken:
                raise _refusal(place, f"the name {method.name!r} is taken by {shown(taken[method.name])}")
            taken[method.name] = "another method of this plug-in"
        register(self.origin, list(self.methods))


def load_plugin(path: str | os.PathLike[str]) -> list[type[Separator]]:
    """Run a Python file and offer the methods that it defines. Loading it again replaces them."""
    plugin = read_file(Path(path))
    plugin.register()
    return list(plugin.methods)


@cache
def load_installed() -> list[WorkbenchError]:
    """Load the plug-in folder and the entry points, once, and return why some of them could not be loaded.

    This may take seconds, so call it only to list the methods, or when a name is not known.
    """
    unread = [path for path in files_in_folder() if str(path) not in PLUGIN_OF.values()]
    readers: list[Callable[[], Plugin]] = [partial(read_file, path) for path in unread]
    readers += entry_point_readers()
    problems = []
    for read in readers:
        try:
            read().register()
        except WorkbenchError as problem:
            problems.append(problem)
    return problems


def plugin_folder() -> Path:
    return state_folder() / "plugins"


def files_in_folder() -> list[Path]:
    """Editors keep their locks and backups under names that start with a dot."""
    return [path.resolve() for path in sorted(plugin_folder().glob("[!._]*.py"))]


def entry_point_readers() -> list[Callable[[], Plugin]]:
    from importlib.metadata import entry_points

    return [partial(_read_entry_point, entry) for entry in entry_points(group=ENTRY_POINT_GROUP)]


def read_file(path: Path) -> Plugin:
    """Run the file as a new module."""
    path = path.resolve()
    try:
        source, saved_at = path.read_bytes(), path.stat().st_mtime_ns
    except OSError as error:
        raise cannot_read(path, error) from None
    module = ModuleType(f"stem_workbench_plugin_{content_key(path)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses and type hints look their module up by its name.
    with _blaming(str(path)):
        # Python's own importer would reuse the bytecode of a file that was saved twice within a second.
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    plugin = _validated(str(path), _methods_in(module))
    for method in plugin.methods:
        method.revision = content_key(source, saved_at)
    return plugin


def _read_entry_point(entry: "EntryPoint") -> Plugin:
    origin = f"the entry point “{entry.name} = {entry.value}”"
    with _blaming(origin):
        target = entry.load()
    return _validated(origin, _methods_in(target) if isinstance(target, ModuleType) else _methods_among([target]))


def _methods_in(module: ModuleType) -> list[type[Separator]]:
    """Find the methods that a module defines itself, and not those that it imports."""
    return [method for method in _methods_among(list(vars(module).values())) if method.__module__ == module.__name__]


def _methods_among(values: list[object]) -> list[type[Separator]]:
    """An abstract class without a name is only a base for others."""
    classes = [value for value in values if isinstance(value, type) and issubclass(value, Separator)]
    return [method for method in classes if hasattr(method, "name") or not inspect.isabstract(method)]


def _validated(origin: str, methods: list[type[Separator]]) -> Plugin:
    if not methods:
        raise _refusal(origin, "it has no function marked with @separator, and no subclass of Separator")
    places = {method: _definition(method, origin) for method in methods}
    for method, place in places.items():
        with _blaming(place):
            _require_declarations(method)
    return Plugin(origin, places)


def _require_declarations(method: type[Separator]) -> None:
    """Refuse now what would otherwise fail later, in a form or a project file, far from its cause."""
    for text in ("name", "title", "summary"):
        if not isinstance(getattr(method, text, None), str):
            raise WorkbenchError(f'{method.__name__} needs a {text}, such as {text} = "…"')
    if not _METHOD_NAME.fullmatch(method.name):
        raise WorkbenchError(f"the name {method.name!r} must be up to 40 lower-case letters, digits and hyphens")
    if inspect.isabstract(method):
        raise WorkbenchError(f"{method.__name__} must define {' and '.join(sorted(method.__abstractmethods__))}")
    hints = get_type_hints(method, include_extras=True)
    annotated = {name for name, hint in hints.items() if isinstance(getattr(hint, "__metadata__", [0])[0], Parameter)}
    field_names = {entry.name for entry in fields(method)}
    if annotated - field_names:
        raise WorkbenchError(f"{method.__name__} needs @dataclass(frozen=True) above it")
    if bare := sorted(field_names - annotated):
        raise WorkbenchError(f"{bare[0]} needs an annotation such as Annotated[float, Number(label, help, 0, 1)]")
    if reserved := sorted(field_names & {*dir(Separator), *get_type_hints(Separator)}):
        raise WorkbenchError(f"a parameter cannot be called {reserved[0]!r}, since Separator uses that name")
    method()


def _definition(method: type[Separator], origin: str) -> str:
    """Name the file and line that define a method. For a decorated function, they are the function's."""
    definition = getattr(method, "__wrapped__", method)
    try:
        return f"{inspect.getfile(definition)}, line {inspect.getsourcelines(definition)[1]}"
    except (OSError, TypeError, SyntaxError):  # Its source is not at hand, or has been edited meanwhile.
        return origin


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    """Turn whatever a plug-in's code raises into one line that says where. Even `sys.exit` must not end the app."""
    try:
        yield
    except SyntaxError as error:
        line = f", line {error.lineno}" if error.lineno else ""
        raise _refusal(f"{error.filename or place}{line}", f"SyntaxError: {error.msg}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        # For an entry point, the file that is being imported is the only one that we can tell from a library's.
        own = [frame for frame in frames if frame.filename == place]
        own = own or [frame for frame in frames if frame.name == "<module>"][:1]
        cause = str(error) if isinstance(error, WorkbenchError) else f"{type(error).__name__}: {error}"
        raise _refusal(f"{own[-1].filename}, line {own[-1].lineno}" if own else place, cause) from error


def _refusal(place: str, cause: str) -> WorkbenchError:
    return WorkbenchError(f"Cannot load the plug-in {shown(place)}: {shown(cause).rstrip('.')}.")
