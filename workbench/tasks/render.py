"""Renders what is already arranged: a saved project, or sounds that are placed around the head."""

import math
from collections.abc import Sequence
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Aligned, Signal
from workbench.io.encoding.encoder import Format
from workbench.project.stage import Place, Stage
from workbench.project.steps import Source
from workbench.spatial.signals import Feed, spatialized
from workbench.tasks.export import Destination, Exported, export, export_to_folder, require_free, span_of
from workbench.tasks.karaoke import without_vocals
from workbench.tasks.mixes import mix_signal, practice_for
from workbench.tasks.opening import decoded, on_track
from workbench.tasks.projects import opened_project
from workbench.tasks.reporter import Reporter

CONTENTS = ("stems", "mix", "karaoke", "binaural")


def project_outputs(rendition: Rendition, content: str, extras: bool = False) -> dict[str, Signal]:
    """Return one of the `CONTENTS` as signals by name. Stems ignore their faders, and the mixes obey them."""
    if content not in CONTENTS:
        raise WorkbenchError(f"a project renders as one of {', '.join(CONTENTS)}, not {content!r:.60}")
    if content == "karaoke":
        rendition = without_vocals(rendition)
    if content != "stems":
        return {content: mix_signal(rendition, binaural=content == "binaural")}
    if not rendition.lanes:
        raise WorkbenchError("the project has no stems; only its mix or its binaural mix can be rendered")
    return rendition.stems(extras)


def render_project(
    path: Path,
    destination: Destination,
    reporter: Reporter,
    content: str = "stems",
    extras: bool = False,
    times_s: tuple[float, float] = (0.0, math.inf),
    speed: float | str | None = None,
    semitones: float | str | None = None,
) -> Exported:
    """Write the files that the window's Export would write for this project."""
    with opened_project(path, reporter) as rendition:
        signals = project_outputs(rendition, content, extras)
        span = span_of(next(iter(signals.values())), *times_s)
        practice = practice_for(rendition.project, content != "stems", speed, semitones)
        with reporter.phase(f"Rendering {shown(path.name)}") as progress:
            return export_to_folder(
                signals, destination, path.stem, rendition.project.sources, [path], span, progress, practice=practice
            )


def placed_mix(signals: Sequence[Signal], places: Sequence[Place], stage: Stage) -> Signal:
    """Return the binaural mix of sounds that start together, at the highest of their rates."""
    rate = max(signal.rate for signal in signals)
    feeds = [Feed(Aligned(signal, rate, round(signal.length * rate / signal.rate))) for signal in signals]
    return spatialized(feeds, places, stage)


def spatialize_files(
    placed: Sequence[tuple[Path, Place]],
    stage: Stage,
    output: Path,
    format: Format,
    overwrite: bool,
    reporter: Reporter,
) -> Exported:
    paths = [path for path, _ in placed]
    require_free([output], [*paths, stage.hrtf] if stage.hrtf else paths, overwrite)
    sources = [
        on_track(Source(str(index), "stage", path.name, path), None, reporter) for index, path in enumerate(paths)
    ]
    with decoded(sources, reporter) as signals, reporter.phase("Rendering") as progress:
        mix = placed_mix(list(signals.values()), [place for _, place in placed], stage)
        return export({output: mix}, format, progress=progress, sources=sources, names=["binaural"])
