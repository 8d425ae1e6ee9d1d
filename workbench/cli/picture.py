"""`stem-workbench picture`."""

import argparse
from pathlib import Path

from workbench.cli.common import declare_output, declare_settings, declare_times, declare_track, describe
from workbench.cli.run import Terminal
from workbench.spectrograms.figure import SUFFIXES
from workbench.spectrograms.settings import DEFAULT_VIEW
from workbench.tasks.picture import draw_file, view_with


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT")
    declare_track(parser)
    declare_settings(parser)
    declare_times(parser)
    declare_output(parser, "OUT", " or ".join(SUFFIXES))
    parser.epilog = f"settings, at their defaults:\n{describe(DEFAULT_VIEW)}"


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    view = view_with(dict(options.set))
    times_s = (options.start, options.stop)
    with terminal.song(options.input):
        draw_file(options.input, options.track, view, times_s, options.output, options.overwrite, terminal)
        terminal.written([options.output])
