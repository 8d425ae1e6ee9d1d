"""Stems set against references. One pass over the audio gives all that needs no filter: pairs, SI scores and parts."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.engine.signals import Signal, Sum, content_key
from workbench.evaluation.metrics.bss_eval import LIMIT_DB, si_sdr
from workbench.evaluation.metrics.correlations import frame_products
from workbench.evaluation.metrics.projection import projection_filters
from workbench.evaluation.pairing import Names, Pairing, Pairs, pair_stems
from workbench.evaluation.signals import OracleMasked, Spans, Spliced

PARTS = ("reference", "target", "interference", "artefacts")


@dataclass(frozen=True, eq=False)
class Comparison:
    """All signals have one rate and length. Making one reads no audio; the methods with a `progress` do."""

    references: Mapping[str, Signal]
    stems: Mapping[str, Signal]
    pairs: Pairs
    """The pairs that the user chose. After `paired`, every stem has an entry."""
    mixture: Signal | None = None
    spans: Spans = ()
    """The spans that are scored. By default it is the whole length."""
    frame_s: float = 1.0
    against_truth: bool = True
    """False where the references are a step's inputs. Then each stem is scored against the closest of them."""
    names: Names = field(default_factory=dict)
    """The names of references and stems. By default, a key is its own name."""
    telling_names: Names = field(default_factory=dict)
    """The names to pair by, where those that are shown say nothing of what is meant."""
    within: Pairs = field(default_factory=dict)
    """For each stem that a chain made, the references that its inputs are meant to hold."""
    descent: Pairs = field(default_factory=dict)
    """For each stem, the references that it was made from."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    """After `paired`, why stems have no reference."""
    _remembered: dict[Hashable, Array] = field(default_factory=dict)

    @property
    def rate(self) -> int:
        return next(iter(self.references.values())).rate

    @property
    def frame(self) -> int:
        return max(1, round(self.frame_s * self.rate))

    @property
    def key(self) -> str:
        keys = [*self.references, *self.stems]
        pairing = (self.pairs, self.against_truth, self.telling_names, self.within)
        return content_key(self._audio_key, keys, *pairing, self.names, self.descent)

    @property
    def scored(self) -> list[str]:
        return [stem for stem in self.stems if self.pairs.get(stem)]

    @property
    def sources(self) -> list[tuple[str, ...]]:
        """What can interfere: each stem's sum of references, and each reference that belongs to no stem."""
        groups = list(dict.fromkeys(self.pairs[stem] for stem in self.scored))
        return groups + [(key,) for key in self.references if not any(key in group for group in groups)]

    @property
    def targets(self) -> list[int]:
        """For each scored stem, which of the sources it should be."""
        sources = self.sources
        return [sources.index(self.pairs[stem]) for stem in self.scored]

    def name(self, key: str) -> str:
        return self.names.get(key, key)

    def telling_name(self, key: str) -> str:
        return self.telling_names.get(key, self.name(key))

    def listed(self, references: Iterable[str]) -> str:
        """Their names as a sum, such as "bass + drums"."""
        return " + ".join(str(self.name(key)) for key in references)

    def reference_row(self, reference: str) -> int:
        """The reference's row in `all_products`."""
        return list(self.references).index(reference)

    def stem_row(self, stem: str) -> int:
        return len(self.references) + list(self.stems).index(stem)

    def paired(self, progress: Progress) -> "Comparison":
        """Complete the pairs, so that every stem has its references or a reason to have none."""
        products = self.all_products(progress).sum(axis=0)

        def score(stem: str, reference: str) -> float:
            row, column = self.reference_row(reference), self.stem_row(stem)
            score_db = si_sdr(products[row, row], products[row, column], products[column, column])
            return float(np.nan_to_num(score_db, nan=-2 * LIMIT_DB))

        if self.against_truth:
            references, stems = ({k: self.telling_name(k) for k in keys} for keys in (self.references, self.stems))
            pairing = pair_stems(references, stems, self.pairs, self.within, score)
        else:
            pairing = Pairing({stem: (max(self.references, key=partial(score, stem)),) for stem in self.stems}, {})
        return replace(self, pairs=pairing.pairs, reasons=pairing.reasons)

    def floor(self) -> "Comparison":
        """The baseline: this comparison with the untouched mixture in the place of every stem."""
        return replace(self, stems=dict.fromkeys(self.scored, self._mixed()))

    def ceiling(self) -> "Comparison":
        """The upper bound: this comparison with every stem cut from the mixture by an oracle mask."""
        masked = {stem: OracleMasked(self._mixed(), self._sum(self.pairs[stem])) for stem in self.scored}
        return replace(self, stems=masked)

    def signals(self) -> tuple[list[Signal], list[Signal]]:
        """The sources and the scored stems, cut to the spans."""
        sources = [self._cut(self._sum(group)) for group in self.sources]
        return sources, [self._cut(self.stems[stem]) for stem in self.scored]

    def products(self, progress: Progress) -> Array:
        """The inner products of the sources and then the scored stems, frame by frame."""
        references, stems = list(self.references), list(self.stems)
        rows = [[key in group for key in references] + [False] * len(stems) for group in self.sources]
        rows += [[False] * len(references) + [key == stem for key in stems] for stem in self.scored]
        weights = np.array(rows, float)
        return weights @ self.all_products(progress) @ weights.T

    def all_products(self, progress: Progress) -> Array:
        """The inner products of all references and then all stems, frame by frame."""
        signals = [self._cut(signal) for signal in (*self.references.values(), *self.stems.values())]
        return self.remembered(self._audio_key, lambda: frame_products(signals, self.frame, progress))

    def remembered(self, key: Hashable, compute: Callable[[], Array]) -> Array:
        """Computes once for this comparison and all that are derived from it. The key must name all the inputs."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    def parts(self, progress: Progress) -> dict[str, dict[str, Signal]]:
        """For each scored stem, its reference and the three parts that the SI scores weigh, which add up to the stem.

        The gains are fitted on the spans; the signals cover the whole file.
        """
        sources, products = [self._sum(group) for group in self.sources], self.products(progress).sum(axis=0)
        count, parts = len(sources), {}
        gains = projection_filters(products[:count, :count, None], products[:count, count:, None])[..., 0]
        for column, (stem, target) in enumerate(zip(self.scored, self.targets, strict=True)):
            gain = float(products[target, count + column] / (products[target, target] or 1))
            leaks = gains[:, column] - gain * (np.arange(count) == target)
            remainder = Sum([self.stems[stem], *sources], [1.0, *(-gains[:, column]).tolist()])
            signals = (sources[target], Sum([sources[target]], [gain]), Sum(sources, leaks.tolist()), remainder)
            parts[stem] = dict(zip(PARTS, signals, strict=True))
        return parts

    @property
    def _audio_key(self) -> str:
        keys = [signal.key for signal in (*self.references.values(), *self.stems.values())]
        return content_key(keys, self.spans, self.frame)

    def _mixed(self) -> Signal:
        return self.mixture or self._sum(tuple(self.references))

    def _sum(self, group: tuple[str, ...]) -> Signal:
        return self.references[group[0]] if len(group) == 1 else Sum([self.references[key] for key in group])

    def _cut(self, signal: Signal) -> Signal:
        return Spliced(signal, self.spans) if self.spans else signal
