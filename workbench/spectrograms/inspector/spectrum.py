"""The mean and peak spectrum of a whole selection."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Array, Progress
from workbench.core.plots import Axis, Curve, Plot
from workbench.dsp.stft import Stft
from workbench.dsp.windows import SHORTEST_WINDOW
from workbench.engine.scan import in_order, span_length
from workbench.engine.signals import Scope
from workbench.methods.contract import Report
from workbench.spectrograms.inspector.base import Inspection, SelectedAudio, full_scale
from workbench.spectrograms.inspector.pictures import FLOOR_DB, decibels

_MAX_POINTS = 2000
_LOWEST_HZ = 10
_DEEPEST_VIEW_DB = 120
# Up to this many samples, over all channels, frames overlap more and are padded more.
_FINE_SAMPLES = 2**21
_SAMPLES_AT_A_TIME = 2**15


@dataclass(frozen=True)
class Spectrum(Inspection):
    title: ClassVar[str] = "Spectrum"

    def show(self, selection: SelectedAudio, progress: Progress) -> Report:
        selection.require(SHORTEST_WINDOW)
        length, remarks = min(selection.stft.length, selection.length), []
        if length < selection.stft.length:
            remarks.append(f"The window is shortened to the selection's {length} samples.")
        # Not the view's hop, which may skip samples. Padding keeps a sine between two bins from reading low.
        density = 4 if selection.length * selection.signal.channels <= _FINE_SAMPLES else 2
        selection = replace(selection, stft=Stft(selection.stft.window_name, length, length // density, density))

        bins = selection.bins(8, _LOWEST_HZ)
        hertz = np.array(bins) * selection.bin_hz
        mean_db, peak_db = (decibels(power[bins.start : bins.stop]) for power in _mean_and_peak(selection, progress))
        top = float(peak_db.max())
        if top > FLOOR_DB:
            remarks.append(f"The highest peak is {top:.1f} dBFS, near {hertz[peak_db.argmax()]:.0f} Hz.")
        plot = Plot(
            self.title,
            Axis("Frequency", "Hz", log=True, limits=(float(hertz[0]), float(hertz[-1]))),
            Axis("Level", "dBFS", limits=(max(float(mean_db.min()), top - _DEEPEST_VIEW_DB) - 5, top + 5)),
            (_curve(hertz, mean_db, "Mean"), _curve(hertz, peak_db, "Peak")),
            caption="Where the two curves meet the sound is steady; a wide gap means that it comes and goes.",
        )
        return Report((plot,), tuple(remarks))


def _mean_and_peak(selection: SelectedAudio, progress: Progress) -> tuple[Array, Array]:
    """Measure the power of each bin. Windows lie wholly inside the selection, so that nothing next to it shows."""
    stft = selection.stft
    starts = range(selection.start, selection.stop - stft.length + 1, stft.hop)
    per_job = span_length([selection.signal]) // stft.hop
    jobs = [starts[first : first + per_job] for first in range(0, len(starts), per_job)]
    if starts[-1] + stft.length < selection.stop:
        jobs.append(range(selection.stop - stft.length, selection.stop - stft.length + 1))

    total, peak = np.zeros(stft.bins), np.zeros(stft.bins)
    for job_total, job_peak in in_order(partial(_total_and_peak, selection), jobs, progress):
        total, peak = total + job_total, np.maximum(peak, job_peak)
    unit = selection.signal.channels * full_scale(stft) ** 2
    return total / (sum(map(len, jobs)) * unit), peak / unit


def _total_and_peak(selection: SelectedAudio, starts: range) -> tuple[Array, Array]:
    stft = selection.stft
    audio = selection.signal.read(starts[0], starts[-1] + stft.length, Scope(keep=False))
    total, peak = np.zeros(stft.bins), np.zeros(stft.bins)
    step = _SAMPLES_AT_A_TIME // stft.hop
    for first in range(0, len(starts), step):
        frames = range(first, min(first + step, len(starts)))
        power = np.square(np.abs(stft.forward(audio, -(stft.length // 2), frames))).sum(axis=0)
        total, peak = total + power.sum(axis=0), np.maximum(peak, power.max(axis=0))
    return total, peak


def _curve(hertz: Array, levels: Array, label: str) -> Curve:
    """Thin a curve out to the highest bin in each of many equal steps along a log axis."""
    steps = np.searchsorted(np.geomspace(hertz[0], hertz[-1], _MAX_POINTS, endpoint=False)[1:], hertz)
    by_step_then_level = np.lexsort((levels, steps))
    kept = by_step_then_level[np.flatnonzero(np.diff(steps, append=_MAX_POINTS))]
    return Curve(hertz[kept], levels[kept], label)
