"""The promises that every registered method keeps, at its defaults and with each choice and switch changed."""

import numpy as np
import pytest

from tests.support import assert_any_cut_gives_the_same_samples, demo, stems_of
from workbench.core.parameters import Choice, Switch
from workbench.methods.pretrained import Pretrained
from workbench.methods.registry import METHODS
from workbench.methods.room.method import Room


def variants():
    for name, method in METHODS.items():
        if issubclass(method, Pretrained):  # These need weights, so their own test files check the same promises.
            continue
        default = method()
        yield pytest.param(default, id=name)
        for field, parameter in method.declared().items():
            values = parameter.options if isinstance(parameter, Choice) else ()
            for value in (False, True) if isinstance(parameter, Switch) else values:
                if value != getattr(default, field):
                    enabling = {other: allowed[0] for other, allowed in parameter.when.items()}
                    yield pytest.param(default.changed({**enabling, field: value}), id=f"{name}-{field}={value}")
    yield pytest.param(METHODS["hpss"](margin=2.5, window_length=1001, hop=333), id="hpss-odd-sizes")


@pytest.fixture(scope="module")
def music():
    return demo()


@pytest.fixture(scope="module", autouse=True)
def one_room_fit_for_each_setting():
    """All tests here give it the same music, and test_room.py shows that its costly fit repeats exactly."""
    fits, fit = {}, Room.fit

    def remembered(room, *arguments):
        if room not in fits:
            fits[room] = fit(room, *arguments)
        return fits[room]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Room, "fit", remembered)
        yield


@pytest.mark.parametrize("separator", list(variants()))
def test_any_cut_gives_the_same_samples(separator, music):
    assert_any_cut_gives_the_same_samples(separator, music)


@pytest.mark.parametrize("separator", [variant for variant in variants() if variant.values[0].adds_up])
def test_stems_are_shaped_like_the_input_and_add_up_to_it(separator, music):
    untouched = music.copy()
    stems = stems_of(separator, music)
    assert {(stem.shape, stem.dtype.name) for stem in stems.values()} == {(music.shape, "float32")}
    np.testing.assert_allclose(sum(stems.values()), untouched, atol=1e-5, rtol=0)
    np.testing.assert_array_equal(music, untouched)
