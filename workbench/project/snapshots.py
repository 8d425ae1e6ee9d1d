"""Edits that keep, rename, delete and return to snapshots."""

from dataclasses import replace
from itertools import count

from workbench.core.errors import WorkbenchError
from workbench.project.model import MAX_SNAPSHOTS, Fader, Project, Snapshot
from workbench.project.practice import Practice
from workbench.project.steps import unused_id

LONGEST_NAME = 80


def _staged_files(project: Project) -> list[str]:
    return [source.id for source in project.sources if source.role == "stage"]


def state_of(project: Project) -> Project:
    """The chain, mix and stage. Files on the stage all get a fader, which tells them from those added later."""
    faders = {**dict.fromkeys(_staged_files(project), Fader()), **project.faders}
    return replace(project, sources=(), snapshots=(), faders=faders, practice=Practice(), beat_grid=None, markers=())


def returning_to(project: Project, snapshot: Snapshot) -> Project:
    """The project's audio and snapshots in that state. Files that have come on stage since then are muted."""
    faders = {**dict.fromkeys(_staged_files(project), Fader(muted=True)), **snapshot.state.faders}
    state = replace(snapshot.state, sources=project.sources, snapshots=project.snapshots, faders=faders)
    return replace(state, practice=project.practice, beat_grid=project.beat_grid, markers=project.markers)


def taking(project: Project, binaural: bool) -> Project:
    if len(project.snapshots) >= MAX_SNAPSHOTS:
        raise WorkbenchError(f"A project can have at most {MAX_SNAPSHOTS} snapshots. Delete one first.")
    names = {snapshot.name for snapshot in project.snapshots}
    name = next(name for number in count(len(names) + 1) if (name := f"Snapshot {number}") not in names)
    snapshot_id = unused_id("snapshot", (snapshot.id for snapshot in project.snapshots))
    return replace(project, snapshots=(*project.snapshots, Snapshot(snapshot_id, name, state_of(project), binaural)))


def renaming(project: Project, snapshot_id: str, name: str) -> Project:
    """An empty name changes nothing. Names stay unique, since results know snapshots by nothing else."""
    if not (name := name.strip()[:LONGEST_NAME]):
        return project
    if any(other.name == name and other.id != snapshot_id for other in project.snapshots):
        raise WorkbenchError(f"There is a snapshot “{name}” already. Choose another name.")
    renamed = (replace(other, name=name) if other.id == snapshot_id else other for other in project.snapshots)
    return replace(project, snapshots=tuple(renamed))


def deleting(project: Project, snapshot_id: str) -> Project:
    return replace(project, snapshots=tuple(other for other in project.snapshots if other.id != snapshot_id))
