"""Fits the filters to excerpts of a recording. Import this on first use: it loads numba."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.dsp.stft import Stft
from workbench.methods.room.blend import averaged, blend, first_images
from workbench.methods.room.clustering import quick_orders
from workbench.methods.room.demixing import Demixing, powers_of, spectra_of
from workbench.methods.room.directions import Directions
from workbench.methods.room.fd_ica import fastica_then_gradient, solve_permutations
from workbench.methods.room.filters import BinFilters, LongFilters, PostFilter
from workbench.methods.room.fitted import RoomFit, RunRecord
from workbench.methods.room.microphones import Microphones
from workbench.methods.room.permutations import unit_length
from workbench.methods.room.steering import auxiva, ilrma, sparse_ica

_SKETCH_FRAMES, _SKETCH_ITERATIONS = 128, 10
_MAX_FILTER_BYTES = 20 * 2**20
"""Averaged filters grow with the cube of the microphones. Beyond this size the guided run is used alone."""


def fit_once(
    pieces: Sequence[Array],
    microphones: Microphones,
    rate: int,
    sources: int,
    stft: Stft,
    algorithm: str,
    iterations: int,
    spacing_m: float,
    ica_start: bool,
    progress: Progress,
) -> RoomFit:
    """Fit one run of a published algorithm to pieces (channels, samples)."""
    whiten = algorithm == "fd-ica" or ica_start or sources < len(microphones.used)
    spectra = spectra_of(microphones.conditioned(pieces), stft, progress=part_of(progress, 0, 0.03))
    state = Demixing.start(spectra, sources, whiten)
    if algorithm == "fd-ica":
        state = state.without_background()
        fastica_then_gradient(state, iterations, part_of(progress, 0.03, 0.7))
        pair = state.mixing()[:, [0, -1]]
        distance_m = spacing_m * (microphones.used[-1] - microphones.used[0])
        magnitudes, hertz = np.sqrt(state.powers()), stft.frequencies(rate)
        state.permute(solve_permutations(magnitudes, pair, hertz, distance_m, part_of(progress, 0.7, 1)))
    else:
        if ica_start:
            _start_from_ica(state, rate / stft.length, part_of(progress, 0.03, 0.1))
        improve = auxiva if algorithm == "auxiva" else ilrma
        improve(state, iterations, part_of(progress, 0.1, 1))
    directions = _directions(state, microphones, rate / stft.length)
    order = directions.left_to_right()
    filters = _bin_filters(state, stft, microphones, _filtered(order, microphones))
    record = RunRecord(stft.length, 1.0, tuple(state.changes))
    return RoomFit(microphones, filters, directions.in_order(order), (record,))


def fit_blend(
    pieces: Sequence[Array],
    microphones: Microphones,
    rate: int,
    sources: int,
    transforms: Sequence[Stft],
    post_stft: Stft,
    iterations: int,
    progress: Progress,
) -> RoomFit:
    """Fit the default algorithm, with one run for each of `transforms`."""
    pieces = microphones.conditioned(pieces)
    runs, guided = blend(pieces, rate, sources, transforms, post_stft, iterations, part_of(progress, 0, 0.9))
    stft = runs[-1].stft
    records = tuple(RunRecord(run.stft.length, run.weight, run.changes) for run in runs[:-1])
    directions = _directions(guided, microphones, rate / stft.length)
    order = directions.left_to_right()
    filtered = _filtered(order, microphones)
    values = len(filtered) * len(microphones.to_channels) ** 2 * 3 * max(run.stft.bins for run in runs)
    too_large = np.complex64().nbytes * values > _MAX_FILTER_BYTES
    estimates = first_images(runs[-1:] if too_large else runs, pieces, part_of(progress, 0.9, 0.92))
    spectra = spectra_of([estimate[order] for estimate in estimates], post_stft, progress=part_of(progress, 0.92, 0.93))
    post_filter = PostFilter.fit(powers_of(spectra), post_stft, microphones.levels.max())
    progress(0.94)
    filters: BinFilters | LongFilters
    if too_large:
        filters = _bin_filters(guided, stft, microphones, filtered)
    else:
        conditioning = microphones.conditioning
        runs = [replace(run, unmixing=run.unmixing @ conditioning, shares=run.shares[:, filtered]) for run in runs]
        filters = averaged(runs, microphones.to_channels, part_of(progress, 0.94, 1))
    return RoomFit(microphones, filters, directions.in_order(order), records, post_filter)


def _filtered(order: Array, microphones: Microphones) -> Array:
    """The sources that need a filter. Without a residual, the last is what remains."""
    return order[: len(microphones.to_channels) - 1]


def _directions(state: Demixing, microphones: Microphones, bin_hz: float) -> Directions:
    pair = (state.mixing() * microphones.levels[:, None] / microphones.levels.max())[:, [0, -1]]
    return Directions.of(pair, state.mean_powers(), bin_hz, microphones.used[-1] - microphones.used[0])


def _bin_filters(state: Demixing, stft: Stft, microphones: Microphones, sources: Array) -> BinFilters:
    level = microphones.levels.max()
    unmixing = (state.matrices[:, sources] @ (level * microphones.conditioning)).transpose(1, 2, 0)
    mixing = (microphones.to_channels / level @ state.mixing()[:, :, sources]).transpose(2, 1, 0)
    return BinFilters(stft, np.ascontiguousarray(unmixing, np.complex64), np.ascontiguousarray(mixing, np.complex64))


def _start_from_ica(state: Demixing, bin_hz: float, progress: Progress) -> None:
    """Move white outputs to a rough separation, which `sparse_ica` finds in a few of the frames."""
    sources = state.sources
    stride = max(1, state.outputs.shape[3] // _SKETCH_FRAMES)
    sketch = Demixing(state.matrices[:, :sources].copy(), state.outputs[:, :sources, :, ::stride].copy(), sources)
    sparse_ica(sketch, _SKETCH_ITERATIONS, progress)
    sketch.permute(quick_orders(sketch.mixing(), sketch.powers(), bin_hz))
    change = np.tile(np.eye(state.matrices.shape[1], dtype=complex), (len(state.matrices), 1, 1))
    # Rows of unit length keep white outputs at unit power.
    change[:, :sources, :sources] = unit_length(sketch.matrices @ state.mixing())
    state.transform(change)
