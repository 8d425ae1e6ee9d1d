"""Independent component analysis of instantaneous mixtures: y = Wx, with one W for the whole signal.

With one input its channels are the mixtures, and stem k is its image W⁻¹[:, k] yₖ. With several, each input is one
mixture, and the yₖ are scaled by least squares onto the origin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice
from workbench.core.plots import Axis, Curve, Plot
from workbench.dsp.excerpts import ExcerptPlan, spread_spans
from workbench.dsp.moments import Moments, combine
from workbench.methods.contract import Block, Layout, Offer, Reader, Refusal, Report, Separator
from workbench.methods.fit_excerpts import Excerpts, choose_spans, gather
from workbench.methods.ica.unmixing import Unmixing, unmix
from workbench.methods.mixing import ICA_UNDOES_A_REMIX, MATRIX, as_rows, mixture_count

_RECIPE = "filter-remix-ica"
# Samples to fit on. The algorithms that rely on sources being uncorrelated need more time to see that they are.
_SPARSE_BUDGET = 3 * 2**17
_BUDGET = 2**20
# With no reverberation to hide it, a missed source stands out far more than the parts of a song come and go.
_MIN_NOVELTY = 1.5
# Once their means are subtracted, fewer samples than this would look like silent or identical channels.
_FEWEST_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Fit:
    unmixing: Unmixing
    matrix: Array
    """Shaped (sources, mixtures): each row extracts a source at the level of its stem."""
    pans: Array
    """Shaped (sources, channels), with a mean square of one: how a source is spread over its stem's channels."""

    @classmethod
    def of(cls, unmixing: Unmixing, gains: Array) -> "Fit":
        """`gains` (sources, channels) holds the level of each unit-power source in each channel."""
        levels = np.copysign(np.sqrt(np.mean(gains**2, axis=1)), gains.sum(axis=1))[:, None]
        return cls(unmixing, levels * unmixing.matrix, (gains / np.where(levels, levels, 1)).astype(np.float32))

    def stem(self, index: int, mixtures: Sequence[Audio] | Audio) -> Audio:
        return combine(self.matrix[index], mixtures) * self.pans[index, :, None]


@dataclass(frozen=True)
class Ica(Separator):
    name = "ica"
    title = "ICA"
    summary = "Finds the independent sources in a file's channels, or in several stems, when each is a mix of them."
    input_counts = range(1, 9)
    combines = True
    uses_origin = True

    algorithm: Annotated[
        str,
        Choice(
            "Algorithm",
            "Sparse uses the places in the spectrogram where a source rests, and leaks least. "
            "The others look for the least Gaussian outputs.",
            {"sparse": "Sparse", "negentropy": "FastICA, negentropy", "kurtosis": "FastICA, kurtosis", "kica": "kICA"},
        ),
    ] = "sparse"
    order: Annotated[
        str,
        Choice(
            "Order of the stems",
            "By pitch or brightness, a change of the mix cannot swap the stems. With several inputs, pitch goes by "
            "where a stem's power lies, and brightness also by its faint treble. By mixture, each stem takes the "
            "place of the input or channel that it is most like, which suits inputs that are roughly separate already.",
            {"pitch": "Lowest first", "brightness": "Dullest first", "mixtures": "Like the mixtures"},
            more=True,
        ),
    ] = "pitch"

    def stems(self, layout: Layout) -> tuple[str, ...]:
        sources = tuple(f"source-{index + 1}" for index in range(mixture_count(layout)))
        return (*sources, "residual") if layout.inputs > 1 else sources

    def check(self, layout: Layout) -> None:
        if mixture_count(layout) < 2:
            raise Refusal("there is nothing to unmix: the input is mono, and ICA needs two different mixtures", _RECIPE)
        if mixture_count(layout) > MATRIX.largest_size:
            raise WorkbenchError(f"it unmixes at most {MATRIX.largest_size} channels, not {layout.channels}")
        if layout.length < _FEWEST_SAMPLES:
            raise WorkbenchError(f"there are too few samples to unmix: {layout.length}, and it takes {_FEWEST_SAMPLES}")

    def fit(self, read: Reader, layout: Layout, progress: Progress) -> Fit:
        count = mixture_count(layout)
        budget = _SPARSE_BUDGET if self.algorithm == "sparse" else _BUDGET
        plan = ExcerptPlan(spread_spans(layout.length, budget), _MIN_NOVELTY)
        spans = choose_spans(read, layout, plan, part_of(progress, 0, 0.3))
        excerpts = gather(partial(_stacked, read), layout.length, spans, count, part_of(progress, 0.3, 0.7))
        moments = excerpts.moments.first(count)
        if moments.rank() < 2:
            raise Refusal(f"there is nothing to unmix: {_why_nothing_to_unmix(excerpts, layout)}", _RECIPE)
        pieces = [piece[:count] for piece in excerpts.pieces]
        by_power = layout.inputs > 1 and self.order == "pitch"
        unmixing = unmix(pieces, moments, self.algorithm, by_power, part_of(progress, 0.7, 1))
        if self.order == "mixtures":
            unmixing = unmixing.like_the_mixtures()
        if layout.inputs == 1:
            return Fit.of(unmixing, unmixing.mixing.T)
        are_mono = all((piece == piece[:, :1]).all() for piece in pieces)
        return Fit.of(unmixing, _gains_onto_origin(unmixing, excerpts.moments, per_channel=are_mono))

    def render(self, block: Block) -> list[Audio]:
        fit: Fit = block.fitted
        if block.origin is None:
            # The first stem is the exact remainder, so that rounding cannot spoil the sum.
            channels = block.inputs[0]
            stems = [fit.stem(index, channels) for index in range(1, len(fit.matrix))]
            return [_remainder(channels, stems), *stems]
        stems = [fit.stem(index, block.inputs) for index in range(len(fit.matrix))]
        return [*stems, _remainder(block.origin, stems)]

    def report(self, layout: Layout, fitted: Fit) -> Report:
        unmixing = fitted.unmixing
        copy = np.clip(fitted.matrix, -MATRIX.largest_entry, MATRIX.largest_entry)
        return Report(
            plots=(_scatter(unmixing, layout), _convergence(unmixing)),
            remarks=(*_warnings(unmixing, self.algorithm), ICA_UNDOES_A_REMIX),
            offers=(Offer("Edit ICA's matrix in a new step", "remix", {"matrix": as_rows(copy)}),),
        )


