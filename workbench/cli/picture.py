"""`stem-workbench picture`."""

import argparse
import math
from pathlib import Path

from workbench.cli.arguments import declare_overwrite, declare_settings, seconds
from workbench.cli.common import declare_track, decoded, describe, on_track, progress_bar, require_free
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.project.steps import MIXTURE, Source
from workbench.spectrograms.colours import colour_range
from workbench.spectrograms.figure import SUFFIXES, Figure
from workbench.spectrograms.settings import DEFAULT_VIEW


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT")
    declare_track(parser)
    declare_settings(parser, "a setting from the list below")
    parser.add_argument("--start", type=seconds, default=0.0, metavar="SECONDS")
    parser.add_argument("--stop", type=seconds, default=math.inf, metavar="SECONDS")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help=" or ".join(SUFFIXES))
    declare_overwrite(parser)
    parser.epilog = f"settings, at their defaults:\n{describe(DEFAULT_VIEW)}"


def run(options: argparse.Namespace) -> int:
    view = DEFAULT_VIEW.changed(dict(options.set))
    if not view.auto_range:  # A limit that was not given is the one for a full-scale file.
        floor, ceiling = colour_range(view.changed({"auto_range": True}), 1.0)
        view = view.changed({"floor": floor, "ceiling": ceiling} | dict(options.set))
    require_free([options.output], [options.input], options.overwrite)
    source = on_track(Source(MIXTURE, "mixture", options.input.name, options.input), options.track)
    with decoded([source]) as sources:
        signal = sources[MIXTURE]
        duration = signal.length / signal.rate
        if not 0 <= options.start < min(options.stop, duration):
            raise WorkbenchError(
                f"{shown(options.input)}: --start must lie before --stop and the end at {duration:g} s"
            )
        start, stop = (round(time_s * signal.rate) for time_s in (options.start, min(options.stop, duration)))
        with progress_bar("Drawing") as progress:
            Figure(signal, view, shown(options.input.name), start, stop).save(options.output, progress)
    print(shown(options.output))
    return 0
