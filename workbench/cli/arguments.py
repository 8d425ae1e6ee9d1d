"""Parses the command line, importing only the command that it names."""

import argparse
from collections.abc import Collection
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from workbench.core.typed_text import AmbiguousNumber, parse_choice, parse_number

COMMANDS = {
    "separate": "split audio files into stems",
    "render": "write the stems, the mix or the binaural mix of a saved project",
    "picture": "draw a spectrogram, or save its numbers",
    "score": "compare stems with the true ones",
    "tune": "search for the settings that score best, and write a recipe",
    "spatialize": "place audio files around the head, for headphones",
    "virtual-room": "record stems with microphones in a simulated room",
    "weights": "install the weights of scnet or demucs, or check your own model",
    "methods": "list methods, recipes and their parameters",
}
_TAKE_METHODS = ("separate", "render", "tune", "weights", "methods")


class _Parser(argparse.ArgumentParser):
    def add_argument(self, *names: Any, **settings: Any) -> argparse.Action:
        """Choices may be typed in any case."""
        if settings.get("choices") and "type" not in settings:
            settings["type"] = partial(_choice, settings["choices"])
        return super().add_argument(*names, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def parse(arguments: list[str]) -> argparse.Namespace:
    """In the result, `command` is the module that runs the command, or None for the window."""
    layout = argparse.RawDescriptionHelpFormatter
    if arguments and arguments[0] in COMMANDS:
        name = arguments[0]
        command = import_module(f"workbench.cli.{name.replace('-', '_')}")
        parser = _Parser(prog=f"stem-workbench {name}", description=COMMANDS[name], formatter_class=layout)
        command.declare(parser)
        if name in _TAKE_METHODS:
            _declare_plugins(parser)
        parser.set_defaults(command=command, plugin=[])
        return parser.parse_intermixed_args(_without_double_dash(arguments[1:]))
    listing = "\n".join(f"  {name:<14}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog="stem-workbench",
        usage="stem-workbench [--demo | AUDIO... | PROJECT] [--plugin FILE.py]\n       stem-workbench COMMAND ...",
        description="Without a command, opens the window.",
        epilog=f"commands (each has --help):\n{listing}",
        formatter_class=layout,
    )
    parser.add_argument("paths", nargs="*", type=Path, help="a song, a project, or a folder or files of stems")
    parser.add_argument("--demo", action="store_true", help="open the bundled demo")
    _declare_plugins(parser)
    parser.set_defaults(command=None)
    return parser.parse_args(arguments)


def _declare_plugins(parser: argparse.ArgumentParser) -> None:
    help = "run a Python file of your own, and offer its methods"
    parser.add_argument("--plugin", action="append", default=[], type=Path, metavar="FILE.py", help=help)


def _without_double_dash(words: list[str]) -> list[str]:
    """All that follows -- is a file. Python 3.11's `parse_intermixed_args` takes it for options all the same."""
    end = words.index("--") if "--" in words else len(words)
    return words[:end] + [f"./{word}" if word.startswith("-") else word for word in words[end + 1 :]]


def _choice(choices: Collection[str], text: str) -> str:
    try:
        return parse_choice(text, {choice: choice for choice in choices})
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def seconds(text: str) -> float:
    """The `type` of an option that takes a time."""
    try:
        return parse_number(text, "s")
    except AmbiguousNumber as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a time such as 90, 1:30 or 250ms, not {text!r}") from None
