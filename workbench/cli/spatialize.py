"""`stem-workbench spatialize`."""

import argparse
from pathlib import Path

from workbench.cli.arguments import declare_overwrite, declare_settings
from workbench.cli.common import decoded, describe, on_track, progress_bar, require_free
from workbench.cli.run import say
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write, shown
from workbench.engine.signals import Aligned
from workbench.io.encoding.encoder import FORMATS, Format
from workbench.project.stage import Acoustics, Place, Stage
from workbench.project.steps import Source
from workbench.spatial.signals import Feed, spatialized
from workbench.tasks.export import export

_PLACED = "FILE@AZIMUTH[,ELEVATION[,METRES[,WIDTH[,ORBIT]]]]"


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar=_PLACED, help="for example voice.wav@30 or drums.flac@-90,10,2")
    parser.add_argument("--hrtf", type=Path, metavar="SOFA", help="default: the bundled MIT KEMAR set")
    declare_settings(parser, "a setting from the list below")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT.wav")
    parser.add_argument("--format", choices=FORMATS, help="default: by the suffix; .wav is 32-bit float")
    declare_overwrite(parser)
    parser.epilog = (
        "The result has the highest rate of the inputs, and outlasts the longest by the ringing of ears and room.\n\n"
        f"the numbers after @, at their defaults:\n{describe(Place())}\n\n"
        f"settings, at their defaults:\n{describe(Acoustics())}"
    )


def run(options: argparse.Namespace) -> int:
    paths, places = zip(*map(_placed, options.sources), strict=True)
    stage = Stage(acoustics=Acoustics().changed(dict(options.set)), hrtf=options.hrtf)
    format = FORMATS[options.format] if options.format else _format_of(options.output)
    require_free([options.output], [*paths, *filter(None, [options.hrtf])], options.overwrite)
    sources = [on_track(Source(str(index), "stage", path.name, path)) for index, path in enumerate(paths)]
    with decoded(sources) as signals:
        rate = max(signal.rate for signal in signals.values())
        feeds = [Feed(Aligned(signal, rate, round(signal.length * rate / signal.rate))) for signal in signals.values()]
        with progress_bar("Rendering") as progress:
            targets = {options.output: spatialized(feeds, places, stage)}
            exported = export(targets, format, progress=progress, sources=sources, names=["binaural"])
    for notice in exported.notices:
        say(notice)
    print(shown(options.output))
    return 0


def _placed(text: str) -> tuple[Path, Place]:
    name, _, numbers = text.rpartition("@")
    if not name:
        raise WorkbenchError(f"{shown(text)} needs a place: {_PLACED}")
    try:
        return Path(name), Place.at(numbers.split(","))
    except WorkbenchError as error:
        raise WorkbenchError(f"{shown(text)}: {error}") from None


def _format_of(path: Path) -> Format:
    for format in FORMATS.values():
        if format.suffix == path.suffix.lower():
            return format
    suffixes = ", ".join(dict.fromkeys(format.suffix for format in FORMATS.values()))
    raise cannot_write(path, f"its name must end in one of {suffixes}, unless --format is given")
