"""Awkward audio through `workbench.separate`, for every method that needs no download."""

import numpy as np
import pytest

import workbench
from tests.support import RATE, noise
from workbench.methods.registry import METHODS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SAMPLES = 6000


def players(channels=2):
    """As many sources as channels, each swelling at its own pace, and all of them in every channel."""
    swells = np.sin(np.outer(np.arange(2, channels + 2), np.linspace(0, np.pi, SAMPLES))) ** 4
    return ((np.eye(channels) + 0.3) @ (swells * noise(channels, SAMPLES))).astype(np.float32)


CASES = {
    "silence": (np.zeros((2, SAMPLES), np.float32), RATE),
    "one-sample": (np.array([[0.5], [-0.25]], np.float32), RATE),
    "less-than-a-window": (noise(2, 20), RATE),
    "mono": (players(1), RATE),
    "identical-channels": (players(1).repeat(2, axis=0), RATE),
    "dead-channel": (players() * np.array([[0], [1]], np.float32), RATE),
    "dead-channel-of-three": (players(3) * np.array([[1], [0], [1]], np.float32), RATE),
    "8-channels": (players(8), RATE),
    "8-kHz": (players(), 8000),
    "384-kHz": (players(), 384_000),
    "dc-offset": (players() + np.array([[0.5], [-0.3]], np.float32), RATE),
    "very-quiet": (players() * np.float32(1e-9), RATE),
    "over-full-scale": (players() * np.float32(32_768), RATE),
}
UNMIXABLE = {
    "silence": "silent",
    "one-sample": "too few",
    "mono": "mono",
    "identical-channels": "identical|cop(y|ies)",
    "dead-channel": "silent|only one of the channels has sound",
}
REFUSALS = {"ica": UNMIXABLE, "room": UNMIXABLE | {"less-than-a-window": "too few"}}
"""All that may be refused, with the cause: too few independent channels, or too few samples to learn them from."""

LOCAL = [name for name, method in METHODS.items() if not method.provides("estimate")]
OTHER_ALGORITHMS = [
    (name, algorithm)
    for name in LOCAL
    if "algorithm" in METHODS[name].declared()
    for algorithm in METHODS[name].declared()["algorithm"].options
    if algorithm != METHODS[name]().algorithm
]
VARIANTS = [pytest.param(name, {}, id=name) for name in LOCAL] + [
    pytest.param(name, {"algorithm": algorithm}, id=f"{name}-{algorithm}") for name, algorithm in OTHER_ALGORITHMS
]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("method", "parameters"), VARIANTS)
def test_stems_are_finite_and_add_up_or_the_refusal_names_its_cause(method, parameters, case):
    audio, rate = CASES[case]
    if cause := REFUSALS.get(method, {}).get(case):
        with pytest.raises(workbench.WorkbenchError, match=cause):
            workbench.separate(audio, rate, method, **parameters)
        return
    given = audio.copy()
    stems = workbench.separate(given, rate, method, **parameters)
    np.testing.assert_array_equal(given, audio)
    assert {(stem.shape, stem.dtype.name) for stem in stems.values()} == {(audio.shape, "float32")}
    peak, loudest = np.abs(audio).max(), np.abs(list(stems.values())).max()
    # Also false for NaN. Stems that blew up could still add up, since the last is often a remainder.
    assert loudest <= 4 * peak
    if METHODS[method].adds_up:
        np.testing.assert_allclose(sum(stems.values()), audio, atol=1e-5 * peak, rtol=0)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("method", LOCAL)
def test_a_sample_that_is_no_number_is_refused(method, value):
    audio = players()
    audio[1, 100] = value
    with pytest.raises(workbench.WorkbenchError, match="NaN"):
        workbench.separate(audio, RATE, method)
