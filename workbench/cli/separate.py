"""`stem-workbench separate`."""

import argparse
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from workbench.cli.arguments import declare_overwrite
from workbench.cli.chains import chosen_chain, declare_chain
from workbench.cli.common import declare_track, decoded, on_track, progress_bar, require_free
from workbench.cli.run import say, say_about
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.engine import Engine
from workbench.io.encoding.encoder import FORMATS
from workbench.project.model import Project
from workbench.project.songs import Song, songs_to_separate
from workbench.project.stem_files import audio_files, is_folder, microphone_sources, sources_for_opening
from workbench.project.steps import MIXTURE, Source
from workbench.tasks.export import export, targets_in


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="an audio file, or a folder of songs")
    declare_chain(parser)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="writes DIR/<song>/<stem>.wav")
    parser.add_argument("--format", choices=FORMATS, default="wav", help="default: wav, which is 32-bit float")
    parser.add_argument("--extras", action="store_true", help="also write outputs that are no stems")
    help = "the inputs are one recording, a file for each microphone; its folder is named after the first"
    parser.add_argument("--microphones", action="store_true", help=help)
    declare_track(parser)
    declare_overwrite(parser)


def run(options: argparse.Namespace) -> int:
    (chain, _), failures = chosen_chain(options), 0
    songs: list[Song] = []
    for path in options.inputs[:1] if options.microphones else options.inputs:
        try:
            songs += [Song.at(path)] if options.microphones else songs_to_separate(path, options.output)
        except WorkbenchError as error:
            failures += 1
            say_about(path, error)
    # Nothing is written over any song of the batch, whether or not its turn has come.
    inputs = audio_files([song.path for song in songs]) + options.inputs
    for song, name in zip(songs, _folder_names(songs), strict=True):
        try:
            _separate(song.path, options.output / name, chain, inputs, options)
        except WorkbenchError as error:
            failures += 1
            say_about(song.path, error)
    return int(failures > 0)


def _folder_names(songs: Sequence[Song]) -> list[str]:
    """Each song's name. Later ones that a file system could confuse with it get a number."""

    plain = [song.name for song in songs]
    reserved, taken, names = {name.casefold() for name in plain}, set[str](), []
    for name in plain:
        if name.casefold() in taken:
            numbered = (f"{name}-{number}" for number in count(2))
            name = next(option for option in numbered if option.casefold() not in reserved | taken)
        taken.add(name.casefold())
        names.append(name)
    return names


def _sources(path: Path, options: argparse.Namespace) -> Sequence[Source]:
    if options.microphones:
        sources = microphone_sources(options.inputs)
    elif is_folder(path):
        sources = sources_for_opening([path])
        say(f"{shown(path)} holds the stems of one song and no mixture, so their sum is separated.")
    else:
        sources = (Source(MIXTURE, "mixture", path.name, path),)
    return [on_track(source, options.track) for source in sources]


def _separate(path: Path, folder: Path, chain: Project, inputs: Sequence[Path], options: argparse.Namespace) -> None:
    format, sources = FORMATS[options.format], tuple(_sources(path, options))
    with decoded(sources) as signals:
        with progress_bar(f"Fitting {shown(path.name)}") as progress:
            rendition = Engine().render(Project(sources).with_recipe(chain), signals, progress)
        rendition.require_complete()
        # An output that a switch of its own name asks for, as noise=true does, needs no --extras.
        outputs = rendition.stems(with_extras=True)
        stems = rendition.stems(options.extras) | {name: outputs[name] for name, _ in options.set if name in outputs}
        targets = targets_in(folder, stems, format)
        if not targets:
            raise WorkbenchError("every step of the recipe is bypassed")
        require_free(targets, inputs, options.overwrite)
        with progress_bar(f"Separating {shown(path.name)}") as progress:
            exported = export(targets, format, progress=progress, sources=sources, names=stems)
    for notice in exported.notices:
        say(f"{shown(path)}: {notice}")
    print("\n".join(map(shown, exported.paths)))
