import numpy as np
import pytest

from tests.support import snr_db
from workbench.methods.tonal_transient.coding import bits_needed, quantise
from workbench.methods.tonal_transient.markov import Topology

EVERYTHING = (slice(None), slice(None))


@pytest.mark.parametrize("bits_each", [3, 6])
def test_gaussian_values_come_close_to_the_rate_distortion_bound_but_not_past_it(bits_each):
    values = np.random.default_rng(0).standard_normal((1, 64, 512), np.float32)
    coded = quantise(values, None, EVERYTHING, Topology.chain(64), bits_each * values.size)
    assert 0.98 * bits_each * values.size < coded.bits <= bits_each * values.size
    # An entropy-coded uniform quantiser loses 1.53 dB.
    assert 1.3 < 6.02 * coded.bits / values.size - snr_db(values, coded.coefficients) < 2.3


def test_a_map_of_ridges_costs_less_than_the_same_coefficients_scattered():
    ridges = np.zeros((64, 256), np.float32)
    ridges[:, ::8] = 1
    scattered = np.random.default_rng(1).permutation(ridges.ravel()).reshape(ridges.shape)
    costs = [bits_needed(values[None], values, Topology.chain(64), 1.0) for values in (ridges, scattered)]
    signs, map_entropy = ridges.sum(), -ridges.size * (np.log2(1 / 8) / 8 + np.log2(7 / 8) * 7 / 8)
    assert costs[1] == pytest.approx(signs + map_entropy, rel=0.01)
    assert signs < costs[0] < signs + 0.05 * map_entropy


def test_likely_coefficients_are_kept_first():
    values = np.random.default_rng(2).standard_normal((1, 64, 512), np.float32)
    posterior = np.zeros((64, 512), np.float32)
    posterior[:, :256] = 1
    kept = quantise(values, posterior, EVERYTHING, Topology.chain(64), 10_000).coefficients[0] != 0
    assert kept[:, :256].sum() > 10 * kept[:, 256:].sum()
