"""Which references each stem is meant to be.

The user's choices and the names decide wherever they can. The audio only says which single reference an anonymous stem
is. It never says which sum, since a stem that failed to separate two sources would score well against theirs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.evaluation.meanings import (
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
from workbench.evaluation.metrics.bss_eval import LIMIT_DB, best_pairs

Pairs = Mapping[str, tuple[str, ...]]
"""For each stem, the references whose sum it should be. A stem with none is not scored."""
Names = Mapping[str, str]
"""The name of each stem or reference, by its key."""
PairScore = Callable[[str, str], float]
"""The SI-SDR of a stem against a reference, by their keys."""

# Lower than any total of real scores, so that the assignment takes such a pair only if it has no other.
_FORBIDDEN_DB = -1000 * LIMIT_DB
_LEFTOVERS = (REST, RESIDUAL)
_OUTSIDE = "Every reference that it could be belongs to another part of the chain."


@dataclass(frozen=True)
class Pairing:
    pairs: Pairs
    """Every stem has an entry."""
    reasons: Mapping[str, str]
    """Why a stem has no reference, as a sentence. Stems that the user left unscored have none."""


@dataclass(frozen=True)
class Share:
    """What a stem is meant to hold, as far as names tell."""

    references: tuple[str, ...]
    is_certain: bool
    """It is all of these, and not just any of them."""


def pair_stems(references: Names, stems: Names, chosen: Pairs, within: Pairs, score: PairScore) -> Pairing:
    """Complete the user's choices, by the rules in docs/scores.md.

    `within` has the stems that are known to be parts of one whole, with the references that each can hold.
    """
    pairer = _Pairer(references, stems, chosen, within)
    pairer.pair_equal_names()
    pairer.pair_known_names()
    pairer.pair_one_to_one(score)
    pairer.pair_opposites()
    for leftover in _LEFTOVERS:
        pairer.pair_leftovers(leftover)
    return Pairing({stem: pairer.pairs[stem] for stem in stems}, pairer.reasons)


def share_out(references: Names, stems: Names, chosen: Pairs, within: Pairs) -> dict[str, Share]:
    """Find what each stem of one step is meant to hold, by names alone. Later steps may split these further."""
    parts = _Pairer(references, {}, {}, {}).parts
    return _Pairer({key: references[key] for key in parts}, stems, chosen, within).shares()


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

    def __init__(self, references: Names, stems: Names, chosen: Pairs, within: Pairs) -> None:
        self._chosen, self._within = chosen, within
        self._reference_names, self._stem_names = references, stems
        self._references = {key: meaning_of(name) for key, name in references.items()}
        self._stems = {key: self._meaning_here(name) for key, name in stems.items()}
        self.parts = [key for key in references if not self._is_sum_of_others(key)]
        self.pairs = {stem: tuple(key for key in references if key in chosen[stem]) for stem in stems if stem in chosen}
        self.reasons: dict[str, str] = {}

    def pair_equal_names(self) -> None:
        for stem in self._unpaired():
            if namesake := self._namesake(stem):
                self.pairs[stem] = namesake

    def pair_known_names(self) -> None:
        """Give "vocals" every vocal reference, and "accompaniment" all the others, whatever the stems hold."""
        for stem in self._unpaired():
            meaning = self._stems[stem]
            if meaning.inverted:
                self._pair_with_all_but(stem, meaning.source)
            elif alike := self._named_source(stem):
                self._pair_within(stem, alike)

    def shares(self) -> dict[str, Share]:
        self.pair_equal_names()
        self.pair_known_names()
        shares = {stem: Share(group, is_certain=True) for stem, group in self.pairs.items()}
        unpaired = self._unpaired()
        for stem in unpaired:
            is_collective = self._stems[stem].is_collective
            possible = tuple(key for key in self._unclaimed(stem) if is_collective or self._could_be(stem, key))
            shares[stem] = Share(possible, is_certain=len(unpaired) == 1 and self._stems[stem].source in _LEFTOVERS)
        return shares

    def pair_one_to_one(self, score: PairScore) -> None:
        """Give each stem that names cannot place one free reference, for the best total SI-SDR."""
        stems = [stem for stem in self._unpaired() if not self._stems[stem].is_collective]
        possible = {(stem, key) for stem in stems for key in self._unclaimed(stem) if self._could_be(stem, key)}
        unclaimed = [key for key in self.parts if any((stem, key) in possible for stem in stems)]
        if stems and unclaimed:
            scores_db = np.array(
                [[score(s, r) if (s, r) in possible else _FORBIDDEN_DB for r in unclaimed] for s in stems]
            )
            for row, column in zip(*best_pairs(scores_db), strict=True):
                if (stems[row], unclaimed[column]) in possible:
                    self.pairs[stems[row]] = (unclaimed[column],)
        for stem in stems:
            if stem in self.pairs:
                continue
            source = self._stems[stem].source
            if source and not self._references_of(source):
                self._leave_unscored(stem, f"No reference is named as {source}.")
            elif not self._reachable(stem, self.parts):
                self._leave_unscored(stem, _OUTSIDE)
            else:
                self._leave_unscored(stem, "The other stems have taken every reference that it could be.")

    def pair_opposites(self) -> None:
        """Where no name tells the vocals, "accompaniment" gets all but what the stem "vocals" is paired with."""
        for stem in self._unpaired():
            meaning = self._stems[stem]
            if not meaning.inverted:
                continue
            opposites = [key for key, other in self._stems.items() if other.source == meaning.source]
            excluded = {key for other in opposites if not self._stems[other].inverted for key in self.pairs[other]}
            remaining = tuple(key for key in self.parts if key not in excluded)
            may_hold_it = [key for key in remaining if self._may_contain(key, meaning.source)]
            unknown = [key for key in remaining if not self._references[key].source]
            if remaining and (excluded or not (may_hold_it or (unknown and len(remaining) > 1))):
                self._pair_within(stem, remaining)
            else:
                self._leave_unscored(stem, f"The references' names do not tell the {meaning.source} from the rest.")

    def pair_leftovers(self, leftover: str) -> None:
        """Give a "rest" or "residual" every reference that no other stem has, even one that it does not hold."""
        stems = [stem for stem in self._unpaired() if self._stems[stem].source == leftover]
        left = {stem: self._unclaimed(stem) for stem in stems}
        # With "drums" unscored, the drums lie somewhere in a reference such as "accompaniment", which is no rest.
        unplaced = [self._stems[stem].source for stem in self.reasons]
        for stem, unclaimed in left.items():
            if not unclaimed:
                self._leave_unscored(stem, "The other stems leave it no reference.")
            elif any(set(unclaimed).intersection(left[other]) for other in stems if other != stem):
                self._leave_unscored(stem, "Several stems share what the others leave.")
            elif len(unclaimed) == len(self.parts) > 1:
                self._leave_unscored(stem, "No other stem has a reference, so it is not known what they leave.")
            elif any(self._may_contain(key, source) for key in unclaimed for source in unplaced):
                self._leave_unscored(stem, "The references do not tell it from a stem that is not scored.")
            else:
                self.pairs[stem] = unclaimed

    def _pair_with_all_but(self, stem: str, source: str) -> None:
        alike = tuple(key for key, other in self._references.items() if other.inverted and other.source == source)
        excluded = self._references_of(source)
        remaining = tuple(key for key in self.parts if key not in excluded)
        if excluded and remaining:
            self._pair_within(stem, remaining)
        elif excluded:
            self._leave_unscored(stem, f"There is no reference but the {source}.")
        elif alike:
            self._pair_within(stem, alike)

    def _pair_within(self, stem: str, meant: Sequence[str]) -> None:
        """Pair a stem with those of the references that it means which can have reached it."""
        group = self._reachable(stem, meant)
        if stem in self._within and self._stems[stem].inverted:
            others = [other for other in self._stems if not self._stems[other].inverted]
            held = {key for other in others for key in self._reachable(other, self._named(other))}
            group = tuple(key for key in group if key not in held)
        if group:
            self.pairs[stem] = group
        else:
            self._leave_unscored(stem, _OUTSIDE)

    def _reachable(self, stem: str, references: Sequence[str]) -> tuple[str, ...]:
        return tuple(key for key in references if key in self._within.get(stem, references))

    def _named(self, stem: str) -> tuple[str, ...]:
        return self._namesake(stem) or self._named_source(stem)

    def _namesake(self, stem: str) -> tuple[str, ...]:
        name, names = self._stem_names[stem], self._reference_names.items()
        exact = [key for key, other in names if other == name]
        in_any_case = [key for key, other in names if str(other).casefold() == str(name).casefold()]
        return tuple((exact or in_any_case)[:1])

    def _named_source(self, stem: str) -> tuple[str, ...]:
        """The references of the source that a stem names, unless it may be just one of several."""
        meaning = self._stems[stem]
        alike = self._references_of(meaning.source) if meaning.source and not meaning.is_collective else ()
        return alike if len(alike) == 1 or meaning.whole else ()

    def _meaning_here(self, stem_name: str) -> Meaning:
        meaning = meaning_of(stem_name)
        if meaning.presumed and not self._references_of(meaning.source):
            return Meaning(REST) if meaning.inverted else Meaning()
        return meaning

    def _leave_unscored(self, stem: str, reason: str) -> None:
        self.pairs[stem] = ()
        self.reasons[stem] = reason

    def _unpaired(self) -> list[str]:
        return [stem for stem in self._stems if stem not in self.pairs]

    def _unclaimed(self, taker: str) -> tuple[str, ...]:
        """The references that no stem has yet. A stem "drums" that the user leaves unscored still claims the drums."""
        taken: set[str] = set()
        for stem, group in self.pairs.items():
            meaning = self._stems[stem]
            taken.update(group if stem in self._chosen else self._reachable(stem, group))
            if not group and stem in self._chosen and meaning.source and not meaning.inverted:
                taken.update(self._references_of(meaning.source))
        return self._reachable(taker, [key for key in self.parts if key not in taken])

    def _references_of(self, source: str) -> tuple[str, ...]:
        return tuple(key for key, other in self._references.items() if other.source == source and not other.inverted)

    def _could_be(self, stem: str, reference: str) -> bool:
        """A stem that names a source can be a reference of that source, or if there is none, an anonymous one."""
        source = self._stems[stem].source
        if not source or source == MIXTURE:
            return True
        if alike := self._references_of(source):
            return reference in alike
        return not self._references[reference].source

    def _may_contain(self, reference: str, source: str) -> bool:
        """Whether a source without a reference of its own may be part of this one, as drums are of "backing"."""
        if not source or source in _LEFTOVERS or self._references_of(source):
            return False
        meaning = self._references[reference]
        if meaning.inverted:
            return meaning.source != source
        # Among MUSDB's stems, "other" never holds these three. Beside "vocals" alone it holds everything else.
        main_sources = (VOCALS, DRUMS, BASS)
        is_like_musdb = sum(bool(self._references_of(main)) for main in main_sources) >= 2
        return meaning.source in _LEFTOVERS and not (is_like_musdb and source in main_sources)

    def _is_sum_of_others(self, reference: str) -> bool:
        """MUSDB's targets include the mixture and the accompaniment, which would count their parts twice."""
        meaning = self._references[reference]
        if meaning.source == MIXTURE:
            return len(self._references) > 1
        return meaning.inverted and meaning.source == VOCALS and all(map(self._references_of, (DRUMS, BASS, REST)))
