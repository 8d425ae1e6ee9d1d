"""Analogue-style and FM synthesisers with random patches."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.random import Generator

from training import effects as fx
from training.backing.scores import CONTROL_RATE, Expression
from training.backing.song import CLIP_LENGTH, Note, hertz
from training.effects import RATE, log_uniform, pick

_TABLE_SIZE = 2048


@numba.njit(nogil=True, cache=True, fastmath=True)
def _oscillators(table: np.ndarray, cycles: np.ndarray, ratios: np.ndarray, phases: np.ndarray) -> np.ndarray:
    sound = np.zeros(len(cycles), np.float32)
    for voice in range(len(ratios)):
        for n in range(len(cycles)):
            position = (cycles[n] * ratios[voice] + phases[voice]) * _TABLE_SIZE
            whole = int(position)
            before, after = table[whole & (_TABLE_SIZE - 1)], table[(whole + 1) & (_TABLE_SIZE - 1)]
            sound[n] += before + (position - whole) * (after - before)
    return sound


@numba.njit(nogil=True, cache=True, fastmath=True)
def swept_low_pass(audio: np.ndarray, cutoffs_hz: np.ndarray, resonance: float) -> np.ndarray:
    """Apply a state-variable filter whose cutoff moves (Zavalishin, The Art of VA Filter Design)."""
    filtered = np.empty_like(audio)
    band_state = low_state = g = scale = 0.0
    for n in range(len(audio)):
        if n % 16 == 0:
            g = np.tan(np.pi * min(cutoffs_hz[n], 0.45 * RATE) / RATE)
            scale = 1 / (1 + g * (g + 1 / resonance))
        band = scale * (band_state + g * (audio[n] - low_state))
        filtered[n] = low = low_state + g * band
        band_state, low_state = 2 * band - band_state, 2 * low - low_state
    return filtered


def _spectrum(rng: Generator) -> np.ndarray:
    """Return the harmonics of a sawtooth, pulse, triangle, drawbar or FM wave."""
    numbers = np.arange(1, _TABLE_SIZE // 2 + 1)
    phase = np.linspace(0, 2 * np.pi, _TABLE_SIZE, endpoint=False)
    modulated = np.fft.rfft(np.sin(phase + rng.uniform(0.5, 5) * np.sin(rng.integers(1, 5) * phase)))[1:]
    pulse = np.sin(np.pi * numbers * pick(rng, (0.5, rng.uniform(0.1, 0.5)))) / numbers
    drawbars = np.isin(numbers, (1, 2, 3, 4, 6, 8)) * rng.uniform(0.1, 1, len(numbers))
    return pick(rng, (1j / numbers, pulse, numbers % 2 / numbers**2, drawbars, modulated), (10, 5, 1, 1, 3))


@dataclass(frozen=True)
class Synth:
    harmonics: np.ndarray
    # The frequency of each oscillator, relative to the note.
    ratios: np.ndarray
    attack_s: float
    decay_s: float
    release_s: float
    cutoff_hz: float
    resonance: float
    sweep_octaves: float
    sweep_s: float
    wobble_hz: float
    wobble_octaves: float

    @classmethod
    def random(cls, rng: Generator, cutoff_hz: tuple[float, float], is_pad: bool = False) -> "Synth":
        ratios = 1 + rng.normal(0, log_uniform(rng, 0.001, 0.009), pick(rng, (3, 5) if is_pad else (1, 1, 2, 3, 5)))
        if len(ratios) > 1:
            ratios[-1] *= pick(rng, (1, 1, 2))
        return cls(
            harmonics=_spectrum(rng),
            ratios=ratios,
            attack_s=log_uniform(rng, 0.04, 0.6) if is_pad else log_uniform(rng, 0.001, 0.025),
            decay_s=20 if is_pad else log_uniform(rng, 0.15, 10),
            release_s=log_uniform(rng, 0.1, 0.6) if is_pad else log_uniform(rng, 0.008, 0.1),
            cutoff_hz=log_uniform(rng, *cutoff_hz),
            resonance=log_uniform(rng, 0.6, 4),
            sweep_octaves=rng.uniform(-1.5, 1) if is_pad else pick(rng, (0, rng.uniform(0.5, 3.5))),
            sweep_s=log_uniform(rng, 0.3, 2) if is_pad else log_uniform(rng, 0.03, 0.4),
            wobble_hz=log_uniform(rng, 0.2, 7),
            wobble_octaves=rng.uniform(0.3, 1.5) * (rng.random() < 0.25),
        )

    def play(self, rng: Generator, notes: list[Note], expression: Expression | None = None) -> np.ndarray:
        track, seconds = np.zeros(CLIP_LENGTH, np.float32), np.arange(CLIP_LENGTH, dtype=np.float32) / RATE
        envelope = np.minimum(seconds / self.attack_s, 1) * fx.decay(CLIP_LENGTH, self.decay_s)
        sweep = self.cutoff_hz * np.exp2(self.sweep_octaves * np.exp(-np.minimum(seconds / self.sweep_s, 20)))
        wobble = np.exp2(self.wobble_octaves * np.sin(2 * np.pi * self.wobble_hz * seconds))
        bends = expression.bend_semitones if expression else np.zeros(1)
        speeds = np.interp(seconds * CONTROL_RATE, np.arange(len(bends)), np.exp2(bends / 12))
        for note in notes:
            first, pitch_hz = round(note.start_s * RATE), float(hertz(note.key))
            span = slice(first, first + round((note.duration_s + self.release_s) * RATE))
            cycles = np.cumsum(speeds[span]) * (pitch_hz / RATE)
            audible = self.harmonics[: int(0.45 * RATE / pitch_hz / self.ratios.max())]
            table = np.fft.irfft(np.append(0, audible), _TABLE_SIZE)
            sound = _oscillators(table, cycles, self.ratios, rng.random(len(self.ratios)))
            sound = swept_low_pass(sound, sweep[: len(sound)] * wobble[span], self.resonance)
            fx.add_at(track, note.start_s, fx.faded(sound * envelope[: len(sound)], self.release_s) * note.velocity)
        return track


def riser(rng: Generator) -> np.ndarray:
    """Sweep a filter over stereo noise, as dance music does before a new section."""
    progress = np.linspace(0, 1, CLIP_LENGTH, dtype=np.float32)[:: pick(rng, (1, -1))] * pick(rng, (1, 2, 3)) % 1
    cutoffs_hz, resonance = 300 * np.exp2(progress * rng.uniform(3, 5.5)), log_uniform(rng, 0.8, 8)
    return np.stack([swept_low_pass(fx.noise(rng, CLIP_LENGTH), cutoffs_hz, resonance) for _ in range(2)])


def sub_bass(rng: Generator, notes: list[Note]) -> np.ndarray:
    """Play a saturated sine that drops into its pitch, like a long 808 kick."""
    track = np.zeros(CLIP_LENGTH, np.float32)
    drop, ring_s, drive = pick(rng, (0, rng.uniform(0, 1))), log_uniform(rng, 0.3, 5), log_uniform(rng, 0.3, 5)
    bias = rng.uniform(0, 0.4)
    for note in notes:
        length = round(note.duration_s * RATE)
        phase = np.cumsum(hertz(note.key) * (1 + drop * fx.decay(length, 0.025))) * (2 * np.pi / RATE)
        sine = np.sin(phase) * fx.decay(length, ring_s) * (1 - fx.decay(length, 0.003))
        fx.add_at(track, note.start_s, fx.faded(np.tanh(drive * sine + bias) - np.tanh(bias)))
    return track
