"""Which references each stem is meant to be.

The user's choices and the names decide wherever they can. The audio only says which single reference an anonymous stem
is. It never says which sum, since a stem that failed to separate two sources would score well against theirs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.analysis.scores import LIMIT_DB, best_pairs
from workbench.analysis.scoring.meanings import (
    BASS,
    DRUMS,
    MIXTURE,
    RESIDUAL,
    REST,
    VOCALS,
    Meaning,
    meaning_of,
    plain_name,
)
from workbench.errors import WorkbenchError

Pairs = Mapping[str, tuple[str, ...]]
"""For each stem, the references whose sum it should be. A stem with none is not scored."""
Names = Mapping[str, str]
"""The name of each stem or reference, by its key."""
Fit = Callable[[str, str], float]
"""The SI-SDR of a stem against a reference, by their keys."""

# Lower than any total of real scores, so that the assignment takes such a pair only if it has no other.
_FORBIDDEN_DB = -1000 * LIMIT_DB
_LEFTOVERS = (REST, RESIDUAL)


@dataclass(frozen=True)
class Pairing:
    pairs: Pairs
    """Every stem has an entry."""
    reasons: Mapping[str, str]
    """Why a stem has no reference, as a sentence. Stems that the user left unscored have none."""


def pair_stems(references: Names, stems: Names, chosen: Pairs, fit: Fit) -> Pairing:
    """Complete the user's choices, by the rules in docs/scores.md."""
    pairer = _Pairer(references, stems, chosen)
    pairer.pair_equal_names()
    pairer.pair_known_names()
    pairer.pair_one_to_one(fit)
    pairer.pair_opposites()
    for leftover in _LEFTOVERS:
        pairer.pair_leftovers(leftover)
    return Pairing({stem: pairer.pairs[stem] for stem in stems}, pairer.reasons)


def pairs_by_key(references: Names, stems: Names, named: Mapping[str, Sequence[str]]) -> Pairs:
    """Pairs that a user has spelled out by name."""
    pairs: dict[str, tuple[str, ...]] = {}
    for name, group in named.items():
        stem = _key_of(name, stems, "stem")
        if stem in pairs:
            raise WorkbenchError(f"the stem {stems[stem]!r} is paired twice")
        pairs[stem] = tuple(_key_of(reference, references, "reference") for reference in group)
    return pairs


def _key_of(name: str, names: Names, kind: str) -> str:
    """The exact spelling comes first, then another case, and then a synonym."""
    spellings: tuple[Callable[[str], str], ...] = (str, lambda text: str(text).casefold(), plain_name)
    for spell in spellings:
        found = [key for key, other in names.items() if spell(other) == spell(name)]
        if len(found) == 1:
            return found[0]
    raise WorkbenchError(f"there is no {kind} {name!r}; there are: {', '.join(map(repr, names.values()))}")


