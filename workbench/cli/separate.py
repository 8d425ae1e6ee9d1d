"""`stem-workbench separate`."""

import argparse
from pathlib import Path

from workbench.cli.chains import chosen_chain, declare_chain
from workbench.cli.common import (
    chosen_destination,
    declare_mixes,
    declare_output,
    declare_practice,
    declare_stem_files,
    declare_track,
)
from workbench.cli.run import Terminal
from workbench.core.messages import shown
from workbench.project.practice import AS_RECORDED
from workbench.tasks.separate import FOLDER_FOR_EACH_SONG, Batch


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="an audio file, or a folder of songs")
    declare_chain(parser)
    help = "strokes that move sound between the stems, by their names: a JSON list, as the manual describes"
    parser.add_argument("--edits", default="[]", metavar="JSON", help=help)
    declare_output(parser, "DIR", "writes DIR/<song>/<stem>.wav")
    declare_stem_files(parser, FOLDER_FOR_EACH_SONG)
    declare_mixes(parser)
    help = "the inputs are one recording, a file for each microphone; its folder is named after the first"
    parser.add_argument("--microphones", action="store_true", help=help)
    declare_track(parser)
    declare_practice(parser, "default: as recorded")


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    chain, destination = chosen_chain(options, terminal).with_edits(options.edits), chosen_destination(options)
    practice = AS_RECORDED.overridden(options.speed, options.semitones)
    batch = Batch(chain, destination, terminal, options.content, options.track, options.extras, practice)
    separate = batch.separate_recording if options.microphones else batch.separate
    for song, exported in separate(options.inputs):
        terminal.written(exported.paths, (f"{shown(song.path)}: {notice}" for notice in exported.notices))
