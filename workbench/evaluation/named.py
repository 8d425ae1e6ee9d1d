"""Comparisons of signals that come by name, from Python or from files. Nothing is resampled, cut or padded unasked."""

import warnings
from collections.abc import Mapping, Sequence

from workbench.core.arrays import no_progress
from workbench.core.errors import WorkbenchError
from workbench.engine.signals import Signal
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.flags import Flag, flags_of
from workbench.evaluation.measures import measure
from workbench.evaluation.pairing import pairs_by_key


class StemScores(dict[str, float]):
    def __init__(self, scores: Mapping[str, float], references: tuple[str, ...], flags: tuple[Flag, ...] = ()) -> None:
        super().__init__(scores)
        self.references = references
        """Those whose sum the stem was scored against."""
        self.flags = flags
        """Reasons to doubt the scores, or why there are none."""


def require_alike(signals: Mapping[str, Signal], any_length: bool = False) -> None:
    """The keys describe the signals to the user."""
    (first_name, first), *others = signals.items()
    for name, signal in others:
        for unit, own, expected in (
            ("samples a second", signal.rate, first.rate),
            ("channel(s)", signal.channels, first.channels),
            ("samples", first.length if any_length else signal.length, first.length),
        ):
            if own != expected:
                raise WorkbenchError(f"{name} has {own} {unit}, but {first_name} has {expected}")


def compare_named(
    references: Mapping[str, Signal], stems: Mapping[str, Signal], pairs: Mapping[str, Sequence[str]]
) -> Comparison:
    """Over the length that all signals share. Pass them through `require_alike` first."""
    reference_names, stem_names = ({name: name for name in signals} for signals in (references, stems))
    chosen = pairs_by_key(reference_names, stem_names, pairs)
    shared_length = min(signal.length for signal in (*references.values(), *stems.values()))
    return Comparison(references, stems, chosen, spans=((0, shared_length),))


def stem_scores(comparison: Comparison, metrics: Sequence[str] | None) -> dict[str, StemScores]:
    """What `workbench.score` returns. It warns of stems that look swapped, which the figures alone do not show."""
    comparison = comparison.paired(no_progress)
    table, flags = measure(comparison, metrics, no_progress), flags_of(comparison, no_progress)
    for stem in comparison.stems:
        for flag in flags[stem]:
            if flag.kind == "swapped":
                warnings.warn(f"{stem!r}: {flag.text}", stacklevel=3)
    return {stem: StemScores(table[stem], comparison.pairs[stem], flags[stem]) for stem in comparison.stems}
