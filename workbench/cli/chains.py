"""What `separate` and `tune` share: the options that choose a method or a recipe."""

import argparse
from pathlib import Path

from workbench.cli.arguments import declare_settings
from workbench.cli.run import say
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.methods.registry import make_separator
from workbench.project.model import Project
from workbench.project.recipes import find_recipe


def declare_chain(parser: argparse.ArgumentParser) -> None:
    chain = parser.add_mutually_exclusive_group(required=True)
    chain.add_argument("--method", metavar="NAME", help="see: stem-workbench methods")
    chain.add_argument("--recipe", metavar="NAME_OR_FILE", help="a recipe's name, a recipe file or a project file")
    declare_settings(parser, "a parameter of the method")


def chosen_chain(options: argparse.Namespace) -> tuple[Project, list[Path]]:
    """The chain, and the file that it was read from, if any."""
    if options.recipe is None:
        return Project.of(make_separator(options.method, dict(options.set))), []
    if options.set:
        raise WorkbenchError("--set goes with --method; a recipe brings its own settings")
    recipe = find_recipe(options.recipe)
    if recipe.skipped_steps:
        say(f"{shown(options.recipe)}: {recipe.skipped_steps} step(s) need loaded stems, and are left out")
    return recipe.chain, [recipe.path]
