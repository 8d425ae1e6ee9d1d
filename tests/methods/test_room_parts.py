import numpy as np
import pytest

from tests.support import noise, snr_db
from workbench.core.arrays import no_progress
from workbench.dsp.stft import Stft
from workbench.methods.room.clustering import in_parts, scatter_costs, source_scores
from workbench.methods.room.demixing import Demixing, powers_of, spectra_of
from workbench.methods.room.fd_ica import solve_permutations
from workbench.methods.room.filters import BinFilters, LongFilters, PostFilter, long_responses
from workbench.methods.room.permutations import best_orders, reordered
from workbench.methods.room.steering import auxiva

BINS, FRAMES, BIN_HZ = 257, 120, 16.0


def scrambled(sources, spacing_m, alike):
    """Magnitudes, mixing and the shuffle. If `alike`, a source's bins rise and fall together."""
    random = np.random.default_rng(0)
    magnitudes = random.random((BINS, sources, FRAMES)) * (random.random((sources, FRAMES)) ** 3 if alike else 1)
    delays = np.outer(np.arange(sources), np.linspace(-0.7, 0.7, sources)) * spacing_m / 343
    mixing = np.exp(-2j * np.pi * BIN_HZ * np.arange(BINS)[:, None, None] * delays)
    shuffle = random.permuted(np.tile(np.arange(sources), (BINS, 1)), axis=1)
    shuffled_mixing = reordered(mixing.swapaxes(1, 2), shuffle).swapaxes(1, 2)
    return reordered(magnitudes, shuffle).astype(np.float32), shuffled_mixing, shuffle


def share_in_one_order(shuffle, orders):
    return np.unique(reordered(shuffle, orders), axis=0, return_counts=True)[1].max() / BINS


@pytest.mark.parametrize(("distance_m", "alike"), [(0.04, False), (0.2, True), (0, True)])
def test_sawada_recovers_scrambled_orders_by_direction_or_correlation(distance_m, alike):
    magnitudes, mixing, shuffle = scrambled(3, distance_m, alike)
    orders = solve_permutations(magnitudes, mixing[:, :2], BIN_HZ * np.arange(BINS), distance_m, no_progress)
    assert share_in_one_order(shuffle, orders) > (0.99 if alike else 0.85)


@pytest.mark.parametrize(("sources", "spacing_m", "alike"), [(2, 1.0, False), (3, 0, True), (6, 0.1, True)])
def test_clustering_recovers_scrambled_orders_without_geometry(sources, spacing_m, alike):
    magnitudes, mixing, shuffle = scrambled(sources, spacing_m, alike)
    scores = source_scores(mixing, magnitudes**2, BIN_HZ, 0, no_progress)
    assert share_in_one_order(shuffle, best_orders(scores)) > 0.95


def test_auxiva_never_raises_its_cost_and_keeps_outputs_and_matrices_in_step():
    audio = np.array([[1, 0.6], [0.5, 1]], np.float32) @ (noise(2, 8000) * np.repeat(noise(2, 20, seed=1), 400, axis=1))
    spectra, costs = spectra_of([audio], Stft("hann", 128, 32)), []
    for iterations in range(1, 8):
        state = Demixing.start(spectra.copy(), 2, whiten=False)
        auxiva(state, iterations, no_progress)
        norms = np.sqrt(state.powers().mean(axis=0, dtype=float))
        costs.append(norms.mean(axis=1).sum() - np.linalg.slogdet(state.matrices)[1].mean())
    assert np.diff(costs).max() < 0
    outputs = state.matrices @ (spectra[:, :, 0] + 1j * spectra[:, :, 1])
    np.testing.assert_allclose(outputs.real, state.outputs[:, :, 0], atol=1e-3)


def test_long_filters_do_what_the_same_gains_do_between_transforms():
    stft, audio = Stft("hann", 256, 32), noise(1, 5000)
    gains = np.fft.rfft(noise(1, 256, seed=1)).astype(np.complex64)[None]
    expected = BinFilters(stft, gains, np.ones_like(gains)).images(audio, 0, 500, 4000)
    actual = LongFilters.of(long_responses(gains[None], stft, 400), 400).images(audio, 0, 500, 4000)
    assert snr_db(expected, actual) > 45


def test_the_post_filter_removes_leakage_and_spares_clean_stems():
    turns = np.repeat(np.tile(np.eye(2), 5), 2000, axis=1)
    truth, stft = (noise(2, 20_000) * turns).astype(np.float32), Stft("hann", 128, 32)

    def filtered_snr(leak):
        stems = np.array([[1 - leak, leak], [leak, 1 - leak]], np.float32) @ truth
        post_filter = PostFilter.fit(powers_of(spectra_of([stems], stft)), stft, 0.1)
        return snr_db(truth[0, 200:-200], post_filter.apply(stems[:, None], 0, 200, 19_800, 1)[0][0])

    assert filtered_snr(0.1) > 25  # From 17 dB.
    assert filtered_snr(0.0) > 30


def test_the_scatter_costs_are_those_of_plain_linear_algebra():
    bins, microphones, reaches, own = 600, 4, [5, 40], 2
    real, imaginary = np.random.default_rng(0).standard_normal((2, bins, 5, microphones))
    vectors = real + 1j * imaginary
    members, paths, outputs = vectors[:, 0], np.exp(1j * np.angle(vectors[:, 1])), vectors[:, 2:]
    costs = scatter_costs(in_parts(members[:, None])[0], in_parts(outputs), in_parts(paths[:, None])[0], reaches, own)
    for f in (0, 3, 300, 511, 512, bins - 1):
        expected, candidates, distance = 0, outputs[f] * paths[f].conj(), np.abs(np.arange(bins) - f)
        for reach in reaches:
            nearby = members[(own < distance) & (distance <= reach)]
            scatter = nearby.T @ nearby.conj()
            scatter = scatter / scatter.trace() + 1e-3 * np.eye(microphones)
            squares = np.vecdot(candidates, np.linalg.solve(scatter, candidates.T).T).real
            expected += np.log(squares) + np.linalg.slogdet(scatter)[1] / microphones
        np.testing.assert_allclose(costs[:, f], expected, atol=1e-8)
