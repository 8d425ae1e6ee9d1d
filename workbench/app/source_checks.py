"""What users should know about the audio they opened. These run on a worker."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from workbench.app.session import Notice, Session
from workbench.core.arrays import Progress
from workbench.engine.engine import Engine
from workbench.engine.library import Library
from workbench.engine.signals import common_channels
from workbench.evaluation.alignment import find_delay
from workbench.project.model import Project
from workbench.project.steps import MIXTURE, STEM_ROLES, Source


def require_fit(library: Library, sources: Sequence[Source]) -> None:
    """Open them all, and refuse stems that cannot be mixed with the rest. The stage takes any channels."""
    signals = Engine(0).render(Project(tuple(sources)), library.signals(sources)).signals
    common_channels([signals[MIXTURE], *(signals[source.id] for source in sources if source.role in STEM_ROLES)])


def is_new(source: Source) -> bool:
    """Whether it does not come from a saved project, which would have given it a digest."""
    return not (source.digest or source.sound_digest)


def changed_audio(library: Library, sources: Sequence[Source], progress: Progress) -> list[Notice]:
    """One notice for each file that no longer holds the audio with which its project was saved."""
    notices = {}
    for source in sources:
        if source.path in notices or is_new(source) or library.is_as_saved(source, progress):
            continue
        text = f"“{source.path.name}” has changed since this project was saved"
        if source.sound_digest:
            notices[source.path] = Notice(f"{text}. The chain now runs on the new audio.")
        else:
            notices[source.path] = Notice(
                f"{text}, though perhaps only in its tags. The chain runs on it as it is now."
            )
    return list(notices.values())


def misfits(
    session: Session, library: Library, project: Project, sources: Sequence[Source], progress: Progress
) -> list[Notice]:
    """Stems whose rate, length or timing differs from the mixture's."""
    stems = [source for source in sources if source.role != "mixture"]
    files = library.signals(project.sources)
    signals = Engine(0).render(Project(project.sources), files).signals
    mixture, findings, delays = signals[MIXTURE], [], {}
    for stem in stems:
        progress(1.0)
        file, name = files[stem.id], f"“{stem.name}”"
        if file.rate != mixture.rate:
            findings.append(f"{name} was resampled from {file.rate} to {mixture.rate} Hz.")
        excess = round(file.length * mixture.rate / file.rate) - mixture.length
        if abs(excess) > (file.rate != mixture.rate):
            fate = "longer than the mixture and was cut" if excess > 0 else "shorter than the mixture and was padded"
            findings.append(f"{name} is {_duration(excess, mixture.rate)} {fate}.")
        if MIXTURE in files and (delay := find_delay(signals[stem.id], mixture)):
            findings.append(f"{name} is {_duration(delay, mixture.rate)} {'early' if delay > 0 else 'late'}.")
            delays[stem.id, stem.path] = stem.offset_s + delay / mixture.rate
    actions = (("Align", partial(_align, session, delays)),) if delays else ()
    listed = findings if len(findings) <= 6 else [*findings[:5], f"There are {len(findings) - 5} more like these."]
    return [Notice(" ".join(listed), actions=actions)] if findings else []


def _duration(samples: int, rate: int) -> str:
    seconds = abs(samples) / rate
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def _align(session: Session, offsets: dict[tuple[str, Path], float]) -> None:
    """The offsets go by id and path, since another file may have been given a removed stem's id meanwhile."""
    project = session.project
    for source in project.sources:
        if (source.id, source.path) in offsets:
            project = project.changing_source(source.id, offset_s=offsets[source.id, source.path])
    session.edit(project)
