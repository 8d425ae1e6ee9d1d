"""The filters that the binaural renderer needs: an HRTF set at the right rate, and a reverb heard through that set.

Preparing them is slow, so it runs on a worker, and the last results are cached.
"""

import math
import uuid
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from workbench.core.arrays import Array
from workbench.core.messages import cannot_read, shown
from workbench.dsp.convolution import fast_size, spectrum
from workbench.project.stage import ROOM_DECAYS_S, Stage
from workbench.spatial.hrtf import Head, delayed, equalised, resampled
from workbench.spatial.sofa import MAX_VALUES, bundled_sofa, read_sofa
from workbench.spatial.sphere import even_directions, triangulate

_DIRECTIONS = 24
_REFLECTIONS = 6000
_FIRST_ARRIVAL = 0.025
"""Arrival times are fractions of the decay time."""
_TREBLE_HZ = 3000
_TREBLE_EXTRA_DECAY_DB = 40


@dataclass(frozen=True, eq=False)
class BinauralFilters:
    key: str
    head: Head
    reverb: Array
    """The impulse responses from a stereo input to the two ears, shaped (2, 2, taps)."""


def hrtf_name(hrtf: Path | None) -> str:
    """The name that users see for a SOFA file, or for the bundled set."""
    return shown(hrtf.stem) if hrtf else "MIT KEMAR"


def filters_key(stage: Stage, rate: int) -> tuple[object, ...]:
    """Everything that `prepare_filters` depends on."""
    return stage.hrtf, stage.acoustics.equalise, stage.acoustics.room_size, rate


def prepare_filters(stage: Stage, rate: int) -> BinauralFilters:
    path = stage.hrtf or bundled_sofa()
    try:
        status = path.stat()
    except OSError as error:
        raise cannot_read(path, error) from error
    head = _head(path, (status.st_mtime_ns, status.st_size), rate, stage.acoustics.equalise)
    return _with_reverb(head, stage.acoustics.room_size)


@lru_cache(maxsize=2)
def _with_reverb(head: Head, room_size: str) -> BinauralFilters:
    return BinauralFilters(uuid.uuid4().hex, head, reverb_responses(head, ROOM_DECAYS_S[room_size]))


@lru_cache(maxsize=2)
def _head(path: Path, version: object, rate: int, equalise: bool) -> Head:
    sofa = read_sofa(path)
    if sofa.delays.size * (sofa.responses.shape[2] + sofa.delays.max()) * rate / sofa.rate > MAX_VALUES:
        raise cannot_read(path, f"at {rate} Hz it is larger than the limit of {MAX_VALUES:,} values")
    mesh = triangulate(sofa.directions)
    responses = resampled(delayed(sofa.responses, sofa.delays), sofa.rate, rate)
    return Head.of(equalised(responses, mesh, rate) if equalise else responses, mesh, rate)


def reverb_responses(head: Head, decay_s: float) -> Array:
    """Synthesise seeded reflections from all round, from a stereo input to the ears, shaped (2, 2, taps).

    The reverb falls by 60 dB in `decay_s`, the treble sooner. A signal in both inputs comes out about as strong as
    through one of the head's own responses. The inputs share no reflection, so opposite ones cannot cancel.
    """
    random = np.random.default_rng(1)
    length = math.ceil(decay_s * head.rate)
    taps = length + head.taps
    size = fast_size(taps)
    # Reflections thicken with the square of time, as in a real room, and their strengths make up for it.
    earliest = _FIRST_ARRIVAL**3
    times = (earliest + (1 - earliest) * random.random((2, _REFLECTIONS))) ** (1 / 3)
    times[:, :_DIRECTIONS] = _FIRST_ARRIVAL * (1 + 4 * random.random((2, _DIRECTIONS)))
    strengths = random.choice([-1, 1], times.shape) * 10 ** (-3 * times) / np.maximum(times, 0.125)
    strengths /= np.linalg.norm(strengths)
    total = np.zeros((2, 2, size // 2 + 1), np.complex64)
    for index, pair in enumerate(head.responses(even_directions(_DIRECTIONS))):
        own = np.s_[:, index::_DIRECTIONS]
        arrivals = np.zeros((2, length), np.float32)
        np.add.at(arrivals, (np.arange(2)[:, None], (times[own] * length).astype(int)), strengths[own])
        total += spectrum(arrivals, size)[:, None] * spectrum(pair, size)
    treble_share = 1 - 1 / (1 + (np.fft.rfftfreq(size, 1 / head.rate) / _TREBLE_HZ) ** 2)
    whole = np.fft.irfft(total, size)[..., :taps]
    treble = np.fft.irfft(total * treble_share, size)[..., :taps]
    absorbed = 1 - 10 ** (-_TREBLE_EXTRA_DECAY_DB / 20 * np.arange(taps) / length)
    return (whole - absorbed * treble).astype(np.float32)
