"""The stage of the open project: who stands on it, the edits that move them, and the filters that render it."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.app.events import Event
from workbench.app.session import Notice, Session
from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.project.stage import UNITY_DISTANCE_M, Listener, Place, Stage, layout_azimuths, wrapped_deg
from workbench.project.steps import stem_address
from workbench.spatial.binaural_filters import BinauralFilters, filters_key, hrtf_name, prepare_filters
from workbench.spatial.scene import SoundScene, orbiting_deg
from workbench.spatial.signals import on_stage
from workbench.tasks.mixes import mix_gains


class Staging:
    def __init__(self, session: Session) -> None:
        self.filters: BinauralFilters | None = None
        """The filters that were last prepared. They stay in use while others are being prepared."""
        self.set_name = hrtf_name(None)
        """The name of the HRTF set that is heard. That is the bundled one while the project's own cannot be read."""
        self.prepared: Event[[]] = Event()
        self._session = session
        self._preparing = session.jobs.queue(Priority.INTERACTIVE)
        self._jobs = session.jobs.queue(Priority.INTERACTIVE)
        session.opened.connect(lambda _: self._reset())

    @property
    def stage(self) -> Stage:
        return self._session.project.stage

    @property
    def added(self) -> tuple[str, ...]:
        """The addresses of the files that are on the stage only."""
        return tuple(source.id for source in self._session.project.sources if source.role == "stage")

    @property
    def addresses(self) -> tuple[str, ...]:
        return on_stage(self._session.rendition) if self._session.rendition else ()

    @property
    def scene(self) -> SoundScene:
        return SoundScene.of(self._session.project.stage_of(self.addresses), self.addresses)

    def chosen_place(self, address: str) -> Place | None:
        """Where the user has put this sound. It is quicker to ask than the whole `scene`."""
        return self.stage.places.get(self._session.project.identity(address))

    @property
    def gains(self) -> dict[str, float]:
        rendition = self._session.rendition
        return mix_gains(rendition, binaural=True, project=self._session.project) if rendition else {}

    def move(self, address: str, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        self._edit(self._placed({address: changes}), gesture)

    def move_in_orbit(self, address: str, changes: Mapping[str, Any], seconds: float, gesture: Hashable = None) -> None:
        """Like `move`, but the azimuth is the one at this time in the song, and a new speed goes on from there."""
        place = self.scene.places[address]
        azimuth = changes.get("azimuth_deg", orbiting_deg(place, seconds))
        travelled = changes.get("orbit_deg_s", place.orbit_deg_s) * seconds
        self.move(address, {**changes, "azimuth_deg": round(wrapped_deg(azimuth - travelled), 1)}, gesture)

    def move_listener(self, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        self._edit(replace(self.stage, listener=self.stage.listener.changed(changes)), gesture)

    def tune(self, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        self._edit(replace(self.stage, acoustics=self.stage.acoustics.changed(changes)), gesture)

    def lay_out(self, layout: str) -> None:
        self._arrange(dict(zip(self.addresses, layout_azimuths(layout, len(self.addresses)), strict=True)))

    @property
    def can_place_as_recorded(self) -> bool:
        return bool(self._locating_steps())

    def place_as_recorded(self) -> None:
        """Stand the stems of a microphone array's recording in the directions that they came from."""
        steps = self._locating_steps()

        def locate(_: object) -> dict[str, float]:
            return {stem_address(step, stem): angle for step, find in steps.items() for stem, angle in find().items()}

        def place(azimuths: dict[str, float]) -> None:
            angles = {a: azimuths.get(self._session.project.identity(a), math.nan) for a in self.addresses}
            if found := {a: round(wrapped_deg(angle), 1) for a, angle in angles.items() if math.isfinite(angle)}:
                self._arrange(found)
            else:
                self._session.noticed.emit(Notice("No direction was found for any of the stems on the stage."))

        self._jobs.replace([Job(locate, place)], owner="directions")

    def choose_set(self, hrtf: Path | None) -> None:
        """None is the bundled set. A file that cannot be used is reported, and changes nothing."""
        rendition = self._session.rendition
        if not rendition:
            return
        trial = replace(self.stage, hrtf=hrtf and hrtf.absolute())

        def adopt(_: BinauralFilters) -> None:
            self._preparing.cancel()  # The file may have been mended since it was last read.
            self._edit(replace(self.stage, hrtf=trial.hrtf))
            self.prepare()

        self._jobs.replace([Job(lambda _: prepare_filters(trial, rendition.mixture.rate), adopt)], owner="choice")

    def prepare(self) -> None:
        """Bring `filters` up to date in the background. No HRTF set is read until this is first called."""
        if rendition := self._session.rendition:
            stage, rate = self.stage, rendition.mixture.rate
            self._preparing.request(
                Job(lambda _: _usable_filters(stage, rate), self._adopt, key=filters_key(stage, rate))
            )

    def _adopt(self, outcome: tuple[BinauralFilters, Path | None, str]) -> None:
        self.filters, hrtf, problem = outcome
        self.set_name = hrtf_name(hrtf)
        if problem:
            self._session.noticed.emit(Notice(f"{problem} The stage plays through {self.set_name} instead.", True))
        self.prepared.emit()

    def _reset(self) -> None:
        self.filters = None
        self.set_name = hrtf_name(self.stage.hrtf)

    def _locating_steps(self) -> dict[str, Callable[[], Mapping[str, float]]]:
        states = self._session.rendition.steps if self._session.rendition else {}
        return {
            step_id: state.node.directions
            for step_id, state in states.items()
            if state.node and state.node.separator.provides("directions")
        }

    def _arrange(self, azimuths: Mapping[str, float]) -> None:
        standing = {"elevation_deg": 0, "distance_m": UNITY_DISTANCE_M, "orbit_deg_s": 0}
        changes = {address: {"azimuth_deg": azimuth, **standing} for address, azimuth in azimuths.items()}
        self._edit(replace(self._placed(changes), listener=Listener()))

    def _placed(self, changes: Mapping[str, Mapping[str, Any]]) -> Stage:
        """Every sound's default place is written down too, so that none shifts when another is added."""
        places = self.scene.places
        moved = {address: place.changed(changes.get(address, {})) for address, place in places.items()}
        return self._session.project.placing(moved).stage

    def _edit(self, stage: Stage, gesture: Hashable = None) -> None:
        self._session.edit(replace(self._session.project, stage=stage), gesture)


def _usable_filters(stage: Stage, rate: int) -> tuple[BinauralFilters, Path | None, str]:
    try:
        return prepare_filters(stage, rate), stage.hrtf, ""
    except WorkbenchError as problem:
        if stage.hrtf is None:
            raise
        return prepare_filters(replace(stage, hrtf=None), rate), None, str(problem)
