from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from workbench.methods.tonal_transient.markov import HiddenMarkov, Limits, Topology

SHAPES = {"chain": Topology.chain(7), "tree": Topology.tree(3)}


def random_model(shape, random, bands):
    size = (shape.groups[-1] + 1, bands)
    enter = random.uniform(0.05, 0.4, size) * (size[0] == 1)
    variances = random.uniform(0.5, 2, size), random.uniform(4, 20, size)
    return HiddenMarkov(*variances, random.uniform(0.2, 0.8, (1, bands)), enter, random.uniform(0.5, 0.95, size))


def simulated(model, shape, lanes, random):
    loud = np.zeros((len(shape.parents), lanes), bool)
    for node, (parent, group) in enumerate(zip(shape.parents, shape.groups, strict=True)):
        chance = np.where(loud[parent], model.stay[group], model.enter[group]) if node else model.initial[0]
        loud[node] = random.random(lanes) < chance
    deviation = np.sqrt(np.where(loud, model.loud[shape.groups], model.quiet[shape.groups]))
    return deviation * random.standard_normal(loud.shape)


def enumerated(model, shape, values):
    """Every assignment of states (assignments, nodes), and its joint density with the values (assignments, lanes)."""
    states = np.array(list(product((False, True), repeat=len(values))))
    joint = np.ones((len(states), values.shape[1]))
    for node, (parent, group) in enumerate(zip(shape.parents, shape.groups, strict=True)):
        own, above = states[:, node, None], states[:, parent, None]
        chance = np.where(above, model.stay[group], model.enter[group]) if node else model.initial
        density = norm.pdf(values[node], scale=np.sqrt(np.where(own, model.loud[group], model.quiet[group])))
        joint *= np.where(own, chance, 1 - chance) * density
    return states, joint


def power_of(values):
    return np.square(values).astype(np.float32)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_posteriors_equal_enumeration(shape):
    random = np.random.default_rng(0)
    model = random_model(shape, random, bands=50)
    values = simulated(model, shape, 50, random)
    states, joint = enumerated(model, shape, values)
    loud, both = model.posteriors(model.evidence(power_of(values), shape), shape)
    np.testing.assert_allclose(loud, states.T @ joint / joint.sum(axis=0), atol=2e-6)
    pairs = (states & states[:, shape.parents]).T @ joint / joint.sum(axis=0)
    np.testing.assert_allclose(both[1:], pairs[1:], atol=2e-6)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_em_never_lowers_the_likelihood(shape):
    random = np.random.default_rng(1)
    values = simulated(random_model(shape, random, bands=1), shape, 300, random)
    model, likelihoods = random_model(shape, random, bands=1), []
    for _ in range(10):
        likelihoods.append(np.log(enumerated(model, shape, values)[1].sum(axis=0)).sum())
        model = model.fitted(power_of(values), shape, 1, Limits())
    assert np.all(np.diff(likelihoods) > 0)


def test_em_recovers_each_band_of_simulated_chains():
    shape, random = Topology.chain(100), np.random.default_rng(2)
    truths = [
        HiddenMarkov.uniform((1, 1), loud=30, initial=0.3, enter=0.05, stay=0.9),
        HiddenMarkov.uniform((1, 1), loud=100, initial=0.6, enter=0.2, stay=0.7),
    ]
    power = power_of(np.hstack([3 * simulated(truth, shape, 1000, random) for truth in truths]))
    found = HiddenMarkov.uniform((1, 2), loud=5, initial=0.5, enter=0.4, stay=0.5).fitted(power, shape, 60, Limits())
    np.testing.assert_allclose(found.quiet, [[9, 9]], rtol=0.05)
    np.testing.assert_allclose(found.loud, [[270, 900]], rtol=0.05)
    np.testing.assert_allclose(found.enter, [[0.05, 0.2]], atol=0.01)
    np.testing.assert_allclose(found.stay, [[0.9, 0.7]], atol=0.01)
    np.testing.assert_allclose(found.initial, [[0.3, 0.6]], atol=0.05)


def test_em_recovers_each_scale_of_simulated_trees():
    shape, column = Topology.tree(4), lambda *values: np.array(values, float)[:, None]
    truth = HiddenMarkov(
        quiet=column(2, 1.5, 1, 0.7, 0.5),
        loud=column(200, 120, 80, 40, 30),
        initial=column(0.4),
        enter=np.zeros((5, 1)),
        stay=column(1, 0.9, 0.8, 0.7, 0.6),
    )
    power = power_of(simulated(truth, shape, 20_000, np.random.default_rng(3)))
    found = HiddenMarkov.uniform((5, 1), loud=10, initial=0.5, enter=0, stay=0.5).fitted(power, shape, 40, Limits())
    np.testing.assert_allclose(found.quiet, truth.quiet, rtol=0.06)
    np.testing.assert_allclose(found.loud, truth.loud, rtol=0.06)
    np.testing.assert_allclose(found.stay[1:], truth.stay[1:], atol=0.02)
    np.testing.assert_allclose(found.initial, truth.initial, atol=0.02)
    assert not found.enter.any()


def test_a_child_is_never_likelier_than_its_parent_even_on_extreme_data():
    shape = Topology.tree(9)
    model = HiddenMarkov.uniform((10, 1), loud=20, initial=0.05, enter=0, stay=0.95)
    power = (10 ** np.random.default_rng(4).uniform(-30, np.linspace(0, 30, 40), (512, 40))).astype(np.float32)
    loud, _ = model.posteriors(model.evidence(power, shape), shape)
    assert np.all((loud >= 0) & (loud <= loud[shape.parents]))
    assert loud[0, 0] < 0.01 < 0.99 < loud[0, -1]


def test_limits_stop_em_from_splitting_noise():
    shape = Topology.chain(50)
    power = power_of(np.random.default_rng(5).standard_normal((50, 200)))
    start = HiddenMarkov.uniform((1, 1), loud=8, initial=0.3, enter=0.2, stay=0.8)
    free, held = (start.fitted(power, shape, 30, limits) for limits in (Limits(), Limits(variance_ratio=8)))
    assert free.loud / free.quiet < 3
    assert held.loud / held.quiet >= 8
    assert held.posteriors(held.evidence(power, shape), shape)[0].mean() < 0.02
