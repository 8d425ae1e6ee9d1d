"""Adds, changes and jumps to markers. They are part of the project, so they undo and save."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import count

from workbench.app.monitor import Monitor
from workbench.app.session import Notice, Session
from workbench.app.viewport import Viewport
from workbench.project.markers import LONGEST_NAME, MAX_MARKERS, Marker, in_order

# During playback the playhead leaves a marker at once, and "previous" would never get past that one.
_JUST_PASSED_S = 0.5


class Markers:
    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport) -> None:
        self._session, self._monitor, self._viewport = session, monitor, viewport

    @property
    def all(self) -> tuple[Marker, ...]:
        """In the order of time."""
        return self._session.project.markers

    def sample_of(self, marker: Marker) -> int:
        return self._viewport.sample_of(marker.time_s)

    def at(self, sample: int) -> Marker | None:
        return next((marker for marker in self.all if self.sample_of(marker) == sample), None)

    def add(self, sample: int | None = None) -> None:
        """Add a marker, by default at the playhead. It snaps as selections do, and no moment gets two."""
        sample = self._monitor.player.position if sample is None else sample
        sample = self._within_song(self._viewport.snap.nearest(sample))
        if len(self.all) >= MAX_MARKERS:
            self._session.noticed.emit(Notice(f"A project can have at most {MAX_MARKERS} markers.", is_problem=True))
        elif not self.at(sample):
            names = {marker.name for marker in self.all}
            name = next(name for number in count(len(self.all) + 1) if (name := f"Marker {number}") not in names)
            self._set([*self.all, Marker(sample / self._viewport.rate, name)])

    def rename(self, marker: Marker, name: str) -> None:
        """An empty name changes nothing."""
        if name := name.strip()[:LONGEST_NAME]:
            self._replace(marker, replace(marker, name=name))

    def move(self, marker: Marker, sample: int, gesture: Hashable = None) -> Marker:
        """Return the marker in its new place. It stays where it is if another one is there."""
        sample = self._within_song(sample)
        if self.at(sample):
            return marker
        moved = replace(marker, time_s=sample / self._viewport.rate)
        self._replace(marker, moved, gesture)
        return moved

    def delete(self, marker: Marker) -> None:
        self._set(other for other in self.all if other != marker)

    def jump_to(self, marker: Marker) -> None:
        self._monitor.player.seek(self.sample_of(marker))
        self._viewport.reveal(self.sample_of(marker))

    def jump_to_next(self) -> None:
        if later := [marker for marker in self.all if self.sample_of(marker) > self._monitor.player.position]:
            self.jump_to(later[0])

    def jump_to_previous(self) -> None:
        margin = _JUST_PASSED_S * self._viewport.rate if self._monitor.playing else 0
        position = self._monitor.player.position - margin
        if earlier := [marker for marker in self.all if self.sample_of(marker) < position]:
            self.jump_to(earlier[-1])

    def end_of_section(self, marker: Marker) -> int:
        """The sample of the next marker, or else the song's end."""
        later = (self.sample_of(other) for other in self.all if other.time_s > marker.time_s)
        return next(later, self._viewport.length)

    def _within_song(self, sample: int) -> int:
        return min(max(sample, 0), self._viewport.length - 1)

    def _replace(self, old: Marker, new: Marker, gesture: Hashable = None) -> None:
        self._set((new if marker == old else marker for marker in self.all), gesture)

    def _set(self, markers: Iterable[Marker], gesture: Hashable = None) -> None:
        self._session.edit(replace(self._session.project, markers=in_order(markers)), gesture)
