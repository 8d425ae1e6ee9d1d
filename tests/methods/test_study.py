"""The recipes of the EECS351 study. docs/study.md explains the figures."""

import numpy as np
import pytest

from tests.methods.study import RETUNED, first_steps, load_parts, scores
from tests.support import demo, recipe, rendered, snr_db, stems_of, tuned

STEMS = {
    "stereo-ica": ["source-1", "source-2"],
    "filter-remix-ica": ["bass", "rest", "residual"],
    "remix-and-mixture-ica": ["bass", "rest", "residual"],
    "hpss-filters-ica": ["bass", "rest", "drums", "residual"],
}


@pytest.mark.parametrize(("name", "channels"), [("stereo-ica", 2), *((n, c) for n in list(STEMS)[1:] for c in (1, 2))])
def test_the_lanes_add_up(name, channels):
    music = demo()[:channels]
    stems = stems_of(recipe(name), music)
    assert list(stems) == STEMS[name]
    assert rendered(recipe(name), music).adds_up
    np.testing.assert_allclose(sum(stems.values()), music, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "index", "field"), [("filter-remix-ica", 0, "lowpass_hz"), ("hpss-filters-ica", 1, "cutoff_hz")]
)
def test_stems_keep_order_sign_and_level_as_a_slider_moves(name, index, field):
    music, chain = demo()[:1], recipe(name)
    sweep = [stems_of(tuned(chain, index, **{field: hertz}), music) for hertz in np.geomspace(150, 400, 21)]
    for stem in STEMS[name][:-1]:
        assert min(snr_db(sweep[step][stem], sweep[step + 1][stem]) for step in range(20)) > 10


def test_the_studys_figures_are_reproduced(corpus):
    parts, chain = load_parts(corpus), recipe("filter-remix-ica")
    duo, retuned = {name: parts[name] for name in ("bass", "vocals")}, tuned(chain, 0, **RETUNED)
    np.testing.assert_allclose(scores(chain, duo)[0], [3, 10], atol=1)
    assert scores(first_steps(retuned, 1), duo)[0][0] < 0
    assert scores(retuned, duo)[0].min() > 10
