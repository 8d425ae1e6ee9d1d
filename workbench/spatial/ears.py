"""A SOFA file made ready for one rate. This is the slow part, so it runs on a worker and is kept."""

import uuid
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from workbench.core.arrays import Array
from workbench.core.messages import cannot_read, shown
from workbench.project.stage import ROOM_DECAYS_S, Stage
from workbench.spatial.conditioning import delayed, equalised, resampled
from workbench.spatial.head import Head
from workbench.spatial.reflections import room_responses
from workbench.spatial.sofa import MAX_VALUES, bundled_sofa, read_sofa
from workbench.spatial.sphere import triangulate


@dataclass(frozen=True, eq=False)
class Ears:
    key: str
    head: Head
    room: Array
    """Responses from a stereo input, shaped (2, 2, taps)."""


def set_name(hrtf: Path | None) -> str:
    return shown(hrtf.stem) if hrtf else "MIT KEMAR"


def ears_wanted(stage: Stage, rate: int) -> tuple[object, ...]:
    """Everything that `prepare_ears` depends on."""
    return stage.hrtf, stage.acoustics.equalise, stage.acoustics.room_size, rate


def prepare_ears(stage: Stage, rate: int) -> Ears:
    path = stage.hrtf or bundled_sofa()
    try:
        status = path.stat()
    except OSError as error:
        raise cannot_read(path, error) from error
    head = _head(path, (status.st_mtime_ns, status.st_size), rate, stage.acoustics.equalise)
    return _in_room(head, stage.acoustics.room_size)


@lru_cache(maxsize=2)
def _in_room(head: Head, room_size: str) -> Ears:
    return Ears(uuid.uuid4().hex, head, room_responses(head, ROOM_DECAYS_S[room_size]))


@lru_cache(maxsize=2)
def _head(path: Path, version: object, rate: int, equalise: bool) -> Head:
    sofa = read_sofa(path)
    if sofa.delays.size * (sofa.responses.shape[2] + sofa.delays.max()) * rate / sofa.rate > MAX_VALUES:
        raise cannot_read(path, f"at {rate} Hz it is larger than the limit of {MAX_VALUES:,} values")
    mesh = triangulate(sofa.directions)
    responses = resampled(delayed(sofa.responses, sofa.delays), sofa.rate, rate)
    return Head.of(equalised(responses, mesh, rate) if equalise else responses, mesh, rate)
