"""The options that choose a method or a recipe. They are apart from the others because they load the engine."""

import argparse

from workbench.cli.common import declare_settings
from workbench.tasks.chains import Chain
from workbench.tasks.reporter import Reporter


def declare_chain(parser: argparse.ArgumentParser) -> None:
    chain = parser.add_mutually_exclusive_group(required=True)
    chain.add_argument("--method", metavar="NAME", help="see: stem-workbench methods")
    chain.add_argument("--recipe", metavar="NAME_OR_FILE", help="a recipe's name, a recipe file or a project file")
    declare_settings(parser, "a parameter of the method; with a recipe STEP.KEY=VALUE, as in 1.margin=2")


def chosen_chain(options: argparse.Namespace, reporter: Reporter) -> Chain:
    if options.recipe is None:
        return Chain.of_method(options.method, dict(options.set), reporter)
    return Chain.of_recipe(options.recipe, dict(options.set), reporter)
