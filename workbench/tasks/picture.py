"""Draws the spectrogram of a file or a signal, or saves its numbers."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.core.messages import shown
from workbench.engine.signals import Signal
from workbench.project.steps import MIXTURE, Source
from workbench.spectrograms.colours import colour_range
from workbench.spectrograms.figure import Figure
from workbench.spectrograms.settings import DEFAULT_VIEW, View
from workbench.tasks.export import require_free, span_of
from workbench.tasks.opening import decoded, on_track
from workbench.tasks.reporter import Reporter


def view_with(settings: Mapping[str, Any]) -> View:
    """Return the default view with these settings. Where one colour limit is given, the other is that of full scale."""
    view = DEFAULT_VIEW.changed(settings)
    if view.auto_range:
        return view
    floor, ceiling = colour_range(view.changed({"auto_range": True}), 1.0)
    return view.changed({"floor": floor, "ceiling": ceiling, **settings})


def draw(
    signal: Signal,
    view: View,
    title: str,
    output: Path,
    reporter: Reporter,
    times_s: tuple[float, float] = (0, math.inf),
) -> None:
    with reporter.phase("Drawing") as progress:
        Figure(signal, view, title, *span_of(signal, *times_s)).save(output, progress)


def draw_file(
    path: Path,
    track: int | None,
    view: View,
    times_s: tuple[float, float],
    output: Path,
    overwrite: bool,
    reporter: Reporter,
) -> None:
    require_free([output], [path], overwrite)
    source = on_track(Source(MIXTURE, "mixture", path.name, path), track, reporter)
    with decoded([source], reporter) as signals:
        draw(signals[MIXTURE], view, shown(path.name), output, reporter, times_s)