def _remainder(whole: Audio, stems: Sequence[Audio]) -> Audio:
    remainder = whole - stems[0]
    for stem in stems[1:]:
        remainder -= stem
    return remainder


def _stacked(read: Reader, start: int, stop: int) -> Array:
    """Read the mixtures as (signals, channels, samples): the inputs and their origin, or one input's channels."""
    block = read(start, stop)
    return block.inputs[0][:, None] if block.origin is None else np.stack([*block.inputs, block.origin])


def _why_nothing_to_unmix(excerpts: Excerpts, layout: Layout) -> str:
    moments = excerpts.moments.first(mixture_count(layout))
    kind = "inputs" if layout.inputs > 1 else "channels"
    if not moments.rank():
        return f"the {kind} are silent"
    where = f" in the {excerpts.examined / layout.rate:.0f} s examined" if excerpts.examined < layout.length else ""
    if np.count_nonzero(moments.whitening()) == 1:
        return f"only one of the {kind} has sound{where}, and ICA needs two different mixtures"
    return f"the {kind} are identical{where}, or differ only in level, and ICA needs two different mixtures"


def _gains_onto_origin(unmixing: Unmixing, moments: Moments, per_channel: bool) -> Array:
    """Solve for the gains (sources, channels) with which the sources best add up to the origin, by least squares.

    Only mono sources get a gain for each channel. Others keep their own balance.
    """
    rows = unmixing.matrix[unmixing.found]
    among_sources = rows @ moments.covariance[:, :-1, :-1].mean(axis=0) @ rows.T
    with_origin = rows @ moments.covariance[:, :-1, -1].T
    gains = np.zeros((len(unmixing.matrix), with_origin.shape[1]))
    target = with_origin if per_channel else with_origin.mean(axis=1, keepdims=True)
    gains[unmixing.found] = np.linalg.lstsq(among_sources, target)[0]
    return gains


def _scatter(unmixing: Unmixing, layout: Layout) -> Plot:
    """Plot the two loudest mixtures against each other."""
    pair = np.sort(np.argsort(-np.linalg.norm(unmixing.mixing[:, unmixing.found], axis=1), kind="stable")[:2])
    dots, directions = unmixing.dots[pair], unmixing.mixing[pair][:, unmixing.found]
    reach = float(max(np.quantile(np.abs(dots), 0.998), 3 * np.abs(directions).max()))
    ends = reach * directions / np.maximum(np.abs(directions).max(axis=0), 1e-300)
    lines = [
        Curve(np.array([-x, x]), np.array([-y, y]), stem=f"source-{k + 1}")
        for k, (x, y) in zip(unmixing.found, ends.T, strict=True)
    ]
    names = [f"{'Input' if layout.inputs > 1 else 'Channel'} {index + 1}" for index in pair]
    x, y = (Axis(name, limits=(-reach, reach)) for name in names)
    curves = (Curve(dots[0], dots[1], style="dots"), *lines)
    return Plot("Mixtures", x, y, curves, caption="Each line is the direction along which one source moves the dots.")


def _convergence(unmixing: Unmixing) -> Plot:
    solution = unmixing.solution
    if solution.kurtoses:
        curve = Curve(np.arange(1.0, len(unmixing.found) + 1), np.array(solution.kurtoses), style="dots")
        caption = "kICA takes one step, and tells sources apart only as far as these differ."
        return Plot("Eigenvalues", Axis("Rank"), Axis("Kurtosis"), (curve,), caption=caption)
    degrees = np.degrees(np.arccos(1 - np.clip(solution.turns, 1e-12, 1)))
    curve = Curve(np.arange(1.0, len(degrees) + 1), degrees)
    caption = "How far the directions turned in each iteration."
    return Plot("Convergence", Axis("Iteration"), Axis("Turn", "°", log=True), (curve,), caption=caption)


def _warnings(unmixing: Unmixing, algorithm: str) -> list[str]:
    solution, count, remarks = unmixing.solution, len(unmixing.matrix), []
    if len(unmixing.found) < count:
        remarks.append(f"Only {len(unmixing.found)} of the {count} mixtures are independent, so some stems are empty.")
    if solution.algorithm != algorithm:
        remarks.append("The sources fill the spectrogram alike, so FastICA with negentropy was used instead.")
    if not solution.converged:
        remarks.append(f"It did not converge in {len(solution.turns)} iterations. Try another algorithm.")
    eigenvalues = np.array(solution.kurtoses) + len(unmixing.found) + 2
    if np.any(eigenvalues[1:] > 0.9 * eigenvalues[:-1]):
        remarks.append("Two eigenvalues are nearly equal, so kICA cannot tell those sources apart. Try Sparse.")
    return remarks
