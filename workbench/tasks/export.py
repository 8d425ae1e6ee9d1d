"""Writes signals to audio files: streaming, cancellable, atomic, and never clipped."""

import math
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from workbench.core.arrays import Audio, Progress, no_progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write, shown
from workbench.core.names import safe_name
from workbench.engine.scan import THREADS, scan
from workbench.engine.signals import Signal
from workbench.engine.spool import Spool
from workbench.io.atomic import replacing
from workbench.io.encoding.encoder import FORMATS, AudioWriter, Format
from workbench.io.encoding.tags import Tags, read_tags, shared_tags
from workbench.project.steps import MIXTURE, Source

_PEAK_SHARE_OF_PROGRESS = 0.6


@dataclass(frozen=True)
class Exported:
    paths: tuple[Path, ...]
    notices: tuple[str, ...]
    """What had to be done to fit the format. Users must be told."""


class FilesExist(WorkbenchError):
    """Files are in the way, and the user has not agreed to replace them."""

    def __init__(self, paths: list[Path]) -> None:
        super().__init__(f"{shown(paths[0])} already exists; add --overwrite to replace it.")
        self.paths = paths


def format_for(path: Path, name: str | None = None) -> Format:
    """Return the format of this name, or else the first that has the path's suffix."""
    if name in FORMATS:
        return FORMATS[name]
    if name is not None:
        raise WorkbenchError(f"there is no format {name!r}; there are: {', '.join(FORMATS)}")
    for format in FORMATS.values():
        if format.suffix == path.suffix.lower():
            return format
    suffixes = ", ".join(dict.fromkeys(format.suffix for format in FORMATS.values()))
    raise cannot_write(path, f"its name must end in one of {suffixes}, unless a format is given")


def span_of(signal: Signal, start_s: float, stop_s: float) -> tuple[int, int]:
    """Return the samples between two times. The second may lie beyond the signal's end."""
    duration_s = signal.length / signal.rate
    stop_s = min(stop_s, duration_s)
    if not 0 <= start_s < stop_s or round(start_s * signal.rate) == round(stop_s * signal.rate):
        raise WorkbenchError(f"the start must lie before the stop, and before the end at {duration_s:g} s")
    return round(start_s * signal.rate), round(stop_s * signal.rate)


def targets_in(folder: Path, signals: Mapping[str, Signal], format: Format) -> dict[Path, Signal]:
    return {folder / f"{safe_name(name)}{format.suffix}": signal for name, signal in signals.items()}


def _existing(paths: Iterable[Path]) -> list[Path]:
    try:
        return [path for path in paths if path.exists() or path.is_symlink()]
    except OSError as error:
        raise cannot_write(error.filename, error) from error


def refuse_to_replace(inputs: Collection[Path], targets: Iterable[Path]) -> None:
    for target in _existing(targets):
        if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
            raise WorkbenchError(f"{shown(target)} is an input, and inputs are never replaced. Choose another folder.")


def require_free(targets: Collection[Path], inputs: Collection[Path], overwrite: bool | Collection[Path]) -> None:
    """Refuse to replace an input, or any other file unless `overwrite` is True or holds it."""
    refuse_to_replace(inputs, targets)
    if overwrite is True:
        return
    taken = _existing(targets)
    if not set(taken) <= set(overwrite or ()):
        raise FilesExist(taken)


def export_to_folder(
    signals: Mapping[str, Signal],
    folder: Path,
    format: Format,
    sources: Sequence[Source],
    other_inputs: Collection[Path] = (),
    overwrite: bool | Collection[Path] = False,
    span: tuple[int, int] | None = None,
    progress: Progress = no_progress,
    threads: int = THREADS,
) -> Exported:
    """Write each signal to a file of its name. The files of the `sources` and `other_inputs` are never replaced."""
    targets = targets_in(folder, signals, format)
    require_free(targets, [*other_inputs, *(source.path for source in sources)], overwrite)
    return export(targets, format, span, progress=progress, threads=threads, sources=sources, names=signals)


