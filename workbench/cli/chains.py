"""The options that choose a method or a recipe. They are apart from the others because they load the engine."""

import argparse
from collections.abc import Iterable, Sequence

from workbench.cli.arguments import seconds
from workbench.cli.common import declare_settings
from workbench.core.errors import WorkbenchError
from workbench.project.steps import Span
from workbench.tasks.chains import Chain, RegionSpec
from workbench.tasks.reporter import Reporter


def declare_chain(parser: argparse.ArgumentParser) -> None:
    chain = parser.add_mutually_exclusive_group(required=True)
    chain.add_argument("--method", metavar="NAME", help="see: stem-workbench methods")
    chain.add_argument("--recipe", metavar="NAME_OR_FILE", help="a recipe's name, a recipe file or a project file")
    declare_settings(parser, "a parameter of the method; with a recipe STEP.KEY=VALUE, as in 1.margin=2")
    help = "a setting for one span alone, as in --region 1:05-1:30 margin=3; or off, or STEP.off; can be repeated"
    parser.add_argument("--region", action="append", default=[], nargs=2, metavar=("START-STOP", "SETTING"), help=help)


def time_span(text: str) -> Span:
    """The `type` of an option that takes two times."""
    start, dash, stop = text.partition("-")
    if not dash:
        raise argparse.ArgumentTypeError(f"expected a span such as 65-90 or 1:05-1:30, not {text!r}")
    return seconds(start), seconds(stop)


def chosen_chain(options: argparse.Namespace, reporter: Reporter) -> Chain:
    if options.recipe is None:
        chain = Chain.of_method(options.method, dict(options.set), reporter)
    else:
        chain = Chain.of_recipe(options.recipe, dict(options.set), reporter)
    return chain.with_regions(_regions(options.region))


def _regions(typed: Iterable[Sequence[str]]) -> list[RegionSpec]:
    """The settings of one span are taken together, since one may have an effect only along with another."""
    settings: dict[Span, dict[str, str]] = {}
    switches: list[RegionSpec] = []
    for times, setting in typed:
        try:
            span = time_span(times)
        except argparse.ArgumentTypeError as error:
            raise WorkbenchError(f"--region: {error}") from None
        name, equals, value = setting.partition("=")
        if equals:
            settings.setdefault(span, {})[name.strip()] = value.strip()
        elif setting.rpartition(".")[2] == "off":
            switches.append((*span, setting))
        else:
            raise WorkbenchError(f"--region: expected KEY=VALUE or off after the span, not {setting!r}")
    return [*((*span, changes) for span, changes in settings.items()), *switches]
