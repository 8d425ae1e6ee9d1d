"""`stem-workbench weights`."""

import argparse
from pathlib import Path

from workbench.cli.run import Terminal
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.weights import download_weights, import_weights, pretrained_method, require_weights, weights_path
from workbench.methods.registry import METHODS
from workbench.tasks.projects import load_installed_plugins


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", metavar="METHOD", help="such as demucs")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--download", action="store_true", help="fetch them from Hugging Face")
    source.add_argument("--from", dest="folder", type=Path, metavar="FOLDER", help="copy them from a folder")
    parser.epilog = "It prints where the weights are kept. Without an option it installs nothing."


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    if options.method not in METHODS:
        load_installed_plugins(terminal)
    method = pretrained_method(options.method)
    try:
        if options.download:
            with terminal.phase("Downloading") as progress:
                download_weights(method, progress)
        elif options.folder:
            import_weights(method, options.folder)
        require_weights(method)
    except WorkbenchError as error:
        raise WorkbenchError(f"{method.name}: {error}") from None
    print(shown(weights_path(method)))
