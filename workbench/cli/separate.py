"""`stem-workbench separate`."""

import argparse
import unicodedata
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from workbench.cli.arguments import declare_overwrite
from workbench.cli.chains import chosen_chain, declare_chain
from workbench.cli.common import decoded, progress_bar, require_free
from workbench.cli.run import say, say_about
from workbench.engine.engine import Engine
from workbench.errors import WorkbenchError
from workbench.files.encode import FORMATS
from workbench.files.messages import shown
from workbench.output.export import export, targets_in
from workbench.project.model import MIXTURE, Project, Source
from workbench.project.stem_files import microphone_sources


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT")
    declare_chain(parser)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="writes DIR/<input>/<stem>.wav")
    parser.add_argument("--format", choices=FORMATS, default="wav", help="default: wav, which is 32-bit float")
    parser.add_argument("--extras", action="store_true", help="also write outputs that are no stems")
    help = "the inputs are one recording, a file for each microphone; its folder is named after the first"
    parser.add_argument("--microphones", action="store_true", help=help)
    declare_overwrite(parser)


def run(options: argparse.Namespace) -> int:
    (chain, _), failures = chosen_chain(options), 0
    paths = options.inputs[:1] if options.microphones else options.inputs
    for path, name in zip(paths, _folder_names(paths), strict=True):
        try:
            _separate(path, options.output / name, chain, options)
        except WorkbenchError as error:
            failures += 1
            say_about(path, error)
    return int(failures > 0)


def _folder_names(inputs: Sequence[Path]) -> list[str]:
    """Each input's name less its last suffix. Later ones that a file system could confuse with it get a number."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    plain = [path.stem if path.stem.strip(". ") else "untitled" for path in inputs]
    reserved, taken, names = set(map(folded, plain)), set[str](), []
    for name in plain:
        if folded(name) in taken:
            numbered = (f"{name}-{number}" for number in count(2))
            name = next(option for option in numbered if folded(option) not in reserved | taken)
        taken.add(folded(name))
        names.append(name)
    return names


def _separate(path: Path, folder: Path, chain: Project, options: argparse.Namespace) -> None:
    format, mixture = FORMATS[options.format], Source(MIXTURE, "mixture", path.name, path)
    sources = microphone_sources(options.inputs) if options.microphones else (mixture,)
    with decoded(sources) as signals:
        with progress_bar(f"Fitting {shown(path.name)}") as progress:
            rendition = Engine().render(Project(sources).with_recipe(chain), signals, progress)
        rendition.require_complete()
        targets = targets_in(folder, rendition.stems(options.extras), format)
        if not targets:
            raise WorkbenchError("every step of the recipe is bypassed")
        require_free(targets, options.inputs, options.overwrite)
        with progress_bar(f"Separating {shown(path.name)}") as progress:
            exported = export(targets, format, progress=progress)
    for notice in exported.notices:
        say(f"{shown(path)}: {notice}")
    print("\n".join(map(shown, exported.paths)))
