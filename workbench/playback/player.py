"""Playback: what plays, from where, and on which device."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.engine.jobs import as_problem
from workbench.engine.signals import Signal
from workbench.methods.failures import MethodError
from workbench.playback.link import Link, OutputChoice
from workbench.playback.prefetch import LaneSet, Prefetcher
from workbench.playback.protocol import SEAM, Controls, DeviceStatus
from workbench.project.practice import Practice
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.scene import SoundScene
from workbench.spatial.signals import Feed

_LANE_SETS_REMEMBERED = 16


class Player:
    """Every method returns at once, and belongs to one thread. That thread must `poll` several times a second."""

    def __init__(self) -> None:
        self.choice = OutputChoice()
        self.controls = Controls()
        self._lane_set: LaneSet | None = None
        self._generation = 0
        self._filters: BinauralFilters | None = None
        self._link: Link | None = None
        self._failure: WorkbenchError | None = None
        self._prefetcher = Prefetcher(lambda: (self._link, self._lane_set), lambda: self.controls, self._fail)

    @property
    def status(self) -> DeviceStatus:
        return self._link.status if self._link else DeviceStatus()

    @property
    def rate(self) -> int | None:
        return self._lane_set.rate if self._lane_set else None

    @property
    def devices(self) -> tuple[str, ...]:
        return self._link.devices if self._link else ()

    @property
    def device_problem(self) -> str:
        return self._link.problem if self._link else ""

    @property
    def position(self) -> int:
        """The sample being heard."""
        status = self.status
        return status.heard if status.seek_number == self.controls.seek_number else self.controls.seek_to

    def load(
        self,
        lanes: Mapping[str, Signal],
        gains: Mapping[str, float],
        stage: tuple[SoundScene, BinauralFilters] | None = None,
        pans: Mapping[str, float] | None = None,
    ) -> None:
        """Set what plays. Lanes without a gain are silent but ready, so that switching to them is instant.

        With a `stage`, the lanes that have a place are heard from there. Moving them renders nothing again.
        """
        scene, filters = stage or (None, self._filters)
        if scene:
            lanes = {a: Feed(signal) if a in scene.places else signal for a, signal in lanes.items()}
        if filters and filters is not self._filters and self._link:
            self._link.send(filters)
        self._filters = filters
        old, first = self._lane_set, next(iter(lanes.values()))
        balances = {key: value for key, value in self.controls.gains.items() if key != tuple(lanes)}
        balances[tuple(lanes)] = tuple(gains.get(address, 0.0) for address in lanes)
        balances = dict(list(balances.items())[-_LANE_SETS_REMEMBERED:])
        # Lanes that are gone keep their pans, since their audio plays on until the new has arrived.
        old_pans = {address: pan for address, pan in self.controls.pans.items() if address not in lanes}
        self._control(length=first.length, gains=balances, scene=scene, pans={**old_pans, **(pans or {})})
        if not old or [(a, s.key) for a, s in old.lanes.items()] != [(a, s.key) for a, s in lanes.items()]:
            self._generation += 1
            self._lane_set = LaneSet(self._generation, dict(lanes), first.rate)
            self._prefetcher.wake()

    def unload(self) -> None:
        """Stop, and let go of the device. Call it before loading audio of another rate."""
        self._lane_set = self._filters = None
        self._disconnect()
        self.controls = Controls(volume=self.controls.volume)

    def connect(self, choice: OutputChoice | None = None) -> None:
        """Start a new audio process, which also finds devices that were plugged in since the last one."""
        self.choice = choice or self.choice
        self.seek(self.position)
        self._disconnect()
        if self._lane_set:
            link = Link(self._lane_set.rate, self.choice, self._prefetcher.wake)
            if self._filters:
                link.send(self._filters)
            link.send(self.controls)
            self._link = link
            self._prefetcher.wake()

    def prepare(self) -> None:
        """Connect unless that has been tried."""
        if not self._link:
            self.connect()

    def play(self) -> None:
        if not self._link or self._link.problem:
            self.connect()
        if self.position >= self.controls.length:
            self.seek(0)
        self._control(playing=self._lane_set is not None)

    def pause(self) -> None:
        self._control(playing=False)

    def seek(self, sample: int) -> None:
        self._control(**self._jump(sample))

    def set_loop(self, loop: tuple[int, int] | None) -> None:
        if loop:
            loop = (loop[0], max(loop[1], loop[0] + 2 * SEAM))
        if loop == self.controls.loop:
            return
        if loop and not loop[0] <= self.position < loop[1]:
            self._control(loop=loop, **self._jump(loop[0]))
        else:
            self._control(loop=loop)

    def _jump(self, sample: int) -> dict[str, int]:
        return {"seek_number": self.controls.seek_number + 1, "seek_to": min(max(sample, 0), self.controls.length)}

    def set_volume(self, gain: float) -> None:
        self._control(volume=gain)

    def set_practice(self, practice: Practice) -> None:
        if (practice.speed, practice.semitones) != (self.controls.speed, self.controls.semitones):
            self._control(speed=practice.speed, semitones=practice.semitones)

    def poll(self) -> None:
        """Stop at the end or when the device is lost. Raises, once, what kept the audio from being rendered."""
        if self._link:
            self._link.check()
        status, failure, self._failure = self.status, self._failure, None
        ended = status.ended and status.seek_number == self.controls.seek_number and not self.controls.loop
        # The session takes a step whose method has raised out of the chain, and the other steps play on.
        is_stuck = failure and not isinstance(failure, MethodError)
        if self.controls.playing and (ended or is_stuck or self.device_problem):
            self.pause()
        if failure:
            raise failure

    def close(self) -> None:
        link = self._link
        self._disconnect()
        self._prefetcher.close()
        if link:
            link.join()

    def _disconnect(self) -> None:
        if self._link:
            self._link.close()
            self._link = None

    def _control(self, **changes: Any) -> None:
        controls = replace(self.controls, **changes)
        # They are sent first: the render thread must not deliver for a position that the device has not heard of.
        if self._link:
            self._link.send(controls)
        self.controls = controls
        self._prefetcher.wake()

    def _fail(self, error: Exception) -> None:
        """A render thread reports a failure here, which `poll` then raises."""
        if self.controls.playing:
            self._failure = as_problem(error)
