"""The functions of `workbench` that go from files to files, as the commands `separate` and `render` do.

Both take the command line's choices. `names` is a template of {song} and {stem}, in which a slash makes a subfolder.
`format` is a name such as "flac16", "m4a" or "same". Existing files stay unless `overwrite` is set, and with
`keep_both` the new ones get a number. An input is never replaced.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.io.encoding.choice import Encoding
from workbench.project.practice import AS_RECORDED
from workbench.tasks.chains import Chain, Method
from workbench.tasks.export import Destination
from workbench.tasks.render import render_project
from workbench.tasks.reporter import PhaseProgress, Reporter
from workbench.tasks.separate import FOLDER_FOR_EACH_SONG, Batch

FilePath = str | os.PathLike[str]


def separate_files(
    inputs: FilePath | Iterable[FilePath],
    method: Method,
    folder: FilePath,
    content: str = "stems",
    *,
    names: str = FOLDER_FOR_EACH_SONG,
    format: str = "wav",
    to_rate: int | None = None,
    bit_rate_kbps: int | None = None,
    overwrite: bool = False,
    keep_both: bool = False,
    speed: float | None = None,
    semitones: float | None = None,
    progress: PhaseProgress | None = None,
    **parameters: Any,
) -> dict[Path, tuple[Path, ...] | WorkbenchError]:
    """Separate songs, or folders of songs, and write the "stems", the "mix" or the "karaoke" track of each.

    Return each song's files by its path. A song that fails gives a warning and has its error there, and the others
    are still done. `method` and its parameters are as for `separate`.
    """
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(path) for path in inputs]
    destination = Destination(Path(folder), Encoding(format, to_rate, bit_rate_kbps), names, overwrite, keep_both)
    reporter = _Outcomes(progress)
    practice = AS_RECORDED.overridden(speed, semitones)
    batch = Batch(Chain.of(method, parameters, reporter), destination, reporter, content, practice=practice)
    for song, exported in batch.separate(paths):
        reporter.by_song[song.path] = exported.paths
        for notice in exported.notices:
            reporter.notice(f"{shown(song.path)}: {notice}")
    return reporter.by_song


def render_files(
    project: FilePath,
    folder: FilePath,
    content: str = "stems",
    *,
    names: str = "{stem}",
    format: str = "wav",
    to_rate: int | None = None,
    bit_rate_kbps: int | None = None,
    overwrite: bool = False,
    keep_both: bool = False,
    speed: float | None = None,
    semitones: float | None = None,
    progress: PhaseProgress | None = None,
) -> tuple[Path, ...]:
    """Write what `render` gives for a saved project, with the song's tags. Return the files."""
    destination = Destination(Path(folder), Encoding(format, to_rate, bit_rate_kbps), names, overwrite, keep_both)
    reporter = Reporter(progress)
    exported = render_project(Path(project), destination, reporter, content, speed=speed, semitones=semitones)
    for notice in exported.notices:
        reporter.notice(notice)
    return exported.paths


class _Outcomes(Reporter):
    """Notes the failure of a song, so that the batch goes on."""

    def __init__(self, progress: PhaseProgress | None) -> None:
        super().__init__(progress)
        self.by_song: dict[Path, tuple[Path, ...] | WorkbenchError] = {}

    @contextmanager
    def song(self, path: Path) -> Iterator[None]:
        try:
            yield
        except WorkbenchError as error:
            self.by_song[path] = error
            self.notice(f"{shown(path)} was not separated: {error}")
