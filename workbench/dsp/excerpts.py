"""Chooses excerpts of a long signal: evenly spread ones, and for a fit, ones that leave no source out.

A fit starts from evenly spread excerpts. A scan of the whole signal then looks for novel sound, which they do not
explain, and they give up some of their length to it. Those that hold only a noise floor give up all of it.

Let R(f) be the covariance of the M channels over the excerpts. A frame x(f) has the leverage u = xᴴR⁻¹x / M, whose
mean within the excerpts is 1, and the relative power p = |x|² / trace R. Two averages over frequency tell a new source:

    ln(1 + u)    is large where the frame fills frequencies or directions that were empty;
    ln(u / p)    is large where it comes from a new direction, even among louder sources in a reverberant room.

The novelty is the larger of the two, each divided by the most that sources which the excerpts do hold usually reach.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array, Audio, Progress, part_of
from workbench.dsp.windows import window

# Few, because each read also computes the context of every earlier step.
_SPREAD_EXCERPTS = 8
_MAX_ROUNDS = 4
# The pauses within a phrase come along, since a fit learns most from where a source starts and stops.
_PHRASE_CELLS = 5
# A cell is idle if its power is within this factor of the quietest tenth's, and under this share of the loudest cell's.
_NEAR_THE_FLOOR, _FAR_BELOW_THE_PEAK = 2.0, 0.01

Span = tuple[int, int]
ReadAudio = Callable[[int, int], Audio]

_FRAME_S = 0.093
_FRAMES_PER_CELL = 3
_CELLS_PER_READ = 16
# Above this frequency every octave has the same weight, so that a bass counts as much as a cymbal.
_KNEE_HZ = 200
# As a share of the mean power. Anything fainter is rounding noise or inaudible, and is not novel.
_FLOOR = 1e-7
_TINY = 1e-100
# Noise comes from all directions. In a frame with less than this share of the usual power, directions count less.
_QUIET = 0.1
_USUAL_LEVERAGE, _USUAL_DIRECTION_CHANGE = 1.5, 0.7
# A leverage stands out at once. A direction shows only in the mean over a second or two.
_LEVERAGE_CELLS, _DIRECTION_CELLS = 3, 5


@dataclass(frozen=True)
class ExcerptPlan:
    """What a fit wants to see of a signal."""

    spread: tuple[Span, ...]
    """The excerpts to start from. Their total length is the budget."""
    min_novelty: float = 1.0
    """How novel a passage must be to join them."""
    highest_hz: float = 12_000
    """The top of the band in which it looks for novelty."""

    def spans(self, read: ReadAudio, length: int, rate: int, progress: Progress) -> list[Span]:
        """The spread excerpts, or if they miss a source, spans of no greater total length that include it.

        Each round scans the signal once, and gives up to half of the remaining budget to the most novel cells.
        """
        scan = NoveltyScan.at(rate, self.highest_hz)
        spans = list(self.spread)
        cell = scan.cell_length
        budget = _total(spans)
        if budget >= length or max(stop - start for start, stop in spans) < cell:
            return spans
        found = np.zeros(-(-length // cell), bool)
        for number in range(_MAX_ROUNDS):
            # Most signals need one round, so each round takes half of the progress that is left.
            round_progress = part_of(progress, 1 - 0.5**number, 1 - 0.5 ** (number + 1))
            novelty, powers = scan.survey(read, length, spans, round_progress)
            free_cells = budget // cell - int(found.sum())
            novel = self._most_novel(np.where(found, 0, novelty), free_cells // 2)
            if not len(novel):
                break
            found[novel] = True
            kept_share = 1 - np.count_nonzero(found) * cell / budget
            shortened = [(start, start + int(kept_share * (stop - start))) for start, stop in self.spread]
            spans = merged_spans(shortened + _spans_of(np.flatnonzero(found), cell, length))
        sounding = _sounding(powers) | found
        busy = [(start, stop) for start, stop in spans if sounding[start // cell : -(-stop // cell)].any()]
        # A few pauses do no harm.
        if not busy or len(busy) == len(spans) or (not found.any() and _total(busy) > budget / 2):
            return spans
        return _grown(busy, sounding, budget, cell, length)

    def _most_novel(self, novelty: Array, count: int) -> Array:
        """The indices of up to `count` cells, in runs around the peaks of novelty."""
        from scipy.ndimage import maximum_filter1d

        if novelty.max() <= self.min_novelty:
            return np.empty(0, int)
        nearby = maximum_filter1d(novelty, _PHRASE_CELLS)
        best = np.argsort(-nearby, kind="stable")[:count]
        # Once a source is found, its weaker passages are worth having too.
        return best[nearby[best] > max(0.75 * self.min_novelty, novelty.max() / 3)]


def excerpt_spans(
    start: int, stop: int, count: int, length: int, placement: Literal["even", "centred", "uneven"] = "even"
) -> list[Span]:
    """Spread `count` disjoint excerpts of `length` over a span. If it is too short for that, they cover all of it.

    Even excerpts run from one end to the other. Otherwise each lies in its own equal share of the span: in the centre,
    or at uneven places, so that music that repeats cannot show the same bar every time.
    """
    share = (stop - start) // count
    if stop - start <= count * length:
        firsts = list(range(start, stop, length))
    elif placement == "even":
        firsts = np.linspace(start, stop - length, count).astype(int).tolist()
    else:
        drift = (math.sqrt(5) - 1) / 2 if placement == "uneven" else 0
        firsts = [start + index * share + int((0.5 + index * drift) % 1 * (share - length)) for index in range(count)]
    return [(first, min(first + length, stop)) for first in firsts]


def spread_spans(length: int, budget: int) -> tuple[Span, ...]:
    """The excerpts that a fit starts from: `budget` samples in all, or the whole of a shorter signal."""
    if length <= budget:
        return ((0, length),)
    return tuple(excerpt_spans(0, length, _SPREAD_EXCERPTS, budget // _SPREAD_EXCERPTS, "uneven"))


def _sounding(powers: Array) -> Array:
    """Which cells hold more than the noise floor, or lie in a short pause between such."""
    from scipy.ndimage import maximum_filter1d

    idle = min(_NEAR_THE_FLOOR * np.quantile(powers, 0.1), _FAR_BELOW_THE_PEAK * powers.max())
    return maximum_filter1d(powers, _PHRASE_CELLS) > idle


def _grown(spans: Sequence[Span], sounding: Array, budget: int, cell: int, length: int) -> list[Span]:
    """Spend the budget on the sounding cells in and nearest to these spans. Noise alone would only blur a fit."""
    from scipy.ndimage import distance_transform_edt

    outside = np.ones(len(sounding), bool)
    for start, stop in spans:
        outside[start // cell : -(-stop // cell)] = False
    candidates = np.flatnonzero(sounding)
    nearest_first = candidates[np.argsort(distance_transform_edt(outside)[candidates], kind="stable")]
    return merged_spans(_spans_of(nearest_first[: budget // cell], cell, length))


def _spans_of(cells: Array, cell: int, length: int) -> list[Span]:
    return [(index * cell, min((index + 1) * cell, length)) for index in cells.tolist()]


def _total(spans: Sequence[Span]) -> int:
    return sum(stop - start for start, stop in spans)


def merged_spans(spans: Sequence[Span]) -> list[Span]:
    """Sort the spans, and join those that touch or overlap."""
    joined: list[Span] = []
    for start, stop in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], stop))
        else:
            joined.append((start, stop))
    return joined


@dataclass(frozen=True, eq=False)
class NoveltyScan:
    """Divides a signal into cells of about 0.3 s, and transforms the first third of each."""

    frame_length: int
    bins: slice
    weights: Array
    """Each bin's share of the mean leverage."""

    @classmethod
    def at(cls, rate: int, highest_hz: float) -> "NoveltyScan":
        length = 2 ** max(4, round(math.log2(_FRAME_S * rate)))
        # The first two bins hold any DC offset.
        bins = np.arange(2, min(length // 2, int(highest_hz * length / rate)))
        weights = 1 / (bins * rate / length + _KNEE_HZ)
        return cls(length, slice(bins[0], bins[-1] + 1), weights / weights.sum())

    @property
    def cell_length(self) -> int:
        return _FRAMES_PER_CELL * self.frame_length

    def survey(self, read: ReadAudio, length: int, excerpts: Sequence[Span], progress: Progress) -> tuple[Array, Array]:
        """Each cell's novelty, of which above 1 is unusual, and its power. It holds only seconds of audio at a time."""
        from scipy.ndimage import uniform_filter1d

        covariance = self._covariance(read, excerpts)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance.shape[1] * covariance))
        usual_power = np.trace(covariance, axis1=1, axis2=2).real[:, None]
        leverages, direction_changes, powers = np.zeros((3, -(-length // self.cell_length)))
        step = _CELLS_PER_READ * self.cell_length
        for start in range(0, length - self.frame_length + 1, step):
            progress(start / length)
            audio = read(start, min(start + step, length))
            spectra = self._spectra(audio, self.cell_length)
            leverage, power = _energy(whitening @ spectra), _energy(spectra) / usual_power
            bin_weights = np.minimum(power, 1)
            direction_change = np.log((leverage + _TINY) / (power + _TINY))
            first = start // self.cell_length
            cells = slice(first, first + spectra.shape[2])
            leverages[cells] = self.weights @ np.log1p(leverage)
            direction_changes[cells] = (bin_weights * direction_change).mean(axis=0) / np.maximum(
                bin_weights.mean(axis=0), _QUIET
            )
            powers[cells] = self._frames(audio, self.cell_length).var(axis=2).sum(axis=0)
        novelty = np.maximum(
            uniform_filter1d(leverages, _LEVERAGE_CELLS) / _USUAL_LEVERAGE,
            uniform_filter1d(direction_changes, _DIRECTION_CELLS) / _USUAL_DIRECTION_CHANGE,
        )
        return novelty, powers

    def _covariance(self, read: ReadAudio, excerpts: Sequence[Span]) -> Array:
        """R, shaped (bins, channels, channels), with a floor that keeps it invertible."""
        total: Array = np.zeros(1)
        frames = 0
        for start, stop in excerpts:
            if stop - start >= self.frame_length:
                spectra = self._spectra(read(start, stop), self.frame_length)
                total = total + spectra @ spectra.conj().swapaxes(1, 2)
                frames += spectra.shape[2]
        covariance = total / frames
        powers = np.trace(covariance, axis1=1, axis2=2).real
        floor = _FLOOR * (powers + powers @ self.weights) + _TINY
        return covariance + floor[:, None, None] * np.eye(covariance.shape[1])

    def _spectra(self, audio: Audio, hop: int) -> Array:
        """Complex128 (bins, channels, frames), of the frames that lie wholly in `audio`."""
        from scipy.fft import rfft

        taper = window("hann", self.frame_length).astype(np.float32)
        spectra = rfft(self._frames(audio, hop) * taper, overwrite_x=True)
        return np.ascontiguousarray(spectra[..., self.bins].transpose(2, 0, 1), np.complex128)

    def _frames(self, audio: Audio, hop: int) -> Array:
        return sliding_window_view(audio, self.frame_length, axis=1)[:, ::hop]


def _energy(spectra: Array) -> Array:
    """Sum the power of spectra (bins, channels, frames) over the channels."""
    return (np.square(spectra.real) + np.square(spectra.imag)).sum(axis=1)
