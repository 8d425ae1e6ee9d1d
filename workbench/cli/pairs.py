"""What `score` and `tune` share: the options that name references, and reading them."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workbench.cli.run import say
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.project.stem_files import unread_tracks_notice
from workbench.project.steps import Source


class Once(argparse.Action):
    """Refuses a second value, where argparse would drop the first without a word."""

    def __call__(
        self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        if getattr(options, self.dest) is not None:
            parser.error(f"{flag} is given twice; run the command once for each")
        setattr(options, self.dest, value)


def declare_references(parser: argparse.ArgumentParser, required: bool) -> None:
    help = "the true stems: a folder, a .stem.mp4, or a folder with one of those for each song"
    parser.add_argument("--references", required=required, action=Once, type=Path, metavar="DIR", help=help)
    parser.add_argument(
        "--pair",
        action="append",
        default=[],
        type=_pair,
        metavar="STEM=A+B",
        help="the references whose sum a stem should be; other stems pair by name, or else one to one",
    )


def _pair(text: str) -> tuple[str, list[str]]:
    stem, equals, references = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected STEM=REFERENCE[+REFERENCE]..., not {text!r}")
    return stem.strip(), [name.strip() for name in references.split("+") if name.strip()]


def chosen_pairs(options: argparse.Namespace) -> dict[str, list[str]]:
    pairs: dict[str, list[str]] = {}
    for stem, references in options.pair:
        if stem in pairs:
            raise WorkbenchError(f"--pair names {stem!r} twice; for a sum of references, write --pair {stem}=A+B")
        pairs[stem] = references
    return pairs


def say_unread_tracks(sources: Sequence[Source]) -> None:
    for notice in filter(None, map(unread_tracks_notice, sources)):
        say(notice)


def by_name(sources: Sequence[Source]) -> dict[str, Source]:
    named: dict[str, Source] = {}
    for source in sources:
        if (other := named.setdefault(source.name, source)) is not source:
            raise WorkbenchError(f"{shown(other.path)} and {shown(source.path)} would both be the stem {source.name!r}")
    return named
