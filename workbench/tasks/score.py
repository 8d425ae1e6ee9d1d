"""Scores stems against references, from arrays or from folders. Nothing is resampled, cut or padded unasked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.arrays import Progress, no_progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.signals import Signal
from workbench.evaluation.comparison import Comparison
from workbench.evaluation.flags import Flag, flags_of
from workbench.evaluation.measures import METRICS, check_metrics, measure
from workbench.evaluation.metrics.bss_eval import best_pairs, bss_eval_tables, scale_invariant_tables
from workbench.evaluation.pairing import pairs_by_key
from workbench.project.songs import song_name, songs_in
from workbench.project.stem_files import sources_for_opening, stem_sources
from workbench.project.steps import MIXTURE, Source
from workbench.tasks.opening import decoded, report_unread_tracks
from workbench.tasks.reporter import Reporter

NamedPairs = Mapping[str, Sequence[str]]
"""For a stem's name, the names of the references whose sum it should be."""


class StemScores(dict[str, float]):
    """One stem's scores, by metric."""

    def __init__(self, scores: Mapping[str, float], references: tuple[str, ...], flags: tuple[Flag, ...] = ()) -> None:
        super().__init__(scores)
        self.references = references
        """The references whose sum the stem was scored against."""
        self.flags = flags
        """Reasons to doubt the scores, or why there are none."""


def require_alike(signals: Mapping[str, Signal], any_length: bool = False) -> None:
    """Refuse signals that differ in rate, channels or length. The keys describe them to the user."""
    (first_name, first), *others = signals.items()
    for name, signal in others:
        for unit, own, expected in (
            ("samples a second", signal.rate, first.rate),
            ("channel(s)", signal.channels, first.channels),
            ("samples", first.length if any_length else signal.length, first.length),
        ):
            if own != expected:
                raise WorkbenchError(f"{name} has {own} {unit}, but {first_name} has {expected}")


def compare_named(references: Mapping[str, Signal], stems: Mapping[str, Signal], pairs: NamedPairs) -> Comparison:
    """Compare signals over the length that all of them share. Pass them through `require_alike` first."""
    chosen = pairs_by_key({name: name for name in references}, {name: name for name in stems}, pairs)
    shared_length = min(signal.length for signal in (*references.values(), *stems.values()))
    return Comparison(references, stems, chosen, spans=((0, shared_length),))


def matched(comparison: Comparison, metric: str, progress: Progress) -> Comparison:
    """Pair stems and references one to one, whatever their names, for the best mean "si_sdr" or "sir"."""
    references, stems = list(comparison.references), list(comparison.stems)
    if metric not in ("si_sdr", "sir"):
        raise WorkbenchError(f'match must be "si_sdr" or "sir", not {metric!r:.60}')
    if metric == "sir" and len(references) > 1:  # With one reference, nothing interferes, and there is no SIR.
        merit = bss_eval_tables(list(comparison.references.values()), list(comparison.stems.values()), progress)[1]
    else:
        merit = scale_invariant_tables(comparison.all_products(progress).sum(axis=0), len(references))[0]
    pairs = {stems[column]: (references[row],) for row, column in zip(*best_pairs(merit), strict=True)}
    return replace(comparison, pairs={stem: pairs.get(stem, ()) for stem in stems})


def stem_scores(comparison: Comparison, metrics: Sequence[str] | None, progress: Progress) -> dict[str, StemScores]:
    """Score the stems of a comparison that is paired."""
    table = measure(comparison, metrics, progress)
    flags = flags_of(comparison, no_progress)
    return {stem: StemScores(table[stem], comparison.pairs[stem], flags[stem]) for stem in comparison.stems}


def references_for(song: Path, references: Path, is_only_song: bool) -> Path:
    """Find a song's references by its name. Those of a single song serve a song that comes alone under any name."""
    name, songs = song_name(song), songs_in(references)
    if name in songs:
        return songs[name]
    if not songs and (is_only_song or name == song_name(references)):
        return references
    raise WorkbenchError(f"{shown(references)} has no song called {name!r}")


def by_name(sources: Sequence[Source]) -> dict[str, Source]:
    named: dict[str, Source] = {}
    for source in sources:
        if (other := named.setdefault(source.name, source)) is not source:
            raise WorkbenchError(f"{shown(other.path)} and {shown(source.path)} would both be the stem {source.name!r}")
    return named


@dataclass(frozen=True)
class Row:
    song: str
    stem: str
    references: tuple[str, ...]
    kind: str
    """What was scored: "stem", "floor" or "ceiling"."""
    scores: Mapping[str, float]
    flags: tuple[Flag, ...] = ()
    counts: Mapping[str, int] | None = None
    """In a row of medians, the number of songs behind each."""


@dataclass(frozen=True)
class FolderScorer:
    """Scores the stems of one song, or a folder of songs, against references that are laid out alike."""

    pairs: NamedPairs
    metrics: Sequence[str] | None
    reporter: Reporter
    bounds: bool = False
    """Whether each stem also gets the floor of the mixture and the ceiling of an oracle mask."""
    trim: bool = False

    def score(self, references: Path, estimates: Path) -> tuple[list[Row], bool]:
        """Return the rows, and whether `estimates` is a folder of songs."""
        check_metrics(self.metrics or list(METRICS))
        songs = songs_in(estimates)
        if not songs:
            return self._score_song(references_for(estimates, references, is_only_song=True), estimates), False
        if unscored := set(songs_in(references) or [song_name(references)]) - set(songs):
            self.reporter.notice(f"{len(unscored)} song(s) have references but no estimates, such as {min(unscored)!r}")
        rows: list[Row] = []
        for song in songs.values():
            with self.reporter.song(song):
                rows += self._score_song(references_for(song, references, is_only_song=False), song)
        return rows, True

    def _score_song(self, references: Path, estimates: Path) -> list[Row]:
        song = song_name(estimates)
        true = by_name(stem_sources([references], "reference", ()))
        given = by_name(stem_sources([estimates], "imported", ()))
        sources = [*true.values(), *given.values()]
        if self.bounds:
            sources += [source for source in sources_for_opening([references]) if source.id == MIXTURE]
        report_unread_tracks(sources, self.reporter)
        with decoded(sources, self.reporter) as signals, self.reporter.phase(f"Scoring {shown(song)}") as progress:
            require_alike({shown(source.path): signals[source.id] for source in sources}, self.trim)
            true_signals = {name: signals[source.id] for name, source in true.items()}
            given_signals = {name: signals[source.id] for name, source in given.items()}
            comparison = compare_named(true_signals, given_signals, self.pairs)
            return self._rows(song, replace(comparison, mixture=signals.get(MIXTURE)).paired(no_progress), progress)

    def _rows(self, song: str, comparison: Comparison, progress: Progress) -> list[Row]:
        kinds = {"stem": comparison}
        if self.bounds:
            kinds |= {"floor": comparison.floor(), "ceiling": comparison.ceiling()}
        tables = {
            kind: measure(compared, self.metrics, part_of(progress, number / len(kinds), (number + 1) / len(kinds)))
            for number, (kind, compared) in enumerate(kinds.items())
        }
        flags = flags_of(comparison, no_progress)
        return [
            Row(song, stem, comparison.pairs[stem], kind, table[stem], flags[stem] if kind == "stem" else ())
            for stem in comparison.stems
            for kind, table in tables.items()
            if stem in table
        ]
