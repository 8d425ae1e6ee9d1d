"""Make a recorded voice sing, by laying its glottal pulses out anew (PSOLA; Moulines and Charpentier 1990)."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from training import effects as fx
from training.effects import RATE, log_uniform
from training.voices.melody import Phrasing, nearby, wander
from training.voices.recordings import FRAME, Recording

_UNVOICED_PERIOD = 128


@dataclass(frozen=True)
class Throat:
    """How one imaginary singer differs from the recording."""

    formant_ratio: float
    jitter: float
    """The deviation of each period, as a share of it."""
    shimmer: float
    """The deviation of each pulse's amplitude."""
    growl: float
    """How much every second pulse is weakened, which adds the octave below."""
    breath_db: float
    evenness: float
    """How far the swell and decay of the spoken vowels are levelled, from 0 to 1."""

    @classmethod
    def drawn(cls, rng: Generator) -> "Throat":
        is_rough = rng.random() < 0.12
        if rng.random() < 0.04:
            # A scream is mostly noise, with the formants of its words.
            return cls(2 ** rng.normal(0.1, 0.1), log_uniform(rng, 0.03, 0.2), 0.4, 0.4, rng.uniform(-3, 10), 0.7)
        return cls(
            formant_ratio=2 ** rng.normal(0.02, 0.11),
            jitter=log_uniform(rng, 0.004, 0.03) if is_rough else log_uniform(rng, 0.0004, 0.004),
            shimmer=log_uniform(rng, 0.1, 0.4) if is_rough else log_uniform(rng, 0.01, 0.07),
            growl=rng.uniform(-0.4, 0.5) * is_rough,
            breath_db=rng.uniform(-18, -3) if is_rough else rng.uniform(-32, -10),
            evenness=rng.uniform(0.1, 0.7),
        )


def sung(rng: Generator, recording: Recording, phrasing: Phrasing, keys: np.ndarray, throat: Throat) -> np.ndarray:
    """Render one take. `keys` is the pitch of each frame."""
    frames = len(keys)

    def along(values: np.ndarray) -> np.ndarray:
        return np.interp(phrasing.source, *nearby(values, phrasing.source))

    voiced = along(recording.voiced) > 0.5
    # In a held vowel the reading position wanders, so that the timbre does not freeze.
    is_held = gaussian_filter1d((np.abs(np.gradient(phrasing.source)) < 0.5) * 1.0, 4)
    source = FRAME * (phrasing.source + is_held * wander(rng, frames, 8) * rng.uniform(0.3, 1.5))
    gains = (along(recording.loudness) + 0.3) ** -throat.evenness * gaussian_filter1d(phrasing.sounding * 1.0, 3)
    gains *= fx.from_db(rng.uniform(0.5, 2.5) * wander(rng, frames, 30) + 0.5 * wander(rng, frames, 5))
    periods = RATE / 440 * 2 ** ((69 - keys) / 12)
    formants = throat.formant_ratio * (1 + 0.012 * wander(rng, frames, 12))

    def laid_out(periods: np.ndarray, gains: np.ndarray, jitter: float, is_noise: bool) -> np.ndarray:
        timings = 1 + jitter * rng.standard_normal(8 * frames).clip(-2, 2)
        sizes = rng.normal(0, 1, 8 * frames) if is_noise else rng.normal(1, throat.shimmer, 8 * frames)
        sizes[::2] *= 1 - max(throat.growl, 0)
        return _overlap_add(recording.audio, recording.pulses, source, voiced, periods, formants, gains, timings, sizes)

    # A vowel that the analysis took for unvoiced keeps its spoken pitch, so it must not stand out.
    gains *= np.where(voiced, 1, 0.8 / (1 + 2 * along(recording.loudness)))
    tone = laid_out(periods, gains, throat.jitter, is_noise=False)
    # The same pulses at random times and with random signs are a whisper of the same words.
    whisper = laid_out(np.full(frames, 150.0), gains * voiced, 0.3, is_noise=True)
    breath = fx.filtered(whisper, "highpass", log_uniform(rng, 500, 3500), 1)
    return tone + breath * fx.from_db(throat.breath_db)


@numba.njit(cache=True, fastmath=True)
def _overlap_add(
    audio: np.ndarray,
    pulses: np.ndarray,
    source: np.ndarray,
    voiced: np.ndarray,
    periods: np.ndarray,
    formants: np.ndarray,
    gains: np.ndarray,
    timings: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """Add one grain per new period: a blend of the two recorded pulses around the reading position."""
    output = np.zeros(len(source) * FRAME, np.float32)
    now, count = 0.0, 0
    while now < len(output) - FRAME and count < len(timings):
        frame, beyond = int(now // FRAME), now % FRAME / FRAME
        position = source[frame] + (source[frame + 1] - source[frame]) * beyond
        gain = gains[frame] + (gains[frame + 1] - gains[frame]) * beyond
        if voiced[frame]:
            period = periods[frame] + (periods[frame + 1] - periods[frame]) * beyond
            after = min(max(np.searchsorted(pulses, position), 1), len(pulses) - 1)
            recorded_period = max(pulses[after] - pulses[after - 1], 30.0)
            blend = min(max((position - pulses[after - 1]) / recorded_period, 0.0), 1.0)
            gain *= sizes[count] * np.sqrt(period / recorded_period)
            reach = min(recorded_period, 500.0) / formants[frame]
            _add_grain(output, now, audio, pulses[after - 1], reach, formants[frame], gain * (1 - blend))
            _add_grain(output, now, audio, pulses[after], reach, formants[frame], gain * blend)
            now += period * timings[count]
        else:
            _add_grain(output, now, audio, position, float(_UNVOICED_PERIOD), 1.0, gain)
            now += _UNVOICED_PERIOD
        count += 1
    return output


@numba.njit(cache=True, fastmath=True)
def _add_grain(
    output: np.ndarray, at: float, audio: np.ndarray, centre: float, reach: float, speed: float, gain: float
) -> None:
    for sample in range(max(int(at - reach) + 1, 0), min(int(at + reach) + 1, len(output))):
        position = centre + (sample - at) * speed
        index = int(position)
        if 0 <= index < len(audio) - 1:
            nearness = 1 - abs(sample - at) / reach
            value = audio[index] + (audio[index + 1] - audio[index]) * (position - index)
            output[sample] += gain * nearness * nearness * (3 - 2 * nearness) * value
