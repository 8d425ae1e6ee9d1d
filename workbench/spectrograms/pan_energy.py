"""How a signal's energy is spread from left to right."""

import numpy as np

from workbench.core.arrays import Array, Progress, no_progress
from workbench.dsp.excerpts import excerpt_spans
from workbench.dsp.stft import Stft
from workbench.engine.signals import Scope, Signal
from workbench.methods.pan.positions import energy_by_position

CELLS = 101
_EXCERPTS = 16
_FRAMES_PER_EXCERPT = 32
_RANGE_DB = 30


def pan_profile(signal: Signal, stft: Stft, progress: Progress = no_progress) -> Array:
    """Measure excerpts from all over the signal: heights from 0 to 1 (30 dB) at `CELLS` positions from −1 to 1."""
    excerpts = excerpt_spans(0, signal.length // stft.hop + 1, _EXCERPTS, _FRAMES_PER_EXCERPT)
    energy = np.zeros(CELLS)
    for index, excerpt in enumerate(excerpts):
        progress(index / len(excerpts))
        frames = range(*excerpt)
        start, stop = stft.samples_under(frames)
        energy += energy_by_position(stft.forward(signal.read(start, stop, Scope(keep=False)), start, frames), CELLS)
    relative = np.maximum(energy / (energy.max() or 1), 10 ** (-_RANGE_DB / 10))
    return 1 + 10 * np.log10(relative) / _RANGE_DB
