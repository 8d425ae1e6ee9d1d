"""`stem-workbench virtual-room`."""

import argparse
from pathlib import Path

from workbench.cli.common import declare_settings, describe
from workbench.cli.run import Terminal
from workbench.spatial.virtual_room import VirtualRoom
from workbench.tasks.virtual_room import record_files


def declare(parser: argparse.ArgumentParser) -> None:
    help = "audio files, a folder of stems or a .stem.mp4; they stand from left to right"
    parser.add_argument("stems", nargs="+", type=Path, metavar="STEM", help=help)
    declare_settings(parser)
    help = "a folder without audio, which gets mixture.wav and each stem as the microphones hear it"
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help=help)
    parser.epilog = f"settings, at their defaults:\n{describe(VirtualRoom())}"


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    exported = record_files(VirtualRoom().changed(dict(options.set)), options.stems, options.output, terminal)
    terminal.written(exported.paths, exported.notices)
