"""Mixes ready blocks for the sound device. It never waits, and it crossfades every change."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.dsp.convolution import rising_half_cosine
from workbench.dsp.downmix import balance
from workbench.playback.protocol import BLOCK, SEAM, Controls, Delivery
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.stream import Stream

_SEAM_FADE = np.linspace(0, 1, SEAM, dtype=np.float32)
# This is nearly half a second: time enough to render the next piece, and less than the first piece after a jump.
_PREBUFFER_PULLS = 40


@dataclass(frozen=True, eq=False)
class _Generation:
    """The blocks that were rendered with one set of settings. A higher number is newer."""

    number: int
    lanes: tuple[str, ...]
    blocks: Mapping[int, Array]

    def read(self, start: int, stop: int) -> Array:
        """The result may be shared: never write to it."""
        number, first = divmod(start, BLOCK)
        if number in self.blocks and first + stop - start <= BLOCK:
            return self.blocks[number][..., first : first + stop - start]
        audio = np.zeros((*next(iter(self.blocks.values())).shape[:2], stop - start), np.float32)
        for number in range(start // BLOCK, (stop - 1) // BLOCK + 1):
            if number in self.blocks:
                offset = number * BLOCK
                first, last = max(start, offset), min(stop, offset + BLOCK)
                audio[..., first - start : last - start] = self.blocks[number][..., first - offset : last - offset]
        return audio


@dataclass(frozen=True, eq=False)
class _Mix:
    """Everything that decides what is heard. When any of it changes, the old mix fades into the new one."""

    generation: _Generation
    controls: Controls

    @property
    def gains(self) -> tuple[float, ...]:
        return self.controls.gains[self.generation.lanes]

    @property
    def pans(self) -> list[float]:
        return [self.controls.pans.get(address, 0.0) for address in self.generation.lanes]

    @property
    def identity(self) -> object:
        controls = self.controls
        return self.generation.number, self.gains, self.pans, controls.volume, controls.seek_number, controls.loop

    def lanes(self, position: int, count: int) -> Array:
        """Read the next samples, panned, and shaped (lanes, channels, count)."""
        runs = [self._run(*run) for run in self.controls.runs(position, count)]
        audio = runs[0] if len(runs) == 1 else np.concatenate(runs, axis=-1)
        if any(pans := self.pans):
            audio = audio.copy()
            audio[:, :2] *= np.array([balance(pan) for pan in pans], np.float32)[..., None]
        return audio

    def _run(self, start: int, stop: int) -> Array:
        """Read one span of the file. The end of a loop is crossfaded into what leads up to the loop's start."""
        audio, loop = self.generation.read(start, stop), self.controls.loop
        if loop and loop[0] >= SEAM and stop > loop[1] - SEAM:
            audio = audio.copy()
            seam_start, period = loop[1] - SEAM, loop[1] - loop[0]
            first = max(start, seam_start)
            tail = audio[..., first - start :]
            fade = _SEAM_FADE[first - seam_start : stop - seam_start]
            tail += fade * (self.generation.read(first - period, stop - period) - tail)
        return audio

    @property
    def _levels(self) -> Array:
        return np.array(self.gains, np.float32) * np.float32(self.controls.volume)

    def stereo(self, lanes: Array) -> Audio:
        return np.einsum("l,lcn->cn", self._levels, lanes[:, :2])

    def add_feeds(self, feeds: dict[str, Audio], lanes: Array, envelope: Array | float) -> None:
        """Like `stereo`, but keeps the lanes apart for the stage, with three channels each."""
        scaled = np.zeros((len(lanes), 3, lanes.shape[2]), np.float32)
        np.multiply(lanes, self._levels[:, None, None] * envelope, out=scaled[:, : lanes.shape[1]])
        for address, gain, lane in zip(self.generation.lanes, self.gains, scaled, strict=True):
            if gain:
                feeds[address] = feeds[address] + lane if address in feeds else lane


