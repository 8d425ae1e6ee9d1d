"""Compose the notes of bass lines, chords, riffs and melodies."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from training.backing.song import CLIP_S, Note, Song, pattern
from training.effects import log_uniform, pick

CONTROL_RATE = 125
# Voicings, as scale degrees above the chord's root.
GUITAR_VOICINGS = (
    (0, 4, 7, 9, 11, 14),
    (0, 4, 7, 9, 11),
    (0, 2, 4, 7, 9),
    (0, 4, 7, 8, 11),
    (7, 9, 11),
    (7, 11, 13, 16),
)
KEYBOARD_VOICINGS = (
    (0, 7, 9, 11),
    (7, 9, 11),
    (4, 7, 9),
    (0, 4, 9, 13),
    (7, 9, 11, 13),
    (0, 7, 11, 14, 16),
    (9, 11, 15),
)


class Expression(NamedTuple):
    """What a player does during the notes, at `CONTROL_RATE`."""

    bend_semitones: np.ndarray
    gain: np.ndarray


def bass_line(rng: Generator, song: Song) -> list[Note]:
    bar = song.accents.copy() if rng.random() < 0.3 else pattern(rng, pick(rng, song.style.bass_rhythms))
    bar[0] = True
    lowest, held = int(rng.integers(25, 36)), pick(rng, (1, 1, 0.97, 0.9, 0.75, 0.5))
    restlessness, velocity = pick(rng, (0, 0.1, 0.3, 0.6, 0.9)), rng.uniform(75, 112)
    figure = rng.choice((4, 4, 7, 7, 2, -1, -3, 1, 3, 5, 6, 9), 16) * (rng.random(16) < restlessness)
    figure[0], notes = 0, []
    for step, start_s, gap_s in song.strokes(rng, bar, rng.uniform(0.001, 0.009)):
        key = song.root(step, lowest) + song.interval(step, figure[step % 16])
        notes.append(Note(start_s, held * gap_s, key + 12 * (key < 24), rng.normal(velocity, 8)))
    return notes


def chords(rng: Generator, song: Song, voicings: tuple[tuple[int, ...], ...], strum_s: float) -> list[Note]:
    voicing, lowest = pick(rng, voicings), int(rng.integers(39, 50))
    held, velocity = pick(rng, (1, 1, 1, 0.9, 0.6, 0.35)), rng.uniform(60, 108)
    bar, notes = pattern(rng, pick(rng, song.style.chord_rhythms)), []
    for step, start_s, gap_s in song.strokes(rng, bar, rng.uniform(0.002, 0.009)):
        is_upstroke = step % (2 if bar[1::2].any() else 4) != 0
        accent = rng.normal(velocity - 10 * is_upstroke, 8)
        for place, degrees in enumerate(voicing[::-1][:4] if is_upstroke and strum_s else voicing):
            key = song.root(step, lowest) + song.interval(step, degrees)
            notes.append(Note(start_s + place * strum_s, held * gap_s, key, rng.normal(accent, 5)))
    return notes


def held_chords(rng: Generator, song: Song) -> list[Note]:
    voicing, lowest = pick(rng, KEYBOARD_VOICINGS), int(rng.integers(36, 56))
    changes = [step for step in song.steps if step == 0 or song.degree(step) != song.degree(step - 1)]
    ends = [song.seconds(step) for step in changes[1:]] + [CLIP_S]
    return [
        Note(song.seconds(step), end_s - song.seconds(step), song.root(step, lowest) + song.interval(step, degrees), 90)
        for step, end_s in zip(changes, ends, strict=True)
        for degrees in voicing
    ]


def arpeggio(rng: Generator, song: Song) -> list[Note]:
    voicing, lowest = pick(rng, GUITAR_VOICINGS + KEYBOARD_VOICINGS), int(rng.integers(40, 58))
    figure, ring = rng.choice(voicing, pick(rng, (6, 8, 16))), pick(rng, (0.7, 1, 2, 3, 4))
    bar = pattern(rng, pick(rng, ("9.", "9.", "9898", "9.85")))
    return [
        Note(start_s, ring * gap_s, song.root(step, lowest) + song.interval(step, figure[step % len(figure)]), velocity)
        for step, start_s, gap_s in song.strokes(rng, bar, rng.uniform(0.001, 0.008))
        for velocity in [rng.normal(85, 10)]
    ]


def riff(rng: Generator, song: Song) -> list[Note]:
    """Compose power chords, with palm-muted strokes between the accents."""
    bar = song.accents.copy() if rng.random() < 0.2 else pattern(rng, pick(rng, song.style.chord_rhythms))
    lowest, shape = int(rng.integers(35, 44)), pick(rng, ((0, 7), (0, 7, 12), (0, 7, 12), (0, 7, 12, 19), (0,)))
    is_muted = rng.random(16) < pick(rng, (0, 0, 0.5, 0.75, 1))
    figure = rng.choice((1, 2, 3, 4, 6), 16) * (rng.random(16) < pick(rng, (0, 0, 0.3, 0.6))) * ~is_muted
    held, notes = pick(rng, (1, 1, 1, 0.8)), []
    for step, start_s, gap_s in song.strokes(rng, bar, 0.002):
        root, muted = song.root(step, lowest) + song.interval(step, figure[step % 16]), bool(is_muted[step % 16])
        for place, semitones in enumerate(shape[:2] if muted else shape):
            notes.append(Note(start_s + 0.003 * place, held * gap_s, root + semitones, rng.normal(100, 7), muted))
    return notes


def melody(rng: Generator, song: Song, centre_key: int) -> list[Note]:
    """Compose phrases that move mostly by step, with breaths between them."""
    centre = round((centre_key - song.tonic) * 7 / 12)
    lengths = pick(
        rng, ((2, 2, 4, 4, 6, 8), (1, 1, 2, 2, 2, 4, 6), (4, 4, 6, 8, 12), (1, 1, 1, 1, 1, 2, 8), (2, 2, 2, 3, 4))
    )
    step, degree, held, notes = int(rng.integers(3)) * 2, centre, pick(rng, (1, 1, 0.95, 0.8)), []
    while step < len(song.steps) - 1:
        length = pick(rng, lengths)
        degree += pick(rng, (-2, -1, -1, -1, 0, 1, 1, 1, 2, 3, -3)) - int((degree - centre) / 4)
        start_s = max(song.seconds(step) + rng.normal(0, 0.008), 0)
        duration_s = max(held * (song.seconds(step + length) - start_s), 0.04)
        notes.append(Note(start_s, duration_s, song.key(degree), rng.normal(95, 9)))
        step += length + (pick(rng, (2, 4, 6)) if length > 2 and rng.random() < 0.2 else 0)
    return notes


def expression(rng: Generator, notes: list[Note], bend_chance: float, vibrato_semitones: float) -> Expression:
    """Give a line the glides, bends, vibrato and swells that would otherwise mark it as a voice."""
    length = CLIP_S * CONTROL_RATE + 1
    bend, gain = np.zeros(length), np.ones(length)
    vibrato_hz, previous_key = rng.uniform(4.5, 7), notes[0].key
    for note in notes:
        first = min(int(note.start_s * CONTROL_RATE), length)
        seconds = np.arange(length - first) / CONTROL_RATE
        depth = vibrato_semitones * rng.uniform(0.4, 1.3) * np.clip((seconds - 0.1) / rng.uniform(0.1, 0.5), 0, 1)
        curve = depth * np.sin(2 * np.pi * vibrato_hz * rng.uniform(0.92, 1.08) * seconds)
        if rng.random() < bend_chance:
            origin = pick(rng, (np.clip(previous_key - note.key, -7, 7), -1, -2))
            curve += origin * np.exp(-((seconds / min(log_uniform(rng, 0.025, 0.18), note.duration_s / 2)) ** 2))
        if rng.random() < bend_chance / 3:
            curve += pick(rng, (-4, -2, -1, 2)) * np.clip((seconds / note.duration_s - 0.7) / 0.3, 0, 1) ** 2
        bend[first:] = curve
        gain[first:] = np.interp(seconds / note.duration_s, (0, 0.4, 1), rng.uniform((0.6, 0.8, 0.5), 1))
        previous_key = note.key
    drift = uniform_filter1d(rng.normal(0, 0.15, length), 20)
    return Expression(bend + drift, uniform_filter1d(gain, 5))


def played_again(rng: Generator, notes: list[Note]) -> list[Note]:
    """Return a second take: the same notes, with other slips of timing and force."""
    slips = np.interp([note.start_s for note in notes], np.linspace(0, CLIP_S, 40), rng.normal(0, 0.009, 40))
    return [
        note._replace(start_s=max(note.start_s + slip_s, 0), velocity=rng.normal(note.velocity, 6))
        for note, slip_s in zip(notes, slips, strict=True)
    ]
