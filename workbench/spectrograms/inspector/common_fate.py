"""One patch of a selection's Common Fate Transform, beside the spectrogram from which it is picked.

The transform is the 2-D Fourier transform of a patch of the complex STFT. See Stöter, Liutkus, Badeau, Edler and
Magron, "Common fate model for unison source separation" (2016).
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.core.parameters import Number
from workbench.core.plots import Axis, Plot
from workbench.methods.contract import Report
from workbench.spectrograms.inspector.base import MIN_FRAMES, Inspection, SelectedAudio, full_scale, run_around
from workbench.spectrograms.inspector.pictures import ROWS, Edges, edges, image, levels_below_peak, outline

_LONGEST_S = 10
_LOWEST_HZ = 40
_MIN_BINS = 4
_PADDING = 4


@dataclass(frozen=True)
class CommonFatePatch(Inspection):
    title: ClassVar[str] = "Common Fate"

    patch_frames: Annotated[
        int,
        Number(
            "Patch length",
            "Longer patches resolve slower vibrato, but hold more notes.",
            MIN_FRAMES,
            256,
            unit="frames",
            log=True,
            integer=True,
            ends=("fast vibrato", "slow vibrato"),
        ),
    ] = 64
    patch_bins: Annotated[
        int,
        Number(
            "Patch height",
            "Low patches hold one partial; higher ones mix several.",
            _MIN_BINS,
            128,
            unit="bins",
            log=True,
            integer=True,
            ends=("one partial", "several"),
        ),
    ] = 11
    time_s: Annotated[
        float,
        Number(
            "Patch time", "Set by a click on the spectrogram.", 0, 1e6, unit="s", more=True, ends=("earlier", "later")
        ),
    ] = 0.0
    frequency_hz: Annotated[
        float,
        Number(
            "Patch frequency",
            "Set by a click on the spectrogram. Outside the selection, a prominent partial is picked.",
            0,
            384_000,
            unit="Hz",
            more=True,
            ends=("lower", "higher"),
        ),
    ] = 0.0

    def picked(self, plot_index: int, x: float, y: float) -> Self:
        return self._clamped(time_s=x, frequency_hz=y) if plot_index == 0 else self

    def show(self, selection: SelectedAudio, progress: Progress) -> Report:
        selection, remarks = selection.for_stft(_LONGEST_S)
        shown = selection.bins(self.patch_bins, _LOWEST_HZ)
        power = selection.spectrogram(shown, part_of(progress, 0, 0.8))
        seconds, hertz = _extent(selection, selection.frames, shown)
        if seconds[0] <= self.time_s <= seconds[1] and hertz[0] <= self.frequency_hz <= hertz[1]:
            centre = self.time_s * selection.rate / selection.stft.hop, self.frequency_hz / selection.bin_hz
        else:
            centre = self._prominent(power, selection.frames, shown)
        frames = run_around(centre[0], self.patch_frames, selection.frames)
        bins = run_around(centre[1], self.patch_bins, shown)
        if (len(frames), len(bins)) != (self.patch_frames, self.patch_bins):
            remarks += (f"The patch is cut to the {len(frames)} frames and {len(bins)} bins that there are.",)

        row_starts = np.geomspace(*hertz, ROWS, endpoint=False) / selection.bin_hz + 0.5 - shown.start
        rows = np.maximum.reduceat(power, row_starts.astype(int), axis=1).T
        spectrogram = Plot(
            "Spectrogram",
            Axis("Time", "s"),
            Axis("Frequency", "Hz", log=True),
            (outline(*_extent(selection, frames, bins)),),
            image(rows, seconds, hertz, levels_below_peak(rows, 70), "dBFS"),
            "Click to move the patch.",
        )
        return Report((spectrogram, _patch_plot(selection, frames, bins, part_of(progress, 0.8, 1))), remarks)

    def _prominent(self, power: Array, frames: range, bins: range) -> tuple[float, float]:
        """Find the frame and bin that are strongest over a patch's length, with a tilt against the bass."""
        length = min(self.patch_frames, len(frames))
        starts = np.arange(0, len(frames) - length + 1, max(length // 4, 1))
        running = np.cumsum(np.pad(np.sqrt(power), ((1, 0), (0, 0))), axis=0)
        strength = (running[starts + length] - running[starts]) * np.sqrt(bins)
        start, row = np.unravel_index(strength.argmax(), strength.shape)
        return frames[starts[start]] + (length - 1) / 2, bins[row]


def _extent(selection: SelectedAudio, frames: range, bins: range) -> tuple[Edges, Edges]:
    frame_s = selection.stft.hop / selection.rate
    return edges(np.array(frames) * frame_s, frame_s), edges(np.array(bins) * selection.bin_hz, selection.bin_hz)


def _patch_plot(selection: SelectedAudio, frames: range, bins: range, progress: Progress) -> Plot:
    from scipy.fft import fft2

    stft = selection.stft
    start, stop = stft.samples_under(frames)
    # An STFT's phase turns with frequency from frame to frame, and with the window's delay from bin to bin.
    # Undoing both for the middle of the patch puts zero on each axis where it has a meaning.
    middle_hz = (bins[0] + bins[-1]) / 2 * selection.bin_hz
    frame_turns = np.arange(len(frames)) * (middle_hz * stft.hop / selection.rate)
    centring = np.exp(2j * np.pi * (np.arange(len(bins)) / 2 - frame_turns[:, None])).astype(np.complex64)
    # A sine window on both axes. Bare edges would leak enough to bury the side lines of a vibrato.
    in_time, in_frequency = (np.sin(np.pi * (np.arange(size) + 0.5) / size) for size in (len(frames), len(bins)))
    taper = np.outer(in_time, in_frequency).astype(np.float32)

    power = np.zeros((len(frames) * _PADDING, len(bins) * _PADDING), np.float32)
    for done, channel in enumerate(selection.read(start, stop, part_of(progress, 0, 0.5)), 1):
        patch = stft.forward(channel, start, frames)[:, bins.start : bins.stop] * centring
        power += np.abs(fft2(patch * taper, power.shape)) ** 2
        progress(0.5 + 0.5 * done / selection.signal.channels)
    power /= selection.signal.channels * (full_scale(stft) * taper[:, len(bins) // 2].sum()) ** 2

    offsets_hz = np.fft.fftshift(np.fft.fftfreq(power.shape[0], stft.hop / selection.rate))
    # A later click makes the phase fall faster from bin to bin, so this axis runs backwards.
    delays_ms = -np.fft.fftshift(np.fft.fftfreq(power.shape[1], selection.bin_hz / 1000))[::-1]
    return Plot(
        f"Patch at {(frames[0] + frames[-1]) / 2 * stft.hop / selection.rate:.2f} s, {middle_hz:.0f} Hz",
        Axis("Offset from the patch's centre", "Hz"),
        Axis("Time in the window", "ms"),
        image=image(
            np.fft.fftshift(power).T[::-1],
            edges(offsets_hz, offsets_hz[1] - offsets_hz[0]),
            edges(delays_ms, delays_ms[1] - delays_ms[0]),
            levels_below_peak(power, 40),
        ),
        caption="A steady partial is one upright line; vibrato splits it into lines spaced by the vibrato's rate.",
    )
