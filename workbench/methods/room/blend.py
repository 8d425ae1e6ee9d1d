"""The default algorithm: several separations with different windows, averaged by how well they turned out.

AuxIVA and ILRMA fit music badly, since an instrument's bins do not rise and fall together. So each run is `sparse_ica`
in every bin alone, and `clustering` gives the probability pₖₙ that output n is source k. With aₙ a column of A and wₙ
a row of W, run r filters the microphones into the image of source k by

    Hᵣₖ(f) = Σₙ pₖₙ(f) aₙ(f) wₙ(f).

The runs make different mistakes, so their average beats most of them. A run counts more if its stems sₖ overlap less:

    oᵣ = 10 log₁₀(Σ_ft (Σₖ |sₖ|)² / Σ_ft Σₖ |sₖ|² − 1),    cᵣ ∝ exp(−oᵣ / 0.5 dB),    Hₖ = Σᵣ cᵣ Hᵣₖ / Σᵣ cᵣ.

At each frequency the sums cover the runs that reach it. The average then guides one last run, on all microphones and
with the best run's window, which joins the average. This combination is our own, and has no paper.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.dsp.stft import Stft
from workbench.methods.room.clustering import source_scores
from workbench.methods.room.demixing import Demixing, powers_of, spectra_of
from workbench.methods.room.filters import LongFilters, long_responses
from workbench.methods.room.permutations import best_orders, order_probabilities, unit_length
from workbench.methods.room.steering import guided, sparse_ica

_MAX_BINS = 3073
"""Long windows are only worth their cost at low frequencies, where rooms ring longest and music has its energy."""
_TILTS = (0.0, 0.7)
"""Runs alternate. High bins show directions best, but a bass has none, and is lost unless low ones count more."""
_TEMPERATURE = 1.5
"""The softmax divides the scores by this, as they overstate the evidence. Sharing a bin beats a wrong guess."""
_OVERLAP_SCALE_DB = 0.5
"""A run whose stems overlap this much more gets 1/e of the weight."""
_GUIDED_WEIGHT = 0.5
"""The guided run's weight, where those of all other runs add up to 1."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """The result of one run."""

    stft: Stft
    unmixing: Array
    """W, shaped (bins, outputs, microphones). The top bins may be missing."""
    mixing: Array
    """A, shaped (bins, microphones, outputs)."""
    shares: Array
    """p, shaped (bins, sources, outputs): how much of each output goes to each source."""
    changes: tuple[float, ...]
    weight: float = 1.0

    @classmethod
    def of(cls, state: Demixing, stft: Stft, shares: Array) -> "Candidate":
        return cls(stft, state.matrices[:, : state.sources], state.mixing(), shares, tuple(state.changes))


def blend(
    pieces: Sequence[Array],
    rate: int,
    sources: int,
    transforms: Sequence[Stft],
    common_stft: Stft,
    iterations: int,
    progress: Progress,
) -> tuple[list[Candidate], Demixing]:
    """Separate pieces (microphones, samples) once with each transform, and compare the results in `common_stft`.

    Return the weighted runs, of which the last is the guided one, and the state of that run.
    """
    runs: list[Candidate] = []
    overlaps = []
    shortest = np.argmin([stft.length for stft in transforms])
    compared_bins = _MAX_BINS * common_stft.length // _longest(transforms)
    for index, stft in enumerate(transforms):
        part = part_of(progress, 0.85 * index / len(transforms), 0.85 * (index + 1) / len(transforms))
        spectra = spectra_of(pieces, stft, None if index == shortest else _MAX_BINS, part_of(part, 0, 0.05))
        state = Demixing.start(spectra, sources, whiten=True)
        seed = transforms[:index].count(stft)
        run = _run(state, stft, rate, iterations, seed, _TILTS[index % 2], part_of(part, 0.05, 0.9))
        estimates = first_images([run], pieces, part_of(part, 0.9, 0.95))
        spectra = spectra_of(estimates, common_stft, compared_bins, part_of(part, 0.95, 1))
        overlaps.append(_overlap_db(powers_of(spectra)))
        # Every run must number the sources as the first one does.
        stems = unit_length(spectra.swapaxes(0, 1).reshape(sources, -1))
        if index == 0:
            first_stems = stems
        order = best_orders((stems @ first_stems.T)[None])[0]
        runs.append(replace(run, shares=run.shares[:, order]))
    weights = np.exp((min(overlaps) - np.array(overlaps)) / _OVERLAP_SCALE_DB)
    runs = [replace(run, weight=max(1e-3, weight / weights.sum())) for run, weight in zip(runs, weights, strict=True)]

    stft = transforms[int(np.argmin(overlaps))]
    estimates = first_images(runs, pieces, part_of(progress, 0.85, 0.87))
    state = Demixing.start(spectra_of(pieces, stft, progress=part_of(progress, 0.87, 0.88)), sources, whiten=True)
    powers = powers_of(spectra_of(estimates, stft, progress=part_of(progress, 0.88, 0.89)))
    progress(0.89)
    guided(state, _sharpened(powers), part_of(progress, 0.9, 1))
    last = Candidate.of(state, stft, np.broadcast_to(np.eye(sources), (stft.bins, sources, sources)))
    return [*runs, replace(last, weight=_GUIDED_WEIGHT)], state


