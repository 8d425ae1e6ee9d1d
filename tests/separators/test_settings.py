"""Settings that a user types are never ignored in silence."""

import pytest

from workbench.errors import WorkbenchError
from workbench.separators.base import Layout
from workbench.separators.registry import METHODS, make_separator


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("room", {"algorithm": "auxiva", "starts": 2}, "room: starts has no effect unless algorithm is auto"),
        ("hpss", {"mask": "hard", "power": "3"}, "power has no effect unless mask is soft"),
        ("filter-split", {"lowpass_hz": 300, "cutoff_hz": 100}, "cutoff_hz has no effect unless independent is false"),
        ("tonal-transient", {"algorithm": "fuzzy", "depth": 7}, "unless algorithm is markov or threshold"),
    ],
)
def test_one_that_does_not_apply_is_refused_but_can_be_stored(method, settings, message):
    with pytest.raises(WorkbenchError, match=message):
        make_separator(method, settings)
    assert METHODS[method](**settings) != METHODS[method]()


@pytest.mark.parametrize("method", METHODS)
def test_all_defaults_can_be_spelled_out(method):
    assert make_separator(method, METHODS[method]().values()) == METHODS[method]()


def test_a_size_that_is_asked_for_holds_at_any_rate():
    fast = Layout(96_000, 1, 96_000)
    contexts = [make_separator("hpss", {"harmonic_ms": 10} | size).context(fast) for size in ({}, {"hop": 512})]
    assert contexts == [4096, 2048]
