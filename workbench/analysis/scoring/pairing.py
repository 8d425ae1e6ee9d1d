"""Which references each stem is meant to be: as the user says, or else by name, or else by best score."""

from collections.abc import Mapping, Sequence

import numpy as np

from workbench.analysis.scores import LIMIT_DB, best_pairs, decibels
from workbench.arrays import Array
from workbench.errors import WorkbenchError

Pairs = Mapping[str, tuple[str, ...]]
"""For each stem, the references whose sum it should be. A stem with none is not scored."""

_LEFTOVERS = "residual"
_REST = "rest"


def _is_residual(stem: str) -> bool:
    return str(stem).rpartition("/")[2] == _LEFTOVERS


def named_pairs(references: Mapping[str, str], stems: Mapping[str, str], chosen: Pairs) -> Pairs:
    """The pairs that need no audio. `references` and `stems` give the name of each key."""
    pairs = {stem: tuple(key for key in references if key in chosen[stem]) for stem in stems if stem in chosen}
    for stem, name in stems.items():
        free = [key for key in references if not any(key in group for group in pairs.values())]
        alike = [key for key in free if references[key] == name]
        alike += [key for key in free if str(references[key]).casefold() == str(name).casefold()]
        if stem not in pairs and alike:
            pairs[stem] = (alike[0],)
    unpaired = [stem for stem in stems if stem not in pairs and not _is_residual(stem)]
    if [str(stems[stem]).casefold() for stem in unpaired] == [_REST] and pairs and all(pairs.values()):
        pairs[unpaired[0]] = tuple(key for key in references if not any(key in group for group in pairs.values()))
    return pairs


def pairs_by_key(references: Mapping[str, str], stems: Mapping[str, str], named: Mapping[str, Sequence[str]]) -> Pairs:
    """Pairs that a user has spelled out by name."""

    def key(name: str, names: Mapping[str, str], kind: str) -> str:
        for found in (key for key, other in names.items() if other == name):
            return found
        raise WorkbenchError(f"there is no {kind} {name!r}; there are: {', '.join(map(repr, names.values()))}")

    return {
        key(stem, stems, "stem"): tuple(key(name, references, "reference") for name in group)
        for stem, group in named.items()
    }


def si_sdr(reference_energy: Array, cross: Array, estimate_energy: Array) -> Array:
    """From inner products of any shapes that broadcast. NaN where either signal is silent."""
    both = reference_energy * estimate_energy
    share = cross**2 / np.where(both > 0, both, np.nan)
    return decibels(share, 1 - share)


def scored_pairs(
    products: Array, references: Sequence[str], stems: Sequence[str], settled: Pairs, exclusive: bool
) -> Pairs:
    """`settled`, completed for the best total SI-SDR. `products` are those of the references and then the stems.

    With `exclusive`, a reference belongs to one stem at most, and a stem may get several. A residual competes with
    no other stem: it gets what they leave.
    """
    count, energies = len(references), np.diag(products)
    taken = {key for group in settled.values() for key in group}
    free = [row for row, key in enumerate(references) if not (exclusive and key in taken)]
    waiting = [row for row, key in enumerate(stems, count) if key not in settled]
    residuals = [row for row in waiting if exclusive and _is_residual(stems[row - count])]
    waiting = [row for row in waiting if row not in residuals]
    merit = si_sdr(energies[free][:, None], products[np.ix_(free, waiting)], energies[waiting])
    if exclusive:
        groups = {waiting[column]: {free[row]} for row, column in zip(*best_pairs(merit), strict=True)}
        sounding = {row for row in range(count) if energies[row] > 0}
        _regroup(products, groups, free, sounding)
        for stem in residuals:
            left = set(free).difference(*groups.values())
            held = {row for row in left if products[row, stem] > energies[row] / 2}
            groups[stem] = set() if held == sounding else held
    else:
        best = np.nan_to_num(merit, nan=-LIMIT_DB).argmax(axis=0)
        groups = {row: {free[index]} for row, index in zip(waiting, best, strict=True)}
    found = {stems[row - count]: tuple(references[index] for index in sorted(group)) for row, group in groups.items()}
    return {stem: settled.get(stem) or found.get(stem, ()) for stem in stems}


def _regroup(products: Array, groups: dict[int, set[int]], references: Sequence[int], sounding: set[int]) -> None:
    """Move one reference at a time to the stem where it raises the total most, until no move does.

    No stem gets all the references that are `sounding`: against the mixture, separating nothing would be perfect.
    """

    def score(stem: int, group: set[int]) -> float:
        rows = sorted(group)
        value = si_sdr(products[np.ix_(rows, rows)].sum(), products[rows, stem].sum(), products[stem, stem])
        return float(np.nan_to_num(value, nan=-LIMIT_DB))

    while True:
        best_gain, best_move = 1e-6, {}
        for reference in references:
            left = {stem: group - {reference} for stem, group in groups.items() if reference in group}
            for taker in groups if all(left.values()) else ():
                move = left | {taker: groups[taker] | {reference}}
                gain = sum(score(stem, group) - score(stem, groups[stem]) for stem, group in move.items())
                if gain > best_gain and not sounding <= move[taker]:
                    best_gain, best_move = gain, move
        if not best_move:
            return
        groups.update(best_move)
