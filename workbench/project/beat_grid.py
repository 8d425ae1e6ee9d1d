"""Where the beats and bars of a song fall, and the corrections that users can make."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number
from workbench.io.limits import MAX_HOURS
from workbench.project.json_files import Entries

TEMPO = Number(
    "Tempo",
    "Type a tempo to get an even grid through the bar line at the playhead.",
    20,
    400,
    unit="bpm",
    ends=("slower", "faster"),
)
BEATS_PER_BAR = Number(
    "Beats per bar", "3 for a waltz, 4 for most songs.", 1, 16, integer=True, ends=("short bars", "long bars")
)
SHIFT_MS = Number("Shift", "Move all beats earlier or later.", -500, 500, unit="ms", ends=("earlier", "later"))
_TEMPO_REACH_BEATS = 8
_SHORTEST_BEAT_S = 0.01
_FARTHEST_S = 2 * MAX_HOURS * 3600


@dataclass(frozen=True)
class BeatGrid:
    """Beats are numbered from 0 at the first of `beats_s`, and a fraction is a place between two of them."""

    beats_s: tuple[float, ...]
    """At least two rising times. The grid goes on evenly beyond both ends, so two alone make a steady tempo."""
    beats_per_bar: int = 4
    downbeat: int = 0
    """The number of a beat that begins a bar."""
    shift_s: float = 0.0

    def time_of(self, beat: float) -> float:
        index = self._interval(math.floor(beat))
        early, late = self.beats_s[index : index + 2]
        return early + (beat - index) * (late - early) + self.shift_s

    def beat_at(self, seconds: float) -> float:
        seconds -= self.shift_s
        index = self._interval(bisect_right(self.beats_s, seconds) - 1)
        early, late = self.beats_s[index : index + 2]
        return index + (seconds - early) / (late - early)

    def _interval(self, beat: int) -> int:
        return min(max(beat, 0), len(self.beats_s) - 2)

    def tempo_at(self, seconds: float) -> float:
        """The mean of the beats nearby, in beats per minute."""
        beat = self._interval(round(self.beat_at(seconds)))
        first, last = max(beat - _TEMPO_REACH_BEATS, 0), min(beat + _TEMPO_REACH_BEATS, len(self.beats_s) - 1)
        return 60 * (last - first) / (self.beats_s[last] - self.beats_s[first])

    @property
    def first_downbeat(self) -> int:
        """The beat that begins bar 1. It may lie a little before the file does, as when a song starts on the beat."""
        bars_later = math.ceil((self.beat_at(0) - 0.25 - self.downbeat) / self.beats_per_bar)
        return self.downbeat + bars_later * self.beats_per_bar

    def bar_and_beat(self, seconds: float) -> tuple[int, int]:
        """Both count from 1. An upbeat is in bar 0."""
        # A position that was snapped to a beat may be a fraction of a sample early.
        bar, beat = divmod(math.floor(self.beat_at(seconds + 1e-3)) - self.first_downbeat, self.beats_per_bar)
        return bar + 1, beat + 1

    def nearest(self, seconds: float, beats: float) -> float:
        """The nearest time that is a multiple of so many beats away from the downbeat."""
        steps = round((self.beat_at(seconds) - self.downbeat) / beats)
        return self.time_of(self.downbeat + steps * beats)

    def with_tempo(self, bpm: float, near_s: float) -> "BeatGrid":
        """An even grid, which keeps the bar line that is nearest to `near_s`."""
        anchor_s = self.nearest(near_s, self.beats_per_bar) - self.shift_s
        return replace(self, beats_s=(anchor_s, anchor_s + 60 / bpm), downbeat=0)

    def with_downbeat(self, near_s: float) -> "BeatGrid":
        return replace(self, downbeat=round(self.beat_at(near_s)))

    def with_beats_per_bar(self, count: int) -> "BeatGrid":
        """Bar 1 stays where it is."""
        return replace(self, beats_per_bar=count, downbeat=self.first_downbeat)

    def doubled(self) -> "BeatGrid":
        return self._resampled([beat / 2 for beat in range(2 * len(self.beats_s) - 1)], 2 * self.downbeat)

    def halved(self) -> "BeatGrid":
        """Keep every other beat, among them the downbeat."""
        beats = range(self.downbeat % 2, len(self.beats_s) + 2, 2)
        return self._resampled(list(beats), self.downbeat // 2)

    def _resampled(self, beats: list[float], downbeat: int) -> "BeatGrid":
        grid = replace(self, beats_s=tuple(self.time_of(beat) - self.shift_s for beat in beats), downbeat=downbeat)
        intervals = [late - early for early, late in pairwise(grid.beats_s)]
        if not TEMPO.allows(60 * len(intervals) / sum(intervals)) or min(intervals) < _SHORTEST_BEAT_S:
            raise WorkbenchError(f"The tempo must stay between {TEMPO.minimum:g} and {TEMPO.maximum:g} bpm.")
        return grid


def grid_from_json(value: Any) -> BeatGrid:
    entries = Entries(value, "beat_grid", ("beats_s", "beats_per_bar", "downbeat", "shift_s"))
    beats_s = entries.get("beats_s", list)
    are_times = all(type(time) in (int, float) and abs(time) <= _FARTHEST_S for time in beats_s)
    if len(beats_s) < 2 or not are_times or any(late - early < _SHORTEST_BEAT_S for early, late in pairwise(beats_s)):
        raise entries.fault("beats_s", "two or more rising times")
    most_beats = round(_FARTHEST_S / _SHORTEST_BEAT_S)
    return BeatGrid(
        tuple(beats_s),
        entries.whole("beats_per_bar", int(BEATS_PER_BAR.minimum), int(BEATS_PER_BAR.maximum)),
        entries.whole("downbeat", -most_beats, most_beats),
        entries.number("shift_s", SHIFT_MS.minimum / 1000, SHIFT_MS.maximum / 1000),
    )
