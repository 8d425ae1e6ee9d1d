"""Moves painted sound from stem to stem. Whatever one stem loses another gains, so they still add up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np

from workbench.core.arrays import Audio
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number
from workbench.methods.contract import Block, Layout, Report, Separator
from workbench.methods.masking import transform
from workbench.methods.paint.canvas import DEFAULT_SOFTNESS, REACH_STEPS, Grid, Ink, draw
from workbench.methods.paint.edit import EDITED, MAX_INPUTS, Edit, StemKey, StemKeys
from workbench.methods.paint.layers import Kind, Layer, in_layers
from workbench.methods.paint.parts import context_for, part_of
from workbench.methods.paint.strokes import Strokes

MAX_LAYERS = 32


class _Move(NamedTuple):
    source: StemKey
    into: StemKey
    start: int
    audio: Audio


@dataclass(frozen=True)
class Edits(Separator):
    name = "edits"
    title = "Edits"
    summary = "Moves what you paint or select from one stem to another or to a new one, or turns it down."
    input_counts = range(1, MAX_INPUTS + 1)
    by_hand = True
    repairs = True
    repairs_one_input = True

    strokes: Annotated[
        tuple[Edit, ...],
        Strokes(
            "Strokes",
            "In order, as for paint. A stroke may also give source and into (an input's number, or the name of a new "
            "stem; by default from all inputs into removed), strength (0 to 1), part (all, percussive or harmonic) "
            "and window_ms.",
            kind=Edit,
        ),
    ] = ()
    softness: Annotated[
        float,
        Number("Soft edges", "How gradually all strokes fade out. Softer rings less.", 0, 1, ends=("sharp", "soft")),
    ] = DEFAULT_SOFTNESS
    kept_stems: Annotated[
        tuple[StemKey, ...], StemKeys("Kept stems", "New stems that exist even if no stroke moves sound into them.")
    ] = ()
    lost_inputs: Annotated[
        tuple[StemKey, ...],
        StemKeys("Lost inputs", "The numbers of inputs that are gone. The other inputs keep theirs."),
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self._layers) > MAX_LAYERS:
            raise WorkbenchError(f"at most {MAX_LAYERS} strokes of different kinds can lie on top of each other")

    @cached_property
    def _layers(self) -> list[Layer]:
        return in_layers(self.strokes)

    @cached_property
    def new_stems(self) -> tuple[str, ...]:
        keys = (*self.kept_stems, *(stroke.into for stroke in self.strokes if stroke.tool != "eraser"))
        return tuple(dict.fromkeys(key for key in keys if isinstance(key, str)))

    def keys(self, inputs: int) -> tuple[StemKey, ...]:
        """What the strokes call each stem."""
        return *self._input_numbers(inputs), *self.new_stems

    def _input_numbers(self, inputs: int) -> list[int]:
        numbers = range(1, inputs + len(self.lost_inputs) + 1)
        return [number for number in numbers if number not in self.lost_inputs][:inputs]

    def keeping_inputs(self, kept: Sequence[int]) -> Self:
        numbers = self._input_numbers(max(kept) + 1)
        named = {key for stroke in self.strokes for key in (*stroke.source, stroke.into) if isinstance(key, int)}
        lost = named.union(numbers).difference(numbers[position] for position in kept)
        return replace(self, lost_inputs=(*self.lost_inputs, *sorted(lost)))

    def _sources_of(self, route: Edit | Kind, inputs: int) -> list[StemKey]:
        """The stems from which sound moves. There are none if they are lost, or if the stem that should get it is."""
        if route.into in self.lost_inputs:
            return []
        sources = route.source or self._input_numbers(inputs)
        return [key for key in sources if key != route.into and key not in self.lost_inputs]

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return tuple(map(stem_name, self.keys(layout.inputs)))

    def check(self, layout: Layout) -> None:
        keys = self.keys(layout.inputs)
        for number, stroke in enumerate(self.strokes, start=1):
            named = stroke.source if stroke.tool == "eraser" else (*stroke.source, stroke.into)
            if unknown := [key for key in named if key not in (*keys, *self.lost_inputs)]:
                raise WorkbenchError(f"stroke {number} names the stem {unknown[0]!r}, but there are only {list(keys)}")

    def context(self, layout: Layout) -> int:
        return sum(_context_of(layer, layout.rate) for layer in self._layers)

    def render(self, block: Block) -> list[Audio]:
        keys = self.keys(block.layout.inputs)
        silence = [np.zeros_like(block.inputs[0])] * len(self.new_stems)
        stems = dict(zip(keys, [*block.inputs, *silence], strict=True))
        margin, first = block.context, block.start - block.context
        for layer in self._layers:
            # Each layer uses up some of the context, and makes as much as the later layers need.
            margin -= _context_of(layer, block.layout.rate)
            span = block.start - margin, block.stop + margin
            moves = []
            for kind, inks in layer.items():
                for stretch in _reached(kind, inks, span, block.layout.rate):
                    moves += self._moves(kind, inks, stems, block, stretch)
            for key in {key for move in moves for key in (move.source, move.into)}:
                stems[key] = stems[key].copy()
            for move in moves:
                part = np.s_[:, move.start - first : move.start - first + move.audio.shape[1]]
                stems[move.source][part] -= move.audio
                stems[move.into][part] += move.audio
        return [block.core(stem) for stem in stems.values()]

    def report(self, layout: Layout, fitted: None) -> Report:
        end_s, strokes = layout.length / layout.rate, [stroke for stroke in self.strokes if stroke.tool != "eraser"]
        remarks = []
        if late := sum(stroke.span_s[0] > end_s for stroke in strokes):
            remarks.append(f"Strokes after the end, at {end_s:.1f} s, do nothing: {late} of {len(strokes)}.")
        if self.lost_inputs and (resting := sum(not self._sources_of(stroke, layout.inputs) for stroke in strokes)):
            remarks.append(f"Strokes whose stem is gone do nothing: {resting} of {len(strokes)}.")
        return Report(remarks=tuple(remarks))

    def _moves(
        self, kind: Kind, inks: Sequence[Ink], stems: Mapping[StemKey, Audio], block: Block, span: tuple[int, int]
    ) -> list[_Move]:
        """Cut out of each source what one mask takes from it within a span of samples."""
        layout, first = block.layout, block.start - block.context
        stft = transform(kind.window_ms, layout.rate)
        sources = self._sources_of(kind, layout.inputs)
        start, stop = span
        if not sources:
            return []
        frames, step_s = stft.frames_touching(start, stop), stft.hop / layout.rate
        under = stft.samples_under(frames)
        parts = (part_of(kind.part, layout.rate, stems[key], first, *under) for key in sources)
        spectra = [stft.forward(audio, under[0], frames) for audio in parts]
        # The frames beyond the ends hold some of the signal too, so a stroke that reaches an end must cover them.
        times = np.clip(np.arange(frames.start, frames.stop) * step_s, 0, (layout.length - 1) / layout.rate)
        snaps = any(ink.stroke.tool == "harmonic" for ink in inks)
        magnitude = np.abs(sum(spectra)).mean(axis=0) if snaps else None
        grid = Grid(times, step_s, stft.frequencies(layout.rate), layout.rate / stft.length)
        mask = draw(inks, grid, self.softness, magnitude)
        taken = [stft.inverse(spectrum * mask, start, stop) for spectrum in spectra]
        return [_Move(key, kind.into, start, audio) for key, audio in zip(sources, taken, strict=True)]


def stem_name(key: StemKey) -> str:
    if isinstance(key, str):
        return key
    return EDITED if key == 1 else f"{EDITED}-{key}"


def _context_of(layer: Layer, rate: int) -> int:
    return max(transform(kind.window_ms, rate).length + context_for(kind.part, rate) for kind in layer)


def _reached(kind: Kind, inks: Sequence[Ink], span: tuple[int, int], rate: int) -> list[tuple[int, int]]:
    """Find the stretches of a span that the strokes change. Those that would share their context are joined."""
    stft = transform(kind.window_ms, rate)
    blur = stft.length // 2 + (REACH_STEPS + 1) * stft.hop
    shortest_gap = stft.length + context_for(kind.part, rate)
    stretches: list[tuple[int, int]] = []
    for start_s, stop_s in sorted(ink.stroke.span_s for ink in inks if ink.stroke.tool != "eraser"):
        start, stop = max(math.floor(start_s * rate) - blur, span[0]), min(math.ceil(stop_s * rate) + blur, span[1])
        if start >= stop:
            continue
        if stretches and start < stretches[-1][1] + shortest_gap:
            start, earlier_stop = stretches.pop()
            stop = max(stop, earlier_stop)
        stretches.append((start, stop))
    return stretches
