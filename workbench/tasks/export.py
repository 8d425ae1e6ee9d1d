"""Writes signals to audio files: streaming, cancellable, atomic, and never clipped."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from workbench.core.arrays import Audio, Progress, no_progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write, shown
from workbench.core.names import safe_name
from workbench.engine.scan import THREADS, scan
from workbench.engine.signals import Aligned, Signal
from workbench.engine.spool import Spool
from workbench.io.atomic import leaving_no_empty_folders, replacing
from workbench.io.encoding.choice import Encoding
from workbench.io.encoding.encoder import FORMATS, AudioWriter, Format, decoded_peak
from workbench.io.encoding.tags import Tags, read_tags, shared_tags
from workbench.project.practice import AS_RECORDED, Practice
from workbench.project.steps import MIXTURE, Source
from workbench.tasks.file_names import beside_existing, check_template, existing, file_names

_PEAK_SHARE_OF_PROGRESS = 0.6
_READING_BACK_SHARE_OF_PROGRESS = 0.05
# A lossy file that clips is turned down to this peak. It overshoots a little differently each time it is encoded.
_PEAK_FOR_ANOTHER_TRY = 0.95
_LEAST_PEAK_TO_REPORT = 10 ** (0.05 / 20)


@dataclass(frozen=True)
class Destination:
    """Where files go, what they are called, and how they are stored."""

    folder: Path
    encoding: Encoding = field(default_factory=Encoding)
    template: str = "{stem}"
    overwrite: bool | Collection[Path] = False
    """Whether files that are in the way are replaced, or which of them may be."""
    keep_both: bool = False
    """If files are in the way, the new ones get a number."""

    def __post_init__(self) -> None:
        check_template(self.template)
        if self.overwrite and self.keep_both:
            raise WorkbenchError("existing files can be replaced or kept, but not both")


@dataclass(frozen=True)
class Exported:
    paths: tuple[Path, ...]
    notices: tuple[str, ...]
    """What had to be done to fit the format. Users must be told."""
    peak: float
    """The largest sample magnitude that was stored. Only floating point holds more than 1."""


class FilesExist(WorkbenchError):
    """Files are in the way, and the user has not agreed to replace them."""

    def __init__(self, paths: list[Path]) -> None:
        super().__init__(f"{shown(paths[0])} already exists; add --overwrite to replace it, or --keep-both.")
        self.paths = paths


def format_for(
    path: Path, name: str | None = None, rate: int | None = None, bit_rate_kbps: int | None = None
) -> Format:
    """Return the format of this name, or else the first that has the path's suffix."""
    if name is None:
        name = next((format.name for format in FORMATS.values() if format.suffix == path.suffix.lower()), None)
    if name is None:
        suffixes = ", ".join(dict.fromkeys(format.suffix for format in FORMATS.values()))
        raise cannot_write(path, f"its name must end in one of {suffixes}, unless a format is given")
    return Encoding(name, rate, bit_rate_kbps).format_for(None)[0]


def format_for_song(encoding: Encoding, sources: Sequence[Source]) -> tuple[Format, str]:
    """Like `Encoding.format_for`. The source is the mixture, or else the first of the files that make it up."""
    if not sources:
        return encoding.format_for(None)
    first = _parts_of_mixture(sources)[0]
    return encoding.format_for(first.path, first.stream)


def span_of(signal: Signal, start_s: float, stop_s: float) -> tuple[int, int]:
    """Return the samples between two times. The second may lie beyond the signal's end."""
    duration_s = signal.length / signal.rate
    stop_s = min(stop_s, duration_s)
    if not 0 <= start_s < stop_s or round(start_s * signal.rate) == round(stop_s * signal.rate):
        raise WorkbenchError(f"the start must lie before the stop, and before the end at {duration_s:g} s")
    return round(start_s * signal.rate), round(stop_s * signal.rate)


def targets_in(
    folder: Path, signals: Mapping[str, Signal], format: Format, template: str = "{stem}", song: str = ""
) -> dict[Path, Signal]:
    names = file_names(template, song, list(signals), format.suffix)
    return {folder / name: signal for name, signal in zip(names, signals.values(), strict=True)}


def refuse_to_replace(inputs: Collection[Path], targets: Iterable[Path]) -> None:
    for target in existing(targets):
        if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
            raise WorkbenchError(
                f"{shown(target)} is an input, and inputs are never replaced. Choose another folder or name."
            )


def require_free(targets: Collection[Path], inputs: Collection[Path], overwrite: bool | Collection[Path]) -> None:
    """Refuse to replace an input, or any other file unless `overwrite` is True or holds it."""
    refuse_to_replace(inputs, targets)
    if overwrite is True:
        return
    taken = existing(targets)
    if not set(taken) <= set(overwrite or ()):
        raise FilesExist(taken)


