"""`stem-workbench weights`."""

import argparse
from pathlib import Path

from workbench.cli.run import Terminal
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.models import add_own_model, download_weights, import_weights, ready_model
from workbench.engine.weights import pretrained_method, weights_path
from workbench.methods.large_models.finding import names_a_file
from workbench.methods.registry import METHODS
from workbench.tasks.projects import load_installed_plugins


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", metavar="METHOD", help="such as scnet or demucs; or your own model card or ONNX file")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--download", action="store_true", help="fetch them from Hugging Face")
    source.add_argument("--install", action="store_true", help="the same, after pip has added what the method needs")
    source.add_argument("--from", dest="folder", type=Path, metavar="FOLDER", help="copy them from a folder")
    parser.epilog = (
        "It checks a new model on the demo, and prints where the weights are kept. Without an option it installs "
        "nothing. Naming your own model here lets projects and recipes load it."
    )


def run(options: argparse.Namespace, terminal: Terminal) -> None:
    if names_a_file(options.method):
        _add_own_model(options, terminal)
        return
    if options.method not in METHODS:
        load_installed_plugins(terminal)
    method = pretrained_method(options.method)
    try:
        with terminal.phase(f"Getting {method.title} ready") as progress:
            if options.download or options.install:
                download_weights(method, progress, with_extra=options.install)
            elif options.folder:
                import_weights(method, options.folder, progress)
            remarks = ready_model(method(), progress).remarks
    except WorkbenchError as error:
        raise WorkbenchError(f"{method.name}: {error}") from None
    terminal.written([weights_path(method)], map(shown, remarks))


def _add_own_model(options: argparse.Namespace, terminal: Terminal) -> None:
    if options.folder:
        raise WorkbenchError("your own model stays where it is, so --from has no effect")
    with terminal.phase("Checking the model") as progress:
        separator = add_own_model(options.method, progress, download=options.download or options.install)
    terminal.written([separator.model.file], map(shown, ready_model(separator).remarks))
