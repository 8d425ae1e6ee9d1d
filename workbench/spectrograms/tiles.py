"""Cuts the view into tiles that are computed, cached and painted independently.

A column is never narrower than a pixel, and all frames inside it count: nothing hides when zoomed out.
"""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.core.plots import Trace
from workbench.dsp.windows import LONGEST_WINDOW
from workbench.engine.cache import Cache
from workbench.engine.scan import span_length, spans
from workbench.engine.signals import Scope, Signal, content_key
from workbench.spectrograms.analyser import Analyser
from workbench.spectrograms.axes import FrequencyAxis, onto_rows
from workbench.spectrograms.colours import Levels, coloured, coloured_by_stem
from workbench.spectrograms.settings import Spectrogram, View

if TYPE_CHECKING:  # Importing it loads every method, which a picture of a file does not need.
    from workbench.engine.regions import Tracer

_MAX_COLUMNS = 112
_MIN_COLUMNS = 16
_SAMPLES_PER_TILE = 2**22
_SKETCH_COLUMNS = 2
_SKETCH_ABOVE_SAMPLES = 2**21
_MAX_CACHED_BAND_BYTES = 2**21


@dataclass(frozen=True)
class TileGrid:
    """How frames are grouped into columns and tiles at one zoom level."""

    hop: int
    pooled: int
    """Frames per column."""
    balanced: bool = False
    """Whether a column also shows its quiet frames, and not only their peak. See `Analyser.columns`."""

    @classmethod
    def fitting(cls, settings: View, samples_per_pixel: float) -> "TileGrid":
        """Choose the grid for a zoom level. The hop grows up to half a window, which still sees every sample."""
        hops = _zoom_step(samples_per_pixel / settings.hop)
        if settings.quantity == "phase":  # A peak of phases means nothing, so columns are single frames.
            return cls(settings.hop * hops, 1)
        widest = LONGEST_WINDOW if settings.scale == "constant-q" else settings.window_length / 2
        divisors = (n * 2**power for n in (1, 3) for power in range(16) if hops % (n * 2**power) == 0)
        growth = max((n for n in divisors if n * settings.hop <= widest), default=1)
        balanced = hops > growth and settings.quantity == "log-power" and settings.zoomed_out == "balanced"
        return cls(settings.hop * growth, hops // growth, balanced)

    @property
    def columns(self) -> int:
        """The columns of a tile. Long ones are fewer, so that the picture grows in short steps."""
        return min(max(_SAMPLES_PER_TILE // (self.pooled * self.hop), _MIN_COLUMNS), _MAX_COLUMNS)

    @property
    def samples(self) -> int:
        return self.columns * self.pooled * self.hop

    def span(self, index: int) -> tuple[float, float]:
        """The samples that a tile covers. A frame reaches half a hop to either side of its centre."""
        return index * self.samples - self.hop / 2, (index + 1) * self.samples - self.hop / 2

    def indices(self, start: float, stop: float) -> range:
        return range(
            max(0, int((start + self.hop / 2) // self.samples)), int((stop + self.hop / 2) // self.samples) + 1
        )


def _zoom_step(minimum: float) -> int:
    """Round up to one of 1, 2, 3, 4, 6, 8, 12… With few sizes, tiles are reused while zooming."""
    power = 2 ** max(0, math.ceil(math.log2(minimum)))
    return power * 3 // 4 if power >= 4 and power * 3 / 4 >= minimum else power


def _joined(pieces: Sequence[Array], columns: int) -> Array:
    """Put pieces side by side, and repeat the last column where the signal has ended."""
    rows = np.concatenate(pieces, axis=2) if len(pieces) > 1 else pieces[0]
    return np.pad(rows, ((0, 0), (0, 0), (0, columns - rows.shape[2])), "edge") if rows.shape[2] < columns else rows


@dataclass(frozen=True, eq=False)
class Lane:
    address: str
    signal: Signal
    height: int
    """In pixels. 0 is a collapsed lane, which may still be needed to colour the mixture."""
    colour: str


@dataclass(frozen=True, eq=False)
class Picture:
    values: Array
    """Shaped (planes, rows, columns), top row first."""
    pixels: Array
    content: Hashable
    """Equal for pictures that show the same numbers, at whatever size."""


@dataclass(frozen=True, eq=False)
class Tile:
    key: Hashable
    source: str
    """The mixture's key."""
    start: float
    stop: float
    axis: FrequencyAxis
    pictures: Mapping[str, Picture]
    traces: Sequence[Trace]

    def shows(self, address: str, content: Hashable) -> bool:
        return address in self.pictures and self.pictures[address].content == content


@dataclass(frozen=True, eq=False)
class TileRenderer:
    """Computes tiles, from everything that decides how the lanes of one view look. The first lane is the mixture."""

    lanes: Sequence[Lane]
    view: View
    axis: FrequencyAxis
    grid: TileGrid
    levels: Levels
    by_stem: bool
    traced: Sequence["Tracer"] = ()
    keep: bool = False
    """Whether the stems in view are few and short enough to be left in the engine's cache."""

    @cached_property
    def _measured(self) -> Spectrogram:
        return self.view.measured

    @cached_property
    def key(self) -> Hashable:
        lanes = tuple((lane.address, lane.signal.key, lane.height, lane.colour) for lane in self.lanes)
        traced = tuple(tracer.key for tracer in self.traced)
        return content_key(lanes, self._measured, self.axis, self.grid, self.levels, self.by_stem, traced)

    def content(self, lane: Lane) -> Hashable:
        shown = self.lanes if self.by_stem and lane is self.lanes[0] else [lane]
        return self._measured, tuple(entry.signal.key for entry in shown)

    def deserves_sketch(self, index: int) -> bool:
        """Whether a tile takes long enough to be worth a rough version first, and could have one at once."""
        stop = round(self.grid.span(index)[1])
        slow = self.grid.samples > _SKETCH_ABOVE_SAMPLES and self.grid.pooled > 1
        return slow and all(lane.signal.is_decoded(min(stop, lane.signal.length)) for lane in self.lanes)

    def sketch(self, index: int, progress: Progress) -> Tile:
        """Make a rough tile from a few single frames, which are stretched over its width."""
        total = self.grid.columns * self.grid.pooled
        signals = [lane.signal for lane in self.lanes]
        frames = [index * total + (2 * n + 1) * total // (2 * _SKETCH_COLUMNS) for n in range(_SKETCH_COLUMNS)]
        analyser = self._analyser()
        probes = [next(analyser.columns(signals, range(frame, frame + 1), 1, False, progress)) for frame in frames]
        bands = [np.concatenate(columns, axis=1) for columns in zip(*probes, strict=True)]
        rows = {
            (lane, height): self._rows(values, analyser, height)
            for lane, values in zip(self.lanes, bands, strict=True)
            for height in self._heights(lane)
        }
        return self._tile((self.key, index, "sketch"), index, rows, ())

    def tile(self, index: int, cache: Cache, progress: Progress) -> Tile:
        """Compute a tile. Bands are cached apart from rows, so a new height or range needs no new transform."""
        analyser = self._analyser()
        keys = {lane: (lane.signal.key, self._measured, self.grid, index) for lane in self.lanes}
        rows = {(lane, h): cache.get((keys[lane], self.axis, h)) for lane in self.lanes for h in self._heights(lane)}
        if wanted := [entry for entry, known in rows.items() if known is None]:
            parts: dict[tuple[Lane, int], list[Array]] = {entry: [] for entry in wanted}
            for bands in self._bands(analyser, {lane: keys[lane] for lane, _ in wanted}, index, cache, progress):
                for lane, height in wanted:
                    parts[lane, height].append(self._rows(bands[lane], analyser, height))
            for (lane, height), pieces in parts.items():
                rows[lane, height] = _joined(pieces, self.grid.columns)
                cache.put((keys[lane], self.axis, height), rows[lane, height])
        traces = [trace for tracer in self.traced if (trace := self._trace(tracer, index, cache, progress))]
        return self._tile((self.key, index), index, rows, traces)

    def _analyser(self) -> Analyser:
        return Analyser(self._measured, self.lanes[0].signal.rate, self.grid.hop)

    def _bands(
        self, analyser: Analyser, keys: Mapping[Lane, Hashable], index: int, cache: Cache, progress: Progress
    ) -> Iterator[dict[Lane, Array]]:
        """Yield the columns of a tile that lie in the signal, run by run: together they can take a gigabyte."""
        pooled = self.grid.pooled
        first = index * self.grid.columns * pooled
        used = min(self.grid.columns, max(0, self.lanes[0].signal.length // self.grid.hop + 1 - first) // pooled + 1)
        known = {lane: values for lane, key in keys.items() if (values := cache.get(key)) is not None}
        missing = [lane for lane in keys if lane not in known]
        if not missing:
            yield known
            return
        frames, done = range(first, first + used * pooled), 0
        signals = [lane.signal for lane in missing]
        for run in analyser.columns(signals, frames, pooled, self.keep, progress, self.grid.balanced):
            computed, count = dict(zip(missing, run, strict=True)), run[0].shape[1]
            for lane, values in computed.items():
                if count == used and values.nbytes <= _MAX_CACHED_BAND_BYTES:
                    cache.put(keys[lane], values)
            yield computed | {lane: values[:, done : done + count] for lane, values in known.items()}
            done += count

    def _heights(self, lane: Lane) -> set[int]:
        return {lane.height, self.lanes[0].height if self.by_stem else 0} - {0}

    def _rows(self, values: Array, analyser: Analyser, height: int) -> Array:
        planes = analyser.planes(self.lanes[0].signal)
        if len(values) != planes:  # A mono stem of a stereo mixture shows in both strips.
            values = values[np.arange(planes) % len(values)]
        return onto_rows(
            values, analyser.frequencies, self.axis, max(1, height // planes), self.view.quantity != "phase"
        )

    def _tile(self, key: Hashable, index: int, rows: Mapping[tuple[Lane, int], Array], traces: Sequence[Trace]) -> Tile:
        pictures = {}
        for lane in self.lanes:
            if not lane.height:
                continue
            values = rows[lane, lane.height]
            if self.by_stem and lane is self.lanes[0]:
                stems = self.lanes[1:]
                parts = [rows[stem, lane.height] for stem in stems]
                pixels = coloured_by_stem(values, parts, [stem.colour for stem in stems], self.levels)
            else:
                pixels = coloured(values, self.levels, lane.colour)
            pictures[lane.address] = Picture(values, pixels, self.content(lane))
        return Tile(key, self.lanes[0].signal.key, *self.grid.span(index), self.axis, pictures, traces)

    def _trace(self, tracer: "Tracer", index: int, cache: Cache, progress: Progress) -> Trace | None:
        key = (tracer.key, self.grid.samples, index)
        if known := cache.get(key):
            return known
        start, stop = index * self.grid.samples, min((index + 1) * self.grid.samples, tracer.input_layout.length)
        if start >= stop:
            return None
        pieces = []
        for span in spans(start, stop, span_length(tracer.sources)):
            progress(1.0)
            if piece := tracer.trace(*span, Scope(self.keep)):
                pieces.append(piece)
        if not pieces:
            return None
        seconds, values = (np.concatenate([getattr(piece, name) for piece in pieces]) for name in ("seconds", "values"))
        inside = np.flatnonzero(
            (seconds >= start / tracer.input_layout.rate) & (seconds < stop / tracer.input_layout.rate)
        )
        kept = inside[:: max(1, len(inside) // self.grid.columns)]
        trace = replace(pieces[0], seconds=seconds[kept], values=values[kept])
        cache.put(key, trace)
        return trace