def averaged(runs: Sequence[Candidate], to_channels: Array, progress: Progress) -> LongFilters:
    """Average the runs' filters. `to_channels` (channels, microphones) says where the images are wanted."""
    reach = _longest([run.stft for run in runs])
    total: Array = np.zeros(1, np.float32)
    weights: Array = np.zeros(1, np.float32)
    for index, run in enumerate(runs):
        progress(index / len(runs))
        heard = (to_channels @ run.mixing).astype(np.complex64)
        claimed = run.shares.astype(np.float32)[:, :, None] * heard[:, None]
        matrices = (claimed @ run.unmixing.astype(np.complex64)[:, None]).transpose(1, 2, 3, 0)
        total = total + np.float32(run.weight) * long_responses(matrices, run.stft, reach)
        weights = weights + np.float32(run.weight) * long_responses(np.ones(len(heard)), run.stft, reach).real
    # The floor matters only for a run on its own, above its top bin.
    return LongFilters.of(total / np.maximum(weights, 1e-4), reach)


def first_images(runs: Sequence[Candidate], pieces: Sequence[Array], progress: Progress) -> list[Array]:
    """Separate each piece, giving the sources (sources, samples) as the first microphone hears them."""
    filters = averaged(runs, np.eye(1, len(pieces[0])), part_of(progress, 0, 0.5))
    images = []
    for index, piece in enumerate(pieces):
        progress(0.5 + 0.5 * index / len(pieces))
        padded = np.pad(piece, ((0, 0), (filters.reach, filters.reach)))
        images.append(filters.images(padded, -filters.reach, 0, piece.shape[1])[:, 0])
    return images


def _run(
    state: Demixing, stft: Stft, rate: int, iterations: int, seed: int, tilt: float, progress: Progress
) -> Candidate:
    state = state.without_background()
    if seed:
        # The same window again must start elsewhere to be of any use.
        shape = (len(state.matrices), state.sources, state.sources)
        real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
        state.transform(np.linalg.qr(real + 1j * imaginary)[0])
    # Stopping early separates music better than running to the end does.
    sparse_ica(state, math.ceil(iterations / 3), part_of(progress, 0, 0.4))
    mixing = state.mixing()
    progress(0.4)
    scores = source_scores(mixing, state.powers(), rate / stft.length, tilt, part_of(progress, 0.4, 1))
    progress(1)
    return Candidate.of(state, stft, order_probabilities(scores / _TEMPERATURE))


def _overlap_db(powers: Array) -> float:
    """The module's o, from the stems' powers (bins, sources, frames)."""
    in_phase = np.square(np.sqrt(powers).sum(axis=1)).sum(dtype=float)
    total = powers.sum(dtype=float) + 1e-30
    return float(10 * np.log10(max(in_phase / total - 1, 1e-6)))


def _sharpened(powers: Array) -> Array:
    """Apply the mask P / (0.7 P + 0.3 ΣP) to sources of power P, so that the guided run does not repeat their leaks."""
    return powers * np.square(powers / (0.7 * powers + 0.3 * powers.sum(axis=1, keepdims=True) + np.float32(1e-20)))


def _longest(transforms: Sequence[Stft]) -> int:
    return max(stft.length for stft in transforms)