class _Pairer:
    """The working state of `pair_stems`. Each rule takes only stems that no earlier rule has settled."""

    def __init__(self, references: Names, stems: Names, chosen: Pairs) -> None:
        self._reference_names, self._stem_names = references, stems
        self._references = {key: meaning_of(name) for key, name in references.items()}
        self._stems = {key: self._meaning_here(name) for key, name in stems.items()}
        self._parts = [key for key in references if not self._is_sum_of_others(key)]
        self.pairs = {stem: tuple(key for key in references if key in chosen[stem]) for stem in stems if stem in chosen}
        self.reasons: dict[str, str] = {}

    def pair_equal_names(self) -> None:
        for stem in self._waiting():
            name = self._stem_names[stem]
            names = self._reference_names.items()
            exact = [key for key, other in names if other == name]
            in_any_case = [key for key, other in names if str(other).casefold() == str(name).casefold()]
            if in_any_case:
                self.pairs[stem] = ((exact or in_any_case)[0],)

    def pair_known_names(self) -> None:
        """Give "vocals" every vocal reference, and "accompaniment" all the others, whatever the stems hold."""
        for stem in self._waiting():
            meaning = self._stems[stem]
            if meaning.inverted:
                self._pair_with_all_but(stem, meaning.source)
            elif meaning.source and meaning.source not in _LEFTOVERS:
                alike = self._holding(meaning.source)
                if len(alike) == 1 or (alike and meaning.whole):
                    self.pairs[stem] = alike

    def pair_one_to_one(self, fit: Fit) -> None:
        """Give each stem that names cannot place one free reference, for the best total SI-SDR."""
        stems = [stem for stem in self._waiting() if not self._is_defined_by_others(stem)]
        free = self._free()
        if stems and free:
            merit = np.array([[fit(s, r) if self._could_be(s, r) else _FORBIDDEN_DB for r in free] for s in stems])
            for row, column in zip(*best_pairs(merit), strict=True):
                if self._could_be(stems[row], free[column]):
                    self.pairs[stems[row]] = (free[column],)
        for stem in stems:
            if stem in self.pairs:
                continue
            source = self._stems[stem].source
            if source and not self._holding(source):
                self._leave_unscored(stem, f"No reference is named as {source}.")
            else:
                self._leave_unscored(stem, "The other stems have taken every reference that it could be.")

    def pair_opposites(self) -> None:
        """Where no name tells the vocals, "accompaniment" gets all but what the stem "vocals" is paired with."""
        for stem in self._waiting():
            meaning = self._stems[stem]
            if not meaning.inverted:
                continue
            opposites = [key for key, other in self._stems.items() if other.source == meaning.source]
            excluded = {key for other in opposites if not self._stems[other].inverted for key in self.pairs[other]}
            remaining = tuple(key for key in self._parts if key not in excluded)
            may_hold_it = [key for key in remaining if self._may_hide(key, meaning.source)]
            unknown = [key for key in remaining if not self._references[key].source]
            if remaining and (excluded or not (may_hold_it or (unknown and len(remaining) > 1))):
                self.pairs[stem] = remaining
            else:
                self._leave_unscored(stem, f"The references' names do not tell the {meaning.source} from the rest.")

    def pair_leftovers(self, leftover: str) -> None:
        """Give a "rest" or "residual" every reference that no other stem has, even one that it does not hold."""
        stems = [stem for stem in self._waiting() if self._stems[stem].source == leftover]
        free = self._free()
        # With "drums" unscored, the drums lie somewhere in a reference such as "accompaniment", which is no rest.
        unplaced = [self._stems[stem].source for stem in self.reasons]
        for stem in stems:
            if not free:
                self._leave_unscored(stem, "The other stems leave it no reference.")
            elif len(stems) > 1:
                self._leave_unscored(stem, "Several stems share what the others leave.")
            elif len(free) == len(self._parts) > 1:
                self._leave_unscored(stem, "No other stem has a reference, so it is not known what they leave.")
            elif any(self._may_hide(key, source) for key in free for source in unplaced):
                self._leave_unscored(stem, "The references do not tell it from a stem that is not scored.")
            else:
                self.pairs[stem] = free

    def _pair_with_all_but(self, stem: str, source: str) -> None:
        alike = tuple(key for key, other in self._references.items() if other.inverted and other.source == source)
        excluded = self._holding(source)
        remaining = tuple(key for key in self._parts if key not in excluded)
        if excluded and remaining:
            self.pairs[stem] = remaining
        elif excluded:
            self._leave_unscored(stem, f"There is no reference but the {source}.")
        elif alike:
            self.pairs[stem] = alike

    def _meaning_here(self, stem_name: str) -> Meaning:
        meaning = meaning_of(stem_name)
        if meaning.presumed and not self._holding(meaning.source):
            return Meaning(REST) if meaning.inverted else Meaning()
        return meaning

    def _leave_unscored(self, stem: str, reason: str) -> None:
        self.pairs[stem] = ()
        self.reasons[stem] = reason

    def _waiting(self) -> list[str]:
        return [stem for stem in self._stems if stem not in self.pairs]

    def _free(self) -> tuple[str, ...]:
        """A stem "drums" that the user leaves unscored still keeps the drums from the others."""
        taken = {key for group in self.pairs.values() for key in group}
        for stem, meaning in self._stems.items():
            if self.pairs.get(stem) == () and stem not in self.reasons and meaning.source and not meaning.inverted:
                taken.update(self._holding(meaning.source))
        return tuple(key for key in self._parts if key not in taken)

    def _holding(self, source: str) -> tuple[str, ...]:
        return tuple(key for key, other in self._references.items() if other.source == source and not other.inverted)

    def _is_defined_by_others(self, stem: str) -> bool:
        return self._stems[stem].inverted or self._stems[stem].source in _LEFTOVERS

    def _could_be(self, stem: str, reference: str) -> bool:
        """A stem that names a source can be a reference of that source, or if there is none, an anonymous one."""
        source = self._stems[stem].source
        if not source or source == MIXTURE:
            return True
        if alike := self._holding(source):
            return reference in alike
        return not self._references[reference].source

    def _may_hide(self, reference: str, source: str) -> bool:
        """Whether a source without a reference of its own may be part of this one, as drums are of "backing"."""
        if not source or source in _LEFTOVERS or self._holding(source):
            return False
        meaning = self._references[reference]
        if meaning.inverted:
            return meaning.source != source
        # Among MUSDB's stems, "other" never holds these three. Beside "vocals" alone it holds everything else.
        main_sources = (VOCALS, DRUMS, BASS)
        is_like_musdb = sum(bool(self._holding(main)) for main in main_sources) >= 2
        return meaning.source in _LEFTOVERS and not (is_like_musdb and source in main_sources)

    def _is_sum_of_others(self, reference: str) -> bool:
        """MUSDB's targets include the mixture and the accompaniment, which would count their parts twice."""
        meaning = self._references[reference]
        if meaning.source == MIXTURE:
            return len(self._references) > 1
        return meaning.inverted and meaning.source == VOCALS and all(map(self._holding, (DRUMS, BASS, REST)))