def export(
    targets: Mapping[Path, Signal],
    format: Format,
    span: tuple[int, int] | None = None,
    inputs: Collection[Path] = (),
    progress: Progress = no_progress,
    threads: int = THREADS,
    sources: Sequence[Source] = (),
    names: Iterable[str] = (),
) -> Exported:
    """Write each signal, or a span of samples of each, replacing what is there unless it is one of the `inputs`.

    The files inherit the tags of the project's `sources`. Each title gets one of `names`, or else its file's name.
    """
    signals = list(targets.values())
    rate = signals[0].rate
    start, stop = span or (0, signals[0].length)
    refuse_to_replace(inputs, targets)
    tags, notices = _inherited_tags(sources)
    tags = tags.starting_later(Fraction(start, rate))
    notices += _format_notices(format, signals, tags) + _leftover_notices(targets)
    names = list(names) or [path.stem for path in targets]

    with replacing(*targets) as temporaries, ExitStack() as stack:
        gain_db, pieces = _unclipped(signals, start, stop, format.ceiling, progress, threads)
        stack.enter_context(closing(pieces))
        writers = []
        for path, signal, name in zip(temporaries, signals, names, strict=True):
            shape = (rate, signal.channels, stop - start)
            writer = AudioWriter(path, format, *shape, signal.channel_names, tags.for_stem(name), lambda: progress(1.0))
            writers.append(stack.enter_context(writer))
        encoders = stack.enter_context(ThreadPoolExecutor(threads, thread_name_prefix="encode"))
        for piece in pieces:
            scaled = [audio * np.float32(10 ** (gain_db / 20)) for audio in piece] if gain_db else piece
            list(encoders.map(AudioWriter.write, writers, scaled))
    if gain_db:
        notices.append(f"All files were turned down by {-gain_db:.1f} dB, or {format.label} would have clipped.")
    return Exported(tuple(targets), tuple(notices))


def _inherited_tags(sources: Sequence[Source]) -> tuple[Tags, list[str]]:
    """Return the mixture's tags, or those that its parts share, and a notice for each file that is gone.

    Audio is read from the cache, so a file that has been moved since it was opened is no reason to refuse an export.
    """
    mixture = [source for source in sources if source.id == MIXTURE]
    parts = mixture or [source for source in sources if source.role == sources[0].role]
    found, notices = [], []
    for source in parts:
        try:
            found.append(read_tags(source.path).starting_later(-Fraction(source.offset_s)))
        except WorkbenchError as error:
            notices.append(f"{error} Its tags were left out.")
    return shared_tags(found), list(dict.fromkeys(notices))


def _leftover_notices(targets: Collection[Path]) -> list[str]:
    """Warn of what remains of an earlier set of stems, which could be taken for a part of the new one."""
    replaced = _existing(targets)
    if len(targets) < 2 or not replaced:
        return []
    others = sorted(set(replaced[0].parent.glob(f"*{replaced[0].suffix}")) - set(targets))
    names = ", ".join(shown(path.name) for path in others[:5])
    if len(others) > 5:
        names += " and more"
    return [f"The folder also holds {names}, which this export did not write."] if others else []


def _format_notices(format: Format, signals: Sequence[Signal], tags: Tags) -> list[str]:
    """Say what has to change to fit the format, or raise if the format cannot hold one of the signals."""
    rate = signals[0].rate
    changes = [format.arrangement(rate, signal.channels, signal.channel_names).notice for signal in signals]
    if format.stored_rate(rate) != rate:
        changes.append(f"has no rate of {rate} Hz, so the files are at {format.stored_rate(rate)} Hz")
    if not format.holds_cover(tags):
        changes.append("holds no cover of 16 MiB or more, so the cover was left out")
    return [f"{format.label} {change}." for change in dict.fromkeys(changes) if change]


def _unclipped(
    signals: Sequence[Signal],
    start: int,
    stop: int,
    ceiling: float | None,
    progress: Progress,
    threads: int,
) -> tuple[float, Generator[list[Audio], None, None]]:
    """Return the gain in dB that keeps all signals under the ceiling, and their pieces without that gain."""
    if ceiling is None:
        return 0.0, scan(signals, start, stop, progress, threads)
    rendering = part_of(progress, 0, _PEAK_SHARE_OF_PROGRESS)
    encoding = part_of(progress, _PEAK_SHARE_OF_PROGRESS, 1)
    # The search for the peak keeps what it renders, so that writing need not render it again.
    spool = Spool()
    with closing(scan(signals, start, stop, rendering, threads, spool)) as pieces:
        peak = max(float(np.abs(audio).max()) for piece in pieces for audio in piece)
    # The gain is rounded down to the tenth of a dB that the notice states.
    gain_db = math.floor(200 * math.log10(ceiling / peak)) / 10 if peak > ceiling else 0.0
    return gain_db, scan(signals, start, stop, encoding, threads, spool)
