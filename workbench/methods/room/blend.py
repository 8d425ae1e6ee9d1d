"""The default algorithm: several separations with different windows, weighed by how well they turned out.

Coupled models (AuxIVA, ILRMA) fit music badly, since an instrument's bins do not rise and fall together. So each run
is ICA in every bin alone, put in order by `clustering`. The runs make different mistakes, so their average beats most
of them. It then serves as the source model of one last run, on all microphones, which joins the average.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.dsp.stft import Stft
from workbench.methods.room.binwise import sparse_ica
from workbench.methods.room.clustering import source_scores
from workbench.methods.room.coupled import guided
from workbench.methods.room.demixing import Demixing, powers_of, spectra_of
from workbench.methods.room.filters import LongFilters, long_responses
from workbench.methods.room.orders import best_orders, shares, unit_length

_MAX_BINS = 3073
"""Long windows are only worth their cost at low frequencies, where rooms ring longest and music has its energy."""
_TILTS = (0.0, 0.7)
"""Runs take turns. High bins show directions best, but a bass has none, and is lost unless low ones count more."""
_DOUBT = 1.5
"""Divides the scores, which overstate the evidence. A bin in doubt is shared, as that costs less than a wrong guess."""
_OVERLAP_SCALE_DB = 0.5
"""A run whose stems overlap this much more gets 1/e of the weight."""
_GUIDED_WEIGHT = 0.5
"""Against 1 for all other runs together."""


@dataclass(frozen=True, eq=False)
class Run:
    stft: Stft
    unmixing: Array
    """Shaped (bins, outputs, microphones). The top bins may be missing."""
    mixing: Array
    """Shaped (bins, microphones, outputs)."""
    shares: Array
    """Shaped (bins, sources, outputs): how much of each output goes to each source."""
    steps: tuple[float, ...]
    weight: float = 1.0

    @classmethod
    def of(cls, state: Demixing, stft: Stft, shares: Array) -> "Run":
        return cls(stft, state.matrices[:, : state.sources], state.mixing(), shares, tuple(state.steps))


@dataclass(frozen=True, eq=False)
class Blend:
    runs: list[Run]
    """The last is the guided one."""
    guided: Demixing


def blend(
    pieces: Sequence[Array],
    rate: int,
    sources: int,
    transforms: Sequence[Stft],
    judge: Stft,
    iterations: int,
    progress: Progress,
) -> Blend:
    """Separate pieces (microphones, samples) once with each transform, and compare the results in `judge`."""
    runs: list[Run] = []
    overlaps, share = [], 0.85 / len(transforms)
    for index, stft in enumerate(transforms):
        covers_all = index == np.argmin([other.length for other in transforms])
        turn = part_of(progress, index * share, (index + 1) * share)
        spectra = spectra_of(pieces, stft, None if covers_all else _MAX_BINS, part_of(turn, 0, 0.05))
        state = Demixing.start(spectra, sources, whiten=True)
        seed, tilt = transforms[:index].count(stft), _TILTS[index % 2]
        run = _run(state, stft, rate, iterations, seed, tilt, part_of(turn, 0.05, 0.9))
        estimates = first_images([run], pieces, part_of(turn, 0.9, 0.95))
        judged_bins = _MAX_BINS * judge.length // _longest(transforms)
        spectra = spectra_of(estimates, judge, judged_bins, part_of(turn, 0.95, 1))
        flat = unit_length(spectra.swapaxes(0, 1).reshape(sources, -1))
        if not runs:
            leader = flat
        runs.append(replace(run, shares=run.shares[:, best_orders((flat @ leader.T)[None])[0]]))
        overlaps.append(_overlap_db(powers_of(spectra)))
    weights = np.exp((min(overlaps) - np.array(overlaps)) / _OVERLAP_SCALE_DB)
    runs = [replace(run, weight=max(1e-3, weight / weights.sum())) for run, weight in zip(runs, weights, strict=True)]
    estimates, stft = first_images(runs, pieces, part_of(progress, 0.85, 0.87)), transforms[int(np.argmin(overlaps))]
    state = Demixing.start(spectra_of(pieces, stft, progress=part_of(progress, 0.87, 0.88)), sources, whiten=True)
    powers = powers_of(spectra_of(estimates, stft, progress=part_of(progress, 0.88, 0.89)))
    progress(0.89)
    guided(state, _sharpened(powers), part_of(progress, 0.9, 1))
    last = Run.of(state, stft, np.broadcast_to(np.eye(sources), (stft.bins, sources, sources)))
    return Blend([*runs, replace(last, weight=_GUIDED_WEIGHT)], state)


def averaged(runs: Sequence[Run], listeners: Array, progress: Progress) -> LongFilters:
    """The runs' weighted mean, as heard by `listeners` (outputs, microphones): combinations of the microphones."""
    reach = _longest([run.stft for run in runs])
    total: Array = np.zeros(1, np.float32)
    weights: Array = np.zeros(1, np.float32)
    for index, run in enumerate(runs):
        progress(index / len(runs))
        heard = (listeners @ run.mixing).astype(np.complex64)
        claimed = run.shares.astype(np.float32)[:, :, None] * heard[:, None]
        matrices = (claimed @ run.unmixing.astype(np.complex64)[:, None]).transpose(1, 2, 3, 0)
        total = total + np.float32(run.weight) * long_responses(matrices, run.stft, reach)
        weights = weights + np.float32(run.weight) * long_responses(np.ones(len(heard)), run.stft, reach).real
    # The floor matters only for a run on its own, above its top bin.
    return LongFilters((total / np.maximum(weights, 1e-4)).astype(np.complex64), reach)


