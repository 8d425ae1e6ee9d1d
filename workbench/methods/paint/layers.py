"""Sorts edits into layers, so that each works on what the earlier ones have left, with as little context as possible.

Every layer needs its own margin of audio around a block. Strokes that do not meet therefore share a layer, and only a
stroke that lies on an earlier one of another kind goes into a later layer.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.methods.paint.canvas import Ink
from workbench.methods.paint.edit import Edit, StemKey


class Kind(NamedTuple):
    """What strokes must have in common to be drawn into one mask."""

    source: tuple[StemKey, ...]
    into: StemKey
    part: str
    window_ms: float


Layer = dict[Kind, list[Ink]]


def in_layers(edits: Sequence[Edit]) -> list[Layer]:
    """An eraser joins every mask that has an earlier stroke for it to cancel."""
    layers: defaultdict[int, Layer] = defaultdict(dict)
    numbers: dict[Kind, int] = {}
    kind_of, depth_of = np.zeros(len(edits), int), np.full(len(edits), -1)
    starts, stops, lows, highs = np.reshape([_reach(edit) for edit in edits], (-1, 4)).T
    for index, edit in enumerate(edits):
        if edit.tool == "eraser":
            for inks in (inks for layer in layers.values() for inks in layer.values()):
                if inks[0].stroke.touches(edit.source):
                    inks.append(Ink(edit))
            continue
        kind = Kind(edit.source, edit.into, edit.part, edit.suited_window_ms)
        kind_of[index] = numbers.setdefault(kind, len(numbers))
        meets = (starts < stops[index]) & (stops > starts[index]) & (lows < highs[index]) & (highs > lows[index])
        meets &= depth_of >= 0
        depth = int(np.max(depth_of[meets] + (kind_of[meets] != kind_of[index]), initial=0))
        depth_of[index] = depth
        layers[depth].setdefault(kind, []).append(Ink(edit, opacity=edit.strength))
    return [layers[depth] for depth in sorted(layers)]


def _reach(edit: Edit) -> tuple[float, float, float, float]:
    """The times and frequencies that an edit changes: its own, blurred by its window."""
    window_s = edit.suited_window_ms / 1000
    (start, stop), (low, high) = edit.span_s, edit.band_hz
    return start - window_s, stop + window_s, low - 4 / window_s, high + 4 / window_s
