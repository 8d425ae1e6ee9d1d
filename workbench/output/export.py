"""Writes signals to audio files: streaming, cancellable, atomic, and never clipped."""

import math
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workbench.arrays import Progress, no_progress
from workbench.engine.scan import THREADS, scan
from workbench.engine.signals import Signal
from workbench.errors import WorkbenchError
from workbench.files.atomic import replacing, safe_name
from workbench.files.encode import AudioWriter, Format
from workbench.files.messages import cannot_write, shown

_PEAK_SHARE_OF_PROGRESS = 0.3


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
) -> Exported:
    """Write each signal, or a span of samples of each, replacing what is there unless it is one of the `inputs`."""
    signals = list(targets.values())
    rate, (start, stop) = signals[0].rate, span or (0, signals[0].length)
    refuse_to_replace(inputs, targets)
    for signal in signals:
        format.check(rate, signal.channels)
    gain, done, notices = 1.0, 0.0, _leftovers(targets)
    with replacing(*targets) as temporaries, ExitStack() as stack:
        if format.ceiling is not None:
            done = _PEAK_SHARE_OF_PROGRESS
            pieces = scan(signals, start, stop, lambda fraction: progress(fraction * _PEAK_SHARE_OF_PROGRESS), threads)
            peak = max(float(np.abs(audio).max()) for piece in pieces for audio in piece)
            if peak > format.ceiling:
                gain_db = math.floor(200 * math.log10(format.ceiling / peak)) / 10
                gain = 10 ** (gain_db / 20)
                notices.append(
                    f"All files were turned down by {-gain_db:.1f} dB, or {format.label} would have clipped."
                )
        writers = [
            stack.enter_context(AudioWriter(path, format, rate, signal.channels, stop - start))
            for path, signal in zip(temporaries, signals, strict=True)
        ]
        encoders = stack.enter_context(ThreadPoolExecutor(threads, thread_name_prefix="encode"))
        pieces = scan(signals, start, stop, lambda fraction: progress(done + fraction * (1 - done)), threads)
        for piece in stack.enter_context(closing(pieces)):
            scaled = piece if gain == 1 else [audio * np.float32(gain) for audio in piece]
            list(encoders.map(AudioWriter.write, writers, scaled))
    if format.stored_rate(rate) != rate:
        notices.append(f"{format.label} has no rate of {rate} Hz, so the files are at {format.stored_rate(rate)} Hz.")
    return Exported(tuple(targets), tuple(notices))
