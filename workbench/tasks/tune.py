"""Tunes a whole chain, step by step, for the best mean SI-SDR over one or more songs."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.signals import Signal
from workbench.evaluation.pairing import pairs_by_key
from workbench.evaluation.renditions import reference_names, stem_names
from workbench.evaluation.tuning.search import main_parameters, tunable
from workbench.evaluation.tuning.tuner import JUDGED_S, Tuner, TuningSong, with_tuned
from workbench.project.model import Project
from workbench.project.recipes import save_recipe
from workbench.project.regions import require_span
from workbench.project.songs import songs_in
from workbench.project.stem_files import sources_for_opening, stem_sources
from workbench.project.steps import MIXTURE, Source, Span, Step
from workbench.project.storage import is_project_file
from workbench.tasks.chains import Chain
from workbench.tasks.opening import decoded, named_references, report_unread_tracks
from workbench.tasks.projects import complete_rendition
from workbench.tasks.reporter import Reporter
from workbench.tasks.score import NamedPairs, by_name, references_for, require_alike


@dataclass(frozen=True)
class TunedStep:
    method: str
    settings: Mapping[str, Any]
    """The best value of each parameter that was searched."""
    before_db: float
    after_db: float
    aims: Counter[str]
    """The pairs that were judged, in words, with the number of songs that had them."""
    notes: Sequence[str]
    """Reasons to doubt the result."""


@dataclass(frozen=True)
class Tuned:
    recipe: Project
    """The chain with the best settings. `workbench.separate` takes it as its method."""
    steps: tuple[TunedStep, ...]
    song_count: int

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the recipe to a .json file."""
        path = Path(path)
        require_recipe_name(path)
        save_recipe(path, path.stem, f"Tuned for SI-SDR on {self.song_count} song(s).", self.recipe)


def require_recipe_name(path: Path) -> None:
    if not is_project_file(path):
        raise WorkbenchError(f"{shown(path)} would not open as a recipe: end its name with .json")


class ChainTuner:
    """Its methods yield the result so far after each step that they have tuned."""

    def __init__(
        self,
        chain: Chain,
        vary: Sequence[str],
        pairs: NamedPairs,
        seconds: float | None,
        reporter: Reporter,
        span: Span | None = None,
    ) -> None:
        """`vary` holds keys, or STEP.KEY for one step alone. `seconds` is how much of each song is judged.

        With a `span`, only that is judged, and the best settings become a region there.
        """
        if span:
            require_span(span)
        self._span = span
        seconds = JUDGED_S if seconds is None else seconds
        if not seconds >= 0.1:
            raise WorkbenchError(f"seconds must be at least 0.1, not {seconds:g}")
        self._recipe = chain.recipe
        self._plan = _plan(chain, vary)
        self._pairs = pairs
        self._seconds = seconds
        self._reporter = reporter

    def tune_files(self, inputs: Sequence[Path], references: Path | None) -> Iterator[Tuned]:
        """Each input is a song or a folder of songs. Without `references`, they must bring their own."""
        paths = [song for path in inputs for song in songs_in(path).values() or [path]]
        with ExitStack() as open_files:
            songs = []
            for path in paths:
                sources = _song_sources(path, references, is_only_song=len(paths) == 1)
                report_unread_tracks(sources, self._reporter)
                signals = open_files.enter_context(decoded(sources, self._reporter))
                require_alike({shown(source.path): signals[source.id] for source in sources})
                songs.append(self._song(sources, signals))
            yield from self._tune(songs)

    def tune_signals(self, mixture: Signal, references: Mapping[str, Signal]) -> Iterator[Tuned]:
        require_alike({"the audio": mixture} | {f"the reference {name!r}": each for name, each in references.items()})
        sources, signals = named_references(references)
        return self._tune([self._song(sources, {MIXTURE: mixture, **signals})])

    def _song(self, sources: Sequence[Source], signals: Mapping[str, Signal]) -> TuningSong:
        project = Project(tuple(sources)).with_recipe(self._recipe)
        if self._pairs:
            rendition = complete_rendition(project, signals, self._reporter)
            for stem, references in pairs_by_key(
                reference_names(rendition), stem_names(rendition), self._pairs
            ).items():
                project = project.pairing(stem, references)
        if not self._span:
            return TuningSong(project, signals)
        mixture = complete_rendition(replace(project, steps=()), signals, self._reporter).mixture
        start, stop = (min(round(edge * mixture.rate), mixture.length) for edge in self._span)
        if start >= stop:
            raise WorkbenchError(f"the span holds no sound: the audio ends at {mixture.length / mixture.rate:g} s")
        return TuningSong(project, signals, (start, stop))

    def _tune(self, songs: Sequence[TuningSong]) -> Iterator[Tuned]:
        tuned = Tuned(self._recipe, (), len(songs))
        for step, keys in self._plan:
            with self._reporter.phase(f"Tuning {step.separator.name}") as progress:
                tuner = Tuner(songs, step.id, progress, self._seconds, self._span)
                best = tuner.tune(keys)
            settings = {key: getattr(best.separator, key) for key in keys}
            aims = Counter(tuner.aims)
            outcome = TunedStep(step.separator.name, settings, tuner.first.score_db, best.score_db, aims, tuner.notes)
            recipe = with_tuned(tuned.recipe, step.id, self._span, best.separator)
            songs = [
                replace(song, project=with_tuned(song.project, step.id, self._span, best.separator)) for song in songs
            ]
            tuned = replace(tuned, recipe=recipe, steps=(*tuned.steps, outcome))
            yield tuned


def _plan(chain: Chain, vary: Sequence[str]) -> list[tuple[Step, list[str]]]:
    """Return the steps to tune, in order, each with its parameters to search."""
    steps = [step for step in chain.recipe.steps if not step.bypassed]
    candidates = [(step, key) for step in steps for key in tunable(step.separator)]
    listed = ", ".join(dict.fromkeys(key for _, key in candidates)) or "none"
    chosen = []
    for name in vary:
        wanted = [chain.step_and_key(name)] if "." in name else [(step, name) for step in steps]
        if not any(entry in candidates for entry in wanted):
            raise WorkbenchError(f"{name!r} cannot be tuned; these can: {listed}")
        chosen += wanted
    plan = []
    for step in steps:
        named = [key for key in tunable(step.separator) if (step, key) in chosen]
        if keys := named if vary else main_parameters(step.separator):
            plan.append((step, keys))
    if not plan:
        raise WorkbenchError(f"there is nothing to tune by default; these can be varied: {listed}")
    return plan


def _song_sources(path: Path, references: Path | None, is_only_song: bool) -> tuple[Source, ...]:
    """Return the song's mixture, if it has one, and its references."""
    sources = sources_for_opening([path])
    if references:
        mixture = [source for source in sources if source.id == MIXTURE]
        sources = (*mixture, *stem_sources([references_for(path, references, is_only_song)], "reference", mixture))
    if not by_name([source for source in sources if source.role == "reference"]):
        raise WorkbenchError(f"{shown(path)} comes without references; name them with --references")
    return sources
