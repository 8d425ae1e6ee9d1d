"""Reads and writes the files of projects, recipes and recovery. Reading runs no code and opens no audio."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, cast, get_args

from workbench.core.errors import WorkbenchError
from workbench.io.folders import real
from workbench.io.limits import MAX_HOURS
from workbench.methods.contract import Separator
from workbench.methods.missing import MissingMethod, missing_method
from workbench.methods.registry import BUILT_IN, METHODS
from workbench.project.beat_grid import grid_from_json
from workbench.project.json_files import Entries, check_format, checked, parameters, read_json, write_json
from workbench.project.markers import markers_from_json
from workbench.project.migration import from_version_1
from workbench.project.model import (
    LOUDEST_GAIN_DB,
    MAX_SNAPSHOTS,
    MAX_STEPS,
    QUIETEST_GAIN_DB,
    Fader,
    Project,
    Snapshot,
)
from workbench.project.practice import Practice
from workbench.project.source_paths import located_path, stored_path
from workbench.project.stage import Stage, stage_from_json, stage_to_json
from workbench.project.steps import (
    CHANNEL_PICKS,
    MAX_REGIONS,
    MAX_SOURCES,
    MIXTURE,
    STEM_ROLES,
    Input,
    Region,
    Role,
    Source,
    Step,
)

PROJECT_SUFFIX = ".stemproject"
FORMAT = "stem-workbench"
VERSION = 2
_MAX_INPUTS = 64
_LAST_STREAM = 999
_LAST_METHOD_VERSION = 10**9
_LONGEST_S = MAX_HOURS * 3600

_STATE_KEYS = ("steps", "names", "first_names", "faders", "branches", "stage", "pairings")
_SONG_KEYS = ("snapshots", "practice", "beat_grid", "markers")
_KEYS = ("format", "version", "title", "description", "sources", *_STATE_KEYS, *_SONG_KEYS, "view")
_SNAPSHOT_KEYS = ("id", "name", "binaural", *_STATE_KEYS)
_SOURCE_KEYS = ("id", "role", "name", "path", "stream", "offset_s", "digest", "sound_digest")
_STEP_KEYS = ("id", "method", "version", "inputs", "guides", "bypassed", "allows_overlap", "parameters", "regions")
_REGION_KEYS = ("start_s", "stop_s", "changes", "off")


@dataclass(frozen=True)
class Document:
    project: Project
    view: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    description: str = ""


def is_project_file(path: Path) -> bool:
    return path.suffix.lower() in (PROJECT_SUFFIX, ".json")


def save_project(path: Path, project: Project, view: Mapping[str, Any]) -> None:
    write_document(path, Document(project, view))


def load_project(path: Path) -> tuple[Project, dict[str, Any]]:
    """The project, with absolute paths, and its view, which is unchecked but for being a JSON object."""
    document = read_document(path)
    return document.project, dict(document.view)


def write_document(path: Path, document: Document, store: Callable[[Path], str] | None = None) -> None:
    values = to_json(document, store or partial(stored_path, folder=real(path).parent))
    write_json(path, values, partial(from_json, locate=Path))


def read_document(path: Path, locate: Callable[[str], Path] | None = None) -> Document:
    return read_json(path, partial(from_json, locate=locate or partial(located_path, folder=real(path).parent)))


def to_json(document: Document, store: Callable[[Path], str]) -> dict[str, Any]:
    project = document.project
    optional = {
        "title": document.title,
        "description": document.description,
        "sources": [asdict(source) | {"path": store(source.path)} for source in project.sources],
        "practice": None if project.practice.is_neutral else project.practice.values(),
        "beat_grid": project.beat_grid and asdict(project.beat_grid),
        "markers": [asdict(marker) for marker in project.markers],
    }
    snapshots = [
        {"id": snapshot.id, "name": snapshot.name, "binaural": snapshot.binaural, **_state_json(snapshot.state, store)}
        for snapshot in project.snapshots
    ]
    return {
        "format": FORMAT,
        "version": VERSION,
        **{key: value for key, value in optional.items() if value},
        **_state_json(project, store),
        **({"snapshots": snapshots} if snapshots else {}),
        **({"view": dict(document.view)} if document.view else {}),
    }


def _state_json(project: Project, store: Callable[[Path], str]) -> dict[str, Any]:
    return {
        "steps": [_step_json(step) for step in project.steps],
        "names": dict(project.names),
        **({"first_names": dict(project.first_names)} if project.first_names else {}),
        "faders": {address: asdict(fader) for address, fader in project.faders.items()},
        "branches": list(project.branches),
        **({"stage": stage_to_json(project.stage, store)} if project.stage != Stage() else {}),
        **({"pairings": {key: list(group) for key, group in project.pairings.items()}} if project.pairings else {}),
    }


def _step_json(step: Step) -> dict[str, Any]:
    separator = step.separator
    optional = {
        "allows_overlap": step.allows_overlap,
        "guides": [asdict(guide) for guide in step.guides],
        "regions": [asdict(region) for region in step.regions],
    }
    return {
        "id": step.id,
        "method": separator.name,
        "version": (step.saved_version or 1) if isinstance(separator, MissingMethod) else separator.version,
        "inputs": [asdict(entry) for entry in step.inputs],
        "bypassed": step.bypassed,
        "parameters": separator.values(),
        **{key: value for key, value in optional.items() if value},
    }


def from_json(value: Any, locate: Callable[[str], Path]) -> Document:
    """Names, faders and branches may mention stems that do not exist just now, as they may in the window."""
    check_format(value, FORMAT, VERSION, "project or recipe")
    top = Entries(value, "", _KEYS)
    sources: dict[str, Source] = {}
    for entries in top.objects("sources", _SOURCE_KEYS, MAX_SOURCES):
        source = _source(entries, sources, locate)
        sources[source.id] = source
    snapshots: dict[str, Snapshot] = {}
    for entries in top.objects("snapshots", _SNAPSHOT_KEYS, MAX_SNAPSHOTS):
        snapshot_id, name = _new_id(entries, snapshots), entries.get("name", str)
        state, binaural = _state(entries, sources, locate), entries.get("binaural", bool, False)
        snapshots[snapshot_id] = Snapshot(snapshot_id, name, state, binaural)
    project = replace(_state(top, sources, locate), sources=(*sources.values(),), snapshots=(*snapshots.values(),))
    project = replace(
        project,
        practice=parameters(Practice, top.get("practice", dict, {}), "practice"),
        beat_grid=grid_from_json(value["beat_grid"]) if "beat_grid" in value else None,
        markers=markers_from_json(top),
    )
    if value["version"] < VERSION:
        project = from_version_1(project)
    return Document(project, top.get("view", dict, {}), top.get("title", str, ""), top.get("description", str, ""))


def _state(top: Entries, sources: Collection[str], locate: Callable[[str], Path]) -> Project:
    steps: dict[str, Step] = {}
    for entries in top.objects("steps", _STEP_KEYS, MAX_STEPS):
        step = _step(entries, {MIXTURE, *sources}, steps)
        steps[step.id] = step
    return Project(
        (),
        tuple(steps.values()),
        _names(top, "names"),
        {key: _fader(fader, f"faders[{key!r:.60}]") for key, fader in top.get("faders", dict, {}).items()},
        tuple(checked(branch, str, "each of the branches") for branch in top.get("branches", list, [])),
        stage_from_json(top.get("stage", dict, {}), locate),
        {key: _pairing(group, f"pairings[{key!r:.60}]") for key, group in top.get("pairings", dict, {}).items()},
        first_names=_names(top, "first_names"),
    )


def _names(top: Entries, key: str) -> dict[str, str]:
    return {stem: checked(name, str, f"{key}[{stem!r:.60}]") for stem, name in top.get(key, dict, {}).items()}


def _new_id(entries: Entries, taken: Collection[str]) -> str:
    name = entries.get("id", str)
    if not re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII):
        raise entries.fault("id", "up to 64 letters, digits, dots, hyphens and underscores")
    if name in taken or name in STEM_ROLES:
        raise WorkbenchError(f"{entries.place('id')} is {name!r}, which is taken")
    return name


def _source(entries: Entries, taken: Collection[str], locate: Callable[[str], Path]) -> Source:
    source_id, role = _new_id(entries, taken), cast(Role, entries.choice("role", get_args(Role)))
    if (source_id == MIXTURE) != (role == "mixture"):
        raise entries.fault("role", '"mixture" for the id "mixture", and for no other')
    stream = entries.whole("stream", 0, _LAST_STREAM)
    path = entries.path("path", locate)
    offset_s = entries.number("offset_s", -_LONGEST_S, _LONGEST_S)
    name, digest = entries.get("name", str, path.name), entries.get("digest", str, "")
    return Source(source_id, role, name, path, stream, offset_s, digest, entries.get("sound_digest", str, ""))


def _step(entries: Entries, sources: set[str], earlier: Collection[str]) -> Step:
    step_id, separator = _new_id(entries, {*sources, *earlier}), _separator(entries)
    inputs, guides = (_inputs(entries, key, sources, earlier) for key in ("inputs", "guides"))
    if not inputs:
        raise entries.fault("inputs", "a list of at least one input")
    bypassed, allows_overlap = entries.get("bypassed", bool, False), entries.get("allows_overlap", bool, False)
    regions = tuple(_region(region, separator) for region in entries.objects("regions", _REGION_KEYS, MAX_REGIONS))
    saved_version = entries.whole("version", 0, _LAST_METHOD_VERSION) or None
    try:
        return Step(step_id, separator, inputs, bypassed, allows_overlap, guides, regions, saved_version)
    except WorkbenchError as error:
        raise WorkbenchError(f"in {entries.place('regions')}, {error}") from None


def _inputs(step: Entries, key: str, sources: Collection[str], earlier: Collection[str]) -> tuple[Input, ...]:
    inputs = []
    for entry in step.objects(key, ("address", "channel"), _MAX_INPUTS):
        address = entry.get("address", str)
        maker, _, output = address.partition("/")
        if address not in sources and not (maker in earlier and output):
            raise entry.fault("address", "a source or a stem of an earlier step")
        inputs.append(Input(address, entry.choice("channel", CHANNEL_PICKS, "all")))
    return tuple(inputs)


def _region(entries: Entries, separator: Separator) -> Region:
    start_s, stop_s = (entries.number(key, 0, _LONGEST_S) for key in ("start_s", "stop_s"))
    changes = entries.get("changes", dict, {})
    if separator.name in BUILT_IN:
        parameters(type(separator), separator.values() | changes, entries.place("changes"))
    return Region(start_s, stop_s, changes, entries.get("off", bool, False))


def _separator(entries: Entries) -> Separator:
    """A plug-in may be absent, or have changed its parameters. Its step then keeps the settings, and says so."""
    name, values = entries.get("method", str), entries.get("parameters", dict, {})
    if name not in METHODS:
        return missing_method(name, values)
    try:
        # Not `make_separator`, which would add the values that these imply.
        return parameters(METHODS[name], METHODS[name].dependent_defaults(values) | values, entries.place("parameters"))
    except Exception as error:  # A plug-in's own checks may raise anything.
        if name in BUILT_IN:
            raise
        return missing_method(name, values, f"its plug-in no longer takes the saved settings: {error}")


def _pairing(value: Any, place: str) -> tuple[str, ...]:
    return tuple(checked(reference, str, f"each of {place}") for reference in checked(value, list, place))


def _fader(value: Any, place: str) -> Fader:
    entries = Entries(value, place, ("gain_db", "muted", "solo", "pan"))
    gain_db = entries.number("gain_db", QUIETEST_GAIN_DB, LOUDEST_GAIN_DB)
    muted, solo = entries.get("muted", bool, False), entries.get("solo", bool, False)
    return Fader(gain_db, muted, solo, entries.number("pan", -1, 1))
