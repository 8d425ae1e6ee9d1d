"""The renderer in the audio process. It keeps the recent input, and crossfades every change of the scene."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.dsp.convolution import DelayLine, Frames, partitioned
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.renderer import Renderer
from workbench.spatial.scene import SoundScene

_MANY_PLACES = 8


class Stream:
    """Renders the sounds that have a place, and passes the others through. Only the audio callback may use it."""

    def __init__(self, fade: Array) -> None:
        """`fade` rises from 0 to 1 over one block."""
        self._fade = fade
        self._renderer: Renderer | None = None
        self._next_sample = 0
        self._was_playing = self._just_updated = False
        self._reset()

    def _reset(self) -> None:
        self._addresses: tuple[str, ...] = ()
        self._recent: Array = np.zeros((0, 3, 0), np.float32)
        """For each of those addresses, its newest block after as much history as the HRTFs need."""
        self._reverb = DelayLine(2, len(self._fade))
        self._tail_left = 0
        """For how many more samples the filters ring."""

    @property
    def active(self) -> bool:
        return self._renderer is not None

    def rest(self, sounding: bool) -> None:
        """Call this in place of `pull` while the stream is inactive and no scene is wanted."""
        self._was_playing = sounding

    def pull(
        self,
        feeds: Mapping[str, Audio],
        position: int | None,
        scene: SoundScene | None,
        filters: BinauralFilters | None,
    ) -> Audio:
        """Render one block from feeds (3, frames) that start at `position`, which is None while nothing plays."""
        old = new = self._renderer
        if not (scene and filters):
            new = None
        elif not old or old.filters is not filters or self._should_update(scene, old.scene):
            new = Renderer(scene, filters)
        start = self._next_sample if position is None else position
        was_silent = not self._was_playing and self._tail_left <= 0
        self._remember(feeds, old, new)
        transformed: dict[object, Frames] = {}
        heard = self._direct(new, feeds, start, transformed)
        reverb = self._reverberated(new)
        jumped = start != self._next_sample and scene and any(place.orbit_deg_s for place in scene.places.values())
        if (new is not old or jumped) and not was_silent:
            same_inputs = (
                old and new and old.history == new.history and list(old.scene.places) == list(new.scene.places)
            )
            heard = self._crossfaded(
                self._direct(old, feeds, self._next_sample, transformed if same_inputs else {}), heard
            )
            if not (old and new and old.filters is new.filters and old.reverb_gain == new.reverb_gain):
                reverb = self._crossfaded(self._reverberated(old), reverb)
        self._renderer = new
        self._next_sample = start + len(self._fade)
        self._was_playing = position is not None
        self._just_updated = new is not old
        if not new:
            self._reset()
        return heard + reverb

    def _should_update(self, scene: SoundScene, current: SoundScene) -> bool:
        """Whether to switch to `scene` now. New filters are costly, so with many places it skips every other block."""
        if self._just_updated and len(scene.places) >= _MANY_PLACES and scene.places.keys() == current.places.keys():
            return False
        return scene is not current and scene != current

    def _crossfaded(self, before: Audio, after: Audio) -> Audio:
        return before + self._fade * (after - before)

    def _remember(self, feeds: Mapping[str, Audio], old: Renderer | None, new: Renderer | None) -> None:
        """Append this block to each sound's history, and to the reverb's."""
        frames = len(self._fade)
        renderers = [renderer for renderer in (new, old) if renderer]
        addresses = tuple(dict.fromkeys(address for renderer in renderers for address in renderer.scene.places))
        silence = np.zeros((3, frames), np.float32)
        blocks = np.array([feeds.get(address, silence) for address in addresses], np.float32).reshape(-1, 3, frames)
        if addresses != self._addresses:
            histories = dict(zip(self._addresses, self._recent, strict=True))
            self._addresses = addresses
            self._recent = np.zeros((len(addresses), *self._recent.shape[1:]), np.float32)
            for row, address in enumerate(addresses):
                if address in histories:
                    self._recent[row] = histories[address]
                elif self._was_playing:  # A sound that joins fades in, or it would click.
                    blocks[row] *= self._fade
        self._recent = _shifted(self._recent, blocks, max((renderer.history for renderer in renderers), default=0))

        staying = len(new.scene.places) if new else 0
        mix = blocks[:staying, :2].sum(axis=0)
        if staying < len(blocks):
            mix += blocks[staying:, :2].sum(axis=0) * (1 - self._fade)
        reverb_history = max((renderer.reverb_history for renderer in renderers), default=0)
        self._reverb.push(mix, reverb_history // frames + 1)
        self._tail_left = reverb_history + frames if feeds else self._tail_left - frames

    def _direct(
        self, renderer: Renderer | None, feeds: Mapping[str, Audio], start: int, transformed: dict[object, Frames]
    ) -> Audio:
        frames = len(self._fade)
        places = renderer.scene.places if renderer else {}
        heard = np.zeros((2, frames), np.float32)
        if renderer and self._tail_left > 0:
            staged = self._recent[..., -renderer.history - frames :]
            if tuple(places) != self._addresses:
                staged = staged[[self._addresses.index(address) for address in places]]
            heard = renderer.direct(staged, start, transformed)
        for address, feed in feeds.items():
            if address not in places:
                heard += feed[:2]
        return heard

    def _reverberated(self, renderer: Renderer | None) -> Audio:
        """Do what `Renderer.reverberated` does, block by block."""
        if renderer and renderer.reverb_gain and self._tail_left > 0:
            pieces = _reverb_pieces(renderer.filters, len(self._fade))
            return np.float32(renderer.reverb_gain) * self._reverb.through(pieces)
        return np.zeros((2, len(self._fade)), np.float32)


@lru_cache(2)
def _reverb_pieces(filters: BinauralFilters, frames: int) -> Array:
    return partitioned(filters.reverb, frames)


def _shifted(recent: Array, blocks: Array, history: int) -> Array:
    """Put the last `history` samples of `recent` before `blocks`. Those that it lacks are silent."""
    known = min(history, recent.shape[-1])
    unknown = np.zeros((*blocks.shape[:-1], history - known), np.float32)
    return np.concatenate([unknown, recent[..., recent.shape[-1] - known :], blocks], axis=-1)
