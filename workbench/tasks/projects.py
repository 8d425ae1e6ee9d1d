"""Turns a project, from a file or from a chain, into a rendition in which every step runs."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.engine import Engine
from workbench.engine.library import Library
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Signal
from workbench.methods.missing import MissingMethod
from workbench.methods.registry import METHODS
from workbench.project.model import Project
from workbench.project.steps import Step
from workbench.project.storage import PROJECT_SUFFIX, is_project_file, load_project
from workbench.tasks.opening import decode
from workbench.tasks.reporter import Reporter


def complete_rendition(project: Project, signals: Mapping[str, Signal], reporter: Reporter) -> Rendition:
    """Run the project's fits. A step that cannot run is an error, or its input would pass for its result."""
    with reporter.phase("Analysing") as progress:
        rendition = Engine().render(project, signals, progress)
    rendition.require_complete()
    end_s = rendition.mixture.length / rendition.mixture.rate
    for number, step in enumerate(project.steps, start=1):
        if late := [region.start_s for region in step.regions if region.start_s >= end_s]:
            reporter.notice(
                f"step {number} ({step.separator.name}): the audio ends at {end_s:g} s, "
                f"so the regions from {late[0]:g} s on have no effect"
            )
        # Marks and strokes that miss leave a stem silent. The window says so on the step's card.
        if step.separator.by_hand and (node := rendition.steps[step.id].node):
            for remark in node.report().remarks:
                reporter.notice(f"step {number} ({step.separator.name}): {remark}")
    return rendition


@contextmanager
def opened_project(path: Path, reporter: Reporter) -> Iterator[Rendition]:
    """Yield the rendition of a project file, as it was saved."""
    from workbench.tasks.source_checks import changed_audio

    if not is_project_file(path):
        raise WorkbenchError(f"{shown(path)} is no project: its name does not end in {PROJECT_SUFFIX}")
    project, _ = load_project(path)
    if lacks_a_method(project):
        load_installed_plugins(reporter)
        project, _ = load_project(path)
    if not project.sources:
        raise WorkbenchError(f"{shown(path)} is a recipe, and holds no audio; separate a song with it instead")
    for number, step in enumerate(project.steps, start=1):
        if notice := version_notice(step):
            reporter.notice(f"step {number} ({step.separator.name}): {notice}")
    with closing(Library()) as library:
        signals = decode(library, project.sources, reporter)
        with reporter.phase("Checking the audio") as progress:
            changes = changed_audio(library, project.sources, progress)
        for notice in changes:
            reporter.notice(notice)
        yield complete_rendition(project, signals, reporter)


def version_notice(step: Step) -> str:
    """Warn that the step's method has changed since it was saved, or return ""."""
    if step.saved_version in (None, step.separator.version) or isinstance(step.separator, MissingMethod):
        return ""
    return f"It was saved with version {step.saved_version} of this method, and may sound different now."


def load_installed_plugins(reporter: Reporter) -> None:
    """This may take seconds, so it waits until a method is asked for that is not loaded."""
    from workbench.tasks.plugins import load_installed

    for problem in load_installed():
        reporter.notice(str(problem))


def lacks_a_method(project: Project) -> bool:
    return any(step.separator.name not in METHODS for step in project.steps)