def export_to_folder(
    signals: Mapping[str, Signal],
    destination: Destination,
    song: str,
    sources: Sequence[Source],
    other_inputs: Collection[Path] = (),
    span: tuple[int, int] | None = None,
    progress: Progress = no_progress,
    threads: int = THREADS,
    practice: Practice = AS_RECORDED,
) -> Exported:
    """Write each named signal to a file. The files of the `sources` and `other_inputs` are never replaced."""
    format, notice = format_for_song(destination.encoding, sources)
    targets = targets_in(destination.folder, signals, format, destination.template, song)
    if destination.keep_both:
        targets = dict(zip(beside_existing(list(targets)), targets.values(), strict=True))
    require_free(targets, [*other_inputs, *(source.path for source in sources)], destination.overwrite)
    # Files that are named after their song cannot be taken for those of another, so only the song's own count.
    own = safe_name(song) if "{song}" in Path(destination.template).name else ""
    notices = [notice, _leftover_notice(targets, own)]
    exported = export(targets, format, span, (), progress, threads, sources, signals, practice)
    notices.append(_level_notice(exported.peak))
    return replace(exported, notices=(*filter(None, notices), *exported.notices))


def export(
    targets: Mapping[Path, Signal],
    format: Format,
    span: tuple[int, int] | None = None,
    inputs: Collection[Path] = (),
    progress: Progress = no_progress,
    threads: int = THREADS,
    sources: Sequence[Source] = (),
    names: Iterable[str] = (),
    practice: Practice = AS_RECORDED,
) -> Exported:
    """Write each signal, or a span of samples of each, replacing what is there unless it is one of the `inputs`.

    The files inherit the tags of the project's `sources`. Each title gets one of `names`, or else its file's name.
    """
    rate = next(iter(targets.values())).rate
    refuse_to_replace(inputs, targets)
    tags, notices = _inherited_tags(sources)
    tags = _still_true(tags.starting_later(Fraction(span[0] if span else 0, rate)), practice)
    signals = list(targets.values())
    if not practice.is_neutral:
        from workbench.tasks.mixes import practised  # It loads the stage, which most exports do not need.

        stretched, span = practised({str(path): signal for path, signal in targets.items()}, practice, span)
        signals = list(stretched.values())
    start, stop = span or (0, signals[0].length)
    notices += _format_notices(format, signals, tags)
    names = list(names) or [path.stem for path in targets]
    # Resampling makes new peaks, so it comes before the search for the highest.
    signals, start, stop = _resampled(signals, start, stop, format.stored_rate(rate))
    # That search keeps what it renders, so that writing need not render it again.
    pieces = partial(scan, signals, start, stop, threads=threads, spool=Spool() if format.ceiling else None)

    with leaving_no_empty_folders(*targets), replacing(*targets) as temporaries:

        def write(gain_db: float, writing: Progress) -> float:
            """Write all files, and return the peak that they were given."""
            peak, gain = 0.0, np.float32(10 ** (gain_db / 20))
            with ExitStack() as stack:
                writers = []
                for path, signal, name in zip(temporaries, signals, names, strict=True):
                    shape = (signal.rate, signal.channels, stop - start, signal.channel_names)
                    writer = AudioWriter(path, format, *shape, tags.for_stem(name), lambda: writing(1.0), name)
                    writers.append(stack.enter_context(writer))
                encoders = stack.enter_context(ThreadPoolExecutor(threads, thread_name_prefix="encode"))
                for piece in stack.enter_context(closing(pieces(writing))):
                    scaled = [audio * gain for audio in piece] if gain_db else piece
                    peak = max(peak, _peak(scaled))
                    list(encoders.map(AudioWriter.write, writers, scaled))
            return peak

        gain_db = 0.0
        if format.ceiling:
            with closing(pieces(part_of(progress, 0, _PEAK_SHARE_OF_PROGRESS))) as rendered:
                gain_db = _gain_to_fit(max(map(_peak, rendered)), format.ceiling)
            progress = part_of(progress, _PEAK_SHARE_OF_PROGRESS, 1)
        if format.is_lossy:
            gain_db, peak = _write_until_unclipped(write, temporaries, gain_db, progress)
        else:
            peak = write(gain_db, progress)
    if gain_db:
        notices.append(f"All files were turned down by {-gain_db:.1f} dB, or {format.label} would have clipped.")
    return Exported(tuple(targets), tuple(notices), peak)


def _resampled(signals: list[Signal], start: int, stop: int, rate: int) -> tuple[list[Signal], int, int]:
    """Return the signals at another rate, and the span in samples of that rate."""
    ratio = Fraction(rate, signals[0].rate)
    if ratio == 1:
        return signals, start, stop
    new_start = round(start * ratio)
    new_stop = new_start + max(1, round((stop - start) * ratio))
    return [Aligned(signal, rate, math.ceil(signal.length * ratio)) for signal in signals], new_start, new_stop


