"""Writes signals to audio files: streaming, cancellable, atomic, and never clipped."""

import math
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from workbench.core.arrays import Audio, Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write, shown
from workbench.core.names import safe_name
from workbench.engine.scan import THREADS, scan
from workbench.engine.signals import Signal
from workbench.engine.spool import Spool
from workbench.io.atomic import replacing
from workbench.io.encoding.encoder import AudioWriter, Format
from workbench.io.encoding.tags import Tags
from workbench.project.steps import Source
from workbench.tasks.provenance import inherited_tags

_PEAK_SHARE_OF_PROGRESS = 0.6


@dataclass(frozen=True)
class Exported:
    paths: tuple[Path, ...]
    notices: tuple[str, ...]
    """What had to be done to fit the format. Users must be told."""


def targets_in(folder: Path, signals: Mapping[str, Signal], format: Format) -> dict[Path, Signal]:
    return {folder / f"{safe_name(name)}{format.suffix}": signal for name, signal in signals.items()}


def existing(paths: Iterable[Path]) -> list[Path]:
    """The paths that are taken. Callers ask before they replace any."""
    try:
        return [path for path in paths if path.exists() or path.is_symlink()]
    except OSError as error:
        raise cannot_write(error.filename, error) from error


def refuse_to_replace(inputs: Collection[Path], targets: Iterable[Path]) -> None:
    for target in existing(targets):
        if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
            raise WorkbenchError(f"{shown(target)} is an input, and inputs are never replaced. Choose another folder.")


def _leftovers(targets: Collection[Path]) -> list[str]:
    """Where a set of stems replaces an earlier one, what remains of that could be taken for a part of the new."""
    replaced = existing(targets) if len(targets) > 1 else []
    others = sorted(set(replaced[0].parent.glob(f"*{replaced[0].suffix}")) - set(targets)) if replaced else []
    names = ", ".join(shown(path.name) for path in others[:5]) + " and more" * (len(others) > 5)
    return [f"The folder also holds {names}, which this export did not write."] if others else []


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
    rate, (start, stop) = signals[0].rate, span or (0, signals[0].length)
    refuse_to_replace(inputs, targets)
    tags, notices = inherited_tags(sources)
    tags = tags.starting_later(Fraction(start, rate))
    notices += _format_notices(format, signals, tags) + _leftovers(targets)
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


def _format_notices(format: Format, signals: Sequence[Signal], tags: Tags) -> list[str]:
    """What has to give way to fit the format. Raises if the format cannot hold one of the signals."""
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
    """The gain in dB that keeps all signals under the ceiling, and their pieces, to which it is not yet applied."""
    if ceiling is None:
        return 0.0, scan(signals, start, stop, progress, threads)

    def rendering(fraction: float) -> None:
        progress(fraction * _PEAK_SHARE_OF_PROGRESS)

    def encoding(fraction: float) -> None:
        progress(_PEAK_SHARE_OF_PROGRESS + fraction * (1 - _PEAK_SHARE_OF_PROGRESS))

    # The search for the peak keeps what it renders, so that writing need not render it again.
    spool = Spool()
    with closing(scan(signals, start, stop, rendering, threads, spool)) as pieces:
        peak = max(float(np.abs(audio).max()) for piece in pieces for audio in piece)
    # The gain is rounded down to the tenth of a dB that the notice states.
    gain_db = math.floor(200 * math.log10(ceiling / peak)) / 10 if peak > ceiling else 0.0
    return gain_db, scan(signals, start, stop, encoding, threads, spool)
