"""Bass from the rest, by a lowpass whose cutoff follows the music. `cutoff.py` finds the cutoff."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, part_of
from workbench.core.parameters import Number
from workbench.core.plots import Trace
from workbench.dsp.excerpts import ExcerptPlan, excerpt_spans
from workbench.dsp.stft import Stft
from workbench.methods.bass_split.cutoff import HIGHEST_HZ, NEIGHBOUR_FRAMES, BassNotes, follow_cutoff, learn_notes
from workbench.methods.contract import Block, Layout, Mask, Reader, Separator
from workbench.methods.fit_excerpts import choose_spans
from workbench.methods.masking import masks_of

# Just long enough to resolve the partials of a bass's low E, 41 Hz apart.
_WINDOW_S = 0.116
_TRANSITION_HZ = 30.0
_ODDS_AT_FULL_BIAS = 100.0
_EXCERPTS = 24
_EXCERPT_FRAMES = 20
# The scan looks only at the bottom, where little but a bass plays. Single notes stand out a lot in so few bins.
_NOVELTY_TOP_HZ = 150.0
_MIN_NOVELTY = 2.0


@dataclass(frozen=True)
class BassSplit(Separator):
    name = "bass-split"
    title = "Bass / rest"
    summary = "Splits the bass line from the rest, at a cutoff that follows the music."

    bias: Annotated[
        float,
        Number(
            "Bass overtones",
            "Higher gives the bass more of its overtones. Lower keeps low voices and chords out.",
            -1,
            1,
            stage="render",
            ends=("cleaner bass", "fuller bass"),
        ),
    ] = 0.0

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("bass", "rest")

    def context(self, layout: Layout) -> int:
        stft = _transform(layout.rate)
        return stft.length + NEIGHBOUR_FRAMES * stft.hop

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> BassNotes:
        stft = _transform(layout.rate)
        excerpts = _excerpts(read, layout, part_of(progress, 0, 0.3))
        power = []
        for frames in excerpts:
            start, stop = stft.samples_under(frames)
            audio = read(start, stop).inputs[0]
            power.append(_low_power(stft.forward(audio, start, frames), layout.rate))
            progress(0.3 + 0.7 * len(power) / len(excerpts))
        return learn_notes(np.concatenate(power), _spacing_hz(layout.rate))

    def render(self, block: Block) -> list[Audio]:
        stft = _transform(block.layout.rate)
        spectrum, cutoff_hz = self._spectrum_and_cutoff(block)
        hertz = stft.frequencies(block.layout.rate)
        passed = int(np.searchsorted(hertz, cutoff_hz.max() + _TRANSITION_HZ))
        bass = stft.inverse(spectrum[..., :passed] * _lowpass(cutoff_hz, hertz[:passed]), block.start, block.stop)
        return [bass, block.core(block.inputs[0]) - bass]

    def masks(self, block: Block) -> dict[str, Mask]:
        stft = _transform(block.layout.rate)
        _, cutoff_hz = self._spectrum_and_cutoff(block)
        return masks_of(block, stft, {"bass": _lowpass(cutoff_hz, stft.frequencies(block.layout.rate)), "rest": None})

    def trace(self, block: Block) -> Trace:
        stft = _transform(block.layout.rate)
        spectrum, cutoff_hz = self._spectrum_and_cutoff(block)
        centres = np.array(stft.frames_touching(block.start, block.stop)) * stft.hop
        inside = (block.start <= centres) & (centres < block.stop)
        values = np.where(spectrum.any(axis=(0, 2)), cutoff_hz, np.nan)
        return Trace("Cutoff", centres[inside] / block.layout.rate, values[inside], in_hertz=True)

    def _spectrum_and_cutoff(self, block: Block) -> tuple[Array, Array]:
        """Compute the spectrum and the cutoff of each frame that touches the block."""
        rate = block.layout.rate
        stft = _transform(rate)
        touching = stft.frames_touching(block.start, block.stop)
        frames = range(touching.start - NEIGHBOUR_FRAMES, touching.stop + NEIGHBOUR_FRAMES)
        spectrum = stft.forward(block.inputs[0], block.start - block.context, frames)
        favour = _ODDS_AT_FULL_BIAS**self.bias
        cutoff_hz = follow_cutoff(_low_power(spectrum, rate), _spacing_hz(rate), block.fitted, favour)
        return spectrum[:, NEIGHBOUR_FRAMES:-NEIGHBOUR_FRAMES], cutoff_hz


def _lowpass(cutoff_hz: Array, hertz: Array) -> Array:
    """The gains (frames, bins) for each frame's cutoff."""
    return np.clip(0.5 + (cutoff_hz[:, None] - hertz) / _TRANSITION_HZ, 0, 1).astype(np.float32)


@lru_cache(maxsize=8)
def _transform(rate: int) -> Stft:
    """The window is 8 to 16 times a power of two: quick to transform, and within 6% of the duration at any rate."""
    samples = max(16, round(_WINDOW_S * rate))
    unit = 2 ** (samples.bit_length() - 4)
    length = round(samples / unit) * unit
    return Stft("hann", length, length // 2)


def _spacing_hz(rate: int) -> float:
    """The distance between bins. The limit matters only at rates so low that all sound lies below the cutoff."""
    return max(rate / _transform(rate).length, 0.5 / _WINDOW_S)


def _low_power(spectrum: Array, rate: int) -> Array:
    """Sum the power of the low bins over all channels, which share one cutoff so that the stereo image holds still.

    Bins past the Nyquist frequency are zero.
    """
    power = np.zeros((spectrum.shape[1], int(HIGHEST_HZ / _spacing_hz(rate)) + 1))
    low = spectrum[..., : power.shape[1]].astype(np.complex128)
    power[:, : low.shape[-1]] = np.sum(low.real**2 + low.imag**2, axis=0)
    return power


def _excerpts(read: Reader, layout: Layout, progress: Progress) -> list[range]:
    """Choose the runs of frames that the fit learns from. They cover all of a short signal."""
    hop = _transform(layout.rate).hop
    frames = layout.length // hop + 1
    runs = excerpt_spans(0, frames, _EXCERPTS, _EXCERPT_FRAMES)
    if frames <= _EXCERPTS * _EXCERPT_FRAMES:
        return [range(*run) for run in runs]
    spread = tuple((first * hop, last * hop) for first, last in runs)
    spans = choose_spans(read, layout, ExcerptPlan(spread, _MIN_NOVELTY, _NOVELTY_TOP_HZ), progress)
    return [range(start // hop, -(-stop // hop)) for start, stop in spans]
