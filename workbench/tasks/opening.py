"""Turns audio files and arrays into signals, and signals into arrays."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Audio
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.library import Library
from workbench.engine.scan import THREADS, read_long
from workbench.engine.signals import ArraySignal, Signal
from workbench.io.decoding.tracks import chosen_stream
from workbench.io.limits import MAX_CHANNELS, MAX_RATE
from workbench.project.stem_files import unread_tracks_notice
from workbench.project.steps import Source
from workbench.tasks.reporter import Reporter


def array_signal(audio: ArrayLike, rate: int) -> Signal:
    """Check a caller's array, shaped (channels, samples) or (samples,), and wrap it as a signal."""
    samples = np.asarray(audio)
    if samples.dtype.kind != "f":
        raise WorkbenchError(f"audio must be floating point, with full scale at ±1, not {samples.dtype}")
    if samples.ndim not in (1, 2) or not samples.size or len(np.atleast_2d(samples)) > MAX_CHANNELS:
        raise WorkbenchError(
            f"audio must be shaped (channels, samples) with 1 to {MAX_CHANNELS} channels, not {samples.shape}"
        )
    if not isinstance(rate, int | float | np.number) or not 1 <= rate <= MAX_RATE or rate != int(rate):
        raise WorkbenchError(f"the rate must be a whole number of hertz up to {MAX_RATE}, not {rate!r}")
    return ArraySignal(np.atleast_2d(samples).astype(np.float32, copy=False), int(rate))


def named_references(signals: Mapping[str, Signal]) -> tuple[tuple[Source, ...], dict[str, Signal]]:
    """Return a source without a file for each signal, and the signals by the ids of those sources."""
    sources = tuple(Source(f"reference-{n}", "reference", str(name), Path()) for n, name in enumerate(signals, start=1))
    return sources, {source.id: signal for source, signal in zip(sources, signals.values(), strict=True)}


def on_track(source: Source, track: int | None, reporter: Reporter) -> Source:
    """Return the source with this track of its file. Without a choice, take the default and name the others."""
    source = replace(source, stream=chosen_stream(source.path, track))
    if track is None:
        report_unread_tracks([source], reporter)
    return source


def report_unread_tracks(sources: Sequence[Source], reporter: Reporter) -> None:
    for source in sources:
        if notice := unread_tracks_notice(source):
            reporter.notice(notice)


@contextmanager
def decoded(sources: Sequence[Source], reporter: Reporter) -> Iterator[dict[str, Signal]]:
    """Decode the files, and yield their signals by source id. They can be read until the block ends."""
    with closing(Library()) as library:
        yield decode(library, sources, reporter)


def decode(library: Library, sources: Sequence[Source], reporter: Reporter) -> dict[str, Signal]:
    with reporter.phase(f"Reading {shown(sources[0].path.name)}") as progress:
        notices = library.finish(sources, progress)
    for notice in notices:
        reporter.notice(notice)
    return library.signals(sources)


def as_arrays(signals: Mapping[str, Signal], reporter: Reporter, flat: bool = False) -> dict[str, Audio]:
    """Compute signals of one length into memory. With `flat`, those of one channel have no axis for it."""
    wanted = list(signals.values())
    with reporter.phase("Rendering") as progress:
        arrays = read_long(wanted, 0, wanted[0].length, keep=False, progress=progress, threads=THREADS)
    return {name: audio[0] if flat and len(audio) == 1 else audio for name, audio in zip(signals, arrays, strict=True)}
