"""Our own methods pass the checks that we ship to the authors of plug-ins."""

import pytest

from tests.support import demo
from workbench.methods.paint.strokes import Stroke
from workbench.methods.registry import BUILT_IN, METHODS
from workbench.plugin import check_separator
from workbench.tasks.method_checks import described, variants

# Those that need weights are checked in their own test files.
SELF_CONTAINED = [METHODS[name] for name in BUILT_IN if not METHODS[name].provides("estimate")]
VARIANTS = [variant for method in SELF_CONTAINED for variant in variants(method)]
STROKES = (
    Stroke("brush", ((0.2, 300), (1.4, 900), (2.9, 400)), radius_octaves=0.5),
    Stroke("harmonic", ((0.5, 440), (2.5, 523))),
    Stroke("rectangle", ((1.0, 2000), (2.0, 6000)), into=2),
    Stroke("lasso", ((0.0, 50), (3.0, 60), (1.5, 250))),
    Stroke("eraser", ((1.2, 100), (1.3, 5000))),
)


def test_each_method_is_listed_under_its_own_name():
    assert [METHODS[name].name for name in BUILT_IN] == list(BUILT_IN)


@pytest.mark.parametrize("separator", VARIANTS, ids=described)
def test_each_choice_and_switch_keeps_the_contract(separator):
    check_separator(separator)


@pytest.mark.parametrize(
    ("method", "settings", "inputs"),
    [
        ("hpss", {"margin": 2.5, "window_length": 1001, "hop": 333}, ["mixture"]),
        ("tonal-transient", {"algorithm": "markov", "noise": True}, ["mixture"]),
        ("tonal-transient", {"algorithm": "threshold", "kbps": 16}, ["mixture"]),
        ("merge", {}, ["drums", "bass", "piano"]),
        ("remix", {"matrix": [[1, 0.5, -0.2], [0.3, 1, 0.7]]}, ["drums", "bass", "piano"]),
        ("remix", {"matrix": [[1, 0.5], [0.3, 1]]}, ["mixture"]),
        ("ica", {}, ["mixture", "drums", "piano"]),
        ("paint", {"strokes": STROKES}, ["mixture"]),
        ("paint", {"strokes": STROKES, "mask": "hard"}, ["piano", "flute"]),
    ],
)
def test_settings_and_inputs_that_the_defaults_do_not_reach_keep_the_contract(method, settings, inputs):
    check_separator(METHODS[method]().changed(settings), [demo(name) for name in inputs])
