"""Markers: named moments of a song, such as "chorus". They change no sound."""

from collections.abc import Iterable
from dataclasses import dataclass

from workbench.io.limits import MAX_HOURS
from workbench.project.json_files import Entries

MAX_MARKERS = 999
LONGEST_NAME = 80


@dataclass(frozen=True, order=True)
class Marker:
    time_s: float
    name: str


def in_order(markers: Iterable[Marker]) -> tuple[Marker, ...]:
    return tuple(sorted(markers))


def markers_from_json(project: Entries) -> tuple[Marker, ...]:
    return in_order(
        Marker(entries.number("time_s", 0, MAX_HOURS * 3600), entries.get("name", str))
        for entries in project.objects("markers", ("time_s", "name"), MAX_MARKERS)
    )
