"""`stem-workbench methods`."""

import argparse

from workbench.cli.common import describe
from workbench.cli.run import Terminal
from workbench.methods.registry import METHODS
from workbench.project.recipes import list_recipes
from workbench.tasks.projects import load_installed_plugins


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Use them with: stem-workbench separate --method NAME --set KEY=VALUE, or --recipe NAME"


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    load_installed_plugins(terminal)
    print("Methods (--method), with their parameters (--set) at their defaults")
    for name, method in METHODS.items():
        print(f"\n{name}: {method.summary}\n{describe(method())}".rstrip())
    print("\nRecipes (--recipe)")
    for recipe in list_recipes():
        print(f"\n{recipe.name}: {recipe.title}\n  {recipe.description}".rstrip())
        steps = enumerate(recipe.chain.steps, start=1)
        print("  steps: " + ", ".join(f"{number} {step.separator.name}" for number, step in steps))
