"""The render threads that keep the audio process supplied with blocks."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import Cancelled
from workbench.dsp.downmix import to_stereo
from workbench.engine.signals import Scope, Signal, read_together
from workbench.playback.link import Link
from workbench.playback.protocol import BLOCK, Controls, Delivery
from workbench.spatial.signals import Feed

# A chain of methods that analyse long segments can take over a second to render any piece at all.
_LOOKAHEAD_S = 4.0
# After a change, only this much is rendered before the newest settings are taken again.
_FIRST_PIECE_S = 0.2
_LATER_PIECE_S = 0.4
# After a jump there is nothing to fall back on, so the first piece must outlast the rendering of the second.
_COLD_PIECE_S = 0.7
_MIN_RESERVE_S = 2.0
_RESERVE_CHECK_S = 0.1


@dataclass(frozen=True, eq=False)
class LaneSet:
    """The signals that play. The generation rises whenever one of them changes."""

    generation: int
    lanes: Mapping[str, Signal]
    rate: int


@dataclass(eq=False)
class _Transfer:
    """Tracks which blocks of one lane set an audio process has been sent."""

    link: Link
    lane_set: LaneSet
    sent: frozenset[int] = frozenset()


class Prefetcher:
    """One thread renders the newest generation. While that is slow, a second keeps the previous one playing."""

    def __init__(
        self,
        wanted: Callable[[], tuple[Link | None, LaneSet | None]],
        controls: Callable[[], Controls],
        failed: Callable[[Exception], None],
    ) -> None:
        self._wanted, self._controls, self._failed = wanted, controls, failed
        self._rendering: _Transfer | None = None
        self._delivered: _Transfer | None = None
        """The newest transfer that has sent any blocks."""
        self._reserve: _Transfer | None = None
        """An older one, whose blocks play until those of a newer one arrive."""
        self._woken, self._closed, self._sending = threading.Event(), threading.Event(), threading.Lock()
        self._threads = [
            threading.Thread(target=run, name="playback", daemon=True)
            for run in (self._render_newest, self._keep_reserve)
        ]
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closed.set()
        self._woken.set()
        for thread in self._threads:
            thread.join(5)

    def _render_newest(self) -> None:
        while self._woken.wait() and not self._closed.is_set():
            self._woken.clear()
            link, lane_set = self._wanted()
            transfer = self._rendering
            if not link or not lane_set or link.problem:
                self._rendering = self._delivered = self._reserve = None
                continue
            if not transfer or (transfer.link, transfer.lane_set) != (link, lane_set):
                transfer = self._rendering = _Transfer(link, lane_set)
            try:
                if self._deliver(transfer, self._piece_s(transfer)):
                    self._delivered = transfer
                    self.wake()
            except Cancelled:
                continue
            except Exception as error:
                self._failed(error)

    def _piece_s(self, transfer: _Transfer) -> float:
        if self._is_buffered(transfer, 0):
            return _LATER_PIECE_S
        return (
            _FIRST_PIECE_S
            if self._is_buffered(self._delivered, 0) or self._is_buffered(self._reserve, 0)
            else _COLD_PIECE_S
        )

    def _keep_reserve(self) -> None:
        while not self._closed.wait(_RESERVE_CHECK_S):
            previous = self._delivered
            superseded = previous and previous is not self._rendering and previous.link is self._wanted()[0]
            if previous and superseded and self._controls().playing:
                if self._is_buffered(previous, _MIN_RESERVE_S) or not self._is_buffered(self._reserve, _MIN_RESERVE_S):
                    self._reserve = previous
                if not self._is_buffered(self._reserve, _MIN_RESERVE_S):
                    with suppress(Exception):  # What matters is the newest generation, whose thread reports failures.
                        self._deliver(previous, max(_COLD_PIECE_S, 2 * self._buffered_s(self._reserve)))

    def _next_blocks(self, transfer: _Transfer, seconds: float) -> list[int]:
        controls, status = self._controls(), transfer.link.status
        position = status.position if status.seek_number == controls.seek_number else controls.seek_to
        return controls.blocks(position, max(1, round(seconds * transfer.lane_set.rate)))

    def _is_buffered(self, transfer: _Transfer | None, seconds: float) -> bool:
        return transfer is not None and transfer.sent.issuperset(self._next_blocks(transfer, seconds))

    def _buffered_s(self, transfer: _Transfer | None) -> float:
        if not transfer:
            return 0
        held = takewhile(transfer.sent.__contains__, self._next_blocks(transfer, _LOOKAHEAD_S))
        return len(list(held)) * BLOCK / transfer.lane_set.rate

    def _deliver(self, transfer: _Transfer, piece_s: float) -> bool:
        """Render and send about this much of the most urgent missing blocks, and tell whether there were any."""
        missing = [number for number in self._next_blocks(transfer, _LOOKAHEAD_S) if number not in transfer.sent]
        if not missing:
            return False
        lane_set, scope = transfer.lane_set, Scope()
        blocks: dict[int, Array] = {}
        signals = list(lane_set.lanes.values())
        for run in _consecutive_runs(missing[: max(1, len(self._next_blocks(transfer, piece_s)))]):
            audio = _stacked(signals, read_together(signals, run.start * BLOCK, run.stop * BLOCK, scope))
            blocks |= dict(zip(run, np.split(audio, len(run), axis=-1), strict=True))
        # The device forgets all that is not needed now, whichever thread sent it.
        with self._sending:
            needed = frozenset(self._next_blocks(transfer, _LOOKAHEAD_S))
            transfer.link.send(Delivery(lane_set.generation, tuple(lane_set.lanes), blocks, needed))
            transfer.sent |= frozenset(blocks)
            for known in (transfer, self._rendering, self._delivered, self._reserve):
                if known and known.link is transfer.link:
                    known.sent &= needed
        return True


def _stacked(signals: list[Signal], lanes: list[Audio]) -> Array:
    """Stack the lanes in stereo, with a third channel if any of them feeds the stage with one."""
    ready = [
        lane if isinstance(signal, Feed) and len(lane) > 1 else to_stereo(lane, signal.channel_names)
        for signal, lane in zip(signals, lanes, strict=True)
    ]
    audio = np.zeros((len(ready), max(map(len, ready)), ready[0].shape[1]), np.float32)
    for row, lane in zip(audio, ready, strict=True):
        row[: len(lane)] = lane
    return audio


def _consecutive_runs(numbers: list[int]) -> list[range]:
    runs: list[range] = []
    for number in sorted(numbers):
        if runs and runs[-1].stop == number:
            runs[-1] = range(runs[-1].start, number + 1)
        else:
            runs.append(range(number, number + 1))
    return runs