def first_images(runs: Sequence[Run], pieces: Sequence[Array], progress: Progress) -> list[Array]:
    """For each piece, the sources (sources, samples) at the first microphone."""
    filters = averaged(runs, np.eye(1, len(pieces[0])), part_of(progress, 0, 0.5))
    padding, images = ((0, 0), (filters.reach, filters.reach)), list[Array]()
    for piece in pieces:
        progress(0.5 + 0.5 * len(images) / len(pieces))
        images.append(filters.images(np.pad(piece, padding), -filters.reach, 0, piece.shape[1])[:, 0])
    return images


def _run(state: Demixing, stft: Stft, rate: int, iterations: int, seed: int, tilt: float, progress: Progress) -> Run:
    state = state.without_background()
    if seed:
        # The same window again must start elsewhere to be of any use.
        real, imaginary = np.random.default_rng(seed).standard_normal((2, len(state.matrices), *[state.sources] * 2))
        state.transform(np.linalg.qr(real + 1j * imaginary)[0])
    # Stopping early separated music better in trials than running to the end.
    sparse_ica(state, -(-iterations // 3), part_of(progress, 0, 0.4))
    mixing = state.mixing()
    progress(0.4)
    scores = source_scores(mixing, state.powers(), rate / stft.length, tilt, part_of(progress, 0.4, 1))
    progress(1)
    return Run.of(state, stft, shares(scores / _DOUBT))


def _overlap_db(powers: Array) -> float:
    """How much the stems (bins, sources, frames) sound in the same places: the less, the better they are separated."""
    total = powers.sum(dtype=float) + 1e-30
    return float(10 * np.log10(max(np.square(np.sqrt(powers).sum(axis=1)).sum(dtype=float) / total - 1, 1e-6)))


def _sharpened(powers: Array) -> Array:
    """Powers (bins, sources, frames) after a soft mask, which keeps the model from repeating the leaks."""
    return powers * np.square(powers / (0.7 * powers + 0.3 * powers.sum(axis=1, keepdims=True) + np.float32(1e-20)))


def _longest(transforms: Sequence[Stft]) -> int:
    return max(stft.length for stft in transforms)
