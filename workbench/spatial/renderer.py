"""The binaural renderer: from spans of the sounds on a stage to the same span at two ears. It keeps no state."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.dsp.convolution import FirBank, Frames, rising_half_cosine
from workbench.project.stage import Place
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.hrtf import Head
from workbench.spatial.scene import SoundScene
from workbench.spatial.stereo import POINT_MIX

# An orbit's filters are designed at keyframes, several at once, since most of the cost is the same for any number.
_KEYFRAMES_AT_ONCE = 4
_CACHED_DESIGNS = 16

Feeds: TypeAlias = Sequence[Audio] | Array
"""For each place, one channel or the three of `Feed`. The audio process stacks them, with three for every place."""


def block_frames(rate: int) -> int:
    """The samples in a block of the audio process, and between an orbit's keyframes: about 11 ms."""
    return 2 ** max(5, round(np.log2(rate * 0.011)))


class _Group:
    """Places that are filtered together: points or pairs, which all stand still or all orbit."""

    def __init__(self, scene: SoundScene, head: Head, members: Mapping[int, Place]) -> None:
        self._indices = list(members)
        places = list(members.values())
        self.orbiting, self._pairs = _kind(places[0])
        self.key = tuple(members), self._pairs
        """Groups with equal keys make the same `inputs` of the same feeds."""
        design = scene.pair_filters if self._pairs else scene.point_filters
        self._batch = batch = _KEYFRAMES_AT_ONCE if self.orbiting else 1
        spacing_s = block_frames(head.rate) / head.rate

        # A cached method would make a reference cycle, and the audio process collects no garbage.
        @lru_cache(_CACHED_DESIGNS)
        def designed(first: int, size: int) -> Array:
            seconds = np.arange(first, first + batch).repeat(len(places)) * spacing_s
            return design(head, places * batch, seconds, size).reshape(batch, -1, 2, size // 2 + 1)

        self._designed = designed

    def filters(self, keyframe: int, size: int) -> Array:
        """The spectra from the rows of `inputs` to the ears, at the keyframe with this number."""
        within = keyframe % self._batch
        return self._designed(keyframe - within, size)[within]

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
    """Whether a place orbits, and whether it is a stereo pair."""
    return bool(place.orbit_deg_s), bool(place.width_deg)


@lru_cache(4)
def _keyframe_weights(spacing: int) -> Array:
    """A keyframe's weight at each sample, from two keyframes before it to two after."""
    return rising_half_cosine(1 - np.abs(np.arange(-2 * spacing, 2 * spacing)) / spacing)


class Renderer:
    """Renders one scene. Several threads may use it at once."""

    def __init__(self, scene: SoundScene, filters: BinauralFilters) -> None:
        self.scene, self.filters = scene, filters
        self.history = filters.head.taps - 1
        """How many earlier samples the direct sound depends on."""
        self.reverb_history = filters.reverb.shape[-1] - 1
        self._reverb = FirBank(filters.reverb)
        self.reverb_gain = scene.acoustics.room / 100
        self.tail = self.reverb_history if self.reverb_gain else self.history
        """For how many samples the ears ring after the last sound."""
        kinds: dict[object, dict[int, Place]] = {}
        for index, place in enumerate(scene.places.values()):
            kinds.setdefault(_kind(place), {})[index] = place
        self._groups = [_Group(scene, filters.head, members) for members in kinds.values()]
        self._keyframe_spacing = block_frames(filters.head.rate)

    def direct(self, feeds: Feeds, start: int, transformed: dict[object, Frames] | None = None) -> Audio:
        """What reaches the ears straight from the places, from sample `start` on.

        The feeds begin `history` samples early. Renderers that are given the same feeds may share `transformed`.
        """
        transformed = {} if transformed is None else transformed
        heard = np.zeros((2, feeds[0].shape[1] - self.history), np.float32)
        for group in self._groups:
            if group.orbiting:
                self._add_orbits(heard, group, group.inputs(feeds), start)
            else:
                frames = transformed.get(group.key) or Frames(group.inputs(feeds), self.history + 1)
                transformed[group.key] = frames
                heard += frames.through(group.filters(0, frames.size))
        return heard

    def reverberated(self, mix: Audio) -> Audio:
        """The reverb of the feeds' stereo sum, which begins `reverb_history` samples early.

        It is the same wherever the sounds stand, so that the far ones have more of it for their level.
        """
        return np.float32(self.reverb_gain) * self._reverb.apply(mix)

    def _add_orbits(self, heard: Audio, group: _Group, inputs: Audio, start: int) -> None:
        """Add orbiting sounds to `heard`, crossfading between keyframes that lie on a grid from sample zero."""
        spacing = self._keyframe_spacing
        for first in range(0, heard.shape[1], spacing):
            piece = heard[:, first : first + spacing]
            frames = Frames(inputs[:, first : first + spacing + self.history], self.history + 1)
            position, count = start + first, piece.shape[1]
            for keyframe in range(position // spacing, (position + count - 2) // spacing + 2):
                offset = 2 * spacing + position - keyframe * spacing
                weights = _keyframe_weights(spacing)[offset : offset + count]
                piece += weights * frames.through(group.filters(keyframe, frames.size))
