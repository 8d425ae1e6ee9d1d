"""Settings that a user types are never ignored in silence."""

import numpy as np
import pytest

import workbench
from tests.methods.made_for import harmonic_stroke
from tests.methods.test_room import RATE as ROOM_RATE
from tests.methods.test_room import images
from tests.support import demo
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Choice, Number, Switch
from workbench.methods.contract import Layout
from workbench.methods.registry import METHODS, make_separator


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


def test_the_noise_follows_the_stems_once_it_is_asked_for():
    outputs = workbench.separate(demo(seconds=1), 44_100, "tonal-transient", noise=True)
    assert list(outputs) == ["tonal", "transient", "residual", "noise"]
    assert all(audio.any() for audio in outputs.values())


def another_value(parameter, value):
    if isinstance(parameter, Switch):
        return not value
    if isinstance(parameter, Choice):
        return next(option for option in reversed(parameter.options) if option != value)
    assert isinstance(parameter, Number)
    other = value / 2 if value else parameter.minimum + (parameter.maximum - parameter.minimum) / 8
    other = other if other >= parameter.minimum else 2 * value
    return round(other) if parameter.integer else other


MODES = {
    **{name: (name, {}) for name in ("hpss", "learned-hpss", "bass-split", "filter-split", "pan", "ica")},
    "two passes": ("hpss", {"mask": "hard", "two_pass": True}),
    "independent filters": ("filter-split", {"independent": True}),
    "paint": ("paint", {"strokes": [harmonic_stroke(440, 0.2, 1)]}),
    "repet-sim": ("repet-sim", {"search_s": 4, "repeats": 4}),
    "2dft": ("2dft", {"window_ms": 30, "patch_s": 12}),
    **{name: ("tonal-transient", {"algorithm": name}) for name in ("fuzzy", "markov", "threshold")},
    "budget": ("tonal-transient", {"algorithm": "markov", "budget": True}),
    **{name: ("room", {"algorithm": name, "iterations": 4}) for name in ("fd-ica", "auxiva", "ilrma")},
    "room": ("room", {"starts": 2, "iterations": 12}),
}


def material_for(method):
    """Audio, and a rate at which `follow_rate` matters."""
    if method == "room":
        return images(2, 3).sum(axis=0)[:, :12_000], ROOM_RATE
    if method == "ica":
        return np.float32([[0.3, 1], [1, 0.3]]) @ np.vstack([demo("bass")[0], demo("flute")[0]]), 44_100
    return (demo(seconds=2)[:1], 8000) if method in ("repet-sim", "2dft") else (demo(seconds=1), 11_025)


@pytest.mark.parametrize(("method", "mode"), MODES.values(), ids=MODES)
def test_every_setting_changes_the_result_or_is_refused(method, mode):
    audio, rate = material_for(method)
    separator, usual = make_separator(method, mode), workbench.separate(audio, rate, method, **mode)
    ignored = []
    for name, parameter in separator.declared().items():
        # The spacing acts on the directions, which test_room.py checks.
        if not isinstance(parameter, Number | Choice | Switch) or name == "spacing_cm":
            continue
        settings = mode | {name: another_value(parameter, getattr(separator, name))}
        try:
            changed = workbench.separate(audio, rate, method, **settings)
        except WorkbenchError:
            continue
        if list(changed) == list(usual) and all(np.array_equal(changed[stem], usual[stem]) for stem in usual):
            ignored.append(name)
    assert ignored == []
