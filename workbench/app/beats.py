"""The song's beat grid, found in the background and corrected by the user, and snapping to it.

Finding is no edit, so a found grid is saved with the view.
The first correction puts the grid into the project, which then saves and undoes it.
"""

import math
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from workbench.app.events import Event
from workbench.app.monitor import Monitor
from workbench.app.resuming import DAMAGE
from workbench.app.session import Session
from workbench.app.snapping import Snap
from workbench.app.viewport import Viewport
from workbench.core.arrays import Progress
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.signals import Signal
from workbench.engine.threads import Priority
from workbench.project.beat_grid import BeatGrid, grid_from_json

SNAPS = {"off": "off", "bars": "bars", "beats": "beats", "halves": "½ beats", "quarters": "¼ beats"}
_BEATS_PER_SNAP = {"beats": 1, "halves": 0.5, "quarters": 0.25}
MAX_UNASKED_S = 15 * 60
"""Longer recordings are seldom one song, and an hour's beat takes 300 MB and half a minute. They wait to be asked."""
_FINDING = "Finding the beat…"
_NOT_ASKED = "The beat of a long recording is found only when it is needed."


def _find(mixture: Signal, progress: Progress) -> BeatGrid | None:
    from workbench.tasks.beats.finding import find_beats  # It is not needed to show the window.

    return find_beats(mixture, progress)


class Beats:
    def __init__(self, session: Session, monitor: Monitor, viewport: Viewport) -> None:
        self.found: BeatGrid | None = None
        self.absence = _FINDING
        """Why no grid has been found."""
        self.snap = "off"
        self.changed: Event[[]] = Event()
        self._session, self._monitor, self._viewport = session, monitor, viewport
        self._finding = session.jobs.queue(Priority.BACKGROUND, is_awaited=False)
        self._longest_s = 0.0
        """The beat is looked for if the audio is no longer than this."""
        self._audio_key = ""
        """That of the mixture to which `found` belongs."""
        self._saved: dict[str, BeatGrid] = {}
        """The found grid that came with the project, by the key of its mixture."""
        self._announced: object = None
        session.opened.connect(self._restore)
        session.rendered.connect(self._follow_project)
        session.edited.connect(self._follow_project)

    @property
    def grid(self) -> BeatGrid | None:
        return self._session.project.beat_grid or self.found

    @property
    def is_finding(self) -> bool:
        return self.grid is None and self.absence == _FINDING

    @property
    def is_corrected(self) -> bool:
        return self._session.project.beat_grid is not None

    @property
    def playhead_s(self) -> float:
        return self._monitor.player.position / self._viewport.rate

    def position_text(self) -> str:
        """The bar, beat and tempo at the playhead, or nothing without a grid."""
        if not (grid := self.grid):
            return ""
        bar, beat = grid.bar_and_beat(self.playhead_s)
        return f"bar {bar}.{beat} · {grid.tempo_at(self.playhead_s):.0f} bpm"

    @property
    def can_snap(self) -> bool:
        return self.grid is not None or self.absence == _NOT_ASKED

    def find(self, longest_s: float = math.inf) -> None:
        """Look for this song's beat as soon as there is audio, unless it is longer than this."""
        self._longest_s = max(self._longest_s, longest_s)
        self._follow_project()

    def snap_to(self, snap: str) -> None:
        self.snap = snap
        self.find(0 if snap == "off" else math.inf)

    def set_tempo(self, bpm: float) -> None:
        """Where no beat was found, the new grid has a bar line at the playhead."""
        now_s = self.playhead_s
        self._keep((self.grid or BeatGrid((now_s, now_s + 1))).with_tempo(bpm, now_s))

    def halve(self) -> None:
        self._correct(BeatGrid.halved)

    def double(self) -> None:
        self._correct(BeatGrid.doubled)

    def start_bar_at_playhead(self) -> None:
        self._correct(lambda grid: grid.with_downbeat(self.playhead_s))

    def set_beats_per_bar(self, count: float, gesture: Hashable = None) -> None:
        self._correct(lambda grid: grid.with_beats_per_bar(int(count)), gesture)

    def set_shift(self, shift_s: float, gesture: Hashable = None) -> None:
        self._correct(lambda grid: replace(grid, shift_s=shift_s), gesture)

    def forget_corrections(self) -> None:
        self._keep(None)

    def stored(self) -> dict[str, Any]:
        found = {self._audio_key: self.found} if self.found else self._saved
        return {"snap": self.snap, "found_beats": {key: asdict(grid) for key, grid in found.items()}}

    def _correct(self, change: Callable[[BeatGrid], BeatGrid], gesture: Hashable = None) -> None:
        if not self.grid:
            return
        try:
            self._keep(change(self.grid), gesture)
        except WorkbenchError as problem:
            self._session.fail(problem)

    def _keep(self, grid: BeatGrid | None, gesture: Hashable = None) -> None:
        self._session.edit(replace(self._session.project, beat_grid=grid), gesture)

    def _restore(self, view: Mapping[str, Any]) -> None:
        """A plain song has nothing stored, and keeps the present choice."""
        self._longest_s, self._audio_key, self._saved = 0.0, "", {}
        with suppress(WorkbenchError, *DAMAGE):
            self._saved = {key: grid_from_json(grid) for key, grid in dict(view["found_beats"]).items()}
        self.snap = snap if (snap := str(view.get("snap"))) in SNAPS else self.snap
        self._receive(None, _FINDING)

    def _follow_project(self) -> None:
        if rendition := self._session.rendition:
            mixture = rendition.mixture
            if mixture.key != self._audio_key:  # The grid of the audio before must not be snapped to.
                self._finding.cancel()
                self._audio_key, self.found, self.absence = mixture.key, self._saved.get(mixture.key), _FINDING
            if self._longest_s and not self.grid:
                self._request(mixture)
        self._announce()

    def _request(self, mixture: Signal) -> None:
        if mixture.length / mixture.rate > self._longest_s and self.snap == "off":
            self.absence = _NOT_ASKED
            return
        if self.absence == _NOT_ASKED:
            self.absence = _FINDING
        self._finding.request(Job(partial(_find, mixture), self._receive, self._fail, key=mixture.key))

    def _receive(self, grid: BeatGrid | None, absence: str = "No beat was found.") -> None:
        self.found, self.absence = grid, absence
        self._announce()

    def _fail(self, problem: WorkbenchError) -> None:
        """Nobody has asked for the beat, so this is told only where the grid would be."""
        self._receive(None, str(problem))

    def _announce(self) -> None:
        grid, rate = self.grid, self._viewport.rate
        state = (grid, self.is_corrected, self.absence, self.snap, rate)
        if state == self._announced:
            return
        self._announced = state
        if grid and self.snap != "off":
            self._viewport.snap = Snap(grid, _BEATS_PER_SNAP.get(self.snap, grid.beats_per_bar), rate)
        else:
            self._viewport.snap = Snap()
        self.changed.emit()
