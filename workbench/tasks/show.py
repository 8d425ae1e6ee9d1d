"""Opens signals in the window. It runs in a process of its own, so it neither blocks a script nor ends with it."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.core.names import safe_name
from workbench.engine.signals import Signal, common_channels
from workbench.io.encoding.encoder import FORMATS
from workbench.io.folders import real, state_folder
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, Role, Source
from workbench.project.storage import PROJECT_SUFFIX, save_project
from workbench.tasks.export import export
from workbench.tasks.reporter import Reporter

_KEPT_S = 7 * 24 * 3600
_KEEP_MARK = "used-by-a-project"


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def show_signals(
    mixture: Signal, stems: Mapping[str, Signal], references: Mapping[str, Signal], title: str, reporter: Reporter
) -> Path:
    """Write the signals and a project of them to the state folder, start the window on it, and return its path."""
    if not has_display():
        raise WorkbenchError("there is no display for the window")
    common_channels([mixture, *stems.values(), *references.values()])
    folder = _new_folder()
    sources = [_written(mixture, MIXTURE, "mixture", title, folder)]
    groups: dict[Role, Mapping[str, Signal]] = {"reference": references, "imported": stems}
    for role, signals in groups.items():
        for number, (name, signal) in enumerate(signals.items(), start=1):
            sources.append(_written(signal, f"{role}-{number}", role, str(name), folder))
    path = folder / f"{safe_name(title)}{PROJECT_SUFFIX}"
    save_project(path, Project(tuple(sources), branches=("imported",) if stems else ()), {})
    _start_window(path, reporter)
    return path


def _written(signal: Signal, source_id: str, role: Role, name: str, folder: Path) -> Source:
    path = folder / f"{source_id}.wav"
    export({path: signal}, FORMATS["wav"])
    return Source(source_id, role, name, path)


def keep_shown_audio(project: Project) -> None:
    """Spare a project's audio from being cleared away, if `show` wrote it. Call this wherever the project is saved."""
    for folder in {source.path.parent for source in project.sources}:
        if real(folder.parent) == real(_shown_folder()):
            with suppress(OSError):
                (folder / _KEEP_MARK).touch()


def _shown_folder() -> Path:
    """It is not in the cache folder, which users and systems empty at will, since projects may refer to it."""
    return state_folder() / "shown"


def _new_folder() -> Path:
    """Make a folder for one call, and remove those of calls a week ago, unless a saved project refers to them."""
    parent = _shown_folder()
    for folder in parent.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_S and not (folder / _KEEP_MARK).exists():
                shutil.rmtree(folder)
    try:
        parent.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d %H.%M "), dir=parent))
    except OSError as error:
        raise cannot_write(parent, error) from error


def _start_window(project: Path, reporter: Reporter) -> None:
    """The window shares no session, console or pipe with the script, so nothing that ends or awaits that affects it."""
    log = project.with_name("window.log")
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "workbench", project],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def report_failure() -> None:
        if process.wait():
            reporter.notice(f"The window ended with an error. {log} tells why.")

    threading.Thread(target=report_failure, name="window", daemon=True).start()
