"""A selection's multi-resolution Common Fate Transform: the energy of every filter, and the slice of one."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.core.parameters import Choice, Number
from workbench.core.plots import Axis, Plot
from workbench.methods.contract import Report
from workbench.spectrograms.constant_q import ConstantQ
from workbench.spectrograms.inspector.base import Excerpt, Inspection
from workbench.spectrograms.inspector.pictures import image, levels_below_peak, log_edges, outline
from workbench.spectrograms.inspector.scale_rate_transform import ScaleRate

_SHORTEST_S, _LONGEST_S = 0.5, 10
# Lower bands ring too long to follow any of these rates; higher ones cost the most and show the least.
_LOWEST_HZ, _HIGHEST_HZ = 65.4, 16_000
_BINS_PER_OCTAVE = 24
_FRAME_RATE = 128
_STEPS_PER_OCTAVE = 8
_SCALES = np.geomspace(0.25, 8, 5 * _STEPS_PER_OCTAVE + 1)
_RATES = np.geomspace(1, 32, 5 * _STEPS_PER_OCTAVE + 1)
_DIRECTIONS = {"falling": "Falling", "rising": "Rising"}
# Room for the transforms to ring out, instead of wrapping round from the end to the start.
_SILENCE_S, _RINGING_S, _RINGING_OCTAVES = 1, 4, 4
_FADE_S = 0.01


@dataclass(frozen=True)
class ScaleRateMap(Inspection):
    title: ClassVar[str] = "Multi-resolution CFT"

    direction: Annotated[str, Choice("Direction", "Which way the slice's ripples move.", _DIRECTIONS)] = "rising"
    rate_hz: Annotated[
        float, Number("Rate", "How fast the slice's ripples pass. Click a map to set it.", 1, 32, unit="Hz", log=True)
    ] = 4.0
    scale: Annotated[
        float,
        Number(
            "Scale",
            "How closely the slice's ripples lie. Click a map to set it.",
            0.25,
            8,
            unit="cycles/octave",
            log=True,
        ),
    ] = 2.0

    def picked(self, plot_index: int, x: float, y: float) -> Self:
        if plot_index not in range(len(_DIRECTIONS)):
            return self
        return self._nearest(rate_hz=x, scale=y).changed({"direction": list(_DIRECTIONS)[plot_index]})

    def show(self, excerpt: Excerpt, progress: Progress) -> Report:
        from scipy.fft import next_fast_len

        excerpt.require(math.ceil(_SHORTEST_S * excerpt.rate))
        excerpt, remarks = excerpt.beginning(_LONGEST_S)
        transform = _constant_q(excerpt)
        magnitudes, frame_rate = _magnitudes(excerpt, transform, part_of(progress, 0, 0.8))
        # Otherwise the ends of the selection would count as the start and end of every held note.
        changes = magnitudes - magnitudes.mean(axis=0)
        frames = next_fast_len(len(changes) + round(_RINGING_S * frame_rate))
        bands = next_fast_len(changes.shape[1] + _RINGING_OCTAVES * _BINS_PER_OCTAVE, real=True)
        filters = ScaleRate((frames, bands), frame_rate, _BINS_PER_OCTAVE)

        energies = filters.energies(changes, _SCALES, np.concatenate([-_RATES, _RATES])) / changes.size
        progress(0.9)
        rate = self.rate_hz if self.direction == "rising" else -self.rate_hz
        power = filters.envelope(changes, self.scale, rate).T ** 2
        start_s = excerpt.start / excerpt.rate
        chosen = Plot(
            f"{_DIRECTIONS[self.direction]}, {self.rate_hz:.3g} Hz, {self.scale:.2g} cycles/octave",
            Axis("Time", "s"),
            Axis("Frequency", "Hz", log=True),
            image=image(
                power,
                (start_s, start_s + len(changes) / frame_rate),
                log_edges(transform.frequencies, _BINS_PER_OCTAVE),
                levels_below_peak(power, 30),
            ),
            caption="Where the picked movement occurs.",
        )
        progress(1.0)
        return Report((*self._maps(energies), chosen), remarks)

    def _maps(self, energies: Array) -> list[Plot]:
        marker = outline(*(log_edges(np.array([value]), _STEPS_PER_OCTAVE / 2) for value in (self.rate_hz, self.scale)))
        extent = log_edges(_RATES, _STEPS_PER_OCTAVE), log_edges(_SCALES, _STEPS_PER_OCTAVE)
        captions = ("Bright where the sound moves so. Click to pick.", "Rate ÷ scale is octaves per second.")
        return [
            Plot(
                _DIRECTIONS[direction],
                Axis("Rate", "Hz", log=True),
                Axis("Scale", "cycles/octave", log=True),
                (marker,) if direction == self.direction else (),
                image(half, *extent, levels_below_peak(energies, 28)),
                caption,
            )
            for direction, half, caption in zip(_DIRECTIONS, np.hsplit(energies, 2), captions, strict=True)
        ]


def _constant_q(excerpt: Excerpt) -> ConstantQ:
    """Over the selected frequencies, but at least an octave."""
    ceiling = min(_HIGHEST_HZ, excerpt.rate / 2)
    low, high = np.clip([excerpt.low_hz, excerpt.high_hz], _LOWEST_HZ, ceiling).tolist()
    if high < 2 * low:
        low = min(max(math.sqrt(low * high / 2), _LOWEST_HZ), ceiling / 2)
        high = 2 * low
    return ConstantQ(excerpt.rate, low, high, _BINS_PER_OCTAVE)


def _magnitudes(excerpt: Excerpt, transform: ConstantQ, progress: Progress) -> tuple[Array, float]:
    """(frames, bands) with the channels combined by power, and its frame rate."""
    from scipy.fft import next_fast_len

    audio = excerpt.read(excerpt.start, excerpt.stop, part_of(progress, 0, 0.3))
    # A cut through a note would be a click.
    fade = np.sin(np.linspace(0, np.pi / 2, math.ceil(_FADE_S * excerpt.rate), dtype=np.float32)) ** 2
    audio[:, : len(fade)] *= fade
    audio[:, -len(fade) :] *= fade[::-1]
    length = next_fast_len(excerpt.length + _SILENCE_S * excerpt.rate, real=True)
    period_s = length / excerpt.rate

    power: Array = np.zeros((1, 1), np.float32)
    for done, channel in enumerate(audio, 1):
        padded = np.pad(channel, (0, length - excerpt.length))[None]
        power = power + np.abs(transform.forward(padded, math.ceil(_FRAME_RATE * period_s)).bands[0]) ** 2
        progress(0.3 + 0.7 * done / len(audio))

    run = int(power.shape[1] / period_s / _FRAME_RATE)
    frame_rate = power.shape[1] / period_s / run
    frames = round(excerpt.length / excerpt.rate * frame_rate)
    return np.sqrt(power[:, : frames * run].reshape(-1, frames, run).mean(axis=2).T / len(audio)), frame_rate