def _peak(piece: Sequence[Audio]) -> float:
    return max(float(max(audio.max(), -audio.min())) for audio in piece)


def _gain_to_fit(peak: float, ceiling: float) -> float:
    """The gain in dB that keeps a peak under the ceiling, rounded down to the tenth of a dB that the notice states."""
    return math.floor(200 * math.log10(ceiling / peak)) / 10 if peak > ceiling else 0.0


def _write_until_unclipped(
    write: Callable[[float, Progress], float], paths: Sequence[Path], gain_db: float, progress: Progress
) -> tuple[float, float]:
    """Write lossy files, more quietly each time, until none decodes beyond full scale. Return the gain and the peak.

    No headroom is enough for every sound at every bit rate, so the files are read back.
    """
    writing = part_of(progress, 0, 1 - _READING_BACK_SHARE_OF_PROGRESS)
    reading = part_of(progress, 1 - _READING_BACK_SHARE_OF_PROGRESS, 1)
    while True:
        write(gain_db, writing)
        peak = max(
            decoded_peak(path, part_of(reading, index / len(paths), (index + 1) / len(paths)))
            for index, path in enumerate(paths)
        )
        if peak < 1:
            return gain_db, peak
        gain_db += _gain_to_fit(peak, _PEAK_FOR_ANOTHER_TRY)


def _parts_of_mixture(sources: Sequence[Source]) -> list[Source]:
    mixture = [source for source in sources if source.id == MIXTURE]
    return mixture or [source for source in sources if source.role == sources[0].role]


def _inherited_tags(sources: Sequence[Source]) -> tuple[Tags, list[str]]:
    """Return the mixture's tags, or those that its parts share, and a notice for each file that is gone.

    Audio is read from the cache, so a file that has been moved since it was opened is no reason to refuse an export.
    """
    found, notices = [], []
    for source in _parts_of_mixture(sources):
        try:
            found.append(read_tags(source.path).starting_later(-Fraction(source.offset_s)))
        except WorkbenchError as error:
            notices.append(f"{error} Its tags were left out.")
    return shared_tags(found), list(dict.fromkeys(notices))


def _still_true(tags: Tags, practice: Practice) -> Tags:
    """Leave out the tempo and the time reference at another speed, and the key at another pitch."""
    is_true = {"bpm": practice.speed == 1, "initialkey": practice.semitones == 0}
    text = {name: value for name, value in tags.text.items() if is_true.get(name, True)}
    return replace(tags, text=text, time_reference_s=tags.time_reference_s if practice.speed == 1 else None)


def _level_notice(peak: float) -> str:
    """A float file holds any level, but a player cannot play it."""
    if peak < _LEAST_PEAK_TO_REPORT:
        return ""
    return (
        f"The peak is {20 * math.log10(peak):.1f} dB above full scale. Float WAV keeps it, but a player may clip it; "
        "any other format is turned down to fit."
    )


def _leftover_notice(targets: Collection[Path], song: str) -> str:
    """Warn of what remains of an earlier set of stems, which could be taken for a part of the new one."""
    replaced = existing(targets)
    if len(targets) < 2 or not replaced:
        return ""
    alike = set(replaced[0].parent.glob(f"*{replaced[0].suffix}")) - set(targets)
    others = sorted(path for path in alike if song in path.name)
    names = ", ".join(shown(path.name) for path in others[:5])
    if len(others) > 5:
        names += " and more"
    return f"The folder also holds {names}, which this export did not write." if others else ""


def _format_notices(format: Format, signals: Sequence[Signal], tags: Tags) -> list[str]:
    """Say what has to change to fit the format, or raise if the format cannot hold one of the signals."""
    wanted_rate, rate = format.rate or signals[0].rate, format.stored_rate(signals[0].rate)
    changes = [format.arrangement(rate, signal.channels, signal.channel_names).notice for signal in signals]
    if rate != wanted_rate:
        changes.append(f"has no rate of {wanted_rate} Hz, so the files are at {rate} Hz")
    for signal in signals:
        if (bit_rate_kbps := format.stored_bit_rate(rate, signal.channels)) != format.bit_rate_kbps:
            changes.append(f"holds at most {bit_rate_kbps} kbit/s of this audio at {rate} Hz, so that is the bit rate")
    if not format.holds_cover(tags):
        limit = "of 16 MiB or more" if format.container == "FLAC" else "but JPEG or PNG"
        changes.append(f"holds no cover {limit}, so the cover was left out")
    return [f"{format.label} {change}." for change in dict.fromkeys(changes) if change]
