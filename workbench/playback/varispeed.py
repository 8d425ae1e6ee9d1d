"""Plays the mixer's output at the chosen speed and pitch, and knows which place in the file is coming out."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Audio
from workbench.dsp.stretch import LEAD_IN, Stretcher
from workbench.playback.mixer import Mixer

_NEUTRAL = (1.0, 0.0)
# Starting a stretcher costs as much as a dozen pulls. In one callback, that would leave a gap on a busy machine.
_SETTLING_PULLS = 8


@dataclass
class _Block:
    audio: Audio
    position: int
    """The mixer's, after this block."""
    is_idle: bool


class _Tape:
    """What the mixer has given lately, with loops and jumps played out. Reading ahead makes the mixer go on."""

    def __init__(self, mixer: Mixer) -> None:
        self._mixer = mixer
        self._first = -(LEAD_IN // mixer.frames + 1)
        silence = np.zeros((2, mixer.frames), np.float32)
        self._blocks = deque(_Block(silence, 0, True) for _ in range(-self._first))

    @property
    def is_idle(self) -> bool:
        return all(block.is_idle for block in self._blocks)

    def block_at(self, sample: int) -> _Block:
        index = sample // self._mixer.frames - self._first
        while index >= len(self._blocks):
            self._record()
        return self._blocks[index]

    def read(self, start: int, stop: int) -> Audio:
        frames = self._mixer.frames
        offset = start % frames
        blocks = [self.block_at(sample).audio for sample in range(start - offset, stop, frames)]
        return np.concatenate(blocks, axis=1)[:, offset : offset + stop - start]

    def forget_before(self, sample: int) -> None:
        while self._first < sample // self._mixer.frames:
            self._blocks.popleft()
            self._first += 1

    def _record(self) -> None:
        mixer, seek_number = self._mixer, self._mixer.seek_number
        audio = mixer.pull()
        if mixer.seek_number != seek_number:  # The playhead waits at the new place while the old one sounds out.
            for block in self._blocks:
                block.position = mixer.position
        self._blocks.append(_Block(audio, mixer.position, is_idle=not (mixer.is_playing or audio.any())))


@dataclass
class _Successor:
    """The speed and pitch that are about to take over."""

    setting: tuple[float, float]
    stretcher: Stretcher | None
    begins_play: bool
    """Nothing sounds yet, so the tape waits for it."""
    pulls_left: int = _SETTLING_PULLS


class Varispeed:
    """At 100% and 0 semitones it passes every sample unchanged.

    Each change starts a new stretcher at the place being heard, and crossfades to it. So the position never drifts.
    """

    def __init__(self, mixer: Mixer, rate: int) -> None:
        self.position = 0
        """The place in the file at the end of the latest pull. The mixer is ahead of it by what the stretcher holds."""
        self._mixer, self._rate = mixer, rate
        self._tape = _Tape(mixer)
        self._cursor = 0.0
        """The sample of the tape that comes out next."""
        self._setting = _NEUTRAL
        self._stretcher: Stretcher | None = None
        self._successor: _Successor | None = None

    def pull(self) -> Audio:
        """Return the next (2, frames) samples."""
        self._follow_controls()
        successor = self._successor
        if successor and successor.stretcher and successor.pulls_left:
            successor.stretcher.settle(1 / successor.pulls_left)
            successor.pulls_left -= 1
            if successor.begins_play:
                return np.zeros((2, self._mixer.frames), np.float32)
            audio = self._take()
        else:
            audio = self._change_to(successor) if successor else self._take()
        self._cursor += self._mixer.frames * self._setting[0]
        self.position = self._tape.block_at(round(self._cursor) - 1).position
        self._tape.forget_before(round(self._cursor) - LEAD_IN)
        return audio

    def _follow_controls(self) -> None:
        """A stretcher that is settling is seen through, so that a run of changes is heard along the way."""
        controls, now = self._mixer.controls, round(self._cursor)
        self._tape.block_at(now)
        # During a pause nothing is stretched, so that playing begins with a fresh stretcher, as an export does.
        wanted = _NEUTRAL if self._tape.is_idle else (controls.speed, controls.semitones)
        if self._successor or wanted == self._setting:
            return
        if wanted == _NEUTRAL:
            self._successor = _Successor(wanted, None, begins_play=False)
            return
        begins_play = not self._stretcher and self._tape.block_at(now - 1).is_idle
        start = now if begins_play else round(self._cursor + _SETTLING_PULLS * self._mixer.frames * self._setting[0])
        self._successor = _Successor(wanted, Stretcher(self._tape.read, start, self._rate, 2, *wanted), begins_play)

    def _take(self) -> Audio:
        if self._stretcher:
            return self._stretcher.take(self._mixer.frames)
        return self._tape.block_at(round(self._cursor)).audio

    def _change_to(self, successor: _Successor) -> Audio:
        frames, before = self._mixer.frames, self._take()
        self._setting, self._stretcher, self._successor = successor.setting, successor.stretcher, None
        if not self._stretcher:
            self._cursor = round(self._cursor / frames) * frames
        after = self._take()
        return after if successor.begins_play else before + self._mixer.fade * (after - before)
