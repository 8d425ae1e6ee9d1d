"""Brings what version 1 of the file format meant up to version 2, so that it sounds as it did."""

from collections.abc import Mapping
from dataclasses import replace

from workbench.project.graph import Graph
from workbench.project.lineage import lanes_of
from workbench.project.model import Project
from workbench.project.steps import Source, stem_address


def from_version_1(project: Project) -> Project:
    snapshots = tuple(replace(entry, state=_state(entry.state, project.sources)) for entry in project.snapshots)
    return replace(_state(project, project.sources), snapshots=snapshots)


def _state(state: Project, sources: tuple[Source, ...]) -> Project:
    # All methods were at their first version then, so a step can tell the user if its method has changed since.
    steps = tuple(replace(step, saved_version=1) for step in state.steps)
    project = _keeping_ica_order(_allowing_overlap(replace(state, sources=sources, steps=steps)))
    playing = project.graph.playing(project.branches)
    staged = [source.id for source in sources if source.role == "stage"]
    old_order, new_order = lanes_of(playing), project.graph.lanes(playing)
    # The default places follow the order of the lanes, in which a repaired stem used to come last.
    stage = project.stage
    if old_order != new_order:
        stage = stage.placing(stage.places_of([*old_order, *staged]))
    project = _with_lasting_stems(replace(project, stage=stage), _lanes_by_stem(project))
    return replace(project, sources=state.sources)


def _allowing_overlap(project: Project) -> Project:
    """In version 1, any step could sum signals that hold the same sound."""
    allowing = [replace(step, allows_overlap=True, bypassed=False) for step in project.steps]
    graph = Graph(project.sources, allowing)
    for step in project.steps:
        if step.separator.sums_inputs() and graph.lineage.any_overlap(graph.wirings[step.id].step.inputs):
            project = project.changing_step(step.id, allows_overlap=True)
    return project


def _keeping_ica_order(project: Project) -> Project:
    """Version 1 ordered ICA's stems by brightness. A stem called bass gets the lowest, which that order could miss."""
    for step in project.steps:
        separator = step.separator
        if not (separator.name == "ica" and separator.values()["order"] == "pitch" and len(step.inputs) > 1):
            continue
        if project.names.get(stem_address(step.id, "source-1")) != "bass":
            project = project.changing_step(step.id, separator=separator.changed({"order": "brightness"}))
    return project


def _lanes_by_stem(project: Project) -> dict[str, str]:
    """The lane of each stem, by identity: in the branches that play, or else in the one that was selected last."""
    graph, lanes = project.graph, dict[str, str]()
    selections = [(), *([branch] for branch in (*project.branches, *reversed(graph.wirings)))]
    for selection in selections:
        for lane in lanes_of(graph.playing([*selection, *project.branches])):
            lanes.setdefault(project.identity(lane), lane)
    return lanes


def _with_lasting_stems(project: Project, lanes: Mapping[str, str]) -> Project:
    """In version 1, a repaired stem was a new one. What was set on its lane now belongs to the stem that it mends."""
    identities = {lane: identity for identity, lane in lanes.items() if identity != lane}
    involved = {*identities, *identities.values()}
    migrated = project.keeping(lambda address: address not in involved)
    for lane, identity in identities.items():
        migrated = migrated.renaming(lane, project.names.get(lane) or project.names.get(identity, ""))
        migrated = migrated.pairing(lane, project.pairings.get(lane, project.pairings.get(identity)))
        if lane in project.faders:
            migrated = replace(migrated, faders={**migrated.faders, identity: project.faders[lane]})
        if lane in project.stage.places:
            migrated = migrated.placing({lane: project.stage.places[lane]})
    return migrated
