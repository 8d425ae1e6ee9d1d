"""Draw backings for training mixtures from the files that finished.py and render.py have written.

Every draw has a new speed, a new line-up and a new stereo picture, so that the network cannot learn any by heart.
"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
from numpy.random import Generator

from training.backing import finished, storage
from training.effects import RATE, from_db, pick

_MAX_SPEED_OCTAVES = 0.25
# A package with more tracks than this counts only by the square root of their number.
_FULLY_COUNTED_TRACKS = 15
# An excerpt that is this much quieter than its whole clip is a rest.
_REST_LEVEL = 0.05
_MAX_LAG = 640


class Clip(NamedTuple):
    samples: np.ndarray
    rms: float


@numba.njit(nogil=True, cache=True, fastmath=True)
def _resampled(samples: np.ndarray, speed: float, length: int) -> np.ndarray:
    """Read one channel at another speed, by cubic interpolation. Unlike soxr, it takes 16-bit samples as they lie."""
    source = samples[: int(length * speed) + 4].astype(np.float32)
    audio, step = np.empty(length, np.float32), np.uint64(speed * 2**32)
    half, one, two, three = np.float32(0.5), np.uint64(1), np.uint64(2), np.uint64(3)
    for n in range(length):
        position = np.uint64(n) * step
        whole, t = position >> np.uint64(32), np.float32(np.uint32(position)) * np.float32(2**-32)
        a, b, c, d = source[whole], source[whole + one], source[whole + two], source[whole + three]
        cubic = np.float32(3) * (b - c) + d - a
        audio[n] = b + half * t * (c - a + t * (a - b - b + c - cubic + t * cubic))
    return audio


@numba.njit(nogil=True, cache=True, fastmath=True)
def _add(target: np.ndarray, source: np.ndarray, gain: float) -> None:
    for n in range(min(len(target), len(source))):
        target[n] += np.float32(gain) * source[n]


@numba.njit(nogil=True, cache=True, fastmath=True)
def _power(audio: np.ndarray) -> float:
    total = np.float32(0)
    for n in range(len(audio)):
        total += audio[n] * audio[n]
    return float(total) / len(audio)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _add_reverberation(stereo: np.ndarray, lags: np.ndarray, decay_samples: float, gain: float) -> None:
    """Give each channel its own tail, from recirculating delays in series with the given lags."""
    dry = stereo[0] + stereo[1]
    for side in range(2):
        wet = dry.copy()
        for lag in lags[side]:
            feedback = -np.exp(-lag / decay_samples) * 0.8
            for start in range(lag, len(wet), lag):
                _add(wet[start : start + lag], wet[start - lag : start], feedback)
        _add(wet, dry, -1.0)
        _add(stereo[side], wet, gain * np.sqrt(_power(stereo.ravel()) / (_power(wet) + 1e-12)))


def _scale_to_unit_level(stereo: np.ndarray) -> None:
    if power := _power(stereo.ravel()):
        stereo *= np.float32(power**-0.5)


def _random_speed(rng: Generator) -> float:
    return 2 ** rng.triangular(-_MAX_SPEED_OCTAVES, 0, _MAX_SPEED_OCTAVES)


def _random_start(rng: Generator, clip: Clip, speed: float, length: int) -> int:
    spare = clip.samples.shape[1] - int(length * speed) - 4
    if spare < 1:
        raise ValueError(f"The library's clips are too short for {length} samples.")
    return int(rng.integers(spare))


def _place(
    rng: Generator, stereo: np.ndarray, clip: Clip, start: int, speed: float, *, spread: float, level: float = 1
) -> None:
    """Add an excerpt of a clip to a stem. `spread` is the chance that it is placed away from the centre."""
    channels = [_resampled(channel[start:], speed, stereo.shape[1]) for channel in clip.samples]
    if max(map(_power, channels)) < (_REST_LEVEL * clip.rms) ** 2:
        return
    pan = np.clip(rng.uniform(-1.2, 1.2), -1, 1) if rng.random() < spread else rng.normal(0, 0.02)
    sides = stereo[:: pick(rng, (1, -1))]
    if len(channels) == 2:
        width = pick(rng, (1, 1, rng.random()))
        gains = np.array([[1 + width, 1 - width], [1 - width, 1 + width]]) / 2 * np.sqrt([[1 - pan / 3], [1 + pan / 3]])
        lag = 0
    else:
        gains = np.sqrt([[1 - pan], [1 + pan]])
        # A delay of one side imitates a second take, or spaced microphones.
        lag = int(rng.integers(_MAX_LAG)) if rng.random() < spread / 4 else 0
    for side, side_lag, side_gains in zip(sides, (0, lag), gains, strict=True):
        for channel, gain in zip(channels, side_gains, strict=True):
            if gain:
                _add(side[side_lag:], channel, gain * level / clip.rms)


class Backings:
    def __init__(self, folder: Path) -> None:
        songs: dict[int, dict[str, list[Clip]]] = defaultdict(lambda: defaultdict(list))
        for entry, samples in storage.load(folder / "songs"):
            songs[entry["song"]][entry["role"]].append(Clip(samples, entry["rms"]))
        self._songs = list(songs.values())
        self._recordings: dict[str, list[Clip]] = defaultdict(list)
        for entry, samples in storage.load(folder / "recordings"):
            self._recordings[entry["role"]].append(Clip(samples, entry["rms"]))
        # Each excerpt of finished music: its package, file and start_s, and its 16-bit samples.
        self.excerpts = [
            (entry, samples)
            for entry, samples in storage.load(folder / "finished")
            if not finished.is_excluded(entry["package"], entry["file"])
        ]
        self._cumulative_shares = np.cumsum(_shares([entry for entry, _ in self.excerpts]))

    def stems(self, rng: Generator, length: int) -> np.ndarray:
        """Return drums, bass and other as (3, 2, length), each at unit RMS, or zero where nobody plays."""
        stems = np.zeros((3, 2, length), np.float32)
        drums, bass, other = stems
        song, speed = pick(rng, self._songs), _random_speed(rng)
        start = _random_start(rng, song["drums"][0], speed, length)

        def add_recording(stem: np.ndarray, role: str, spread: float) -> None:
            clip = pick(rng, self._recordings[role])
            _place(rng, stem, clip, _random_start(rng, clip, speed, length), speed, spread=spread)

        if rng.random() < 0.1:
            add_recording(drums, "drums", 0.1)
        elif rng.random() < 0.92:
            _place(rng, drums, pick(rng, song["drums"]), start, speed, spread=0.1)
        if song["bass"] and rng.random() < 0.9:
            _place(rng, bass, pick(rng, song["bass"]), start, speed, spread=0.05)
        players = pick(rng, (0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3))
        if rng.random() < 0.17:
            add_recording(other, "other", 0.5)
            players //= 2
        parts = [song["accompaniment"][index] for index in rng.permutation(len(song["accompaniment"]))[:players]]
        for clip in parts:
            _place(rng, other, clip, start, speed, spread=0.7, level=from_db(rng.uniform(-8, 0)))
        if song["lead"] and rng.random() < 0.4:
            _place(rng, other, pick(rng, song["lead"]), start, speed, spread=0.45, level=from_db(rng.uniform(-9, 3)))
        if rng.random() < 0.5:
            lags = rng.integers((150, 400, 900, 1500), (400, 900, 1500, 3200), (2, 4))
            _add_reverberation(other, lags, rng.uniform(0.05, 0.4) * RATE, from_db(rng.uniform(-20, -6)))
        for stem in stems:
            _scale_to_unit_level(stem)
        return stems

    def finished(self, rng: Generator, length: int) -> np.ndarray:
        """Return finished instrumental music as (2, length), at unit RMS."""
        stereo = np.zeros((2, length), np.float32)
        while not _power(stereo.ravel()):
            entry, samples = self.excerpts[np.searchsorted(self._cumulative_shares, rng.random())]
            clip, speed = Clip(samples, entry["rms"]), _random_speed(rng)
            _place(rng, stereo, clip, _random_start(rng, clip, speed, length), speed, spread=0)
        _scale_to_unit_level(stereo)
        return stereo


def _shares(entries: list[storage.Entry]) -> np.ndarray:
    """Return how often each excerpt is drawn."""
    excerpts_of_track = Counter((entry["package"], entry["file"]) for entry in entries)
    tracks_of_package = Counter(package for package, _ in excerpts_of_track)
    weights = [
        finished.packages()[entry["package"]]["weight"]
        * min(_FULLY_COUNTED_TRACKS / tracks_of_package[entry["package"]], 1) ** 0.5
        / excerpts_of_track[entry["package"], entry["file"]]
        for entry in entries
    ]
    return np.divide(weights, sum(weights))
