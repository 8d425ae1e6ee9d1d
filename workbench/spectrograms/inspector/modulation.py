"""The 2-D Fourier transform of a selection's magnitude spectrogram."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.core.parameters import Number
from workbench.core.plots import Axis, Curve, Plot
from workbench.dsp import modulation
from workbench.methods.contract import Report
from workbench.spectrograms.inspector.base import Inspection, SelectedAudio
from workbench.spectrograms.inspector.pictures import decibels, edges, image, levels_below_peak

_LONGEST_S = 30
_RANGE_DB = 35


@dataclass(frozen=True)
class ModulationSpectrum(Inspection):
    title: ClassVar[str] = "2-D Fourier transform"

    highest_rate_hz: Annotated[
        float,
        Number(
            "Rates up to",
            "The fastest change over time that is shown.",
            1,
            50,
            unit="Hz",
            log=True,
            ends=("slow changes", "fast ones too"),
        ),
    ] = 12.0
    highest_scale: Annotated[
        float,
        Number(
            "Scales up to",
            "The finest ripple along frequency that is shown. Harmonics of 100 Hz lie at 10.",
            1,
            200,
            unit="cycles/kHz",
            log=True,
            ends=("broad ripples", "fine ones too"),
        ),
    ] = 20.0

    def show(self, selection: SelectedAudio, progress: Progress) -> Report:
        from scipy.fft import next_fast_len

        selection, remarks = selection.for_stft(_LONGEST_S)
        magnitudes = np.sqrt(selection.spectrogram(selection.bins(8), part_of(progress, 0, 0.7)))
        # Without a taper, the jump from the last frame back to the first would fill the gaps between the peaks.
        taper = np.hanning(len(magnitudes) + 2)[1:-1, None].astype(np.float32)
        shape = next_fast_len(max(len(magnitudes), 256)), next_fast_len(max(magnitudes.shape[1], 64), real=True)
        transform = modulation.forward(magnitudes * (taper / taper.sum()), shape)
        progress(0.9)

        frame_rate = selection.rate / selection.stft.hop
        rates, scales = modulation.rates(shape[0], frame_rate), modulation.scales(shape[1], selection.bin_hz / 1000)
        rate_step = frame_rate / shape[0]
        columns = np.argsort(rates)
        columns = columns[np.abs(rates[columns]) <= max(self.highest_rate_hz, 2.5 * rate_step)]
        rows = np.flatnonzero(scales <= max(self.highest_scale, scales[2]))
        power = np.abs(transform[np.ix_(columns, rows)]).T ** 2
        # The few cells of the mean level would otherwise take the brightest colours for themselves.
        levels = levels_below_peak(np.quantile(power, [0.998]), _RANGE_DB)
        picture = Plot(
            self.title,
            Axis("Rate", "Hz"),
            Axis("Scale", "cycles/kHz"),
            image=image(power, edges(rates[columns], rate_step), edges(scales[rows], scales[1]), levels),
            caption="Columns are rhythms, rows are harmonic spacings. Rising sounds lean right, falling ones left.",
        )
        # Both directions together: a rhythm has none.
        positive = columns[rates[columns] >= 0]
        both = sum(np.sum(np.abs(transform[side]) ** 2, axis=1) for side in (positive, -positive))
        progress(1.0)
        return Report((picture, _profile(np.abs(rates[positive]), np.asarray(both) / shape[1])), remarks)


def _profile(rates: Array, power: Array) -> Plot:
    bottom, top = levels_below_peak(power, 60)
    levels = decibels(power)
    return Plot(
        "All scales together",
        Axis("Rate", "Hz"),
        Axis("Level", "dB", limits=(max(bottom, float(levels.min())) - 2, top + 2)),
        (Curve(rates, levels),),
        caption="A loop of half a second gives peaks at multiples of 2 Hz.",
    )
