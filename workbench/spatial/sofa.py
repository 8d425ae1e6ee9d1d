"""Reads head-related impulse responses from SOFA files (AES69), which are HDF5 inside."""

import math
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError
from workbench.io.limits import MAX_RATE
from workbench.io.reading import reading
from workbench.spatial.sphere import unit_vectors

MAX_DIRECTIONS = 70_000
MAX_VALUES = 2**26
LONGEST_RESPONSE_S = 0.1
_MIN_RATE = 8000
_MAX_MAGNITUDE = 1e6


@dataclass(frozen=True, eq=False)
class Sofa:
    rate: float
    responses: Array
    """Shaped (directions, 2, taps), the left ear first."""
    delays: Array
    """Shaped (directions, 2): samples by which each response comes later than it is stored."""
    directions: Array
    """Unit vectors, shaped (directions, 3): ahead, left, up."""


def bundled_sofa() -> Path:
    return Path(str(files("workbench.resources") / "hrtf" / "MIT_KEMAR_normal_pinna.sofa"))


def read_sofa(path: Path) -> Sofa:
    """Reads this one file, and nothing that it links to. Of a set with several distances, the farthest is kept."""
    import h5py

    with reading(path):
        try:
            # It is opened by name. Given a file object, HDF5 may call into Python after it has ended, and crash.
            with h5py.File(path, "r", locking=False) as content:
                return _parsed(content)
        except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
            raise WorkbenchError("it is damaged, or not a SOFA file") from error


def _parsed(content: Any) -> Sofa:
    if (kind := _text(content, "DataType")) not in ("", "FIR"):
        convention = _text(content, "SOFAConventions") or kind
        raise WorkbenchError(f"it holds {convention!r:.40} data, and only impulse responses (FIR) are supported")
    responses = _variable(content, "Data.IR")
    if responses.ndim != 3 or responses.shape[1] != 2:
        raise WorkbenchError(f"Data.IR must be directions × 2 ears × taps, not {responses.shape}")
    count = len(responses)
    if count > MAX_DIRECTIONS:
        raise WorkbenchError(f"it has {count} directions, and the limit is {MAX_DIRECTIONS}")
    if not responses.any():
        raise WorkbenchError("its responses are silent")
    rates = np.unique(_variable(content, "Data.SamplingRate"))
    if len(rates) > 1 or not _MIN_RATE <= rates[0] <= MAX_RATE:
        raise WorkbenchError(f"Data.SamplingRate must be one rate from {_MIN_RATE} to {MAX_RATE} Hz")
    delays = _rows(content, "Data.Delay", count, 2, default=(0, 0))
    delays = delays - min(delays.min(), 0)
    if (seconds := (responses.shape[2] + delays.max()) / rates[0]) > LONGEST_RESPONSE_S:
        raise WorkbenchError(
            f"its responses last {seconds:.2f} s, as a room's do, and the limit is {LONGEST_RESPONSE_S} s"
        )
    positions = _seen_by_the_listener(content, count)
    distances = np.linalg.norm(positions, axis=1)
    if distances.min() < 1e-6:
        raise WorkbenchError("one of its sources lies in the middle of the head, so it has no direction")
    directions = positions / distances[:, None]
    farthest_first = np.argsort(-distances, kind="stable")
    _, first_in_each_direction = np.unique(directions[farthest_first].round(4), axis=0, return_index=True)
    kept = np.sort(farthest_first[first_in_each_direction])
    return Sofa(float(rates[0]), responses[kept].astype(np.float32), delays[kept], directions[kept])


def _seen_by_the_listener(content: Any, count: int) -> Array:
    """The sources' positions in the listener's frame, since some sets turn the head and leave the loudspeaker still.

    ReceiverPosition is ignored, because sets misstate it.
    """
    sources = _positions(content, "SourcePosition", count, None, spherical=True)
    sources = sources - _positions(content, "ListenerPosition", count, (0, 0, 0))
    ahead = _positions(content, "ListenerView", count, (1, 0, 0))
    # ListenerUp shares the coordinates of ListenerView unless it names its own.
    angular = _has(content, "ListenerView") and _text(content["ListenerView"], "Type").lower() == "spherical"
    left = np.cross(_positions(content, "ListenerUp", count, (0, 0, 1), angular), ahead)
    axes = np.stack([ahead, left, np.cross(ahead, left)], axis=1)
    lengths = np.linalg.norm(axes, axis=2, keepdims=True)
    if lengths.min() < 1e-9:
        raise WorkbenchError("ListenerView and ListenerUp do not say which way the head faces")
    return np.einsum("mij,mj->mi", axes / lengths, sources)


def _positions(
    content: Any, name: str, count: int, default: tuple[float, ...] | None, spherical: bool = False
) -> Array:
    values = _rows(content, name, count, 3, default)
    if not _has(content, name):
        return values
    kind = _text(content[name], "Type").lower() or ("spherical" if spherical else "cartesian")
    if kind == "cartesian":
        return values
    if kind != "spherical":
        raise WorkbenchError(f"{name} must be spherical or cartesian, not {kind!r:.40}")
    azimuth, elevation = np.degrees(values.T[:2]) if "rad" in _text(content[name], "Units") else values.T[:2]
    return values[:, 2:] * unit_vectors(azimuth, elevation)


def _rows(content: Any, name: str, count: int, width: int, default: tuple[float, ...] | None) -> Array:
    values = np.atleast_2d(default if default and not _has(content, name) else _variable(content, name)).astype(float)
    if values.shape not in ((1, width), (count, width)):
        raise WorkbenchError(f"{name} must be 1 or {count} rows of {width} numbers, not {values.shape}")
    return np.broadcast_to(values, (count, width))


def _has(content: Any, name: str) -> bool:
    return content.get(name, getlink=True) is not None


def _variable(content: Any, name: str) -> Array:
    """Read a variable after checking it, since a small file can declare any size, or name other files."""
    import h5py

    link = content.get(name, getlink=True)
    if link is None:
        raise WorkbenchError(f"it has no {name}, so it is not a SOFA file of impulse responses")
    dataset = content[name] if isinstance(link, h5py.HardLink) else None
    if not isinstance(dataset, h5py.Dataset) or dataset.is_virtual or dataset.external:
        raise WorkbenchError(f"{name} is not stored in the file itself, and links are never followed")
    if dataset.dtype.kind not in "fiu" or not dataset.size:
        raise WorkbenchError(f"{name} holds no numbers")
    if max(dataset.size, math.prod(dataset.chunks or ())) > MAX_VALUES:
        raise WorkbenchError(f"{name} is larger than the limit of {MAX_VALUES:,} values")
    values = np.asarray(dataset[()])
    if not -_MAX_MAGNITUDE < float(values.min()) <= float(values.max()) < _MAX_MAGNITUDE:
        raise WorkbenchError(f"{name} holds values that are missing, infinite or absurdly large")
    return values


def _text(holder: Any, name: str) -> str:
    """Read an attribute, which may be text, bytes in any encoding, or an empty placeholder."""
    value = holder.attrs.get(name)
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    return value.strip() if isinstance(value, str) else ""
