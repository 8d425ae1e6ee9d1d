"""The names of exported files: made from a template such as "{song} - {stem}", and numbered to keep what is there."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write, shown
from workbench.core.names import safe_name
from workbench.project.stem_files import AUDIO_SUFFIXES

SONG_AND_STEM = "{song} - {stem}"

_PLACEHOLDER = re.compile(r"\{(song|stem)\}")
# This holds the longest song's name and the longest stem's, and leaves room for a number and a suffix.
_MAX_FILE_NAME_BYTES = 244


def check_template(template: str) -> None:
    """Raise if no names can be made from the template. A slash in it makes a subfolder."""
    if unknown := re.search(r"\{[^{}]*\}?|\}", _PLACEHOLDER.sub("", template)):
        raise WorkbenchError(f"file names can hold {{song}} and {{stem}}, but not “{shown(unknown[0])}”")
    if not template.strip():
        raise WorkbenchError("the files need a name, such as {song} - {stem}")
    if not all(part.strip(". ") for part in template.split("/")):
        raise WorkbenchError(f"each slash in “{shown(template)}” must stand between two names, inside the folder")


def file_names(template: str, song: str, stems: Sequence[str], suffix: str) -> list[Path]:
    """Return the path of each stem's file within the folder. No name of a song or a stem can lead out of that."""
    check_template(template)
    typed_suffix = Path(template).suffix.lower()
    if typed_suffix == suffix:
        template = template[: len(template) - len(suffix)]
    elif typed_suffix in AUDIO_SUFFIXES:
        raise WorkbenchError(f"the name ends in {typed_suffix}, but the chosen format writes {suffix}")
    names = [_filled(template, {"song": safe_name(song), "stem": safe_name(stem)}) + suffix for stem in stems]
    if len({name.casefold() for name in names}) < len(names):
        advice = "shorten it" if "{stem}" in template else "put {stem} into it"
        raise WorkbenchError(f"“{shown(template)}” would give {len(names)} files one name; {advice}")
    return [Path(name) for name in names]


def _filled(template: str, values: dict[str, str]) -> str:
    text = _PLACEHOLDER.sub(lambda found: values[found[1]], template)
    return "/".join(safe_name(part, _MAX_FILE_NAME_BYTES) for part in text.split("/"))


def existing(paths: Iterable[Path]) -> list[Path]:
    try:
        return [path for path in paths if path.exists() or path.is_symlink()]
    except OSError as error:
        raise cannot_write(error.filename, error) from error


def beside_existing(paths: Sequence[Path]) -> Sequence[Path]:
    """Return paths that are all free. If any is taken, all get one number, so that they still read as one set."""
    numbers = count(2)
    free = paths
    while existing(free):
        number = next(numbers)
        free = [path.with_stem(f"{path.stem} ({number})") for path in paths]
    return free
