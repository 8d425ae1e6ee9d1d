"""Reads and edits a step's settings over a span of time. A span of None stands for the step's own settings.

A span need not be a region. It may cross several: an edit then cuts them at its edges, and changes only what it names.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.messages import clock
from workbench.methods.contract import Separator
from workbench.project.steps import MAX_REGIONS, Region, Span, Step

SHORTEST_S = 0.02
"""A region cannot be dragged shorter than this, which is the length of its fades."""


def pieces(step: Step, span: Span) -> list[Region]:
    """Cover a span with the parts of the regions that lie in it, and with regions that change nothing in between."""
    position_s, stop_s = span
    found = []
    for region in step.regions:
        first_s, last_s = max(region.start_s, position_s), min(region.stop_s, stop_s)
        if first_s >= last_s:
            continue
        if position_s < first_s:
            found.append(Region(position_s, first_s))
        found.append(replace(region, start_s=first_s, stop_s=last_s))
        position_s = last_s
    if position_s < stop_s:
        found.append(Region(position_s, stop_s))
    return found


def main_piece(step: Step, span: Span) -> Region:
    """The longest piece of a span, which stands for the span wherever only one set of settings can be shown."""
    return max(pieces(step, span), key=lambda piece: piece.stop_s - piece.start_s)


def settings_in(step: Step, span: Span | None) -> Separator:
    return step.separator_in(main_piece(step, span)) if span else step.separator


def differences(base: Separator, wanted: Separator) -> dict[str, Any]:
    """The changes that turn one separator into the other, as JSON holds them."""
    changes: dict[str, Any] = {}
    # One change can imply another, as a window's length does the hop. If that is unwanted, it has to be stated too.
    while True:
        reached = base.changed(changes).values()
        missing = {name: value for name, value in wanted.values().items() if reached[name] != value}
        if missing.keys() <= changes.keys():
            return changes
        changes |= missing


def with_settings(step: Step, span: Span | None, changes: Mapping[str, Any]) -> Step:
    """Give the settings these values throughout the span. One that equals the step's own follows that again."""
    if span is None:
        return replace(step, separator=step.separator.changed(changes))

    def changed(piece: Region) -> Region:
        return replace(piece, changes=differences(step.separator, step.separator_in(piece).changed(changes)))

    return _edited(step, span, changed)


def switched(step: Step, span: Span, off: bool) -> Step:
    """The span keeps its settings while it is off."""
    return _edited(step, span, lambda piece: replace(piece, off=off))


def cleared(step: Step, span: Span) -> Step:
    return _edited(step, span, lambda piece: Region(*piece.span))


def used_everywhere(step: Step, span: Span) -> Step:
    """Make the span's settings the step's own. Regions elsewhere keep what they change."""
    return replace(cleared(step, span), separator=settings_in(step, span))


def room_for(step: Step, region: Region, end_s: float) -> Span:
    """The time between a region's neighbours, within which it can be moved. The song ends at `end_s`."""
    before = [other.stop_s for other in step.regions if other.start_s < region.start_s]
    after = [other.start_s for other in step.regions if other.start_s > region.start_s]
    return max(before, default=0.0), min(after, default=max(end_s, region.stop_s))


def moved(step: Step, region: Region, span: Span) -> Step:
    """The new span must lie in the `room_for` the region."""
    placed = replace(region, start_s=span[0], stop_s=span[1])
    return replace(step, regions=tuple(placed if other == region else other for other in step.regions))


def adjusted(step: Step, adjust: Callable[[Separator], Separator]) -> Step:
    """Adjust the step's own settings and its regions' alike, as when a matrix has to fit other inputs."""
    own = adjust(step.separator)
    regions = []
    for region in step.regions:
        before = step.separator_in(region)
        after = adjust(before)
        is_untouched = own == step.separator and after == before
        regions.append(region if is_untouched else replace(region, changes=differences(own, after)))
    return replace(step, separator=own, regions=tuple(regions))


def span_text(span: Span) -> str:
    """Such as "0:08 – 0:10". Short spans get decimals, or both ends would read alike."""
    length_s = span[1] - span[0]
    decimals = 0 if length_s >= 2 else 1 if length_s >= 0.2 else 2
    return " – ".join(clock(edge, decimals) for edge in span)


def changed_labels(step: Step, region: Region) -> list[str]:
    """The labels of the settings that a region changes. Those of a method that is not loaded go by their names."""
    declared = step.separator.declared()
    return [declared[name].label if name in declared else name for name in region.changes]


def require_span(span: Span) -> None:
    if not 0 <= span[0] < span[1] < math.inf:
        raise WorkbenchError(
            f"a span must start at 0 s or later and end after that, unlike {span[0]:g} to {span[1]:g} s"
        )


def _edited(step: Step, span: Span, edit: Callable[[Region], Region]) -> Step:
    require_span(span)
    inside: list[Region] = []
    for piece in map(edit, pieces(step, span)):
        if inside and (inside[-1].changes, inside[-1].off) == (piece.changes, piece.off):
            inside[-1] = replace(inside[-1], stop_s=piece.stop_s)
        else:
            inside.append(piece)
    every_piece = (*pieces(step, (0.0, span[0])), *inside, *pieces(step, (span[1], math.inf)))
    regions = tuple(piece for piece in every_piece if piece.has_effect)
    if len(regions) > MAX_REGIONS:
        raise WorkbenchError(f"a step can have at most {MAX_REGIONS} regions")
    return replace(step, regions=regions)
