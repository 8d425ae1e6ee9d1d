"""Tells the notes of a stem from its hits and noise, for strokes that move only one or the other.

As in HPSS (FitzGerald 2010), H is the median of |X| along time and P that along frequency. A ringing cymbal has H ≈ P,
and HPSS would halve it. Here a note is only what stands out of that floor: N = max(H − 0.8 P, 0), with the mask
N² / (N² + (0.4 P)²).
"""

import numpy as np

from workbench.core.arrays import Audio
from workbench.dsp.median_pass import MedianPass
from workbench.methods.masking import transform
from workbench.methods.paint.edit import NOTE_WINDOW_MS

_NOTE_MS = 300.0
_FLOOR_HZ = 1000.0
# Less of either leaves more of a cymbal, and more takes more of a guitar with it.
_FLOOR_SHARE = 0.8
_FLOOR_WEIGHT = 0.4


def context_for(part: str, rate: int) -> int:
    return 0 if part == "all" else _medians(rate).context


def part_of(part: str, rate: int, audio: Audio, audio_start: int, start: int, stop: int) -> Audio:
    """Return one of `PARTS` from `start` to `stop`. `audio` begins at `audio_start`, and has `context_for` to spare."""
    whole = audio[:, start - audio_start : stop - audio_start]
    if part == "all":
        return whole
    medians, notes = _medians(rate), np.empty_like(whole)
    for index, channel in enumerate(audio):
        spectrum, held, floor = medians.medians(channel, audio_start, start, stop)
        note = np.maximum(held - _FLOOR_SHARE * floor, 0)
        share = (note / np.maximum(np.hypot(note, _FLOOR_WEIGHT * floor), np.finfo(np.float32).tiny)) ** 2
        notes[index] = medians.stft.inverse(spectrum * share, start, stop)
    return notes if part == "harmonic" else whole - notes


def _medians(rate: int) -> MedianPass:
    return MedianPass.of(transform(NOTE_WINDOW_MS, rate), rate, _NOTE_MS, _FLOOR_HZ)
