"""Takes steady noise out of a recording, by a Wiener filter on each channel."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Intervals, Number, Spans
from workbench.core.plots import Axis, Curve, Plot
from workbench.dsp.excerpts import Span, excerpt_spans
from workbench.methods.contract import Block, Layout, Mask, Reader, Report, Separator
from workbench.methods.denoise.floor import CELL_FRAMES, noise_floor
from workbench.methods.masking import masks_of, transform

_WINDOW_MS = 50
_EXCERPTS, _EXCERPT_S = 8, 5
SAMPLES = Spans(
    "Noise samples",
    "Spans that hold only noise. Without any, the noise is found.",
    shortest_s=0.1,
    most=8,
    of_one_song=True,
)


@dataclass(frozen=True)
class Denoise(Separator):
    name = "denoise"
    title = "Remove noise"
    summary = "Takes out steady noise such as hiss or a fan. It finds the noise, or learns it from a selection."
    idle_stem = 0
    repairs = repairs_one_input = True

    reduction_db: Annotated[
        float,
        Number(
            "Noise reduction",
            "How far the noise is turned down. A little that remains sounds more natural than none.",
            0,
            60,
            unit="dB",
            ends=("more natural", "quieter"),
            stage="render",
        ),
    ] = 20.0
    threshold_db: Annotated[
        float,
        Number(
            "Threshold",
            "Takes the noise to be this much louder than it was measured. Raise it if the noise wavers or warbles.",
            -12,
            12,
            unit="dB",
            ends=("keeps more", "removes more"),
            stage="render",
        ),
    ] = 0.0
    learn_from: Annotated[Intervals, SAMPLES] = ()

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("clean", "noise")

    def check(self, layout: Layout) -> None:
        SAMPLES.require_within(self.learn_from, layout.length / layout.rate)

    def context(self, layout: Layout) -> int:
        from workbench.methods.denoise.gains import NEIGHBOUR_FRAMES

        stft = transform(_WINDOW_MS, layout.rate)
        return stft.length + NEIGHBOUR_FRAMES * stft.hop

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> Array:
        """Measure the noise's power (channels, bins). It is zero in a channel in which none is found."""
        spans, pieces = self._excerpts(layout), []
        for span in spans:
            pieces.append(_frame_powers(read(*span).inputs[0], layout.rate))
            progress(len(pieces) / (len(spans) + 1))
        if self.learn_from:
            return _mean_power(np.concatenate(pieces, axis=1))
        whole_cells = [piece[:, : piece.shape[1] - piece.shape[1] % CELL_FRAMES] for piece in pieces]
        power = np.concatenate(whole_cells, axis=1)
        cells = power.reshape(layout.channels, -1, CELL_FRAMES, power.shape[-1])
        return np.array([noise_floor(channel, layout.rate) for channel in cells])

    def render(self, block: Block) -> list[Audio]:
        audio = block.core(block.inputs[0])
        if not block.fitted.any():
            return [audio, np.zeros_like(audio)]
        spectrum, shares = self._spectrum_and_noise_shares(block)
        noise = transform(_WINDOW_MS, block.layout.rate).inverse(spectrum * shares, block.start, block.stop)
        return [audio - noise, noise]

    def masks(self, block: Block) -> dict[str, Mask]:
        _, shares = self._spectrum_and_noise_shares(block)
        return masks_of(block, transform(_WINDOW_MS, block.layout.rate), {"clean": None, "noise": shares})

    def report(self, layout: Layout, fitted: Array) -> Report:
        if not fitted.any():
            return Report(remarks=("No steady noise was found, so nothing is removed.",))
        stft = transform(_WINDOW_MS, layout.rate)
        shares = 2 * fitted.mean(axis=0, dtype=float)[1:] / (stft.length * np.sum(stft.analysis_window**2)) + 1e-30
        curve = Curve(stft.frequencies(layout.rate)[1:], 10 * np.log10(shares), stem="noise")
        plot = Plot("The noise", Axis("Frequency", "Hz", log=True), Axis("Level", "dB"), (curve,))
        return Report((plot,), (f"The noise lies at {10 * np.log10(shares.sum()):.0f} dBFS.",))

    def _excerpts(self, layout: Layout) -> list[Span]:
        length = _EXCERPT_S * layout.rate
        if not self.learn_from:
            return excerpt_spans(0, layout.length, _EXCERPTS, length, "uneven")
        samples = [(round(a * layout.rate), min(round(b * layout.rate), layout.length)) for a, b in self.learn_from]
        return [span for sample in samples for span in excerpt_spans(*sample, _EXCERPTS // len(samples), length)]

    def _spectrum_and_noise_shares(self, block: Block) -> tuple[Array, Array]:
        """Both are (channels, frames, bins), over the frames that touch the block."""
        from workbench.methods.denoise.gains import NEIGHBOUR_FRAMES, wiener_gains

        stft = transform(_WINDOW_MS, block.layout.rate)
        touching = stft.frames_touching(block.start, block.stop)
        frames = range(touching.start - NEIGHBOUR_FRAMES, touching.stop + NEIGHBOUR_FRAMES)
        spectrum = stft.forward(block.inputs[0], block.start - block.context, frames)
        shares = np.zeros((len(spectrum), len(touching), stft.bins), np.float32)
        for channel, noise in enumerate(block.fitted * 10 ** (self.threshold_db / 10)):
            if noise.any():
                gains = wiener_gains(np.abs(spectrum[channel]) ** 2, noise)
                shares[channel] = 1 - np.maximum(gains, 10 ** (-self.reduction_db / 20))
        return spectrum[:, NEIGHBOUR_FRAMES:-NEIGHBOUR_FRAMES], shares


def _frame_powers(audio: Audio, rate: int) -> Array:
    """The power (channels, frames, bins) of the half-overlapping frames that lie wholly within the audio."""
    usual = transform(_WINDOW_MS, rate)
    stft = replace(usual, hop=usual.length // 2)
    frames = range(1, audio.shape[1] // stft.hop)
    if not frames:
        return np.zeros((len(audio), 0, stft.bins), np.float32)
    return np.abs(stft.forward(audio, 0, frames)) ** 2


def _mean_power(power: Array) -> Array:
    """Average the frames of a noise sample. Steady tones in it count as noise, since the user has said so."""
    from scipy.ndimage import uniform_filter1d

    if not power.any():
        raise WorkbenchError("the noise sample is silent or too short; select a stretch in which the noise is heard")
    mean = power.mean(axis=1)
    # A short sample has chance dips, through which noise would whistle.
    return np.maximum(mean, uniform_filter1d(mean, 5, mode="nearest"))
