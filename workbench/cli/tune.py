"""`stem-workbench tune`."""

import argparse
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from workbench.cli.arguments import declare_overwrite, seconds
from workbench.cli.chains import chosen_chain, declare_chain
from workbench.cli.common import decoded, progress_bar, require_free
from workbench.cli.pairs import by_name, chosen_pairs, declare_references, say_unread_tracks
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.engine import Engine
from workbench.evaluation.named import require_alike
from workbench.evaluation.pairing import pairs_by_key
from workbench.evaluation.renditions import reference_names, stem_names
from workbench.evaluation.score_text import decimals_to_tell_apart, score_text
from workbench.evaluation.tuning.search import main_parameters, tunable
from workbench.evaluation.tuning.tuner import JUDGED_S, Tuner, TuningSong
from workbench.project.model import Project
from workbench.project.recipes import save_recipe
from workbench.project.songs import song_name, songs_in
from workbench.project.stem_files import sources_for_opening, stem_sources
from workbench.project.steps import MIXTURE, Source, Step
from workbench.project.storage import is_project_file


def declare(parser: argparse.ArgumentParser) -> None:
    help = "a mixture; or a folder of stems, a .stem.mp4 or a folder of those, which bring their own references"
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=help)
    declare_references(parser, required=False)
    declare_chain(parser)
    help = "a parameter to search; by default those that the window's Auto-tune searches"
    parser.add_argument("--vary", action="append", default=[], metavar="KEY", help=help)
    help = f"how much of each song is judged, in excerpts; default: {JUDGED_S:g}, inf for all"
    parser.add_argument("--seconds", type=seconds, default=JUDGED_S, help=help)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="RECIPE", help="a .json file")
    declare_overwrite(parser)


def run(options: argparse.Namespace) -> int:
    chain, recipe_files = chosen_chain(options)
    if not is_project_file(options.output):
        raise WorkbenchError(f"{shown(options.output)} would not open as a recipe: end its name with .json")
    if not 0.1 <= options.seconds <= math.inf:
        raise WorkbenchError(f"--seconds must be at least 0.1, not {options.seconds:g}")
    inputs = [*options.inputs, *recipe_files, *filter(None, [options.references])]
    require_free([options.output], inputs, options.overwrite)
    plan = _plan(chain, options.vary)
    with ExitStack() as files:
        songs = [_song(sources, chain, options, files) for sources in _sources(options)]
        for step, names in plan:
            with progress_bar(f"Tuning {step.separator.name}") as progress:
                tuner = Tuner(songs, step.id, progress, options.seconds)
                aims, best = Counter(tuner.aims), tuner.tune(names)
            chain = chain.changing_step(step.id, separator=best.separator)
            songs = [replace(song, project=replace(song.project, steps=chain.steps)) for song in songs]
            settings = " ".join(f"{name}={getattr(best.separator, name)}" for name in names)
            decimals = decimals_to_tell_apart(tuner.first.score_db, best.score_db)
            before, after = (score_text(trial.score_db, decimals) for trial in (tuner.first, best))
            print(f"{step.separator.name}: {settings}: mean SI-SDR {before} -> {after} dB")
            for aim, count in aims.most_common():
                print(f"  for {shown(aim)}" + f" in {count} song(s)" * (len(songs) > 1))
            for note in tuner.notes:
                print(f"  {shown(note)}")
    save_recipe(options.output, options.output.stem, f"Tuned for SI-SDR on {len(songs)} song(s).", chain)
    print(shown(options.output))
    return 0


def _plan(chain: Project, varied: Sequence[str]) -> list[tuple[Step, list[str]]]:
    """The steps, in order, each with its parameters to search."""
    steps = [step for step in chain.steps if not step.bypassed]
    known = list(dict.fromkeys(name for step in steps for name in tunable(step.separator)))
    listed = ", ".join(known) or "none"
    for name in varied:
        if name not in known:
            raise WorkbenchError(f"{name!r} cannot be tuned; these can: {listed}")
    own = [[n for n in tunable(s.separator) if n in varied] if varied else main_parameters(s.separator) for s in steps]
    if not any(own):
        raise WorkbenchError(f"there is nothing to tune by default; --vary can name: {listed}")
    return [(step, names) for step, names in zip(steps, own, strict=True) if names]


def _sources(options: argparse.Namespace) -> Iterator[tuple[Source, ...]]:
    """Each song's mixture, if it has one, and references."""
    paths = [song for path in options.inputs for song in songs_in(path).values() or [path]]
    songs = songs_in(options.references) if options.references else {}
    for path in paths:
        sources, name = sources_for_opening([path]), song_name(path)
        if options.references:
            if (songs or len(paths) > 1) and name not in songs:
                raise WorkbenchError(f"{shown(path)}: {shown(options.references)} has no song called {name!r}")
            mixture = [source for source in sources if source.id == MIXTURE]
            sources = (*mixture, *stem_sources([songs.get(name, options.references)], "reference", mixture))
        if not by_name([source for source in sources if source.role == "reference"]):
            raise WorkbenchError(f"{shown(path)} comes without references; name them with --references")
        yield sources


def _song(sources: tuple[Source, ...], chain: Project, options: argparse.Namespace, files: ExitStack) -> TuningSong:
    say_unread_tracks(sources)
    signals = files.enter_context(decoded(sources))
    require_alike({shown(source.path): signals[source.id] for source in sources})
    project = Project(sources).with_recipe(chain)
    if options.pair:
        rendition = Engine(0).render(project, signals)
        rendition.require_complete()
        pairs = pairs_by_key(reference_names(rendition), stem_names(rendition), chosen_pairs(options))
        for stem, references in pairs.items():
            project = project.pairing(stem, references)
    return TuningSong(project, signals)
