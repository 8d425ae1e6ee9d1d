"""What users should know about the audio that they have opened."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from workbench.core.arrays import Progress
from workbench.core.messages import shown
from workbench.engine.engine import Engine
from workbench.engine.library import Library
from workbench.engine.signals import Signal, common_channels
from workbench.evaluation.alignment import find_delay
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, STEM_ROLES, Source

Offsets = dict[tuple[str, Path], float]
"""Seconds, by a source's id and path. The id alone would not do, since another file may get a removed stem's id."""


def require_fit(library: Library, sources: Sequence[Source]) -> None:
    """Open them all, and refuse stems that cannot be mixed with the rest. The stage takes any channels."""
    signals = _as_heard(library, sources)
    common_channels([signals[MIXTURE], *(signals[source.id] for source in sources if source.role in STEM_ROLES)])


def is_new(source: Source) -> bool:
    """Tell whether the source does not come from a saved project, which would have given it a digest."""
    return not (source.digest or source.sound_digest)


def changed_audio(library: Library, sources: Sequence[Source], progress: Progress) -> list[str]:
    """Return a notice for each file that no longer holds the audio with which its project was saved."""
    notices = {}
    for source in sources:
        if source.path in notices or is_new(source) or library.is_as_saved(source, progress):
            continue
        text = f"“{shown(source.path.name)}” has changed since this project was saved"
        if source.sound_digest:
            notices[source.path] = f"{text}. The chain now runs on the new audio."
        else:
            notices[source.path] = f"{text}, though perhaps only in its tags. The chain runs on it as it is now."
    return list(notices.values())


def find_misfits(
    library: Library, project: Project, sources: Sequence[Source], progress: Progress
) -> tuple[list[str], Offsets]:
    """Describe the stems whose rate, length or timing differs from the mixture's, and give offsets that align them."""
    files = library.signals(project.sources)
    signals = _as_heard(library, project.sources)
    mixture = signals[MIXTURE]
    findings = []
    offsets: Offsets = {}
    for stem in sources:
        if stem.role == "mixture":
            continue
        progress(1.0)
        file, name = files[stem.id], f"“{stem.name}”"
        is_resampled = file.rate != mixture.rate
        if is_resampled:
            findings.append(f"{name} was resampled from {file.rate} to {mixture.rate} Hz.")
        excess = round(file.length * mixture.rate / file.rate) - mixture.length
        rounding = 1 if is_resampled else 0
        if abs(excess) > rounding:
            fate = "longer than the mixture and was cut" if excess > 0 else "shorter than the mixture and was padded"
            findings.append(f"{name} is {_duration(excess, mixture.rate)} {fate}.")
        if MIXTURE in files and (delay := find_delay(signals[stem.id], mixture)):
            findings.append(f"{name} is {_duration(delay, mixture.rate)} {'early' if delay > 0 else 'late'}.")
            offsets[stem.id, stem.path] = stem.offset_s + delay / mixture.rate
    return findings, offsets


def _as_heard(library: Library, sources: Sequence[Source]) -> Mapping[str, Signal]:
    """Return the sources at the project's rate and length, with the mixture that they make if none of them is one."""
    return Engine(0).render(Project(tuple(sources)), library.signals(sources)).signals


def _duration(samples: int, rate: int) -> str:
    seconds = abs(samples) / rate
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
