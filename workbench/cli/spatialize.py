"""`stem-workbench spatialize`."""

import argparse
from pathlib import Path

from workbench.cli.common import declare_output, declare_rates, declare_settings, describe
from workbench.cli.run import Terminal
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.io.encoding.encoder import FORMATS
from workbench.project.stage import Acoustics, Place, Stage
from workbench.tasks.export import format_for
from workbench.tasks.render import spatialize_files

_PLACED = "FILE@AZIMUTH[,ELEVATION[,METRES[,WIDTH[,ORBIT]]]]"


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar=_PLACED, help="for example voice.wav@30 or drums.flac@-90,10,2")
    parser.add_argument("--hrtf", type=Path, metavar="SOFA", help="default: the bundled MIT KEMAR set")
    declare_settings(parser)
    declare_output(parser, "OUT.wav")
    parser.add_argument("--format", choices=FORMATS, help="default: by the suffix; .wav is 32-bit float")
    declare_rates(parser)
    parser.epilog = (
        "The result has the highest rate of the inputs, and outlasts the longest by the ringing of ears and room.\n\n"
        f"the numbers after @, at their defaults:\n{describe(Place())}\n\n"
        f"settings, at their defaults:\n{describe(Acoustics())}"
    )


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    placed = [_placed(text) for text in options.sources]
    stage = Stage(acoustics=Acoustics().changed(dict(options.set)), hrtf=options.hrtf)
    format = format_for(options.output, options.format, options.rate, options.bit_rate)
    exported = spatialize_files(placed, stage, options.output, format, options.overwrite, terminal)
    terminal.written(exported.paths, exported.notices)


def _placed(text: str) -> tuple[Path, Place]:
    name, _, numbers = text.rpartition("@")
    if not name:
        raise WorkbenchError(f"{shown(text)} needs a place: {_PLACED}")
    try:
        return Path(name), Place.at(numbers.split(","))
    except WorkbenchError as error:
        raise WorkbenchError(f"{shown(text)}: {error}") from None