class Mixer:
    """One thread sets `controls` and `filters` and calls `receive`; another pulls. They share only immutable values."""

    def __init__(self, frames: int) -> None:
        self.frames = frames
        self.controls = Controls()
        self.filters: BinauralFilters | None = None
        self.position = 0
        self.seek_number = -1
        self.starved = 0
        self.peaks: dict[str, float] = {}
        self._generations: tuple[_Generation, ...] = ()
        self._mix: _Mix | None = None
        self.fade = rising_half_cosine((np.arange(frames) + 0.5) / frames)
        self._stage = Stream(self.fade)

    @property
    def is_playing(self) -> bool:
        """Whether the latest pull went on through the file."""
        return self._mix is not None

    @property
    def ended(self) -> bool:
        return not self.controls.loop and self.position >= self.controls.length

    def receive(self, delivery: Delivery) -> None:
        """Store new blocks. An older generation stays while it holds a block that no newer one has, to avoid a gap."""
        needed, mix = delivery.still_needed, self._mix
        if mix and mix.controls.loop != self.controls.loop:
            needed = needed.union(self._prebuffer(mix.controls))
        known = {generation.number: generation for generation in self._generations}
        earlier = known[delivery.generation].blocks if delivery.generation in known else {}
        known[delivery.generation] = _Generation(delivery.generation, delivery.lanes, {**earlier, **delivery.blocks})
        kept = []
        covered: set[int] = set()
        for _, generation in sorted(known.items(), reverse=True):
            blocks = {number: audio for number, audio in generation.blocks.items() if number in needed}
            if not covered.issuperset(blocks):
                kept.append(replace(generation, blocks=blocks))
                covered.update(blocks)
        self._generations = tuple(kept)

    def pull(self) -> Audio:
        """Mix the next (2, frames) samples."""
        controls, previous, previous_position = self.controls, self._mix, self.position
        sought = controls.seek_number != self.seek_number
        if sought:
            self.position, self.seek_number = controls.seek_to, controls.seek_number
        mix = self._mix = self._next_mix(controls, None if sought else previous)
        if previous and self._wants_sound(controls) and not mix and not sought:
            self.starved += 1
        controls = mix.controls if mix else controls
        changed = (mix and mix.identity) != (previous and previous.identity)
        start = self.position
        parts: list[tuple[_Mix, Array, Array | float]] = []
        if changed and previous:
            parts.append((previous, previous.lanes(previous_position, self.frames), 1 - self.fade))
        if mix:
            lanes = mix.lanes(start, self.frames)
            peaks = np.abs(lanes[:, :2]).max(axis=(1, 2)) * mix.gains
            self.peaks = dict(zip(mix.generation.lanes, peaks.tolist(), strict=True))
            # A file played from its first sample begins as it was recorded.
            fades = changed and (previous is not None or start > 0)
            parts.append((mix, lanes, self.fade if fades else 1.0))
            self.position = min(controls.runs(start, self.frames)[-1][1], controls.length)
        else:
            self.peaks = {}
        if not (controls.scene or self._stage.active):
            self._stage.rest(sounding=bool(mix))
            silence = np.zeros((2, self.frames), np.float32)
            return sum((part.stereo(audio) * envelope for part, audio, envelope in parts), silence)
        feeds: dict[str, Audio] = {}
        for part, audio, envelope in parts:
            part.add_feeds(feeds, audio, envelope)
        return self._stage.pull(feeds, controls.runs(start, 1)[0][0] if mix else None, controls.scene, self.filters)

    def _wants_sound(self, controls: Controls) -> bool:
        return controls.playing and (bool(controls.loop) or self.position < controls.length)

    def _prebuffer(self, controls: Controls) -> list[int]:
        return controls.blocks(self.position, _PREBUFFER_PULLS * self.frames)

    def _is_buffered(self, controls: Controls) -> bool:
        held = {number for generation in self._generations for number in generation.blocks}
        return held.issuperset(self._prebuffer(controls))

    def _next_mix(self, controls: Controls, current: _Mix | None) -> _Mix | None:
        """Apply a start, seek or loop change only once about 0.5 s of its audio is buffered.

        Until then the old loop plays on, or there is silence.
        """
        if not self._wants_sound(controls):
            return None
        if not current:
            return self._newest_ready(controls) if self._is_buffered(controls) else None
        if current.controls.loop != controls.loop and not self._is_buffered(controls):
            with_old_loop = replace(controls, loop=current.controls.loop)
            if self._wants_sound(with_old_loop) and (mix := self._newest_ready(with_old_loop)):
                return mix
        return self._newest_ready(controls)

    def _newest_ready(self, controls: Controls) -> _Mix | None:
        """Find the newest generation that covers this pull and the next, in which it may have to fade out."""
        needed = controls.blocks(self.position, 2 * self.frames)
        for generation in self._generations:
            if generation.lanes in controls.gains and all(number in generation.blocks for number in needed):
                return _Mix(generation, controls)
        return None


class Limiter:
    """Protects the listener's ears. Below full scale, once it has recovered, it changes no sample."""

    def __init__(self, rate: int) -> None:
        self.overloads = 0
        self._gain = 1.0
        self._recovery_per_sample = 2 / rate

    def apply(self, audio: Audio) -> Audio:
        level = np.abs(audio).max(axis=0)
        over = bool(level.max() > 1)
        self.overloads += over
        if not over and self._gain >= 1:
            return audio
        # The gain drops at once to what each sample allows, and climbs back along a straight line.
        climb = self._recovery_per_sample * np.arange(1, len(level) + 1)
        gain = climb + np.minimum(self._gain, np.minimum.accumulate(1 / np.maximum(level, 1) - climb))
        self._gain = float(gain[-1]) if gain[-1] < 1 - 1e-9 else 1.0
        return np.clip(audio * gain, -1, 1).astype(np.float32)
