"""`stem-workbench render`."""

import argparse
from pathlib import Path

from workbench.cli.common import declare_output, declare_stem_files, declare_times
from workbench.cli.run import Terminal
from workbench.io.encoding.encoder import FORMATS
from workbench.tasks.render import render_project


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT")
    declare_output(parser, "DIR", "writes DIR/<stem>.wav, DIR/mix.wav or DIR/binaural.wav")
    content = parser.add_mutually_exclusive_group()
    help = "the stems through their gains, mutes and solos, in one file"
    content.add_argument("--mix", dest="content", action="store_const", const="mix", default="stems", help=help)
    help = "that mix as it is heard from the stage"
    content.add_argument("--binaural", dest="content", action="store_const", const="binaural", help=help)
    declare_stem_files(parser)
    declare_times(parser)


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    format = FORMATS[options.format]
    times_s = (options.start, options.stop)
    exported = render_project(
        options.project, options.output, format, terminal, options.content, options.extras, times_s, options.overwrite
    )
    terminal.written(exported.paths, exported.notices)
