"""Turns spans of the sounds on a stage into the same span at two ears. It keeps no state, so any cut agrees."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.dsp.convolution import Frames, rising_half_cosine, spectrum
from workbench.project.stage import Place
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.hrtf import Head
from workbench.spatial.scene import SoundScene
from workbench.spatial.stereo import POINT_MIX

# Most of what a design costs is the same for any number of filters.
_KNOTS_AT_ONCE, _KEPT_DESIGNS = 4, 16

Feeds: TypeAlias = Sequence[Audio] | Array
"""For each place, one channel or the three of `Feed`. The audio process stacks them, with three for every place."""


def block_frames(rate: int) -> int:
    """About 11 ms: a block of the audio process, and the time from one of an orbit's filters to the next."""
    return 2 ** max(5, round(np.log2(rate * 0.011)))


class _Group:
    """Places that are filtered together: points or pairs, which all stand still or all orbit."""

    def __init__(self, scene: SoundScene, head: Head, members: Mapping[int, Place]) -> None:
        self._indices, places = list(members), list(members.values())
        self.orbiting, self._pairs = _kind(places[0])
        self.key = tuple(members), self._pairs
        """Equal for groups that make the same `inputs` of the same feeds."""
        design = scene.pair_filters if self._pairs else scene.point_filters
        self._knots = knots = _KNOTS_AT_ONCE if self.orbiting else 1
        knot_s = block_frames(head.rate) / head.rate

        # Not a cached method, which would be a cycle: the audio process collects no garbage.
        @lru_cache(_KEPT_DESIGNS)
        def designed(first_knot: int, size: int) -> Array:
            seconds = np.arange(first_knot, first_knot + knots).repeat(len(places)) * knot_s
            return design(head, places * knots, seconds, size).reshape(knots, -1, 2, size // 2 + 1)

        self._designed = designed

    def filters(self, knot: int, size: int) -> Array:
        """Spectra from the rows of `inputs` to the ears, at the moment of the knot with this number."""
        return self._designed(knot - knot % self._knots, size)[knot % self._knots]

    def inputs(self, feeds: Feeds) -> Audio:
        """One row for each point, or three for each pair."""
        if isinstance(feeds, np.ndarray):
            chosen = feeds if len(feeds) == len(self._indices) else feeds[self._indices]
            return chosen.reshape(-1, chosen.shape[-1]) if self._pairs else POINT_MIX @ chosen
        rows = np.empty((len(self._indices), 3 if self._pairs else 1, feeds[0].shape[1]), np.float32)
        for own, index in zip(rows, self._indices, strict=True):
            feed = feeds[index]
            if len(feed) == len(own):
                own[:] = feed
            elif self._pairs:
                own[:2], own[2] = feed, 0
            else:
                np.matmul(POINT_MIX, feed, out=own[0])
        return rows.reshape(-1, rows.shape[-1])


def _kind(place: Place) -> tuple[bool, bool]:
    return bool(place.orbit_deg_s), bool(place.width_deg)


@lru_cache(4)
def _knot_shares(knot: int) -> Array:
    """How much a knot counts, from two knots before it to two after."""
    return rising_half_cosine(1 - np.abs(np.arange(-2 * knot, 2 * knot)) / knot)


@lru_cache(4)
def _room_filters(ears: BinauralFilters, size: int) -> Array:
    return spectrum(ears.room, size)


class Renderer:
    """Usable from several threads at once."""

    def __init__(self, scene: SoundScene, ears: BinauralFilters) -> None:
        self.scene, self.ears = scene, ears
        self.past = ears.head.taps - 1
        """How many earlier samples the direct sound depends on."""
        self.room_past = ears.room.shape[-1] - 1
        self.room = scene.acoustics.room / 100
        self.tail = self.room_past if self.room else self.past
        """For how many samples the ears ring after the last sound."""
        kinds: dict[object, dict[int, Place]] = {}
        for index, place in enumerate(scene.places.values()):
            kinds.setdefault(_kind(place), {})[index] = place
        self._groups = [_Group(scene, ears.head, members) for members in kinds.values()]
        self._knot = block_frames(ears.head.rate)

    def direct(self, feeds: Feeds, start: int, transformed: dict[object, Frames] | None = None) -> Audio:
        """What reaches the ears straight from the places, from sample `start` on.

        The feeds begin `past` samples early. Renderers that are given the same feeds may share `transformed`.
        """
        transformed = {} if transformed is None else transformed
        heard = np.zeros((2, feeds[0].shape[1] - self.past), np.float32)
        for group in self._groups:
            if group.orbiting:
                self._add_orbits(heard, group, group.inputs(feeds), start)
            else:
                frames = transformed.get(group.key) or Frames(group.inputs(feeds), self.past + 1)
                transformed[group.key] = frames
                heard += frames.through(group.filters(0, frames.size))
        return heard

    def reflected(self, mix: Audio) -> Audio:
        """What the room adds, from the feeds' stereo sum, beginning `room_past` samples early.

        It is the same wherever the sounds stand, so that the far ones have more of it for their level.
        """
        frames = Frames(mix, self.room_past + 1)
        return np.float32(self.room) * frames.through(_room_filters(self.ears, frames.size))

    def _add_orbits(self, heard: Audio, group: _Group, inputs: Audio, start: int) -> None:
        """Each knot, on a grid from sample zero, has the filters of its moment; neighbours crossfade."""
        knot = self._knot
        for first in range(0, heard.shape[1], knot):
            piece = heard[:, first : first + knot]
            frames = Frames(inputs[:, first : first + knot + self.past], self.past + 1)
            begins, count = start + first, piece.shape[1]
            for at in range(begins // knot * knot, begins + count - 1 + knot, knot):
                share = _knot_shares(knot)[2 * knot + begins - at :][:count]
                piece += share * frames.through(group.filters(at // knot, frames.size))
