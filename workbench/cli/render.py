"""`stem-workbench render`."""

import argparse
from pathlib import Path

from workbench.cli.common import (
    chosen_destination,
    declare_mixes,
    declare_output,
    declare_practice,
    declare_stem_files,
    declare_times,
)
from workbench.cli.run import Terminal
from workbench.tasks.render import render_project


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT")
    declare_output(parser, "DIR", "writes DIR/<stem>.wav, DIR/mix.wav, DIR/karaoke.wav or DIR/binaural.wav")
    declare_stem_files(parser, "{stem}")
    declare_mixes(parser, binaural=True)
    declare_times(parser)
    declare_practice(parser, "by default a mix has the project's, and stems stay as recorded")


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    times_s = (options.start, options.stop)
    exported = render_project(
        options.project,
        chosen_destination(options),
        terminal,
        options.content,
        options.extras,
        times_s,
        options.speed,
        options.semitones,
    )
    terminal.written(exported.paths, exported.notices)
