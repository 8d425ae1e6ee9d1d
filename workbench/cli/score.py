"""`stem-workbench score`."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.cli.common import decoded, progress_bar
from workbench.cli.pairs import Once, by_name, chosen_pairs, declare_references, say_unread_tracks
from workbench.cli.run import say, say_about
from workbench.cli.score_formats import Row, as_csv, as_json, as_table
from workbench.core.arrays import no_progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.evaluation.flags import flags_of
from workbench.evaluation.measures import METRICS, VARIANTS, check_metrics, measure
from workbench.evaluation.named import compare_named, require_alike
from workbench.project.songs import song_name, songs_in
from workbench.project.stem_files import sources_for_opening, stem_sources
from workbench.project.steps import MIXTURE


def declare(parser: argparse.ArgumentParser) -> None:
    declare_references(parser, required=True)
    parser.add_argument(
        "--estimates", required=True, action=Once, type=Path, metavar="DIR", help="the stems to score, laid out alike"
    )
    parser.add_argument("--metrics", action="extend", type=_listed, metavar="KEY,KEY", help="default: all")
    parser.add_argument("--bounds", action="store_true", help="also score the mixture (floor) and an oracle (ceiling)")
    parser.add_argument("--trim", action="store_true", help="where lengths differ, score what all files share")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", dest="format", action="store_const", const=as_json, default=as_table, help="as JSON")
    formats.add_argument("--csv", dest="format", action="store_const", const=as_csv, help="as CSV")
    lines = (f"  {variant.title:<22}{', '.join(variant.labels)}" for variant in VARIANTS.values())
    parser.epilog = "metrics:\n" + "\n".join(lines)


def _listed(text: str) -> list[str]:
    return [key.strip() for key in text.split(",")]


def run(options: argparse.Namespace) -> int:
    check_metrics(options.metrics or list(METRICS))
    pairs = chosen_pairs(options)
    references, estimates = songs_in(options.references), songs_in(options.estimates)
    if not estimates:
        name = song_name(options.estimates)
        if references and name not in references:
            raise WorkbenchError(f"{shown(options.references)} holds songs, but none is called {name!r}")
        song = _score(name, references.get(name, options.references), options.estimates, pairs, options)
        print(options.format(song, False))
        return 0
    references = references or {song_name(options.references): options.references}
    if unscored := references.keys() - estimates.keys():
        say(f"{len(unscored)} song(s) have references but no estimates, such as {min(unscored)!r}")
    rows, failures = list[Row](), 0
    for name, folder in estimates.items():
        try:
            if name not in references:
                raise WorkbenchError(f"{shown(options.references)} has no song called {name!r}")
            rows += _score(name, references[name], folder, pairs, options)
        except WorkbenchError as error:
            failures += 1
            say_about(folder, error)
    if rows:
        print(options.format(rows, True))
    return int(failures > 0)


def _score(
    song: str, references: Path, estimates: Path, pairs: Mapping[str, Sequence[str]], options: argparse.Namespace
) -> Sequence[Row]:
    wanted = by_name(stem_sources([references], "reference", ()))
    given = by_name(stem_sources([estimates], "imported", ()))
    opened = sources_for_opening([references]) if options.bounds else ()
    sources = [*wanted.values(), *given.values(), *(source for source in opened if source.id == MIXTURE)]
    say_unread_tracks(sources)
    with decoded(sources) as signals, progress_bar(f"Scoring {shown(song)}") as progress:
        require_alike({shown(source.path): signals[source.id] for source in sources}, options.trim)
        true, stems = ({name: signals[source.id] for name, source in named.items()} for named in (wanted, given))
        comparison = replace(compare_named(true, stems, pairs), mixture=signals.get(MIXTURE))
        kinds = {"stem": comparison.paired(no_progress)}
        flags = flags_of(kinds["stem"], no_progress)
        if options.bounds:
            kinds |= {"floor": kinds["stem"].floor(), "ceiling": kinds["stem"].ceiling()}
        tables = {
            kind: measure(entry, options.metrics, part_of(progress, number / len(kinds), (number + 1) / len(kinds)))
            for number, (kind, entry) in enumerate(kinds.items())
        }
    return [
        Row(song, stem, kinds["stem"].pairs[stem], kind, table[stem], flags[stem] if kind == "stem" else ())
        for stem in stems
        for kind, table in tables.items()
        if stem in table
    ]
