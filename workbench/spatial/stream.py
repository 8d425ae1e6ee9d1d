"""The renderer in the audio process: it remembers what was just played, and crossfades every move."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.dsp.convolution import DelayLine, Frames, partitioned
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.renderer import Renderer
from workbench.spatial.scene import SoundScene

_CROWD = 8


class Stream:
    """Sounds that have a place are heard from there, and the others as they are. Belongs to the audio callback."""

    def __init__(self, fade: Array) -> None:
        """`fade` rises from 0 to 1 over one block."""
        self._fade = fade
        self._renderer: Renderer | None = None
        self._next_sample = 0
        self._sounded = self._changed = False
        self._forget()

    def _forget(self) -> None:
        self._addresses: tuple[str, ...] = ()
        self._recent: Array = np.zeros((0, 3, 0), np.float32)
        """For each of those addresses, its newest block after as much of its past as the ears need."""
        self._room = DelayLine(2, len(self._fade))
        self._ringing = 0

    @property
    def active(self) -> bool:
        return self._renderer is not None

    def rest(self, sounding: bool) -> None:
        """Stands in for `pull` while the stream is not active, and no scene is wanted."""
        self._sounded = sounding

    def pull(
        self, feeds: Mapping[str, Audio], position: int | None, scene: SoundScene | None, ears: BinauralFilters | None
    ) -> Audio:
        """One block, from blocks shaped (3, frames) that start at `position`, which is None while nothing plays."""
        old = new = self._renderer
        if not (scene and ears):
            new = None
        elif not old or old.ears is not ears or self._takes_up(scene, old.scene):
            new = Renderer(scene, ears)
        start = self._next_sample if position is None else position
        was_silent = not self._sounded and self._ringing <= 0
        self._remember(feeds, old, new)
        transformed: dict[object, Frames] = {}
        heard, room = self._direct(new, feeds, start, transformed), self._reflected(new)
        jumped = start != self._next_sample and scene and any(place.orbit_deg_s for place in scene.places.values())
        if (new is not old or jumped) and not was_silent:
            alike = old and new and old.past == new.past and list(old.scene.places) == list(new.scene.places)
            heard = self._crossfaded(self._direct(old, feeds, self._next_sample, transformed if alike else {}), heard)
            if not (old and new and old.ears is new.ears and old.room == new.room):
                room = self._crossfaded(self._reflected(old), room)
        self._renderer, self._next_sample, self._sounded = new, start + len(self._fade), position is not None
        self._changed = new is not old
        if not new:
            self._forget()
        return heard + room

    def _takes_up(self, scene: SoundScene, current: SoundScene) -> bool:
        """A crowd moves in every second block at most, since new filters cost more than all the rest."""
        if self._changed and len(scene.places) >= _CROWD and scene.places.keys() == current.places.keys():
            return False
        return scene is not current and scene != current

    def _crossfaded(self, before: Audio, after: Audio) -> Audio:
        return before + self._fade * (after - before)

    def _remember(self, feeds: Mapping[str, Audio], old: Renderer | None, new: Renderer | None) -> None:
        frames, renderers = len(self._fade), [renderer for renderer in (new, old) if renderer]
        addresses = tuple(dict.fromkeys(address for renderer in renderers for address in renderer.scene.places))
        silence = np.zeros((3, frames), np.float32)
        blocks = np.array([feeds.get(address, silence) for address in addresses], np.float32).reshape(-1, 3, frames)
        if addresses != self._addresses:
            pasts = dict(zip(self._addresses, self._recent, strict=True))
            self._addresses, self._recent = addresses, np.zeros((len(addresses), *self._recent.shape[1:]), np.float32)
            for row, address in enumerate(addresses):
                if address in pasts:
                    self._recent[row] = pasts[address]
                elif self._sounded:  # It would begin with a click.
                    blocks[row] *= self._fade
        self._recent = _shifted(self._recent, blocks, max((renderer.past for renderer in renderers), default=0))

        staying = len(new.scene.places) if new else 0
        mix = blocks[:staying, :2].sum(axis=0)
        if staying < len(blocks):
            mix += blocks[staying:, :2].sum(axis=0) * (1 - self._fade)
        room_past = max((renderer.room_past for renderer in renderers), default=0)
        self._room.push(mix, room_past // frames + 1)
        self._ringing = room_past + frames if feeds else self._ringing - frames

    def _direct(
        self, renderer: Renderer | None, feeds: Mapping[str, Audio], start: int, transformed: dict[object, Frames]
    ) -> Audio:
        frames, places = len(self._fade), renderer.scene.places if renderer else {}
        heard = np.zeros((2, frames), np.float32)
        if renderer and self._ringing > 0:
            staged = self._recent[..., -renderer.past - frames :]
            if tuple(places) != self._addresses:
                staged = staged[[self._addresses.index(address) for address in places]]
            heard = renderer.direct(staged, start, transformed)
        for address, feed in feeds.items():
            if address not in places:
                heard += feed[:2]
        return heard

    def _reflected(self, renderer: Renderer | None) -> Audio:
        """`Renderer.reflected`, block by block."""
        if renderer and renderer.room and self._ringing > 0:
            return np.float32(renderer.room) * self._room.through(_room_pieces(renderer.ears, len(self._fade)))
        return np.zeros((2, len(self._fade)), np.float32)


@lru_cache(2)
def _room_pieces(ears: BinauralFilters, frames: int) -> Array:
    return partitioned(ears.room, frames)


def _shifted(recent: Array, blocks: Array, past: int) -> Array:
    """`blocks` after the last `past` samples, which are silent where they are not known."""
    known = min(past, recent.shape[-1])
    unknown = np.zeros((*blocks.shape[:-1], past - known), np.float32)
    return np.concatenate([unknown, recent[..., recent.shape[-1] - known :], blocks], axis=-1)
