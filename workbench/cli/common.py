"""What several commands do alike."""

import argparse
import json
import sys
import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from workbench.cli.run import say
from workbench.core.arrays import Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.core.parameters import Parameters
from workbench.engine.library import Library
from workbench.engine.signals import Signal
from workbench.io.decoding.tracks import chosen_stream
from workbench.project.stem_files import unread_tracks_notice
from workbench.project.steps import Source
from workbench.tasks.export import existing, refuse_to_replace


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Shown on a terminal once the work has taken half a second."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=1.0, delay=0.5, leave=False, bar_format="{l_bar}{bar}| {remaining}") as bar:
        yield lambda fraction: bar.update(fraction - bar.n)


def declare_track(parser: argparse.ArgumentParser) -> None:
    help = "the audio track to read, counted from 1; default: the one that a player would choose"
    parser.add_argument("--track", type=int, metavar="N", help=help)


def on_track(source: Source, track: int | None = None) -> Source:
    """The source with this track of its file. Without a choice, the default is taken, and any others are named."""
    source = replace(source, stream=chosen_stream(source.path, track))
    if track is None and (notice := unread_tracks_notice(source)):
        say(notice)
    return source


@contextmanager
def decoded(sources: Sequence[Source]) -> Iterator[dict[str, Signal]]:
    with closing(Library()) as library:
        with progress_bar(f"Reading {shown(sources[0].path.name)}") as progress:
            notices = library.finish(sources, progress)
        for notice in notices:
            say(notice)
        yield library.signals(sources)


def require_free(targets: Collection[Path], inputs: Collection[Path], overwrite: bool) -> None:
    refuse_to_replace(inputs, targets)
    if not overwrite and (taken := existing(targets)):
        raise WorkbenchError(f"{shown(taken[0])} already exists; add --overwrite to replace it.")


def entries(defaults: Parameters) -> Iterator[tuple[str, str, str, str]]:
    """Each parameter's name, default, permitted values and help."""
    for name, parameter in defaults.declared().items():
        value = getattr(defaults, name)
        default = f"{value:g}" if isinstance(value, float) else value if isinstance(value, str) else json.dumps(value)
        needs = [f"{other}={' or '.join(map(str, values)).lower()}" for other, values in parameter.when.items()]
        yield name, default, parameter.domain() + (f"; with {' and '.join(needs)}" if needs else ""), parameter.help


def describe(defaults: Parameters) -> str:
    lines = []
    for name, default, domain, help in entries(defaults):
        lines.append(f"  {name}={default}   ({domain})")
        lines += textwrap.wrap(help, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines)
