"""Auto-tune and sweeps: one step's settings, judged by the mean SI-SDR of the stems of one or more songs."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Number
from workbench.dsp.excerpts import excerpt_spans
from workbench.engine.cache import Share
from workbench.engine.engine import Engine
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Signal
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.flags import flags_of
from workbench.evaluation.meanings import Meaning, meaning_of, plain_name
from workbench.evaluation.measures import SCALE_INVARIANT
from workbench.evaluation.metrics.bss_eval import LIMIT_DB
from workbench.evaluation.renditions import against_references
from workbench.evaluation.signals import Spans
from workbench.evaluation.tuning.search import Changes, main_parameters, scale_of, scan_values, search
from workbench.methods.contract import Separator
from workbench.project.model import Project
from workbench.project.regions import differences, settings_in, with_settings
from workbench.project.steps import Span

JUDGED_S = 24.0
_EXCERPT_S = 6.0
_SWEEP_POINTS = 25
# Less than this is not worth moving a slider for.
_MIN_GAIN_DB = 0.001
# Blind methods number their sources in an order that means nothing, and differs from song to song.
_BLIND_SOURCE = re.compile(r"source-\d+")


@dataclass(frozen=True, eq=False)
class TuningSong:
    project: Project
    sources: Mapping[str, Signal]
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class Candidate:
    separator: Separator
    score_db: float


def excerpts(start: int, stop: int, rate: int, seconds: float) -> Spans:
    """The span, or if it is longer than `seconds`, that much from evenly spread places in it."""
    if stop - start <= seconds * rate:
        return ((start, stop),)
    count = math.ceil(seconds / _EXCERPT_S)
    return tuple(excerpt_spans(start, stop, count, max(1, int(seconds * rate / count)), "centred"))


def with_tuned(project: Project, step_id: str, region: Span | None, found: Separator) -> Project:
    """Put the settings that a search has found in the place of those that it began with."""
    step = project.step(step_id)
    changes = differences(settings_in(step, region), found)
    return project.replacing_step(with_settings(step, region, changes)) if changes else project


def _reference_names(comparison: Comparison) -> frozenset[str]:
    return frozenset(plain_name(comparison.name(key)) for key in comparison.references)


def _named_pairs(comparison: Comparison) -> frozenset[tuple[str, frozenset[str]]]:
    """The anonymous stems with the names of their references, in a form that is equal from song to song."""
    return frozenset(
        (stem, frozenset(plain_name(comparison.name(key)) for key in comparison.pairs[stem]))
        for stem in comparison.scored
        if not _BLIND_SOURCE.fullmatch(comparison.name(stem)) and meaning_of(comparison.telling_name(stem)) == Meaning()
    )


class Tuner:
    """Tunes one step. It has an engine of its own, so that trials push nothing out of playback's cache.

    Stems keep the pairs of the first settings. If pairs could change, an easier task would pass for a better result.
    """

    def __init__(
        self,
        songs: Sequence[TuningSong],
        step_id: str,
        progress: Progress,
        seconds: float = JUDGED_S,
        region: Span | None = None,
    ) -> None:
        """With a `region`, the settings change there alone. The songs' spans should then be that region."""
        self._engine, self._step_id, self._region = Engine(Share.TUNING), step_id, region
        self._progress, self._fraction = progress, 0.0
        comparisons = self._paired_alike([self._comparison(song, seconds) for song in songs])
        self.notes = list(dict.fromkeys(note for comparison in comparisons for note in self._notes(comparison)))
        """The flags of the stems at the first settings, each with the stem's name."""
        self._judged = [
            (song, self._judged_stems(comparison)) for song, comparison in zip(songs, comparisons, strict=True)
        ]
        self._highest_hz = min(judged.rate for _, judged in self._judged) / 2
        score_db = float(np.mean([self._scores(judged).mean() for _, judged in self._judged]))
        self.first = self.best = Candidate(settings_in(songs[0].project.step(step_id), region), score_db)
        """`best` may be read from another thread while `tune` runs."""

    @property
    def aims(self) -> list[str]:
        """For each song, the pairs that are judged, such as "low = bass + drums, high = vocals"."""
        return [
            ", ".join(f"{judged.name(stem)} = {judged.listed(judged.pairs[stem])}" for stem in judged.scored)
            for _, judged in self._judged
        ]

    def tune(self, names: Sequence[str] = ()) -> Candidate:
        start = self.first.separator
        if not (names := names or main_parameters(start)):
            raise WorkbenchError(f"{start.name} has no settings to tune")
        search(start, names, self.score, self._highest_hz, self._advance)
        return self.best

    def sweep(self, name: str) -> tuple[Array, Array]:
        """Score one number over its whole range. Return its values and their scores."""
        number = self.first.separator.declared()[name]
        assert isinstance(number, Number)
        scale = scale_of(number, self._highest_hz)
        values = sorted({*scan_values(scale, _SWEEP_POINTS), min(getattr(self.first.separator, name), scale.high)})
        scores: list[float] = []
        for value in values:
            self._advance(len(scores) / len(values))
            scores.append(self.score({name: value}))
        return np.array(values), np.array(scores)

    def score(self, changes: Changes) -> float:
        """Score these changes. The result is NaN if they cannot run, or no longer make one of the paired stems."""
        separator, scores = self.first.separator.changed(changes), []
        for song, judged in self._judged:
            rendition = self._render(song, with_tuned(song.project, self._step_id, self._region, separator))
            if not set(judged.stems) <= set(rendition.lanes):
                return math.nan
            stems = {stem: rendition.signals[stem] for stem in judged.stems}
            scores.append(self._scores(Comparison(judged.references, stems, judged.pairs, spans=judged.spans)).mean())
        score_db = float(np.mean(scores))
        if score_db > self.best.score_db + _MIN_GAIN_DB:
            self.best = Candidate(separator, score_db)
        return score_db

    def _comparison(self, song: TuningSong, seconds: float) -> Comparison:
        rendition = self._render(song, song.project)
        if problem := rendition.steps[self._step_id].problem:
            raise problem
        if self._step_id not in rendition.playing:
            raise WorkbenchError("a step that is bypassed or not playing cannot be tuned")
        mixture = rendition.mixture
        comparison = against_references(rendition, excerpts(*song.span or (0, mixture.length), mixture.rate, seconds))
        if not comparison:
            raise WorkbenchError("tuning needs the song's true stems: load them as references in the Scores panel")
        return comparison

    def _paired_alike(self, comparisons: Sequence[Comparison]) -> list[Comparison]:
        """Give a stem such as `low` the same target in every song: the one that most songs would choose for it."""
        paired = [comparison.paired(self._check_cancelled) for comparison in comparisons]
        votes = Counter((_reference_names(comparison), _named_pairs(comparison)) for comparison in paired)
        alike = []
        for comparison in comparisons:
            offered = _reference_names(comparison)
            common = next(pairs for (references, pairs), _ in votes.most_common() if references == offered)
            keys = {plain_name(comparison.name(key)): key for key in comparison.references}
            # Of two references with one name, such as "vocals" and "Vox", the vote cannot say which is meant.
            is_clear = len(keys) == len(comparison.references)
            voted = {stem: tuple(keys[name] for name in names) for stem, names in common if is_clear}
            alike.append(replace(comparison, pairs={**voted, **comparison.pairs}).paired(self._check_cancelled))
        return alike

    def _notes(self, comparison: Comparison) -> list[str]:
        flags = flags_of(comparison, self._check_cancelled)
        return [f"{comparison.name(stem)}: {flag.text}" for stem in flags for flag in flags[stem]]

    def _judged_stems(self, comparison: Comparison) -> Comparison:
        """Keep only the paired stems whose references sound in the excerpts."""
        if not comparison.scored:
            reasons = " ".join(self._notes(comparison))
            raise WorkbenchError(f"there is nothing to tune for until a stem is paired with a reference. {reasons}")
        levels = np.diag(comparison.products(self._check_cancelled).sum(axis=0))[comparison.targets]
        stems = {stem: comparison.stems[stem] for stem, level in zip(comparison.scored, levels, strict=True) if level}
        if not stems:
            raise WorkbenchError("no stem is paired with a reference that sounds here, so there is nothing to tune for")
        return replace(comparison, stems=stems)

    def _scores(self, comparison: Comparison) -> Array:
        """Each stem's SI-SDR. A silent stem gets the lowest score, so that falling silent is no way out."""
        return np.nan_to_num(SCALE_INVARIANT.compute(comparison, self._check_cancelled)[0], nan=-LIMIT_DB)

    def _render(self, song: TuningSong, project: Project) -> Rendition:
        return self._engine.render(project, song.sources, self._check_cancelled)

    def _advance(self, fraction: float) -> None:
        self._fraction = fraction
        self._progress(fraction)

    def _check_cancelled(self, _: float) -> None:
        """Report the same progress again, which lets the caller cancel in the middle of a trial."""
        self._progress(self._fraction)
