"""From excerpts of a recording to a `Model`. Import this on first use: it loads the kernels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Array, Progress, part_of
from workbench.dsp.stft import Stft
from workbench.methods.room import sawada
from workbench.methods.room.binwise import fastica_then_gradient, start_from_ica
from workbench.methods.room.blend import averaged, blend, first_images
from workbench.methods.room.coupled import auxiva, ilrma
from workbench.methods.room.demixing import Demixing, powers_of, spectra_of
from workbench.methods.room.directions import Bearings
from workbench.methods.room.filters import BinFilters, LongFilters
from workbench.methods.room.microphones import Microphones
from workbench.methods.room.model import Attempt, Model
from workbench.methods.room.post_filter import PostFilter

_MAX_FILTER_BYTES = 20 * 2**20
"""Averaged filters grow with the cube of the microphones. Beyond this size the guided run stands in for them."""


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
) -> Model:
    """One run of a published algorithm on pieces (channels, samples)."""
    whiten = algorithm == "fd-ica" or ica_start or sources < len(microphones.used)
    spectra = spectra_of(microphones.conditioned(pieces), stft, progress=part_of(progress, 0, 0.03))
    state = Demixing.start(spectra, sources, whiten)
    if algorithm == "fd-ica":
        state = state.without_background()
        fastica_then_gradient(state, iterations, part_of(progress, 0.03, 0.7))
        pair, distance_m = state.mixing()[:, [0, -1]], spacing_m * (microphones.used[-1] - microphones.used[0])
        magnitudes, hertz = np.sqrt(state.powers()), stft.frequencies(rate)
        state.permute(sawada.solve(magnitudes, pair, hertz, distance_m, part_of(progress, 0.7, 1)))
    else:
        if ica_start:
            start_from_ica(state, rate / stft.length, part_of(progress, 0.03, 0.1))
        {"auxiva": auxiva, "ilrma": ilrma}[algorithm](state, iterations, part_of(progress, 0.1, 1))
    bearings = _bearings(state, microphones, rate / stft.length)
    order = bearings.left_to_right()
    filters = _bin_filters(state, stft, microphones, _filtered(order, microphones))
    return Model(microphones, filters, bearings.in_order(order), (Attempt(stft.length, 1.0, tuple(state.steps)),))


def fit_blend(
    pieces: Sequence[Array],
    microphones: Microphones,
    rate: int,
    sources: int,
    transforms: Sequence[Stft],
    post_stft: Stft,
    iterations: int,
    progress: Progress,
) -> Model:
    """The default algorithm, with one run for each of `transforms`."""
    pieces, channels = microphones.conditioned(pieces), len(microphones.listeners)
    result = blend(pieces, rate, sources, transforms, post_stft, iterations, part_of(progress, 0, 0.9))
    runs, stft = result.runs, result.runs[-1].stft
    attempts = tuple(Attempt(run.stft.length, run.weight, run.steps) for run in runs[:-1])
    bearings = _bearings(result.guided, microphones, rate / stft.length)
    order = bearings.left_to_right()
    filtered, bins = _filtered(order, microphones), 3 * max(run.stft.bins for run in runs)
    too_large = np.complex64().nbytes * len(filtered) * channels**2 * bins > _MAX_FILTER_BYTES
    estimates = first_images(runs[-1:] if too_large else runs, pieces, part_of(progress, 0.9, 0.92))
    spectra = spectra_of([estimate[order] for estimate in estimates], post_stft, progress=part_of(progress, 0.92, 0.93))
    post_filter = PostFilter.learnt(powers_of(spectra), post_stft, microphones.levels.max())
    progress(0.94)
    filters: BinFilters | LongFilters
    if too_large:
        filters = _bin_filters(result.guided, stft, microphones, filtered)
    else:
        conditioning = microphones.conditioning
        runs = [replace(run, unmixing=run.unmixing @ conditioning, shares=run.shares[:, filtered]) for run in runs]
        filters = averaged(runs, microphones.listeners, part_of(progress, 0.94, 1))
    return Model(microphones, filters, bearings.in_order(order), attempts, post_filter)


def _filtered(order: Array, microphones: Microphones) -> Array:
    """The sources that need a filter. Without a residual, the last is what remains."""
    return order[: len(microphones.listeners) - 1]


def _bearings(state: Demixing, microphones: Microphones, bin_hz: float) -> Bearings:
    pair = (state.mixing() * microphones.levels[:, None] / microphones.levels.max())[:, [0, -1]]
    return Bearings.of(pair, state.mean_powers(), bin_hz, microphones.used[-1] - microphones.used[0])


def _bin_filters(state: Demixing, stft: Stft, microphones: Microphones, sources: Array) -> BinFilters:
    level = microphones.levels.max()
    unmixing = (state.matrices[:, sources] @ (level * microphones.conditioning)).transpose(1, 2, 0)
    mixing = (microphones.listeners / level @ state.mixing()[:, :, sources]).transpose(2, 1, 0)
    return BinFilters(stft, np.ascontiguousarray(unmixing, np.complex64), np.ascontiguousarray(mixing, np.complex64))
