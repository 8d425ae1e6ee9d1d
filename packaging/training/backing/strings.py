"""Plucked strings as digital waveguides (Karplus and Strong 1983; Jaffe and Smith 1983)."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.random import Generator

from training import effects as fx
from training.backing.scores import CONTROL_RATE, Expression
from training.backing.song import CLIP_LENGTH, Note, hertz
from training.effects import RATE, log_uniform

_RELEASE_S = 0.025


@numba.njit(nogil=True, cache=True, fastmath=True)
def _ring(pluck: np.ndarray, periods: np.ndarray, gain: float, damping: float, stiffness: float) -> np.ndarray:
    """Send a pluck round a delay line. A low-pass dulls it on each trip, and an all-pass stretches its partials."""
    margin = int(periods.max()) + 4
    line = np.zeros(margin + len(periods))
    filter_delay = damping / (1 - damping) + (1 + stiffness) / (1 - stiffness)
    dull = stretched = 0.0
    for n in range(len(periods)):
        position = margin + n - max(periods[n] - filter_delay, 3.0)
        whole = int(position)
        t = position - whole
        a, b, c, d = line[whole - 1], line[whole], line[whole + 1], line[whole + 2]
        returned = b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
        before = dull
        dull = returned + damping * (dull - returned)
        stretched = before + stiffness * (stretched - dull)
        line[margin + n] = gain * stretched + (pluck[n] if n < len(pluck) else 0.0)
    return line[margin:]


@numba.njit(nogil=True, cache=True, fastmath=True)
def _pluck(period: int, place: float, softness: float, scrape: np.ndarray) -> np.ndarray:
    """Return one period of the force on the bridge, rounded by the finger's softness, with no DC offset."""
    force = np.zeros(2 * period)
    width = max(int(place * period), 1)
    force[:period] = scrape - scrape.mean() - width / period
    force[:width] += 1
    for _ in range(2):
        state = 0.0
        for n in range(len(force)):
            state = force[n] + softness * (state - force[n])
            force[n] = state
    return force


@dataclass(frozen=True)
class Strings:
    sustain_s: float
    # The frequency whose partials die in a tenth of a second.
    brightness_hz: float
    attack_hz: float
    place: float
    # Where the pickup is, as a share of the string's length. An acoustic instrument has 0.
    pickup: float
    stiffness: float
    scrape: float

    @classmethod
    def guitar(cls, rng: Generator, is_electric: bool) -> "Strings":
        return cls(
            sustain_s=log_uniform(rng, 0.6, 2.5),
            brightness_hz=log_uniform(rng, 3500, 10_000),
            attack_hz=log_uniform(rng, 2000, 9000),
            place=rng.uniform(0.08, 0.25),
            pickup=rng.uniform(0.05, 0.25) * is_electric,
            stiffness=rng.uniform(0, 0.4),
            scrape=log_uniform(rng, 0.05, 0.5),
        )

    @classmethod
    def bass(cls, rng: Generator, attack_hz: float) -> "Strings":
        return cls(
            sustain_s=log_uniform(rng, 0.35, 3),
            brightness_hz=attack_hz * log_uniform(rng, 1, 3) + 400,
            attack_hz=attack_hz,
            place=rng.uniform(0.12, 0.35),
            pickup=rng.uniform(0.1, 0.3) * (rng.random() < 0.6),
            stiffness=rng.uniform(0.5, 0.88),
            scrape=log_uniform(rng, 0.03, 0.6),
        )

    def play(self, rng: Generator, notes: list[Note], expression: Expression | None = None) -> np.ndarray:
        track, tunings = np.zeros(CLIP_LENGTH, np.float32), rng.normal(0, 0.04, 128)
        bends = np.zeros(CLIP_LENGTH)
        if expression:
            ticks = np.arange(CLIP_LENGTH) * (CONTROL_RATE / RATE)
            bends = np.interp(ticks, np.arange(len(expression.bend_semitones)), expression.bend_semitones)
        stretch = np.exp2(-bends / 12)
        for note in notes:
            first = round(note.start_s * RATE)
            span = stretch[first : first + round((note.duration_s + _RELEASE_S / 2) * RATE)]
            if len(span) > 100:
                fx.add_at(track, note.start_s, self._note(rng, note, float(hertz(note.key + tunings[note.key])), span))
        return track

    def _note(self, rng: Generator, note: Note, pitch_hz: float, stretch: np.ndarray) -> np.ndarray:
        force, period = np.clip(note.velocity / 100, 0.2, 1.3), RATE / pitch_hz
        sustain_s, brightness_hz = (0.07, 1500) if note.muted else (self.sustain_s, self.brightness_hz)
        # A one-pole low-pass loses a * w^2 / (2 * (1 - a)^2) nepers a trip. Solve that for the pole a.
        loss = 20 / pitch_hz / (2 * np.pi * brightness_hz / RATE) ** 2
        damping = 1 + (1 - np.sqrt(1 + 4 * loss)) / (2 * loss)
        softness = np.exp(-2 * np.pi * self.attack_hz * force * (0.4 if note.muted else 1) / RATE)
        scrape = rng.normal(0, self.scrape, int(period))
        pluck = _pluck(int(period), self.place * rng.uniform(0.85, 1.15), softness, scrape)
        sound = _ring(pluck, period * stretch, np.exp(-1 / (pitch_hz * sustain_s)), damping, self.stiffness)
        if self.pickup:
            lag = max(round(self.pickup * period), 1)
            sound[lag:] -= 0.9 * sound[:-lag]
        sound = sound.astype(np.float32) * np.float32(force**1.5)
        release = min(round(_RELEASE_S * RATE), len(sound))
        sound[-release:] *= np.linspace(1, 0, release, dtype=np.float32)
        return sound
