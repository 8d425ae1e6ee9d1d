"""`stem-workbench score`."""

import argparse
from pathlib import Path

from workbench.cli.common import Once, chosen_pairs, declare_references
from workbench.cli.run import Terminal
from workbench.cli.score_formats import as_csv, as_json, as_table
from workbench.evaluation.measures import VARIANTS
from workbench.tasks.score import FolderScorer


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


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    scorer = FolderScorer(chosen_pairs(options), options.metrics, terminal, options.bounds, options.trim)
    rows, many_songs = scorer.score(options.references, options.estimates)
    if rows:
        print(options.format(rows, many_songs))
