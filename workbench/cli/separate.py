"""`stem-workbench separate`."""

import argparse
from pathlib import Path

from workbench.cli.chains import chosen_chain, declare_chain
from workbench.cli.common import declare_output, declare_stem_files, declare_track
from workbench.cli.run import Terminal
from workbench.io.encoding.encoder import FORMATS
from workbench.tasks.separate import Batch


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="an audio file, or a folder of songs")
    declare_chain(parser)
    declare_output(parser, "DIR", "writes DIR/<song>/<stem>.wav")
    declare_stem_files(parser)
    help = "the inputs are one recording, a file for each microphone; its folder is named after the first"
    parser.add_argument("--microphones", action="store_true", help=help)
    declare_track(parser)


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    chain, format = chosen_chain(options, terminal), FORMATS[options.format]
    batch = Batch(chain, options.output, format, terminal, options.track, options.extras, options.overwrite)
    separate = batch.separate_recording if options.microphones else batch.separate
    for exported in separate(options.inputs):
        terminal.written(exported.paths)
