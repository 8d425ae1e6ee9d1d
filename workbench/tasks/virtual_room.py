"""Writes a recording from the virtual room to a folder, which then opens as a mixture with its references."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from workbench.core.arrays import Progress, no_progress, part_of
from workbench.core.messages import cannot_write
from workbench.engine.signals import Signal
from workbench.project.stem_files import audio_files, is_folder, stem_sources
from workbench.project.steps import Source
from workbench.spatial.virtual_room import VirtualRoom
from workbench.tasks.export import Destination, Exported, export_to_folder
from workbench.tasks.opening import decoded, report_unread_tracks
from workbench.tasks.reporter import Reporter

_SIMULATION_SHARE = 0.2
"""Of the progress. Writing takes the rest."""


def record(
    room: VirtualRoom,
    stems: Sequence[tuple[str, Signal]],
    folder: Path,
    progress: Progress = no_progress,
    sources: Sequence[Source] = (),
) -> Exported:
    """Write mixture.wav and each named stem's image: all of them, or none. They inherit the tags of the `sources`."""
    existed = is_folder(folder)
    # Other audio would open as part of the recording, and might be an input.
    if existed and audio_files([folder]):
        raise cannot_write(folder, "it already holds audio files; choose a new folder")
    signals = room.recording(stems, part_of(progress, 0, _SIMULATION_SHARE))
    try:
        return export_to_folder(
            signals, Destination(folder), folder.name, sources, progress=part_of(progress, _SIMULATION_SHARE, 1)
        )
    except BaseException:
        if not existed:
            with suppress(OSError):
                folder.rmdir()
        raise


def record_files(room: VirtualRoom, paths: Sequence[Path], folder: Path, reporter: Reporter) -> Exported:
    """Record the stems in these files and folders, which stand from left to right."""
    sources: tuple[Source, ...] = ()
    for path in paths:  # Taken together, a mistyped name without an audio suffix would be passed over.
        sources += stem_sources([path], "reference", sources)
    report_unread_tracks(sources, reporter)
    with decoded(sources, reporter) as signals, reporter.phase("Recording") as progress:
        return record(room, [(source.name, signals[source.id]) for source in sources], folder, progress, sources)
